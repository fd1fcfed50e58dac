"""Where the rows that have a term are looked up: in this process, or in PostgreSQL."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from guidegraph.kg.search.layers import Counts, Layer, Rows
from guidegraph.kg.store.database import Store
from guidegraph.kg.store.segments import ANY_TERM, OCCURRENCE, postings_of

ABSENT = -1  # the row of a passage whose document the snapshot lacks


class Postings(Protocol):
    def of(self, term: int) -> tuple[Rows, Counts]:
        """The snapshot's rows that have it, in any order, and how often each does."""

    def lengths(self, size: int) -> NDArray[np.float32]:
        """The number of terms in each of the snapshot's rows."""


class LayerPostings:
    def __init__(self, layers: Sequence[tuple[Layer, Rows]]) -> None:
        """Each layer comes with the snapshot's row for each of its own."""
        self._layers = [(layer.postings(), rows) for layer, rows in layers]

    def of(self, term: int) -> tuple[Rows, Counts]:
        all_rows, all_counts = [np.zeros(0, np.int32)], [np.zeros(0, np.uint16)]
        for postings, rows in self._layers:
            own, counts = postings.of(term)
            all_rows.append(rows[own])
            all_counts.append(counts)
        found = np.concatenate(all_rows)
        return found[found != ABSENT], np.concatenate(all_counts)[found != ABSENT]

    def lengths(self, size: int) -> NDArray[np.float32]:
        lengths = np.zeros(size, np.float32)
        for postings, rows in self._layers:
            lengths[rows[rows != ABSENT]] = postings.lengths[rows != ABSENT]
        return lengths


class ServerPostings:
    def __init__(self, store: Store, firsts: Mapping[int, int]) -> None:
        """`firsts` has the first row of each of the snapshot's documents."""
        self._store, self._firsts = store, firsts

    def of(self, term: int) -> tuple[Rows, Counts]:
        with self._store.reading() as connection:
            owners, sizes, data = postings_of(connection, term)
        firsts = np.array([self._firsts.get(owner, ABSENT) for owner in owners], np.int32)
        firsts = np.repeat(firsts, np.array(sizes, np.intp) // OCCURRENCE.itemsize)
        found = np.frombuffer(data, OCCURRENCE)[firsts != ABSENT]
        return firsts[firsts != ABSENT] + found["ordinal"].astype(np.int32), found["count"].copy()

    def lengths(self, size: int) -> NDArray[np.float32]:
        return np.bincount(*self.of(ANY_TERM), size).astype(np.float32)
