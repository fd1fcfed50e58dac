"""A query as the things that it asks about, each with the wordings that would match it."""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files

from guidegraph.kg.languages import language_of
from guidegraph.kg.publishers import publishers_named
from guidegraph.kg.snapshot import Snapshot
from guidegraph.kg.text import is_latin, terms

_WORD = re.compile(r"\d+(?:\.\d+)+|[^\W_]+")
_AGE = re.compile(r"\b(\d{1,2})[ -]?(year|yr|month|week)s?[ -]old\b", re.IGNORECASE)
_FRAMING_WEIGHT = 0.15
_FIGURE_WEIGHT = 0.5  # a patient's own figure seldom stands in the rule that covers it
_ALTERNATIVE_WEIGHT = 0.7
_CLEARER_BY = 1.0  # in inverse document frequency: the library says it nearly thrice as often
_LONGEST_PHRASE = 3
_BRIEF = 170  # characters from each end


@dataclass
class Concept:
    words: str  # as the query has them
    wordings: list[tuple[str, ...]]  # their terms, then those of whatever means the same
    weight: float = 1.0  # from how rare it is in the library
    entity: str = ""
    type: str = ""
    is_framing: bool = False
    is_known: bool = True  # whether any passage has one of its wordings

    def share_in(self, present: Set[str]) -> float:
        return max(sum(term in present for term in form) / len(form) for form in self.wordings)


@dataclass
class Query:
    text: str
    widened: str  # with a guideline's wording after each lay word, brand or typo
    concepts: list[Concept] = field(default_factory=list)
    term_weights: dict[str, float] = field(default_factory=dict)
    publishers: list[str] = field(default_factory=list)
    sources: set[int] = field(default_factory=set)  # the documents of those publishers
    is_english: bool = True

    @property
    def brief(self) -> str:
        """For the cross-encoders, which must have room left for the passage."""
        text = self.widened
        return text if len(text) <= 2 * _BRIEF else f"{text[:_BRIEF]} … {text[-_BRIEF:]}"

    @property
    def entities(self) -> list[str]:
        return [concept.entity for concept in self.concepts if concept.entity]

    def coverage(self, present: Set[str]) -> float:
        """The share of what is asked about that a text with these terms mentions."""
        total = sum(concept.weight for concept in self.concepts)
        return sum(c.weight * c.share_in(present) for c in self.concepts) / total if total else 0


def parse_query(snapshot: Snapshot, text: str, *, widen: bool = True) -> Query:
    query = Query(text, text, publishers=publishers_named(text))
    query.is_english = is_latin(text) and language_of(text) == "en"
    if query.publishers:
        entries = snapshot.catalog.by_id.values()
        query.sources = {entry.id for entry in entries if entry.publisher in query.publishers}
    lexical, (framing, _) = snapshot.index.lexical, _question_words()
    if query.is_english:
        pairs = snapshot.knowledge.widen(text) if widen else []
        added = [(words, wording) for words, wording in pairs if not publishers_named(words)]
        query.concepts = list(_concepts(snapshot, text, added, widen))

        def rarity(words: str) -> float:
            return max(map(lexical.idf, terms(words)), default=0)

        clearer = [pair for pair in added if rarity(pair[0]) > rarity(pair[1]) + _CLEARER_BY]
        query.widened = _with_wordings(text, clearer)
    else:
        query.concepts = [Concept(term, [(term,)]) for term in dict.fromkeys(terms(text))]
    query.concepts = [c for c in query.concepts if not publishers_named(c.words)]
    for concept in query.concepts:
        own = concept.wordings[0]
        known = [w for w in concept.wordings if all(len(lexical.rows_with(term)) for term in w)]
        concept.is_known = bool(known)
        factor = 1.0
        if not concept.entity and len(concept.wordings) == 1:
            concept.is_framing = own[0] in framing
            factor = _FRAMING_WEIGHT if concept.is_framing else factor
            factor = _FIGURE_WEIGHT if own[0][0].isdigit() else factor
        rarities = (max(map(lexical.idf, wording)) for wording in known or [own])
        concept.weight = factor * min(rarities)
        for wording in concept.wordings:
            share = 1 if wording == own or own not in known else _ALTERNATIVE_WEIGHT
            share /= len(wording) ** 0.5 if wording != own else 1
            for term in wording:
                query.term_weights[term] = max(query.term_weights.get(term, 0), factor * share)
    return query


@cache
def _question_words() -> tuple[frozenset[str], dict[tuple[str, ...], list[tuple[str, ...]]]]:
    lines = (files("guidegraph.kg") / "data/question_words.txt").read_text("utf-8").splitlines()
    framing = frozenset(term for line in lines if line.startswith("@") for term in terms(line))
    pairs = (line.split(" = ") for line in lines if " = " in line and not line.startswith("#"))
    same = {
        _phrase_key(form): [tuple(terms(wording)) for wording in wordings.split(", ")]
        for forms, wordings in pairs
        for form in forms.split(" | ")
    }
    return framing, same


def _phrase_key(phrase: str) -> tuple[str, ...]:
    return tuple((terms(word) or [word])[0] for word in _WORD.findall(phrase.lower()))


def _concepts(
    snapshot: Snapshot, text: str, added: list[tuple[str, str]], widen: bool
) -> Iterator[Concept]:
    knowledge, (_, same) = snapshot.knowledge, _question_words()
    spans: dict[int, tuple[int, Concept]] = {}
    for age in _AGE.finditer(text):
        young = age[2].lower() in ("month", "week") or int(age[1]) < 18
        group = [*same["child",], *same["babi",]] if young else [("adult",), ("age",)]
        spans[age.start()] = age.end(), Concept(age[0], [(age[1],), *group], type="population")
    for mention in knowledge.mentions_in(text):
        names = [mention.text, *([mention.entity, *knowledge.aliases(mention.entity)[:6]] * widen)]
        concept = Concept(mention.text, _termed(names), 1, mention.entity, mention.type)
        spans.setdefault(mention.start, (mention.end, concept))
    for words, wording in added:
        start = text.find(words)
        _, concept = spans.setdefault(start, (start + len(words), Concept(words, _termed([words]))))
        concept.wordings += _termed([wording])

    tokens, seen, position = list(_WORD.finditer(text)), set(), 0
    for number, token in enumerate(tokens):
        if token.start() < position:
            continue
        if token.start() in spans:
            position, concept = spans[token.start()]
        else:
            ends = [later.end() for later in tokens[number : number + _LONGEST_PHRASE]]
            fitting = (end for end in ends[::-1] if _phrase_key(text[token.start() : end]) in same)
            position = next(fitting, token.end())
            words = text[token.start() : position]
            concept = Concept(words, _termed([words]))
        alternatives = same.get(_phrase_key(concept.words), []) if widen else []
        concept.wordings = list(dict.fromkeys([*concept.wordings, *alternatives]))
        if concept.wordings and concept.wordings[0] not in seen:
            seen.add(concept.wordings[0])
            yield concept


def _termed(wordings: list[str]) -> list[tuple[str, ...]]:
    return [found for wording in wordings if (found := tuple(terms(wording)))]


def _with_wordings(text: str, added: list[tuple[str, str]]) -> str:
    first: dict[str, str] = {}
    for words, wording in added:
        first.setdefault(words, wording)
    if not first:
        return text
    pattern = "|".join(map(re.escape, sorted(first, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)(?:{pattern})(?!\w)", lambda m: f"{m[0]} ({first[m[0]]})", text)
