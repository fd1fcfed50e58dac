"""`Agent`, for Python programs, and `graph`, for Studio and the LangGraph server."""

import asyncio
import logging
import threading
import uuid
import weakref
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any, Self

from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableConfig
from pydantic import ValidationError

from guidegraph.graph.answer import Answer, Step
from guidegraph.graph.context import AgentSettings, Context, Mode
from guidegraph.graph.errors import ModelError
from guidegraph.graph.node_context import Resources
from guidegraph.graph.state import Question
from guidegraph.graph.threads import Threads
from guidegraph.graph.workflow import build_workflow
from guidegraph.kg.errors import NotFoundError, UsageError, invalid
from guidegraph.kg.library import Library, checked_query

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

log = logging.getLogger(__name__)

_MAX_THREAD_CHARACTERS = 200


class Agent:
    """Answers questions from a library. Safe to share between threads."""

    def __init__(
        self,
        library: Library,
        model: "str | BaseChatModel | None" = None,
        *,
        settings: AgentSettings | None = None,
    ) -> None:
        if model is None and settings:
            model = settings.model
        self.library = library
        self.resources = resources = _resources(library, model, settings or AgentSettings())
        self.threads = Threads(library.store)
        self.graph = build_workflow(lambda: resources).compile(self.threads.checkpointer)
        self._close = weakref.finalize(self, self.threads.close)

    def ask(
        self, question: str, mode: Mode | None = None, thread: str | None = None, **options: Any
    ) -> Answer:
        """`options` are fields of `Context`, such as documents=[...] or publishers=[...].

        Asking again the question on which a thread was interrupted resumes that run.
        """
        for event in self.stream(question, mode, thread, **options):
            if isinstance(event, Step) and event.advice:
                log.warning("%s", event.advice)  # the answer may be a while
        assert isinstance(event, Answer)
        return event

    async def aask(
        self, question: str, mode: Mode | None = None, thread: str | None = None, **options: Any
    ) -> Answer:
        return await asyncio.to_thread(self.ask, question, mode, thread, **options)

    def stream(
        self, question: str, mode: Mode | None = None, thread: str | None = None, **options: Any
    ) -> Iterator[Step | Answer]:
        """Each step as it ends, and last the answer. No unchecked text is ever yielded."""
        question = checked_query(question)
        context = _context({**options, "mode": mode} if mode else options)
        if thread is not None and not (
            0 < len(thread) <= _MAX_THREAD_CHARACTERS and thread.isprintable()
        ):
            raise UsageError(
                f"A thread's id is 1 to {_MAX_THREAD_CHARACTERS} printable characters."
            )
        return self._run(question, context, thread)

    def close(self) -> None:
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, question: str, context: Context, thread: str | None) -> Iterator[Step | Answer]:
        name = thread or uuid.uuid4().hex[:16]
        config: RunnableConfig = {"configurable": {"thread_id": name}, "recursion_limit": 200}
        answer = None
        with self.threads.guarded():
            resuming = thread is not None and self._was_interrupted(config, question, context)
            if not resuming:
                self.threads.begin(name, question)
            start: Any = None if resuming else {"messages": [HumanMessage(question)]}
            events: Any = self.graph.stream(
                start, config, context=context, stream_mode=["custom", "updates"], subgraphs=True
            )
            try:
                for _, kind, event in events:
                    if kind == "custom":
                        if not self.threads.exists(name):
                            raise NotFoundError("The conversation was deleted while it ran.")
                        yield event
                    elif "verify" in event:
                        answer = event["verify"].get("answer")
            except ModelError as error:
                error.thread = name
                raise
            finally:
                events.close()  # waits for its last checkpoints
                if not self.threads.exists(name):
                    self.threads.erase_checkpoints(name)
        assert answer
        self.threads.finish(name, answer, question)
        yield answer

    def _was_interrupted(self, config: RunnableConfig, question: str, context: Context) -> bool:
        saved = self.graph.get_state(config)
        if {task.name for task in saved.tasks} <= {"__start__", "router"}:
            return False
        # What another release saved may no longer fit these classes. Then the turn starts afresh.
        held = saved.values.get("question")
        same_options = saved.values.get("options") == self.resources.settings.context(context)
        return bool(same_options and isinstance(held, Question) and held.asked == question)


def _context(options: dict[str, Any]) -> Context:
    try:
        return Context.model_validate(options, extra="forbid")
    except ValidationError as error:
        raise invalid(error) from None


def _resources(
    library: Library, model: "str | BaseChatModel | None", settings: AgentSettings
) -> Resources:
    if model is None:
        return Resources(library, settings, None)
    from guidegraph.graph.chat import load_chat

    return Resources(library, settings, load_chat(model, settings))


_opening = threading.Lock()


@cache
def _open_from_environment() -> Resources:
    settings = AgentSettings()
    return _resources(Library.open(), settings.model, settings)


def served_resources() -> Resources:
    """GUIDEGRAPH_LIBRARY and GUIDEGRAPH_MODEL, opened at the first question."""
    with _opening:
        return _open_from_environment()


# No checkpointer: the LangGraph server brings its own.
graph = build_workflow(served_resources).compile(name="guidegraph")
