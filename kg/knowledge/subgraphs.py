"""Each document's part of the graph, read once and shared between snapshots.

Names become numbers here, so that a snapshot joins the subgraphs with a few array operations.
"""

import json
import sys
import threading
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import msgpack
import numpy as np
import sqlalchemy as sql
from numpy.typing import NDArray
from sqlalchemy import Connection

from guidegraph.kg.knowledge.vocabulary import Vocabulary, pack
from guidegraph.kg.metadata.catalog import Entry
from guidegraph.kg.store import schema
from guidegraph.kg.store.database import rows_of_documents

T = TypeVar("T", bound=Hashable)
Numbers = NDArray[np.int32]

# Its ends and relation by number, and where the whole row lies in `Subgraph.packed_facts`.
FACT = np.dtype([(name, "<i4") for name in ("subject", "object", "relation", "start", "end")])
_DOCUMENTS_AT_ONCE = 100


class Numbering(Generic[T]):
    """It only grows, so a number means the same to every snapshot."""

    def __init__(self) -> None:
        self.values: list[T] = []
        self._numbers: dict[T, int] = {}

    def number(self, value: T) -> int:
        if value not in self._numbers:
            self.values.append(value)
            self._numbers[value] = len(self.values) - 1
        return self._numbers[value]


class Subgraph(NamedTuple):
    document_id: int
    entities: Numbers  # in `Subgraphs.entities`
    wordings: bytes  # a line of JSON for each
    aliases: dict[str, str]
    abbreviations: dict[str, str]
    pairs: NDArray[np.unsignedinteger[Any]]  # of a passage's ordinal and a place in `entities`
    facts: NDArray[np.void]
    packed_facts: bytes


class Subgraphs:
    def __init__(self) -> None:
        self.entities = Numbering[tuple[str, str, str]]()  # key, name and type
        self.keys = Numbering[str]()  # at the ends of facts
        self.relations = Numbering[str]()
        self._latest: dict[tuple[int, int], Subgraph] = {}
        self._vocabulary: tuple[str | None, Vocabulary] = None, Vocabulary(pack({}, {}, set(), {}))
        self._reading = threading.Lock()

    def of(self, connection: Connection, entries: Sequence[Entry]) -> list[Subgraph]:
        """In their order, less those that have been removed since."""
        with self._reading:
            wanted = [(entry.id, entry.revision) for entry in entries]
            unread = [n for n, revision in wanted if (n, revision) not in self._latest]
            read: dict[int, Subgraph] = {}
            for first in range(0, len(unread), _DOCUMENTS_AT_ONCE):
                read |= self._read(connection, unread[first : first + _DOCUMENTS_AT_ONCE])
            found = ((key, self._latest.get(key) or read.get(key[0])) for key in wanted)
            self._latest = {key: subgraph for key, subgraph in found if subgraph}
            return list(self._latest.values())

    def vocabulary(self, connection: Connection) -> Vocabulary:
        with self._reading:
            table = schema.vocabulary.c
            if (version := connection.scalar(sql.select(table.version))) != self._vocabulary[0]:
                packed = connection.execute(sql.select(table.data)).scalar_one()
                self._vocabulary = version, Vocabulary(packed)
            return self._vocabulary[1]

    def _read(self, connection: Connection, ids: Sequence[int]) -> dict[int, Subgraph]:
        facts = defaultdict(list)
        for fact in rows_of_documents(connection, schema.facts.select(), ids):
            facts[fact.document_id].append(fact)
        rows = rows_of_documents(connection, schema.mentions.select(), ids)
        return {row.document_id: self._subgraph(row, facts[row.document_id]) for row in rows}

    def _subgraph(self, mentions: Any, facts: list[Any]) -> Subgraph:
        keys, names, types, aliases, abbreviations = json.loads(mentions.entities)
        entities = map(self.entities.number, zip(keys, names, types, strict=True))
        pairs = np.frombuffer(mentions.pairs, "<u4").reshape(-1, 2)
        packed, numbered, key = bytearray(), [], self.keys.number
        for fact in sorted(facts, key=lambda fact: (fact.ordinal, fact.origin, fact.number)):
            start, relation = len(packed), self.relations.number(fact.relation)
            packed += msgpack.packb(tuple(fact))
            ends = key(fact.subject_key), key(fact.object_key)
            numbered.append((*ends, relation, start, len(packed)))
        return Subgraph(
            mentions.document_id,
            np.fromiter(entities, np.int32),
            mentions.wordings.encode(),
            aliases,
            {sys.intern(short): sys.intern(meant) for short, meant in abbreviations.items()},
            pairs.astype(np.min_scalar_type(pairs.max(initial=0))),
            np.array(numbered, FACT),
            bytes(packed),
        )


def joined(arrays: Sequence[NDArray[Any]]) -> Numbers:
    return np.concatenate([np.zeros(0, np.int32), *arrays], dtype=np.int32, casting="unsafe")
