"""The stored format's version, and the way from each older format to the next."""

from collections.abc import Callable

import sqlalchemy as sql
from sqlalchemy import Connection

from guidegraph.kg.store import schema
from guidegraph.kg.store.segments import write_postings


def _to_format_2(connection: Connection) -> None:
    owner = "document_id INTEGER NOT NULL REFERENCES documents (id) ON DELETE CASCADE"
    data = f"data {sql.LargeBinary().compile(connection.dialect)} NOT NULL"
    for statement in (
        f"CREATE TABLE printed ({owner}, {data}, PRIMARY KEY (document_id))",
        f"CREATE TABLE postings ({owner}, term BIGINT NOT NULL, {data}, "
        "PRIMARY KEY (document_id, term))",
        "CREATE INDEX postings_by_term ON postings (term)",
        "ALTER TABLE documents ADD COLUMN revision INTEGER DEFAULT '0' NOT NULL",
    ):
        connection.exec_driver_sql(statement)
    if connection.dialect.name == "postgresql":
        packed = sql.text("SELECT postings FROM segments WHERE document_id = :id")
        for document_id in connection.scalars(sql.text("SELECT document_id FROM segments")).all():
            write_postings(connection, document_id, connection.scalar(packed, {"id": document_id}))


# The first turns format 1 into format 2, and so on. Add one for any change to a table, or to what
# a column packs. Each spells out its own SQL, since the tables in `schema` will move on.
# Foreign keys are enforced meanwhile: on SQLite, dropping `documents` empties every owned table.
MIGRATIONS: list[Callable[[Connection], None]] = [_to_format_2]


def current_format() -> int:
    return len(MIGRATIONS) + 1


def stored_format(connection: Connection) -> int:
    return int(connection.execute(sql.select(schema.library.c.format_version)).scalar_one())


def migrate(connection: Connection) -> None:
    """In the caller's one transaction, so that a failure leaves the old format whole."""
    connection.execute(schema.library.update().values(generation=schema.library.c.generation + 1))
    # Read only now that it is the one writer: another process may have been first.
    for done in range(stored_format(connection), current_format()):
        MIGRATIONS[done - 1](connection)
        connection.execute(schema.library.update().values(format_version=done + 1))
