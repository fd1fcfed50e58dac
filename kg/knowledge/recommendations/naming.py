"""Which documents a question means by "NICE", "JNC 7", "the Canadian monograph" or "2020"."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from guidegraph.kg.excerpts import overlaps
from guidegraph.kg.knowledge.review.leads import labels_of
from guidegraph.kg.metadata.catalog import Entry
from guidegraph.kg.metadata.publishers import publishers_named
from guidegraph.kg.search.query import parse_query
from guidegraph.kg.search.signals import Coverage
from guidegraph.kg.snapshot import Snapshot
from guidegraph.kg.text import STOP_WORDS, terms

YEAR = re.compile(r"\b(?:19[5-9]|20\d)\d\b")
_NAME = re.compile(r"(?<!^)(?<![.?:] )\b[A-Z][A-Za-z]+(?: ?\d{1,3}\b)?(?:/[A-Z]+)?|^[A-Z]{2,}\d*")
_SAME_NAME = 5  # letters, as in "Canada" and "Canadian"
_TOGETHER = re.compile(r"(?:['’]s)? ")
_ITS_LABEL = re.compile(r" (?:labels?|monographs?|SmPC|prescribing information)\b")
_A_LABEL = re.compile(r"\b(?:US|American)\b(?=.*\b(?:labels?|prescribing information)\b)")


class Named(NamedTuple):
    words: str
    documents: list[int]
    start: int
    end: int


def sources_named(snapshot: Snapshot, question: str, documents: Collection[int]) -> list[Named]:
    """In the question's order. Names that stand together, as in "NICE NG28", narrow each other."""
    found: list[Named] = []
    for named in sorted(_names(snapshot, question, documents), key=lambda each: each.start):
        last = found[-1] if found else None
        if last and _TOGETHER.fullmatch(question[last.end : named.start]):
            both = [n for n in named.documents if n in last.documents] or last.documents
            found[-1] = Named(last.words, both, last.start, named.end)
        elif all(named.documents != each.documents for each in found):
            found.append(named)
    return found


def _names(snapshot: Snapshot, question: str, documents: Collection[int]) -> Iterator[Named]:
    entries = [e for e in snapshot.catalog.by_name.values() if e.id in documents and not e.is_row]
    mentions = snapshot.knowledge.mentions_in(question)
    mentioned = set(publishers_named(question))
    for match in _NAME.finditer(question):
        name = match[0]
        is_entity = overlaps(match.span(), ((m.start, m.end) for m in mentions))
        publishers = mentioned & set(publishers_named(f"{name} guideline"))
        publishers |= {"FDA"} if _A_LABEL.match(question, match.start()) else set()
        own = [e.id for e in entries if e.publisher in publishers] or [
            e.id for e in entries if publishers and publishers & set(publishers_named(e.title))
        ]
        if not (own or is_entity or name.lower() in STOP_WORDS):
            own = [e.id for e in entries if _is_called(e, name)]
        yield from [Named(name, own, *match.span())] * bool(own)
    for drug in mentions:
        if drug.type == "drug" and _ITS_LABEL.match(question, drug.end):
            labels = labels_of(snapshot, drug.entity, frozenset(documents))
            yield from [Named(f"the {drug.text} label", labels, drug.start, drug.end)] * bool(
                labels
            )


def _is_called(entry: Entry, name: str) -> bool:
    wanted = name.lower().replace(" ", "")
    printed = re.findall(r"[a-z]+\d*", f"{entry.name} {entry.publisher}".lower())
    if wanted[-1].isdigit():
        return wanted in printed or wanted in entry.title.lower().replace(" ", "")
    return any(word[:_SAME_NAME] == wanted[:_SAME_NAME] for word in printed)


def likeliest(snapshot: Snapshot, topic: str, documents: Sequence[int]) -> int:
    """The one whose best passages have most of the topic's words."""
    index = snapshot.index
    scores = index.lexical.scores(parse_query(snapshot, topic).term_weights)
    return max(documents, key=lambda n: float(np.sort(scores[index.mask([n])])[-3:].sum()))


def editions_meant(
    snapshot: Snapshot, question: str, topic: str, documents: Collection[int]
) -> tuple[int, int] | None:
    """The older and the newer: of the years that it names, and on one subject."""
    catalog = snapshot.catalog
    named = {n for source in sources_named(snapshot, question, documents) for n in source.documents}
    entries = [catalog.by_id[n] for n in documents if catalog.by_id[n].year]
    years = sorted(set(map(int, YEAR.findall(question))))
    if years[1:]:
        pairs = list(product(*([e for e in entries if e.year == y] for y in (years[0], years[-1]))))
    else:
        pairs = [
            (old, new)
            for old in entries
            if (new := catalog.by_name.get(catalog.newer.get(old.name, ""))) and new.id in documents
            if not years or years[0] in (old.year, new.year)
        ]
    query = parse_query(snapshot, topic or question)
    covered = Coverage(snapshot.index, query.aspects).whole
    best = {
        e.id: float(covered[snapshot.index.mask([e.id])].max(initial=0)) for p in pairs for e in p
    }

    def fit(pair: Sequence[Entry]) -> float:
        old, new = (set(terms(f"{YEAR.sub('', e.name)} {e.title}")) for e in pair)
        alike = len(old & new) / len(old | new) + (pair[0].publisher == pair[1].publisher) / 2
        return alike + sum(best[e.id] + (e.id in named) for e in pair)

    chosen = max(
        (p for p in pairs if not named or named & {e.id for e in p}), key=fit, default=None
    )
    return (chosen[0].id, chosen[1].id) if chosen else None
