"""From ranked passages to the quotes of an answer."""

from collections.abc import Sequence

from guidegraph.graph.reasoners.extractive.candidate import Candidate, Inquiry, Unit
from guidegraph.graph.reasoners.extractive.quoting import (
    Length,
    Quoted,
    choose,
    with_its_conditions,
)
from guidegraph.graph.reasoners.extractive.warnings import find_warning, warnings_among
from guidegraph.graph.state import Quote
from guidegraph.kg.clinical.quantities import find_quantities
from guidegraph.kg.excerpts import Range

_MOST_BOLD_WORDS = 20
_DISCUSSION = {"rationale", "studies"}
_ADVICE_SHARE = 0.15  # of the discussion's probability; below it, the advice is on something else


def with_warning_first(
    inquiry: Inquiry, ranked: Sequence[Candidate], length: Length, documents: frozenset[int]
) -> Quoted:
    """One that is among the quotes moves up. Otherwise the library is searched for one."""
    quoted = _advice_first(inquiry, choose(ranked, length))
    for candidate, units in quoted.items():
        if warnings_among(candidate, units):
            return {candidate: units} | quoted
    if found := find_warning(inquiry, documents):
        candidate, unit = found
        known = next((each for each in quoted if each.key == candidate.key), None)
        if known is None:
            return choose(ranked, length, {candidate: list(with_its_conditions(candidate, unit))})
        added = with_its_conditions(known, known.units[candidate.units.index(unit)])
        quoted[known] = list({*quoted[known], *added})
        return {known: quoted[known]} | quoted
    return quoted


def _advice_first(inquiry: Inquiry, quoted: Quoted) -> Quoted:
    """A recommendation goes before its own document's account of why it was made."""
    best = next(iter(quoted))
    if best.roles.isdisjoint(_DISCUSSION) or inquiry.query.asks_about_studies:
        return quoted
    for candidate, units in quoted.items():
        if (
            candidate.key[0] == best.key[0]
            and candidate.roles.isdisjoint(_DISCUSSION)
            and candidate.probability >= _ADVICE_SHARE * best.probability
            and any(unit.statement.advises for unit in units)
        ):
            return {candidate: units} | quoted
    return quoted


def as_quotes(quoted: Quoted, answering: Candidate | None) -> list[Quote]:
    """With the words that answer marked, in the passage that is known to."""
    quotes: list[Quote] = []
    for candidate, units in quoted.items():
        for part in _warning_apart(candidate, units) if not quotes else [units]:
            quotes.append(candidate.quote(part))
            quotes[-1].bold = _answering_words(candidate, part) if candidate is answering else None
    return quotes


def _warning_apart(candidate: Candidate, units: list[Unit]) -> list[list[Unit]]:
    """A warning that applies goes ahead of the sentences that are printed before it."""
    warnings = warnings_among(candidate, units) if not candidate.passage.cells else []
    ahead = {part for unit in warnings for part in with_its_conditions(candidate, unit)} & {*units}
    rest = [unit for unit in units if unit not in ahead]
    if not (ahead and rest) or min(u.span for u in rest) > min(u.span for u in warnings):
        return [units]
    hung = {part for unit in rest for part in with_its_conditions(candidate, unit)} - {*warnings}
    return [list(ahead), list(hung & {*units})]


def _answering_words(candidate: Candidate, units: Sequence[Unit]) -> Range | None:
    """The reader's span, widened so that a figure keeps its bound, unit and frequency."""
    reading, text = candidate.reading, candidate.passage.text
    if not reading or reading.margin <= 0 or reading.start >= reading.end:
        return None
    unit = next(
        (u for u in units if u.span[0] <= reading.start and reading.end <= u.span[1] + 1), None
    )
    if unit is None or unit.factors("outside") or len(text.lower()) != len(text):
        return None
    start, end = reading.start, min(reading.end, unit.span[1])
    for quantity in find_quantities(text.lower().replace("²", "2").replace("–", "-")):
        if quantity.start <= end + 1 and quantity.end >= start:
            start, end = min(start, quantity.start), max(end, quantity.end)
    while start > unit.span[0] and not text[start - 1].isspace():
        start -= 1
    while end < unit.span[1] and not text[end].isspace():
        end += 1
    end = start + len(text[start:end].rstrip(".,;:"))
    return (start, end) if 0 < len(text[start:end].split()) <= _MOST_BOLD_WORDS else None
