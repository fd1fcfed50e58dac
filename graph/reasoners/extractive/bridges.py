"""What a passage names and its question does not: the way from one hop to the next."""

import re
from collections import Counter
from collections.abc import Sequence

from guidegraph.graph.reasoners.extractive.decomposition import KINDS
from guidegraph.graph.reasoners.extractive.judging import Judged, statements
from guidegraph.graph.work import Work
from guidegraph.kg.search.query import Query
from guidegraph.kg.text import terms

_ASKED_FOR = re.compile(r"\b(?:which|what|an?) ((?:[\w/-]+ ){1,5})", re.IGNORECASE)
_ASKS_WHAT_TO_GIVE = re.compile(
    r"\bwhat (?:\w+ ){1,3}(?:suggest|recommend|offer|add|added|give|given|use|used|start|prescribe)\b"
    r"|\bwhat treats\b|\bfirst.line\b",
    re.IGNORECASE,
)
_SEVERAL = re.compile(r"\b(?:two|three|both)\b", re.IGNORECASE)
_PASSAGES = 3
_LONGEST_SPAN_WORDS = 7


def kind_asked_for(query: Query) -> str:
    """The entity type of the answer, if the question's own words give it."""
    for asked in sorted(_ASKED_FOR.finditer(query.text), key=lambda m: m[0][0].lower() != "w"):
        for word in asked[1].lower().split():
            if kind := next((k for k, w in KINDS.items() if word.rstrip("s") in w.split()), ""):
                return kind
            if word in ("is", "are", "of", "for", "in", "does", "do", "dose"):
                break
            if any(c.type == "drug" and word in c.words.lower().split() for c in query.concepts):
                return "drug"
    return "drug" if _ASKS_WHAT_TO_GIVE.search(query.text) else ""


def sub_answers(work: Work, query: Query, judged: Sequence[Judged]) -> list[str]:
    """The entity that was asked for; failing that, the words that the reader points at."""
    if kind := kind_asked_for(query):
        ranked = unnamed_entities(work, query, judged[:_PASSAGES], kind).most_common(2)
        several = _SEVERAL.search(query.text)
        if ranked:
            return [name for name, worth in ranked if several or worth >= 0.85 * ranked[0][1]]
    for each in judged[:1]:
        span = each.passage.text[each.reading.start : each.reading.end] if each.reading else ""
        if 0 < len(span.split()) <= _LONGEST_SPAN_WORDS:
            return [span.strip(" .,;")]
    return []


def unnamed_entities(work: Work, query: Query, judged: Sequence[Judged], kind: str) -> Counter[str]:
    knowledge, lexical = work.snapshot.knowledge, work.snapshot.index.lexical
    named = {term for concept in query.concepts for wording in concept.wordings for term in wording}
    wants_class = "class" in query.text.lower()
    total: Counter[str] = Counter()
    for rank, each in enumerate(judged):
        passage, reading = each.passage, each.reading
        fit = {
            u: query.coverage(each.setting.union(terms(s))) for u, s in statements(passage).items()
        }
        worth: dict[str, float] = {}
        heading = f"{each.evidence.title} › {passage.context}"
        for text in (passage.text, heading):
            for mention in knowledge.mentions_in(text, each.evidence.key[0]):
                own = terms(mention.text)
                if mention.entity in query.entities or named.issuperset(own):
                    continue
                if kind and mention.type != kind:
                    continue
                if not kind and knowledge.passage_count(mention.entity) < 2:
                    continue  # it leads nowhere
                value = 0.5
                if text is passage.text:
                    near = (f for (start, end), f in fit.items() if start <= mention.start < end)
                    value = (next(near, 0) / max(each.focus, 0.01)) ** 2
                    if reading and reading.start < mention.end and reading.end > mention.start:
                        value += 1.2 if reading.margin > 0 else 0.6
                is_class = kind == "drug" and bool(knowledge.members_of(mention.entity))
                value *= 0.45 if kind == "drug" and is_class != wants_class else 1
                value *= min(max(map(lexical.idf, own), default=0) / 4, 1)
                worth[mention.entity] = max(worth.get(mention.entity, 0), value)
        for name, value in worth.items():
            total[name] += value * 0.45**rank
    return total
