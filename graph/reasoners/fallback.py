"""Which reasoner does a node's work, and the one place where a model's failed step falls back."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from langchain_core.messages import ToolCall

from guidegraph.graph.errors import StepFailed
from guidegraph.graph.node_context import NodeContext
from guidegraph.graph.reasoners.extractive.reasoner import ExtractiveReasoner
from guidegraph.graph.reasoners.protocol import Assessment, Reasoner, Selection
from guidegraph.graph.state import Draft, Exchange, Finding, Plan, Question
from guidegraph.kg.records import Evidence

T = TypeVar("T")


def reasoner_for(node: NodeContext) -> Reasoner:
    if node.chat is None:
        return ExtractiveReasoner(node)
    from guidegraph.graph.reasoners.model.reasoner import ModelReasoner

    return _WithFallback(node, ModelReasoner(node, node.chat), ExtractiveReasoner(node))


class _WithFallback:
    """A finding stays with the model for as long as it has a dialogue."""

    def __init__(self, node: NodeContext, model: Reasoner, extractive: Reasoner) -> None:
        self._node, self._model, self._extractive = node, model, extractive

    def understand(self, question: Question, history: Sequence[Exchange]) -> Question:
        # Both readings are kept, since any later step may have to do without the model.
        read = self._extractive.understand(question, history)
        return self._attempt(lambda: self._model.understand(read, history), lambda: read)

    def plan(self, findings: Sequence[Finding]) -> Plan:
        return self._either(lambda reasoner: reasoner.plan(findings))

    def choose_probes(self, finding: Finding) -> list[ToolCall]:
        return self._on(finding, lambda reasoner: reasoner.choose_probes(finding))

    def select(self, finding: Finding, candidates: Sequence[Evidence]) -> Selection:
        return self._on(finding, lambda reasoner: reasoner.select(finding, candidates))

    def assess(self, finding: Finding) -> Assessment:
        return self._on(finding, lambda reasoner: reasoner.assess(finding))

    def recall(self, questions: Sequence[str]) -> str:
        return self._either(lambda reasoner: reasoner.recall(questions))

    def write(self, findings: Sequence[Finding], draft: Draft) -> Draft:
        return self._either(lambda reasoner: reasoner.write(findings, draft))

    def check(self, findings: Sequence[Finding], draft: Draft) -> Draft:
        """What could not be checked is never shown."""
        if not draft.unchecked:
            return draft
        return self._attempt(
            lambda: self._model.check(findings, draft),
            lambda: self._extractive.write(findings, Draft()),
        )

    def _on(self, finding: Finding, step: Callable[[Reasoner], T]) -> T:
        def take_over() -> T:
            finding.dialogue, finding.follow = None, []
            seen = self._node.evidence(finding.quotes)
            finding.quotes, _, finding.support, _ = self._extractive.select(finding, seen)
            return step(self._extractive)

        if finding.dialogue is None:
            return step(self._extractive)
        return self._attempt(lambda: step(self._model), take_over)

    def _either(self, step: Callable[[Reasoner], T]) -> T:
        return self._attempt(lambda: step(self._model), lambda: step(self._extractive))

    def _attempt(self, step: Callable[[], T], fallback: Callable[[], T]) -> T:
        try:
            return step()
        except StepFailed as failure:
            self._node.step.fallback = str(failure)
        return fallback()
