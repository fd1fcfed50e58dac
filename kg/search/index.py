"""Every passage of one generation of the library, as rows that can be scored."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from guidegraph.kg.encoders.models import Embedder, Floats
from guidegraph.kg.metadata.catalog import Catalog
from guidegraph.kg.passages import Passage
from guidegraph.kg.records import Key
from guidegraph.kg.search.lexical import LexicalIndex, pack_postings
from guidegraph.kg.store import schema

VECTOR = np.dtype("<f2")
_TITLE_CHARACTERS = 90
_CONTEXT_CHARACTERS = 200
_IDS_PER_QUERY = 500


class Segment(NamedTuple):
    vectors: bytes
    postings: bytes


def searchable_text(title: str, passage: Passage) -> str:
    """A passage seldom names its own subject; its title and headings do."""
    parts = (title[:_TITLE_CHARACTERS], passage.context[-_CONTEXT_CHARACTERS:], passage.text)
    return ". ".join(part for part in parts if part)


def build_segment(title: str, passages: Sequence[Passage], embedder: Embedder) -> Segment:
    texts = [searchable_text(title, passage) for passage in passages]
    with_notes = [" ".join([text, *p.notes]) for text, p in zip(texts, passages, strict=True)]
    return Segment(embedder.embed(texts).astype(VECTOR).tobytes(), pack_postings(with_notes))


def load_segments(
    connection: Connection, catalog: Catalog, known: Mapping[int, Segment]
) -> dict[int, Segment]:
    """Reads only those not already known: a document's segment never changes."""
    table = schema.segments
    wanted = [document_id for document_id in catalog.by_id if document_id not in known]
    found = dict(known)
    for first in range(0, len(wanted), _IDS_PER_QUERY):
        query = table.select().where(
            table.c.document_id.in_(wanted[first : first + _IDS_PER_QUERY])
        )
        for row in connection.execute(query):
            found[row.document_id] = Segment(row.vectors, row.postings)
    return {
        document_id: found[document_id] for document_id in catalog.by_id if document_id in found
    }


class PassageIndex:
    def __init__(self, catalog: Catalog, segments: Mapping[int, Segment]) -> None:
        self.segments = segments
        sizes = [catalog.by_id[document_id].summary["passages"] for document_id in segments]
        self._starts = np.cumsum([0, *sizes], dtype=np.int64)
        self._rows = dict(zip(segments, pairwise(self._starts.tolist()), strict=True))
        self.owners = np.repeat(np.fromiter(segments, np.int64), sizes)

    def __len__(self) -> int:
        return len(self.owners)

    @cached_property
    def lexical(self) -> LexicalIndex:
        return LexicalIndex([segment.postings for segment in self.segments.values()], self._starts)

    @cached_property
    def vectors(self) -> Floats:
        packed = b"".join(segment.vectors for segment in self.segments.values())
        return np.frombuffer(packed, VECTOR).astype(np.float32).reshape(len(self), -1)

    def vector(self, key: Key) -> Floats:
        first, end = self._rows[key[0]]
        own = np.frombuffer(self.segments[key[0]].vectors, VECTOR).reshape(end - first, -1)
        vector: Floats = own[key[1]].astype(np.float32)
        return vector

    def key(self, row: int) -> Key:
        document_id = int(self.owners[row])
        return document_id, int(row) - self._rows[document_id][0]

    def row(self, key: Key) -> int:
        return int(self._rows[key[0]][0] + key[1])

    def size_of(self, document_id: int) -> int:
        first, end = self._rows[document_id]
        return int(end - first)

    def mask(self, document_ids: Collection[int]) -> NDArray[np.bool_]:
        if len(document_ids) == len(self.segments):
            return np.ones(len(self), np.bool_)
        return np.isin(self.owners, list(document_ids))

    def best(self, scores: Floats, allowed: NDArray[np.bool_], limit: int) -> dict[Key, float]:
        """The allowed rows that score highest, best first."""
        rows = np.flatnonzero(allowed)
        if len(rows) > limit:
            rows = rows[scores[rows] >= np.partition(scores[rows], -limit)[-limit]]
        rows = rows[np.argsort(-scores[rows], kind="stable")[:limit]]
        return {self.key(row): float(scores[row]) for row in rows.tolist()}
