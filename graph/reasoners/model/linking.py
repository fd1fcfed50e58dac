"""Typed entity recognition and matching, for names that the graph cannot link by itself."""

from guidegraph.graph.reasoners.model import prompts
from guidegraph.graph.reasoners.model.steps import Steps
from guidegraph.graph.state import Triple
from guidegraph.graph.work import Work

_SHORTLIST = 30


def linked(work: Work, steps: Steps, triple: Triple) -> Triple:
    """The triple with the graph's own names. What cannot be matched stays, and finds nothing."""
    knowledge = work.snapshot.knowledge
    names = dict.fromkeys([*triple.subjects, *triple.objects])
    unknown = [name for name in names if name != "?" and not knowledge.link(name)]
    if not unknown:
        return triple
    types = {name: kind.description for name, kind in knowledge.ontology.types.items()}
    data = {"types": types, "question": work.question.text, "mentions": unknown}
    recognised = steps.structured(prompts.RECOGNISE, data, prompts.Recognised, 300)
    shortlists = {}
    for entity in recognised.entities if recognised else []:
        kind = entity.type if entity.type in types else None
        close = knowledge.candidates(entity.name or entity.mention, kind, _SHORTLIST)
        if entity.mention in unknown and close:
            shortlists[entity.mention] = [candidate.entity for candidate in close]
    if not shortlists:
        return triple
    listed = [{"mention": mention, "candidates": close} for mention, close in shortlists.items()]
    matched = steps.structured(prompts.MATCH, {"mentions": listed}, prompts.Matched, 400)
    nodes = {
        match.mention: [node for node in match.nodes if node in shortlists.get(match.mention, ())]
        for match in (matched.matches if matched else [])
    }

    def renamed(parts: list[str]) -> list[str]:
        return [node for part in parts for node in nodes.get(part) or [part]]

    return Triple(
        subjects=renamed(triple.subjects),
        relations=triple.relations,
        objects=renamed(triple.objects),
    )
