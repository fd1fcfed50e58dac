"""Loopback servers that speak OpenAI's and Gemini's HTTP APIs, scripted by the test.

    with OpenAIServer(Say({"route": "fast"}), RateLimit(0.1), Say("hello")) as server:
        model = server.use(monkeypatch)     # sets the environment; returns "openai:test-model"

A script is replies in order, the last one repeating. A reply may be a function of the request,
which suits a graph whose nodes run in parallel:

    OpenAIServer(lambda seen: Say({"route": "fast"}) if "route" in seen.fields else Refuse())
"""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, ClassVar

from pydantic import BaseModel

KEY = "test-key-0123456789"
MODEL = "test-model"
INPUT_TOKENS, OUTPUT_TOKENS = 11, 7


@dataclass
class Say:
    """Text, or JSON if given a dict or a Pydantic model."""

    value: Any
    truncated: bool = False
    thinking_tokens: int = 0

    @property
    def text(self) -> str:
        if isinstance(self.value, BaseModel):
            return self.value.model_dump_json()
        return self.value if isinstance(self.value, str) else json.dumps(self.value)


class CallTools:
    """CallTools(("search_passages", {"query": "acne"})). Arguments as a string are malformed."""

    def __init__(self, *calls: tuple[str, dict | str]) -> None:
        self.calls = calls


@dataclass
class Refuse:
    by_filter: bool = False


@dataclass
class RateLimit:
    """OpenAI sends the wait as Retry-After; Gemini as RetryInfo in the body."""

    seconds: float


class NoQuota:
    pass


class TooLong:
    pass


class Hang:
    """No reply until the server closes."""


class Disconnect:
    pass


@dataclass
class Fail:
    status: int
    message: str = "The server had an error."
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Raw:
    body: Any
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Seen:
    """A request, in the same terms for both providers."""

    body: dict
    text: str
    images: int
    schema: dict | None
    tools: list[str]
    max_tokens: int | None
    temperature: float | None

    @property
    def fields(self) -> set[str]:
        return set((self.schema or {}).get("properties", ()))


class _Server:
    provider: ClassVar[str]

    def __init__(self, *script: Any, sees: bool = True, model: str = MODEL) -> None:
        self.script = list(script)
        self.sees = sees
        self.model = model
        self.requests: list[Seen] = []
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self._respond))
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    @property
    def spec(self) -> str:
        return f"{self.provider}:{self.model}"

    def use(self, monkeypatch) -> str:
        for name, value in self.environment.items():
            monkeypatch.setenv(name, value)
        return self.spec

    def _respond(self, path: str, headers: Any, body: dict) -> Raw | None:
        seen = self._read(body)
        with self._lock:
            self.requests.append(seen)
            if objection := self._check(path, headers, seen):
                return objection
            reply = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        if callable(reply):
            reply = reply(seen)
        if isinstance(reply, Hang):
            self._closing.wait()
        if isinstance(reply, Hang | Disconnect):
            return None
        return reply if isinstance(reply, Raw) else self._render(reply)


