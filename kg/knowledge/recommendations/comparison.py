"""What several sources recommend on one topic, side by side."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from heapq import nlargest
from itertools import combinations, takewhile

import numpy as np

from guidegraph.kg.clinical.assertion import strengths
from guidegraph.kg.clinical.tokens import Token, read_tokens
from guidegraph.kg.clinical.warnings import TOGETHER
from guidegraph.kg.encoders.models import Floats
from guidegraph.kg.excerpts import Range, overlaps
from guidegraph.kg.knowledge.recommendations.differences import is_of_a_dose
from guidegraph.kg.knowledge.recommendations.finding import is_aside, recommendations_of
from guidegraph.kg.knowledge.recommendations.records import Aspect, Mark, Position, Recommendation
from guidegraph.kg.knowledge.recommendations.statements import DATE_TAG, Said, sentences_of
from guidegraph.kg.knowledge.recommendations.topics import (
    Match,
    documents_near,
    match_topic,
    on_topic,
)
from guidegraph.kg.records import Key
from guidegraph.kg.search.query import Query, parse_query
from guidegraph.kg.search.signals import Coverage
from guidegraph.kg.snapshot import Snapshot
from guidegraph.kg.text import terms, word_count

Sources = Mapping[str, Sequence[int]]  # each one's name, and its documents

_MOST_SHOWN = 8
_MOST_REMARKS = 2
_MOST = 0.6  # of the topic's words
_FEW_WORDS = 4
_COMPARED = 3  # of each source, for conflicts
_PASSAGES_READ = 40
_DOCUMENTS_READ = 12  # of each source, which may have thousands
_FIRMNESS = {"offer", "consider", "considered", "should", "must", "may", "suggests", "recommends"}
_NEGATIONS = {"not", "never", "avoid", "against", "contraindicated"}


def sources_among(snapshot: Snapshot, documents: Collection[int], *, each_apart: bool) -> Sources:
    """By publisher, less older editions; or each document by itself, whatever its edition."""
    catalog, sources = snapshot.catalog, defaultdict[str, list[int]](list)
    entries = [entry for entry in catalog.by_name.values() if entry.id in documents]
    shelves = Counter(entry.publisher for entry in entries)
    for entry in entries:
        if each_apart and not (entry.publisher and shelves[entry.publisher] == 1):
            issued = " ".join(str(part) for part in (entry.publisher, entry.year) if part)
            name = f"{entry.title} ({issued})" if issued else entry.title
            sources[entry.name if name in sources else name].append(entry.id)
        elif each_apart or catalog.edition(entry) == "current":
            sources[entry.publisher or entry.title].append(entry.id)
    return sources


def compare(snapshot: Snapshot, topic: str, sources: Sources) -> list[Position]:
    """The closest first, and the silent last."""
    query = parse_query(snapshot, topic)
    near = documents_near(snapshot, query, [n for each in sources.values() for n in each])
    read = {name: _closest(documents, near) for name, documents in sources.items()}
    words = Coverage(snapshot.index, query.aspects).whole if near else np.zeros(0, np.float32)
    matched = {name: _matches(snapshot, query, own, words) for name, own in read.items() if own}
    closeness = {name: max((m.score for m in each), default=0) for name, each in matched.items()}
    positions, leading = [], dict[str, list[Said]]()
    for name, documents in sources.items():
        matches = on_topic(matched.get(name, []), max(closeness.values(), default=0))
        advice = [match.said for match in matches if match.said.is_advice][:_MOST_SHOWN]
        remarks = [m.said for m in takewhile(lambda m: not m.said.is_advice, matches)]
        # Silence is a claim, so what merely seems relevant is shown rather than that.
        near_misses = (
            m.said for m in matched.get(name, []) if m.seems_relevant or m.share >= _MOST
        )
        remarks = remarks if matches else list(near_misses)[:1]
        leading[name] = advice[:_COMPARED]
        entries = [snapshot.catalog.by_id[document] for document in documents]
        cited = {said.key[0] for said in (*advice, *remarks[:_MOST_REMARKS])}
        positions.append(
            Position(
                source=name,
                publisher=entries[0].publisher,
                documents=[entry.name for entry in entries if entry.id in cited or not cited],
                recommendations=[said.record(snapshot) for said in advice],
                remarks=[said.record(snapshot) for said in remarks[:_MOST_REMARKS]],
                silent=not cited,
                conflicts=[],
            )
        )
    speaking = [position for position in positions if not position.silent]
    for one, other in combinations(speaking, 2):
        pairs = ((a, b) for a in leading[one.source] for b in leading[other.source])
        if any(are_in_conflict(snapshot, *pair) for pair in pairs):
            one.conflicts.append(other.source)
            other.conflicts.append(one.source)
    _mark(speaking)
    return sorted(positions, key=lambda p: (p.silent, -closeness.get(p.source, 0) * (not p.silent)))


def _closest(documents: Sequence[int], near: Mapping[int, float]) -> list[int]:
    """In the order given."""
    best = nlargest(_DOCUMENTS_READ, (n for n in documents if n in near), key=near.__getitem__)
    return [n for n in documents if n in best]


def _matches(
    snapshot: Snapshot, query: Query, documents: Sequence[int], words: Floats
) -> list[Match]:
    """Among its recommendations, and the other sentences of the passages with most of the words."""
    advice = [said for document in documents for said in recommendations_of(snapshot, document)]
    taken = defaultdict[Key, list[Range]](list)
    for part in (part for said in advice for part in said.parts):
        taken[part.key] += part.ranges
    allowed = snapshot.index.mask(documents) & (words > 0)
    others = (
        Said([part], is_advice=False)
        for key, passage in snapshot.passages(
            snapshot.index.best(words, allowed, _PASSAGES_READ)
        ).items()
        if not is_aside(passage)
        for part in sentences_of(key, passage)
        if not overlaps(part.ranges[-1], taken[key])
    )
    remarks = [said for said in others if word_count(said.text) > 4]
    matches = [*match_topic(snapshot, query, advice), *match_topic(snapshot, query, remarks)]
    return sorted(matches, key=lambda match: -match.score)


def are_in_conflict(snapshot: Snapshot, one: Said, other: Said) -> bool:
    """Only for the same patients and the same thing: for against against, or another figure."""
    (patients, drugs, figures), (theirs, their_drugs, their_figures) = (
        _terms_of(snapshot, said) for said in (one, other)
    )
    if patients != theirs or "neither" in (one.direction, other.direction):
        return False
    if one.direction != other.direction:
        is_joint = any(TOGETHER.search(said.text.lower()) for said in (one, other))
        is_plain = len(drugs) == 1 and not (figures or their_figures or is_joint)
        # "Do not use it under a bandage" is no advice against using it.
        barring, advising = (one, other) if one.direction == "against" else (other, one)
        provisos = _content(barring) - _content(advising)
        return is_plain and drugs == their_drugs and len(provisos) <= _FEW_WORDS
    shared = figures.keys() & their_figures.keys()
    return (
        one.direction == "for"
        and all(_has_one_figure(said, shared) for said in (one, other))
        and drugs == their_drugs
        and _aims(one) == _aims(other)
        and bool(drugs or _aims(one))
        and any(not figures[facet] & their_figures[facet] for facet in shared)
    )


def _content(said: Said) -> set[str]:
    return set(terms(DATE_TAG.sub("", said.text)))


def _has_one_figure(said: Said, units: Set[str]) -> bool:
    """Of several in one unit, it is not known which is the advice."""
    counts = Counter(quantity.unit for quantity in said.statement.quantities)
    return all(counts[unit] == 1 for unit in units)


def _aims(said: Said) -> bool:
    """A target is not a threshold for treating, though both are a blood pressure."""
    return bool(said.statement.keys & {"target", "goal", "aim"})


def _terms_of(snapshot: Snapshot, said: Said) -> tuple[set[object], set[str], dict[str, set[str]]]:
    """Whom it is for, its drugs, and its other figures by their kind."""
    statement, knowledge = said.statement, snapshot.knowledge
    title = snapshot.catalog.by_id[said.key[0]].title
    mentions = knowledge.mentions_in(said.text, said.key[0])
    diseases = {m.entity for m in mentions if m.type == "disease"} or {
        m.entity for m in knowledge.mentions_in(title, -1) if m.type == "disease"
    }
    limits = [m for m in statement.measurements if m.measure in ("age", "weight", "eGFR")]
    patients: set[object] = {*diseases, *(statement.groups - {"adults"})}
    patients |= {(m.measure, m.low, m.high) for m in limits}
    patients |= {t.key for t in statement.tokens if t.kind == "group" and t.key != "adults"}
    patients |= statement.keys & {"primari", "secondari", "risk", "resist", "ambulatori", "home"}
    figures = defaultdict[str, set[str]](set)
    for token in statement.tokens:
        if (
            token.quantity
            and token.quantity.unit not in ("", "time")
            and not token.quantity.optional
        ):
            figures[token.quantity.unit] |= {f"{value:g}" for value in token.quantity.values}
    drugs = {m.entity for m in mentions if m.type == "drug" and not knowledge.is_broad(m.entity)}
    return patients, drugs, figures


def _mark(positions: Sequence[Position]) -> None:
    """Each number, drug, strength and direction that some other source does not have."""
    shown = [[*position.recommendations, *position.remarks] for position in positions]
    tokens = [[read_tokens(each.text) for each in own] for own in shown]
    keys = [{token.key for each in own for token in each} for own in tokens]
    firmness = [frozenset(strengths(own[0])) for own in tokens]
    directions = {own[0].direction for own in shown}
    for own, read in zip(shown, tokens, strict=True):
        for each, its in zip(own, read, strict=True):
            differing = _differing(each, its, keys, len(set(firmness)) > 1, len(directions) > 1)
            each.marks = list(differing)


def _differing(
    said: Recommendation,
    tokens: Sequence[Token],
    keys: Sequence[set[str]],
    in_strength: bool,
    in_direction: bool,
) -> Iterator[Mark]:
    for token in tokens:
        aspect: Aspect | None = None
        is_shared = all(token.key in others for others in keys)
        if DATE_TAG.match(said.text, max(said.text.rfind("[", 0, token.start), 0)):
            return
        if token.quantity and token.quantity.unit and not (is_shared or token.quantity.optional):
            aspect = "dose" if is_of_a_dose(token.quantity.unit) else "threshold"
        elif token.kind in ("drug", "class") and not is_shared:
            aspect = "drug"
        elif in_strength and token.text in _FIRMNESS:
            aspect = "strength"
        elif in_direction and said.direction == "against" and token.text in _NEGATIONS:
            aspect = "direction"
        if aspect:
            yield Mark(start=token.start, end=token.start + len(token.text), aspect=aspect)
