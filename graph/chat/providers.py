"""How each kind of model is built, and how a request is put to it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from pydantic import BaseModel, SecretStr

from guidegraph.graph.chat.formats import ask_for_json, portable_schema
from guidegraph.graph.errors import ModelError
from guidegraph.kg.errors import first_line

# LangGraph leaves calls with this tag out of its `messages` stream, so unchecked text never shows.
_CONFIG: RunnableConfig = {"tags": ["nostream"]}
_CONNECT_SECONDS = 10.0
_GEMINI_SHORTEST_TIMEOUT = 10.0  # the service rejects a shorter deadline; ours holds regardless


@dataclass(frozen=True)
class Request:
    messages: Sequence[BaseMessage]
    max_tokens: int
    timeout: float
    schema: type[BaseModel] | None = None
    tools: Sequence[BaseTool] = ()
    greedy: bool = False


class Provider:
    """Any LangChain chat model, with the sampling and retries that its owner gave it."""

    key_remedy = "Check the key that the model was given."
    server_remedy = "Check its address and the network."
    may_ignore_images = False

    def __init__(self, model: BaseChatModel, name: str, key: str = "") -> None:
        self.model = model
        self.name = name
        self.key = key
        self.profile = model.profile or {}
        self.reasons = bool(self.profile.get("reasoning_output"))

    def send(self, request: Request) -> AIMessage:
        model = self._limited(request.max_tokens)
        if not request.schema:
            return self._invoke(model, request)
        result = model.with_structured_output(request.schema, include_raw=True).invoke(
            list(request.messages), _CONFIG
        )
        parts = result if isinstance(result, dict) else {"parsed": result}
        raw = parts.get("raw")
        raw = raw if isinstance(raw, AIMessage) else AIMessage("")
        if isinstance(parsed := parts.get("parsed"), BaseModel):
            return raw.model_copy(update={"content": parsed.model_dump_json(by_alias=True)})
        return raw

    def adapt(self, complaint: str) -> bool:
        """Changes how requests are put, if that would answer the server's complaint."""
        return False

    def _limited(self, max_tokens: int) -> BaseChatModel:
        for field in ("max_tokens", "max_output_tokens", "num_predict"):
            if field in type(self.model).model_fields and getattr(self.model, field) is None:
                return self.model.model_copy(update={field: max_tokens})
        return self.model

    @staticmethod
    def _invoke(model: BaseChatModel, request: Request, **options: Any) -> AIMessage:
        runnable = model.bind_tools(list(request.tools)) if request.tools else model
        return runnable.invoke(list(request.messages), _CONFIG, **options)


class OpenAI(Provider):
    key_remedy = "Set OPENAI_API_KEY to a valid key."
    server_remedy = "Check OPENAI_BASE_URL (it usually ends in /v1) and that the server is running."

    def __init__(self, model_name: str) -> None:
        base_url = _base_url("OPENAI_BASE_URL")
        self._compatible = bool(base_url) and urlsplit(base_url).hostname != "api.openai.com"
        key = _key("OPENAI_API_KEY")
        if not key and not self._compatible:
            raise ModelError(
                "No OpenAI key is set. Set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server."
            )
        from langchain_openai import ChatOpenAI

        model = ChatOpenAI(
            model=model_name,
            api_key=SecretStr(key or "none"),
            base_url=base_url,
            max_retries=0,
            disable_streaming=True,
            use_responses_api=False if self._compatible else None,
        )
        super().__init__(model, f"openai:{model_name}", key)
        # Compatible servers tend to ignore the parameter's newer name, and then never stop.
        self._old_limit_name = self._compatible
        self.may_ignore_images = self._compatible

    def send(self, request: Request) -> AIMessage:
        import openai

        connect = min(_CONNECT_SECONDS, request.timeout / 2)
        options: dict[str, Any] = {"timeout": openai.Timeout(request.timeout, connect=connect)}
        if self._old_limit_name:
            options["extra_body"] = {"max_tokens": request.max_tokens}
        else:
            options["max_completion_tokens"] = request.max_tokens
        if request.greedy:
            options["temperature"] = 0
        if request.schema:
            schema = {"name": "reply", "strict": True, "schema": portable_schema(request.schema)}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
            if self._compatible:  # these enforce a schema, at best, without showing it to the model
                messages = ask_for_json(request.messages, request.schema)
                request = Request(messages, request.max_tokens, request.timeout)
        try:
            return self._invoke(self.model, request, **options)
        except openai.LengthFinishReasonError as error:
            return _cut_short(error.completion)
        except openai.ContentFilterFinishReasonError:
            return AIMessage("", response_metadata={"finish_reason": "content_filter"})

    def adapt(self, complaint: str) -> bool:
        if "max_completion_tokens" in complaint and "max_tokens" in complaint:
            self._old_limit_name = False
            return True
        return False


