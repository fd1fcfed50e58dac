"""Matches the names in a query to entities, and triple patterns to facts."""

from collections.abc import Sequence, Set
from functools import cached_property, lru_cache
from typing import NamedTuple

from guidegraph.kg.clinical.tokens import ROUTES
from guidegraph.kg.knowledge.caching import method_cache
from guidegraph.kg.knowledge.entities import Entities
from guidegraph.kg.knowledge.linking import Linker
from guidegraph.kg.knowledge.names import fold, name_key
from guidegraph.kg.knowledge.records import Candidate
from guidegraph.kg.knowledge.triples import Edge, Triples
from guidegraph.kg.knowledge.walk import Mentions
from guidegraph.kg.knowledge.word_classes import FORMS, QUALIFIERS

_SPARE_WORDS = frozenset(map(fold, {*QUALIFIERS, *ROUTES, *FORMS, "a", "an", "the", "my", "to"}))
_LONGEST_NAME = 300
_CLOSE = 60  # of 100


class _Wanted(NamedTuple):
    """What one end of a pattern accepts."""

    ranks: dict[str, int]  # 0 for the entity itself, 1 for a kind of it, 2 for a broader one
    route: str | None
    words: str  # its key, for a name that is no entity


class Matcher:
    def __init__(
        self, entities: Entities, mentions: Mentions, triples: Triples, linker: Linker
    ) -> None:
        self._entities, self._mentions = entities, mentions
        self._triples, self._linker = triples, linker
        self._named_in = method_cache(self._entities_in, 20_000)

    def keys(self, name: str, *, anywhere: bool = False) -> list[str]:
        """The entities that the whole name means; only the library's, unless `anywhere`."""
        name = name[:_LONGEST_NAME]
        key = name_key(name)
        if key in self._entities.number:
            return [key]
        matches = list(self._linker.matches(name))
        for match in reversed(matches):
            rest = name_key(f"{name[: match.start]} {name[match.end :]}").split()
            if _SPARE_WORDS.issuperset(rest):
                keys = self._linker.keys_of(match)
                if found := [k for k in keys if anywhere or self._is_present(k)]:
                    return found
        key = self._entities.resolve(key)
        return [key] if self._is_present(key) else []

    def _is_present(self, key: str) -> bool:
        return key in self._entities.number or self._triples.has(key)

    @cached_property
    def _by_type(self) -> dict[str | None, list[str]]:
        found: dict[str | None, list[str]] = {None: self._entities.keys}
        for key in self._entities.keys:
            found.setdefault(self._entities.concepts[key].type, []).append(key)
        return found

    def candidates(self, text: str, kind: str | None, limit: int) -> list[Candidate]:
        from rapidfuzz import fuzz, process

        text, concepts = text[:_LONGEST_NAME], self._entities.concepts
        scores = dict.fromkeys(self.keys(text), 1.0)
        for key in sorted(self._named_in(text)):
            scores.setdefault(key, 0.9)
        choices = self._by_type.get(kind, [])
        near = process.extract(
            name_key(text), choices, scorer=fuzz.token_sort_ratio, score_cutoff=_CLOSE, limit=limit
        )
        for key, score, _ in near:
            scores.setdefault(key, round(0.009 * score, 2))
        for key in [key for key, score in scores.items() if score == 1]:
            for narrower in self._entities.narrower.get(key, ()):
                scores.setdefault(narrower, 0.6)
        ranked = sorted(scores.items(), key=lambda pair: -pair[1])
        found = [Candidate(*concepts[key], score) for key, score in ranked if key in concepts]
        return [c for c in found if kind in (None, c.type) or c.score == 1][:limit]

    def edges(
        self,
        subjects: Sequence[str] | None,
        relations: Set[str] | None,
        targets: Sequence[str] | None,
    ) -> list[Edge]:
        triples = self._triples
        left = None if subjects is None else [self._wanted(name) for name in subjects]
        right = None if targets is None else [self._wanted(n, is_object=True) for n in targets]
        if left is not None and all(wanted.ranks for wanted in left):
            places = sorted({p for w in left for key in w.ranks for p in triples.places_of(key)})
        else:
            places = triples.places_with(relations)
        ranked: dict[int, tuple[int, int, bool, Edge]] = {}
        for edge in triples.edges(places, relations):
            subject, target = triples.ends(edge)
            rank = 0 if left is None else self._rank(left, *subject, inside=False)
            more = 0 if right is None or rank is None else self._rank(right, *target, inside=True)
            if rank is not None and more is not None:
                # An alias has one entity at both ends: lead with the name that was asked for.
                echo = subject[0] == target[0] and any(
                    w.words == name_key(target[1]) for w in left or ()
                )
                found = (rank + more + echo, edge.place, edge.turned, edge)
                ranked[edge.place] = min(found, ranked.get(edge.place, found))
        return [edge for *_, edge in sorted(ranked.values())]

    def _wanted(self, name: str, *, is_object: bool = False) -> _Wanted:
        """A warning about kidney disease covers its chronic kind, so an object may be broader."""
        entities, ranks = self._entities, {}
        for key in self.keys(name, anywhere=True):
            ranks[key] = 0
            concept = entities.concept(key)
            if concept and concept.type != "drug":
                ranks = dict.fromkeys(entities.narrower.get(key, ()), 1) | ranks
            if concept and concept.type == "disease" and is_object:
                ranks = dict.fromkeys(entities.vocabulary.broader(key), 2) | ranks
        return _Wanted(ranks, _route(name), name_key(name[:_LONGEST_NAME]))

    def _rank(self, options: list[_Wanted], key: str, wording: str, inside: bool) -> int | None:
        """With `inside`, "duration of gout" is also about gout."""
        ranks = []
        for wanted in options:
            if key in wanted.ranks:
                if not wanted.route or _route(wording) in (None, wanted.route):
                    ranks.append(wanted.ranks[key])
            elif not wanted.ranks:
                if wanted.words and f" {wanted.words} " in _padded_key(wording):
                    ranks.append(1)
            elif inside and key not in self._entities.number:
                ranks += [
                    wanted.ranks[k] + 1 for k in self._named_in(wording) & wanted.ranks.keys()
                ]
        return min(ranks, default=None)

    def _entities_in(self, wording: str) -> frozenset[str]:
        matches = self._linker.matches(wording, document_id=-1)
        return frozenset(match.key for match in matches if match.key)


@lru_cache(50_000)
def _padded_key(wording: str) -> str:
    return f" {name_key(wording)} "


def _route(wording: str) -> str | None:
    routes = {ROUTES[word] for word in wording.lower().split() if word in ROUTES}
    return routes.pop() if len(routes) == 1 else None
