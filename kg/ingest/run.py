"""One ingest: plan, read, prepare, and commit a document at a time."""

import json
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sql

from guidegraph.kg.errors import GuidegraphError, ReadError, first_line
from guidegraph.kg.ingest.files import File, digest_of, find_files, path_of, require_filled_folders
from guidegraph.kg.ingest.plan import is_current, make_plan, name_taken
from guidegraph.kg.ingest.prepare import Prepared, recipe
from guidegraph.kg.ingest.workers import LocalWorkers, Workers
from guidegraph.kg.ingest.write import write_document
from guidegraph.kg.knowledge.recommendations.changes import summary
from guidegraph.kg.metadata.catalog import Catalog
from guidegraph.kg.reading.content import Content
from guidegraph.kg.records import Failure, IngestReport
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.store import schema
from guidegraph.kg.store.database import Store
from guidegraph.kg.store.documents import delete_documents, move_document, save_correction
from guidegraph.kg.store.passages import passages_of

# Called with the file in hand, and the share of the whole ingest that is done.
OnProgress = Callable[[str, float], None]
_Prepare = Callable[[str, bytes, str | None], Prepared]  # from a name, its bytes and any title

_READING_SHARE, _PREPARED_SHARE = 0.5, 0.95


class Ingest:
    def __init__(
        self,
        store: Store,
        settings: LibrarySettings,
        *,
        replace: bool,
        keep_corrections: bool,
        corrections: Mapping[str, Mapping[str, Any]],
        on_progress: OnProgress | None,
        cluster: str | None,
    ) -> None:
        self._cluster, self._local = cluster, LocalWorkers(settings)
        self._workers: Workers = self._local
        self._store, self._settings = store, settings
        self._replace, self._corrections, self._on_progress = replace, corrections, on_progress
        self._keep_corrections = keep_corrections
        self._recipe = recipe(settings)
        self._report = IngestReport()
        self._progress: dict[File, float] = {}
        self._rows_read: dict[str, set[str]] = {}  # per JSONL file that was read without fault
        self._claimed: dict[str, str] = {}
        self._stopped = threading.Event()
        self._catalog = self._read_catalog()

    def run(self, paths: Sequence[Path], *, skip: set[Path], prune: bool) -> IngestReport:
        if prune:
            require_filled_folders(paths, skip)
        self._correct_known_documents()
        files = list(find_files(paths, skip, self._report.failed))
        plan = make_plan(files, self._catalog, self._recipe, self._replace, self._report)
        if plan.moves:
            with self._store.writing() as connection:
                for name, file in plan.moves.items():
                    move_document(connection, name, file.name, file.origin)
            self._catalog = self._read_catalog()
        self._read_all(plan.read)
        if prune:
            self._prune(paths)
        return self._finish()

    def _read_catalog(self) -> Catalog:
        with self._store.reading() as connection:
            return Catalog(connection)

    def _correct_known_documents(self) -> None:
        changed = {
            name: fields
            for name, fields in self._corrections.items()
            if (entry := self._catalog.by_name.get(name))
            and any(getattr(entry, field) != value for field, value in fields.items())
        }
        if changed:
            with self._store.writing() as connection:
                for name, fields in changed.items():
                    save_correction(connection, name, fields)
            self._catalog = self._read_catalog()

    def _read_all(self, files: Sequence[File]) -> None:
        files = sorted(files, key=File.size, reverse=True)  # or a long one would end on one core
        self._progress = dict.fromkeys(files, 0.0)
        if self._cluster and files:
            from guidegraph.kg.ingest.cluster import ClusterWorkers

            self._workers = ClusterWorkers(self._cluster, self._settings)
        with (
            ThreadPoolExecutor(self._workers.at_once) as row_pool,
            ThreadPoolExecutor(self._workers.at_once) as file_pool,
            closing(self._local),
            closing(self._workers),
        ):
            try:
                list(file_pool.map(partial(self._read_file, row_pool), files))
            finally:
                self._stopped.set()  # after an error or Ctrl-C, start nothing more

    def _read_file(self, row_pool: ThreadPoolExecutor, file: File) -> None:
        def on_page(done: int, total: int) -> None:
            self._advance(file, _READING_SHARE * done / total)

        if self._stopped.is_set():
            return
        try:
            self._advance(file, 0)
            data = file.read()
            rows = self._local.readers.read(file.name, data, on_page) if file.holds_rows else []
        except ReadError as error:
            self._fail(file.name, str(error))
        else:
            if file.holds_rows:
                self._add_rows(file, rows, row_pool)
            else:
                self._add(file.name, file, data, partial(self._workers.prepare_file, on_page))
        self._advance(file, 1)

    def _add_rows(self, file: File, items: Sequence[Any], pool: ThreadPoolExecutor) -> None:
        names: set[str] = set()
        moved: list[str] = []
        jobs: list[Future[None]] = []
        for item in items:
            if not isinstance(item, Content):
                self._fail(file.name, f"Line {item.line}: {item.reason}")
                continue
            name = str(item.row_id)
            names.add(name)
            original = _row_as_stored(item)
            entry = self._catalog.by_name.get(name)
            if (first := self._claimed.setdefault(name, file.origin)) != file.origin:
                self._fail(name, str(name_taken(first)))
            elif entry and entry.digest == digest_of(original) and is_current(entry, self._recipe):
                self._report.unchanged.append(name)
                if entry.origin != file.origin and not path_of(entry.origin).exists():
                    moved.append(name)
            else:
                prepare = partial(self._workers.prepare_row, item)
                jobs.append(pool.submit(self._add, name, file, original, prepare))
        if moved:
            with self._store.writing() as connection:
                for name in moved:
                    move_document(connection, name, name, file.origin)
        for done, job in enumerate(jobs, 1):
            job.result()
            self._advance(file, done / len(jobs))
        if len(names) == len(items):
            self._rows_read[file.origin] = names

    def _add(self, name: str, file: File, original: bytes, prepare: _Prepare) -> None:
        if self._stopped.is_set():
            return
        entry = self._catalog.by_name.get(name)
        title = self._corrections.get(name, {}).get("title") or self._catalog.corrected_title(name)
        try:
            prepared = prepare(name, original, title)
            prepared.columns.update(
                name=name, origin=file.origin, is_row=file.holds_rows, digest=digest_of(original)
            )
            if not file.holds_rows:
                self._advance(file, _PREPARED_SHARE)  # the last chance for its caller to stop it
            self._commit(prepared, entry.id if entry else None)
        except ReadError as error:
            self._fail(name, str(error))
        except GuidegraphError:
            raise  # the store or a model failed, and would fail every other file too
        except Exception as error:
            self._fail(name, f"It could not be indexed ({first_line(error)}). Please report this.")

    def _commit(self, prepared: Prepared, planned_id: int | None) -> None:
        """Looks again at what holds the name, since another ingest may be running."""
        new, table = prepared.columns, schema.documents
        name = new["name"]
        with self._store.writing() as connection:
            self._store.generation(connection, self._settings.embedder)
            columns = sql.select(table.c.id, table.c.origin, table.c.digest)
            old = connection.execute(columns.where(table.c.name == name)).first()
            is_revised = old and old.digest != new["digest"] and not new["is_row"]
            earlier = passages_of(connection, old.id) if old and is_revised else {}
            if old and old.digest == new["digest"]:
                if old.id != planned_id:
                    self._report.unchanged.append(name)
                    return
            elif old and old.origin != new["origin"]:
                if not self._replace:
                    raise name_taken(old.origin)
                if not self._keep_corrections:  # they were another document's
                    delete_documents(connection, [name])
            write_document(connection, prepared, self._settings)
            if name in self._corrections:
                save_correction(connection, name, self._corrections[name])
        (self._report.updated if old else self._report.added).append(name)
        if earlier:
            now = {(0, ordinal): passage for ordinal, passage in enumerate(prepared.passages)}
            self._report.changes[name] = (
                f"Against the file that it replaces: {summary(earlier, now, self._settings)}."
            )

    def _summarize_editions(self, catalog: Catalog) -> None:
        """Each new edition, against the latest of its earlier ones."""
        for name in self._report.added:
            earlier = [catalog.by_name[old] for old, new in catalog.newer.items() if new == name]
            if last := max(earlier, key=lambda entry: entry.year or 0, default=None):
                with self._store.reading() as connection:
                    old, new = (
                        passages_of(connection, e.id) for e in (last, catalog.by_name[name])
                    )
                self._report.changes[name] = (
                    f"Against {last.name}: {summary(old, new, self._settings)}."
                )

    def _prune(self, folders: Sequence[Path]) -> None:
        inside = tuple(folder.resolve().as_uri().rstrip("/") + "/" for folder in folders)
        for entry in self._read_catalog().by_name.values():
            rows = self._rows_read.get(entry.origin)
            if entry.origin.startswith(inside) and (
                _has_vanished(entry.origin) if rows is None else entry.name not in rows
            ):
                self._report.removed.append(entry.name)
        if self._report.removed:
            with self._store.writing() as connection:
                delete_documents(connection, self._report.removed)

    def _finish(self) -> IngestReport:
        report, catalog = self._report, self._read_catalog()
        for copy, name in list(report.duplicates.items()):
            if name not in catalog.by_name:
                del report.duplicates[copy]
                self._fail(copy, f"It is a copy of {name}, which failed. Mend that one first.")
        for names in (report.added, report.updated, report.unchanged):
            names.sort()
        self._summarize_editions(catalog)
        report.failed.sort(key=lambda failure: failure.document)
        report.documents = [
            catalog.describe(catalog.by_name[name])
            for name in sorted(report.added + report.updated)
            if name in catalog.by_name
        ]
        report.warnings += [f"{d.document}: {w}" for d in report.documents for w in d.warnings]
        report.warnings += [
            f"The manifest names {name!r}, which is not in the library."
            for name in self._corrections
            if name not in catalog.by_name
        ]
        return report

    def _fail(self, name: str, reason: str) -> None:
        self._report.failed.append(Failure(document=name, reason=reason))

    def _advance(self, file: File, share: float) -> None:
        self._progress[file] = share
        if self._on_progress:
            self._on_progress(file.name, sum(self._progress.values()) / len(self._progress))


def _row_as_stored(row: Content) -> bytes:
    """What stands for a file's bytes, so a change to any field makes a new version."""
    fields = {"id": row.row_id, "title": row.title, "publisher": row.publisher, "year": row.year}
    text = "\n\n".join(block.text for block in row.blocks)
    return json.dumps({**fields, "text": text}).encode()


def _has_vanished(origin: str) -> bool:
    """Not merely out of reach, as in a folder that may not be read."""
    try:
        path_of(origin).stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
