"""What a model replied. The facts are derived from it, so no reply is paid for twice."""

from typing import Any

from sqlalchemy import Column, Connection, Table, Text

from guidegraph.kg.store.schema import documents, metadata, owner

Row = dict[str, Any]

replies = Table(
    "model_replies",
    metadata,
    owner(),
    Column("passage", Text, primary_key=True),  # a digest of its text and headings
    Column("model", Text, primary_key=True),
    Column("relation", Text, primary_key=True),
    Column("prompt", Text, nullable=False),  # a digest of the instructions and the schema
    Column("reply", Text, nullable=False),
)


def replies_of(connection: Connection, document: str) -> list[Row]:
    query = replies.select().join(documents).where(documents.c.name == document)
    return [dict(row) for row in connection.execute(query).mappings()]
