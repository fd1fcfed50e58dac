"""Writes and deletes whole documents."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

import sqlalchemy as sql
from sqlalchemy import Connection

from guidegraph.kg.knowledge.tables import move_rejections, write_extraction
from guidegraph.kg.model_facts.tables import replies_of
from guidegraph.kg.store import schema
from guidegraph.kg.store.passages import write_passages

if TYPE_CHECKING:
    from guidegraph.kg.ingest.prepare import Prepared


def write_document(connection: Connection, prepared: "Prepared") -> None:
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
    write_extraction(connection, owner, prepared.extraction)
    if replies:
        from guidegraph.kg.model_facts.replies import carry_over

        title = prepared.columns["indexed_title"]
        carry_over(connection, replies, owner, title, prepared.passages, prepared.settings)
    connection.execute(
        schema.segments.insert(), {"document_id": owner, **prepared.segment._asdict()}
    )


def delete_documents(connection: Connection, names: Collection[str]) -> None:
    for table in (schema.documents, schema.corrections):
        statement = table.delete().where(table.c.name == sql.bindparam("doomed"))
        connection.execute(statement, [{"doomed": name} for name in names])


def move_document(connection: Connection, name: str, new_name: str, origin: str) -> None:
    documents, corrections = schema.documents, schema.corrections
    connection.execute(
        documents.update().where(documents.c.name == name).values(name=new_name, origin=origin)
    )
    connection.execute(corrections.update().where(corrections.c.name == name).values(name=new_name))
    move_rejections(connection, name, new_name)


def save_correction(connection: Connection, name: str, fields: Mapping[str, Any]) -> None:
    table = schema.corrections
    earlier = connection.scalar(sql.select(table.c.fields).where(table.c.name == name)) or {}
    connection.execute(table.delete().where(table.c.name == name))
    connection.execute(table.insert(), {"name": name, "fields": {**earlier, **fields}})


def original_of(connection: Connection, document_id: int) -> bytes | None:
    return _data(connection, schema.originals, document_id)


def printed_of(connection: Connection, document_id: int) -> bytes | None:
    return _data(connection, schema.printed, document_id)


def pages_file_of(connection: Connection, document_id: int) -> bytes | None:
    """The file from which its pages are drawn."""
    return printed_of(connection, document_id) or original_of(connection, document_id)


def _data(connection: Connection, table: sql.Table, document_id: int) -> bytes | None:
    data: bytes | None = connection.scalar(
        sql.select(table.c.data).filter_by(document_id=document_id)
    )
    return data
