"""Conversations and their checkpoints, on the library's database engine."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sql
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from pydantic import BaseModel

from guidegraph.graph import answer, context, state
from guidegraph.graph.answer import Answer
from guidegraph.kg import records
from guidegraph.kg.clinical import patient
from guidegraph.kg.errors import LibraryError, NotFoundError, first_line
from guidegraph.kg.store.database import Store, sqlite_engine

# A file of their own, because SQLite has one writer and a question must not wait on an ingest.
THREADS_FILE = "threads.sqlite"
_SETUP_LOCK = 0x74687264

_metadata = sql.MetaData()
_turns = sql.Table(
    "turns",
    _metadata,
    sql.Column("id", sql.Integer, primary_key=True),
    sql.Column("thread", sql.Text, nullable=False, index=True),
    sql.Column("asked_at", sql.Double, nullable=False),
    sql.Column("question", sql.Text, nullable=False),
    sql.Column("answer", sql.Text),  # null while it runs, and if it was interrupted
)


class Thread(BaseModel):
    id: str
    title: str  # its first question
    turns: int
    updated: datetime


class Turn(BaseModel):
    question: str
    answer: Answer | None


class Threads:
    """They hold patient details, so they can be listed, deleted and expired."""

    def __init__(self, store: Store) -> None:
        self._store = store
        serde = JsonPlusSerializer(allowed_msgpack_modules=_state_types())
        with self.guarded():
            if store.folder:
                self._engine = sqlite_engine(store.folder / THREADS_FILE)
                self.checkpointer, self._close = _sqlite_saver(self._engine, serde)
            else:
                self._engine = store.engine
                self.checkpointer, self._close = _postgres_saver(self._engine, serde)

    def list(self, prefix: str = "") -> list[Thread]:
        """Most recent first; only those whose id starts with `prefix`."""
        first, count, last = sql.func.min(_turns.c.id), sql.func.count(), sql.func.max
        summary = (
            sql.select(first.label("first"), count.label("n"), last(_turns.c.asked_at).label("at"))
            .where(sql.func.substr(_turns.c.thread, 1, len(prefix)) == prefix)
            .group_by(_turns.c.thread)
            .subquery()
        )
        query = sql.select(_turns.c.thread, _turns.c.question, summary.c.n, summary.c.at).join(
            summary, _turns.c.id == summary.c.first
        )
        with self._transaction() as connection:
            return [
                Thread(id=thread, title=title, turns=n, updated=datetime.fromtimestamp(at, UTC))
                for thread, title, n, at in connection.execute(query.order_by(summary.c.at.desc()))
            ]

    def turns(self, thread: str) -> "Turns":
        query = _turns.select().where(_turns.c.thread == thread).order_by(_turns.c.id)
        with self._transaction() as connection:
            rows = connection.execute(query).all()
        if not rows:
            raise NotFoundError(f"There is no thread {thread!r}. `guidegraph threads` lists them.")
        return [
            Turn(question=r.question, answer=r.answer and Answer.model_validate_json(r.answer))
            for r in rows
        ]

    def delete(self, thread: str) -> None:
        self.turns(thread)
        with self.guarded():
            self.checkpointer.delete_thread(thread)
        with self._transaction() as connection:
            connection.execute(_turns.delete().where(_turns.c.thread == thread))
        if self._store.folder:
            with self._transaction() as connection:  # the log would keep a copy for a while
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def expire(self, age: timedelta) -> int:
        """Deletes the threads that have had no question for this long, and counts them."""
        stale = [thread for thread in self.list() if thread.updated <= datetime.now(UTC) - age]
        for thread in stale:
            self.delete(thread.id)
        return len(stale)

    def begin(self, thread: str, question: str) -> None:
        """Before the first checkpoint, so that an interrupted run can be found and deleted too."""
        row = {"thread": thread, "asked_at": time.time(), "question": question}
        last = _turns.select().where(_turns.c.thread == thread).order_by(_turns.c.id.desc())
        with self._transaction() as connection:
            earlier = connection.execute(last.limit(1)).first()
            is_retry = earlier and earlier.question == question and earlier.answer is None
            if not is_retry:
                connection.execute(_turns.insert(), row)

    def finish(self, thread: str, given: Answer, question: str) -> None:
        """Found by its question, since another may have been put to the thread meanwhile."""
        last = sql.select(sql.func.max(_turns.c.id)).where(
            _turns.c.thread == thread,
            _turns.c.question == question,
            _turns.c.answer.is_(None),
        )
        update = _turns.update().where(_turns.c.id == last.scalar_subquery())
        with self._transaction() as connection:
            connection.execute(update.values(answer=given.model_dump_json()))

    def close(self) -> None:
        self._close()

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Turns a database's failure, in whichever driver, into one line."""
        failures: tuple[type[Exception], ...] = (sqlite3.Error, sql.exc.DBAPIError)
        if not self._store.folder:
            import psycopg

            failures += (psycopg.Error,)
        try:
            yield
        except failures as error:
            raise LibraryError(
                f"Cannot keep the conversation in {self._store.name} ({first_line(error)}). "
                "Check that the library can be reached and written to, then ask again."
            ) from error

    @contextmanager
    def _transaction(self) -> Iterator[sql.Connection]:
        with self.guarded(), self._engine.begin() as connection:
            yield connection


Turns = list[Turn]
_Saver = tuple[BaseCheckpointSaver[Any], Callable[[], None]]


def _state_types() -> list[tuple[str, str]]:
    """A checkpoint may bring back these classes, and no others."""
    return [
        (module.__name__, name)
        for module in (answer, context, patient, records, state)
        for name, value in vars(module).items()
        if isinstance(value, type) and value.__module__ == module.__name__
    ]


def _create_turns(connection: sql.Connection) -> None:
    connection.execute(sql.schema.CreateTable(_turns, if_not_exists=True))
    for index in _turns.indexes:
        connection.execute(sql.schema.CreateIndex(index, if_not_exists=True))


def _sqlite_saver(engine: sql.Engine, serde: JsonPlusSerializer) -> _Saver:
    from langgraph.checkpoint.sqlite import SqliteSaver

    with engine.begin() as connection:
        _create_turns(connection)
    held = engine.raw_connection()
    assert isinstance(held.driver_connection, sqlite3.Connection)

    def close() -> None:
        held.close()
        engine.dispose()

    return SqliteSaver(held.driver_connection, serde=serde), close


def _postgres_saver(engine: sql.Engine, serde: JsonPlusSerializer) -> _Saver:
    from langgraph.checkpoint.postgres import PostgresSaver
    from psycopg.rows import dict_row
    from psycopg_pool import ConnectionPool

    pool: Any = ConnectionPool(
        engine.url.set(drivername="postgresql").render_as_string(hide_password=False),
        min_size=1,
        max_size=2,
        timeout=10,
        reconnect_timeout=3,  # then the next question tries afresh; the pool's own waits double
        open=True,
        check=ConnectionPool.check_connection,  # outlives a restart of the server
        kwargs={
            "autocommit": True,
            "prepare_threshold": 0,
            "row_factory": dict_row,
            "connect_timeout": 10,
        },
    )
    saver = PostgresSaver(pool, serde=serde)
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        # Replicas start together. Polled, since the saver builds its indexes concurrently,
        # which waits for every open statement, a blocked lock call included.
        while not connection.scalar(sql.select(sql.func.pg_try_advisory_lock(_SETUP_LOCK))):
            time.sleep(0.1)
        try:
            _create_turns(connection)
            saver.setup()
        finally:
            connection.execute(sql.select(sql.func.pg_advisory_unlock(_SETUP_LOCK)))
    return saver, pool.close