class OpenAIServer(_Server):
    """POST /v1/chat/completions. A `reasoning` model rejects temperature and max_tokens."""

    provider = "openai"

    def __init__(
        self,
        *script: Any,
        key: str | None = KEY,
        reasoning: bool = False,
        **options,
    ):
        super().__init__(*script, **options)
        self.key = key
        self.reasoning = reasoning

    @property
    def environment(self) -> dict[str, str]:
        return {"OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": self.key or ""}

    def _read(self, body: dict) -> Seen:
        parts = []
        for message in body["messages"]:
            content = message.get("content") or []
            parts += [{"text": content}] if isinstance(content, str) else content
        return Seen(
            body,
            text="\n".join(part["text"] for part in parts if "text" in part),
            images=sum("image_url" in part for part in parts),
            schema=body.get("response_format", {}).get("json_schema", {}).get("schema"),
            tools=[tool["function"]["name"] for tool in body.get("tools", [])],
            max_tokens=body.get("max_completion_tokens", body.get("max_tokens")),
            temperature=body.get("temperature"),
        )

    def _check(self, path: str, headers: Any, seen: Seen) -> Raw | None:
        given = headers.get("Authorization", "").removeprefix("Bearer ")
        if path != "/v1/chat/completions":
            return Raw("404 page not found", 404)
        if self.key and given != self.key:
            return self._error(401, f"Incorrect API key provided: {given}.", "invalid_api_key")
        if (model := seen.body["model"]) != self.model:
            return self._error(404, f"The model `{model}` does not exist.", "model_not_found")
        if self.reasoning and "max_tokens" in seen.body:
            text = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
            return self._error(400, text, "unsupported_parameter")
        if self.reasoning and seen.temperature not in (None, 1):
            return self._error(400, "Unsupported value: 'temperature'.", "unsupported_value")
        if seen.images and not self.sees:
            return self._error(400, "image_url is only supported by certain models.")
        if seen.schema and not _is_strict(seen.schema):
            return self._error(400, "Invalid schema for response_format 'reply'.")
        messages = seen.body["messages"]
        asked = {call["id"] for message in messages for call in message.get("tool_calls", [])}
        if asked != {message["tool_call_id"] for message in messages if message["role"] == "tool"}:
            return self._error(400, "Each of 'tool_calls' must be followed by its tool message.")
        return None

    def _render(self, reply: Any) -> Raw:
        match reply:
            case Say():
                ending = "length" if reply.truncated else "stop"
                return self._completion({"content": reply.text}, ending, reply.thinking_tokens)
            case CallTools():
                calls = [
                    {
                        "id": f"call_{len(self.requests)}_{number}",
                        "type": "function",
                        "function": {"name": name, "arguments": Say(arguments).text},
                    }
                    for number, (name, arguments) in enumerate(reply.calls)
                ]
                return self._completion({"tool_calls": calls}, "tool_calls")
            case Refuse(by_filter=True):
                return self._completion({}, "content_filter")
            case Refuse():
                return self._completion({"refusal": "I cannot help with that."}, "stop")
            case RateLimit():
                headers = {"Retry-After": f"{reply.seconds:g}"}
                return self._error(429, "Rate limit reached.", "rate_limit_exceeded", headers)
            case NoQuota():
                return self._error(429, "You exceeded your current quota.", "insufficient_quota")
            case TooLong():
                text = "This model's maximum context length is 8192 tokens."
                return self._error(400, text, "context_length_exceeded")
        return self._error(reply.status, reply.message, None, reply.headers)

    def _completion(self, message: dict, ending: str, thinking: int = 0) -> Raw:
        message = {"role": "assistant", "content": None, "refusal": None, **message}
        usage = {
            "prompt_tokens": INPUT_TOKENS,
            "completion_tokens": OUTPUT_TOKENS + thinking,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS + thinking,
            "completion_tokens_details": {"reasoning_tokens": thinking},
        }
        choice = {"index": 0, "message": message, "finish_reason": ending, "logprobs": None}
        head = {"id": f"chatcmpl-{len(self.requests)}", "object": "chat.completion", "created": 1}
        return Raw({**head, "model": self.model, "choices": [choice], "usage": usage})

    @staticmethod
    def _error(status: int, text: str, code: str | None = None, headers: dict | None = None) -> Raw:
        kind = "server_error" if status >= 500 else "invalid_request_error"
        error = {"message": text, "type": kind, "param": None, "code": code}
        return Raw({"error": error}, status, headers or {})


