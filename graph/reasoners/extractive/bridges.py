"""What a passage names and its question does not: the way from one hop to the next."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from guidegraph.graph.reasoners.extractive.decomposition import KINDS
from guidegraph.graph.reasoners.extractive.expectations import wants_figure
from guidegraph.graph.reasoners.extractive.judging import Judged, statements
from guidegraph.graph.work import Work
from guidegraph.kg.encoders.models import Floats
from guidegraph.kg.knowledge.records import Mention
from guidegraph.kg.search.hybrid import coverage
from guidegraph.kg.search.query import Concept, Query
from guidegraph.kg.text import terms

_ASKED_FOR = re.compile(r"\b(?:which|what|an?) ((?:[\w/-]+ ){1,5})", re.IGNORECASE)
_ASKS_WHAT_TO_GIVE = re.compile(
    r"\bwhat (?:\w+ ){1,3}(?:suggest|recommend|offer|add|added|given?|used?|start|prescribe)\b"
    r"|\bwhat treats\b|\bfirst.line\b",
    re.IGNORECASE,
)
_SEVERAL = re.compile(r"\b(?:which|what) (?:two|three)\b", re.IGNORECASE)
_PHRASE_END = re.compile(r"\b(?:is|are|for|in|does|do|dose|that|whose|can|must|should|from|on)\b")
_RARE = 4.0  # inverse document frequency
_LONGEST_SPAN_WORDS = 7


class Sought(NamedTuple):
    """The thing that a question asks for: "which [diabetes] [tablet]"."""

    kind: str  # an entity type
    described_by: list[Concept]  # its class, or what it is for


def sought(query: Query) -> Sought | None:
    for asked in sorted(_ASKED_FOR.finditer(query.text), key=lambda m: m[0][0].lower() != "w"):
        phrase = _PHRASE_END.split(asked[1].lower())[0]
        named = [c for c in query.concepts if c.entity and c.words.lower() in phrase]
        nouns = {word.rstrip("s") for word in phrase.split()}
        kinds = [kind for kind, words in KINDS.items() if nouns.intersection(words.split())]
        if kinds or any(concept.type == "drug" for concept in named):
            return Sought(kinds[0] if kinds else "drug", named)
    return Sought("drug", []) if _ASKS_WHAT_TO_GIVE.search(query.text) else None


def sub_answers(work: Work, query: Query, judged: Sequence[Judged], whole: Query) -> list[str]:
    """The entity that was asked for; failing that, the words that the reader points at."""
    if wanted := sought(query):
        found = _unnamed_entities(work, query, judged, wanted.kind)
        asked = {concept.words.lower() for concept in query.concepts}
        rest = [concept for concept in whole.concepts if concept.words.lower() not in asked]
        onward = coverage(work.snapshot.index, rest)
        for name in found:
            found[name] *= _suits(work, name, wanted) * (0.5 + _best_of(work, name, onward))
        ranked = sorted(found, key=lambda name: -found[name])
        return ranked[: 2 if _SEVERAL.search(query.text) else 1]
    for each in judged[:1]:
        if each.reading and each.reading.margin > 0 and not wants_figure(query):
            span = each.passage.text[each.reading.start : each.reading.end]
            return [span.strip(" .,;")] if 0 < len(span.split()) <= _LONGEST_SPAN_WORDS else []
    return []


def _suits(work: Work, name: str, wanted: Sought) -> float:
    """Less, for each way in which the library does not know it as what was described."""
    knowledge, suits = work.snapshot.knowledge, 1.0
    for concept in wanted.described_by:
        if members := knowledge.members_of(concept.entity) if concept.type == "drug" else []:
            suits *= 1 if name in members else 0.3
        elif concept.type == "disease":
            places = knowledge.passages_of(name)
            shared = set(knowledge.passages_of(concept.entity)).intersection(places)
            suits *= 0.4 + 0.6 * min(3 * len(shared) / max(len(places), 1), 1)
    return suits


def _best_of(work: Work, name: str, scores: Floats) -> float:
    """How well its best passage serves the rest of the question: a true bridge leads somewhere."""
    index = work.snapshot.index
    keys = (key for key in work.snapshot.knowledge.passages_of(name) if key[0] in index.segments)
    return float(scores[[index.row(key) for key in keys]].max(initial=0))


def _unnamed_entities(
    work: Work, query: Query, judged: Sequence[Judged], kind: str
) -> dict[str, float]:
    """By how near each stands to the words that match the query."""
    knowledge, lexical = work.snapshot.knowledge, work.snapshot.index.lexical
    named = {term for concept in query.concepts for wording in concept.wordings for term in wording}
    wants_class = "class" in query.text.lower()
    total: dict[str, float] = defaultdict(float)
    for rank, each in enumerate(judged):
        worth: dict[str, float] = {}
        for mention, value in _placed(work, query, each):
            own = terms(mention.text)
            if mention.entity in query.entities or named.issuperset(own):
                continue
            if mention.type != kind:
                continue
            if kind == "drug" and bool(knowledge.members_of(mention.entity)) != wants_class:
                value *= 0.4
            value *= min(lexical.rarity(own) / _RARE, 1)
            worth[mention.entity] = max(worth.get(mention.entity, 0), value)
        for name, value in worth.items():
            total[name] += value * 0.5**rank
    return total


def _placed(work: Work, query: Query, each: Judged) -> Iterator[tuple[Mention, float]]:
    knowledge, passage, reading = work.snapshot.knowledge, each.passage, each.reading
    owner = each.evidence.key[0]
    fit = {u: query.coverage(each.setting.union(terms(s))) for u, s in statements(passage).items()}
    for mention in knowledge.mentions_in(passage.text, owner):
        near = (value for (start, end), value in fit.items() if start <= mention.start < end)
        value = (next(near, 0) / max(each.focus, 0.01)) ** 2
        if reading and reading.start < mention.end and reading.end > mention.start:
            value += 0.8 if reading.margin > 0 else 0.4
        if passage.cells and mention.start < passage.cells[0].end:
            value += 0.6  # a row is about what its first cell names
        yield mention, value
    for mention in knowledge.mentions_in(f"{each.evidence.title} › {passage.context}", owner):
        yield mention, 0.6
