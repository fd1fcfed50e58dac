"""Finds the quantities in lower-case text: value, range, unit, frequency and bound."""

import math
import re
from dataclasses import dataclass, replace
from functools import cache

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: n for n, word in enumerate(_SMALL.split())}
_WORDS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_SCALES = {"hundred": 100, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "sixth": 6, "tenth": 10}
_TIMES = {"once": 1, "twice": 2, "thrice": 3}

# Hours in each. A month is not four weeks here, and a claim may not say that it is.
_PERIODS = {
    "sec(?:ond)?": 1 / 3600,
    "min(?:ute)?": 1 / 60,
    "h(?:ou)?r|h": 1,
    "day|night|d": 24,
    "w(?:ee)?k": 168,
    "fortnight": 336,
    "month|mo": 730,
    "y(?:ea)?r|y|annum": 8760,
    "decade": 87600,
}
_EVERY = {"hourly": 1, "daily": 24, "nightly": 24, "weekly": 168, "fortnightly": 336}
_EVERY |= {"monthly": 730, "quarterly": 2190, "yearly": 8760, "annually": 8760, "annual": 8760}
_LATIN = {"qd": 24, "qhs": 24, "bid": 12, "bd": 12, "tid": 8, "tds": 8, "qid": 6, "qds": 6}
_UNITS: dict[str, tuple[str, float]] = {
    "mm ?hg|millimet(?:er|re)s? of mercury": ("mmHg", 1),
    "mg|milligram": ("mg", 1),
    "mcg|μg|ug|microgram": ("mg", 1e-3),
    "ng|nanogram": ("mg", 1e-6),
    "g|gm|gram": ("mg", 1e3),
    "kg|kilo(?:gram)?": ("kg", 1),
    "lb|pound": ("lb", 1),
    "ml|millilit(?:er|re)|cc": ("ml", 1),
    "μl|microlit(?:er|re)": ("ml", 1e-3),
    "l|lit(?:er|re)": ("ml", 1e3),
    "mmol|millimole": ("mmol", 1),
    "μmol|micromole?": ("mmol", 1e-3),
    "meq": ("meq", 1),
    "iu|(?:international )?unit": ("units", 1),
    "%|per ?cent(?:age points?)?": ("%", 1),
    "nm|nanomet(?:er|re)": ("mm", 1e-6),
    "μm|micron|micromet(?:er|re)": ("mm", 1e-3),
    "mm|millimet(?:er|re)": ("mm", 1),
    "cm|centimet(?:er|re)": ("mm", 10),
    "m|met(?:er|re)": ("mm", 1e3),
    "inch(?:es)?": ("inch", 1),
    "(?:° ?|degrees? )(?:c|celsius)": ("°C", 1),
    "(?:° ?|degrees? )(?:f|fahrenheit)": ("°F", 1),
    "mj": ("J", 1e-3),
    "j|joule": ("J", 1),
    "fold|times|×|x": ("times", 1),
    **{name: (name, 1) for name in ("tablet", "drop", "puff", "teaspoon", "tablespoon", "letter")},
    **{pattern: ("time", hours) for pattern, hours in _PERIODS.items()},
}

_WORD = "|".join(sorted(_WORDS, key=len, reverse=True))
_N = (
    rf"(?:\d*\.\d+|\d+|(?:{'|'.join(_TENS.split())})[- ](?:{'|'.join(_SMALL.split()[1:10])})\b"
    rf"|(?:{_WORD})(?:\b|(?=fold)))(?: (?:{'|'.join(_SCALES)}))?"
)
_TO = r"(?: ?- ?| to | through |-to-|- to )"
_SPAN = rf"(?P<a>{_N})(?:(?:{_TO}| or )(?P<b>{_N}))?"
_PERIOD = rf"(?:{'|'.join(_PERIODS)})s?\b"
_ADVERB = "|".join(_EVERY)
_UNIT = rf"(?:{'|'.join(_UNITS)})s?(?![a-z])"
_PER = r"(?: ?/ ?| per )(?:kg|kilo(?:gram)?|c?m2|dl|ml|l|lit(?:er|re)|mol|min(?:ute)?|g|mmol)\b"
_COUNT = rf"(?:{_N}|once|twice|thrice)"
_START = r"(?<![\w.])"

