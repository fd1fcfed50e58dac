"""Every passage of one generation of the library, as rows that can be scored."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np
import simsimd
from numpy.typing import NDArray

from guidegraph.kg.encoders.models import Embedder, Floats
from guidegraph.kg.metadata.catalog import Catalog
from guidegraph.kg.passages import Passage
from guidegraph.kg.records import Key
from guidegraph.kg.search.layers import Layer, Layers, Rows
from guidegraph.kg.search.lexical import LexicalIndex, pack_postings
from guidegraph.kg.search.postings import ABSENT, LayerPostings, ServerPostings
from guidegraph.kg.store.segments import VECTOR, Segment, read_vectors
from guidegraph.kg.text import stem

_TITLE_CHARACTERS = 90
_CONTEXT_CHARACTERS = 200


def searchable_text(title: str, passage: Passage) -> str:
    """A passage seldom names its own subject; its title and headings do."""
    parts = (title[:_TITLE_CHARACTERS], passage.context[-_CONTEXT_CHARACTERS:], passage.text)
    return ". ".join(part for part in parts if part)


def build_segment(title: str, passages: Sequence[Passage], embedder: Embedder) -> Segment:
    texts = [searchable_text(title, passage) for passage in passages]
    with_notes = [" ".join([text, *p.notes]) for text, p in zip(texts, passages, strict=True)]
    return Segment(embedder.embed(texts).astype(VECTOR).tobytes(), pack_postings(with_notes))


class PassageIndex:
    """Rows are in the order of the documents' names, so the order of ingest breaks no tie."""

    def __init__(self, catalog: Catalog, layers: Layers) -> None:
        self.documents, self._store = catalog.by_id, layers.store
        self._sizes = {n: int(entry.summary["passages"]) for n, entry in self.documents.items()}
        self._ids, self._starts = list(self._sizes), [0, *accumulate(self._sizes.values())]
        self._firsts = dict(zip(self._ids, self._starts, strict=False))
        self._layers = layers.covering(self._sizes)
        self._layer_of = {n: layer for layer in self._layers for n in layer.sizes}

    def __len__(self) -> int:
        return self._starts[-1]

    @cached_property
    def lexical(self) -> LexicalIndex:
        if self._store.folder:
            return LexicalIndex(LayerPostings(self._layer_rows), len(self))
        return LexicalIndex(ServerPostings(self._store, self._firsts), len(self))

    def has_word(self, word: str) -> bool:
        return self.lexical.has([stem(word)])

    def cosines(self, vector: Floats, *, keep: bool) -> Floats:
        """Of every row. Unless `keep`, vectors are read a layer at a time and let go."""
        scores, asked = np.zeros(len(self), np.float32), vector.astype(VECTOR)[None]
        for layer, rows in self._layer_rows:
            # NumPy has no fast product of half floats, and full ones take twice the memory.
            own = simsimd.cdist(asked, layer.vectors(len(vector), keep=keep), metric="dot")
            scores[rows[rows != ABSENT]] = np.asarray(own)[0, rows != ABSENT]
        return scores

    def vectors(self, keys: Sequence[Key], width: int) -> Floats:
        """A row for each key: zeros, if its document has been removed since."""
        found, unread = np.zeros((len(keys), width), np.float32), {}
        for place, (owner, ordinal) in enumerate(keys):
            layer = self._layer_of[owner]
            if layer.kept_vectors is None:
                unread[place] = owner, ordinal
            else:
                found[place] = layer.kept_vectors[layer.firsts[owner] + ordinal]
        if unread:
            with self._store.reading() as connection:
                stored = read_vectors(connection, list(unread.values()), self._sizes)
            for place in (place for place in unread if unread[place] in stored):
                found[place] = np.frombuffer(stored[unread[place]], VECTOR)
        return found

    def key(self, row: int) -> Key:
        place = bisect_right(self._starts, int(row)) - 1
        return self._ids[place], int(row) - self._starts[place]

    def row(self, key: Key) -> int:
        return self._firsts[key[0]] + int(key[1])

    def size_of(self, document_id: int) -> int:
        return self._sizes[document_id]

    def mask(self, document_ids: Collection[int]) -> NDArray[np.bool_]:
        chosen = np.isin(self._ids, list(document_ids))
        return np.repeat(chosen, np.diff(self._starts))

    def best(self, scores: Floats, allowed: NDArray[np.bool_], limit: int) -> dict[Key, float]:
        """The allowed rows that score highest, best first."""
        rows = np.flatnonzero(allowed)
        if len(rows) > limit:
            rows = rows[scores[rows] >= np.partition(scores[rows], -limit)[-limit]]
        rows = rows[np.argsort(-scores[rows], kind="stable")[:limit]]
        return {self.key(row): float(scores[row]) for row in rows.tolist()}

    def highest(self, scores: Floats, document_id: int) -> float:
        """Among one document's rows."""
        return float(scores[self._firsts[document_id] :][: self._sizes[document_id]].max(initial=0))

    @cached_property
    def _layer_rows(self) -> list[tuple[Layer, Rows]]:
        return [(layer, self._rows_of(layer)) for layer in self._layers]

    def _rows_of(self, layer: Layer) -> Rows:
        sizes = list(layer.sizes.values())
        firsts = np.repeat([self._firsts.get(n, ABSENT) for n in layer.sizes], sizes)
        ordinals = np.arange(layer.size) - np.repeat(list(layer.firsts.values()), sizes)
        return np.where(firsts == ABSENT, ABSENT, firsts + ordinals).astype(np.int32)
