"""Checks a dose that was given against the limits that the library states."""

import re
from collections.abc import Iterator, Sequence, Set

from guidegraph.kg.clinical.comparison import compare, other_groups
from guidegraph.kg.clinical.patient import Patient
from guidegraph.kg.clinical.quantities import Quantity
from guidegraph.kg.clinical.statement import Statement, read_statement
from guidegraph.kg.clinical.warnings import TOGETHER
from guidegraph.kg.excerpts import statements
from guidegraph.kg.knowledge.review.leads import Lead, label_passages
from guidegraph.kg.records import Key
from guidegraph.kg.snapshot import Snapshot

_CEILING = re.compile(
    r"\b(?:max(?:imum|imal)?|not (?:to )?exceed|no more than|up to|dos\w+ range)\b"
)
_FOR_A_DOSE = re.compile(r"(?:in|for) patients (?:\w+ )?(?:taking|receiving|on) [^,]+")
_REACH = 90  # characters from such a word to its figure
_PASSAGES_READ = 120


def daily_amount(text: str) -> float | None:
    """In milligrams. With no frequency, once a day, which is the least that it can mean."""
    quantities = read_statement(text).quantities
    amount = next((found for found in quantities if found.unit == "mg"), None)
    return amount.values[-1] * 24 / (_interval(amount, quantities) or 24) if amount else None


def limits(
    snapshot: Snapshot, drug: str, patient: Patient, labels: Sequence[int], documents: Set[int]
) -> Iterator[tuple[float, bool, Lead]]:
    """Each daily limit that holds for this patient, and whether it is for such patients alone."""
    own = (pair for n in labels for pair in label_passages(snapshot, n).items())
    passages = {key: passage for key, (passage, role) in own if role == "dosing"}
    rows = set(snapshot.index.lexical.rows_with("mg").tolist())
    named: list[Key] = [
        k
        for k in snapshot.knowledge.passages_of(drug)
        if k[0] in documents and k[0] not in labels and snapshot.index.row(k) in rows
    ]
    passages |= snapshot.passages(named[:_PASSAGES_READ])
    for key, passage in passages.items():
        if not _CEILING.search(f"{passage.text} {passage.caption}".lower()):
            continue
        for span, statement in statements(passage, "").items():
            if (limit := _limit(statement)) is None or statement.narrates:
                continue
            mentions = snapshot.knowledge.mentions_in(statement.text, key[0])
            drugs = {mention.entity for mention in mentions if mention.type == "drug"}
            is_about = drug in drugs or key[0] in labels or drug in passage.context.lower()
            verdicts = compare(patient, statement)
            label = f"{passage.path[-1] if passage.path else ''} {statement.text}"
            if not is_about or drugs - {drug} or TOGETHER.search(label.lower()):
                continue
            ranged = {found.measure for found in statement.measurements if found.is_range}
            if {"outside", "conflicts"} & set(verdicts.values()) or ranged - patient.spans.keys():
                continue
            if not (other_groups(patient, label) and not ranged):
                is_special = any(
                    v == "fits" for name, v in verdicts.items() if name != "age" or patient.is_young
                )
                yield (
                    limit,
                    is_special,
                    Lead(drug, drug, set(), "", "change the dose", False, key, passage, [span]),
                )


def _limit(statement: Statement) -> float | None:
    text, found = statement.text.lower(), []
    for ceiling in _CEILING.finditer(text):
        after = (q for q in statement.quantities if q.unit == "mg" and q.end > ceiling.end())
        if (amount := next(after, None)) and amount.start - ceiling.end() <= _REACH:
            is_daily = "daily" in text[ceiling.end() : amount.start]
            if hours := _interval(amount, statement.quantities) or 24 * is_daily:
                found.append(amount.values[-1] * 24 / hours)
    return max(found, default=None)


def is_for_another_dose(lead: Lead, given: str) -> bool:
    """As "in patients already taking 2.5 mg twice daily" is, for one who takes 5 mg."""
    opening = _FOR_A_DOSE.match(lead.statement.text.lower())
    taken = [found.values for found in read_statement(given).quantities if found.unit == "mg"]
    stated = (
        [q.values for q in read_statement(opening[0]).quantities if q.unit == "mg"]
        if opening
        else []
    )
    return bool(taken and stated) and taken[0] not in stated


def limit_in(lead: Lead) -> float | None:
    return _limit(lead.statement)


def _interval(amount: Quantity, quantities: Sequence[Quantity]) -> float | None:
    following = (q for q in quantities if q.unit == "every" and 0 <= q.start - amount.end <= 25)
    return next((found.values[0] for found in following), None)
