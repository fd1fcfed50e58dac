"""Calls with a time limit and bounded retries, whose replies are whole or are an error."""

import contextvars
import math
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from langchain_core.callbacks import BaseCallbackManager
from langchain_core.exceptions import OutputParserException
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.output_parsers import JsonOutputParser
from langchain_core.runnables import RunnableConfig, RunnableLambda, ensure_config
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_json_schema
from pydantic import BaseModel, SecretStr, ValidationError
from pydantic_core import to_json

from guidegraph.graph.chat import messages as wire
from guidegraph.graph.chat import providers
from guidegraph.graph.chat.failures import Failure, diagnose, explain
from guidegraph.graph.context import AgentSettings
from guidegraph.graph.errors import StepFailed

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

_LONGEST_WAIT = 60.0
_USUAL_CONTEXT = 32_000  # tokens, of a model that LangChain knows nothing of


@dataclass(frozen=True)
class Reply(Generic[T]):
    value: T
    input_tokens: int
    output_tokens: int  # hidden reasoning included
    saw_images: bool = False
    warning: str = ""


@dataclass
class _Call:
    """One step's request, and what its attempts have cost so far."""

    messages: Sequence[BaseMessage]
    deadline: float | None
    max_tokens: int | None = None
    schema: type[BaseModel] | None = None
    tools: Sequence[BaseTool] = ()
    schema_is_enforced: bool = True  # and not only asked for in the prompt
    warning: str = ""
    tokens: list[int] = field(default_factory=lambda: [0, 0])  # in and out

    def time_left(self) -> float:
        return math.inf if self.deadline is None else self.deadline - time.monotonic()

    def failed(self, why: str) -> StepFailed:
        return StepFailed(why, input_tokens=self.tokens[0], output_tokens=self.tokens[1])


