"""Calls with a time limit and bounded retries, whose replies are whole or are an error."""

import contextvars
import math
import random
import re
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Generic, TypeVar

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.tools import BaseTool
from pydantic import BaseModel

from guidegraph.graph.chat import formats
from guidegraph.graph.chat.failures import Failure, diagnose
from guidegraph.graph.chat.providers import Provider, Request, open_provider
from guidegraph.graph.errors import ModelError, StepFailed

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

_THINKING_TOKENS = 8000  # providers count a model's hidden reasoning against the reply's limit
_FIRST_WAIT = 0.5
_LONGEST_WAIT = 60.0
_MOST_ADJUSTMENTS = 5
_TEST_TOKENS = 16
_FEWEST_IMAGE_TOKENS = 16

_TRUNCATED = {"length", "max_tokens", "max_output_tokens", "incomplete"}
_REFUSED = {"refusal", "content_filter", "safety", "recitation", "prohibited_content", "sensitive"}


@dataclass(frozen=True)
class Reply(Generic[T]):
    value: T
    input_tokens: int
    output_tokens: int
    saw_images: bool = False


@dataclass
class _Call:
    """One step's request, and what its attempts have cost so far."""

    messages: Sequence[BaseMessage]
    max_tokens: int
    deadline: float | None
    schema: type[BaseModel] | None = None
    tools: Sequence[BaseTool] = ()
    images: bool = False
    native: bool = True  # whether the schema or tools go in the API's own fields, or in the prompt
    greedy: bool = False
    thinking: bool = False
    input_tokens: int = 0
    output_tokens: int = 0

    def time_left(self) -> float:
        return math.inf if self.deadline is None else self.deadline - time.monotonic()

    def failed(self, why: str) -> StepFailed:
        return StepFailed(why, input_tokens=self.input_tokens, output_tokens=self.output_tokens)


