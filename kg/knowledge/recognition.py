"""Finds the entities in one document's text."""

import re
from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise, zip_longest
from typing import NamedTuple, Self

from guidegraph.kg.clinical.tokens import ROUTES
from guidegraph.kg.knowledge.abbreviations import defined_abbreviations
from guidegraph.kg.knowledge.names import (
    Tokens,
    fold,
    in_capitals,
    name_key,
    openings,
    runs,
    tokenize,
)
from guidegraph.kg.knowledge.ontology import Ontology
from guidegraph.kg.knowledge.vocabulary import Concept, Vocabulary
from guidegraph.kg.knowledge.word_classes import (
    FALSE_ENDINGS,
    FUNCTION_WORDS,
    GENERIC_MODIFIERS,
    QUALIFIERS,
    VERBS,
    is_adjective,
)
from guidegraph.kg.passages import Passage

UNTYPED = "term"

_NOT_A_NAME = frozenset(map(fold, FALSE_ENDINGS))
_NO_MODIFIER = FUNCTION_WORDS | VERBS | QUALIFIERS | ROUTES.keys() | GENERIC_MODIFIERS
_NOT_A_MODIFIER = re.compile(r"\d|.*(?:ing|ly|(?<!-\w{5})(?<!-\w{4})ed|[^su']s)$")
_CAPITALIZED = re.compile(r"\b[A-Z][a-z]+\b(?!['’]s|(?:-\w+)* [Ss]yndrome)")
_MID_SENTENCE = re.compile(r"\b[a-z]+,? $")
_SUBTYPE = re.compile(r",? [Tt]ype (?:\d+|[IVX]+)[A-Da-d]?\b")
_PROPER_NAME = re.compile(r"[A-ZÀ-Þ][\w'’-]+(?: (?:(?:of|the|de|von|van) )*[A-ZÀ-Þ][\w'’-]+)*")

_BRAND = re.compile(
    r"\b(?P<brand>[A-Z]{5,}) ?[®™]? \((?P<generic>[a-z]+(?: [a-z]+)?)\) "
    r"(?:tablets|capsules|(?:for )?injection|oral|cream|inhal|extended|transdermal)"
)


class Found(NamedTuple):
    """A mention: text[start:end] names the entity filed under `key`."""

    start: int
    end: int
    key: str
    type: str


@dataclass
class Text:
    """A piece of a document, with its mentions in order."""

    text: str
    mentions: list[Found]

    @cached_property
    def lowered(self) -> str:
        return self.text.replace("İ", "I").lower()  # the one letter whose lower case is longer

    def wording(self, start: int, end: int) -> str:
        """These words as they would stand inside a sentence."""
        words = " ".join(self.text[start:end].split())
        if words.islower():
            return words
        inside = _MID_SENTENCE.search(self.text, max(0, start - 25), start)
        return words if inside and not words.istitle() else uncapitalized(words)

    def within(self, start: int, end: int, types: Collection[str] | None = None) -> list[Found]:
        inside = self.mentions[
            bisect_left(self.mentions, (start,)) : bisect_left(self.mentions, (end,))
        ]
        return [m for m in inside if m.end <= end and (types is None or m.type in types)]


