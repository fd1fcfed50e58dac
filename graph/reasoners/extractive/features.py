"""What the fitted models know of a passage, and of each of its sentences."""

import math
from collections.abc import Sequence
from itertools import pairwise

from guidegraph.graph.reasoners.extractive.candidate import Candidate, Inquiry, Unit
from guidegraph.kg.clinical.comparison import Verdict, other_groups
from guidegraph.kg.clinical.figures import gives
from guidegraph.kg.clinical.groups import SPECIAL
from guidegraph.kg.text import terms
from guidegraph.kg.weights import Features

_SUREST_MARGIN = 10.0
_SAFETY = frozenset(terms("contraindicated avoid"))


def passage_features(candidate: Candidate, rivals: Sequence[Candidate], logit: float) -> Features:
    query, passage, units = candidate.inquiry.query, candidate.passage, candidate.units
    figure, stated = query.figure, [unit.statement for unit in units]
    pairs = set(pairwise(terms(query.widened)))
    numbers = [aspect for aspect in query.aspects if aspect.features["number"]]
    adjacent = (r for r in rivals if r.key[0] == candidate.key[0] and r is not candidate)
    beside = [r.evidence.score for r in adjacent if abs(r.key[1] - candidate.key[1]) <= 2]
    warns = any(statement.warns for statement in stated)
    narrates = sum(statement.narrates for statement in stated) / len(stated)
    return {
        "search": candidate.evidence.score - rivals[0].evidence.score,
        "reranker": logit,
        **_reader_features(candidate),
        "coverage": query.coverage(candidate.terms),
        "coverage by its text": query.coverage(set().union(*(unit.terms for unit in units))),
        "coverage by one unit": max(query.coverage(candidate.setting | u.terms) for u in units),
        "phrases": len(pairs.intersection(pairwise(terms(passage.text)))) / max(len(pairs), 1),
        "numbers": sum(n.is_in(candidate.terms) for n in numbers) / max(len(numbers), 1),
        "beside a better one": any(score > candidate.evidence.score for score in beside),
        f"lacks figure: {figure}": bool(figure)
        and not any(gives(s.quantities, figure) for s in stated),
        "advises": any(statement.advises for statement in stated),
        "warns, if asked": warns and asks_about_safety(candidate.inquiry),
        "warns, of the patient": warns and "fits" in candidate.verdicts.values(),
        f"narrates{', if asked' * query.asks_about_studies}": narrates,
        "other drugs": math.log1p(len(candidate.other_drugs)) * bool(query.drugs),
        "for other patients": bool(
            other_groups(candidate.inquiry.patient, " ".join(passage.path[-2:]))
        ),
        "is a row": bool(passage.cells),
        **_patient_features(candidate.verdicts),
        **{f"section: {role}, for a dose": figure == "dose" for role in candidate.roles},
        "section: leaflet, if loose": ("leaflet" in candidate.roles) * query.looseness,
    }


def unit_features(candidate: Candidate, unit: Unit) -> Features:
    query, statement, reading = candidate.inquiry.query, unit.statement, candidate.reading
    start, end = unit.span
    own = set(terms(candidate.passage.text[start:end]))
    is_pointed_at = reading is not None and reading.start < end and reading.end > start
    return {
        "coverage": query.coverage(own),
        "coverage with its setting": query.coverage(candidate.setting | unit.terms),
        "pointed at": is_pointed_at,
        "pointed at, how surely": is_pointed_at * _sureness(candidate),
        "gives the figure": gives(statement.quantities, query.figure),
        "has a number": bool(statement.quantities),
        "advises": statement.advises,
        "warns, if asked": statement.warns and asks_about_safety(candidate.inquiry),
        "is first": unit is candidate.units[0],
        "leads in": statement.own.endswith(":"),
        "length": math.log1p(unit.words),
        **_patient_features(unit.verdicts),
    }


def asks_about_safety(inquiry: Inquiry) -> bool:
    query = inquiry.query
    is_yes_or_no = query.statement.own.lower().startswith(("can ", "is ", "should ", "are "))
    return is_yes_or_no or query.statement.warns or not _SAFETY.isdisjoint(query.term_weights)


def _sureness(candidate: Candidate) -> float:
    return math.tanh(candidate.reading.margin / _SUREST_MARGIN) if candidate.reading else 0


def _reader_features(candidate: Candidate) -> Features:
    """The reader was trained on prose, so its doubt about a table row means something else."""
    kind = "row" if candidate.passage.cells else "text"
    return (
        {f"read {kind}": 1, f"reader on {kind}": _sureness(candidate)} if candidate.reading else {}
    )


def _patient_features(verdicts: dict[str, Verdict]) -> Features:
    kinds = {"age": "age", "sex": "sex", **dict.fromkeys(SPECIAL, "group")}
    return {
        f"patient's {kinds.get(factor, 'value')}: {verdict}": 1
        for factor, verdict in verdicts.items()
        if verdict != "silent"
    }
