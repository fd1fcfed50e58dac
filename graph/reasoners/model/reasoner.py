"""The reasoner behind a chat model. A step that gets nothing usable raises StepFailed."""

from collections.abc import Sequence

from langchain_core.messages import ToolCall

from guidegraph.graph.advice_questions import plan_advice
from guidegraph.graph.chat import Chat, prompted
from guidegraph.graph.node_context import NodeContext, exhausted
from guidegraph.graph.reasoners.model import prompts, showing
from guidegraph.graph.reasoners.model.calls import Calls
from guidegraph.graph.reasoners.model.drafting import Drafting
from guidegraph.graph.reasoners.model.guards import describes_someone, stated_in, without_figures
from guidegraph.graph.reasoners.model.searching import Conversation
from guidegraph.graph.reasoners.protocol import Assessment, Selection
from guidegraph.graph.state import Draft, Exchange, Finding, Plan, Question, SubQuery, Triple
from guidegraph.graph.triage import GENERAL_ADVICE
from guidegraph.kg.library import MAX_QUERY_CHARACTERS
from guidegraph.kg.records import Evidence

_QUICK_SEARCHES, _PLANNED_SEARCHES, _PLANNED_TRIPLES = 3, 6, 4
_ANSWER_REMEMBERED = 1200  # characters


class ModelReasoner:
    def __init__(self, node: NodeContext, chat: Chat) -> None:
        self._node, self._calls = node, Calls(node, chat)

    def understand(self, question: Question, history: Sequence[Exchange]) -> Question:
        asked = question.asked
        turns = [{"question": t.asked, "answer": t.answer[:_ANSWER_REMEMBERED]} for t in history]
        data = {"documents": showing.documents(self._node), "earlier_turns": turns}
        messages = prompted(prompts.UNDERSTAND, data | {"message": asked})
        read = self._calls.structured(prompts.Understanding, messages).value
        reworded = read.question.strip()[:MAX_QUERY_CHARACTERS] if history else ""
        searches = _steps(read.searches[: _QUICK_SEARCHES * self._node.options.rewrite])
        is_urgent = describes_someone(asked) and stated_in(read.emergency_words, asked)
        understood: dict[str, object] = {
            "reworded": reworded or asked,
            "earlier": [turn.asked for turn in history],
            "searches": [
                SubQuery(text=reworded or asked),
                *searches,
                *self._advice(reworded or asked),
            ],
            "route": "slow" if read.needs_several_lookups else "fast",
            "audience": read.asker,
            "emergency": question.emergency or GENERAL_ADVICE * is_urgent,
        }
        if not (is_urgent and read.asker == "patient"):  # the advice stands, but not the hurry
            understood["model_deadline"] = None
        return question.model_copy(update=understood)

    def _advice(self, text: str) -> list[SubQuery]:
        """The recommendations or changes that it asks for join what the model searches for."""
        snapshot = self._node.snapshot
        plan = plan_advice(snapshot, text, self._node.scope.document_ids(snapshot))
        return plan.semantic if plan else []

    def plan(self, findings: Sequence[Finding]) -> Plan:
        """Each channel gets its whole chain at once, and the model fills in the references."""
        question, relations = self._node.question, self._node.snapshot.knowledge.ontology.relations
        data = {
            "documents": showing.documents(self._node),
            "relations": {
                n: r.sentence.format(subject="S", object="O") for n, r in relations.items()
            },
            "question": question.standalone,
            "already_searched": [call for finding in findings for call in finding.tried],
        }
        planned = self._calls.structured(prompts.Planned, prompted(prompts.PLAN, data)).value
        searches = _steps(planned.searches[:_PLANNED_SEARCHES])
        plan = Plan(direct=[text for text in planned.background if text.strip()])
        searches = [*searches, *self._advice(question.standalone)] if searches else []
        plan.semantic = [SubQuery(text=question.text, steps=searches or question.searches or [])]
        triples = [
            SubQuery(
                text=f"({step.subject}, {step.relation}, {step.object})",
                triple=Triple(
                    subjects=[step.subject], relations=[step.relation], objects=[step.object]
                ),
            )
            for step in planned.triples[:_PLANNED_TRIPLES]
        ]
        gatherers = {
            "review_medicines": {"patient": planned.review},
            "list_warnings": {"about": planned.warnings_about},
        }
        steps = [
            SubQuery(text=f"{name} {text}", call={name: arguments})
            for name, arguments in gatherers.items()
            for text in arguments.values()
            if text.strip()
        ]
        if steps := [*steps, *triples]:
            text = "; ".join(step.text for step in steps)
            first = steps[0].model_dump(include={"triple", "call"})
            plan.relational = [SubQuery(text=text, steps=steps, optional=True, **first)]
        return plan

    def choose_probes(self, finding: Finding) -> list[ToolCall]:
        return Conversation(self._node, self._calls, finding).next_calls()

    def select(self, finding: Finding, candidates: Sequence[Evidence]) -> Selection:
        Conversation(self._node, self._calls, finding).take_in(candidates)
        return Selection(finding.quotes, [quote.key for quote in finding.quotes])

    def assess(self, finding: Finding) -> Assessment:
        """The orchestrator's next turn is the assessment; on the fast path, the writer's is."""
        assert finding.dialogue
        if finding.channel == "fast":
            return Assessment(True, [], [])
        if not finding.dialogue.is_finished:
            if self._node.options.expansion and not exhausted(self._node.budget):
                return Assessment(False, [], [finding.query.text])
            Conversation(self._node, self._calls, finding).choose()
        return Assessment(bool(finding.quotes), [], [])

    def recall(self, questions: Sequence[str]) -> str:
        return without_figures(self._calls.text(prompted(prompts.DIRECT, {"questions": questions})))

    def write(self, findings: Sequence[Finding], draft: Draft) -> Draft:
        drafting = Drafting(self._node, self._calls, findings)
        return drafting.repair(draft) if draft.unchecked else drafting.write()

    def check(self, findings: Sequence[Finding], draft: Draft) -> Draft:
        return Drafting(self._node, self._calls, findings).check(draft)


def _steps(searches: Sequence[prompts.Search]) -> list[SubQuery]:
    return [
        SubQuery(text=s.query.strip(), document=s.document) for s in searches if s.query.strip()
    ]
