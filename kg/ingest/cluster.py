"""Spreads reading and indexing over a Dask cluster. Only the caller writes to the library."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import cache, partial
from typing import Any, NamedTuple

from guidegraph.kg.errors import GuidegraphError, ReadError, first_line
from guidegraph.kg.ingest.prepare import Prepared, recipe
from guidegraph.kg.ingest.workers import LocalWorkers
from guidegraph.kg.reading.content import Content, OnPage
from guidegraph.kg.settings import LibrarySettings

_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 120  # a cluster that scales on demand may take a while


class ClusterError(GuidegraphError):
    """The cluster cannot be used, whatever the file."""


class _Terms(NamedTuple):
    """All that workers learn of the caller's settings: no location, and no key."""

    embedder: str
    read_timeout: float
    read_memory: int
    recipe: str


class ClusterWorkers:
    def __init__(self, address: str, settings: LibrarySettings) -> None:
        try:
            import distributed
        except ImportError:
            raise ClusterError(
                "A cluster needs Dask. Install guidegraph with its [cluster] extra."
            ) from None
        self._address = address
        self._terms = _Terms(
            settings.embedder, settings.read_timeout, settings.read_memory, recipe(settings)
        )
        connect: Any = distributed.Client
        try:
            self._client = connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise self._unusable(error) from error
        try:
            self._client.submit(_check, self._terms, pure=False).result(_FIRST_WORKER_SECONDS)
        except BaseException as error:
            self.close()
            if isinstance(error, Exception) and not isinstance(error, GuidegraphError):
                raise self._unusable(error) from error
            raise
        # Twice its threads, so that none waits while a document is sent or committed.
        self.at_once: int = 2 * max(self._client.scheduler_info()["total_threads"], 1)

    def prepare_file(self, on_page: OnPage, name: str, data: bytes, title: str | None) -> Prepared:
        return self._run(_prepare_file, name, data, title)

    def prepare_row(self, row: Content, name: str, data: bytes, title: str | None) -> Prepared:
        return self._run(_prepare_row, row, name, data, title)

    def close(self) -> None:
        self._client.close()

    def _run(self, job: Callable[..., Prepared], *arguments: object) -> Prepared:
        """Dask runs it again elsewhere if its worker dies."""
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

        try:
            # Inside a partial, since Dask looks through plain arguments for tasks of its own.
            future = self._client.submit(partial(job, self._terms, *arguments), pure=False)
            prepared: Prepared = future.result()
        except KilledWorker as error:
            raise ReadError("Every worker that tried it died. Ingest it by itself.") from error
        except (OSError, CancelledError, ClosedClientError) as error:
            raise self._unusable(error) from error
        return prepared

    def _unusable(self, error: BaseException) -> ClusterError:
        return ClusterError(
            f"Cannot use the cluster at {self._address} ({first_line(error)}). Check its address, "
            "and that its workers have this guidegraph. Then ingest again: nothing is lost."
        )


@cache
def _workers(terms: _Terms) -> LocalWorkers:
    """On a worker, with its own folder of models."""
    settings = LibrarySettings(
        embedder=terms.embedder, read_timeout=terms.read_timeout, read_memory=terms.read_memory
    )
    if recipe(settings) != terms.recipe:
        raise ClusterError(
            f"A worker reads with “{recipe(settings)}”, and this machine with “{terms.recipe}”. "
            "Give both the same guidegraph and the same GUIDEGRAPH_ONTOLOGY."
        )
    return LocalWorkers(settings)


def _check(terms: _Terms) -> None:
    _workers(terms)


def _prepare_file(terms: _Terms, name: str, data: bytes, title: str | None) -> Prepared:
    return _workers(terms).prepare_file(lambda *_: None, name, data, title)


def _prepare_row(
    terms: _Terms, row: Content, name: str, data: bytes, title: str | None
) -> Prepared:
    return _workers(terms).prepare_row(row, name, data, title)
