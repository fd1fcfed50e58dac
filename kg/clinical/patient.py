"""What a question says about its patient."""

import math
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from pydantic import BaseModel

from guidegraph.kg.clinical.assertion import is_denied
from guidegraph.kg.clinical.groups import group_spans
from guidegraph.kg.clinical.measures import MEASURES, Measurement
from guidegraph.kg.clinical.statement import Statement

_AGE_GROUPS = MEASURES["age"]["groups"]
_IMPAIRED_BELOW = 60  # eGFR: the level that defines chronic kidney disease
_RAISED_CREATININE = 132  # µmol/L, or 1.5 mg/dL: above any adult's normal range
_ALLERGIC = re.compile(
    r"\b(?:allerg\w+|anaphyla\w+|hypersensitiv\w+|intolerant) (?:to|of) (?:\w+ )?$|\ballerg\w+: $"
)
_ALLERGY = re.compile(r"[- ](?:allerg|intoleran|hypersensitiv)")
_TAKING = re.compile(
    r"\b(?:on|takes?|taking|took|using|receiving|started|prescribed|medicines:|medications?:|meds:)"
    r"(?: (?:an?|the|my|his|her|oral|regular|long-term|low-dose))* $"
)
_HAVING = re.compile(
    r"\b(?:with|has|have|had|got|known|previous|prior|history of|my|his|her|our)(?: \w+){0,2} $"
)
_LIST_GOES_ON = re.compile(r"[^.?!;]{0,30}?(?:,|\band|\bplus|\+|\d\w*|daily|^) ?")
_MOST_NAMES = 30
_LOOK_BACK = 50  # characters


class Name(NamedTuple):
    """A drug, disease or test that text[start:end] names."""

    start: int
    end: int
    entity: str
    type: str


class Value(BaseModel):
    """A test result; or an age or weight of which only a bound is given."""

    measure: str
    text: str  # as it was written
    low: float | None  # in the measure's unit; none where there is no bound on that side
    high: float | None
    unit: str = ""

    @property
    def span(self) -> tuple[float, float]:
        low, high = self.low, self.high
        return -math.inf if low is None else low, math.inf if high is None else high


class Patient(BaseModel):
    age: float | None = None  # years
    age_group: str | None = None  # where no age is given: "infants", "adults" and so on
    weight: float | None = None  # kilograms
    sex: Literal["female", "male"] | None = None
    pregnancy: bool | None = None  # present or planned
    breastfeeding: bool | None = None
    kidney_impairment: bool | None = None
    liver_impairment: bool | None = None
    values: list[Value] = []
    conditions: list[str] = []
    medicines: list[str] = []
    doses: dict[str, str] = {}  # of those medicines for which one was given, as it was written
    allergies: list[str] = []

    def __bool__(self) -> bool:
        return any(value not in (None, [], {}) for value in vars(self).values())

    @property
    def spans(self) -> dict[str, tuple[float, float]]:
        """The least and the most that each of its measures can be."""
        spans = {"age": tuple(_AGE_GROUPS[self.age_group])} if self.age_group else {}
        if spans:
            spans["age"] = spans["age"][0], spans["age"][1] - 0.01
        spans |= {value.measure: value.span for value in self.values}
        exact = {"age": self.age, "weight": self.weight}
        return spans | {name: (value, value) for name, value in exact.items() if value is not None}

    @property
    def is_young(self) -> bool:
        return self.age_group == "adolescents" or self.spans.get("age", (0, math.inf))[1] < 18

    @property
    def groups(self) -> set[str]:
        """The special groups that it belongs to."""
        flags = {
            "pregnancy": self.pregnancy,
            "breastfeeding": self.breastfeeding,
            "kidney impairment": self.kidney_impairment,
            "liver impairment": self.liver_impairment,
        }
        return {group for group, holds in flags.items() if holds}

    def updated(self, news: "Patient") -> "Patient":
        """With what a later message says in the place of what it overrides."""
        known = self.model_dump()
        if "age" in news.spans:
            known |= {"age": None, "age_group": None}
        if news.is_young:  # another person, so nothing of an adult's body carries over
            known |= {} if self.is_young else {"weight": None, "pregnancy": None}
        if "weight" in news.spans:
            known["weight"] = None
        if "creatinine" in news.spans and "eGFR" not in self.spans:
            known["kidney_impairment"] = None
        patient = Patient(**known | news.model_dump(exclude_defaults=True))
        patient.values = [v for v in self.values if v.measure not in news.spans] + news.values
        for field in ("conditions", "medicines", "allergies"):
            names = dict.fromkeys([*getattr(self, field), *getattr(news, field)])
            setattr(patient, field, list(names)[-_MOST_NAMES:])
        return patient

    def factors(self) -> dict[str, str]:
        """Each thing that is known, in words, under the name by which `compare` reports it."""
        words = {"age": self.age_group or (_age_in_words(self.age) if self.age is not None else "")}
        words |= {"sex": self.sex or "", "weight": f"{self.weight:.3g} kg" if self.weight else ""}
        words |= {group: group for group in sorted(self.groups)}
        words |= {value.measure: value.text for value in self.values}
        return {factor: text for factor, text in words.items() if text}

    def describe(self) -> str:
        """On one line."""
        taken = [f"{name} {self.doses.get(name, '')}".strip() for name in self.medicines]
        lists = {"has": self.conditions, "takes": taken, "allergic to": self.allergies}
        parts = [", ".join(self.factors().values())]
        parts += [f"{verb} {', '.join(names)}" for verb, names in lists.items() if names]
        return "; ".join(filter(None, parts))


