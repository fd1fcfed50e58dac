"""Which reasoner does a node's work."""

from guidegraph.graph.reasoners.extractive.reasoner import ExtractiveReasoner
from guidegraph.graph.reasoners.protocol import Reasoner
from guidegraph.graph.work import Work


def reasoner_for(work: Work) -> Reasoner:
    if work.chat is None:
        return ExtractiveReasoner(work)
    from guidegraph.graph.reasoners.model.reasoner import ModelReasoner

    return ModelReasoner(work, work.chat)
