"""What a quantity measures in a patient, and the range of values that it stands for."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from guidegraph.kg.clinical.quantities import Quantity
from guidegraph.kg.clinical.rules import read_rules, whole_words
from guidegraph.kg.text import STOP_WORDS, stem

MEASURES = read_rules("measures")
_NAMES = re.compile("|".join(f"({whole_words(rule).pattern})" for rule in MEASURES.values()))
_IMPLIED = {unit: name for name, rule in MEASURES.items() for unit in rule.get("implied", ())}

# What may stand between a measure's name and its number.
_LINK = re.compile(
    r"(?:[\s:=,+]|\([^()]{0,30}\)|\(|\b(?:of|is|was|are|has|at|to|now|still|only|just|about|around"
    r"|between|from|levels?|counts?|scores?|values?|readings?|range|later|today|came|back|remains?"
    r"|fall(?:s|en)?|fell|drop(?:s|ped)?|ris(?:es|en)|rose|down|up|an?)\b){0,12}+"
)
_WORD_BEFORE = re.compile(rf"(?<![\w-])([a-z][\w-]*+)(?={_LINK.pattern}$)")
_NAME_FOLLOWS = {
    "age": re.compile(r"[- ](?:olds?|of age)\b"),
    "gestation": re.compile(r"'?s? (?:of )?(?:gestation|pregnan|gone|along)"),
}
_AGE_INSIDE = re.compile(r"\b(?:aged?|old|older|younger)\b")
_PEOPLE_BEFORE = re.compile(
    r"\b(?:(?P<young>child(?:ren)?|infants?|babies|neonates?)|adults?|people|patients|persons|those"
    r"|individuals|adolescents|m[ae]n|wom[ae]n)(?: who are)?[ (:]+$"
)
_JOINS_RANGE = re.compile(r" ?(?:to|-|and|but|,|and up to)? ?")
_COUNTS_SOMETHING = re.compile(r" (?!cells|copies|per\b)([a-z]+)")
_NO_MEASUREMENT = {"time", "every", "mg", "mg/kg", "mg/m2", "units", "units/kg", "ml", "tablet"}
_REACH = 60  # characters
_CLOSE = 1e-4  # conversions round


@dataclass(frozen=True)
class Measurement:
    """A value, or a range of them, in the measure's own unit."""

    measure: str
    low: float
    high: float
    start: int
    end: int
    unit: str = ""  # only of a measure that data/measures.toml lacks
    bound: str = ""

    @property
    def is_range(self) -> bool:
        return self.low != self.high

    def overlaps(self, low: float, high: float) -> bool:
        return low <= self.high and high >= self.low


def measures_named(text: str) -> list[tuple[int, int, str]]:
    """Where lower-case text names a measure, and which."""
    names = list(MEASURES)
    return [(*match.span(), names[(match.lastindex or 1) - 1]) for match in _NAMES.finditer(text)]


def find_measurements(
    text: str, quantities: Sequence[Quantity], context: str = ""
) -> list[Measurement]:
    """`context` is a lead-in or heading, which may name the measure for the ranges under it."""
    named = measures_named(text)
    inherited = [name for *_, name in measures_named(context)]
    found = []
    for quantity in _ranges_joined(text, quantities):
        earlier = [place for place in named if place[1] <= quantity.start]
        # The 15 of "aged 15, 50 kg" has borrowed a unit that its own name rules out.
        bare = replace(quantity, values=quantity.bare, unit="") if quantity.bare else quantity
        for measure in _candidates(text, quantity, earlier, inherited):
            is_named = bool(earlier) and measure == earlier[-1][2]
            if measurement := _measured(measure, quantity) or (
                is_named and _measured(measure, bare)
            ):
                found.append(measurement)
                break
    return found


