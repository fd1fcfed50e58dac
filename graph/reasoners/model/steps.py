"""One call to the chat model: its messages, its cost, and what happens when it fails."""

import base64
import json
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.tools import BaseTool
from pydantic import BaseModel

from guidegraph.graph.chat import Chat, Reply
from guidegraph.graph.errors import StepFailed
from guidegraph.graph.work import Work
from guidegraph.kg.errors import GuidegraphError
from guidegraph.kg.records import Evidence

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

_MOST_IMAGES = 3
_IMAGE_WIDTH = 1100
_CHARACTERS_PER_TOKEN = 4


class Steps:
    """Each method returns None when the step must fall back, and the trace then says why."""

    def __init__(self, work: Work, chat: Chat) -> None:
        self._work, self._chat = work, chat
        self.pages_seen: set[tuple[str, int | None]] = set()

    def structured(
        self,
        prompt: str,
        data: dict[str, Any],
        schema: type[M],
        max_tokens: int,
        pictured: Sequence[Evidence] = (),
    ) -> M | None:
        images = self._page_images(pictured)
        messages = _messages(prompt, data, [block for pair in images.values() for block in pair])
        reply = self._attempt(
            messages,
            lambda: self._chat.structured(
                schema, messages, max_tokens=max_tokens, deadline=self._work.deadline
            ),
        )
        self.pages_seen = set(images) if reply and reply.saw_images else set()
        return reply.value if reply else None

    def with_tools(
        self, prompt: str, data: dict[str, Any], tools: Sequence[BaseTool]
    ) -> AIMessage | None:
        messages, deadline = _messages(prompt, data), self._work.deadline
        reply = self._attempt(
            messages,
            lambda: self._chat.with_tools(tools, messages, max_tokens=400, deadline=deadline),
        )
        return reply.value if reply else None

    def text(self, prompt: str, data: dict[str, Any]) -> str | None:
        messages, deadline = _messages(prompt, data), self._work.deadline
        reply = self._attempt(
            messages, lambda: self._chat.text(messages, max_tokens=400, deadline=deadline)
        )
        return reply.value if reply else None

    def _attempt(
        self, messages: Sequence[BaseMessage], call: Callable[[], Reply[T]]
    ) -> Reply[T] | None:
        step = self._work.step
        needed = sum(len(message.text) for message in messages) // _CHARACTERS_PER_TOKEN
        if step.input_tokens + step.output_tokens + needed > self._work.budget.tokens:
            step.fallback, step.limit = "The token budget does not allow another call.", "token"
            return None
        step.model_calls += 1
        outcome: Reply[T] | StepFailed
        try:
            outcome = call()
        except StepFailed as failure:
            outcome, step.fallback = failure, str(failure)
        step.input_tokens += outcome.input_tokens
        step.output_tokens += outcome.output_tokens
        return outcome if isinstance(outcome, Reply) else None

    def _page_images(
        self, evidence: Sequence[Evidence]
    ) -> dict[tuple[str, int | None], list[dict[str, Any]]]:
        """Tables, figures and scans first: there the picture says what the text may not."""
        if not (evidence and self._chat.sees and self._work.options.page_images):
            return {}
        images: dict[tuple[str, int | None], list[dict[str, Any]]] = {}
        for item in sorted(evidence, key=lambda e: e.kind in ("paragraph", "list") and not e.ocr):
            place = (item.document, item.page)
            if item.page is None or place in images or len(images) == _MOST_IMAGES:
                continue
            try:
                png = self._work.library.page_image(
                    item.document, item.page, width=_IMAGE_WIDTH, version=item.version
                )
            except GuidegraphError as error:
                self._work.step.warnings.append(f"A page was not shown to the model. {error}")
                continue
            ids = [n for n, e in enumerate(evidence, 1) if (e.document, e.page) == place]
            images[place] = [
                {"type": "text", "text": f"The page of passages {ids}:"},
                {
                    "type": "image",
                    "mime_type": "image/png",
                    "base64": base64.b64encode(png).decode(),
                },
            ]
        return images


def numbered(evidence: Sequence[Evidence]) -> list[dict[str, Any]]:
    """Passages as a prompt shows them. A model cites them by these ids."""
    shown = []
    for number, item in enumerate(evidence, 1):
        fields = {
            "id": number,
            "source": f"{item.title[:90]} ({item.origin})",
            "heading": item.heading[-150:],
            "fact": item.fact and item.fact.sentence,
            "text": item.text,
            "footnotes": item.notes,
        }
        shown.append({name: value for name, value in fields.items() if value})
    return shown


def _messages(
    prompt: str, data: dict[str, Any], images: Sequence[dict[str, Any]] = ()
) -> list[BaseMessage]:
    text = json.dumps({name: value for name, value in data.items() if value}, ensure_ascii=False)
    content: Any = [{"type": "text", "text": text}, *images] if images else text
    return [SystemMessage(prompt), HumanMessage(content)]
