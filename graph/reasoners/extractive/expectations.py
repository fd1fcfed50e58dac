"""What a passage must have before it can be the answer: the source, drug and patients that were
asked about, and a figure if one was asked for. So a number is never borrowed from a neighbour."""

import re
from collections.abc import Sequence, Set

from guidegraph.graph.reasoners.extractive.doses import (
    ADULTS,
    ASKS_DOSE,
    CHILDREN,
    DOSE,
    PREGNANCY,
    asks_dose,
    dose_mismatch,
)
from guidegraph.graph.work import Work
from guidegraph.kg.publishers import publishers_named
from guidegraph.kg.records import Evidence
from guidegraph.kg.search.query import Concept, Query
from guidegraph.kg.text import terms

_NUMBER = r"(?:\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|half|a)\b)"
_TIME = r"(?:second|sec|minute|min|hour|hr|h|day|d|week|wk|month|mo|year|yr|y)s?\b"
# How a question asks for a kind of figure, and how a guideline gives one.
_FIGURES = [
    (re.compile(asks, re.IGNORECASE), re.compile(gives, re.IGNORECASE))
    for asks, gives in [
        (ASKS_DOSE, DOSE.pattern),
        (
            r"\bhow (?:long|soon|often|frequently|many (?:hours|days|weeks|months|times))\b",
            rf"{_NUMBER}[^.]{{0,20}}?{_TIME}|{_TIME}[^|:]*: \D{{0,3}}\d"
            r"|\b(?:daily|weekly|monthly|annual|yearly|once|twice|same.day|immediate|every|until)",
        ),
        (
            r"\b(?:what|which) (?:\w+ )?(?:percentage|proportion|share)\b",
            r"%|percent|\d\.\d|third|half",
        ),
        (
            r"\bhow many\b|\b(?:what|which) (?:[\w-]+ ){0,3}(?:threshold|cut-?off|target|score)",
            _NUMBER,
        ),
    ]
]
# A figure in other units is no answer, and must not be taken for one.
_UNITS = [
    (re.compile(asks, re.IGNORECASE), re.compile(gives, re.IGNORECASE))
    for asks, gives in [
        (r"per.kilo|per.kg|/kg|weight.based|by weight", r"kg|kilo|weight"),
        (r"per square met|/m[2²]|surface area", r"m\s?[2²]|surface area"),
        (r"(?:pressure|\bBP|\bIOP) (?:target|goal|threshold)", r"mm ?Hg|\d\d/\d\d|[<>≤≥] ?\d"),
        (r"\bhow many units\b|\bin units\b", r"\bunits?\b|\bIU\b"),
    ]
]
_ANIMALS = re.compile(
    r"\b(?:rats?|mice|rabbits?|dogs|monkeys|animals?|times the (?:\w+ ){0,3}(?:human|clinical))\b",
    re.IGNORECASE,
)
_ASKS_SOURCE = re.compile(r"\b(?:according to|does|do|did|per|in|under) (?:the )?[A-Z]{2}")


def wants_figure(query: Query) -> re.Pattern[str] | None:
    return next((gives for asks, gives in _FIGURES if asks.search(query.text)), None)


def has_figure(query: Query, text: str) -> bool:
    """Of the kind that the query asks for; never, if it asks for none."""
    wanted = wants_figure(query)
    return bool(wanted and wanted.search(text))


def mismatch(
    work: Work, query: Query, evidence: Evidence, setting: Set[str], statements: Sequence[str]
) -> str:
    """`setting` is the terms of its title and headings."""
    printed = " ".join([evidence.heading, evidence.text, *evidence.notes])
    present = {*setting, *terms(printed)}
    if query.publishers and (query.sources or _ASKS_SOURCE.search(query.text)):
        cited = publishers_named(f"{evidence.title} {printed}")
        if evidence.key[0] not in query.sources and not set(cited) & set(query.publishers):
            return "another source"
    drugs = [c for c in query.concepts if c.type == "drug" and not _is_sought(query, c)]
    specific = [drug for drug in drugs if not work.snapshot.knowledge.members_of(drug.entity)]
    if specific and not any(drug.share_in(present) > 0.5 for drug in drugs):
        return "another drug"
    asked = query.terms
    if asked & ADULTS and not asked & CHILDREN and present & CHILDREN and not present & ADULTS:
        return "other patients"
    if any(asks.search(query.text) and not gives.search(printed) for asks, gives in _UNITS):
        return "other units"
    if not wants_figure(query):
        return ""
    if _ANIMALS.search(evidence.text) and not _ANIMALS.search(query.text):
        return "animals"
    if any(asked & group and not present & group for group in (CHILDREN, PREGNANCY)):
        return "other patients"
    if not has_figure(query, f"{evidence.heading}: {evidence.text}"):
        return "no figure"
    if asks_dose(query):
        return dose_mismatch(work, query, specific, evidence, setting, statements)
    return ""


def _is_sought(query: Query, concept: Concept) -> bool:
    """In "which antibiotic", no antibiotic has been named."""
    return bool(re.search(rf"\bwhich (?:\w+ )?{re.escape(concept.words)}", query.text, re.I))