class Google(Provider):
    key_remedy = "Set GOOGLE_API_KEY to a valid key."
    server_remedy = "Check the network, and GOOGLE_GEMINI_BASE_URL if it is set."

    def __init__(self, model_name: str) -> None:
        key = _key("GOOGLE_API_KEY") or _key("GEMINI_API_KEY")
        if not key:
            raise ModelError("No Gemini key is set. Set GOOGLE_API_KEY.")
        from langchain_google_genai import ChatGoogleGenerativeAI

        model = ChatGoogleGenerativeAI(
            model=model_name,
            api_key=SecretStr(key),
            base_url=_base_url("GOOGLE_GEMINI_BASE_URL"),
            max_retries=1,  # counts attempts
            disable_streaming=True,
        )
        super().__init__(model, f"google:{model_name}", key)
        self.reasons = bool(self.profile.get("reasoning_output", True))

    def send(self, request: Request) -> AIMessage:
        options: dict[str, Any] = {
            "timeout": max(request.timeout, _GEMINI_SHORTEST_TIMEOUT),
            "max_output_tokens": request.max_tokens,
            "automatic_function_calling": {"disable": True},
        }
        if request.greedy:
            options["temperature"] = 0
        if request.schema:
            options["response_mime_type"] = "application/json"
            options["response_json_schema"] = portable_schema(request.schema)
        return self._invoke(self.model, request, **options)


def open_provider(model: str | BaseChatModel) -> Provider:
    if isinstance(model, BaseChatModel):
        name = getattr(model, "model_name", None) or getattr(model, "model", None)
        secrets = [value for value in vars(model).values() if isinstance(value, SecretStr)]
        key = secrets[0].get_secret_value() if secrets else ""
        return Provider(model, name if isinstance(name, str) else type(model).__name__, key)
    kind, _, name = model.partition(":") if isinstance(model, str) else ("", "", "")
    provider = {"openai": OpenAI, "google": Google}.get(kind.strip().lower())
    if not provider or not name.strip():
        # The value is not repeated: it may be a key that was pasted into the wrong setting.
        raise ModelError("The model must be given as openai:NAME, google:NAME or a BaseChatModel.")
    try:
        return provider(name.strip())
    except ValueError as error:
        raise ModelError(f"The {kind} client cannot be set up: {first_line(error)}") from None


def _key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"{variable} holds characters that no key has. Copy the key again.")
    return key


def _base_url(variable: str) -> str | None:
    url = os.environ.get(variable, "").strip()
    if url and not (url.lower().startswith(("http://", "https://")) and urlsplit(url).hostname):
        raise ModelError(f"{variable} is not a URL. Give it as http://HOST:PORT/PATH.")
    return url or None


def _cut_short(completion: Any) -> AIMessage:
    usage = completion.model_dump().get("usage") or {}
    spent, written = usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
    thought = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0
    return AIMessage(
        completion.choices[0].message.content or "",
        response_metadata={"finish_reason": "length"},
        usage_metadata={
            "input_tokens": spent,
            "output_tokens": written,
            "total_tokens": spent + written,
            "output_token_details": {"reasoning": thought},
        },
    )