class Recognizer:
    """The vocabulary, the ontology's own terms and endings, and what this document defines."""

    def __init__(self, vocabulary: Vocabulary, ontology: Ontology, texts: Collection[str]) -> None:
        self._vocabulary = vocabulary
        self._types = ontology.types.keys()
        self._own: dict[str, Concept] = {}  # entities that the vocabulary lacks
        self.names: dict[str, str] = {}
        self.abbreviations: dict[str, str] = {}
        self._heads: dict[str, str] = {}
        self._endings: dict[str, str] = {}
        for kind, about in ontology.types.items():
            self._heads |= dict.fromkeys(map(fold, about.heads), kind)
            self._endings |= {fold(f"xxxx{e.lstrip('*')}")[4:]: kind for e in about.endings}
            for term in about.terms:
                names = [name.strip() for name in term.split("|")]
                keys = tuple(map(name_key, names))
                self._own[keys[0]] = Concept(names[0], kind)
                self.names |= dict.fromkeys(keys, keys[0])
        self._any_ending = tuple(self._endings)
        self._openings: set[str] = set()
        self._first_words: set[str] = set()
        self._expect(*self.names)
        self._labels: dict[str, Text] = {}
        self.long_forms = defined_abbreviations(texts)
        # Short ones first: a long form may itself hold an abbreviation.
        for short, long in sorted(self.long_forms.items(), key=lambda pair: len(pair[0])):
            self._define(short, long)
        for match in (match for text in texts for match in _BRAND.finditer(text)):
            self._define_brand(match["brand"], match["generic"])

    @classmethod
    def for_document(
        cls, vocabulary: Vocabulary, ontology: Ontology, title: str, passages: Sequence[Passage]
    ) -> Self:
        texts = [title, *(part for p in passages for part in (*p.heading, p.text, *p.notes))]
        return cls(vocabulary, ontology, dict.fromkeys(texts))

    def concept(self, key: str) -> Concept:
        return self._own.get(key) or self._vocabulary.concept(key)

    def classes_of(self, key: str) -> list[str]:
        return self._vocabulary.broader(key)

    def is_class(self, key: str) -> bool:
        return self._vocabulary.has_members(key)

    def entity(self, name: str, kind: str) -> str:
        """The key of the entity with this name, which is made if there is none."""
        key = name_key(name)
        if known := self._lookup(key, name):
            return known
        self._own.setdefault(key, Concept(uncapitalized(name), kind))
        return key

    def label(self, text: str) -> Text:
        """As `read`, for the headings and headers that many passages share."""
        if text not in self._labels:
            self._labels[text] = self.read(text)
        return self._labels[text]

    def read(self, text: str) -> Text:
        tokens = tokenize(text)
        keys, starts, ends = tokens
        coinable = {w for w in set(keys) if w in self._heads or w.endswith(self._any_ending)}
        found: list[Found] = []
        reached = 0
        for position in self._worth_trying(keys, coinable):
            if position < reached:
                continue
            start = starts[position]
            for end, run in runs(keys, position, self._opens):
                if key := self._lookup(run, text[start : ends[end - 1]]):
                    if (kind := self.concept(key).type) in self._types:
                        found.append(Found(start, ends[end - 1], key, kind))
                    reached = end
                    break
            else:
                if keys[position] in coinable:
                    self._coin(text, tokens, position, found)
        if "ype " in text:
            found = [
                self._with_subtype(text, mention, following)
                for mention, following in zip_longest(found, found[1:])
            ]
        return Text(text, found)

    def _worth_trying(self, keys: list[str], coinable: set[str]) -> list[int]:
        """Where a name may start. Many a word opens some name, but few pairs of words do."""
        own = self._first_words.intersection(keys) | coinable
        return [
            position
            for position, (word, following) in enumerate(pairwise([*keys, ""]))
            if "" in (seconds := self._vocabulary.second_words(word))
            or following in seconds
            or word in own
        ]

    def _with_subtype(self, text: str, mention: Found, following: Found | None) -> Found:
        """A numbered type of a disease is a disease of its own."""
        subtype = _SUBTYPE.match(text, mention.end) if mention.type == "disease" else None
        if subtype is None or (following and following.start < subtype.end()):
            return mention
        key = self.entity(text[mention.start : subtype.end()], mention.type)
        return Found(mention.start, subtype.end(), key, mention.type)

    def proper_names(self, text: Text) -> list[Found]:
        """Capitalised runs: the entities of a document on no medical subject."""
        found = []
        for match in _PROPER_NAME.finditer(text.text if UNTYPED in self._types else ""):
            start, name = match.start(), match[0]
            first, _, rest = name.partition(" ")
            if first.lower() in FUNCTION_WORDS:
                start, name = start + len(first) + 1, rest
            elif not rest and start and text.text[max(0, start - 2)] in ".!?":
                continue
            if len(name) > 2 and name[0].isupper() and not text.within(start, match.end()):
                key = name_key(name)
                if not self._vocabulary.find(key):
                    self._own.setdefault(key, Concept(name, UNTYPED))
                    found.append(Found(start, match.end(), key, UNTYPED))
        return found

    def _lookup(self, key: str, written: str) -> str | None:
        if key in self.abbreviations and in_capitals(written):
            return self.abbreviations[key]
        if key in self.names:
            return self.names[key]
        known = self._vocabulary.find(key)
        return known.key if known and (not known.abbreviated or in_capitals(written)) else None

    def _expect(self, *keys: str) -> None:
        self._openings |= openings(keys)
        self._first_words |= {key.partition(" ")[0] for key in keys}

    def _opens(self, key: str) -> bool:
        return key in self._openings or self._vocabulary.opens(key)

    def _define(self, short: str, long: str) -> None:
        mentions = self.read(long).mentions
        if mentions and mentions[-1].end == len(long) and _is_same(long[: mentions[-1].start]):
            self.abbreviations[name_key(short)] = mentions[-1].key
            self._expect(name_key(short))
            return
        last = name_key(long).rpartition(" ")[2]
        kind = mentions[-1].type if mentions and mentions[-1].end == len(long) else None
        if re.search(r" (?:of|for|on|in) ", long):
            kind = None
        key = self.entity(long, kind or self._type_of(last, modified=True) or UNTYPED)
        self.names[name_key(long)] = self.abbreviations[name_key(short)] = key
        self._expect(name_key(long), name_key(short))

    def _define_brand(self, brand: str, generic: str) -> None:
        """A new drug's label gives its brand before any vocabulary does."""
        drugs = [found for found in self.read(generic).mentions if found.type == "drug"]
        if drugs and drugs[0].start == 0 and not self._lookup(name_key(brand), brand):
            self.names[name_key(brand)] = drugs[0].key
            self._expect(name_key(brand))

    def _type_of(self, word: str, *, modified: bool) -> str | None:
        if word in self._heads:
            return self._heads[word] if modified else None
        if word.startswith("anti"):
            return None
        if word in _NOT_A_NAME:
            return self._endings.get(word) if modified else None
        endings = (e for e in self._endings if word.endswith(e) and len(word) > len(e) + 2)
        return self._endings.get(next(endings, ""))

    def _coin(self, text: str, tokens: Tokens, position: int, found: list[Found]) -> None:
        """Adds a name that no vocabulary has, such as "trabeculoplasty" or "Amsler test"."""
        word, start, end = tokens.keys[position], tokens.starts[position], tokens.ends[position]
        if text[end : end + 1] == "-":
            return
        head, needs_modifier = start, word in self._heads or word in _NOT_A_NAME
        for taken in range(3):
            before = text[max(0, start - 40) : start]
            if not before.endswith(" ") or not before.strip():
                break
            modifier = before.split()[-1]
            if found and found[-1].end == start - 1:
                if needs_modifier and word in self._heads and found[-1].type != "population":
                    start = found.pop().start
                break
            lowered = modifier.lower()
            if lowered in _NO_MODIFIER or not re.fullmatch(r"[\w'’-]+", modifier):
                break
            named = modifier[0].isupper() and not re.search(r"(?:^|[.:•] )\S+ $", before)
            first_noun = needs_modifier and not taken and not _NOT_A_MODIFIER.match(lowered)
            if not (is_adjective(lowered) or first_noun or (named and needs_modifier)):
                break
            start -= len(modifier) + 1
        if found and found[-1].end > start:
            start = head
        if kind := self._type_of(word, modified=start < head):
            key = self.entity(text[start:end], kind)
            found.append(Found(start, end, key, self.concept(key).type))


def _is_same(modifiers: str) -> bool:
    """ "Topical corticosteroids" are filed under corticosteroids, so their abbreviation is too."""
    return all(word in ROUTES for word in modifiers.lower().split())


@lru_cache(maxsize=20_000)
def uncapitalized(name: str) -> str:
    """Without the capitals of a heading or a sentence's start; "ACE" and "Crohn's" keep theirs."""
    if name.isupper() and re.search(r"[A-Z]{7}|[A-Z]{4} [A-Z]{4}", name):
        return name.lower()
    words = re.findall(r"[^\W\d_]{2,}", name)
    titled = all(word[0].isupper() or word in FUNCTION_WORDS for word in words)
    if not titled and not re.match(r"[A-Z][a-z]", name):
        return name
    return _CAPITALIZED.sub(lambda match: match[0].lower(), name, count=0 if titled else 1)
