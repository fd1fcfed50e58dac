"""The facts of one snapshot, as rows that are unpacked only when they are asked for."""

import hashlib
from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

import msgpack
import numpy as np
from numpy.typing import NDArray

from guidegraph.kg.clinical.tokens import ROUTES
from guidegraph.kg.knowledge.caching import method_cache
from guidegraph.kg.knowledge.ontology import Ontology
from guidegraph.kg.knowledge.storage import CONDITION_SEPARATOR
from guidegraph.kg.knowledge.subgraphs import FACT, Subgraph, Subgraphs

_GRADES = ("mild", "moderate", "severe", "acute", "chronic")
_ROWS_KEPT = 10_000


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
        return digest(self.subject_key, self.relation, self.object_key or self.object.lower())[:16]

    @property
    def exact_claim(self) -> str:
        """The claim with its conditions, its grade of disease and its route, as it is rejected."""
        words = f"{self.subject} {self.object}".lower().split()
        narrowing = sorted({word for word in words if word in ROUTES or word in _GRADES})
        conditions = sorted(self.conditions.lower().split(CONDITION_SEPARATOR))
        return f"{self.claim}.{digest(*narrowing, *conditions)[:8]}"


def rejection_id(document: str, claim: str) -> str:
    """The part of a fact's id that stays the same when its document is edited or read again."""
    return digest(document, claim)[:12]


def digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()


class FactRows:
    """In order of document name and place, without those rejected or outside the ontology."""

    def __init__(
        self,
        subgraphs: Sequence[Subgraph],
        numbering: Subgraphs,
        names: Mapping[int, str],
        ontology: Ontology,
        rejected: Set[tuple[str, str]],
    ) -> None:
        self.names, self.keys = names, numbering.keys.values
        self._relations = numbering.relations.values
        self._packed = {subgraph.document_id: subgraph.packed_facts for subgraph in subgraphs}
        self.at = method_cache(self._at, _ROWS_KEPT)
        self._facts = np.frombuffer(b"".join(subgraph.facts.data for subgraph in subgraphs), FACT)
        ids = np.array([subgraph.document_id for subgraph in subgraphs], np.int32)
        self.documents = np.repeat(ids, [len(subgraph.facts) for subgraph in subgraphs])
        live = np.zeros(len(self), np.bool_)
        live[self.places_with(ontology.relations.keys())] = True
        doubted = {document for document, _ in rejected}
        doubted_ids = [n for n, name in names.items() if name in doubted]
        for place in np.flatnonzero(np.isin(self.documents, doubted_ids)).tolist():
            row = self._at(place)
            name = names[row.document_id]
            live[place] &= rejected.isdisjoint([(name, row.claim), (name, row.exact_claim)])
        self._facts, self.documents = self._facts[live], self.documents[live]
        self.subjects, self.objects = self._facts["subject"], self._facts["object"]  # in `keys`

    def __len__(self) -> int:
        return len(self._facts)

    def places_with(self, relations: Set[str]) -> NDArray[np.intp]:
        wanted = np.array([name in relations for name in self._relations], np.bool_)
        return np.flatnonzero(wanted[self._facts["relation"]])

    def key_pairs(self, relation: str) -> list[tuple[str, str]]:
        """Of the subject and the object of its facts, each pair once."""
        places = self.places_with({relation})
        pairs = zip(self.subjects[places].tolist(), self.objects[places].tolist(), strict=True)
        return [(self.keys[subject], self.keys[target]) for subject, target in dict.fromkeys(pairs)]

    def _at(self, place: int) -> Row:
        *_, start, end = self._facts[place].item()
        return Row._make(msgpack.unpackb(self._packed[int(self.documents[place])][start:end]))
