"""How well a passage answers a sub-query, and whether it answers it at all."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from guidegraph.graph.excerpts import depth, footnotes, units
from guidegraph.graph.reasoners.extractive.doses import indicated_terms, is_for_unasked_case
from guidegraph.graph.reasoners.extractive.expectations import has_figure, mismatch
from guidegraph.graph.reasoners.extractive.ranges import range_fit
from guidegraph.graph.state import Quote, Range
from guidegraph.graph.work import Work
from guidegraph.kg.encoders.models import Reading, SpanReader
from guidegraph.kg.passages import Passage
from guidegraph.kg.records import Evidence
from guidegraph.kg.search.query import Query
from guidegraph.kg.text import terms

_CONSIDERED, _READ = 14, 5
_REACH, _REACH_OF_ANOTHER_PUBLISHER = 3.5, 7.0  # in score, behind the best
_RECOMMENDATION = re.compile(r"\d+\.\d+\.\d+ ")
_UNREAD_MARGIN = -10.0

# What each signal adds to the search's score.
_FOCUS, _READER, _FIGURE, _NUMBERED, _MISMATCH = 4.5, 0.15, 0.8, 0.8, -6.0
_IN_RANGE, _UNASKED_CASE = 1.3, -3.0
_USUAL_LEAD = 2.0


@dataclass
class Judged:
    evidence: Evidence
    passage: Passage
    setting: set[str]  # the terms of its title and headings
    coverage: float  # of the query, by all of it
    focus: float  # the same, by its best sentence
    mismatch: str  # why it cannot be the answer, however well it matches
    score: float
    reading: Reading | None = None  # with offsets into the passage

    def quote(self, ranges: list[Range]) -> Quote:
        key, score = self.evidence.key, self.evidence.score
        return Quote(key=key, ranges=ranges, score=score, reading=self.reading)


def judge(work: Work, query: Query, candidates: Sequence[Evidence]) -> list[Judged]:
    """Best first. The reader is slow, so it reads only those that lead without it."""
    unique = {item.key: item for item in sorted(candidates, key=lambda item: item.score)}
    leading = sorted(unique.values(), key=lambda item: -item.score)[:_CONSIDERED]
    passages = work.passages(item.key for item in leading)
    judged = [by_words(work, query, e, passages[e.key]) for e in leading if e.key in passages]
    _favour_usual_dose(query, judged)
    judged.sort(key=lambda each: -each.score)
    if work.options.rerank and query.is_english:
        entries = work.snapshot.catalog.by_id
        _read(
            work,
            query,
            [j for j in _to_read(judged) if entries[j.evidence.key[0]].language == "en"],
        )
        for each in judged:
            margin = each.reading.margin if each.reading else _UNREAD_MARGIN
            each.score += _READER * max(margin, _UNREAD_MARGIN)
    return sorted(judged, key=lambda each: -each.score)


def judged_before(work: Work, query: Query, quotes: Sequence[Quote]) -> list[Judged]:
    """What `judge` made of them, from the little that state keeps."""
    judged = []
    passages = work.passages(quote.key for quote in quotes)
    for quote in (quote for quote in quotes if quote.key in passages):
        passage = passages[quote.key]
        evidence = work.snapshot.evidence(quote.key, passage, passage.page, quote.score)
        judged.append(by_words(work, query, evidence, passage))
        judged[-1].reading = Reading(*quote.reading) if quote.reading else None
    return judged


def statements(passage: Passage) -> dict[Range, str]:
    """Each unit with the words that it needs: a list item's lead-in, or all of a cell's row."""
    found, lead_in = {}, ""
    for unit in units(passage):
        text = passage.text[slice(*unit)]
        if depth(passage, unit):
            found[unit] = f"{lead_in} {text}"
        else:
            found[unit], lead_in = passage.text if passage.cells else text, text
    return found


def by_words(work: Work, query: Query, evidence: Evidence, passage: Passage) -> Judged:
    setting = set(terms(f"{evidence.title} {passage.context}"))
    setting |= indicated_terms(work, query, evidence)
    present = setting.union(terms(" ".join([passage.text, *passage.notes])))
    stated = list(dict.fromkeys(statements(passage).values()))
    around = setting.union(terms(" ".join(footnotes(passage))))
    focus = max(query.coverage(around.union(terms(statement))) for statement in stated)
    fault = mismatch(work, query, evidence, setting, stated)
    score = (
        evidence.score
        + _FOCUS * focus
        + _FIGURE * has_figure(query, passage.text)
        + _IN_RANGE * range_fit(query, passage.text)
        + _NUMBERED * bool(_RECOMMENDATION.match(passage.text))
        + _UNASKED_CASE * is_for_unasked_case(query, evidence)
        + _MISMATCH * bool(fault)
    )
    return Judged(evidence, passage, setting, query.coverage(present), focus, fault, score)


def _favour_usual_dose(query: Query, judged: Sequence[Judged]) -> None:
    """Over a special case's, however well that one matches, if it covers as much of the query."""
    fit = sorted((each for each in judged if not each.mismatch), key=lambda each: -each.score)
    usual = next((each for each in fit if not is_for_unasked_case(query, each.evidence)), None)
    if usual and usual is not fit[0] and usual.focus >= fit[0].focus:
        usual.score = fit[0].score + _USUAL_LEAD


def _to_read(judged: Sequence[Judged]) -> list[Judged]:
    """The leaders, and the best from two more publishers, if they could still be quoted."""
    seen = {each.evidence.publisher for each in judged[:_READ]}
    rest = (each for each in reversed(judged[_READ:]) if not each.mismatch)
    others = {each.evidence.publisher: each for each in rest if each.evidence.publisher not in seen}
    rivals = [*judged[1:_READ], *sorted(others.values(), key=lambda each: -each.score)[:2]]

    def is_in_reach(each: Judged) -> bool:
        same = each.evidence.publisher == judged[0].evidence.publisher
        reach = _REACH if same else _REACH_OF_ANOTHER_PUBLISHER
        return not each.mismatch and judged[0].score - each.score <= reach

    return [*judged[:1], *filter(is_in_reach, rivals)]


def _read(work: Work, query: Query, judged: Sequence[Judged]) -> None:
    settings = work.library.settings
    openings = [f"{each.passage.context.split(' › ')[-1][:120]}: " for each in judged]
    pairs = [(query.brief, o + j.passage.text) for o, j in zip(openings, judged, strict=True)]
    readings = SpanReader.load(settings.reader, settings.models_dir).read(pairs) if pairs else []
    for each, opening, (start, end, margin) in zip(judged, openings, readings, strict=True):
        each.reading = Reading(max(start - len(opening), 0), max(end - len(opening), 0), margin)
