"""Replies to a whole conversation, from a model alone or through the agent."""

import hashlib
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from langchain_core.messages import convert_to_messages

from guidegraph import graph, kg, tools
from guidegraph.evals.workspace import Workspace, digest
from guidegraph.graph.agent import Agent
from guidegraph.graph.answer import Answer
from guidegraph.graph.chat import Chat
from guidegraph.graph.context import Context
from guidegraph.graph.workflow import build_workflow
from guidegraph.kg.errors import InputError

ALONE = "model alone"

Conversation = Sequence[tuple[str, str]]  # each turn's role and text


class Reply(NamedTuple):
    shown: str  # all that a person would read
    statements: str  # without citation marks, source labels and warnings
    fell_back: bool = False


class Respondent:
    """Whatever a chat model took part in is cached, so a run that was stopped resumes."""

    def __init__(self, agent: Agent, work: Workspace) -> None:
        self._chat, self._work = agent.resources.chat, work
        # Without a checkpointer, so that no thread is left behind.
        self._graph = build_workflow(lambda: agent.resources).compile()
        library = agent.library
        self._key = digest(
            [
                _code_version(),
                agent.resources.settings.model_dump(mode="json"),
                library.settings.model_dump(mode="json"),
                library.snapshot().generation,
                [each.model_dump() for each in library.documents()],
            ]
        )

    def alone(self, conversation: Conversation) -> Reply:
        """Raises StepFailed if the model gives no whole reply."""
        assert self._chat
        chat, messages = self._chat, convert_to_messages(conversation)
        key = ["alone", identity(chat), conversation]
        text = self._work.cached(key, lambda: chat.text(messages).value)
        return Reply(text, text)

    def assisted(self, conversation: Conversation, **options: Any) -> Reply:
        if not self._chat:
            return self._ask(conversation, options)
        key = ["assisted", identity(self._chat), self._key, options, conversation]
        return Reply(*self._work.cached(key, lambda: self._ask(conversation, options)))

    def _ask(self, conversation: Conversation, options: dict[str, Any]) -> Reply:
        start: Any = {"messages": convert_to_messages(conversation)}
        try:
            state = self._graph.invoke(start, {"recursion_limit": 200}, context=Context(**options))
        except InputError as error:  # a question past the length limit: this is what a user reads
            return Reply(str(error), str(error))
        answer: Answer = state["answer"]
        statements = " ".join([*(claim.text for claim in answer.claims), answer.background])
        fell_back = any(step.fallback for step in answer.trace)
        return Reply(state["messages"][-1].text, statements.strip() or answer.text, fell_back)


def identity(chat: Chat) -> list[str]:
    """Two servers may give one name to different models."""
    return [chat.name, os.environ.get("OPENAI_BASE_URL", "")]


@cache
def _code_version() -> str:
    """So that a cached reply never stands for code that has since changed."""
    sources = (
        path
        for package in (graph, tools, kg)
        for path in sorted(Path(package.__path__[0]).rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    )
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
