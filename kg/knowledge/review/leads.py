"""Places that may warn of a medicine: the graph's facts, and the sections of its own label."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

from guidegraph.kg.clinical.groups import find_groups
from guidegraph.kg.clinical.statement import Statement, read_statement
from guidegraph.kg.clinical.warnings import SEVERITIES, Severity, is_had_already, severity_of
from guidegraph.kg.excerpts import Range, joined
from guidegraph.kg.knowledge.records import GraphFact
from guidegraph.kg.knowledge.rules.cautions import (
    cautions_in,
    is_advisory,
    is_prescribing,
    section_role,
)
from guidegraph.kg.passages import Passage
from guidegraph.kg.records import Key
from guidegraph.kg.snapshot import Snapshot, document_passages, per_snapshot
from guidegraph.kg.text import terms, word_count

INTERACTS, CAUSES = "interacts_with", "adverse_effect"
_SEVERITY_OF: dict[str, Severity] = {
    "contraindicated_in": "contraindicated",
    "not_recommended_for": "avoid",
    "caution_in": "caution",
    INTERACTS: "caution",
}
WARNINGS = tuple(_SEVERITY_OF)
_ALLERGY_WORDS = "allergy allergic hypersensitivity hypersensitive anaphylaxis"
_MAKES_ADJECTIVE = re.compile(r"-(?:dependent|like|resistant|sensitive)")
_LONGEST_ROW = 40  # words
_LONGEST_WARNING = 70
_ROUTE = len("intravenous ")
_LABEL_SHARE = 0.15  # of a label's passages, at least, name its drug


@dataclass
class Lead:
    """A warning on `subject`, which is a drug or a class, about `targets`."""

    subject: str
    subject_wording: str
    targets: Set[str]  # entities, groups and measures
    wording: str  # of the target, such as "severe renal impairment"
    severity: Severity
    is_interaction: bool
    key: Key
    passage: Passage
    ranges: list[Range]
    fact: GraphFact | None = None

    @property
    def quote(self) -> str:
        return joined(self.passage, self.ranges)

    @property
    def statement(self) -> Statement:
        return read_statement(self.quote)


def from_facts(snapshot: Snapshot, facts: Sequence[GraphFact]) -> Iterator[Lead]:
    passages, knowledge = snapshot.passages(fact.key for fact in facts), snapshot.knowledge
    for fact in (fact for fact in facts if fact.key in passages):
        passage, is_interaction = passages[fact.key], fact.relation == INTERACTS
        ranges = _without_other_items(passage, (fact.start, fact.end))
        if passage.cells and word_count(joined(passage, ranges)) > _LONGEST_ROW:
            ranges = _within_row(passage, fact.object) or ranges
        named = (name for name in SEVERITIES if any(c.startswith(name) for c in fact.conditions))
        severity = next(named, None) or _SEVERITY_OF.get(fact.relation, "caution")
        severity = "caution" if "relative" in fact.conditions else severity
        if is_interaction and severity == "caution" and "caution" not in fact.conditions:
            severity = severity_of(passage.text[slice(*ranges[-1])].lower()) or severity
        targets = {fact.object_entity, fact.object}
        if not is_interaction:
            targets |= find_groups(fact.object)
            targets |= {m.entity for m in knowledge.mentions_in(fact.object, -1)[:1]}
        yield Lead(
            fact.subject_entity, fact.subject, targets, fact.object, severity, is_interaction,
            fact.key, passage, ranges, fact,
        )  # fmt: skip


def _without_other_items(passage: Passage, span: Range) -> list[Range]:
    """A fact's quote runs from what it hangs from to its own sentence, over all that is between."""
    cautions = (c for c in cautions_in(passage, "warnings") if c.span[1] == span[1])
    if caution := next(cautions, None):
        return [
            each
            for each in caution.spans
            if each[1] > span[0] and "----" not in passage.text[slice(*each)]
        ] or [caution.span]
    first, last = passage.text.find("\n", *span), passage.text.rfind("\n", *span)
    return [(span[0], first), (last + 1, span[1])] if 0 <= first < last else [span]


def _within_row(passage: Passage, words: str) -> list[Range]:
    """The row's first cell, and of the cell that has the words, its header and those words."""
    for cell in passage.cells[1:]:
        if (start := passage.text.lower().find(words.lower(), cell.start, cell.end)) >= 0:
            piece = re.compile(r"[^;•|]*").match(passage.text, start, cell.end)
            header = [(cell.start - len(cell.header) - 2, cell.start)] * bool(cell.header)
            return [(0, passage.cells[0].end), *header, piece.span() if piece else cell[1:]]
    return []


def labels_of(snapshot: Snapshot, drug: str, documents: Set[int]) -> list[int]:
    """The documents that are its prescribing information."""
    counts = Counter(key[0] for key in snapshot.knowledge.passages_of(drug) if key[0] in documents)
    often = (n for n, count in counts.items() if count >= _LABEL_SHARE * snapshot.index.size_of(n))
    return [n for n in often if _label(snapshot, n)[0] == drug]


def label_passages(snapshot: Snapshot, label: int) -> dict[Key, tuple[Passage, str]]:
    """Those that advise, each with its section's role."""
    return _label(snapshot, label)[1]


