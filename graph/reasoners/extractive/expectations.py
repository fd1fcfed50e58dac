"""What a passage must have before it can be the answer: the source, drug and patients that were
asked about, and a figure if one was asked for. So a number is never borrowed from a neighbour."""

import re
from collections.abc import Set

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
        (
            r"\b(?:what|which)\b[^.?,]{0,50}\b(?:doses?|dosage|dosing|strengths?)\b|how many (?:mg|unit)",
            r"\d\s?(?:[mµμn]?g|mcg|micrograms?|ml|iu|units?|m?j|%)(?![a-z])|(?:mg|dose)[^|:]*: \D{0,3}\d",
        ),
        (
            r"\bhow (?:long|soon|often|frequently|many (?:hours|days|weeks|months|times))\b",
            rf"{_NUMBER}[^.]{{0,20}}?{_TIME}|{_TIME}[^|:]*: \D{{0,3}}\d|\b(?:daily|weekly|monthly|annual"
            r"|yearly|once|twice|same.day|immediate|every|until)",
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
_CHILDREN = frozenset(terms("child children pediatric infant neonate newborn adolescent boy girl"))
_PREGNANCY = frozenset(terms("pregnancy pregnant gestational fetal fetus teratogenic childbearing"))
_ADULTS = frozenset(terms("adult"))
_ASKS_SOURCE = re.compile(r"\b(?:according to|does|do|did|per|in|under) (?:the )?[A-Z]{2}")


def wants_figure(query: Query) -> re.Pattern[str] | None:
    return next((gives for asks, gives in _FIGURES if asks.search(query.text)), None)


def has_figure(query: Query, text: str) -> bool:
    """Of the kind that the query asks for; never, if it asks for none."""
    wanted = wants_figure(query)
    return bool(wanted and wanted.search(text))


def mismatch(work: Work, query: Query, evidence: Evidence, present: Set[str]) -> str:
    if query.publishers and (query.sources or _ASKS_SOURCE.search(query.text)):
        cited = publishers_named(f"{evidence.title} {evidence.heading} {evidence.text}")
        if evidence.key[0] not in query.sources and not set(cited) & set(query.publishers):
            return "another source"
    drugs = [concept for concept in query.concepts if concept.type == "drug"]
    specific = [drug for drug in drugs if not work.snapshot.knowledge.members_of(drug.entity)]
    if specific and not any(_names(work, query, drug, present) for drug in drugs):
        return "another drug"
    asked = {term for concept in query.concepts for wording in concept.wordings for term in wording}
    for group in (_CHILDREN, _PREGNANCY):
        if asked & group and not present & group and wants_figure(query):
            return "other patients"
    if asked & _ADULTS and not asked & _CHILDREN and present & _CHILDREN and not present & _ADULTS:
        return "other patients"
    if wants_figure(query) and not has_figure(query, f"{evidence.heading}: {evidence.text}"):
        return "no figure"
    return ""


def _names(work: Work, query: Query, drug: Concept, present: Set[str]) -> bool:
    """What is said of a class holds for its members, but a dose does not."""
    if drug.share_in(present) == 1:
        return True
    knowledge = work.snapshot.knowledge
    kin = knowledge.members_of(drug.entity)
    if wants_figure(query) is not _FIGURES[0][1]:
        kin += knowledge.classes_of(drug.entity)
    names = (alias for entity in kin for alias in (entity, *knowledge.aliases(entity)[:3]))
    return any(present >= set(terms(name)) for name in names if terms(name))
