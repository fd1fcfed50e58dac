"""Chooses whole units of the best passages, within the length of an answer."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from guidegraph.graph.reasoners.extractive.candidate import Candidate, Unit
from guidegraph.graph.reasoners.extractive.ranking import excluded_by, weigh_units
from guidegraph.kg.excerpts import depth, footnotes, lead_ins
from guidegraph.kg.text import word_count

_LEANS_BACK = re.compile(r"(?:It|Its|They|Their|This|These|Those|Such|However|If (?:so|not))\b")
_QUALIFIES = re.compile(
    r"(?:However|But|Do not|Avoid|Except|Unless|Only|Otherwise|Caution|Note|\(?[IV]+[+-]*, )\b"
)
LABEL_WORDS = 13  # a quote's source and heading
_WHOLE_PIECE_WORDS = 150
_SAME_WORDS = 0.7
_ECHOES_AMONG, _MOST_ECHOES = 10, 2


class Length(NamedTuple):
    """How much to quote. These set the length of an answer; they rank nothing."""

    words: int  # in all
    first: int  # of the best passage
    other: int  # of each further one
    least_probability: float  # of a further one


SHORT = Length(words=185, first=95, other=42, least_probability=0.028)
LONG = Length(words=225, first=80, other=38, least_probability=0.008)
STEP = Length(words=110, first=50, other=30, least_probability=0.1)

Quoted = dict[Candidate, list[Unit]]


def choose(ranked: Sequence[Candidate], length: Length, start: Quoted | None = None) -> Quoted:
    """The best, and each further one that may be meant, adds something and lacks nothing more."""
    chosen, best = dict(start or {}), ranked[0]

    def room() -> int:
        return length.words - sum(cost(*pair) for pair in chosen.items())

    if all(best.key != other.key for other in chosen):
        chosen[best] = excerpt(best, length.first, whole=min(_WHOLE_PIECE_WORDS, room()))
    for candidate in ranked:
        candidate.echoes = []
    for candidate in ranked[1:_ECHOES_AMONG]:
        if candidate not in chosen and _may_stand_beside(candidate, best, chosen):
            units = excerpt(candidate, length.other, whole=2 * length.other)
            # Another publisher may disagree, so its answer is shown on less.
            is_new = all(
                other.evidence.publisher != candidate.evidence.publisher for other in chosen
            )
            is_likely = candidate.probability >= length.least_probability / (2 if is_new else 1)
            if original := _repeated(candidate, chosen):
                original.echoes = [*original.echoes, candidate.quote(units)][:_MOST_ECHOES]
            elif is_likely and cost(candidate, units) <= room():
                chosen[candidate] = units
    for candidate, units in chosen.items():  # what room is left makes pieces whole again
        whole = list(weigh_units(candidate))
        if _is_one_piece(candidate) and cost(candidate, whole) - cost(candidate, units) <= room():
            chosen[candidate] = list({*units, *whole})
    return chosen


def cost(candidate: Candidate, units: Sequence[Unit]) -> int:
    notes = word_count(" ".join(footnotes(candidate.passage)))
    bullets = len(units) * (candidate.passage.kind == "list")
    return LABEL_WORDS + notes + bullets + sum(unit.words for unit in units)


def excerpt(candidate: Candidate, room: int, whole: int) -> list[Unit]:
    """About `room` words; or up to `whole`, to keep a recommendation or a list in one piece."""
    weighed = weigh_units(candidate)
    size = sum(unit.words + 1 for unit in weighed)
    if size <= room or (_is_one_piece(candidate) and size <= whole):
        return list(weighed)
    chosen: set[Unit] = set()
    for unit in weighed:
        grown = chosen | (with_its_conditions(candidate, unit) & weighed.keys())
        words = sum(part.words for part in grown)
        warns = unit.statement.warns and unit.factors("fits")
        if (
            not chosen
            or words <= room
            or ((unit.exact_fits or warns) and words <= _WHOLE_PIECE_WORDS)
        ):
            chosen = grown
    return list(chosen)


def _is_one_piece(candidate: Candidate) -> bool:
    """A recommendation, a list under its lead-in or a table row can mislead when it is cut."""
    return candidate.passage.is_numbered or any(unit.statement.lead_in for unit in candidate.units)


def with_its_conditions(candidate: Candidate, unit: Unit) -> set[Unit]:
    """What it hangs from, what hangs from it, and the sentences that it cannot be read without."""
    passage, units = candidate.passage, candidate.units
    place, spans = units.index(unit), [each.span for each in units]
    needed = {unit, *(units[spans.index(span)] for span in lead_ins(passage, spans, unit.span))}
    if passage.text[slice(*unit.span)].endswith((":", "：")):
        for later in units[place + 1 :]:
            if depth(passage, later.span) <= depth(passage, unit.span):
                break
            needed.add(later)
    if place and _LEANS_BACK.match(passage.text, unit.span[0]):
        needed.add(units[place - 1])
    if place + 1 < len(units) and _QUALIFIES.match(passage.text, spans[place + 1][0]):
        needed.add(units[place + 1])
    return needed


def _may_stand_beside(candidate: Candidate, best: Candidate, chosen: Quoted) -> bool:
    has_fit = any(unit.exact_fits for units in chosen.values() for unit in units)
    return (
        all(candidate.key != other.key for other in chosen)
        and candidate.gaps.keys() <= best.gaps.keys()
        and candidate.evidence.edition in ("current", best.evidence.edition)
        and not (has_fit and excluded_by(candidate))
    )


def _repeated(candidate: Candidate, chosen: Quoted) -> Candidate | None:
    """The quote that already says what its likeliest unit does, of the same drugs and figures."""
    own = next(iter(weigh_units(candidate)))
    for other, units in chosen.items():
        is_same_source = other.evidence.publisher == candidate.evidence.publisher
        said = set().union(*(unit.terms for unit in units))
        for unit in units if is_same_source and own.terms else ():
            shared = len(own.terms & unit.terms) / len(own.terms | unit.terms)
            is_alike = own.terms <= said if candidate.passage.cells else shared >= _SAME_WORDS
            if is_alike and own.statement.particulars == unit.statement.particulars:
                return other
        if own.terms and any(own.terms == unit.terms for unit in units):
            return other
    return None
