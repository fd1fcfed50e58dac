"""Links a question's words to entities, and to the words that the documents use."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from guidegraph.kg.knowledge.caching import method_cache
from guidegraph.kg.knowledge.entities import Entities
from guidegraph.kg.knowledge.names import (
    data_lines,
    in_capitals,
    name_key,
    openings,
    runs,
    tokenize,
)
from guidegraph.kg.knowledge.records import Mention, Via
from guidegraph.kg.knowledge.typos import LONGEST_WORD, SHORTEST_WORD, corrections
from guidegraph.kg.knowledge.word_classes import FUNCTION_WORDS, VERBS

# Abbreviations that count only in capitals, although a question is often typed without any.
_ALSO_WORDS = FUNCTION_WORDS | VERBS | {
    "act", "add", "age", "aid", "aids", "arm", "art", "bad", "bun", "cad", "cap", "care", "cat",
    "dash", "dot", "ear", "eat", "fit", "gap", "hope", "ice", "lab", "led", "map", "men", "net",
    "nice", "oct", "pad", "pet", "red", "sad", "safe", "score", "set", "sit", "step", "ten", "tip",
}  # fmt: skip
_PRONOUNCEABLE = re.compile(
    r"(?:[^aeiou][hlrtp]?)?[aeiou]+(?:[^aeiou]{1,3}|[^aeiou]+[aeiou][^aeiou]?)?"
)
_USUAL_SHARE = 0.2  # of an entity's mentions, for a wording to be worth searching for


class Match(NamedTuple):
    start: int
    end: int
    key: str | None  # the entity named, if any
    via: Via
    wordings: tuple[str, ...]  # what everyday words, a synonym or a typo stand for


@cache
def _everyday() -> dict[str, tuple[str, ...]]:
    lines = (line.split(" = ") for line in data_lines("everyday.txt"))
    return {
        name_key(phrase): tuple(wordings.split(", "))
        for phrases, wordings in lines
        for phrase in phrases.split(" | ")
    }


def _may_be_word(short: str) -> bool:
    """Whether a document's abbreviation, typed without capitals, could be an ordinary word."""
    return not 3 <= len(short) <= 5 or bool(_PRONOUNCEABLE.fullmatch(short))


