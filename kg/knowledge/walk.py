"""Which passage mentions which entity, and personalised PageRank over the two."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from guidegraph.kg.knowledge.entities import Entities, Numbers
from guidegraph.kg.records import Key

_ONWARD = 0.5  # the chance that the walk takes another step rather than restarts
_STEPS = 4
_FRONTIER = 200  # nodes of each kind that pass their weight on; the rest hold next to none

Weights = NDArray[np.float64]


class _Links:
    """From each node on one side to its neighbours on the other."""

    def __init__(self, sources: Numbers, targets: Numbers, count: int) -> None:
        self._targets = targets[np.argsort(sources, kind="stable")]
        self.degrees = np.bincount(sources, minlength=count)
        self._starts = np.concatenate([[0], np.cumsum(self.degrees)])

    def of(self, node: int) -> Numbers:
        return self._targets[self._starts[node] : self._starts[node + 1]]

    def spread(self, weights: Weights, count: int, appeal: Weights | None = None) -> Weights:
        """Shares each node's weight among its neighbours, evenly or by their appeal."""
        nodes = _heaviest(weights, _FRONTIER)
        degrees = self.degrees[nodes]
        shifts = self._starts[nodes] - (np.cumsum(degrees) - degrees)
        targets = self._targets[np.arange(degrees.sum()) + np.repeat(shifts, degrees)]
        if appeal is None:
            shares = np.repeat(weights[nodes] / np.maximum(degrees, 1), degrees)
        else:
            source = np.repeat(np.arange(len(nodes)), degrees)
            totals = np.bincount(source, appeal[targets])
            shares = weights[nodes][source] * appeal[targets] / totals[source]
        return np.bincount(targets, shares, count).astype(np.float64, copy=False)


def _heaviest(weights: Weights, limit: int) -> Numbers:
    """The nodes with most weight, in order; of equals, the first."""
    nodes = np.flatnonzero(weights > 0)
    if len(nodes) > limit:
        held = weights[nodes]
        nodes = nodes[held >= np.sort(held)[-limit]]
    return nodes[np.argsort(-weights[nodes], kind="stable")[:limit]]


class Mentions:
    def __init__(self, rows: Sequence[Any], entities: Entities) -> None:
        pairs = [np.frombuffer(row.pairs, "<u4").reshape(-1, 2) for row in rows]
        self._ids = [row.document_id for row in rows]
        self._place = {document_id: place for place, document_id in enumerate(self._ids)}
        self._firsts = np.cumsum([0, *(int(p[-1, 0]) + 1 if len(p) else 0 for p in pairs)])
        self._entity_count = len(entities.keys)
        nothing = np.zeros(0, np.intp)
        ordinals = np.concatenate([nothing, *(p[:, 0] for p in pairs)])
        self._passages = ordinals + np.repeat(self._firsts[:-1], [len(p) for p in pairs])
        self._entities = np.concatenate(
            [nothing, *(local[p[:, 1]] for local, p in zip(entities.local, pairs, strict=True))]
        )

    @cached_property
    def _by_passage(self) -> _Links:
        return _Links(self._passages, self._entities, int(self._firsts[-1]))

    @cached_property
    def _by_entity(self) -> _Links:
        return _Links(self._entities, self._passages, self._entity_count)

    def passages_of(self, entity: int) -> list[Key]:
        return list(dict.fromkeys(self._keys(self._by_entity.of(entity))))

    def entities_in(self, key: Key) -> list[int]:
        row = self._row(key)
        return [] if row is None else list(self._by_passage.of(row).tolist())

    def walk(
        self, entities: Sequence[int], passages: Mapping[Key, float], limit: int
    ) -> list[tuple[Key, float]]:
        # A step favours rare entities, or every walk would end at the library's main disease.
        rarity = 1 / np.sqrt(np.maximum(self._by_entity.degrees, 1))
        at_entities, at_passages = np.zeros_like(rarity), np.zeros(self._firsts[-1])
        at_entities[list(entities)] = rarity[list(entities)]
        for key, weight in passages.items():
            if (row := self._row(key)) is not None and weight > 0:
                at_passages[row] = weight
        for start in (at_entities, at_passages):
            start /= start.sum() or 1
        scores = at_passages.copy()
        for _ in range(_STEPS):
            at_entities, at_passages = (
                _ONWARD * self._by_passage.spread(at_passages, len(at_entities), rarity),
                _ONWARD * self._by_entity.spread(at_entities, len(at_passages)),
            )
            scores += at_passages
        best = _heaviest(scores, limit)
        return list(zip(self._keys(best), (scores[best] / scores.sum()).tolist(), strict=True))

    def _row(self, key: Key) -> int | None:
        if (place := self._place.get(key[0])) is None:
            return None
        row = int(self._firsts[place]) + key[1]
        return row if key[1] >= 0 and row < self._firsts[place + 1] else None

    def _keys(self, rows: Numbers) -> list[Key]:
        places = np.searchsorted(self._firsts, rows, side="right") - 1
        ordinals = (rows - self._firsts[places]).tolist()
        return [(self._ids[p], n) for p, n in zip(places.tolist(), ordinals, strict=True)]
