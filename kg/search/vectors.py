"""Nearest passages to a vector."""

from collections.abc import Collection
from typing import Protocol

from guidegraph.kg.encoders.models import Floats
from guidegraph.kg.records import Key
from guidegraph.kg.search.index import PassageIndex
from guidegraph.kg.snapshot import Snapshot


class VectorSearch(Protocol):
    def nearest(
        self,
        index: PassageIndex,
        vector: Floats,
        document_ids: Collection[int],
        limit: int,
        warnings: list[str],
    ) -> dict[Key, float]:
        """Cosine similarities, best first, among those documents of `index`."""

    def catch_up(self, snapshot: Snapshot) -> None:
        """Brings any copy of the vectors up to date with the store."""

    def close(self) -> None: ...


class ExactSearch:
    """In this process, over every vector."""

    def nearest(
        self,
        index: PassageIndex,
        vector: Floats,
        document_ids: Collection[int],
        limit: int,
        warnings: list[str],
    ) -> dict[Key, float]:
        return index.best(index.cosines(vector, keep=True), index.mask(document_ids), limit)

    def catch_up(self, snapshot: Snapshot) -> None:
        """It keeps no copy."""

    def close(self) -> None:
        """It holds nothing."""