_FORMS = {
    "rate": rf"{_START}(?P<a>{_COUNT})(?:(?:{_TO}| or )(?P<b>{_COUNT}))?"
    rf"(?:(?<=ce)|[- ]?(?:times?|x|×))[- ]?"
    rf"(?:(?:a |per |each |every |/ ?)(?P<period>{_PERIOD})|(?P<adverb>{_ADVERB})\b)",
    "interval": rf"\b(?:once )?(?:every |q ?){_SPAN}[- ]?(?P<period>{_PERIOD})",
    "spaced": rf"{_START}{_SPAN}[- ](?:(?P<adverb>{_ADVERB})|(?P<period>{_PERIOD}) intervals?)\b",
    "apart": rf"\bintervals of (?:up to )?{_SPAN}[- ]?(?P<period>{_PERIOD})",
    "alternate": rf"\b(?:every other|alternate)[- ](?P<period>{_PERIOD})",
    "hour's part": r"\b(?P<part>half|quarter)(?:(?: of)? an |[- ])hour(?P<ly>ly)?\b",
    "odds": rf"{_START}(?P<a>{_N}) (?:in|out of|of every) (?:every )?(?P<b>{_N})(?![- ]?{_UNIT})",
    "part": rf"\b(?:(?P<a>{_WORD}|a)[- ](?P<part>third|quarter|fifth|sixth|tenth)s?"
    r"(?=,|\.| of| \w+ed\b)"
    r"|(?:one[- ])?half(?![- ](?:li|an? )))\b",
    "pair": rf"{_START}(?P<a>\d+) ?/ ?(?P<b>\d+)(?: ?(?P<unit>{_UNIT}))?",
    "between": rf"(?<=between )(?P<a>{_N})(?:[- ]?{_UNIT})? and (?P<b>{_N})"
    rf"(?:[- ]?(?P<unit>{_UNIT})(?P<per>{_PER})?)?",
    "amount": rf"{_START}(?P<a>{_N})(?:(?:[- ]?(?P<first>{_UNIT})(?:{_PER})?)?{_TO}(?P<b>{_N}))?"
    rf"(?:(?: (?:more|further|consecutive|full))?[- ]?(?P<unit>{_UNIT})(?P<per>{_PER})?"
    r"|(?!\d|\.\d|st\b|nd\b|rd\b|th\b))",
    "period": rf"(?:(?<=for )|(?<=within )|(?<=after )|(?<=than )|(?<=least )|(?<=to )|(?<=first ))"
    rf"(?:an? |(?<=first ))(?P<period>{_PERIOD})",
    "every": rf"\b(?P<adverb>{_ADVERB}|{'|'.join(_LATIN)})\b"
    rf"|(?:\b(?:every|each|per|an?) |/ ?)(?P<period>{_PERIOD})(?!-)",
    "multiple": r"\b(?:(?P<by2>doubl(?:e[sd]?|ing)(?![- ](?:vision|blind|mask))|twice)"
    r"|(?P<by3>(?:tripl|trebl)(?:e[sd]?|ing)(?! therapy))|(?P<by4>quadrupl\w+)"
    r"|halv(?:e[sd]?|ing))\b",
}
_PATTERNS = {name: re.compile(pattern) for name, pattern in _FORMS.items()}
GRADE = re.compile(
    r"\b(type|stage|step|grade|class|phase|level|category|zone|vitamin)[- ]"
    r"(\d[a-c]?|i{1,3}|iv|[a-ek]\d{0,2})\b(?![.%]\d| ?m?g\b|(?<= a) [a-z]{2,}ly)"
)
_NAME = re.compile(r"(?<!\w)[^\W\d_][^\W_]*+-\d+[a-z]?\b(?![.%-]\d| ?m?g)")  # as in "SGLT-2"
_PER_LITRE = re.compile(r" ?[x×] ?10(?:[\^*e]?9)? ?/ ?l\b")  # of a cell count
_NUMBER = re.compile(rf"\d|\b(?:{_WORD}|once|twice|thrice)")
# The forms that need no number.
_UNCOUNTED = ("alternate", "hour's part", "part", "period", "every", "multiple")
_NAMED_UNIT = re.compile(rf"(?<![a-z])({_UNIT})({_PER})?")
_UNIT_IN_HEADER = re.compile(rf"(?:[(,] ?|in )({_UNIT})({_PER})?[^:,;]{{0,12}}:[^:]*$")
_LONGEST_HEADER = 120
_BODY_SURFACE = re.compile(r"(?: ?/ ?| per )1\.73 ?m ?2?")

