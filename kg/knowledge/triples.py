"""The stored facts, indexed by the entities at their ends."""

from collections import Counter
from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

import numpy as np

from guidegraph.kg.knowledge.caching import method_cache
from guidegraph.kg.knowledge.entities import Entities
from guidegraph.kg.knowledge.fact_rows import FactRows, digest, rejection_id
from guidegraph.kg.knowledge.links import Links
from guidegraph.kg.knowledge.ontology import Ontology
from guidegraph.kg.knowledge.records import GraphFact
from guidegraph.kg.knowledge.storage import CONDITION_SEPARATOR

_HUB_DEGREE = 25


class Edge(NamedTuple):
    """A stored fact, as stated or turned round: "X treats Y" is also "Y is indicated for X"."""

    place: int
    relation: str
    turned: bool


class Triples:
    """A fact is given by its place among the rows."""

    def __init__(self, rows: FactRows, entities: Entities, ontology: Ontology) -> None:
        self.rows, self._entities, self._ontology = rows, entities, ontology
        self.neighbours = method_cache(self._neighbours, 4096)
        self._resolved: dict[str, str] = {}
        self._nodes = {"": 0}  # a number for each entity at the end of a fact; 0 for none
        ends = np.stack([rows.subjects, rows.objects], axis=1)
        node_of = np.zeros(ends.max(initial=0) + 1, np.int32)
        for number in np.flatnonzero(np.bincount(ends.ravel())).tolist():
            key = rows.keys[number]
            self._resolved[key] = key if key in entities.number else entities.resolve(key)
            node_of[number] = self._nodes.setdefault(self._resolved[key], len(self._nodes))
        self._keys, self._ends = list(self._nodes), node_of[ends]
        linked = self._ends != 0
        linked[:, 1] &= self._ends[:, 0] != self._ends[:, 1]
        places = (np.flatnonzero(linked) // 2).astype(np.int32)
        self._by_entity = Links.between(self._ends[linked], places, len(self._nodes))

    def has(self, key: str) -> bool:
        return bool(self._nodes.get(key))

    def places_of(self, key: str) -> list[int]:
        """The facts that have this entity at either end."""
        places: list[int] = self._by_entity.of(self._nodes.get(key, 0)).tolist()
        return places

    def places_with(self, relations: Set[str] | None) -> list[int]:
        """The facts of these relations, and those that may be turned round into one."""
        stated = {
            name
            for name, relation in self._ontology.relations.items()
            if relations is None or not relations.isdisjoint([name, *relation.inverse])
        }
        places: list[int] = self.rows.places_with(stated).tolist()
        return places

    def edges(self, places: Iterable[int], relations: Set[str] | None) -> list[Edge]:
        """Each fact as stated, then turned round into any of these relations."""
        found = []
        for place in places:
            row = self.rows.at(place)
            if relations is None or row.relation in relations:
                found.append(Edge(place, row.relation, False))
            for inverse in self._ontology.relations[row.relation].inverse:
                about = self._ontology.relations[inverse]
                fits = row.subject_type in about.object or inverse == row.relation
                if fits and (relations is None or inverse in relations):
                    found.append(Edge(place, inverse, True))
        return found

    def within(self, places: Iterable[int], documents: Set[int] | None) -> list[int]:
        """Those stated in these documents."""
        listed = list(places)
        owners = zip(listed, self.rows.documents[listed].tolist(), strict=True)
        return [place for place, owner in owners if documents is None or owner in documents]

    def around(
        self, keys: Sequence[str], hops: int, relations: Set[str], documents: Set[int] | None
    ) -> list[int]:
        """Their facts of these relations, or of any; then their neighbours' facts, hubs aside."""
        places = self.within((p for key in keys for p in self.places_of(key)), documents)
        if relations:
            places = sorted({edge.place for edge in self.edges(places, relations)})
        found = self._relations_in_turn(places)
        if hops > 1:
            followed = set(places)
            reached = dict.fromkeys(
                other
                for key in keys
                for other, joining in self.neighbours(key).items()
                if not followed.isdisjoint(joining)
            )
            onward = [key for key in reached if len(self.neighbours(key)) <= _HUB_DEGREE]
            found += self.around(onward, hops - 1, set(), documents)
        return list(dict.fromkeys(found))

    def _relations_in_turn(self, places: Sequence[int]) -> list[int]:
        counts: Counter[str] = Counter()
        turn = {}
        for place in places:
            counts[self.rows.at(place).relation] += 1
            turn[place] = counts[self.rows.at(place).relation]
        return sorted(places, key=turn.__getitem__)

    def _neighbours(self, key: str) -> dict[str, list[int]]:
        """Each entity that shares a fact with this one, and the places of those facts."""
        found: dict[str, list[int]] = {}
        places, own = self.places_of(key), self._nodes.get(key, 0)
        for place, other in zip(
            places, (self._ends[places].sum(axis=1) - own).tolist(), strict=True
        ):
            if other not in (own, 0):
                found.setdefault(self._keys[other], []).append(place)
        return found

    def ends(self, edge: Edge) -> tuple[tuple[str, str], tuple[str, str]]:
        """The key and wording of its subject, and of its object."""
        row = self.rows.at(edge.place)
        subject = self._resolved[row.subject_key], row.subject
        target = self._resolved[row.object_key], row.object
        return (target, subject) if edge.turned else (subject, target)

    def name(self, key: str) -> str:
        """An entity that only facts name is called as the first of them calls it."""
        if concept := self._entities.concept(key):
            return concept.name
        if not self.has(key):
            return ""
        row = self.rows.at(self.places_of(key)[0])
        return row.subject if self._resolved[row.subject_key] == key else row.object

    def stated(self, place: int) -> GraphFact:
        return self.fact(Edge(place, self.rows.at(place).relation, False))

    def fact(self, edge: Edge) -> GraphFact:
        row = self.rows.at(edge.place)
        (subject_key, subject), (object_key, target) = self.ends(edge)
        types = (row.subject_type, row.object_type)[:: -1 if edge.turned else 1]
        conditions = tuple(filter(None, row.conditions.split(CONDITION_SEPARATOR)))
        template = self._ontology.relations[edge.relation].sentence
        sentence = template.format(subject=subject, object=target)
        if sentence[1:2].islower():
            sentence = sentence[0].upper() + sentence[1:]
        claim, place = row.exact_claim, digest(row.subject, row.object, row.ordinal, row.start)
        return GraphFact(
            f"{rejection_id(self.rows.names[row.document_id], claim)}-{place[:6]}",
            claim,
            subject,
            edge.relation,
            target,
            conditions,
            sentence + (f" ({'; '.join(conditions)})." if conditions else "."),
            self.name(subject_key),
            self.name(object_key),
            types[0],
            types[1],
            row.origin,
            (row.document_id, row.ordinal),
            row.start,
            row.end,
        )
