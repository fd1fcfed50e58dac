"""Chooses the sentences, list items or cells of a passage that answer a query."""

import re

from guidegraph.graph.excerpts import depth, lead_ins
from guidegraph.graph.reasoners.extractive.doses import asks_dose
from guidegraph.graph.reasoners.extractive.expectations import has_figure
from guidegraph.graph.reasoners.extractive.judging import Judged, statements
from guidegraph.graph.reasoners.extractive.ranges import range_fit
from guidegraph.graph.state import Range
from guidegraph.kg.passages import Passage
from guidegraph.kg.search.query import Query
from guidegraph.kg.text import terms, word_count

_LEANS_BACK = re.compile(r"(?:It|Its|They|Their|This|These|Those|Such|However|If (?:so|not))\b")
_QUALIFIES = re.compile(
    r"(?:However|But|Do not|Avoid|Except|Unless|Only|Otherwise|Caution|Note|\(?[IV]+[+-]*, )\b"
)
_WHOLE_LIST = 1.8  # times the room: a list, or a scale of doses, can mislead when cut


def excerpt(query: Query, judged: Judged, room: int) -> list[Range]:
    """About `room` words. The best unit, and whatever governs or qualifies it, come regardless."""
    passage = judged.passage
    units = list(statements(passage))
    size = {unit: word_count(passage.text[slice(*unit)]) for unit in units}
    is_list = passage.kind == "list" or (asks_dose(query) and not passage.cells)
    if sum(size.values()) <= room * (_WHOLE_LIST if is_list else 1.15):
        return units
    worth = {unit: _worth(query, judged, unit) for unit in units}
    best = max(units, key=lambda unit: worth[unit])
    chosen = with_its_conditions(passage, units, best)
    for unit in units:  # the neighbouring ranges, without the patient's own, would mislead
        if range_fit(query, passage.text[slice(*unit)]) > 0:
            chosen |= with_its_conditions(passage, units, unit)

    def appeal(unit: Range) -> float:
        distance = units.index(unit) - units.index(best)
        return worth[unit] + (0.3 if distance > 0 else 0.15) / max(abs(distance), 1)

    for unit in sorted(units, key=appeal, reverse=True):
        grown = chosen | with_its_conditions(passage, units, unit)
        if sum(size[part] for part in grown) <= room:
            chosen = grown
    return sorted(chosen)


def _worth(query: Query, judged: Judged, unit: Range) -> float:
    text, reading = judged.passage.text[slice(*unit)], judged.reading
    own = query.coverage(set(terms(text)))
    new = query.coverage(judged.setting.union(terms(text))) - query.coverage(judged.setting)
    pointed_at = reading is not None and reading.start < unit[1] and reading.end > unit[0]
    trust = 0.0 if reading is None else 0.45 if reading.margin > 0 else 0.15
    return 0.5 * own + new + trust * pointed_at + 0.25 * has_figure(query, text)


def with_its_conditions(passage: Passage, units: list[Range], unit: Range) -> set[Range]:
    place, needed = units.index(unit), {unit}
    if passage.cells:
        return {units[0], unit}  # the first cell says what the row is about
    needed.update(lead_ins(passage, units, unit))
    if passage.text[slice(*unit)].endswith((":", "：")):  # and those that hang from it
        for later in units[place + 1 :]:
            if depth(passage, later) <= depth(passage, unit):
                break
            needed.add(later)
    if place and _LEANS_BACK.match(passage.text, unit[0]):
        needed.add(units[place - 1])
    if place + 1 < len(units) and _QUALIFIES.match(passage.text, units[place + 1][0]):
        needed.add(units[place + 1])
    return needed
