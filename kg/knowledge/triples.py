"""The stored facts, indexed by the entities at their ends."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cache, cached_property
from typing import Any, NamedTuple

from guidegraph.kg.clinical.tokens import ROUTES
from guidegraph.kg.knowledge.entities import Entities
from guidegraph.kg.knowledge.ontology import Ontology
from guidegraph.kg.knowledge.records import GraphFact
from guidegraph.kg.knowledge.storage import CONDITION_SEPARATOR

_HUB_DEGREE = 25
_GRADES = ("mild", "moderate", "severe", "acute", "chronic")


class Row(NamedTuple):
    """A row of the facts table."""

    document_id: int
    origin: str
    number: int
    subject: str
    subject_key: str
    subject_type: str
    relation: str
    object: str
    object_key: str
    object_type: str
    conditions: str
    ordinal: int
    start: int
    end: int

    @property
    def claim(self) -> str:
        """What is stated, whatever its wording and place. Older rejections are stored under it."""
        return _digest(self.subject_key, self.relation, self.object_key or self.object.lower())[:16]

    @property
    def exact_claim(self) -> str:
        """The claim with its conditions, its grade of disease and its route, as it is rejected."""
        words = f"{self.subject} {self.object}".lower().split()
        narrowing = sorted({word for word in words if word in ROUTES or word in _GRADES})
        conditions = sorted(self.conditions.lower().split(CONDITION_SEPARATOR))
        return f"{self.claim}.{_digest(*narrowing, *conditions)[:8]}"


class Edge(NamedTuple):
    """A stored fact, as stated or turned round: "X treats Y" is also "Y is indicated for X"."""

    place: int
    relation: str
    turned: bool


def rejection_id(document: str, claim: str) -> str:
    """The part of a fact's id that stays the same when its document is edited or read again."""
    return _digest(document, claim)[:12]


def _digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()


class Triples:
    def __init__(
        self, rows: Sequence[Row], names: Mapping[int, str], entities: Entities, ontology: Ontology
    ) -> None:
        self.rows, self._names, self._entities, self._ontology = rows, names, entities, ontology
        self.neighbours = cache(self._neighbours)

    @cached_property
    def _resolved(self) -> dict[str, str]:
        entities = self._entities
        keys = {row.subject_key for row in self.rows} | {row.object_key for row in self.rows}
        return {key: key if key in entities.number else entities.resolve(key) for key in keys}

    @cached_property
    def by_entity(self) -> dict[str, list[int]]:
        """The places of the facts that have each entity at either end."""
        found: dict[str, list[int]] = {}
        resolved = self._resolved
        for place, row in enumerate(self.rows):
            for key in dict.fromkeys((resolved[row.subject_key], resolved[row.object_key])):
                found.setdefault(key, []).append(place)
        found.pop("", None)
        return found

    def edges(self, places: Iterable[int], relations: Set[str] | None) -> list[Edge]:
        """Each fact as stated, then turned round into any of these relations."""
        found = []
        for place in places:
            row = self.rows[place]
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
        return [p for p in places if documents is None or self.rows[p].document_id in documents]

    def around(
        self, keys: Sequence[str], hops: int, relations: Set[str], documents: Set[int] | None
    ) -> list[int]:
        """Their facts of these relations, or of any; then their neighbours' facts, hubs aside."""
        places = self.within((p for key in keys for p in self.by_entity.get(key, ())), documents)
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
            counts[self.rows[place].relation] += 1
            turn[place] = counts[self.rows[place].relation]
        return sorted(places, key=turn.__getitem__)

    def _neighbours(self, key: str) -> dict[str, list[int]]:
        """Each entity that shares a fact with this one, and the places of those facts."""
        found: dict[str, list[int]] = {}
        for place in self.by_entity.get(key, ()):
            row = self.rows[place]
            for other in {self._resolved[row.subject_key], self._resolved[row.object_key]} - {
                key,
                "",
            }:
                found.setdefault(other, []).append(place)
        return found

    def ends(self, edge: Edge) -> tuple[tuple[str, str], tuple[str, str]]:
        """The key and wording of its subject, and of its object."""
        row = self.rows[edge.place]
        subject = self._resolved[row.subject_key], row.subject
        target = self._resolved[row.object_key], row.object
        return (target, subject) if edge.turned else (subject, target)

    def name(self, key: str) -> str:
        """An entity that only facts name is called as the first of them calls it."""
        if concept := self._entities.concept(key):
            return concept.name
        if key not in self.by_entity:
            return ""
        row = self.rows[self.by_entity[key][0]]
        return row.subject if self._resolved[row.subject_key] == key else row.object

    def stated(self, place: int) -> GraphFact:
        return self.fact(Edge(place, self.rows[place].relation, False))

    def fact(self, edge: Edge) -> GraphFact:
        row = self.rows[edge.place]
        (subject_key, subject), (object_key, target) = self.ends(edge)
        types = (row.subject_type, row.object_type)[:: -1 if edge.turned else 1]
        conditions = tuple(filter(None, row.conditions.split(CONDITION_SEPARATOR)))
        template = self._ontology.relations[edge.relation].sentence
        sentence = template.format(subject=subject, object=target)
        if sentence[1:2].islower():
            sentence = sentence[0].upper() + sentence[1:]
        claim, place = row.exact_claim, _digest(row.subject, row.object, row.ordinal, row.start)
        return GraphFact(
            f"{rejection_id(self._names[row.document_id], claim)}-{place[:6]}",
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


def live_rows(
    stored: Iterable[Any],
    names: Mapping[int, str],
    ontology: Ontology,
    rejected: Set[tuple[str, str]],
) -> list[Row]:
    """In order of document name and place, without those rejected or outside the ontology."""
    doubted = {document for document, _ in rejected}
    rows = [
        row
        for row in map(Row._make, stored)
        if row.relation in ontology.relations
        if (name := names[row.document_id]) not in doubted
        or rejected.isdisjoint([(name, row.claim), (name, row.exact_claim)])
    ]
    rows.sort(key=lambda row: (names[row.document_id], row.ordinal, row.origin, row.number))
    return rows
