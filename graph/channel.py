"""A channel: works through one chain of sub-queries, a hop at a time."""

import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Literal

from langchain_core.messages import AIMessage, ToolMessage
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolCallRequest

from guidegraph.graph.answer import Considered, ProbeCall, Step
from guidegraph.graph.context import Context
from guidegraph.graph.node_context import (
    NodeContext,
    Resources,
    exhausted,
    remaining,
    scope_of,
    traced,
)
from guidegraph.graph.reasoners.fallback import reasoner_for
from guidegraph.graph.state import (
    REFERENCE,
    ChannelInput,
    ChannelOutput,
    ChannelState,
    Dialogue,
    Finding,
    ProbeReply,
    Quote,
    Ranked,
    SubQuery,
)
from guidegraph.kg.records import Evidence, Key
from guidegraph.tools.registry import TOOLS

_HOPS_PER_SUB_QUERY = 4
_CANDIDATES_KEPT = 24
_EVIDENCE_CHARACTERS = 8000  # about 2,000 tokens for one sub-query


class ChannelNodes:
    def __init__(self, resources: Callable[[], Resources]) -> None:
        self._resources = resources

    def orchestrator(self, state: ChannelState) -> dict[str, Any]:
        """Takes up the next sub-query, or the one in hand again, and picks its probes."""
        with self._node(state, "orchestrator") as node:
            finding = state.current or _take_up(state)
            finding = finding.model_copy(update={"limit": exhausted(node.budget)}, deep=True)
            calls = []
            if finding.limit:
                node.step.summary = f"Stopped, at its {finding.limit} limit"
            elif _unfilled(finding.query, len(state.assignment.chain)):
                node.step.summary = "Not searched: it needs an answer that was not found"
            else:
                calls = reasoner_for(node).choose_probes(finding)[: node.budget.tool_calls]
                node.step.summary = "Searching" if calls else "Nothing more to search for"
            node.step.query, node.step.bridges = finding.query.text, finding.bridges
            _note_choice(node, state.current, finding)
        request = AIMessage("", tool_calls=calls)
        return {"current": finding, "tool_messages": [request] * bool(calls), "trace": [node.step]}

    def compress(self, state: ChannelState) -> dict[str, Any]:
        """Selects verbatim evidence, within a budget, from what the probes returned."""
        assert state.current
        with self._node(state, "compress") as node:
            finding, step = state.current.model_copy(deep=True), node.step
            results: list[list[Evidence]] = []
            for message in state.tool_messages:
                assert isinstance(message, ToolMessage)
                call = ProbeCall(**message.response_metadata["call"])
                # A checkpoint gives artifacts back as dicts.
                results.append([Evidence.model_validate(item) for item in message.artifact or []])
                call.results = len(results[-1])
                call.error = message.text if message.status == "error" else ""
                step.probes.append(call)
                step.warnings += message.response_metadata["warnings"]
                if finding.dialogue:
                    reply = ProbeReply(
                        id=message.tool_call_id,
                        call=f"{call.name} {call.arguments}",
                        text=message.text,
                        found=list(map(Quote.of, results[-1])),
                    )
                    finding.dialogue.rounds[-1].replies.append(reply)
            candidates = _interleave(results)
            finding.hops += 1
            finding.tried = [*finding.tried, *(f"{c.name} {c.arguments}" for c in step.probes)]
            selection = reasoner_for(node).select(finding, candidates)
            finding.quotes = (
                selection.quotes if finding.dialogue else _within_budget(selection.quotes)
            )
            finding.ranked = _ranked(finding, candidates, selection.order)
            finding.support, finding.answers = selection.support, list(selection.answers)
            step.bridges = [quote.bridge for quote in finding.quotes if quote.bridge]
            kept = {quote.key for quote in finding.quotes}
            step.query = finding.query.text
            step.kept = [_considered(item) for item in candidates if item.key in kept]
            step.rejected = [_considered(item) for item in candidates if item.key not in kept]
            step.summary = f"Kept {len(step.kept)} of {len(candidates)} passages"
        return {"current": finding, "tool_messages": [], "trace": [step]}

    def assess(self, state: ChannelState) -> dict[str, Any]:
        """Writes the sub-answer, and either closes the sub-query or leaves it for another hop."""
        assert state.current
        with self._node(state, "assess") as node:
            finding = state.current.model_copy(deep=True)
            searched = state.trace[-1].node == "compress"
            if searched or finding.dialogue:
                assessment = reasoner_for(node).assess(finding)
                finding = finding.model_copy(update=assessment._asdict())
                _note_choice(node, state.current, finding)
            again = (
                searched
                and bool(finding.follow)
                and state.assignment.channel != "fast"
                and node.options.expansion
                and (finding.dialogue or finding.hops < _HOPS_PER_SUB_QUERY)
            )
            node.step.query = finding.query.text
            node.step.summary = "Enough to answer" if finding.enough else "Not enough to answer"
            node.step.summary += "; searching further" if again else ""
        if again:
            return {"current": finding, "trace": [node.step]}
        if finding.dialogue:
            finding.dialogue.rounds = []  # they would be saved again with every later step
        return {"current": None, "findings": [finding], "trace": [node.step]}

    def run_probe(self, request: ToolCallRequest, execute: Callable[[Any], Any]) -> Any:
        bound, report = self._bind(request)
        return report(execute(bound))

    async def arun_probe(
        self, request: ToolCallRequest, execute: Callable[[Any], Awaitable[Any]]
    ) -> Any:
        bound, report = self._bind(request)
        return report(await execute(bound))

    def _bind(self, request: ToolCallRequest) -> tuple[ToolCallRequest, Callable[[Any], Any]]:
        """Probes are made per call, since what they may see depends on the question."""
        assignment = request.state.assignment
        scope = scope_of(self._resources(), assignment.options, assignment.question)
        name, arguments = request.tool_call["name"], request.tool_call["args"]

        def report(message: ToolMessage) -> ToolMessage:
            call = {"name": name, "arguments": arguments}
            message.response_metadata = {"call": call, "warnings": scope.warnings}
            return message

        if name not in TOOLS:  # the tool node then tells the model so
            return request, report
        return request.override(tool=TOOLS[name].tool(scope)), report

    @contextmanager
    def _node(self, state: ChannelState, name: str) -> Iterator[NodeContext]:
        given = state.assignment
        left, spent = remaining(given.budget, state.trace), _tokens_spent(given.ledger)
        own = given.budget.tokens - left.tokens
        left.tokens -= sum(n for channel, n in spent.copy().items() if channel != given.channel)
        step = Step(node=name, channel=given.channel)
        with traced(self._resources(), given.options, given.question, left, step) as node:
            yield node
        if given.ledger:
            spent[given.channel] = own + step.input_tokens + step.output_tokens


