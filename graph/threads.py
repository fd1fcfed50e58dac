"""Conversations and their checkpoints, on the library's database engine."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

import sqlalchemy as sql
from pydantic import BaseModel

from guidegraph.graph.answer import Answer
from guidegraph.graph.checkpoints import postgres_saver, sqlite_saver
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
_complaints = sql.Table(
    "complaints",
    _metadata,
    sql.Column("thread", sql.Text, primary_key=True),
    sql.Column("turn", sql.Integer, primary_key=True),  # its place in the thread
    sql.Column("complaint", sql.Text, nullable=False),
)
_checkpoints = sql.table("checkpoints", sql.column("thread_id"), sql.column("checkpoint_ns"))


class Thread(BaseModel):
    id: str
    title: str  # its first question
    turns: int
    updated: datetime


class Turn(BaseModel):
    question: str
    answer: Answer | None


class Complaint(BaseModel):
    """A user's word that an answer was wrong."""

    question: str
    history: list[str] = []  # the questions before it
    said: str = ""  # the answer's first statement
    note: str = ""
    should_say: str = ""
    document: str | None = None  # that holds the right answer
    unanswerable: bool = False


class Threads:
    """They hold patient details, so they can be listed, deleted and expired."""

    def __init__(self, store: Store) -> None:
        self._store = store
        with self.guarded():
            if store.folder:
                self._engine = sqlite_engine(store.folder / THREADS_FILE)
                self.checkpointer, self._close = sqlite_saver(self._engine)
                with self._engine.begin() as connection:
                    _create_tables(connection)
            else:
                self._engine = store.engine
                self.checkpointer, self._close = postgres_saver(self._engine)
                self._set_up_postgres()
            self._shrink()

    def list(self, prefix: str = "", containing: str = "") -> list[Thread]:
        """Most recent first; only those whose id starts with `prefix`, and with those words."""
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
        for word in containing.split():
            query = query.where(_turns.c.thread.in_(_threads_with(word, self._engine)))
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
        """A run that is under way stops at its next step, and erases what it has saved since."""
        self.turns(thread)
        with self._transaction() as connection:
            for table in (_complaints, _turns):
                connection.execute(table.delete().where(table.c.thread == thread))
        self.erase_checkpoints(thread)

    def exists(self, thread: str) -> bool:
        with self._transaction() as connection:
            return bool(
                connection.scalar(sql.select(sql.exists().where(_turns.c.thread == thread)))
            )

    def erase_checkpoints(self, thread: str) -> None:
        with self.guarded():
            self.checkpointer.delete_thread(thread)
        if self._store.folder:
            with self._transaction() as connection:  # the log would keep a copy for a while
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def expire(self, age: timedelta) -> int:
        """Deletes the threads that have had no question for this long, and counts them."""
        stale = [thread for thread in self.list() if thread.updated <= datetime.now(UTC) - age]
        for thread in stale:
            self.delete(thread.id)
        self._expire_orphans(datetime.now(UTC) - age)
        return len(stale)

    def complain(self, thread: str, turn: int, complaint: Complaint) -> None:
        """In the place of any earlier one about that turn."""
        with self._transaction() as connection:
            connection.execute(_complaints.delete().filter_by(thread=thread, turn=turn))
            row = {"thread": thread, "turn": turn, "complaint": complaint.model_dump_json()}
            connection.execute(_complaints.insert(), row)

    def complaints(self) -> Sequence[Complaint]:
        query = sql.select(_complaints.c.complaint).order_by(*_complaints.primary_key)
        with self._transaction() as connection:
            return [Complaint.model_validate_json(text) for text in connection.scalars(query)]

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
        with self.guarded():
            self.checkpointer.prune([thread])  # each holds the whole conversation so far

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

    def _set_up_postgres(self) -> None:
        # Replicas start together. The lock is polled, and asked for without parameters, since
        # the saver builds its indexes concurrently, which waits for every open statement.
        lock = f"SELECT pg_try_advisory_xact_lock({_SETUP_LOCK})"
        with self._engine.begin() as holder:
            while not holder.exec_driver_sql(lock).scalar():
                time.sleep(0.1)
            with self._engine.begin() as connection:
                _create_tables(connection)
            self.checkpointer.setup()  # type: ignore[attr-defined]

    def _shrink(self) -> None:
        """Prunes finished conversations that an earlier release stored with every checkpoint."""
        last_turns = sql.select(sql.func.max(_turns.c.id)).group_by(_turns.c.thread)
        finished = sql.select(_turns.c.thread).where(
            _turns.c.id.in_(last_turns), _turns.c.answer.is_not(None)
        )
        thread = _checkpoints.c.thread_id
        crowded = sql.select(thread).group_by(thread).having(sql.func.count() > 1)
        with self._transaction() as connection:
            found = connection.scalars(crowded).all()
            found = sorted(set(found) & set(connection.scalars(finished))) if found else []
        if found:
            self.checkpointer.prune(found)
            if self._store.folder:
                with suppress(LibraryError), self._transaction() as connection:  # if others let it
                    connection.exec_driver_sql("VACUUM")
                    connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def _expire_orphans(self, before: datetime) -> None:
        """Those of a conversation that was deleted while it ran, by a process that then died."""
        thread = _checkpoints.c.thread_id
        orphans = sql.select(thread).distinct().where(thread.not_in(sql.select(_turns.c.thread)))
        with self._transaction() as connection:
            found = connection.scalars(orphans).all()
        for orphan in found:
            with self.guarded():
                latest = self.checkpointer.get({"configurable": {"thread_id": orphan}})
            if not latest or datetime.fromisoformat(latest["ts"]) <= before:
                self.erase_checkpoints(orphan)

    @contextmanager
    def _transaction(self) -> Iterator[sql.Connection]:
        with self.guarded(), self._engine.begin() as connection:
            yield connection


Turns = list[Turn]


def _create_tables(connection: sql.Connection) -> None:
    for table in (_turns, _complaints):
        connection.execute(sql.schema.CreateTable(table, if_not_exists=True))
    for index in _turns.indexes:
        connection.execute(sql.schema.CreateIndex(index, if_not_exists=True))


def _threads_with(word: str, engine: sql.Engine) -> sql.Select[str]:
    """In a question, or in an answer's own text."""
    turn = _turns.alias()
    is_text = engine.dialect.name == "sqlite"
    answer = (
        sql.type_coerce(turn.c.answer, sql.JSON) if is_text else sql.cast(turn.c.answer, sql.JSON)
    )
    texts = (turn.c.question, answer["text"].as_string())
    return sql.select(turn.c.thread).where(
        sql.or_(*(t.icontains(word, autoescape=True) for t in texts))
    )
