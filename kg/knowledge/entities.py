"""The library's entities, merged from what each document mentions."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from guidegraph.kg.knowledge.names import FALSE_KINDS, name_key
from guidegraph.kg.knowledge.vocabulary import Concept, Vocabulary

Numbers = NDArray[np.intp]

_FALSE_KINDS = frozenset(map(name_key, FALSE_KINDS))
_KINDS_BY_NAME = ("disease", "treatment")
_DOCUMENTS_SAMPLED = 200


class Entities:
    """Built from documents in order of name, so the order of ingest leaves no trace."""

    def __init__(
        self,
        rows: Sequence[Any],
        vocabulary: Vocabulary,
        same: Iterable[tuple[str, str]],
        user_synonyms: Iterable[tuple[str, str]],
    ) -> None:
        self.vocabulary = vocabulary
        self._wording_lines = [row.wordings for row in rows]
        self.wordings = lru_cache(4096)(self._wordings)
        documents = [json.loads(row.entities) for row in rows]
        self.aliases: dict[str, str] = {}  # names beyond the vocabulary's, to their entity
        self.abbreviations: dict[str, dict[int, str]] = {}  # each document's meaning, by its id
        for row, (*_, aliases, abbreviations) in zip(rows, documents, strict=True):
            for alias, key in aliases.items():
                if not vocabulary.find(alias):
                    self._join(alias, key)
            for short, key in abbreviations.items():
                self.abbreviations.setdefault(short, {})[row.document_id] = key
        for alias, key in same:
            # A document's "also called" never joins two concepts that the vocabulary keeps apart.
            if not vocabulary.find(alias):
                self._join(alias, key)
            elif not vocabulary.find(key):
                self._join(key, alias)
        for alias, name in user_synonyms:
            target = self.resolve(name)
            self.aliases.pop(alias, None)
            self._join(alias, target)

        self.concepts: dict[str, Concept] = {}
        self.number: dict[str, int] = {}
        self.local: list[Numbers] = []  # for each document, the numbers of its entities
        for keys, names, types, *_ in documents:
            for key, name, kind in zip(keys, names, types, strict=True):
                if (known := self.concepts.get(key)) is None or known.type == "term" != kind:
                    self.concepts[key] = Concept(name, kind)
            merged = [self._merged(key) if key in self.aliases else key for key in keys]
            numbers = [self.number.setdefault(key, len(self.number)) for key in merged]
            self.local.append(np.array(numbers, dtype=np.intp))
        self.keys = list(self.number)
        for alias in self.aliases.keys() & self.concepts.keys():
            self.concepts.setdefault(self._merged(alias), self._known(alias))

    def _known(self, alias: str) -> Concept:
        key = self._merged(alias)
        return self.vocabulary.concept(key) if self.vocabulary.find(key) else self.concepts[alias]

    def _join(self, alias: str, key: str) -> None:
        if alias not in self.aliases and self._merged(key) != alias:
            self.aliases[alias] = key

    def _merged(self, key: str) -> str:
        while key in self.aliases:
            key = self.aliases[key]
        return key

    def resolve(self, key: str) -> str:
        """The key of the entity that has a name with this key; the key itself if none has."""
        if key not in self.aliases and (known := self.vocabulary.find(key)):
            key = known.key
        return self._merged(key)

    def concept(self, key: str) -> Concept | None:
        if key in self.concepts:
            return self.concepts[key]
        known = self.vocabulary.find(key)
        return self.vocabulary.concept(known.key) if known else None

    def _wordings(self, key: str) -> Counter[str]:
        """What the documents call it, and how often."""
        numbers, starts = self._all_local
        places = np.flatnonzero(numbers == self.number.get(key, -1))[:_DOCUMENTS_SAMPLED]
        documents = np.searchsorted(starts, places, side="right") - 1
        lines = (
            self._wording_lines[document].split("\n", n + 1)[n]
            for document, n in zip(
                documents.tolist(), (places - starts[documents]).tolist(), strict=True
            )
        )
        counts: Counter[str] = Counter()
        for own in json.loads(f"[{','.join(lines)}]"):
            for wording, count in own.items():
                counts[wording] += count
        return counts

    @cached_property
    def _all_local(self) -> tuple[Numbers, Numbers]:
        starts = np.cumsum([0, *map(len, self.local)])
        return np.concatenate([np.zeros(0, np.intp), *self.local]), starts

    def broader(self, key: str) -> list[str]:
        """Its classes by general knowledge, and the diseases that its name ends in."""
        found = self.vocabulary.broader(key)
        concept = self.concept(key)
        ending = key
        while concept and concept.type in _KINDS_BY_NAME and " " in ending:
            if ending in _FALSE_KINDS:
                break
            ending = ending.partition(" ")[2]
            whole = self.resolve(ending)
            if whole != key and (other := self.concept(whole)) and other.type == concept.type:
                found += [whole, *self.vocabulary.broader(whole)]
        return list(dict.fromkeys(found))

    @cached_property
    def narrower(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for key in self.keys:
            if self.concepts[key].type in ("drug", *_KINDS_BY_NAME):
                for group in self.broader(key):
                    found.setdefault(group, []).append(key)
        return found