class GeminiServer(_Server):
    """POST /v1beta/models/MODEL:generateContent."""

    provider = "google"

    @property
    def environment(self) -> dict[str, str]:
        return {"GOOGLE_GEMINI_BASE_URL": self.url, "GOOGLE_API_KEY": KEY}

    def _read(self, body: dict) -> Seen:
        contents = [body.get("systemInstruction", {}), *body["contents"]]
        parts = [part for content in contents for part in content.get("parts", [])]
        results = [json.dumps(p["functionResponse"]) for p in parts if "functionResponse" in p]
        config = body.get("generationConfig", {})
        return Seen(
            body,
            text="\n".join([part["text"] for part in parts if "text" in part] + results),
            images=sum("inlineData" in part for part in parts),
            schema=config.get("responseJsonSchema"),
            tools=[
                f["name"] for tool in body.get("tools", []) for f in tool["functionDeclarations"]
            ],
            max_tokens=config.get("maxOutputTokens"),
            temperature=config.get("temperature"),
        )

    def _check(self, path: str, headers: Any, seen: Seen) -> Raw | None:
        if headers.get("x-goog-api-key") != KEY:
            detail = _detail("ErrorInfo", reason="API_KEY_INVALID", domain="googleapis.com")
            return self._error(400, "API key not valid. Please pass a valid API key.", detail)
        if path != f"/v1beta/models/{self.model}:generateContent":
            name = path.removeprefix("/v1beta/").partition(":")[0]
            return self._error(404, f"{name} is not found for API version v1beta.")
        if seen.images and not self.sees:
            return self._error(400, "Image input modality is not enabled for this model.")
        return None

    def _render(self, reply: Any) -> Raw:
        match reply:
            case Say():
                ending = "MAX_TOKENS" if reply.truncated else "STOP"
                return self._candidate([{"text": reply.text}], ending, reply.thinking_tokens)
            case CallTools() if any(isinstance(arguments, str) for _, arguments in reply.calls):
                return self._candidate([], "MALFORMED_FUNCTION_CALL")
            case CallTools():
                parts = [{"functionCall": {"name": n, "args": args}} for n, args in reply.calls]
                return self._candidate(parts, "STOP")
            case Refuse(by_filter=True):
                return Raw({"promptFeedback": {"blockReason": "SAFETY"}})
            case Refuse():
                return self._candidate([], "SAFETY")
            case RateLimit():
                return self._error(
                    429,
                    "You exceeded your current quota, please check your plan and billing details.",
                    _detail("QuotaFailure", violations=[{"quotaId": "RequestsPerMinute"}]),
                    _detail("RetryInfo", retryDelay=f"{reply.seconds:g}s"),
                )
            case NoQuota():
                detail = _detail("QuotaFailure", violations=[{"quotaId": "RequestsPerDay"}])
                return self._error(429, "You exceeded your current quota.", detail)
            case TooLong():
                text = "The input token count exceeds the maximum number of tokens allowed."
                return self._error(400, text)
        return Raw(self._error(reply.status, reply.message).body, reply.status, reply.headers)

    def _candidate(self, parts: list[dict], ending: str, thinking: int = 0) -> Raw:
        content = {"content": {"role": "model", "parts": parts}} if parts else {}
        usage = {
            "promptTokenCount": INPUT_TOKENS,
            "candidatesTokenCount": OUTPUT_TOKENS,
            "thoughtsTokenCount": thinking,
            "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS + thinking,
        }
        candidate = {**content, "finishReason": ending, "index": 0}
        return Raw({"candidates": [candidate], "usageMetadata": usage, "modelVersion": self.model})

    @staticmethod
    def _error(status: int, text: str, *details: dict) -> Raw:
        names = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
        error = {"code": status, "message": text, "status": names.get(status, "UNAVAILABLE")}
        return Raw({"error": {**error, "details": list(details)}}, status)


class FixedServer(_Server):
    """Gives one body to any request, for the APIs that have no fuller server here."""

    def _respond(self, path: str, headers: Any, body: dict) -> Raw:
        self.requests.append((path, body))
        return Raw(self.script[0])


SERVERS = [OpenAIServer, GeminiServer]


def _detail(kind: str, **fields: Any) -> dict:
    return {"@type": f"type.googleapis.com/google.rpc.{kind}", **fields}


def _is_strict(node: dict) -> bool:
    """Structured Outputs wants closed objects whose fields are all required."""
    fields = node.get("properties", {})
    closed = node.get("additionalProperties") is False and set(node["required"]) == set(fields)
    if {"default", "oneOf", "allOf"} & set(node) or (node.get("type") == "object" and not closed):
        return False
    children = [*fields.values(), *node.get("anyOf", []), *filter(None, [node.get("items")])]
    return all(map(_is_strict, children))


def _handler(respond: Callable[[str, Any, dict], Raw | None]) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if not (reply := respond(self.path, self.headers, body)):
                return
            payload = Say(reply.body).text.encode()
            headers = {"Content-Type": "application/json", "Content-Length": str(len(payload))}
            self.send_response(reply.status)
            for name, value in (headers | reply.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(payload)

        def log_message(self, *_: object) -> None:
            pass

    return Handler
