"""What to give instead: advice that names another drug, and none that is ruled out."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from guidegraph.graph.node_context import NodeContext
from guidegraph.graph.state import Draft, Finding, Quote, Sentence
from guidegraph.kg.clinical.assertion import DOUBT, main_clause
from guidegraph.kg.clinical.comparison import compare
from guidegraph.kg.clinical.groups import SPECIAL
from guidegraph.kg.clinical.statement import Statement
from guidegraph.kg.excerpts import lead_ins, statements
from guidegraph.kg.knowledge.graph import KnowledgeGraph
from guidegraph.kg.knowledge.recommendations.finding import advises, is_aside
from guidegraph.kg.knowledge.review.reading import Case, read_case
from guidegraph.kg.knowledge.review.reviewer import review
from guidegraph.kg.search.query import Query
from guidegraph.kg.text import word_count

_NOTE = "Check each against the patient: only the warnings in this library were ruled out."
_RULES_OUT = ("contraindication", "allergy", "avoid")
_MOST_WORDS, _MOST_QUOTES = 190, 4
_SECOND_OR_FIRST_CHOICE = re.compile(
    r"tolerat|contraindicated|instead|alternative|prefer|first[- ](?:line|choice)"
    r"|most (?:frequently|commonly)"
)
_ADVISES = re.compile(r", (?:offer|consider|give|use)\b")
_PASSAGES_READ = 14  # of each search


def replaced_drug(knowledge: KnowledgeGraph, query: Query) -> str:
    """In "needs an antibiotic but cannot take tetracyclines", it is the narrower name."""
    drugs = (aspect.entity for aspect in query.aspects if aspect.type == "drug")
    return min(drugs, key=knowledge.is_broad)


def write_alternatives(node: NodeContext, query: Query, findings: Sequence[Finding]) -> Draft:
    knowledge, case = node.snapshot.knowledge, read_case(node.snapshot, query.text)
    drug = replaced_drug(knowledge, query)
    # Only a plain intolerance of one drug could spare its class, and a question seldom says so.
    classes = [name for name in knowledge.known_classes_of(drug) if not knowledge.is_broad(name)]
    barred = {drug, *classes, *(m for name in (drug, *classes) for m in knowledge.members_of(name))}
    same: dict[int, str] = {}  # the words of each sentence, since a guideline may repeat them
    ruled_out: dict[str, bool] = {}
    sentences, offered, room = list[Sentence](), set[str](), _MOST_WORDS
    for quote, statement in _advice(node, query, findings):
        # What stands before "offer" is who cannot have the first choice.
        verb = _ADVISES.search(statement.text.lower())
        main = {
            t.start for t in main_clause(statement.tokens) if not verb or t.start > verb.start()
        }
        item = len(statement.lead_in) or len(statement.text)  # all of a list's item is offered
        mentions = knowledge.mentions_in(statement.text, quote.key[0])
        advised = [
            m for m in mentions if m.start in main or (m.start >= item and not statement.is_row)
        ]
        if barred & {m.entity for m in advised}:
            continue
        named = {m.entity for m in advised if m.type == "drug" and not knowledge.is_broad(m.entity)}
        for name in named - ruled_out.keys():
            ruled_out[name] = _is_ruled_out(node, case, drug, name)
        is_fit = named - offered and not any(ruled_out[n] for n in named)
        if alike := next(
            (s for s in sentences if named and same[id(s)] == _without_number(statement)), None
        ):
            alike.quotes += [quote][: _MOST_QUOTES - len(alike.quotes)]
        elif is_fit and len(sentences) < _MOST_QUOTES and word_count(statement.text) + 12 <= room:
            sentences.append(Sentence(quotes=[quote]))
            same[id(sentences[-1])] = _without_number(statement)
            offered, room = offered | named, room - word_count(statement.text) - 12
    return Draft(sentences=sentences, note=_NOTE)


def _advice(
    node: NodeContext, query: Query, findings: Sequence[Finding]
) -> Iterator[tuple[Quote, Statement]]:
    """Sentences that advise something for a patient like this one, each search's best in turn."""
    searched = [f.ranked[:_PASSAGES_READ] for f in findings if f.channel != "relational"]
    keys = [ranked.key for turn in zip_longest(*searched) for ranked in turn if ranked]
    groups = query.patient.groups & SPECIAL
    for key, passage in node.passages(keys).items():
        catalog = node.snapshot.catalog
        if is_aside(passage) or catalog.edition(catalog.by_id[key[0]]) != "current":
            continue
        stated = statements(passage, "")
        for span, statement in stated.items():
            verdicts = compare(query.patient, statement)
            is_for_them = (
                all(verdicts.get(group) == "fits" for group in groups)
                and "outside" not in verdicts.values()
            )
            is_advice = _SECOND_OR_FIRST_CHOICE.search(statement.text.lower()) or (
                groups and (statement.is_row or advises(statement.text)) and statement.advises
            )
            if (
                is_advice
                and is_for_them
                and not (
                    statement.warns or statement.narrates or DOUBT.search(statement.text.lower())
                )
            ):
                ranges = sorted([*lead_ins(passage, list(stated), span), span])
                yield Quote(key=key, ranges=ranges), statement


def _without_number(statement: Statement) -> str:
    return statement.text.lstrip("0123456789. ")


def _is_ruled_out(node: NodeContext, case: Case, replaced: str, drug: str) -> bool:
    others = [name for name in case.patient.medicines if name != replaced]
    patient = case.patient.model_copy(update={"medicines": [drug, *others]})
    documents = node.scope.document_ids(node.snapshot)
    found = review(node.snapshot, Case(patient), documents, with_facts=node.options.facts)
    return any(alert.kind in _RULES_OUT and drug in alert.medicines for alert in found.alerts)