_ABOVE = r"(?:more|greater|higher|longer|older|larger|later)"
_BELOW = r"(?:less|lower|fewer|shorter|younger|smaller|earlier|sooner)"
_FILLER = r"(?: (?:an?|the|age|aged|of|about|approximately|around|total|every|once))* ?$"
_BEFORE = [
    (bound, re.compile(rf"(?:{pattern}){_FILLER}"))
    for bound, pattern in [
        ("≤", rf"\bno(?:t)?(?: \w+){{0,2}} (?:{_ABOVE} than|exceed\w*|above|over|beyond)"),
        ("≥", rf"\bno(?:t)?(?: be)? (?:{_BELOW} than|below|under)"),
        ("≥", rf"≥|\bat least|\b{_ABOVE} than or equal to|\b(?:at|equal to) or (?:above|over)"),
        ("≥", rf"\bequal to or {_ABOVE} than|\bminimum(?: of)?"),
        ("≤", rf"≤|\bat most|\b{_BELOW} than or equal to|\b(?:at|equal to) or (?:below|under)"),
        ("≤", rf"\bequal to or {_BELOW} than|\bup to|\bas (?:much|many|long|high) as"),
        (">", rf">|\b{_ABOVE} than|\b(?:above|over|exceed\w*|beyond|in excess of|upwards of)"),
        ("<", rf"<|\b{_BELOW} than|\b(?:below|under|beneath)"),
        ("within", r"\bwithin"),
    ]
]
_AFTER = re.compile(
    rf"(?P<plus>\+)|(?: (?:old|of age|[a-z]+))??,? (?:or|and) "
    rf"(?:(?P<up>{_ABOVE}|above|over|up(?:wards)?(?! to))|{_BELOW}|below|under)\b(?! than| ?\d)"
)
_ROUGHLY = re.compile(r"(?:about|approx\w*|around|roughly|nearly|almost|some|~|close to) ?$")


@dataclass(frozen=True)
class Quantity:
    start: int
    end: int
    values: tuple[float, ...]  # one value, the ends of a range, or the two parts of a pair
    unit: str  # "" if none is given; "every" for a frequency, whose values are hours
    bound: str = ""
    pair: bool = False
    tolerance: float = 1e-6
    optional: bool = False  # "one" and "a day" are as often not quantities at all
    scale: float = 1  # of the unit as written: 1000 for grams
    bare: tuple[float, ...] = ()  # its numbers, if its unit was taken from a neighbour

    @property
    def key(self) -> str:
        return "/".join(f"{value:g}" for value in self.values) + self.unit


def find_quantities(text: str) -> list[Quantity]:
    text = _NAME.sub(lambda name: "_" * len(name[0]), _blanked(GRADE, text))
    found, rest = [], _blanked(_PER_LITRE, _blanked(_BODY_SURFACE, text))
    for form in _PATTERNS if _NUMBER.search(rest) else _UNCOUNTED:
        for match in _PATTERNS[form].finditer(rest):
            found.append(_read(form, match))
            rest = rest[: match.start()] + "\0" * len(match[0]) + rest[match.end() :]
    found.sort(key=lambda quantity: quantity.start)
    return [_bounded(quantity, text) for quantity in _share_units(found, text)]


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: "\0" * len(match[0]), text)


@cache
def _unit_of(text: str) -> tuple[str, float]:
    return next(unit for name, unit in _UNITS.items() if re.fullmatch(f"(?:{name})s?", text))


