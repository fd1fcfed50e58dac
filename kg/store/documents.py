"""Deletes, moves and corrects documents, and reads their files."""

from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection

from guidegraph.kg.store import schema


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
    _move_rejections(connection, name, new_name)


def _move_rejections(connection: Connection, name: str, new_name: str) -> None:
    """A removed document may have left some under the new name; they stay."""
    rejections = schema.rejections
    if name != new_name:
        taken = sql.select(rejections.c.claim).filter_by(document=new_name)
        shared = rejections.c.claim.in_(connection.scalars(taken).all())
        connection.execute(rejections.delete().filter_by(document=name).where(shared))
        connection.execute(rejections.update().filter_by(document=name).values(document=new_name))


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
