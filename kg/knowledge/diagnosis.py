"""Ranks diseases by how well their stated findings fit a patient's."""

import math
from collections import defaultdict
from collections.abc import Sequence, Set

from guidegraph.kg.clinical.assertion import without_denial
from guidegraph.kg.knowledge.graph import KnowledgeGraph
from guidegraph.kg.knowledge.records import Diagnosis, GraphFact
from guidegraph.kg.text import terms

_WEIGHTS = {"symptom": 1.0, "sign": 1.0, "risk_factor": 0.4}
_AGAINST = 0.5  # few diseases show every one of their findings


def rank_diseases(
    graph: KnowledgeGraph, findings: Sequence[str], documents: Set[int] | None = None
) -> list[Diagnosis]:
    """A finding that starts with "no" or "without" counts against the diseases that have it."""
    relations = [name for name in _WEIGHTS if name in graph.ontology.relations]
    stated = graph.facts(relation=relations, documents=documents)
    diseases = len({fact.subject_entity for fact in stated})
    words = [(fact, set(terms(fact.object))) for fact in stated]
    scores: dict[str, float] = defaultdict(float)
    supporting: dict[str, dict[str, GraphFact]] = defaultdict(dict)
    opposing: dict[str, dict[str, GraphFact]] = defaultdict(dict)
    for finding in dict.fromkeys(findings):
        bare = without_denial(finding)
        present = bare == finding
        fits = _fits(graph, bare, words, exact=not present)
        specificity = math.log(1 + diseases / len(fits)) if fits else 0
        for disease, (fit, fact) in fits.items():
            scores[disease] += specificity * fit * (1 if present else -_AGAINST)
            (supporting if present else opposing)[disease][finding] = fact
    ranked = [
        Diagnosis(disease, round(scores[disease], 2), supporting[disease], opposing[disease])
        for disease in supporting
    ]
    return sorted(ranked, key=lambda diagnosis: (-diagnosis.score, diagnosis.disease))


def _fits(
    graph: KnowledgeGraph, finding: str, stated: list[tuple[GraphFact, set[str]]], exact: bool
) -> dict[str, tuple[float, GraphFact]]:
    """Each disease's fact that is most like the finding: the same entity, or shared words."""
    entities = {mention.entity for mention in graph.mentions_in(finding)}
    own = set(terms(finding))
    spellings = [set(terms(alias)) for entity in entities for alias in graph.aliases(entity)[:6]]
    best: dict[str, tuple[float, GraphFact]] = {}
    for fact, words in stated:
        shared = len(own & words)
        if fact.object_entity in entities or (own and own <= words):
            fit = 1.0
        elif any(spelling and spelling <= words for spelling in spellings):
            fit = 0.8
        elif shared >= 2 and not exact:
            fit = shared / len(own)
        else:
            continue
        fit *= _WEIGHTS[fact.relation]
        if fit > best.get(fact.subject_entity, (0, None))[0]:
            best[fact.subject_entity] = fit, fact
    return best
