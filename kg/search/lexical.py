"""BM25 over postings that each document packs at ingest.

A term is stored as its hash, so documents need no shared dictionary.
"""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial, reduce

import numpy as np
from numpy.typing import NDArray

from guidegraph.kg.search.postings import Postings
from guidegraph.kg.store.segments import POSTING
from guidegraph.kg.text import terms

_K1, _B = 1.2, 0.6
_UNSEEN = 50  # passages assumed to lack a term, or every word of a tiny library would be common
_TERMS_KEPT = 96  # about two questions'


@lru_cache(maxsize=200_000)
def _hash(term: str) -> int:
    return int.from_bytes(hashlib.blake2b(term.encode(), digest_size=8).digest(), "little")


def pack_postings(texts: Sequence[str]) -> bytes:
    rows = [
        (_hash(term), ordinal, min(count, 0xFFFF))
        for ordinal, text in enumerate(texts)
        for term, count in Counter(terms(text)).items()
    ]
    return np.array(rows, dtype=POSTING).tobytes()


class LexicalIndex:
    def __init__(self, postings: Postings, size: int) -> None:
        self._size, self._postings = size, lru_cache(_TERMS_KEPT)(postings.of)
        lengths = postings.lengths(size)
        self._damping = _K1 * (1 - _B + _B * lengths / max(lengths.sum() / max(size, 1), 1))

    def rows_with(self, term: str) -> NDArray[np.int32]:
        return self._postings(_hash(term))[0]

    def idf(self, term: str) -> float:
        frequency = len(self.rows_with(term))
        return float(np.log1p((self._size + _UNSEEN - frequency + 0.5) / (frequency + 0.5)))

    def has(self, wording: Sequence[str]) -> bool:
        return all(len(self.rows_with(term)) for term in wording)

    def rows_with_all(self, wording: Sequence[str]) -> NDArray[np.int32]:
        postings = [self.rows_with(term) for term in wording] or [np.zeros(0, np.int32)]
        return np.sort(reduce(partial(np.intersect1d, assume_unique=True), postings))

    def rarity(self, wording: Sequence[str]) -> float:
        return max(map(self.idf, wording), default=0)

    def scores(self, query: Mapping[str, float]) -> NDArray[np.float32]:
        """A score per row, for weighted terms."""
        scores = np.zeros(self._size, np.float32)
        for term, weight in query.items():
            rows, counts = self._postings(_hash(term))
            saturated = counts * np.float32(_K1 + 1) / (counts + self._damping[rows])
            scores[rows] += weight * self.idf(term) * saturated
        return scores
