"""A clinician's library of guidelines."""

import logging
import os
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Self

import sqlalchemy as sql
from pydantic import ValidationError

from guidegraph.kg.clinical.patient import Patient
from guidegraph.kg.encoders.configured import fetch_all, preload
from guidegraph.kg.errors import LibraryError, NotFoundError, UsageError, invalid
from guidegraph.kg.knowledge.evidence import fact_evidence
from guidegraph.kg.knowledge.recommendations.records import Change, Position, Recommendation
from guidegraph.kg.knowledge.records import GraphFact
from guidegraph.kg.knowledge.review.records import Review
from guidegraph.kg.knowledge.storage import RULES_VERSION
from guidegraph.kg.metadata.catalog import Catalog
from guidegraph.kg.records import Box, Document, Fact, Hit, IngestReport, Page
from guidegraph.kg.search.hybrid import search
from guidegraph.kg.search.options import SearchOptions
from guidegraph.kg.search.pages.search import PageSearch
from guidegraph.kg.search.vectors import ExactSearch, VectorSearch
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.snapshot import Loaded, Snapshot
from guidegraph.kg.store import schema
from guidegraph.kg.store.database import Store
from guidegraph.kg.store.passages import passages_of

if TYPE_CHECKING:
    from guidegraph.kg.ingest.run import OnProgress

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]

MAX_QUERY_CHARACTERS = 8000


