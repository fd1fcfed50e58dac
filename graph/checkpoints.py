"""LangGraph's checkpointers, on the library's database engine."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sql
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver

from guidegraph.graph import answer, context, state
from guidegraph.kg import records
from guidegraph.kg.clinical import patient

Saver = tuple[BaseCheckpointSaver[Any], Callable[[], None]]  # and what closes it


class _PruningSqliteSaver(SqliteSaver):
    def prune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        """Ids rise with time, so a run that was interrupted keeps its channels' checkpoints."""
        latest = (
            "SELECT max(checkpoint_id) FROM checkpoints WHERE thread_id = ?1 AND checkpoint_ns = ''"
        )
        with self.cursor() as cursor:
            for table in ("writes", "checkpoints"):
                cursor.executemany(
                    f"DELETE FROM {table} WHERE thread_id = ?1 AND checkpoint_id < ({latest})",
                    [(thread,) for thread in thread_ids],
                )


def sqlite_saver(engine: sql.Engine) -> Saver:
    held = engine.raw_connection()
    assert isinstance(held.driver_connection, sqlite3.Connection)
    saver = _PruningSqliteSaver(held.driver_connection, serde=_serializer())
    saver.setup()

    def close() -> None:
        held.close()
        engine.dispose()

    return saver, close


def postgres_saver(engine: sql.Engine) -> Saver:
    """Its tables are made by `setup`."""
    from langgraph.checkpoint.postgres import PostgresSaver
    from psycopg_pool import ConnectionPool

    class EnginePool(ConnectionPool[Any]):
        """Lends the engine's connections. The saver takes nothing but a pool of this class."""

        @contextmanager
        def connection(self, timeout: float | None = None) -> Iterator[Any]:
            with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as borrowed:
                driver: Any = borrowed.connection.driver_connection
                try:
                    yield driver
                finally:
                    if driver.closed:
                        borrowed.invalidate()

    return PostgresSaver(EnginePool(open=False), serde=_serializer()), lambda: None


def _serializer() -> JsonPlusSerializer:
    """A checkpoint may bring back the state's classes, and no others."""
    allowed = [
        (module.__name__, name)
        for module in (answer, context, patient, records, state)
        for name, value in vars(module).items()
        if isinstance(value, type) and value.__module__ == module.__name__
    ]
    return JsonPlusSerializer(allowed_msgpack_modules=allowed)
