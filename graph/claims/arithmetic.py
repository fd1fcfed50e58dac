"""Redoes the sums that a sentence shows, and those that it only implies."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

from guidegraph.kg.clinical.quantities import Quantity, find_quantities

_NUMBER = r"\d+(?:\.\d+)?"
_OPERAND = rf"{_NUMBER}(?: ?%|(?: ?(?!x\b)[^\W\d_]+2?(?:/(?:{_NUMBER} ?)?[^\W\d_]+2?)*){{1,3}}+)?"
_OPERATOR = r"(?: ?[×*÷+] ?| [x/-] |(?<=\d)x(?=\d)| of )"
_EQUATION = re.compile(
    rf"(?<![\d.])(?P<left>\(?{_OPERAND}\)?(?:{_OPERATOR}\(?{_OPERAND}\)?){{1,6}}) ?"
    rf"(?P<sign>[=≈]) ?(?P<about>(?:about|approximately|roughly|~) ?)?(?=(?P<result>{_OPERAND}))"
)
_PART = re.compile(rf"(?P<operand>{_OPERAND})|(?P<sign>{_OPERATOR}|[()])")
_SIGNS = {"×": "*", "x": "*", "of": "*", "÷": "/"}
# Counts of doses and days, and the factors between units, need no source.
_CONSTANTS = {*range(1, 8), 12, 24, 60, 100, 1000, 2.2}
_ROUNDING = 0.05  # the most that a rounded result may be out by
_MOST_GIVEN = 12
_SCALED = ("mg", "ml")


class Sum(NamedTuple):
    text: str
    start: int
    end: int  # of its result
    operands: list[tuple[int, int]]  # the places of those that need a source
    result: tuple[int, int]
    is_right: bool


def shown_sums(text: str, known: Sequence[Quantity]) -> Iterator[Sum]:
    """Each "15 mg/kg × 20 kg = 300 mg" of lower-case text. A bare figure has its known unit."""
    for found in _EQUATION.finditer(text):
        parts = list(_PART.finditer(text, *found.span("left")))
        operands = [part for part in parts if part["operand"]]
        signs = [part["sign"] and _SIGNS.get(part[0].strip(), part[0].strip()) for part in parts]
        written, (result, scale) = _figure(found["result"]), _reading(found["result"])
        decimals = len(re.findall(_NUMBER, found["result"])[0].partition(".")[2])
        slack = _ROUNDING * result
        if found["sign"] == "=" and not found["about"]:
            slack = min(slack, 0.5 * 10**-decimals * scale)
        readings = [_readings(part[0], known) for part in operands]
        values = [_evaluate(signs, each) for each in product(*readings)]
        if any(_figure(part[0]) == 1000 for part in operands):  # it converts units by itself
            values.append(_evaluate(signs, [_figure(part[0]) for part in operands]) * scale)
        # A result that does not follow from figures in the same units is not merely misread.
        is_right = any(abs(value - result) <= slack + 1e-9 * written for value in values)
        sourced = [part.span() for part in operands if not _is_constant(part[0])]
        whole = text[found.start() : found.end("result")]
        yield Sum(
            whole, found.start(), found.end("result"), sourced, found.span("result"), is_right
        )


def implied_amounts(known: Sequence[Quantity]) -> set[tuple[str, float]]:
    """The units and values that a step or two of dosing arithmetic makes of these."""

    def given(*units: str) -> list[float]:
        return [value for q in known if q.unit in units for value in q.values if value][
            :_MOST_GIVEN
        ]

    def added(unit: str) -> set[float]:
        pairs = list(combinations(given(unit), 2))
        return {*(a + b for a, b in pairs), *(abs(a - b) for a, b in pairs), sum(given(unit))}

    weights = [*given("kg"), *(mg / 1e6 for mg in given("mg") if mg >= 4e5)]  # or in grams
    areas = [mm / 1000 for mm in given("mm") if 200 <= mm <= 3000]  # "1.8 m2" reads as metres
    counts = {24 / hours for hours in given("every") if hours < 24}
    counts |= {168 / hours for hours in given("every") if 24 < hours < 168}
    counts |= {count for count in given("", "times", "tablet") if count in range(2, 9)}
    factors = {1, *counts, *(1 / count for count in counts)}
    factors |= {part for share in given("%") for part in (share / 100, 1 - share / 100)}
    amounts = {("%", 100 - share) for share in given("%")} | {("time", t) for t in added("time")}
    for unit in ("mg", "units", "ml", "mmol"):
        per_kg = {*given(f"{unit}/kg"), *(dose / kg for dose in given(unit) for kg in weights)}
        doses = {rate * kg for rate in given(f"{unit}/kg") for kg in weights}
        doses |= {*given(unit), *(rate * m2 for rate in given(f"{unit}/m2") for m2 in areas)}
        amounts |= {(unit, dose * factor) for dose in doses for factor in factors}
        amounts |= {(f"{unit}/kg", rate * factor) for rate in per_kg for factor in factors}
        # Among many figures, nearly any amount is the sum of some two.
        amounts |= {(unit, total) for total in added(unit) if len(given(unit)) == 2}
    return amounts


def _figure(operand: str) -> float:
    return float(re.findall(_NUMBER, operand)[0])


def _reading(operand: str) -> tuple[float, float]:
    """Its value, with a mass in milligrams and a volume in millilitres, and its unit's size."""
    found = find_quantities(operand)
    scale = found[0].scale if found and found[0].unit.partition("/")[0] in _SCALED else 1
    return _figure(operand) * scale, scale


def _readings(operand: str, known: Sequence[Quantity]) -> set[float]:
    value, figures = _reading(operand)[0], re.findall(rf"(?<![a-z]){_NUMBER}", operand)
    if len(figures) > 1:  # a strength, as in "250 mg/5 ml"
        return {value / float(figures[1])} if float(figures[1]) else set()
    if operand.endswith("%"):
        return {value / 100, value}
    scaled = (q for q in known if operand[-1].isdigit() and q.unit.partition("/")[0] in _SCALED)
    return {v for q in scaled for v in q.values if math.isclose(v / q.scale, value)} or {value}


def _is_constant(operand: str) -> bool:
    units = (found.unit.partition("/")[0] for found in find_quantities(operand))
    return _figure(operand) in _CONSTANTS and not {*_SCALED, "kg", "units", "%"}.intersection(units)


def _evaluate(signs: Sequence[str | None], values: Sequence[float]) -> float:
    """`signs` has None in the place of each value. A bracket without a partner is ignored."""
    rest, outer = iter(values), list[tuple[list[float], str]]()
    terms, sign = list[float](), "+"
    for part in [*signs, *")" * len(signs)]:
        if part == "(":
            outer.append((terms, sign))
            terms, sign = [], "+"
        elif part in ("+", "-", "*", "/"):
            sign = part
        elif part is None or outer:
            value = next(rest) if part is None else sum(terms)
            terms, sign = (terms, sign) if part is None else outer.pop()
            if sign in "+-":
                terms.append(value if sign == "+" else -value)
            else:
                terms[-1] *= value if sign == "*" else 1 / value if value else math.nan
    return sum(terms)
