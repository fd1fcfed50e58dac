"""Reads a patient for review. Here every medicine that is named is one that they take."""

import re
from dataclasses import dataclass, field

from guidegraph.kg.clinical.assertion import is_denied
from guidegraph.kg.clinical.groups import find_groups
from guidegraph.kg.clinical.measures import MEASURES
from guidegraph.kg.clinical.patient import Name, Patient, is_allergy, read_patient
from guidegraph.kg.clinical.statement import read_statement
from guidegraph.kg.errors import UsageError
from guidegraph.kg.knowledge.review.kinship import OPERATION
from guidegraph.kg.search.english import is_english_word
from guidegraph.kg.search.query import Query, parse_query
from guidegraph.kg.snapshot import Snapshot

MOST_ENTRIES = 60  # in each list of a patient
_STATES = ("disease", "symptom", "sign", "treatment", "risk_factor", "population")
_TAKEN = ("juice", "grapefruit", "wort")  # substances that are taken as medicines are
_STOPPED = re.compile(
    r"\b(?:stopped|discontinued|came off|previously on|used to take|was on) (?:\w+ )?$"
)
_RELATIVE = re.compile(
    r"\b(?:family history of|(?:sister|brother|mother|father|aunt|uncle|cousin) had) (?:\w+ )?$"
)
_DOSE_ENDS = re.compile(r"[;?\n]|[,.](?!\d)| (?:and|plus|for|with|but|who|since|because)\b")
_WORD = re.compile(r"[^\W\d_]{4,}")
_LONGEST_DOSE = 60


@dataclass
class Case:
    """A patient, with what reading them has shown."""

    patient: Patient
    written: dict[str, str] = field(default_factory=dict)  # a name, if it was given as another
    unknown: list[str] = field(default_factory=list)
    in_family: set[str] = field(default_factory=set)  # conditions that only a relative has


def read_case(snapshot: Snapshot, given: str | Patient) -> Case:
    if isinstance(given, str):
        query = parse_query(snapshot, _in_label_words(snapshot, given))
        case = Case(read_patient(query.statement, []))
        _add_names(snapshot, case, query)
        return case
    lists = {
        "medicines": given.medicines,
        "conditions": given.conditions,
        "allergies": given.allergies,
    }
    if any(
        len(names) > MOST_ENTRIES or any(len(n) > 300 for n in names) for names in lists.values()
    ):
        raise UsageError(f"A patient's lists hold up to {MOST_ENTRIES} short entries each.")
    case = Case(given.model_copy(update={"doses": {}, **{name: [] for name in lists}}, deep=True))
    entries = [
        *(f"{name} {given.doses.get(name, '')}" for name in given.medicines),
        *given.conditions,
        *(f"allergic to {name}" for name in given.allergies),
    ]
    for entry in filter(str.strip, entries):
        query = parse_query(snapshot, _in_label_words(snapshot, entry.strip()))
        said, known = read_patient(query.statement, []), len(case.unknown)
        # A field's "5 kg" or "for children" is not the patient's own weight or age.
        news = said.model_dump(exclude_defaults=True, exclude={"age", "age_group", "weight", "sex"})
        case.patient = case.patient.updated(Patient(**news)).model_copy(
            update={n: getattr(case.patient, n) for n in lists}
        )
        if not _add_names(snapshot, case, query) and not news and known == len(case.unknown):
            case.unknown.append(entry.strip())
    if (
        "eGFR" in case.patient.spans
        and case.patient.spans["eGFR"][1] < MEASURES["eGFR"]["severity"]["mild"][0]
    ):
        case.patient.kidney_impairment = True
    return case


def _in_label_words(snapshot: Snapshot, text: str) -> str:
    """A label says "carcinoma", and often of one kind of a cancer."""
    carcinomas = re.sub(r"\bcancer\b", "carcinoma", text)
    lengths = (
        [
            [
                m.end - m.start
                for m in snapshot.knowledge.mentions_in(t)
                if m.text.endswith(("cancer", "carcinoma"))
            ]
            for t in (text, carcinomas)
        ]
        if carcinomas != text
        else [[], []]
    )
    return carcinomas if sum(lengths[1]) > sum(lengths[0]) + 3 * len(lengths[0]) else text


def _add_names(snapshot: Snapshot, case: Case, query: Query) -> bool:
    """Whether the text names anything."""
    patient, text, lowered = case.patient, query.text, query.text.lower()
    names = [n for n in query.names if n.type in ("drug", *_STATES) or n.entity.endswith(_TAKEN)]
    measured = query.statement.measurements
    last_allergy = -1
    for number, name in enumerate(names):
        written, before = text[name.start : name.end], lowered[max(0, name.start - 40) : name.start]
        is_measure = any(
            0 <= found.start - name.end <= 4
            for found in measured
            if found.measure in MEASURES and found.measure not in ("age", "weight")
        )
        if is_denied(text, name.start) or (is_measure and name.type == "drug"):
            continue
        if name.type in _STATES:
            is_group = find_groups(f"{written} {name.entity}") and name.type == "population"
            if not is_group and name.entity not in ("hypersensitivity", "family history"):
                _add(patient.conditions, name.entity)
                case.in_family |= {name.entity} if _RELATIVE.search(before) else set()
        elif is_allergy(lowered, name) or lowered[last_allergy : name.start] in (
            " and ",
            " or ",
            "/",
        ):
            last_allergy = name.end
            _add(patient.allergies, name.entity)
        elif not _STOPPED.search(before):
            end = next((n.start for n in names[number + 1 :] if n.start >= name.end), len(text))
            for ingredient in _ingredients(snapshot, name):
                _add(patient.medicines, ingredient)
                if ingredient.lower() not in written.lower():
                    case.written[ingredient] = written
                if ingredient == name.entity and (dose := _dose(before, text[name.end : end])):
                    patient.doses[ingredient] = dose
    for operation in OPERATION.findall(lowered)[:1]:
        _add(patient.conditions, "surgery" if operation.startswith("pre") else operation)
    for word in _WORD.finditer(text):
        is_named = any(name.start <= word.start() < name.end for name in query.names)
        is_dosed = (
            any(q.unit == "mg" for q in read_statement(text[word.end() :][:9]).quantities[:1])
            and text[word.end() + 1 :][:1].isdigit()
        )
        is_strange = not is_english_word(word[0]) or (
            is_dosed and not snapshot.index.has_word(word[0].lower())
        )
        is_read = (
            find_groups(word[0])
            or read_statement(word[0]).quantities
            or OPERATION.match(word[0].lower())
        )
        if is_strange and not (is_named or is_read or snapshot.index.has_word(word[0].lower())):
            _add(case.unknown, word[0])
    return bool(names)


def _add(names: list[str], name: str) -> None:
    if name not in names:
        names.append(name)


def _ingredients(snapshot: Snapshot, name: Name) -> list[str]:
    """Those of a combination product, or else the drug itself."""
    parts = (snapshot.knowledge.mentions_in(part) for part in name.entity.split(" and "))
    found = [mentions[0].entity for mentions in parts if mentions] if " and " in name.entity else []
    return found or [name.entity]


def _dose(before: str, after: str) -> str:
    """Its amount, frequency, form and route."""
    words = _DOSE_ENDS.split(after[:_LONGEST_DOSE])[0].strip(" :-(")
    route = [word for word in before.split()[-1:] if read_statement(word).routes]
    statement = read_statement(words)
    return " ".join([*route, *[words] * bool(statement.quantities or statement.routes)])
