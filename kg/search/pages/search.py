"""Ranks whole pages by their text and by their image."""

import logging
import threading
from collections.abc import Callable, Collection, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

import sqlalchemy as sql

from guidegraph.kg.errors import EncoderError
from guidegraph.kg.records import Evidence
from guidegraph.kg.snapshot import Snapshot
from guidegraph.kg.store import schema

if TYPE_CHECKING:
    from guidegraph.kg.search.pages.vectors import PageVectors

log = logging.getLogger(__name__)

PageKey = tuple[int, int]  # a document's id, and a page of it

_FUSION_OFFSET = 2  # small, so that the best page by image alone is among the first few
_IMAGE_CANDIDATES = 30
_OLDER_EDITION_SHARE = 0.3
_PAGES_PER_SAVE = 16


class PageHit(NamedTuple):
    document: str
    page: int | None
    evidence: list[Evidence]  # its passages that match; none if only its image does


class PageSearch:
    """One per library. Its model is loaded on first use, and given up after one failure."""

    def __init__(self) -> None:
        self._vectors: PageVectors | None = None
        self._failure = ""
        self._lock = threading.Lock()

    def search(
        self,
        snapshot: Snapshot,
        query: str,
        passages: Sequence[Evidence],
        limit: int,
        document_ids: Collection[int],
        warnings: list[str],
    ) -> list[PageHit]:
        """`passages` is the ranking by text, best first; about thirty serve well."""
        matches: dict[PageKey, list[Evidence]] = {}
        for passage in passages:
            matches.setdefault((passage.key[0], passage.page or 0), []).append(passage)
        scores = {key: _credit(rank) for rank, key in enumerate(matches)}
        similarities, trust = self._by_image(snapshot, query, list(matches), document_ids)
        if self._failure and self._failure not in warnings:
            warnings.append(self._failure)
        catalog = snapshot.catalog
        closest = sorted(similarities, key=lambda key: -similarities[key])[:_IMAGE_CANDIDATES]
        for rank, key in enumerate(closest):
            current = catalog.edition(catalog.by_id[key[0]]) == "current"
            share = trust * (1 if current else _OLDER_EDITION_SHARE)
            scores[key] = scores.get(key, 0) + share * _credit(rank)
        best = sorted(scores, key=lambda key: -scores[key])[:limit]
        return [
            PageHit(catalog.by_id[owner].name, page or None, matches.get((owner, page), []))
            for owner, page in best
        ]

    def embed_all(
        self, snapshot: Snapshot, on_progress: Callable[[int, int], None] | None = None
    ) -> int:
        """Embeds every page that lacks a vector, and counts them. Raises EncoderError."""
        with self._lock:
            vectors = self._open(snapshot)
            self._failure = ""
            every = _pages_of(snapshot, snapshot.catalog.by_id)
            missing = [key for key in every if key not in vectors.known]
            for start in range(0, len(missing), _PAGES_PER_SAVE):
                _embed(vectors, snapshot, missing[start : start + _PAGES_PER_SAVE])
                if on_progress:
                    on_progress(min(start + _PAGES_PER_SAVE, len(missing)), len(missing))
            return len(missing)

    def _by_image(
        self, snapshot: Snapshot, query: str, by_text: list[PageKey], document_ids: Collection[int]
    ) -> tuple[dict[PageKey, float], float]:
        """The similarity of each embedded page in scope, and how far the model is trusted."""
        in_scope = _pages_of(snapshot, document_ids)
        with self._lock:
            if self._failure or not in_scope:
                return {}, 0
            try:
                vectors = self._open(snapshot)
                wanted = dict.fromkeys([*by_text, *_illustrated(snapshot)])
                missing = set(in_scope) - vectors.known.keys()
                due = [key for key in wanted if key in missing]
                _embed(vectors, snapshot, due[: vectors.retriever.pages_per_search])
            except EncoderError as error:
                self._failure = f"Pages are ranked by their text alone. {error}"
                log.warning("%s", self._failure)
                return {}, 0
            keys = [key for key in in_scope if len(vectors.known.get(key, ()))]
            found = vectors.retriever.score(query, [vectors.known[key] for key in keys])
        return dict(zip(keys, found.tolist(), strict=True)), vectors.retriever.trust

    def _open(self, snapshot: Snapshot) -> "PageVectors":
        if self._vectors is None:
            # Every library has a PageSearch, and few need the imaging packages.
            from guidegraph.kg.search.pages.retrievers import load_page_retriever
            from guidegraph.kg.search.pages.vectors import PageVectors

            settings = snapshot.settings
            retriever = load_page_retriever(settings.page_model, settings.models_dir)
            self._vectors = PageVectors(snapshot.store, retriever)
        self._vectors.refresh(snapshot.catalog.by_id)
        return self._vectors


def _credit(rank: int) -> float:
    return _FUSION_OFFSET / (_FUSION_OFFSET + rank)


def _pages_of(snapshot: Snapshot, document_ids: Collection[int]) -> list[PageKey]:
    return [
        (entry.id, page)
        for entry in snapshot.catalog.by_name.values()
        if entry.id in document_ids
        for page in range(1, len(entry.summary["page_labels"]) + 1)
    ]


def _illustrated(snapshot: Snapshot) -> list[PageKey]:
    """The pages whose image is likely to show what their text does not."""
    pages = schema.pages.c
    captioned = sql.select(pages.document_id, pages.number).where(
        sql.or_(*(pages.text.ilike(f"{start}fig%") for start in ("", "%\n")))
    )
    with snapshot.store.reading() as connection:
        found = sorted((owner, page) for owner, page in connection.execute(captioned))
    for entry in snapshot.catalog.by_name.values():
        summary = entry.summary
        found += [(entry.id, page) for page in (*summary["ocr_pages"], *summary["empty_pages"])]
    return found


def _embed(vectors: "PageVectors", snapshot: Snapshot, keys: Sequence[PageKey]) -> None:
    for document_id, group in groupby(sorted(keys), key=lambda key: key[0]):
        vectors.embed(snapshot.catalog.by_id[document_id], [page for _, page in group])