@lru_cache(256)
def _tokens_spent(ledger: str) -> dict[str, int]:
    """By each channel of one run. They run side by side, and cannot see each other's state."""
    return {}


def _note_choice(node: NodeContext, before: Finding | None, after: Finding) -> None:
    """Puts in the trace which of the passages in play the model has now chosen."""
    is_finished = after.dialogue and after.dialogue.is_finished
    if is_finished and before and before.dialogue and not before.dialogue.is_finished:
        kept, step = {quote.key for quote in after.quotes}, node.step
        for item in node.evidence(before.quotes):
            (step.kept if item.key in kept else step.rejected).append(_considered(item))
        step.summary = f"Chose {len(step.kept)} of {len(before.quotes)} passages"


def after_orchestrator(state: ChannelState) -> Literal["call probes", "nothing to call"]:
    return "call probes" if state.tool_messages else "nothing to call"


def after_assess(state: ChannelState) -> Literal["expand or go on", "done"]:
    return "expand or go on" if len(state.findings) < len(state.assignment.chain) else "done"


def build_channel(
    resources: Callable[[], Resources],
) -> CompiledStateGraph[ChannelState, Context, ChannelInput, ChannelOutput]:
    nodes = ChannelNodes(resources)
    tools = ToolNode(
        [],
        messages_key="tool_messages",
        wrap_tool_call=nodes.run_probe,
        awrap_tool_call=nodes.arun_probe,
    )
    graph = StateGraph(
        ChannelState, Context, input_schema=ChannelInput, output_schema=ChannelOutput
    )
    graph.add_node("orchestrator", nodes.orchestrator)
    graph.add_node("tools", tools)
    graph.add_node("compress", nodes.compress)
    graph.add_node("assess", nodes.assess)

    graph.add_edge(START, "orchestrator")
    graph.add_conditional_edges(
        "orchestrator", after_orchestrator, {"call probes": "tools", "nothing to call": "assess"}
    )
    graph.add_edge("tools", "compress")
    graph.add_edge("compress", "assess")
    graph.add_conditional_edges(
        "assess", after_assess, {"expand or go on": "orchestrator", "done": END}
    )
    return graph.compile()


