"""Questions that a library can answer, for someone who does not yet know what to ask."""

from collections import Counter

from guidegraph.kg.snapshot import Snapshot, per_snapshot

_QUESTIONS = {
    "drug_treatment": ("disease", "Which drugs treat {}?"),
    "dose": ("drug", "What is the dose of {}?"),
    "contraindicated_in": ("drug", "When is {} contraindicated?"),
    "referral_indication": ("disease", "When should I refer someone with {}?"),
    "adverse_effect": ("drug", "What are the side effects of {}?"),
}
_MOST = 4


@per_snapshot(1)
def starter_questions(snapshot: Snapshot) -> list[str]:
    """Each on another subject: the one with the most facts of its kind."""
    graph, asked = snapshot.knowledge, dict[str, str]()
    for relation, (kind, question) in _QUESTIONS.items():
        if relation in graph.ontology.relations and len(asked) < _MOST:
            facts = graph.facts(None, relation, None, snapshot.catalog.in_use)
            counts = Counter(f.subject_entity for f in facts if f.subject_type == kind)
            fresh = (s for s, _ in counts.most_common() if s not in asked and not graph.is_broad(s))
            if subject := next(fresh, None):
                asked[subject] = question.format(subject)
    return list(asked.values())
