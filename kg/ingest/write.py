"""Writes one prepared document, in its caller's transaction."""

from sqlalchemy import Connection

from guidegraph.kg.ingest.prepare import Prepared
from guidegraph.kg.knowledge.model.replies import carry_over, replies_of
from guidegraph.kg.knowledge.storage import write_extraction
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.store import schema
from guidegraph.kg.store.passages import write_passages
from guidegraph.kg.store.segments import write_segment


def write_document(connection: Connection, prepared: Prepared, settings: LibrarySettings) -> None:
    """Replaces any document of that name. Of all it owned, only paid-for replies are kept."""
    table = schema.documents
    replies = replies_of(connection, prepared.columns["name"])
    connection.execute(table.delete().where(table.c.name == prepared.columns["name"]))
    owner = connection.execute(table.insert().returning(table.c.id), prepared.columns).scalar_one()
    connection.execute(schema.originals.insert(), {"document_id": owner, "data": prepared.original})
    if prepared.printed:
        connection.execute(
            schema.printed.insert(), {"document_id": owner, "data": prepared.printed}
        )
    connection.execute(
        schema.pages.insert(),
        [{"document_id": owner, "number": n, "text": text} for n, text in prepared.pages.items()],
    )
    write_passages(connection, owner, prepared.passages)
    write_extraction(connection, owner, prepared.extraction, settings.models_dir)
    if replies:
        title = prepared.columns["indexed_title"]
        carry_over(connection, replies, owner, title, prepared.passages, settings)
    write_segment(connection, owner, prepared.segment)
