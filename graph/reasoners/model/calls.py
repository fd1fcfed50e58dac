"""One step's calls to the chat model, with their cost in the trace."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.tools import BaseTool
from pydantic import BaseModel

from guidegraph.graph.chat import Chat, Reply, estimate_tokens
from guidegraph.graph.errors import StepFailed
from guidegraph.graph.node_context import NodeContext

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)


class Calls:
    """Each method raises StepFailed if it gets nothing usable.

    `later` is how many calls of about the same size the budget must still allow afterwards.
    """

    def __init__(self, node: NodeContext, chat: Chat) -> None:
        self._node, self.chat = node, chat

    def structured(
        self, schema: type[M], messages: Sequence[BaseMessage], later: int = 0
    ) -> Reply[M]:
        deadline = self._node.deadline
        return self._call(
            messages, later, lambda: self.chat.structured(schema, messages, deadline=deadline)
        )

    def with_tools(
        self, tools: Sequence[BaseTool], messages: Sequence[BaseMessage], later: int
    ) -> AIMessage:
        deadline = self._node.deadline
        return self._call(
            messages, later, lambda: self.chat.with_tools(tools, messages, deadline=deadline)
        ).value

    def text(self, messages: Sequence[BaseMessage]) -> str:
        deadline = self._node.deadline
        return self._call(messages, 0, lambda: self.chat.text(messages, deadline=deadline)).value

    def _call(
        self, messages: Sequence[BaseMessage], later: int, send: Callable[[], Reply[T]]
    ) -> Reply[T]:
        step, needed = self._node.step, estimate_tokens(messages) * (1 + later)
        if step.input_tokens + step.output_tokens + needed > self._node.budget.tokens:
            step.limit = "token"
            raise StepFailed("The token budget ran out. GUIDEGRAPH_MAX_TOKENS raises it.")
        step.model_calls += 1
        try:
            reply = send()
        except StepFailed as failure:
            step.input_tokens += failure.input_tokens
            step.output_tokens += failure.output_tokens
            raise
        step.input_tokens += reply.input_tokens
        step.output_tokens += reply.output_tokens
        step.warnings += filter(None, [reply.warning])
        return reply