def read_patient(statement: Statement, names: Iterable[Name]) -> Patient:
    """`names` are those in the statement's text."""
    patient, text, names = Patient(), statement.text, list(names)
    groups = {
        group: not is_denied(text, start)
        for start, end, group in group_spans(text)
        if not _are_relatives(text.lower(), start, end)
    }
    for group in ("pregnancy", "breastfeeding", "kidney impairment", "liver impairment"):
        setattr(patient, group.replace(" ", "_"), groups.get(group))
    for found in statement.measurements:
        _add_measurement(patient, found, text, names)
    if "eGFR" in patient.spans:
        is_low = patient.spans["eGFR"][1] < _IMPAIRED_BELOW
        patient.kidney_impairment = is_low or bool(patient.kidney_impairment)
    if patient.spans.get("creatinine", (0, 0))[0] >= _RAISED_CREATININE:
        patient.kidney_impairment = True
    is_mother = patient.pregnancy or patient.breastfeeding
    if groups.get("women", False) != groups.get("men", False):
        patient.sex = "female" if groups.get("women") else "male"
    ages = [group for group in _AGE_GROUPS if groups.get(group)]
    is_one_group = not ("adults" in ages and len(ages) > 1 and "elderly" not in ages)
    if ages and is_one_group and "age" not in patient.spans and not is_mother:
        patient.age_group = "elderly" if "elderly" in ages else ages[0]
    if is_mother and patient.age is not None and patient.age < 2:
        patient.age = None  # that is her baby's
    _add_names(patient, text, names)
    return patient


def _are_relatives(text: str, start: int, end: int) -> bool:
    """The children of "we have three children" are not the patient."""
    is_plural = text[start:end] in ("children", "kids", "babies")
    return is_plural and bool(_HAVING.search(text[max(0, start - _LOOK_BACK) : start]))


def _add_measurement(patient: Patient, found: Measurement, text: str, names: list[Name]) -> None:
    written = text[found.start : found.end]
    if found.measure in patient.spans and found.measure in ("age", "weight"):
        return  # a second age is someone else's, but a second result is a later one
    if found.measure in ("age", "weight") and not found.is_range:
        setattr(patient, found.measure, round(found.low, 3))
        return
    label, unit = found.measure, MEASURES.get(found.measure, {}).get("unit", found.unit)
    if found.measure not in MEASURES:
        before = text[: found.start].split()[-4:]
        word = next((w for w in before if w.lower().startswith(found.measure[:-1])), "")
        tests = [
            n for n in names if n.type in ("examination", "substance") and n.end <= found.start
        ]
        is_test = tests and word.lower() in text[tests[-1].start : tests[-1].end].lower()
        if not (word and (is_test or word.isupper() or {"score", "level", "count"} & {*before})):
            return
        label = word.strip(":,")
    low, high = (None if math.isinf(end) else end for end in (found.low, found.high))
    value = Value(measure=found.measure, text=f"{label} {written}", low=low, high=high, unit=unit)
    patient.values = [*(v for v in patient.values if v.measure != found.measure), value]


def _add_names(patient: Patient, text: str, names: list[Name]) -> None:
    """A drug that is only asked about is not yet one of the patient's."""
    is_case = patient.age is not None or patient.weight is not None
    lowered, last = text.lower(), dict[str, int]()
    for name in names:
        before = lowered[max(0, name.start - _LOOK_BACK) : name.start]
        goes_on = name.type in last and _LIST_GOES_ON.fullmatch(
            lowered, last[name.type], name.start
        )
        if is_denied(text, name.start) or _is_group(text[name.start : name.end]):
            continue
        if name.type == "drug" and is_allergy(lowered, name):
            listed = patient.allergies
        elif name.type == "drug" and (_TAKING.search(before) or goes_on):
            listed, last[name.type] = patient.medicines, name.end
        elif name.type == "disease" and (is_case or _HAVING.search(before) or goes_on):
            listed, last[name.type] = patient.conditions, name.end
        else:
            continue
        if name.entity not in listed and len(listed) < _MOST_NAMES:
            listed.append(name.entity)


def is_allergy(lowered: str, name: Name) -> bool:
    before = lowered[max(0, name.start - _LOOK_BACK) : name.start]
    return bool(_ALLERGIC.search(before) or _ALLERGY.match(lowered, name.end))


def _is_group(words: str) -> bool:
    return any(group == "pregnancy" for *_, group in group_spans(words))


def _age_in_words(years: float) -> str:
    for unit, count in (("year", years), ("month", years * 12), ("week", years * 365 / 7)):
        if count >= 1.99:
            return f"{count:.3g} {unit}s old"
    return f"{years * 365:.0f} days old"
