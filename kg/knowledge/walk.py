"""Which passage mentions which entity, and personalised PageRank over the two."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from guidegraph.kg.knowledge.entities import Entities
from guidegraph.kg.knowledge.links import Links, heaviest
from guidegraph.kg.knowledge.subgraphs import Subgraph, joined
from guidegraph.kg.records import Key

_ONWARD = 0.5  # the chance that the walk takes another step rather than restarts
_STEPS = 4


class Mentions:
    def __init__(self, subgraphs: Sequence[Subgraph], entities: Entities) -> None:
        pairs = [subgraph.pairs for subgraph in subgraphs]  # each in the order of its passages
        self._ids = [subgraph.document_id for subgraph in subgraphs]
        self._place = {document_id: place for place, document_id in enumerate(self._ids)}
        self._firsts = np.cumsum([0, *(int(p[-1, 0]) + 1 if len(p) else 0 for p in pairs)])
        sizes = [len(p) for p in pairs]
        passages, named = joined([p[:, 0] for p in pairs]), joined([p[:, 1] for p in pairs])
        passages += np.repeat(self._firsts[:-1].astype(np.int32), sizes)
        named += np.repeat(entities.firsts[:-1].astype(np.int32), sizes)
        named = entities.by_document[named]
        self._by_passage = Links(np.bincount(passages), named)
        self._by_entity = Links.between(named, passages, len(entities.keys))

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
        best = heaviest(scores, limit)
        return list(zip(self._keys(best), (scores[best] / scores.sum()).tolist(), strict=True))

    def _row(self, key: Key) -> int | None:
        if (place := self._place.get(key[0])) is None:
            return None
        row = int(self._firsts[place]) + key[1]
        return row if key[1] >= 0 and row < self._firsts[place + 1] else None

    def _keys(self, rows: NDArray[np.integer]) -> list[Key]:
        places = np.searchsorted(self._firsts, rows, side="right") - 1
        ordinals = (rows - self._firsts[places]).tolist()
        return [(self._ids[p], n) for p, n in zip(places.tolist(), ordinals, strict=True)]
