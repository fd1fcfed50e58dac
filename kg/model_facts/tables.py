"""What a model replied. The facts are derived from it, so no reply is paid for twice."""

from sqlalchemy import Column, Table, Text

from guidegraph.kg.store.schema import metadata, owner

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
