"""Derives a document's vectors and facts again from its stored passages, without its file."""

import sqlalchemy as sql

from guidegraph.kg.ingest.prepare import index_passages
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.store import schema
from guidegraph.kg.store.catalog import Entry
from guidegraph.kg.store.database import Store
from guidegraph.kg.store.documents import original_of, write_document
from guidegraph.kg.store.passages import passages_of


def reindex(store: Store, settings: LibrarySettings, entry: Entry) -> None:
    """Does nothing if the document is replaced or removed meanwhile."""
    this = schema.documents.select().where(schema.documents.c.id == entry.id)
    texts = sql.select(schema.pages).where(schema.pages.c.document_id == entry.id)
    with store.reading() as connection:
        original = original_of(connection, entry.id)
        pages = {row.number: row.text for row in connection.execute(texts)}
        passages = list(passages_of(connection, entry.id).values())
    if original is None:
        return
    prepared = index_passages(entry.title, passages, pages, original, settings)
    with store.writing() as connection:
        if row := connection.execute(this).mappings().first():
            prepared.columns = {k: v for k, v in row.items() if k != "id"} | prepared.columns
            write_document(connection, prepared)
