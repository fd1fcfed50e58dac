"""Whether a statement is for this patient."""

from collections.abc import Iterable, Sequence
from typing import Literal

from guidegraph.kg.clinical.groups import SPECIAL, YOUNG, find_groups
from guidegraph.kg.clinical.measures import MEASURES, Measurement
from guidegraph.kg.clinical.patient import Patient
from guidegraph.kg.clinical.statement import Statement, read_statement

# "outside" is exact: the patient's number is in none of the ranges that are stated for it.
# "conflicts" rests on words: the statement names only other people.
Verdict = Literal["fits", "outside", "conflicts", "silent"]

_AGE_GROUPS = MEASURES["age"]["groups"]
_SEXES = {"female": "women", "male": "men"}


def compare(patient: Patient, statement: Statement) -> dict[str, Verdict]:
    """A verdict for each of `Patient.factors`."""
    if not patient:
        return {}
    levels = _levels(statement)
    named = frozenset[str]().union(*(level.groups for level in levels))
    units = {value.measure: value.unit for value in patient.values}
    verdicts: dict[str, Verdict] = {
        measure: _by_ranges(measure, span, units.get(measure, ""), levels)
        for measure, span in patient.spans.items()
    }
    if verdicts.get("age") == "silent":
        verdicts["age"] = _by_age_group(patient.spans["age"], levels)
    if patient.sex:
        sexes = statement.groups & set(_SEXES.values())
        verdicts["sex"] = "fits" if _SEXES[patient.sex] in sexes else "conflicts"
        verdicts["sex"] = verdicts["sex"] if sexes else "silent"
    verdicts |= {group: "fits" if group in named else "silent" for group in patient.groups}
    if patient.kidney_impairment and "eGFR" in verdicts:
        if verdicts["eGFR"] == "silent" and "kidney impairment" in statement.groups:
            verdicts["eGFR"] = _by_severity(patient.spans["eGFR"], statement)
        if verdicts["eGFR"] != "silent":
            verdicts["kidney impairment"] = verdicts["eGFR"]
    return verdicts


def measures_stated(statement: Statement) -> set[str]:
    """Those for which it, or a heading over it, gives a value or a range."""
    return {found.measure for level in _levels(statement) for found in level.measurements}


def together(comparisons: Iterable[dict[str, Verdict]]) -> dict[str, Verdict]:
    """Of several branches, one that fits is enough."""
    order: list[Verdict] = ["silent", "conflicts", "outside", "fits"]
    verdicts: dict[str, Verdict] = {}
    for comparison in comparisons:
        for factor, verdict in comparison.items():
            verdicts[factor] = max(verdict, verdicts.get(factor, "silent"), key=order.index)
    return verdicts


def other_groups(patient: Patient, label: str) -> set[str]:
    """The special groups that a heading or lead-in is for, and that the patient is not in."""
    named = find_groups(label)
    others = set(named & SPECIAL) - patient.groups
    if named & YOUNG and not ("adults" in named or patient.is_young):
        others.add("children")
    return others


def _levels(statement: Statement) -> list[Statement]:
    return [statement, *map(read_statement, reversed(statement.headings))]


def _by_ranges(
    measure: str, span: tuple[float, float], unit: str, levels: Sequence[Statement]
) -> Verdict:
    """Ranges side by side are branches. A lead-in's or a heading's limits all that is under it."""
    verdict: Verdict = "silent"
    for level in levels:
        stated = [m for m in level.measurements if m.measure == measure and _same_unit(m, unit)]
        for of_lead_in in (True, False):
            here = [m for m in stated if (m.start < len(level.lead_in)) == of_lead_in]
            if any(measurement.overlaps(*span) for measurement in here):
                verdict = "fits"
            elif any(measurement.is_range for measurement in here):
                return "outside"
    return verdict


def _same_unit(measurement: Measurement, unit: str) -> bool:
    return not (measurement.unit and unit) or measurement.unit == unit


def _by_severity(span: tuple[float, float], statement: Statement) -> Verdict:
    grades = MEASURES["eGFR"]["severity"]
    return _by_words(span, [grades[t.key] for t in statement.tokens if t.facet == "severity"])


def _by_words(span: tuple[float, float], ranges: Sequence[Sequence[float]]) -> Verdict:
    if not ranges:
        return "silent"
    return "fits" if any(low <= span[1] and span[0] < high for low, high in ranges) else "conflicts"


def _by_age_group(span: tuple[float, float], levels: Sequence[Statement]) -> Verdict:
    """The nearest words that name an age decide."""
    for level in levels:
        if ages := [_AGE_GROUPS[group] for group in level.groups if group in _AGE_GROUPS]:
            return _by_words(span, ages)
    return "silent"
