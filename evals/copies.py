"""A large library, made by copying the rows of a small one. Its original files are left out."""

import sqlalchemy as sql
from sqlalchemy import Connection

from guidegraph.kg.errors import InputError
from guidegraph.kg.library import Library
from guidegraph.kg.store import schema
from guidegraph.kg.store.segments import Segment, write_segment

_OWNED = (schema.pages, schema.passages, schema.mentions, schema.facts)


def grow(source: Library, target: Library, pages: int) -> None:
    """Adds copies of `source` until `target`, which holds nothing else, has that many pages."""
    documents = source.documents()
    wanted = -(-pages // sum(document.pages for document in documents))
    if {d.version for d in target.documents()} - {d.version for d in documents}:
        raise InputError(f"{target.store.name} holds other documents. Give an empty database.")
    with source.store.reading() as original:
        stride = original.execute(sql.select(sql.func.max(schema.documents.c.id))).scalar_one()
        for number in range(len(target.documents()) // len(documents), wanted):
            with target.store.writing() as connection:
                if number:
                    _copy_again(connection, stride, number)
                else:
                    _copy(original, connection)
                if not target.store.folder:
                    last = stride * (number + 1)
                    connection.execute(sql.select(sql.func.setval("documents_id_seq", last)))
    if not target.store.folder:
        with target.store.writing(derived=True) as connection:
            connection.exec_driver_sql("ANALYZE")
    target.vectors.catch_up(target.snapshot())


def _copy(source: Connection, target: Connection) -> None:
    for table in (schema.vocabulary, schema.documents, *_OWNED):
        if rows := [dict(row) for row in source.execute(table.select()).mappings()]:
            target.execute(table.insert(), rows)
    for document_id, *segment in source.execute(schema.segments.select()):
        write_segment(target, document_id, Segment(*segment))


def _copy_again(connection: Connection, stride: int, number: int) -> None:
    for table in (schema.documents, *_OWNED, schema.segments, schema.postings):
        owner = table.c.id if table is schema.documents else table.c.document_id
        changed = {owner.name: owner + stride * number}
        if table is schema.documents:
            changed["name"] = f"copy {number}/" + table.c.name
        columns = [changed.get(column.name, column) for column in table.c]
        rows = sql.select(*columns).where(owner <= stride)
        connection.execute(table.insert().from_select(list(table.c), rows))
