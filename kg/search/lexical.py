"""BM25 over postings that each document packs at ingest.

A term is stored as its hash, so documents need no shared dictionary, and a process builds the
whole index with one sort instead of reading any text.
"""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache, reduce
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from guidegraph.kg.text import terms

_POSTING = np.dtype([("term", "<u8"), ("ordinal", "<u4"), ("count", "<u2")])
_K1, _B = 1.2, 0.6
_UNSEEN = 50  # passages assumed to lack a term, or every word of a tiny library would be common
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


@lru_cache(maxsize=200_000)
def _hash(term: str) -> int:
    return int.from_bytes(hashlib.blake2b(term.encode(), digest_size=8).digest(), "little")


def pack_postings(texts: Sequence[str]) -> bytes:
    rows = [
        (_hash(term), ordinal, min(count, 0xFFFF))
        for ordinal, text in enumerate(texts)
        for term, count in Counter(terms(text)).items()
    ]
    return np.array(rows, dtype=_POSTING).tobytes()


class LexicalIndex:
    def __init__(self, packed: Sequence[bytes], starts: NDArray[np.int64]) -> None:
        """`starts` holds each document's first row, and then the number of rows."""
        postings = np.frombuffer(b"".join(packed), _POSTING)
        sizes = [len(data) // _POSTING.itemsize for data in packed]
        rows = (np.repeat(starts[:-1], sizes) + postings["ordinal"]).astype(np.int32)
        counts = postings["count"].astype(np.float32)
        self._size = int(starts[-1])
        lengths = np.bincount(rows, counts, self._size)
        damping = _K1 * (1 - _B + _B * lengths / max(lengths.sum() / max(self._size, 1), 1))
        order = np.argsort(postings["term"])
        self._terms = postings["term"][order]
        self._rows = rows[order]
        self._weights = (counts * (_K1 + 1) / (counts + damping[rows])).astype(np.float32)[order]

    def _range(self, term: str) -> slice:
        value = np.uint64(_hash(term))
        return slice(*(int(self._terms.searchsorted(value, side)) for side in _SIDES))

    def rows_with(self, term: str) -> NDArray[np.int32]:
        rows: NDArray[np.int32] = self._rows[self._range(term)]
        return rows

    def idf(self, term: str) -> float:
        frequency = len(self.rows_with(term))
        return float(np.log1p((self._size + _UNSEEN - frequency + 0.5) / (frequency + 0.5)))

    def has(self, wording: Sequence[str]) -> bool:
        return all(len(self.rows_with(term)) for term in wording)

    def rows_with_all(self, wording: Sequence[str]) -> NDArray[np.int32]:
        postings = map(self.rows_with, wording)
        return reduce(np.intersect1d, postings) if wording else self._rows[:0]

    def rarity(self, wording: Sequence[str]) -> float:
        return max(map(self.idf, wording), default=0)

    def scores(self, query: Mapping[str, float]) -> NDArray[np.float32]:
        """A score per row, for weighted terms."""
        scores = np.zeros(self._size, np.float32)
        for term, weight in query.items():
            postings = self._range(term)
            scores[self._rows[postings]] += weight * self.idf(term) * self._weights[postings]
        return scores
