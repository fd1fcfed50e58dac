"""Checks each medicine against every other, and against all else that is known of the patient."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from guidegraph.kg.clinical.statement import read_statement
from guidegraph.kg.clinical.warnings import SEVERITIES, Severity
from guidegraph.kg.knowledge.evidence import fact_evidence
from guidegraph.kg.knowledge.review import doses, leads
from guidegraph.kg.knowledge.review.factors import Factor, factors_of, steps_to
from guidegraph.kg.knowledge.review.kinship import (
    drug_names,
    enzyme_names,
    is_other_route,
    needs_stronger,
)
from guidegraph.kg.knowledge.review.leads import Lead
from guidegraph.kg.knowledge.review.reading import Case
from guidegraph.kg.knowledge.review.records import KINDS, Alert, Excerpt, Kind, Review
from guidegraph.kg.records import Source
from guidegraph.kg.snapshot import Snapshot
from guidegraph.kg.text import terms, word_count

_KINDS: dict[Severity, Kind] = {"contraindicated": "contraindication", "avoid": "avoid"}
_OTHER_PLACES = 2


class Match(NamedTuple):
    """A lead that applies."""

    lead: Lead
    medicines: list[str]
    factor: str
    via: list[str]
    kind: Kind | None = None  # unless it follows from the lead's severity


def review(
    snapshot: Snapshot, case: Case, documents: Set[int], *, with_facts: bool = True
) -> Review:
    reviewer = _Reviewer(snapshot, case, documents, with_facts)
    alerts = merged(snapshot, list(reviewer.matches()))
    return Review(
        patient=case.patient, alerts=alerts, unchecked=unchecked(snapshot, case, documents)
    )


def unchecked(snapshot: Snapshot, case: Case, documents: Set[int]) -> list[str]:
    patient = case.patient
    found = [f"{name}: this name is not known." for name in case.unknown]
    for drug in patient.medicines:
        kin = {drug, *snapshot.knowledge.known_classes_of(drug)}
        found += [
            f"{drug}: the patient's allergy to {name} covers it."
            for name in patient.allergies
            if name in kin and not leads.labels_of(snapshot, drug, documents)
        ]
        labels = leads.labels_of(snapshot, drug, documents)
        amount = doses.daily_amount(patient.doses.get(drug, ""))
        if not labels:
            found.append(f"{drug}: the library has no prescribing information on it.")
        elif amount and not any(doses.limits(snapshot, drug, patient, labels, documents)):
            found.append(f"{drug}: no limit was found to check its dose against.")
    return found if patient.medicines else [*found, "No medicine was recognised."]


def merged(snapshot: Snapshot, matches: Sequence[Match]) -> list[Alert]:
    """One alert for each medicine and factor, in the gravest and plainest words found."""
    groups: dict[object, list[Match]] = defaultdict(list)
    for match in sorted(matches, key=lambda match: _plainness(snapshot, match)):
        subject = (
            frozenset(match.medicines)
            if match.medicines[1:]
            else (match.medicines[0], match.factor)
        )
        groups[subject].append(match)
    alerts = []
    for first, *others in groups.values():
        kind = first.kind or _KINDS.get(first.lead.severity)
        alerts.append(
            Alert(
                **dict(_excerpt(snapshot, first.lead)),
                kind=kind or ("interaction" if first.lead.is_interaction else "caution"),
                medicines=first.medicines,
                factor=first.factor,
                via=list(dict.fromkeys(filter(None, first.via))),
                also=[
                    _excerpt(snapshot, lead)
                    for lead in _adding(first.lead, [m.lead for m in others])
                ],
            )
        )
    return sorted(alerts, key=lambda alert: KINDS.index(alert.kind))


def _plainness(snapshot: Snapshot, match: Match) -> tuple[object, ...]:
    lead, catalog = match.lead, snapshot.catalog
    return (
        catalog.edition(catalog.by_id[lead.key[0]]) != "current",
        min(SEVERITIES.index(lead.severity), 2) - 1.5 * bool(match.kind),
        bool(lead.fact and lead.fact.relation == leads.CAUSES and lead.passage.cells),
        any(step.startswith("no ") for step in match.via),
        sum(map(bool, match.via)),
        not (lead.statement.gives_dose or any(m.is_range for m in lead.statement.measurements)),
        not lead.fact,
        word_count(lead.quote),
    )


def _adding(first: Lead, others: Sequence[Lead]) -> Iterator[Lead]:
    """Those that say something more, such as why: the one that adds most for its length first."""
    said, rest, sources = set(terms(first.quote)), list(others), [first.key[0]]
    for _ in range(_OTHER_PLACES):
        rest = [lead for lead in rest if len(set(terms(lead.quote)) - said) >= 4]
        if not rest:
            return
        # A caution tells what the harm is, where a ban often does not.
        best = min(
            rest,
            key=lambda lead: (
                word_count(lead.quote) > 50,
                lead.key[0] in sources and len(sources) > 1,
                lead.severity == first.severity,
            ),
        )
        said, sources = said | set(terms(best.quote)), [*sources, best.key[0]]
        yield best


def _excerpt(snapshot: Snapshot, lead: Lead) -> Excerpt:
    passage, page = lead.passage, lead.passage.page_at(lead.ranges[-1][0])
    source = snapshot.evidence(lead.key, passage, page).model_dump(include=set(Source.model_fields))
    stated = fact_evidence(snapshot, [lead.fact] if lead.fact else [])
    return Excerpt(
        **source,
        quote=lead.quote,
        boxes=[box for span in lead.ranges for box in passage.boxes(*span)],
        fact=stated[0].fact if stated else None,
        key=lead.key,
        ranges=lead.ranges,
    )


class _Reviewer:
    def __init__(
        self, snapshot: Snapshot, case: Case, documents: Set[int], with_facts: bool
    ) -> None:
        self._snapshot, self._case, self._patient = snapshot, case, case.patient
        self._documents, self._with_facts = documents, with_facts
        knowledge = snapshot.knowledge
        self._names = {
            drug: drug_names(knowledge, drug, with_facts=with_facts)
            for drug in self._patient.medicines
        }
        self._subjects = {
            drug: enzyme_names(knowledge, drug) | names for drug, names in self._names.items()
        }
        self._factors = list(factors_of(knowledge, case))

    def matches(self) -> Iterator[Match]:
        found = [match for drug in self._names for match in self._by_facts(drug)]
        covered = {
            (frozenset(match.medicines), match.factor * (not match.medicines[1:]))
            for match in found
        }
        for drug in self._names:
            labels = leads.labels_of(self._snapshot, drug, self._documents)
            for match in self._by_label(drug, labels):
                if (
                    frozenset(match.medicines),
                    match.factor * (not match.medicines[1:]),
                ) not in covered:
                    found.append(match)
            yield from self._allergies(drug, labels)
            yield from self._overdoses(drug, labels)
        yield from map(self._with_dose, found)

    def _by_facts(self, drug: str) -> Iterator[Match]:
        knowledge, names = self._snapshot.knowledge, self._subjects[drug]
        relations = [
            name for name in (*leads.WARNINGS, leads.CAUSES) if name in knowledge.ontology.relations
        ]
        facts = knowledge.stated_of(names, relations, self._documents) if self._with_facts else []
        caused = {name for factor in self._factors if factor.may_be_caused for name in factor.names}
        partners = {name for other, kin in self._names.items() if other != drug for name in kin}
        wanted = [
            fact
            for fact in facts
            if (fact.relation != leads.CAUSES or fact.object_entity in caused)
            and (fact.relation != leads.INTERACTS or fact.object_entity in partners)
        ]
        for lead in leads.from_facts(self._snapshot, wanted):
            yield from self._applying(drug, lead)

    def _by_label(self, drug: str, labels: Sequence[int]) -> Iterator[Match]:
        names = {name for other, kin in self._names.items() if other != drug for name in kin}
        names |= {name for factor in self._factors for name in factor.names}
        for label in labels:
            for lead in leads.from_label(
                self._snapshot, drug, label, names - self._names[drug].keys()
            ):
                yield from self._applying(drug, lead)
        knowledge = self._snapshot.knowledge
        own = {name for name in self._names[drug] if not knowledge.is_broad(name)}
        others = {name for name in names - self._names[drug].keys() if not knowledge.is_broad(name)}
        for lead in (
            ()
            if labels
            else leads.from_guidelines(self._snapshot, drug, own, others, self._documents)
        ):
            yield from self._applying(drug, lead)

    def _applying(self, drug: str, lead: Lead) -> Iterator[Match]:
        if is_other_route(lead.subject_wording, self._routes(drug)):
            return
        if needs_stronger(lead.subject_wording, self._names[drug]):
            return
        if doses.is_for_another_dose(lead, self._patient.doses.get(drug, "")):
            return
        own = [self._brand(drug), self._subjects[drug].get(lead.subject, "")]
        for other, names in self._names.items() if lead.is_interaction else ():
            named = lead.targets & names.keys()
            if named and other != drug and not is_other_route(lead.wording, self._routes(other)):
                step = min((names[name] for name in named), key=len)
                if not (step and self._names_others_of_class(lead, other, named)):
                    yield Match(lead, [drug, other], other, [*own, self._brand(other), step])
        for factor in self._factors:
            steps = steps_to(lead, factor, self._patient)
            if steps is not None and not self._is_its_use(drug, lead, factor):
                yield Match(lead, [drug], factor.words, [*own, *steps])

    def _names_others_of_class(self, lead: Lead, drug: str, classes: Set[str]) -> bool:
        """Of "antibiotics such as erythromycin", a broad class is only the heading of the list."""
        knowledge = self._snapshot.knowledge
        is_broad = all(map(knowledge.is_broad, classes))
        named = {
            m.entity for m in knowledge.mentions_in(lead.quote, lead.key[0]) if m.type == "drug"
        }
        members = {member for name in classes for member in knowledge.members_of(name)}
        return is_broad and bool(named & members - self._names[drug].keys() - {lead.subject})

    def _is_its_use(self, drug: str, lead: Lead, factor: Factor) -> bool:
        """A label names the disease that its drug treats in many a warning about something else."""
        knowledge = self._snapshot.knowledge
        if (
            factor.measures
            or lead.severity == "contraindicated"
            or "indicated_for" not in knowledge.ontology.relations
        ):
            return False
        uses = knowledge.facts(
            list(self._names[drug]), "indicated_for", list(factor.names), self._documents
        )
        return bool(uses) and not factor.names.keys() & {
            "pregnancy",
            "breastfeeding",
            "liver disease",
        }

    def _with_dose(self, match: Match) -> Match:
        """A cap for patients like this one, which their dose is over."""
        amount = doses.daily_amount(self._patient.doses.get(match.medicines[0], ""))
        limit = doses.limit_in(match.lead) if match.lead.severity == "change the dose" else None
        if amount and limit and amount > limit:
            return match._replace(
                kind="dose", via=[*match.via, _over(match.medicines[0], amount, limit)]
            )
        return match

    def _overdoses(self, drug: str, labels: Sequence[int]) -> Iterator[Match]:
        given = self._patient.doses.get(drug, "")
        if not (amount := doses.daily_amount(given)):
            return
        found = list(doses.limits(self._snapshot, drug, self._patient, labels, self._documents))
        # Limits for different uses differ, so only the highest is surely exceeded.
        special = [each for each in found if each[1]]
        limit, _, lead = max(
            special or found, key=lambda each: each[0], default=(amount, False, None)
        )
        if lead and amount > limit:
            yield Match(
                lead, [drug], given, [self._brand(drug), _over(drug, amount, limit)], "dose"
            )

    def _allergies(self, drug: str, labels: Sequence[int]) -> Iterator[Match]:
        knowledge, names = self._snapshot.knowledge, self._names[drug]
        for allergen in self._patient.allergies:
            kin = {allergen: ""} | {
                name: f"so is {allergen}"
                for name in knowledge.known_classes_of(allergen)
                if not knowledge.is_broad(name)
            }
            shared = next((name for name in names if name in kin), None)
            for lead in leads.on_allergy(
                self._snapshot, drug, labels, list(names), self._documents
            ):
                named = {m.entity for m in knowledge.mentions_in(lead.quote, lead.key[0])}
                if shared or named & kin.keys():
                    via = [self._brand(drug), *([names[shared], kin[shared]] if shared else [])]
                    yield Match(lead, [drug], f"allergy to {allergen}", via, "allergy")

    def _routes(self, drug: str) -> set[str]:
        return read_statement(self._patient.doses.get(drug, "")).routes

    def _brand(self, drug: str) -> str:
        written = self._case.written.get(drug)
        return f"{written} is {drug}, or contains it" if written else ""


def _over(drug: str, amount: float, limit: float) -> str:
    return f"the dose of {drug} comes to {amount:.4g} mg a day, against a limit of {limit:.4g}"
