"""Connections to PostgreSQL that work behind a pooler, and give up on a server that is frozen."""

import time
from collections.abc import Generator
from contextlib import suppress
from typing import Any

import psycopg
import sqlalchemy as sql

_CONNECT_SECONDS = 5
_SILENCE_SECONDS, _PROBE_SECONDS = 2, 4
_LEFT_ALONE_SECONDS = 3  # so that the calls that tidy up after a failure do not each wait again
_SILENT = "the server does not reply"


class _Server:
    def __init__(self, arguments: dict[str, Any]) -> None:
        # A pooler in transaction mode may run each statement on another connection.
        self._arguments = {"connect_timeout": _CONNECT_SECONDS, **arguments}
        self._arguments["prepare_threshold"] = None
        self._silent_until = 0.0

    def connect(self, **changes: Any) -> "_WatchedConnection":
        if time.monotonic() < self._silent_until:
            raise psycopg.errors.ConnectionTimeout(_SILENT)
        try:
            connection = _WatchedConnection.connect(**self._arguments | changes)
        except psycopg.errors.ConnectionTimeout:
            self._silent_until = time.monotonic() + _LEFT_ALONE_SECONDS
            raise
        connection.server = self
        return connection

    def is_silent(self) -> bool:
        """A refusal is a reply too."""
        is_far = int(self._arguments["connect_timeout"]) > _CONNECT_SECONDS
        with suppress(psycopg.OperationalError):
            try:
                self.connect(**{} if is_far else {"connect_timeout": _PROBE_SECONDS}).close()
            except psycopg.errors.ConnectionTimeout:
                return True
        return False


class _WatchedConnection(psycopg.Connection[Any]):
    """A statement may rightly take minutes, so a second connection asks if the server is alive."""

    server: _Server

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        return super().wait(self._watched(gen), *arguments, **options)

    def _watched(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        try:
            awaited, heard = next(steps), time.monotonic()
            while True:
                ready = yield awaited
                if ready or time.monotonic() - heard > _SILENCE_SECONDS:
                    if not ready and self.server.is_silent():
                        self.pgconn.finish()
                        raise psycopg.OperationalError(_SILENT)
                    heard = time.monotonic()
                awaited = steps.send(ready)
        except StopIteration as end:
            return end.value


def postgres_engine(url: sql.URL) -> sql.Engine:
    return sql.create_engine(
        url.set(drivername="postgresql+psycopg"),
        creator=_Server(connection_arguments(url)).connect,
        pool_pre_ping=True,  # outlives a restart of the server
        hide_parameters=True,
    )


def connection_arguments(url: sql.URL) -> dict[str, Any]:
    """As libpq names them. A URL written out again would spell a space as "+"."""
    url = url.set(drivername="postgresql+psycopg")
    return dict(url.get_dialect()().create_connect_args(url)[1])