class Chat:
    """A chat model that threads can share. It remembers what its server turned out to lack.

    Each method raises StepFailed or ModelError. A `deadline` is a time.monotonic() value.
    """

    def __init__(self, provider: Provider, *, timeout: float, retries: int) -> None:
        self.name = provider.name
        self.model = provider.model
        self.sees = bool(provider.profile.get("image_inputs", True))
        self._provider = provider
        self._timeout = timeout
        self._retries = retries
        self._sight_known = not provider.may_ignore_images
        self._thinks = provider.reasons
        self._greedy = not provider.reasons  # reasoning models reject a temperature, or loop at 0
        self._in_prompt: set[type[BaseModel] | None] = set()  # schemas, and None for tools

    def text(
        self, messages: Sequence[BaseMessage], *, max_tokens: int, deadline: float | None = None
    ) -> Reply[str]:
        def read(message: AIMessage) -> str:
            if not (text := formats.visible_text(message)):
                raise ValueError("it is empty")
            return text

        return self._ask(_Call(messages, max_tokens, deadline), read)

    def structured(
        self,
        schema: type[M],
        messages: Sequence[BaseMessage],
        *,
        max_tokens: int,
        deadline: float | None = None,
    ) -> Reply[M]:
        call = _Call(messages, max_tokens, deadline, schema=schema)
        return self._ask(
            call, lambda reply: formats.parse_json(formats.visible_text(reply), schema)
        )

    def with_tools(
        self,
        tools: Sequence[BaseTool],
        messages: Sequence[BaseMessage],
        *,
        max_tokens: int,
        deadline: float | None = None,
    ) -> Reply[AIMessage]:
        """A message that calls only the given tools, or none. Their arguments are unchecked."""
        call = _Call(messages, max_tokens, deadline, tools=tools)
        names = {tool.name for tool in tools}

        def read(message: AIMessage) -> AIMessage:
            if not call.native and not message.tool_calls:
                message = formats.parse_calls(formats.visible_text(message))
            calls = [
                {**each, "id": each["id"] or formats.new_call_id()}
                for each in message.tool_calls
                if each["name"] in names
            ]
            garbled = "malformed_function_call" in _endings(message) or message.invalid_tool_calls
            if not calls and (garbled or message.tool_calls):
                raise ValueError("it calls no known tool with readable arguments")
            return message.model_copy(update={"tool_calls": calls, "invalid_tool_calls": []})

        return self._ask(call, read)

    def _ask(self, call: _Call, read: Callable[[AIMessage], T]) -> Reply[T]:
        call.images = self.sees and formats.has_images(call.messages)
        call.native = call.schema not in self._in_prompt
        call.greedy, call.thinking = self._greedy, self._thinks
        message = self._exchange(call)
        if _endings(message) & _TRUNCATED and not call.thinking and _was_thinking(message):
            call.thinking = self._thinks = True
            message = self._exchange(call)
        if _refused(message):
            raise call.failed(f"{self.name} refused to reply.")
        if _endings(message) & _TRUNCATED:
            raise call.failed(f"The reply of {self.name} was cut off at its token limit.")
        try:
            value = read(message)
        except ValueError as error:
            raise call.failed(f"The reply of {self.name} is malformed: {error}.") from None
        saw_images = call.images and self._reads_images(call)
        return Reply(value, call.input_tokens, call.output_tokens, saw_images)

    def _reads_images(self, call: _Call) -> bool:
        """Ollama, for one, drops images for a text model without a word. Its token count tells."""
        if self._sight_known:
            return self.sees
        counts = []
        for message in formats.sight_test():
            test = _Call([message], _TEST_TOKENS, call.deadline, images=True)
            try:
                self._exchange(test)
            except StepFailed:
                return False
            counts.append(test.input_tokens)
            call.input_tokens += test.input_tokens
            call.output_tokens += test.output_tokens
        self.sees = self.sees and counts[0] - counts[1] >= _FEWEST_IMAGE_TOKENS
        self._sight_known = True
        return self.sees

    def _exchange(self, call: _Call) -> AIMessage:
        retries = adjustments = 0
        lessons: list[Callable[[], None]] = []
        while True:
            timeout = min(self._timeout, call.time_left())
            if timeout <= 0:
                raise call.failed(f"No time was left to ask {self.name}.")
            try:
                message = _send(self._provider, self._request(call, timeout))
            except Exception as error:
                failure = diagnose(error, self._provider.key)
            else:
                if lessons:  # only the last change is known to have been needed
                    lessons[-1]()
                if usage := message.usage_metadata:
                    call.input_tokens += usage["input_tokens"]
                    call.output_tokens += usage["output_tokens"]
                return message
            if adjustments < _MOST_ADJUSTMENTS and (lesson := self._adjust(call, failure)):
                adjustments += 1
                lessons.append(lesson)
                continue
            wait = failure.retry_after
            if wait is None:
                wait = min(_FIRST_WAIT * 2**retries * random.uniform(1, 1.25), _LONGEST_WAIT)
            passing = failure.kind in ("busy", "unreachable")
            if (
                not passing
                or retries >= self._retries
                or wait > min(_LONGEST_WAIT, call.time_left())
            ):
                # Raised outside the handler, so that no traceback carries the client's request.
                raise self._error(call, failure, timeout)
            retries += 1
            time.sleep(wait)

    def _request(self, call: _Call, timeout: float) -> Request:
        messages = call.messages if call.images else formats.without_images(call.messages)
        limit = call.max_tokens + _THINKING_TOKENS * call.thinking
        if call.native:
            return Request(messages, limit, timeout, call.schema, call.tools, call.greedy)
        if call.schema:
            messages = formats.ask_for_json(messages, call.schema)
        elif call.tools:
            messages = formats.ask_for_calls(messages, call.tools)
        return Request(messages, limit, timeout, greedy=call.greedy)

    def _adjust(self, call: _Call, failure: Failure) -> Callable[[], None] | None:
        """Gives up whatever the server objects to. Returns how to remember it, if that works."""
        if failure.kind == "too_long" and call.images:
            call.images = False
            return lambda: None
        if failure.kind != "rejected":
            return None
        if self._provider.adapt(failure.complaint):
            return lambda: None
        if call.greedy and "temperature" in failure.complaint:
            call.greedy = self._greedy = False
            return lambda: None
        can_ask_in_prompt = call.native and bool(call.schema or call.tools)
        about_format = re.search(
            r"schema|struct|format|json|tool|function|^\s*$", failure.complaint
        )
        if call.images and (
            "image" in failure.complaint or not (can_ask_in_prompt and about_format)
        ):
            call.images = False
            return lambda: setattr(self, "sees", False)
        if can_ask_in_prompt and "content_filter" not in failure.complaint:
            call.native = False
            return lambda: self._in_prompt.add(call.schema)
        return None

    def _error(self, call: _Call, failure: Failure, timeout: float) -> ModelError | StepFailed:
        name, said, provider = self.name, failure.said, self._provider
        match failure.kind:
            case "key":
                return ModelError(f"{name} did not accept the key ({said}). {provider.key_remedy}")
            case "model":
                return ModelError(
                    f"The model {name} was not found ({said}). Check its name and the server's URL."
                )
            case "quota":
                return ModelError(
                    f"The account has no quota for {name} ({said}). Check its plan and billing."
                )
            case "unreachable":
                return ModelError(f"{name} cannot be reached ({said}). {provider.server_remedy}")
            case "timeout":
                return call.failed(f"{name} timed out after {timeout:.3g} s.")
            case "busy":
                return call.failed(f"{name} is busy or failing, and retries ran out ({said}).")
            case "too_long":
                return call.failed(f"The prompt is too long for {name} ({said}).")
            case "rejected":
                return call.failed(f"{name} rejected the request ({said}).")
            case "broken":
                return call.failed(f"The reply of {name} is malformed ({said}).")


def load_chat(model: str | BaseChatModel, *, timeout: float, retries: int) -> Chat:
    """`model` is "openai:NAME", "google:NAME" or a LangChain chat model. Nothing is sent yet."""
    return Chat(open_provider(model), timeout=timeout, retries=retries)


def _send(provider: Provider, request: Request) -> AIMessage:
    """A client's own timeout only bounds each read, and a caller's model may have none at all."""
    result: Future[AIMessage] = Future()

    def run() -> None:
        try:
            result.set_result(provider.send(request))
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return result.result(request.timeout)


def _endings(message: AIMessage) -> set[str]:
    fields = ("normalized_finish_reason", "finish_reason", "stop_reason", "done_reason", "status")
    return {str(message.response_metadata.get(field)).lower() for field in fields}


def _refused(message: AIMessage) -> bool:
    blocked = (message.response_metadata.get("prompt_feedback") or {}).get("block_reason")
    return bool(blocked or message.additional_kwargs.get("refusal") or _endings(message) & _REFUSED)


def _was_thinking(message: AIMessage) -> bool:
    details = message.usage_metadata.get("output_token_details") if message.usage_metadata else None
    silent = not (formats.visible_text(message) or message.tool_calls or message.invalid_tool_calls)
    return silent or "</think>" in message.text or bool(details and details.get("reasoning"))