def _take_up(state: ChannelState) -> Finding:
    """The chain's next sub-query, with what earlier ones found in place of its references."""
    query = state.assignment.chain[len(state.findings)].model_copy(deep=True)
    begun, channel = state.assignment.begun, state.assignment.channel
    if query.steps is not None:
        finding = Finding(channel=channel, query=query, dialogue=Dialogue())
        if begun and channel == "semantic":
            finding.quotes, finding.ranked = begun.quotes, begun.ranked
        return finding
    if begun and not begun.dialogue and begun.query.text == query.text:
        follow = begun.follow if state.assignment.options.expansion else []
        taken = {"channel": channel, "query": query, "follow": follow}
        return begun.model_copy(update=taken)
    found = {str(n): earlier.answers for n, earlier in enumerate(state.findings, 1)}
    bridges: list[str] = []

    def fill(text: str) -> list[str]:
        whole = REFERENCE.fullmatch(text)
        return (whole and found.get(whole[1])) or [text]

    def fill_in_text(reference: re.Match[str]) -> str:
        bridges.extend(found.get(reference[1], []))
        return ", ".join(fill(reference[0]))

    query.text = REFERENCE.sub(fill_in_text, query.text)
    if triple := query.triple:
        triple.subjects = [name for part in triple.subjects for name in fill(part)]
        triple.objects = [name for part in triple.objects for name in fill(part)]
    return Finding(channel=channel, query=query, bridges=bridges)


def _unfilled(query: SubQuery, chain_length: int) -> bool:
    """A number beyond the chain is the user's own, as in "recommendation #12"."""
    parts = [query.text, *(query.triple.subjects + query.triple.objects if query.triple else [])]
    return any(int(n) < chain_length for part in parts for n in REFERENCE.findall(part))


def _interleave(results: Sequence[Sequence[Evidence]]) -> list[Evidence]:
    """Each probe's best, then each one's second best: their scores are not comparable."""
    merged: dict[object, Evidence] = {}
    for rank in range(max(map(len, results), default=0)):
        for item in (result[rank] for result in results if rank < len(result)):
            merged.setdefault(Quote.of(item).identity, item)
    return list(merged.values())


def _within_budget(quotes: Sequence[Quote]) -> list[Quote]:
    kept, room = list[Quote](), _EVIDENCE_CHARACTERS
    for quote in quotes:
        # A fact costs a model only its name, and a list of them must stay complete.
        room -= 0 if quote.fact or quote.label else sum(end - start for start, end in quote.ranges)
        if room >= 0 or not kept:
            kept.append(quote)
    return kept


def _ranked(finding: Finding, candidates: Sequence[Evidence], order: Sequence[Key]) -> list[Ranked]:
    found = [
        Ranked(key=e.key, page=e.page, score=e.score, is_direct=not finding.ranked)
        for e in candidates
    ]
    known = {candidate.key: candidate for candidate in [*found[::-1], *finding.ranked]}
    keys = dict.fromkeys([*order, *(candidate.key for candidate in [*finding.ranked, *found])])
    return [known[key] for key in keys if key in known][:_CANDIDATES_KEPT]


def _considered(item: Evidence) -> Considered:
    return Considered(
        document=item.document,
        page=item.page,
        text=item.text[:120],
        score=round(item.score, 2),
        key=item.key,
    )
