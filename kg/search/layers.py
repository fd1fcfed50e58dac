"""Groups of documents whose vectors and postings are loaded once and shared between snapshots.

A change adds a small layer, and leaves the others as they are.
"""

import ctypes
import platform
import threading
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import accumulate

import numpy as np
import sqlalchemy as sql
from numpy.typing import NDArray

from guidegraph.kg.store import schema
from guidegraph.kg.store.database import Store, rows_of_documents
from guidegraph.kg.store.segments import POSTING, VECTOR

LAYER_PASSAGES = 25_000  # so that merging two takes a fraction of a second
_MANY_LAYERS = 3
_M_MMAP_THRESHOLD, _LARGE_ARRAY_BYTES = -3, 256 * 1024  # see mallopt(3)

Rows = NDArray[np.int32]
Counts = NDArray[np.uint16]


class SortedPostings:
    """For each term, the rows of one layer that have it, and how often."""

    def __init__(self, packed: Mapping[int, bytes], firsts: Mapping[int, int], size: int) -> None:
        postings = np.frombuffer(b"".join(packed.values()), POSTING)
        sizes = [len(data) // POSTING.itemsize for data in packed.values()]
        rows = np.repeat(np.array([firsts[n] for n in packed], np.int32), sizes)
        rows += postings["ordinal"].astype(np.int32)
        self.lengths = np.bincount(rows, postings["count"], size).astype(np.float32)
        order = np.argsort(postings["term"])
        terms = postings["term"][order]
        starts = np.flatnonzero(np.concatenate([[len(terms) > 0], terms[1:] != terms[:-1]]))
        self._terms, self._starts = terms[starts], np.append(starts, len(terms))
        self._rows, self._counts = rows[order], postings["count"][order]

    def of(self, term: int) -> tuple[Rows, Counts]:
        place = int(self._terms.searchsorted(np.uint64(term)))
        found = place < len(self._terms) and int(self._terms[place]) == term
        own = slice(*self._starts[place : place + 2]) if found else slice(0)
        return self._rows[own], self._counts[own]


class Layer:
    """It never changes. A document that was removed before it was loaded matches nothing."""

    def __init__(self, store: Store, sizes: dict[int, int]) -> None:
        self._store, self.sizes = store, sizes
        self.firsts = dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))
        self.size = sum(sizes.values())
        self.kept_vectors: NDArray[np.float16] | None = None
        self._postings: SortedPostings | None = None
        self._loading = threading.Lock()

    def postings(self) -> SortedPostings:
        with self._loading:
            if self._postings is None:
                packed = dict(self._read(schema.segments.c.postings))
                self._postings = SortedPostings(packed, self.firsts, self.size)
            return self._postings

    def vectors(self, width: int, *, keep: bool) -> NDArray[np.float16]:
        with self._loading:
            if self.kept_vectors is not None:
                return self.kept_vectors
            vectors = np.zeros((self.size, width), VECTOR)
            for document_id, data in self._read(schema.segments.c.vectors):
                own = np.frombuffer(data, VECTOR).reshape(self.sizes[document_id], width)
                vectors[self.firsts[document_id] :][: len(own)] = own
            self.kept_vectors = vectors if keep else None
            return vectors

    def _read(self, column: sql.Column[bytes]) -> Iterator[tuple[int, bytes]]:
        query = sql.select(schema.segments.c.document_id, column)
        with self._store.reading() as connection:
            yield from map(tuple, rows_of_documents(connection, query, list(self.sizes)))


class Layers:
    """Those of the library's latest snapshot."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._latest: list[Layer] = []
        self._planning = threading.Lock()

    def covering(self, sizes: Mapping[int, int]) -> list[Layer]:
        """For these documents, given with their numbers of passages. A layer may hold others."""
        with self._planning:
            layers = [
                layer
                for layer in self._latest
                if 2 * sum(size for n, size in layer.sizes.items() if n in sizes) > layer.size
            ]
            covered = {n for layer in layers for n in layer.sizes}
            pending = {n: size for n, size in sizes.items() if n not in covered}
            # Merging those of about one size, as a counter carries, keeps the layers few.
            while layers and layers[-1].size <= min(2 * sum(pending.values()), LAYER_PASSAGES // 2):
                pending |= {n: size for n, size in layers.pop().sizes.items() if n in sizes}
            self._latest = layers + [Layer(self.store, group) for group in _groups(pending)]
            if sum(sizes.values()) > _MANY_LAYERS * LAYER_PASSAGES:
                _give_back_large_arrays()
            return self._latest


@cache
def _give_back_large_arrays() -> None:
    """Or glibc keeps a question's scores, once freed, for each thread: 0.7 GB at 100,000 pages."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _LARGE_ARRAY_BYTES)


def _groups(sizes: Mapping[int, int]) -> Iterator[dict[int, int]]:
    group, total = dict[int, int](), 0
    for document_id in sorted(sizes):
        group[document_id] = sizes[document_id]
        if (total := total + sizes[document_id]) >= LAYER_PASSAGES:
            yield group
            group, total = {}, 0
    if group:
        yield group
