"""Finds a warning on a drug of the question which applies to its patient."""

import numpy as np

from guidegraph.graph.reasoners.extractive.candidate import Candidate, Inquiry, Unit
from guidegraph.kg.clinical.comparison import compare, measures_stated
from guidegraph.kg.clinical.groups import SPECIAL
from guidegraph.kg.clinical.sections import roles_of
from guidegraph.kg.clinical.statement import Statement, read_statement
from guidegraph.kg.search.english import same_as
from guidegraph.kg.search.query import Aspect
from guidegraph.kg.text import terms

_WARNING_TERMS = terms("contraindicated contraindications avoid not discontinue stop")
_PASSAGES_READ = 24
_ABOUT_THE_DRUG = 0.2  # the share of a document's passages that name it


def find_warning(inquiry: Inquiry, documents: frozenset[int]) -> tuple[Candidate, Unit] | None:
    """The plainest one. Search may have missed it, since the question did not ask for it."""
    query, found = inquiry.query, []
    for candidate in inquiry.candidates_at(_likely_places(inquiry, documents)):
        is_advice = candidate.roles.isdisjoint(("about", "rationale", "studies"))
        for unit in (
            candidate.units if is_advice and candidate.evidence.edition == "current" else ()
        ):
            if any(_applies(candidate, unit, drug) for drug in query.drugs):
                is_own = any(drug.is_in(candidate.setting | unit.terms) for drug in query.drugs)
                plainness = (
                    is_own,
                    bool(unit.exact_fits),
                    query.coverage(candidate.setting | unit.terms),
                )
                found.append(((*plainness, -unit.words), candidate, unit))
    return max(found, key=lambda each: each[0])[1:] if found else None


def warnings_among(candidate: Candidate, units: list[Unit]) -> list[Unit]:
    drugs = candidate.inquiry.query.drugs if candidate.inquiry.patient else []
    return [unit for unit in units if any(_applies(candidate, unit, drug) for drug in drugs)]


def rules_out_patient(candidate: Candidate) -> bool:
    """Whether it forbids something to this patient, whichever drug was asked about."""
    clauses = (clause for unit in candidate.units for clause in unit.statement.clauses)
    return any(c.forbids and _is_of_patient(candidate.inquiry, c) for c in clauses)


def _applies(candidate: Candidate, unit: Unit, drug: Aspect) -> bool:
    """A warning on a class reaches its members. One in a row's footnote is the row's."""
    is_named = drug.share_in(unit.terms) > 0.5
    names_others = any(terms(name)[0] in unit.terms for name in candidate.other_drugs)
    # A label's warnings are on its drug. A guideline's are not, however often it names one.
    above = (
        set(terms(candidate.passage.context)) if candidate.diseases_of_title else candidate.setting
    )
    if not (is_named or (drug.is_in(above) and not names_others)):
        return False
    # The items under "Do not use if:" are the warnings; it says nothing of anyone by itself.
    leads_in = unit.statement.own.endswith(":") and " if " in unit.statement.own.replace(":", " ")
    if unit.factors("outside") or unit.statement.narrates or leads_in:
        return False
    is_listed = any("contraindications" in roles_of(part) for part in candidate.passage.path[-1:])
    notes = candidate.passage.notes if candidate.passage.cells else []
    parts = [*unit.statement.clauses, *map(read_statement, notes)]
    return any(
        (part.forbids or is_listed) and _is_of_patient(candidate.inquiry, part) for part in parts
    )


def _is_of_patient(inquiry: Inquiry, clause: Statement) -> bool:
    patient = inquiry.patient
    verdicts = compare(patient, clause)
    risks = {*SPECIAL, *(value.measure for value in patient.values), *["age"] * patient.is_young}
    if "outside" in verdicts.values():
        return False
    if verdicts.get("age") == "fits" and "age" not in measures_stated(clause):
        verdicts["age"] = compare(patient, Statement(clause.own))["age"]  # not "you or your child:"
    present = set(terms(clause.text))
    has_condition = any(disease.is_in(present) for disease in _conditions(inquiry))
    is_barred = has_condition and any(term.startswith(("contraindic", "avoid")) for term in present)
    return is_barred or any(verdicts.get(factor) == "fits" for factor in risks)


def _conditions(inquiry: Inquiry) -> list[Aspect]:
    return [c for c in inquiry.query.diseases if c.entity in inquiry.patient.conditions]


def _likely_places(inquiry: Inquiry, documents: frozenset[int]) -> list[tuple[int, int]]:
    """Passages with a word of warning, a word for the patient's risk, and the drug or its label."""
    index, query, patient = inquiry.snapshot.index, inquiry.query, inquiry.patient
    risks = [*patient.groups, *["child"] * patient.is_young]
    wordings = [wording for risk in risks for wording in same_as(risk)]
    wordings += [tuple(terms(f"{value.measure}")) for value in patient.values]
    wordings += [wording for aspect in _conditions(inquiry) for wording in aspect.wordings]
    wordings += [("age",), ("year",)] * patient.is_young
    if not (wordings and query.drugs):
        return []
    rows = np.intersect1d(
        np.concatenate([index.lexical.rows_with_all(wording) for wording in wordings]),
        np.concatenate([index.lexical.rows_with(term) for term in _WARNING_TERMS]),
    )
    rows = rows[index.mask(documents)[rows]]
    keys, drugs = [index.key(row) for row in rows], [c.is_drug for c in query.aspects]
    if not keys:
        return []
    named = inquiry.coverage.own(keys)[drugs].max(axis=0)
    labelled = inquiry.coverage.in_document(keys)[drugs].max(axis=0) >= _ABOUT_THE_DRUG
    likelihood = np.maximum(named, labelled) * (1 + inquiry.coverage.whole[rows])
    return [
        keys[n]
        for n in np.argsort(-likelihood, kind="stable")[:_PASSAGES_READ]
        if likelihood[n] > 0.5
    ]
