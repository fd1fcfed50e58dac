"""What a node works with, and its entry in the trace."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from langgraph.config import get_stream_writer

from guidegraph.graph.answer import Step
from guidegraph.graph.context import AgentSettings, Context
from guidegraph.graph.pins import Pins
from guidegraph.graph.state import Budget, Question, Quote
from guidegraph.kg.errors import GuidegraphError
from guidegraph.kg.library import Library
from guidegraph.kg.passages import Passage
from guidegraph.kg.records import Evidence, Key
from guidegraph.kg.search.options import SearchOptions
from guidegraph.kg.snapshot import Snapshot
from guidegraph.tools.probe import Scope

if TYPE_CHECKING:
    from guidegraph.graph.chat import Chat


@dataclass(frozen=True)
class Resources:
    """Fixed by whoever starts the process. They never pass through state or context."""

    library: Library
    settings: AgentSettings
    chat: "Chat | None"
    pins: Pins = field(default_factory=Pins)


class NodeContext:
    def __init__(
        self, resources: Resources, options: Context, question: Question, budget: Budget, step: Step
    ) -> None:
        self.library, self.chat = resources.library, resources.chat
        self.options, self.question, self.budget, self.step = options, question, budget, step
        self._resources = resources
        self._started = time.monotonic()
        self._passages: dict[Key, Passage] = {}  # what was read once stays, even if it is removed

    @property
    def deadline(self) -> float:
        """For the model, as a time.monotonic() value."""
        deadline = self._started + self.budget.seconds
        if urgent := self.question.model_deadline:
            return min(deadline, time.monotonic() + urgent - time.time())
        return deadline

    @cached_property
    def snapshot(self) -> Snapshot:
        return self._resources.pins.snapshot(self.question.pin) or self.library.snapshot()

    @property
    def scope(self) -> Scope:
        return scope_of(self._resources, self.options, self.question)

    def passages(self, keys: Iterable[Key]) -> dict[Key, Passage]:
        """In the order given, less those of documents that have since been removed."""
        wanted = list(keys)
        self._passages |= self.snapshot.passages(k for k in wanted if k not in self._passages)
        return {key: self._passages[key] for key in wanted if key in self._passages}

    def evidence(self, quotes: Iterable[Quote]) -> list[Evidence]:
        """The passage of each, once; or once per fact, for those that came from the graph."""
        unique = {quote.identity: quote for quote in quotes}
        passages, found = self.passages(quote.key for quote in unique.values()), []
        for quote in (quote for quote in unique.values() if quote.key in passages):
            passage = passages[quote.key]
            page = passage.page_at(quote.ranges[0][0])
            found.append(self.snapshot.evidence(quote.key, passage, page, quote.score))
            found[-1].fact, found[-1].label = quote.fact, quote.label
            found[-1].ranges = quote.ranges * bool(quote.label)
        return found


def scope_of(resources: Resources, options: Context, question: Question) -> Scope:
    return Scope(
        resources.library,
        documents=question.documents or options.documents,
        publishers=question.publishers or options.publishers,
        options=SearchOptions(
            widen=options.rewrite,
            rerank=options.rerank,
            walk=options.graph_walk,
            prefer=tuple(options.prefer),
        ),
        images=False,  # they would end up in a checkpoint
        facts=options.facts,
        lists_evidence=False,
        pinned=resources.pins.snapshot(question.pin),
    )


@contextmanager
def traced(
    resources: Resources, options: Context, question: Question, budget: Budget, step: Step
) -> Iterator[NodeContext]:
    """Times the step, and streams it when the node is done."""
    started = time.perf_counter()
    try:
        yield NodeContext(resources, options, question, budget, step)
    except GuidegraphError as error:
        resources.pins.release(question.pin)
        with_advice(error, question.emergency)
        raise
    step.seconds = round(time.perf_counter() - started, 3)
    get_stream_writer()(step)


def with_advice(error: GuidegraphError, advice: str) -> GuidegraphError:
    """Whatever has failed, someone in danger reads first what to do."""
    error.args = (f"{advice} {error}",) if advice else error.args
    return error


def whole_budget(options: Context) -> Budget:
    return Budget(
        hops=options.max_hops,
        tool_calls=options.max_tool_calls,
        tokens=options.max_tokens,
        seconds=options.max_seconds,
    )


def remaining(budget: Budget, trace: Sequence[Step]) -> Budget:
    """Counted from the trace, so that time between an interruption and its resume is free."""
    seconds: dict[str, float] = {}
    for step in trace:
        seconds[step.channel] = seconds.get(step.channel, 0) + step.seconds
    in_turn = seconds.pop("", 0) + seconds.pop("fast", 0)
    return Budget(
        hops=budget.hops - sum(step.node == "compress" for step in trace),
        tool_calls=budget.tool_calls - sum(len(s.probes) for s in trace if s.node == "compress"),
        tokens=budget.tokens - sum(step.input_tokens + step.output_tokens for step in trace),
        seconds=budget.seconds - in_turn - max(seconds.values(), default=0),
    )


def exhausted(budget: Budget) -> str:
    """The name of a budget that has run out, if one has. Searching costs no tokens, so goes on."""
    left = {
        "time": budget.seconds,
        "tool call": budget.tool_calls,
        "hop": budget.hops,
    }
    return next((name for name, amount in left.items() if amount <= 0), "")
