"""The agent's graph."""

import uuid
from collections.abc import Callable

from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

from guidegraph.graph.channel import build_channel
from guidegraph.graph.context import Context
from guidegraph.graph.node_context import Resources, remaining, whole_budget
from guidegraph.graph.nodes import Nodes
from guidegraph.graph.state import (
    Assignment,
    Budget,
    Channel,
    ChannelInput,
    Input,
    Output,
    State,
    SubQuery,
)

# Synthesis needs some time after the channels.
_CHANNEL_TIME_SHARE = 0.8


def build_workflow(resources: Callable[[], Resources]) -> StateGraph[State, Context, Input, Output]:
    nodes, channel = Nodes(resources), build_channel(resources)
    graph = StateGraph(State, Context, input_schema=Input, output_schema=Output)
    graph.add_node("router", nodes.router, input_schema=Input)
    graph.add_node("planner", nodes.planner)
    for name in ("fast", "semantic", "relational"):
        graph.add_node(name, channel, input_schema=ChannelInput)
    graph.add_node("direct", nodes.direct)
    graph.add_node("synthesize", nodes.synthesize)
    graph.add_node("verify", nodes.verify)

    graph.add_edge(START, "router")
    graph.add_conditional_edges("router", after_router, ["fast", "planner", "verify"])
    graph.add_conditional_edges("fast", after_fast, ["synthesize", "planner"])
    graph.add_conditional_edges("planner", after_planner, ["semantic", "relational", "direct"])
    for name in ("semantic", "relational", "direct"):
        graph.add_edge(name, "synthesize")
    graph.add_conditional_edges("synthesize", after_synthesize, ["verify", "planner"])
    graph.add_conditional_edges("verify", after_verify, ["synthesize", END])
    return graph


def after_router(state: State) -> str | Send:
    if state.question.declined:
        return "verify"
    if state.question.route == "slow":
        return "planner"
    budget = remaining(whole_budget(state.options), state.trace).model_copy(update={"hops": 1})
    query = SubQuery(text=state.question.text, steps=state.question.searches)
    return _assign(state, "fast", [query], budget)


def after_fast(state: State) -> str:
    return "synthesize" if state.findings[0].enough or state.options.mode == "fast" else "planner"


def after_planner(state: State) -> list[str | Send]:
    plan, left = state.plan, remaining(whole_budget(state.options), state.trace)
    ledger, for_graph = uuid.uuid4().hex, left.tool_calls // 2 if plan.relational else 0

    def assign(channel: Channel, chain: list[SubQuery], tool_calls: int) -> Send:
        share = {"tool_calls": tool_calls, "seconds": left.seconds * _CHANNEL_TIME_SHARE}
        return _assign(state, channel, chain, left.model_copy(update=share), ledger)

    node: list[str | Send] = [assign("semantic", plan.semantic, left.tool_calls - for_graph)]
    if plan.relational:
        node.append(assign("relational", plan.relational, for_graph))
    if plan.direct:
        node.append("direct")
    return node


def after_synthesize(state: State) -> str:
    return "planner" if state.draft.needs_search else "verify"


def after_verify(state: State) -> str:
    return "synthesize" if state.draft.unchecked else END


def _assign(
    state: State, channel: Channel, chain: list[SubQuery], budget: Budget, ledger: str = ""
) -> Send:
    assignment = Assignment(
        channel=channel,
        options=state.options,
        question=state.question,
        chain=chain,
        budget=budget,
        begun=state.findings[0] if state.findings else None,
        ledger=ledger,
    )
    return Send(channel, {"assignment": assignment})
