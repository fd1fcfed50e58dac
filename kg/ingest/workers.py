"""Who does the slow work on a document: this machine, or a Dask cluster."""

import os
from typing import Protocol

from guidegraph.kg.ingest.prepare import Prepared, prepare
from guidegraph.kg.reading.content import Content, OnPage
from guidegraph.kg.reading.worker import Readers
from guidegraph.kg.settings import LibrarySettings


class Workers(Protocol):
    at_once: int  # how many documents to hand them

    def prepare_file(self, on_page: OnPage, name: str, data: bytes, title: str | None) -> Prepared:
        """`title` is the user's correction, if there is one."""

    def prepare_row(self, row: Content, name: str, data: bytes, title: str | None) -> Prepared: ...

    def close(self) -> None: ...


class LocalWorkers:
    at_once = min(max(os.cpu_count() or 1, 2), 6)

    def __init__(self, settings: LibrarySettings) -> None:
        self._settings = settings
        self.readers = Readers(settings.read_timeout, settings.read_memory)

    def prepare_file(self, on_page: OnPage, name: str, data: bytes, title: str | None) -> Prepared:
        return prepare(name, self.readers.read(name, data, on_page)[0], data, title, self._settings)

    def prepare_row(self, row: Content, name: str, data: bytes, title: str | None) -> Prepared:
        return prepare(name, row, data, title, self._settings)

    def close(self) -> None:
        self.readers.close()