def _ranges_joined(text: str, quantities: Sequence[Quantity]) -> list[Quantity]:
    """ "≥30 and <45", or "3 to <6 kg", is one range and not two."""
    joined: list[Quantity] = []
    for this in (quantity for quantity in quantities if not quantity.optional):
        last = joined[-1] if joined else None
        if (
            last
            and len(last.values) == len(this.values) == 1
            and last.bound in ("", ">", "≥", "over")
            and this.bound in ("<", "≤")
            and last.unit in ("", this.unit)
            and _JOINS_RANGE.fullmatch(text, last.end, this.start)
            and (last.bound or text[last.end : this.start] != ", ")
        ):
            low = last.values[0] * (1 if last.unit else this.scale)
            if low < this.values[0]:
                values = (_beyond(low, last.bound), _beyond(this.values[0], this.bound))
                joined[-1] = replace(this, start=last.start, values=values, bound="between")
                continue
        joined.append(this)
    return joined


def _candidates(
    text: str, quantity: Quantity, earlier: Sequence[tuple[int, int, str]], inherited: Sequence[str]
) -> Iterator[str]:
    """What it may measure, the likeliest first."""
    written, start = text[quantity.start : quantity.end], quantity.start
    before = text[max(0, start - _REACH) : start]
    is_range = bool(quantity.bound) or (len(quantity.values) > 1 and not quantity.pair)
    yield from (name for name, words in _NAME_FOLLOWS.items() if words.match(text, quantity.end))
    if earlier and _LINK.fullmatch(text, earlier[-1][1], start):
        yield earlier[-1][2]
    if quantity.unit in _IMPLIED:
        yield _IMPLIED[quantity.unit]
    people = _PEOPLE_BEFORE.search(before) if is_range else None
    is_an_age = people and (people["young"] or not quantity.unit or "y" in written.split()[-1][:1])
    if is_an_age or _AGE_INSIDE.search(written):
        yield "age"
    counted = _COUNTS_SOMETHING.match(text, quantity.end)
    if quantity.unit in _NO_MEASUREMENT or (
        not quantity.unit and counted and counted[1] not in STOP_WORDS
    ):
        return
    if (word := _WORD_BEFORE.search(before)) and word[1] not in STOP_WORDS:
        yield stem(word[1])
    elif is_range:
        yield from [*inherited, *(name for *_, name in earlier)][::-1]


def _measured(measure: str, quantity: Quantity) -> Measurement | None:
    """None if the measure is never given in that unit."""
    values = quantity.values[:1] if quantity.pair else quantity.values
    if quantity.bound == "within" or values[0] > values[-1]:
        return None
    if rule := MEASURES.get(measure):
        if (conversion := _conversion(rule, quantity)) is None:
            return None
        factor, offset = conversion if isinstance(conversion, list) else (conversion, 0)
        values = tuple(round(value * factor + offset, 6) for value in values)
    low, high, bound = values[0], values[-1], quantity.bound
    if bound in (">", "≥", "over"):
        low, high = _beyond(low, bound), math.inf
    elif bound in ("<", "≤"):
        low, high = -math.inf, _beyond(high, bound)
    if measure == "age" and (bound == "≤" or (not bound and low < high)):
        high += (quantity.scale / 8760 if quantity.unit else 1) - _CLOSE  # until the next birthday
    unit = "" if rule else quantity.unit
    return Measurement(measure, low, high, quantity.start, quantity.end, unit, bound)


def _conversion(rule: dict[str, Any], quantity: Quantity) -> Any:
    if quantity.unit not in ("", "times"):  # "50 × 10⁹/L" has no unit to speak of
        return rule.get("units", {}).get(quantity.unit)
    size = math.log(max(quantity.values[0], _CLOSE))
    nearest = min(rule.get("bare", ()), key=lambda b: abs(math.log(b[0]) - size), default=None)
    return nearest and nearest[1]


def _beyond(value: float, bound: str) -> float:
    """The first value that a bound lets in."""
    return value + _CLOSE * {">": 1, "over": 1, "<": -1}.get(bound, 0)