class Library:
    """Safe to share between threads, and to open in several processes at once."""

    def __init__(self, store: Store, settings: LibrarySettings) -> None:
        self.store, self.settings = store, settings
        self.vectors: VectorSearch = ExactSearch()
        if settings.qdrant:
            from guidegraph.kg.search.qdrant import QdrantSearch

            self.vectors = QdrantSearch(store, settings.qdrant, settings.qdrant_api_key)
        self.pages = PageSearch()
        self._snapshot: Snapshot | None = None
        self._loaded = Loaded(store)
        self._refreshing = threading.Lock()

    @classmethod
    def open(
        cls,
        location: PathLike | None = None,
        *,
        create: bool = True,
        settings: LibrarySettings | None = None,
    ) -> Self:
        """Opens a folder or a postgresql:// URL; by default, the `library` setting."""
        settings = settings or LibrarySettings()
        where = os.fspath(location or settings.library)
        library = cls(Store(where, embedder=settings.embedder, create=create), settings)
        library._renew_facts()
        return library

    def _renew_facts(self) -> None:
        """A library that cannot be written to is used with the facts that it has."""
        recipe = schema.documents.c.recipe
        with self.store.reading() as connection:
            other = sql.select(recipe).where(~recipe.contains(f"extractor {RULES_VERSION}."))
            entries = (
                list(Catalog(connection).by_id.values())
                if connection.scalar(other.limit(1))
                else []
            )
        if entries:
            from guidegraph.kg.ingest.reindex import renew_facts

            try:
                renew_facts(self.store, self.settings, entries)
            except LibraryError as error:
                log.warning("The library keeps the facts of an earlier version. %s", error)

    def close(self) -> None:
        self.vectors.close()
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def ingest(
        self,
        *paths: PathLike | Iterable[PathLike],
        replace: bool = False,
        prune: bool = False,
        manifest: PathLike | None = None,
        on_progress: "OnProgress | None" = None,
        keep_corrections: bool = False,
        cluster: str | None = None,
    ) -> IngestReport:
        """Reads files and folders. A file that fails is reported, and does not stop the rest."""
        from guidegraph.kg.ingest.run import Ingest
        from guidegraph.kg.metadata.manifest import read_manifest

        given = [
            Path(path).expanduser()
            for item in paths
            for path in ([item] if isinstance(item, str | os.PathLike) else item)
        ]
        listed = read_manifest(Path(manifest)) if manifest else {}
        corrections = {name: row.model_dump(exclude_none=True) for name, row in listed.items()}
        skip = {Path(path).resolve() for path in (self.store.folder, manifest) if path}
        self.snapshot()  # refuses another embedder
        if any(path.exists() for path in given):
            fetch_all(self.settings)  # so that nothing needs the network after the first ingest
        ingest = Ingest(
            self.store,
            self.settings,
            replace=replace,
            keep_corrections=keep_corrections,
            corrections=corrections,
            on_progress=on_progress,
            cluster=cluster,
        )
        report = ingest.run(given, skip=skip, prune=prune)
        self.vectors.catch_up(self.snapshot())
        return report

    def documents(self) -> list[Document]:
        catalog = self.snapshot().catalog
        return [catalog.describe(entry) for entry in catalog.by_name.values()]

    def page(self, document: str, page: int | None = None) -> Page:
        """One physical page, counted from 1; or all of a document that has no pages."""
        entry = self.snapshot().catalog.named(document)
        count = len(entry.summary["page_labels"])
        if count and not (page and 1 <= page <= count):
            raise NotFoundError(f"{document} has no page {page}. Choose from 1 to {count}.")
        if not count and page not in (None, 1):
            raise NotFoundError(f"{document} has no pages. Leave the page out to read all of it.")
        page = page if count else None
        table = schema.pages
        where = (table.c.document_id == entry.id) & (table.c.number == (page or 0))
        with self.store.reading() as connection:
            text = connection.scalar(sql.select(table.c.text).where(where)) or ""
            passages = passages_of(connection, entry.id, page).values()
        tables = []
        for (is_table, caption), group in groupby(passages, lambda p: (bool(p.cells), p.caption)):
            if is_table:
                rows = list(group)
                notes = dict.fromkeys(note for row in rows for note in row.notes)
                tables.append("\n".join([caption, *(row.text for row in rows), *notes]).strip())
        label = entry.page_label(page)
        return Page(document=document, page=page, label=label, text=text, tables=tables)

    def original(self, document: str, *, version: str | None = None) -> bytes:
        """The file as it was ingested. With a citation's `version`, never a later one."""
        from guidegraph.kg.store.documents import original_of

        return self._stored_file(original_of, document, version)

    def _stored_file(
        self,
        load: Callable[[sql.Connection, int], bytes | None],
        document: str,
        version: str | None,
    ) -> bytes:
        entry = self.snapshot().catalog.named(document)
        with self.store.reading() as connection:
            data = load(connection, entry.id)
        if data is None or version not in (None, entry.digest):
            raise NotFoundError(f"{document} has changed since it was cited. Ask again.")
        return data

    def page_image(
        self,
        document: str,
        page: int,
        boxes: Sequence[Box] = (),
        *,
        width: int = 1200,
        version: str | None = None,
    ) -> bytes:
        """A PNG of a page of a PDF or a scan, with a citation's boxes highlighted."""
        from guidegraph.kg.search.pages.render import render_page
        from guidegraph.kg.store.documents import pages_file_of

        marked = [(box.left, box.top, box.right, box.bottom) for box in boxes if box.page == page]
        data = self._stored_file(pages_file_of, document, version)
        return render_page(data, document, page, width=width, highlights=marked)

    def correct(
        self,
        document: str,
        *,
        title: str | None = None,
        publisher: str | None = None,
        year: int | None = None,
        language: str | None = None,
        superseded: bool | None = None,
    ) -> Document:
        """Overrides what was detected, for this and every later version of the file.

        The year 0 says that it has none.
        """
        from guidegraph.kg.ingest.reindex import reindex
        from guidegraph.kg.metadata.manifest import Correction
        from guidegraph.kg.store.documents import save_correction

        self.snapshot().catalog.named(document)
        try:
            fields = Correction(
                title=title,
                publisher=publisher,
                year=year,
                language=language,
                superseded=superseded,
            ).model_dump(exclude_none=True)
        except ValidationError as error:
            raise invalid(error) from None
        with self.store.writing() as connection:
            save_correction(connection, document, fields)
        entry = self.snapshot().catalog.named(document)
        if entry.title != entry.indexed_title:
            reindex(self.store, self.settings, entry)
            self.vectors.catch_up(self.snapshot())
        catalog = self.snapshot().catalog
        return catalog.describe(catalog.named(document))

    def remove(self, *documents: str) -> None:
        """Removes them all, or none if a name is unknown."""
        from guidegraph.kg.store.documents import delete_documents

        catalog = self.snapshot().catalog
        if names := [catalog.named(document).name for document in documents]:
            with self.store.writing() as connection:
                delete_documents(connection, names)
            self.vectors.catch_up(self.snapshot())

    def search(
        self,
        query: str,
        k: int = 10,
        *,
        documents: Sequence[str] = (),
        publishers: Sequence[str] = (),
        year: int | None = None,
    ) -> list[Hit]:
        """The k passages that best answer the query, best first."""
        if k < 1:
            raise UsageError("k must be at least 1.")
        snapshot = self.snapshot()
        scope = snapshot.catalog.select(documents, publishers, year)
        query, warnings = checked_query(query), list[str]()
        hits = search(snapshot, self.vectors, query, k, scope, SearchOptions(), warnings)
        for warning in warnings:
            log.warning("%s", warning)
        return hits

    def facts(
        self, subject: str | None = None, relation: str | None = None, object: str | None = None
    ) -> list[Fact]:
        """The facts that match; any name of an entity serves. None stands for anything."""
        snapshot = self.snapshot()
        found = snapshot.knowledge.facts(subject, relation, object, snapshot.catalog.in_use)
        distinct: dict[Hashable, GraphFact] = {}
        for fact in found:  # a label says a thing in its highlights, its text and its leaflet
            names = (fact.subject.lower(), fact.object.lower()) if fact.relation == "alias" else ()
            distinct.setdefault((fact.key[0], fact.claim, fact.relation, names), fact)
        return [item.fact for item in fact_evidence(snapshot, list(distinct.values())) if item.fact]

    def review(self, patient: str | Patient, *, documents: Sequence[str] = ()) -> Review:
        """Every warning in the library on this patient's medicines. None found is not "safe"."""
        from guidegraph.kg.knowledge.review.reading import read_case
        from guidegraph.kg.knowledge.review.reviewer import review

        snapshot = self.snapshot()
        case = read_case(snapshot, checked_query(patient) if isinstance(patient, str) else patient)
        return review(snapshot, case, snapshot.catalog.select(documents))

    def recommendations(
        self,
        topic: str | None = None,
        documents: Sequence[str] | None = None,
        number: str | None = None,
    ) -> list[Recommendation]:
        """In the documents' order; or on a topic, the closest first."""
        from guidegraph.kg.knowledge.recommendations.listing import list_recommendations

        snapshot = self.snapshot()
        scope = snapshot.catalog.select(_names(documents))
        return list_recommendations(snapshot, scope, topic and checked_query(topic), number)

    def compare(self, topic: str, documents: Sequence[str] | None = None) -> list[Position]:
        """What each publisher's current editions, or each of those documents, recommend."""
        from guidegraph.kg.knowledge.recommendations.comparison import compare, sources_among

        snapshot = self.snapshot()
        scope = snapshot.catalog.select(_names(documents))
        sources = sources_among(snapshot, scope, each_apart=bool(documents))
        return compare(snapshot, checked_query(topic), sources)

    def changes(self, older: str, newer: str, topic: str | None = None) -> list[Change]:
        """What the newer document adds, removes and changes, the gravest first."""
        from guidegraph.kg.knowledge.recommendations.changes import changes_between

        snapshot = self.snapshot()
        first, second = (snapshot.catalog.named(name).id for name in (older, newer))
        return changes_between(snapshot, first, second, topic and checked_query(topic))

    def reject_fact(self, fact_id: str) -> None:
        """Hides a wrong fact, in later versions of its document too."""
        from guidegraph.kg.knowledge.curation import reject_fact

        snapshot = self.snapshot()
        fact = snapshot.knowledge.fact(fact_id)
        with self.store.writing() as connection:
            reject_fact(connection, snapshot.catalog.by_id[fact.key[0]].name, fact)

    def restore_fact(self, fact_id: str) -> None:
        from guidegraph.kg.knowledge.curation import restore_fact

        with self.store.writing() as connection:
            restore_fact(connection, fact_id)

    def add_synonyms(self, synonyms: Mapping[str, str] | PathLike) -> None:
        """From each alias to its name; or a file with lines such as `alias | another = name`."""
        from guidegraph.kg.knowledge.curation import add_synonyms, read_synonyms

        pairs = synonyms if isinstance(synonyms, Mapping) else read_synonyms(Path(synonyms))
        with self.store.writing() as connection:
            add_synonyms(connection, pairs)

    def snapshot(self) -> Snapshot:
        """The library as last committed, by this process or any other. For guidegraph's own use."""
        with self._refreshing, self.store.reading() as connection:
            generation = self.store.generation(connection, self.settings.embedder)
            if self._snapshot is None or self._snapshot.generation != generation:
                self._snapshot = Snapshot(
                    self.store, self.settings, generation, Catalog(connection), self._loaded
                )
            return self._snapshot

    def warm_up(self) -> None:
        """Starts to load the models that a question needs, and returns at once."""
        preload(self.settings)


def _names(documents: Sequence[str] | None) -> Sequence[str]:
    return [documents] if isinstance(documents, str) else documents or ()


def checked_query(query: str) -> str:
    if not query.strip():
        raise UsageError('The question is empty. Ask something, such as "What treats acne?"')
    if len(query) > MAX_QUERY_CHARACTERS:
        raise UsageError(
            f"The question is longer than {MAX_QUERY_CHARACTERS} characters. Shorten it."
        )
    return query.encode(errors="replace").decode().replace("\0", " ").strip()
