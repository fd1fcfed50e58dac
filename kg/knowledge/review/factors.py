"""The things about a patient that a warning may be about, and whether one applies."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from guidegraph.kg.clinical.comparison import compare, measures_stated
from guidegraph.kg.clinical.groups import SPECIAL, YOUNG, find_groups
from guidegraph.kg.clinical.measures import MEASURES
from guidegraph.kg.clinical.patient import Patient
from guidegraph.kg.clinical.statement import Statement, read_statement
from guidegraph.kg.knowledge.graph import KnowledgeGraph
from guidegraph.kg.knowledge.review.kinship import state_names
from guidegraph.kg.knowledge.review.leads import Lead
from guidegraph.kg.knowledge.review.reading import Case

_ON_DIALYSIS = re.compile(
    r"dialysis-dependent|\bdialy[sz]ed|\b(?:on|requiring|receiving|during) (?:\w+ )?\w*dialysis"
)
_KIDNEYS = "kidney impairment"
_GROUP_NAMES = {_KIDNEYS: "renal impairment", "liver impairment": "liver disease"}
_MEASURES_OF = {_KIDNEYS: ("eGFR", "creatinine")}
_ELDERLY_FROM = MEASURES["age"]["groups"]["elderly"][0]


@dataclass
class Factor:
    words: str  # as an alert names it
    names: dict[str, str]  # under which a source may, each with the step that leads there
    measures: tuple[str, ...] = ()  # whose thresholds decide, if the source gives any
    is_in_family: bool = False
    may_be_caused: bool = False  # so that a medicine's adverse effects bear on it


def factors_of(knowledge: KnowledgeGraph, case: Case) -> Iterator[Factor]:
    patient, worded = case.patient, case.patient.factors()
    covered = set[str]()
    for group in sorted(patient.groups):
        measures = _MEASURES_OF.get(group, ())
        own = [name for name in patient.conditions if group in find_groups(name)]
        names = {n: step for name in own for n, step in state_names(knowledge, name).items()}
        names |= dict.fromkeys([group, _GROUP_NAMES.get(group, group), *measures], "")
        results = [worded[measure] for measure in measures if measure in worded]
        covered |= {*own, *measures}
        yield Factor(", ".join([*own, *results]) or group, names, measures)
    for condition in (name for name in patient.conditions if name not in covered):
        is_in_family = condition in case.in_family
        words = f"{condition} in the family" if is_in_family else condition
        yield Factor(words, state_names(knowledge, condition), is_in_family=is_in_family)
    for value in (value for value in patient.values if value.measure not in covered):
        names = {value.measure: ""}
        for state, (low, high) in MEASURES.get(value.measure, {}).get("states", {}).items():
            if low <= value.span[0] and value.span[1] < high:
                names[state] = f"{value.text} is {state}"
        yield Factor(value.text, names, (value.measure,), may_be_caused=True)
    if "age" in patient.spans:
        groups = (
            YOUNG if patient.is_young else ["elderly"] * (patient.spans["age"][0] >= _ELDERLY_FROM)
        )
        yield Factor(worded["age"], dict.fromkeys(["age", *groups], ""), ("age",))
    if patient.weight:
        yield Factor(worded["weight"], {"weight": ""}, ("weight",))


def steps_to(lead: Lead, factor: Factor, patient: Patient) -> list[str] | None:
    """How the warning comes to apply. None if it does not."""
    if lead.is_interaction or not (named := sorted(lead.targets & factor.names.keys())):
        return None
    if factor.is_in_family and "family" not in lead.quote.lower():
        return None
    if _is_for_others(lead, patient) or _is_of_another_kind(lead, factor):
        return None
    statement, steps = lead.statement, [min((factor.names[name] for name in named), key=len)]
    stated = measures_stated(statement)
    verdicts = compare(patient, statement)
    own = [verdicts[m] for m in factor.measures if m in stated and m in verdicts]
    if factor.measures == ("age",) and "fits" in own and not patient.is_young:
        ages = (found for found in statement.measurements if found.measure == "age")
        return steps if any(found.low > 18 for found in ages) else None  # not "10 years or older"
    if "fits" in own:
        return steps
    if "outside" in own or verdicts.get("age") == "outside":
        return None
    if set(named) <= MEASURES.keys():
        # Only a threshold is left, for a result that was not given.
        missing = [m for m in named if m in stated and m not in patient.spans]
        is_impaired = _KIDNEYS in factor.names and not patient.spans.keys() & set(factor.measures)
        return [f"no {missing[0]} was given"] if missing and is_impaired else None
    worded = compare(patient, Statement(f"{lead.wording.lower()} "))
    if any(worded.get(name) == "conflicts" for name in factor.measures):
        return None
    return [*steps, *(f"no {m} was given" for m in factor.measures[:1] if m in stated and not own)]


def _is_of_another_kind(lead: Lead, factor: Factor) -> bool:
    """A warning on type 1 diabetes, or on dialysis, is not on all diabetes or kidney disease."""
    types = [
        {token.key for token in text.tokens if token.facet == "type"}
        for text in (lead.statement, read_statement(factor.words))
    ]
    is_of_dialysis = _ON_DIALYSIS.search(lead.quote.lower()) and not lead.statement.measurements
    return bool(types[0] and not types[0] & types[1] and not factor.measures) or bool(
        is_of_dialysis and _KIDNEYS in factor.names and "dialysis" not in factor.words
    )


def _is_for_others(lead: Lead, patient: Patient) -> bool:
    """A warning on children with kidney disease is not one on an adult with it."""
    heading = read_statement("".join(lead.passage.path[-1:]))
    named = heading.groups | find_groups(" ".join(lead.fact.conditions if lead.fact else ()))
    named |= find_groups(lead.quote) if "adult" not in lead.quote.lower() else set()
    is_for_children = (
        not patient.groups & {"pregnancy", "breastfeeding"}
        and bool(named & YOUNG)
        and "adults" not in named
    )
    mothers = (heading.groups & SPECIAL) - {_KIDNEYS, "liver impairment"}
    return (is_for_children and not patient.is_young) or bool(
        mothers and not mothers & patient.groups
    )
