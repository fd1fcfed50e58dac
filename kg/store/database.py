"""Opens the store, on SQLite or PostgreSQL, and hands out its transactions."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection, Engine
from sqlalchemy.exc import ArgumentError, DBAPIError

from guidegraph.kg.errors import LibraryError, first_line
from guidegraph.kg.store import schema
from guidegraph.kg.store.versions import current_format, migrate, stored_format

DATABASE_FILE = "library.sqlite"
_LOCK_WAIT_SECONDS = 120
_IDS_PER_QUERY = 500
_SETUP_LOCK = 0x67756964  # any number that other users of the database are unlikely to pick


class Store:
    """A folder or a postgresql:// URL."""

    def __init__(self, location: str, *, embedder: str, create: bool) -> None:
        self.folder: Path | None = None
        self.embedder = embedder
        if "://" in location:
            self.engine = _postgres_engine(location)
            self.name = self.engine.url.set(drivername="postgresql", query={}).render_as_string()
        else:
            self.folder = Path(location).expanduser().resolve()
            self.name = str(self.folder)
            self._prepare_folder(self.folder, create)
            self.engine = sqlite_engine(self.folder / DATABASE_FILE)
        try:
            self.identity = self._set_up(embedder, create)
        except BaseException:
            self.close()
            raise

    def reading(self) -> AbstractContextManager[Connection]:
        """A transaction that sees one state of the library, whatever is committed meanwhile."""
        return self._transaction(writes=False)

    @contextmanager
    def writing(self, *, derived: bool = False) -> Iterator[Connection]:
        """The only writer's transaction. Unless `derived`, every process then refreshes."""
        with self._transaction(writes=True) as connection:
            raised = schema.library.c.generation + (0 if derived else 1)
            update = schema.library.update().values(generation=raised)
            found = connection.execute(update.returning(schema.library.c.format_version))
            self._refuse_newer(found.scalar_one())
            yield connection

    def generation(self, connection: Connection, embedder: str) -> int:
        """Refuses a library whose vectors came from another embedder."""
        state = connection.execute(schema.library.select()).one()
        self._refuse_newer(state.format_version)
        if state.embedder != embedder:
            raise LibraryError(
                f"The library at {self.name} was indexed by {state.embedder}, not {embedder}. "
                "Set GUIDEGRAPH_EMBEDDER back, or switch with `guidegraph doctor --rebuild`."
            )
        return int(state.generation)

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _transaction(self, *, writes: bool) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection, connection.begin():
                if self.folder:
                    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
                elif not writes:
                    connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                yield connection
        except DBAPIError as error:
            cause = first_line(error.orig or error)
            raise LibraryError(
                f"Cannot use the library at {self.name} ({cause}). {self._remedy(cause)}"
            ) from error

    def _remedy(self, cause: str) -> str:
        if any(sign in cause.lower() for sign in ("full", "no space", "i/o error")):
            return "Free some disk space and run the command again; nothing stored was lost."
        if any(sign in cause for sign in ("malformed", "not a database", "no such table")):
            return "Restore it from a backup, or ingest into a new library."
        if self.folder:
            return "Check that you may write to that folder, then try again."
        return "Check the URL and that the database server is running, then try again."

    def _refuse_newer(self, found: int) -> None:
        """Asked at each use: a newer guidegraph may migrate a library that this one has open."""
        if found > current_format():
            raise LibraryError(
                f"The library at {self.name} has format {found}, and this guidegraph "
                f"reads up to {current_format()}. Upgrade guidegraph to open it."
            )

    def _absent(self) -> LibraryError:
        return LibraryError(
            f"There is no library at {self.name}. Check --library, "
            "or create it with `guidegraph ingest FOLDER`."
        )

    def _prepare_folder(self, folder: Path, create: bool) -> None:
        try:
            if not create and not (folder / DATABASE_FILE).is_file():
                raise self._absent()
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise LibraryError(
                f"Cannot make a library at {folder} ({error.strerror}). "
                "A library is a folder: choose a path where you may create one."
            ) from error

    def _set_up(self, embedder: str, create: bool) -> str:
        with self.reading() as connection:
            exists = sql.inspect(connection).has_table(schema.library.name)
        if not exists:
            if not create:
                raise self._absent()
            self._create_tables(embedder)
        with self.reading() as connection:
            found = stored_format(connection)
            self._refuse_newer(found)
            identity = connection.execute(sql.select(schema.library.c.identity)).scalar_one()
        if found < current_format():
            with self._transaction(writes=True) as connection:
                migrate(connection)
        return str(identity)

    def _create_tables(self, embedder: str) -> None:
        with self._transaction(writes=True) as connection:
            if not self.folder:
                connection.execute(sql.select(sql.func.pg_advisory_xact_lock(_SETUP_LOCK)))
            if sql.inspect(connection).has_table(schema.library.name):
                return  # another process was first
            schema.metadata.create_all(connection, checkfirst=False)
            connection.execute(
                schema.library.insert().values(
                    identity=uuid.uuid4().hex,
                    format_version=current_format(),
                    embedder=embedder,
                    generation=0,
                )
            )


def rows_of_documents(
    connection: Connection, query: sql.Select[*tuple[Any, ...]], ids: Sequence[int]
) -> Iterator[sql.Row[*tuple[Any, ...]]]:
    for first in range(0, len(ids), _IDS_PER_QUERY):
        wanted = query.selected_columns.document_id.in_(ids[first : first + _IDS_PER_QUERY])
        yield from connection.execute(query.where(wanted))


def sqlite_engine(file: Path) -> Engine:
    engine = sql.create_engine(
        sql.URL.create("sqlite", database=str(file)),
        connect_args={"timeout": _LOCK_WAIT_SECONDS, "isolation_level": None},
        max_overflow=-1,
        hide_parameters=True,
    )

    @sql.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        if connection.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
            from filelock import FileLock

            # SQLite does not wait for its turn when two processes make this switch at once.
            with FileLock(file.with_name(".setup.lock")):
                connection.execute("PRAGMA journal_mode=WAL")
        for pragma in ("foreign_keys=ON", "synchronous=NORMAL", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def postgres_url(location: str) -> sql.URL | None:
    try:
        url = sql.make_url(location)
    except (ArgumentError, ValueError):
        return None
    return url if url.get_backend_name() in ("postgresql", "postgres") else None


def _postgres_engine(location: str) -> Engine:
    if (url := postgres_url(location)) is None:
        raise LibraryError(
            "A library is a folder or a URL such as postgresql://user:password@host/database."
        )
    from guidegraph.kg.store.postgres import postgres_engine

    return postgres_engine(url)