def _read(form: str, match: re.Match[str]) -> Quantity:
    parts = {name: text for name, text in match.groupdict().items() if text}
    values = [_number(parts[name]) for name in "ab" if name in parts]
    hours = _unit_of(parts["period"])[1] if "period" in parts else 0.0
    hours = (_EVERY | _LATIN).get(parts.get("adverb", ""), hours)

    def quantity(numbers: list[float], unit: str) -> Quantity:
        return Quantity(*match.span(), tuple(numbers), unit)

    if form == "rate":
        return quantity([hours / max(count, 1e-9) for count in reversed(values)], "every")
    if form in ("interval", "spaced", "apart"):
        every = quantity([hours * count for count in values], "every")
        return replace(every, bound="≤" if "up to" in match[0] else "")
    if form in ("alternate", "every"):
        every = quantity([hours * (2 if form == "alternate" else 1)], "every")
        dosed = re.search(r"(?:\d ?[a-zμ/]+|\0) ?$", match.string[: match.start()][-12:])
        return replace(every, optional=match[0].startswith("a ") and not dosed)
    if form == "period":
        return quantity([hours], "time")
    if form == "hour's part":
        return quantity([1 / _PARTS[parts["part"]]], "every" if "ly" in parts else "time")
    if form == "odds":
        return replace(quantity([100 * values[0] / max(values[1], 1e-9)], "%"), tolerance=0.05)
    if form == "part":
        share = (values[0] if values else 1) / _PARTS[parts.get("part", "half")]
        return replace(quantity([100 * share], "%"), tolerance=0.08)
    if form == "multiple":
        return quantity([int(name[2]) for name in parts], "times") if parts else quantity([50], "%")
    unit, factor = _unit_of(parts["unit"]) if "unit" in parts else ("", 1)
    first = _unit_of(parts["first"])[1] if "first" in parts and unit else factor
    values = [value * scale for value, scale in zip(values, (first, factor), strict=False)]
    amount = quantity(values, unit + _per(parts.get("per", "")))
    return replace(amount, pair=form == "pair", optional=match[0] == "one", scale=factor)


def _per(text: str) -> str:
    name = re.sub(r"^ ?(?:/|per) ?", "", text)
    short = {"kilo": "kg", "kilogram": "kg", "liter": "l", "litre": "l", "minute": "min"}
    return f"/{short.get(name, name)}" if name else ""


def _number(text: str) -> float:
    total = 0.0
    for part in re.split("[- ]", text):
        if part in _SCALES:
            total *= _SCALES[part]
        else:
            total += float((_WORDS | _TIMES | {"a": 1}).get(part, part))
    return total if math.isfinite(total) else 0


def _share_units(found: list[Quantity], text: str) -> list[Quantity]:
    """The unit of "5, 10 or 20 mg", or of a table's header, goes to the numbers that lack one."""
    for index in reversed(range(len(found))):
        this = found[index]
        if this.unit:
            continue
        after = found[index + 1] if index + 1 < len(found) else None
        cell = text[max(0, this.start - _LONGEST_HEADER) : this.start].rpartition("|")[2]
        if after and re.fullmatch(r",? ?(?:or|and|vs|versus)? ", text[this.end : after.start]):
            named = _NAMED_UNIT.search(text[after.start : after.end])
            if not named and after.unit and after.unit != "every":
                found[index] = replace(this, unit=after.unit, bare=this.values)
        else:
            named = _UNIT_IN_HEADER.search(cell) if ":" in cell else None
        if named and (unit := _unit_of(named[1]))[0] != "times":
            values = tuple(value * unit[1] for value in this.values)
            shared = unit[0] + _per(named[2] or "")
            found[index] = replace(
                this, values=values, unit=shared, scale=unit[1], bare=this.values
            )
    return found


def _bounded(quantity: Quantity, text: str) -> Quantity:
    """Takes in the words that make the quantity a bound, so that they are read only once."""
    offset = max(0, quantity.start - 50)
    before = text[offset : quantity.start]
    if _ROUGHLY.search(before):
        quantity = replace(quantity, tolerance=max(quantity.tolerance, 0.03))
    end = quantity.end
    if surface := _BODY_SURFACE.match(text, end) or _PER_LITRE.match(text, end):
        quantity = replace(quantity, end=(end := surface.end()))
    if after := _AFTER.match(text, end):
        bound = "≥" if after["up"] or after["plus"] else "≤"
        return replace(quantity, bound=bound, end=after.end(), optional=False)
    for bound, pattern in _BEFORE:
        if match := pattern.search(before):
            # "Over 8 years" is as often a span of time as a bound.
            vague = match[0].startswith("over") and quantity.unit == "time"
            bound = "over" if vague else bound
            return replace(quantity, bound=bound, start=offset + match.start())
    return quantity
