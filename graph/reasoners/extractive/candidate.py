"""A passage, read beside the question that it may answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from guidegraph.graph.state import Quote
from guidegraph.kg.clinical.comparison import Verdict, compare, measures_stated, together
from guidegraph.kg.clinical.patient import Patient
from guidegraph.kg.clinical.sections import roles_of
from guidegraph.kg.clinical.statement import Statement
from guidegraph.kg.encoders.models import Reading
from guidegraph.kg.excerpts import Range, statements
from guidegraph.kg.passages import Passage
from guidegraph.kg.records import Evidence, Key
from guidegraph.kg.search.hybrid import profile_for
from guidegraph.kg.search.options import SearchOptions
from guidegraph.kg.search.query import Query
from guidegraph.kg.search.signals import Coverage
from guidegraph.kg.snapshot import Snapshot
from guidegraph.kg.text import terms, word_count
from guidegraph.kg.weights import Features, Linear, fitted

# A document that names something in this share of its passages need not name it in each.
_SUBJECT_SHARE, _SUBJECT_PASSAGES = 0.2, 3


@dataclass
class Inquiry:
    """A query, for a patient, of a library."""

    snapshot: Snapshot
    query: Query
    patient: Patient
    options: SearchOptions

    def model(self, name: str) -> Linear:
        profile = profile_for(self.snapshot, self.query, self.options)
        return fitted(self.snapshot.settings, name, profile)

    @cached_property
    def coverage(self) -> Coverage:
        return Coverage(self.snapshot.index, self.query.aspects)

    def candidates(self, found: Sequence[Evidence]) -> list["Candidate"]:
        passages = self.snapshot.passages(item.key for item in found)
        return [Candidate(self, item, passages[item.key]) for item in found if item.key in passages]

    def candidates_at(self, keys: Sequence[Key]) -> list["Candidate"]:
        """Those that no search has scored."""
        return [
            Candidate(self, self.snapshot.evidence(key, passage, passage.page), passage)
            for key, passage in self.snapshot.passages(keys).items()
        ]


@dataclass(eq=False)
class Unit:
    """A sentence, a list's line or a whole table row."""

    span: Range
    statement: Statement
    words: int
    patient: Patient

    @cached_property
    def terms(self) -> set[str]:
        return set(terms(self.statement.text))

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        return compare(self.patient, self.statement)

    @cached_property
    def exact_fits(self) -> set[str]:
        """The patient's measures that lie in a range that it, or a heading over it, states."""
        return (
            self.factors("fits") & measures_stated(self.statement) if self.patient.spans else set()
        )

    def factors(self, verdict: Verdict) -> set[str]:
        return {factor for factor, found in self.verdicts.items() if found == verdict}


@dataclass(eq=False)
class Candidate:
    inquiry: Inquiry
    evidence: Evidence
    passage: Passage
    reading: Reading | None = None  # with offsets into the passage
    features: Features = field(default_factory=dict)
    gaps: dict[str, str] = field(default_factory=dict)
    echoes: list[Quote] = field(default_factory=list)  # other places that say the same
    probability: float = 0  # that it is the one which answers, if any does

    @property
    def key(self) -> Key:
        return self.evidence.key

    @cached_property
    def units(self) -> list[Unit]:
        return [
            Unit(span, statement, word_count(self.passage.text[slice(*span)]), self.inquiry.patient)
            for span, statement in statements(self.passage, self.evidence.title).items()
        ]

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        return together(unit.verdicts for unit in self.units)

    @cached_property
    def roles(self) -> set[str]:
        return {role for part in self.passage.path[-3:] for role in roles_of(part)}

    @cached_property
    def entities(self) -> dict[str, str]:
        return self.inquiry.snapshot.knowledge.entities_in(self.key)

    @cached_property
    def document_shares(self) -> list[float]:
        """For each aspect of the query, the share of the document's passages that name it."""
        if self.key[0] not in self.inquiry.snapshot.index.documents:
            return [0] * len(self.inquiry.query.aspects)
        return list(self.inquiry.coverage.in_document([self.key])[:, 0].tolist())

    @cached_property
    def setting(self) -> set[str]:
        """The terms of its title and headings, and of what its document is about."""
        found = set(terms(f"{self.evidence.title} {self.passage.context}"))
        size = self.inquiry.snapshot.catalog.by_id[self.key[0]].summary["passages"]
        least = max(_SUBJECT_SHARE, _SUBJECT_PASSAGES / size)
        for aspect, share in zip(self.inquiry.query.aspects, self.document_shares, strict=True):
            is_rivalled = aspect.is_drug and self.other_drugs
            if aspect.type and share >= least and not (is_rivalled and share < 2 * least):
                found.update(aspect.wordings[0])
        return found

    @cached_property
    def terms(self) -> set[str]:
        """Those of its setting, text and footnotes."""
        return self.setting.union(terms(" ".join([self.passage.text, *self.passage.notes])))

    @cached_property
    def diseases_of_title(self) -> list[str]:
        named = self.inquiry.snapshot.knowledge.mentions_in(self.evidence.title, -1)
        return [mention.text.lower() for mention in named if mention.type == "disease"]

    @cached_property
    def other_drugs(self) -> list[str]:
        knowledge, asked = self.inquiry.snapshot.knowledge, self.inquiry.query.entities
        drugs = (name for name, kind in self.entities.items() if kind == "drug")
        return [name for name in drugs if name not in asked and not knowledge.is_class(name)]

    def quote(self, units: Sequence[Unit]) -> Quote:
        ranges = sorted(unit.span for unit in units)
        return Quote(key=self.key, ranges=ranges, score=self.evidence.score, echoes=self.echoes)