@per_snapshot(64)
def _label(snapshot: Snapshot, document: int) -> tuple[str, dict[Key, tuple[Passage, str]]]:
    knowledge = snapshot.knowledge
    titled = knowledge.mentions_in(snapshot.catalog.by_id[document].title, -1)
    if any(mention.type == "disease" for mention in titled):
        return "", {}
    passages = document_passages(snapshot, document)
    drugs = [mention.entity for mention in titled if mention.type == "drug"] or [
        name
        for name, _ in Counter(
            name
            for key in passages
            for name, kind in knowledge.entities_in(key).items()
            if kind == "drug"
        ).most_common(1)
    ]
    if not drugs or knowledge.is_class(drugs[0]) or not is_prescribing(passages.values()):
        return "", {}
    roles = {key: (passage, section_role(passage)) for key, passage in passages.items()}
    return drugs[0], {key: pair for key, pair in roles.items() if is_advisory(pair[1])}


def from_label(snapshot: Snapshot, drug: str, label: int, names: Set[str]) -> Iterator[Lead]:
    """The sentences of its warning, interaction and dosing sections that have one of the names."""
    knowledge, passages = snapshot.knowledge, label_passages(snapshot, label)
    places = {key for name in names for key in knowledge.passages_of(name)}
    for key in sorted(places & passages.keys()):
        passage, role = passages[key]
        for caution in cautions_in(passage, role):
            text = " ".join(passage.text[slice(*span)] for span in caution.spans)
            for found in knowledge.mentions_in(text, label):
                is_drug = found.type == "drug"
                is_meant = (
                    caution.is_interplay
                    if is_drug
                    else is_had_already(text.lower(), found.start, found.end)
                )
                if not is_drug and caution.is_interplay and role == "contraindications":
                    continue  # "with aliskiren in diabetes" does not rule it out in diabetes
                is_adjective = is_drug and _MAKES_ADJECTIVE.match(text, found.end)
                if found.entity in names and (is_meant or caution.is_listed) and not is_adjective:
                    targets = {found.entity, *(() if is_drug else find_groups(found.text))}
                    yield Lead(
                        drug, drug, targets, found.text, caution.severity, is_drug, key, passage,
                        caution.spans,
                    )  # fmt: skip


def from_guidelines(
    snapshot: Snapshot, drug: str, own: Set[str], names: Set[str], documents: Set[int]
) -> Iterator[Lead]:
    """For a medicine with no label: warnings that name it, or stand under it, and another name."""
    knowledge = snapshot.knowledge
    mine, theirs = (
        {k for name in each for k in knowledge.passages_of(name)} for each in (own, names)
    )
    for key, passage in snapshot.passages(
        sorted(k for k in mine & theirs if k[0] in documents)
    ).items():
        role = section_role(passage)
        if role in ("about", "rationale", "studies") or _label(snapshot, key[0])[0]:
            continue
        above = {
            found.entity for found in knowledge.mentions_in("".join(passage.path[-1:]), key[0])
        }
        for caution in cautions_in(passage, role if role == "interactions" else ""):
            text = " ".join(passage.text[slice(*span)] for span in caution.spans)
            mentions = knowledge.mentions_in(text, key[0])
            drugs = {found.entity for found in mentions if found.type == "drug"}
            if not own & (drugs | above) or word_count(text) > _LONGEST_WARNING:
                continue
            named = (m for m in mentions if m.entity in own)
            wording = next((text[max(m.start - _ROUTE, 0) : m.end] for m in named), drug)
            for found in (found for found in mentions if found.entity in names):
                is_drug = found.type == "drug"
                is_meant = (
                    caution.is_interplay
                    if is_drug
                    else is_had_already(text.lower(), found.start, found.end)
                    and not drugs - own
                    and caution.severity != "caution"
                )
                if is_meant:
                    targets = {found.entity, *(() if is_drug else find_groups(found.text))}
                    yield Lead(
                        drug, wording, targets, found.text, caution.severity, is_drug, key, passage,
                        caution.spans,
                    )  # fmt: skip


def on_allergy(
    snapshot: Snapshot, drug: str, labels: Sequence[int], names: Sequence[str], documents: Set[int]
) -> Iterator[Lead]:
    """The sentences that bar it to people with an allergy: its label's, or any that names it."""
    places = [
        key for name in names for key in snapshot.knowledge.passages_of(name) if key[0] in documents
    ]
    index = snapshot.index
    rows = {row for term in terms(_ALLERGY_WORDS) for row in index.lexical.rows_with(term).tolist()}
    found = snapshot.passages(
        key for key in places if index.row(key) in rows and key[0] not in labels
    )
    passages = {key: (passage, "") for key, passage in found.items()}
    passages |= {
        k: pair
        for n in labels
        for k, pair in label_passages(snapshot, n).items()
        if index.row(k) in rows
    }
    for key, (passage, role) in passages.items():
        for caution in cautions_in(passage, role):
            text = " ".join(passage.text[slice(*span)] for span in caution.spans)
            named = {found.entity for found in snapshot.knowledge.mentions_in(text, key[0])}
            is_on_allergy = set(terms(text)) & set(terms(_ALLERGY_WORDS)) and (
                role or named & set(names)
            )
            if is_on_allergy and caution.severity in ("contraindicated", "avoid"):
                yield Lead(
                    drug, drug, set(), "", caution.severity, False, key, passage, caution.spans
                )