class Linker:
    def __init__(
        self, entities: Entities, synonyms: Mapping[str, str], is_word: Callable[[str], bool]
    ) -> None:
        self._entities, self._is_word = entities, is_word
        self._synonyms = synonyms
        self._corrected = method_cache(self._correct, 4096)

    @cached_property
    def _phrases(self) -> dict[str, tuple[str, ...]]:
        theirs = {name_key(alias): (name,) for alias, name in self._synonyms.items()}
        return {**_everyday(), **theirs}

    @cached_property
    def _openings(self) -> set[str]:
        entities = self._entities
        return openings(
            [*entities.keys, *entities.aliases, *entities.abbreviations, *self._phrases]
        )

    @cached_property
    def _words(self) -> dict[str, list[str]]:
        """The words of the library's names, by their first letter."""
        found: dict[str, list[str]] = {}
        concepts = self._entities.concepts
        names = " ".join(key for key, concept in concepts.items() if concept.type != "term")
        for word in set(names.split()):
            found.setdefault(word[0], []).append(word)
        return found

    def completion(self, opening: str) -> str:
        concepts, key = self._entities.concepts, name_key(opening)
        words = (word for word in self._words.get(key[:1], ()) if word.startswith(key))
        meant = {self._entities.resolve(word) for word in words if len(word) > len(key) + 1}
        names = {concepts[found].name for found in meant if found in concepts}
        return names.pop() if len(names) == 1 else ""

    def mentions(self, text: str, document_id: int | None = None) -> list[Mention]:
        found = []
        for match in self.matches(text, document_id):
            for key in self.keys_of(match):
                if concept := self._entities.concept(key):
                    words, inside = text[match.start : match.end], key in self._entities.number
                    via = match.via if key == match.key else "everyday"
                    found.append(Mention(match.start, match.end, words, *concept, via, inside))
        return found

    def keys_of(self, match: Match) -> list[str]:
        """Everyday words name what they stand for, unless they name something in the library."""
        entities = self._entities
        if match.key in entities.number or not match.wordings or match.via == "typo":
            return [match.key] if match.key else []
        meant = (entities.resolve(name_key(wording)) for wording in match.wordings)
        keys = [key for key in meant if (c := entities.concept(key)) and c.type != "term"]
        return list(dict.fromkeys(keys)) or ([match.key] if match.key else [])

    def widen(self, query: str) -> list[tuple[str, str]]:
        pairs = []
        present = f" {name_key(query)} "
        for match in self.matches(query):
            wordings = list(match.wordings)
            for key in self.keys_of(match):
                counts = self._entities.wordings(key)
                usual = [w for w, n in counts.most_common(3) if n >= _USUAL_SHARE * counts.total()]
                full = [self._entities.concepts[key].name] if counts and match.via != "name" else []
                wordings += usual + (full if all(map(in_capitals, usual)) else [])
            for wording in wordings:
                if f" {name_key(wording)} " not in present:
                    present += f"{name_key(wording)} "
                    pairs.append((query[match.start : match.end], wording))
        return pairs

    def matches(self, text: str, document_id: int | None = None) -> Iterator[Match]:
        """The longest at each place. In a document's own text, nothing is everyday or a typo."""
        keys, starts, ends = tokenize(text)
        asked = document_id is None
        fixed = [
            self._corrected(key, text[start:end].lower()) if asked else key
            for key, start, end in zip(keys, starts, ends, strict=True)
        ]
        position = 0
        while position < len(keys):
            start, step = starts[position], position + 1
            for end, run in runs(fixed, position, self._opens):
                written = text[start : ends[end - 1]]
                key, via = self._named(run, written, document_id)
                wordings = self._phrases.get(run, ()) if asked else ()
                if key or wordings:
                    if fixed[position:end] != keys[position:end]:
                        via = "typo"
                    yield Match(start, ends[end - 1], key, via, wordings)
                    step = end
                    break
            position = step

    def _opens(self, key: str) -> bool:
        return key in self._openings or self._entities.vocabulary.opens(key)

    def _named(self, run: str, written: str, document_id: int | None) -> tuple[str | None, Via]:
        entities = self._entities
        known = entities.vocabulary.find(run)
        common = known is not None and known.abbreviated
        typed = document_id is None and written.lower() not in _ALSO_WORDS
        if in_capitals(written) or (typed and (common or not (known or _may_be_word(run)))):
            meanings = entities.abbreviations.get(run, {})
            if document_id in meanings:
                return entities.resolve(meanings[document_id]), "abbreviation"
            if common:
                return entities.resolve(run), "abbreviation"
            if meanings:
                counts = Counter(map(entities.resolve, meanings.values()))
                return counts.most_common(1)[0][0], "abbreviation"
        if run in entities.aliases or (not common and (known or run in entities.number)):
            key = entities.resolve(run)
            return key, "name" if key == run else "alias"
        return None, "name"

    def _correct(self, key: str, written: str) -> str:
        vocabulary = self._entities.vocabulary
        if (
            not SHORTEST_WORD <= len(written) <= LONGEST_WORD
            or not key.isalpha()
            or not key.isascii()
        ):
            return key
        if vocabulary.find(key) or self._opens(key) or key in self._phrases:
            return key
        if self._is_word(written) or key in (ours := self._words.get(key[0], [])):
            return key
        # Names that the library lacks compete too: a slip in one must not lead to its neighbour.
        nearest = corrections(key, [*ours, *vocabulary.words_from(key[:2])])
        meanings = {self._entities.resolve(name) for name in nearest}
        if len(meanings) == 1 and (nearest[0] in ours or meanings <= self._entities.number.keys()):
            return nearest[0]
        return key