class _Failed(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class _FailedForNow(_Failed):
    """Worth another attempt."""


class Chat:
    """A chat model that threads can share. No call changes how a later one is made.

    Each method raises StepFailed or ModelError. A `deadline` is a time.monotonic() value.
    """

    def __init__(self, model: BaseChatModel, name: str, provider: str, settings: AgentSettings):
        self.name, self.model = name, providers.without_storage(model)
        profile = model.profile or {}
        self.sees = bool(profile.get("image_inputs", True))
        known = getattr(model, "num_ctx", None) or profile.get("max_input_tokens")
        self.context_tokens: int = settings.model_context or known or _USUAL_CONTEXT
        self._provider, self._settings = provider, settings
        secrets = (value for value in vars(model).values() if isinstance(value, SecretStr))
        self._key = next((secret.get_secret_value() for secret in secrets), "")

    def text(self, messages: Sequence[BaseMessage], *, deadline: float | None = None) -> Reply[str]:
        def read(message: AIMessage) -> str:
            if not (text := wire.visible_text(message)):
                raise ValueError("it is empty")
            return text

        return self._ask(_Call(messages, deadline), read)

    def structured(
        self,
        schema: type[M],
        messages: Sequence[BaseMessage],
        *,
        deadline: float | None = None,
        max_tokens: int | None = None,
    ) -> Reply[M]:
        def read(message: AIMessage) -> M:
            try:
                return schema.model_validate(JsonOutputParser().parse(wire.visible_text(message)))
            except OutputParserException:
                raise ValueError("it holds no JSON") from None
            except ValidationError as error:
                first = error.errors()[0]
                raise ValueError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None

        return self._ask(_Call(messages, deadline, max_tokens, schema), read)

    def with_tools(
        self,
        tools: Sequence[BaseTool],
        messages: Sequence[BaseMessage],
        *,
        deadline: float | None = None,
    ) -> Reply[AIMessage]:
        """The model's own message, fit to be sent back. Its calls are unchecked."""

        def read(message: AIMessage) -> AIMessage:
            if "malformed_function_call" in wire.endings(message) or message.invalid_tool_calls:
                raise ValueError("a tool's arguments cannot be read")
            for call in message.tool_calls:
                call["id"] = call["id"] or f"call_{uuid.uuid4().hex[:24]}"
            return message

        return self._ask(_Call(messages, deadline, tools=tools), read)

    def _ask(self, call: _Call, read: Callable[[AIMessage], T]) -> Reply[T]:
        while isinstance(outcome := self._exchange(call), Failure):
            if not self._ask_for_less(call, outcome):
                error = explain(outcome, self.name, providers.VARIABLES.get(self._provider))
                raise call.failed(error) if isinstance(error, str) else error
        if wire.is_truncated(outcome):
            raise call.failed(f"The reply of {self.name} was cut off at its token limit.")
        try:
            value = read(outcome)
        except ValueError as error:
            raise call.failed(f"The reply of {self.name} is malformed: {error}.") from None
        sent, written = call.tokens
        return Reply(value, sent, written, wire.has_images(call.messages), call.warning)

    def _ask_for_less(self, call: _Call, failure: Failure) -> bool:
        """Gives up, for this call alone, what the server may have objected to."""
        has_schema = call.schema and call.schema_is_enforced and failure.kind == "rejected"
        may_be_images = failure.kind in ("rejected", "refused", "too_long")
        may_be_images &= not (has_schema and failure.is_about_format)
        if may_be_images and wire.has_images(call.messages):
            call.messages = wire.without_images(call.messages)
            call.warning = (
                f"{self.name} did not take the pages' images ({failure.said}), "
                "so it read only their text."
            )
            return True
        call.schema_is_enforced &= not has_schema
        return bool(has_schema)

    def _exchange(self, call: _Call) -> AIMessage | Failure:
        """A failure is returned, so that no traceback carries the client's request."""
        attempts_left = self._settings.model_retries + 1

        def attempt(_: None) -> AIMessage:
            nonlocal attempts_left
            attempts_left -= 1
            if (timeout := min(self._settings.model_timeout, call.time_left())) <= 0:
                raise _Failed(Failure("timeout", "no time was left"))
            try:
                return _within(timeout, lambda: self._send(call))
            except Exception as error:
                failure = diagnose(error, self._key)
            may_wait = failure.retry_after < min(_LONGEST_WAIT, call.time_left() - 1)
            if failure.kind in ("busy", "unreachable") and attempts_left and may_wait:
                time.sleep(failure.retry_after)  # LangChain's own waits ignore Retry-After
                raise _FailedForNow(failure)
            raise _Failed(failure)

        retried = RunnableLambda(attempt, name=self.name).with_retry(
            retry_if_exception_type=(_FailedForNow,),
            stop_after_attempt=attempts_left,
            exponential_jitter_params={"initial": 0.5, "jitter": 0.25, "max": 8},
        )
        try:
            message = retried.invoke(None, _unstreamed())
        except _Failed as failed:
            return failed.failure
        if usage := message.usage_metadata:
            # Some servers count hidden reasoning in the total alone.
            written = max(usage["output_tokens"], usage["total_tokens"] - usage["input_tokens"])
            call.tokens = [call.tokens[0] + usage["input_tokens"], call.tokens[1] + written]
        else:
            call.tokens[0] += wire.estimate_tokens(call.messages)
            call.tokens[1] += wire.estimate_tokens([message])
        return Failure("refused", "it refused") if wire.is_refusal(message) else message

    def _send(self, call: _Call) -> AIMessage:
        model, messages = _limited(self.model, call.max_tokens), list(call.messages)
        if call.schema and (not call.schema_is_enforced or providers.hides_schema(model)):
            messages = wire.with_schema(messages, call.schema)
        if not (call.schema and call.schema_is_enforced):
            return (model.bind_tools(list(call.tools)) if call.tools else model).invoke(messages)
        if providers.is_openai(model):
            return _from_openai(model, call.schema, messages)
        return _as_text(
            model.with_structured_output(call.schema, include_raw=True).invoke(messages)
        )


def load_chat(model: str | BaseChatModel, settings: AgentSettings) -> Chat:
    """`model` is "PROVIDER:NAME" or a LangChain chat model. Nothing is sent yet."""
    if isinstance(model, BaseChatModel):
        name = getattr(model, "model_name", None) or getattr(model, "model", None)
        return Chat(model, name if isinstance(name, str) else type(model).__name__, "", settings)
    provider, name = providers.split_name(model)
    return Chat(providers.open_model(provider, name, settings), model.strip(), provider, settings)


def _from_openai(
    model: BaseChatModel, schema: type[BaseModel], messages: list[BaseMessage]
) -> AIMessage:
    """Given a class, OpenAI's client would throw away a reply that has prose around its JSON."""
    import openai

    shape = convert_to_json_schema(schema)
    structured = model.with_structured_output(shape, include_raw=True, strict=True)
    try:
        return _as_text(structured.invoke(messages))
    except openai.LengthFinishReasonError as error:
        usage = error.completion.usage
        sent, written = (usage.prompt_tokens, usage.completion_tokens) if usage else (0, 0)
        counts = {"input_tokens": sent, "output_tokens": written, "total_tokens": sent + written}
        return AIMessage("", response_metadata={"finish_reason": "length"}, usage_metadata=counts)


def _as_text(result: Any) -> AIMessage:
    """The model's message, with its JSON as the text even if it came as a tool call."""
    parts = result if isinstance(result, dict) and "raw" in result else {"parsed": result}
    raw = parts["raw"] if isinstance(parts.get("raw"), AIMessage) else AIMessage("")
    value = raw.tool_calls[0]["args"] if raw.tool_calls else parts.get("parsed")
    if raw.tool_calls or isinstance(value, BaseModel):
        return raw.model_copy(update={"content": to_json(value).decode()})
    return raw


def _limited(model: BaseChatModel, max_tokens: int | None) -> BaseChatModel:
    names = {"max_tokens", "max_output_tokens", "num_predict"} & type(model).model_fields.keys()
    return model.model_copy(update=dict.fromkeys(names, max_tokens)) if max_tokens else model


def _unstreamed() -> RunnableConfig:
    """Tracers still see the call. Streams do not, since its text is unchecked."""
    config: RunnableConfig = {"tags": ["nostream"]}
    if isinstance(callbacks := ensure_config().get("callbacks"), BaseCallbackManager):
        config["callbacks"] = callbacks = callbacks.copy()
        for handler in [each for each in callbacks.handlers if hasattr(each, "tap_output_iter")]:
            callbacks.remove_handler(handler)
    return config


def _within(timeout: float, send: Callable[[], AIMessage]) -> AIMessage:
    """A client's own timeout only bounds each read, and a caller's model may have none at all."""
    result: Future[AIMessage] = Future()

    def run() -> None:
        try:
            result.set_result(send())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return result.result(timeout)
