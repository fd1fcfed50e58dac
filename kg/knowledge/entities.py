"""The library's entities, merged from what each document mentions."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from guidegraph.kg.knowledge.caching import method_cache
from guidegraph.kg.knowledge.names import FALSE_KINDS, name_key
from guidegraph.kg.knowledge.subgraphs import Subgraph, joined
from guidegraph.kg.knowledge.vocabulary import Concept, Vocabulary

_FALSE_KINDS = frozenset(map(name_key, FALSE_KINDS))
_KINDS_BY_NAME = ("disease", "treatment")
_DOCUMENTS_SAMPLED = 200


class Entities:
    """Built from documents in order of name, so the order of ingest leaves no trace."""

    def __init__(
        self,
        subgraphs: Sequence[Subgraph],
        numbered: Sequence[tuple[str, str, str]],
        vocabulary: Vocabulary,
        same: Iterable[tuple[str, str]],
        user_synonyms: Iterable[tuple[str, str]],
    ) -> None:
        self.vocabulary = vocabulary
        self._wording_lines = [subgraph.wordings for subgraph in subgraphs]
        self.wordings = method_cache(self._wordings, 4096)
        self.aliases: dict[str, str] = {}  # names beyond the vocabulary's, to their entity
        self.abbreviations: dict[str, dict[int, str]] = {}  # each document's meaning, by its id
        for subgraph in subgraphs:
            for alias, key in subgraph.aliases.items():
                if not vocabulary.find(alias):
                    self._join(alias, key)
            for short, key in subgraph.abbreviations.items():
                self.abbreviations.setdefault(short, {})[subgraph.document_id] = key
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
        listed = joined([subgraph.entities for subgraph in subgraphs])
        merged = np.zeros(listed.max(initial=0) + 1, np.int32)
        distinct, first_places = np.unique(listed, return_index=True)
        for entity in distinct[np.argsort(first_places)].tolist():
            key, name, kind = numbered[entity]
            if (known := self.concepts.get(key)) is None or known.type == "term" != kind:
                self.concepts[key] = Concept(name, kind)
            merged[entity] = self.number.setdefault(self._merged(key), len(self.number))
        self.by_document = merged[listed]  # the numbers of each document's entities, end to end
        self.firsts = np.cumsum([0, *(len(subgraph.entities) for subgraph in subgraphs)])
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
        numbers, starts = self.by_document, self.firsts
        places = np.flatnonzero(numbers == self.number.get(key, -1))[:_DOCUMENTS_SAMPLED]
        documents = np.searchsorted(starts, places, side="right") - 1
        lines = (
            self._wording_lines[document].split(b"\n", n + 1)[n].decode()
            for document, n in zip(
                documents.tolist(), (places - starts[documents]).tolist(), strict=True
            )
        )
        counts: Counter[str] = Counter()
        for own in json.loads(f"[{','.join(lines)}]"):
            for wording, count in own.items():
                counts[wording] += count
        return counts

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
