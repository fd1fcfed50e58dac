"""The providers' real clients against loopback servers, and models that a caller brings."""

import asyncio
import threading
import time
import traceback
from email.utils import formatdate
from types import SimpleNamespace
from typing import Literal

import pytest
from langchain_core.language_models import FakeListChatModel, GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from pydantic import BaseModel, Field

from guidegraph import AgentSettings
from guidegraph.graph.chat import client, load_chat
from guidegraph.graph.errors import ModelError, StepFailed
from support.providers import (
    INPUT_TOKENS,
    KEY,
    MODEL,
    OUTPUT_TOKENS,
    SERVERS,
    CallTools,
    Disconnect,
    Fail,
    FixedServer,
    GeminiServer,
    Hang,
    NoQuota,
    OpenAIServer,
    RateLimit,
    Raw,
    Refuse,
    Say,
    TooLong,
)


class Step(BaseModel):
    title: str = Field(description="What to look up", max_length=80)
    kind: Literal["rag", "direct"] = Field(default_factory=lambda: "rag")


class Plan(BaseModel):
    steps: list[Step]
    note: str | None = Field(default_factory=lambda: None)


@tool
def search(query: str) -> str:
    """Finds passages."""
    return query


PLAN = Plan(steps=[Step(title="dose")])
ASK = [SystemMessage("Be brief."), HumanMessage("Plan this.")]
IMAGE = {"type": "image", "base64": "aGVsbG8=", "mime_type": "image/png"}
LOOK = [HumanMessage([{"type": "text", "text": "Read this page."}, IMAGE])]


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    waited = []
    clock = SimpleNamespace(sleep=waited.append, monotonic=time.monotonic)
    monkeypatch.setattr(client, "time", clock)
    return waited


@pytest.fixture
def start(monkeypatch):
    servers = []

    def start(kind, *script, timeout=30, **options):
        servers.append(kind(*script, **options).__enter__())
        return load_chat(
            servers[-1].use(monkeypatch), AgentSettings(model_timeout=timeout, model_retries=2)
        ), servers[-1]

    yield start
    for server in servers:
        server.__exit__()


@pytest.mark.parametrize("kind", SERVERS)
class TestBothProviders:
    def test_text_and_tokens(self, start, kind):
        chat, server = start(kind, Say(" Hello. "))
        reply = chat.text(ASK)
        assert (reply.value, reply.input_tokens, reply.output_tokens) == ("Hello.", 11, 7)
        assert chat.name == server.spec
        assert server.requests[0].text == "Be brief.\nPlan this."

    def test_schema_with_defaults_and_nesting_is_accepted(self, start, kind):
        chat, server = start(kind, Say(PLAN))
        assert chat.structured(Plan, ASK).value == PLAN
        [seen] = server.requests
        assert seen.fields == {"steps", "note"} and "What to look up" in str(seen.schema)

    def test_no_limit_or_temperature_is_guessed(self, start, kind):
        chat, server = start(kind, Say(PLAN, thinking_tokens=300))
        assert chat.structured(Plan, ASK).output_tokens == 307
        chat.structured(Plan, ASK, max_tokens=900)
        assert [(s.max_tokens, s.temperature) for s in server.requests] == [
            (None, None),
            (900, None),
        ]

    def test_tool_calls_go_round(self, start, kind):
        script = CallTools(("search", {"query": "gout"})), Say("Done.")
        chat, server = start(kind, *script)
        first = chat.with_tools([search], ASK).value
        assert [(c["name"], c["args"]) for c in first.tool_calls] == [("search", {"query": "gout"})]
        result = ToolMessage("colchicine", tool_call_id=first.tool_calls[0]["id"], name="search")
        second = chat.with_tools([search], [*ASK, first, result]).value
        assert second.tool_calls == []
        assert [seen.tools for seen in server.requests] == [["search"], ["search"]]
        assert "colchicine" in server.requests[1].text

    def test_unusable_tool_call(self, start, kind):
        chat, _ = start(kind, CallTools(("search", '{"query": ')))
        with pytest.raises(StepFailed, match="malformed"):
            chat.with_tools([search], ASK)

    def test_waits_as_long_as_the_server_says(self, start, kind, waits):
        busy = Fail(503, headers={"Retry-After": "4"})
        chat, server = start(kind, RateLimit(7), busy, Say("Hello."))
        assert chat.text(ASK).value == "Hello."
        assert (waits, len(server.requests)) == ([7, 4], 3)

    def test_retry_after_as_a_date(self, start, kind, waits):
        date = formatdate(time.time() - 5, usegmt=True)
        chat, _ = start(kind, Fail(429, headers={"Retry-After": date}), Say("Hello."))
        chat.text(ASK)
        assert waits == [0]

    @pytest.mark.parametrize("reply", [RateLimit(1), Fail(500), Disconnect()])
    def test_retries_are_bounded(self, start, kind, reply):
        chat, server = start(kind, reply)
        with pytest.raises(StepFailed, match="retries ran out"):
            chat.text(ASK)
        assert len(server.requests) == 3

    def test_never_waits_past_the_deadline(self, start, kind, waits):
        chat, server = start(kind, RateLimit(50), Say("Hello."))
        with pytest.raises(StepFailed):
            chat.text(ASK, deadline=time.monotonic() + 40)
        with pytest.raises(StepFailed, match="timed out"):
            chat.text(ASK, deadline=time.monotonic())
        assert (waits, len(server.requests)) == ([], 1)

    def test_timeout(self, start, kind):
        chat, _ = start(kind, Hang(), timeout=0.5)
        with pytest.raises(StepFailed, match="timed out"):
            chat.text(ASK)

    @pytest.mark.parametrize(
        ("reply", "why"),
        [
            (Refuse(), "refused"),
            (Say('{"steps": [{"title": "do', truncated=True), "cut off"),
            (Say(PLAN, truncated=True), "cut off"),
            (Say("Sure!"), "no JSON"),
            (Say({"answer": "yes"}), "steps: Field required"),
            (Say({"steps": [{"title": "dose", "kind": "guess"}]}), "steps.0.kind"),
        ],
    )
    def test_bad_reply_fails_the_step_and_counts_its_tokens(self, start, kind, reply, why):
        chat, _ = start(kind, reply)
        with pytest.raises(StepFailed, match=why) as caught:
            chat.structured(Plan, ASK)
        assert caught.value.input_tokens == INPUT_TOKENS
        assert caught.value.output_tokens == OUTPUT_TOKENS

    @pytest.mark.parametrize(
        ("reply", "why"),
        [
            (Refuse(by_filter=True), "refused"),
            (TooLong(), "too long"),
            (Raw("<html>Welcome</html>"), "malformed"),
            (Raw({}), "malformed"),
            (Say(""), "malformed"),
        ],
    )
    def test_other_step_failures_are_not_retried(self, start, kind, reply, why):
        chat, server = start(kind, reply)
        with pytest.raises(StepFailed, match=why):
            chat.text(ASK)
        with pytest.raises(StepFailed, match=why):
            chat.structured(Plan, ASK)
        assert len(server.requests) == 2

    def test_wrong_key_is_named_but_never_shown(self, start, kind, monkeypatch):
        _, server = start(kind, Say("Hello."))
        variable = next(name for name, value in server.environment.items() if value == KEY)
        secret = "mistyped" + "-secret"
        monkeypatch.setenv(variable, secret)
        with pytest.raises(ModelError, match=variable) as caught:
            load_chat(server.spec, AgentSettings(model_timeout=30, model_retries=2)).structured(
                Plan, LOOK
            )
        assert secret not in "".join(traceback.format_exception(caught.value))
        assert "\n" not in str(caught.value)
        assert len(server.requests) == 1

    def test_wrong_model(self, start, kind):
        _, server = start(kind, Say("Hello."))
        with pytest.raises(ModelError, match="vision-typo was not found"):
            load_chat(
                f"{kind.provider}:vision-typo", AgentSettings(model_timeout=30, model_retries=2)
            ).text(ASK)
        assert len(server.requests) == 1

    def test_no_quota(self, start, kind):
        chat, server = start(kind, NoQuota())
        with pytest.raises(ModelError, match="no quota"):
            chat.text(ASK)
        assert len(server.requests) == 1

    def test_server_that_has_stopped(self, kind, monkeypatch):
        with kind(Say("Hello.")) as server:
            chat = load_chat(
                server.use(monkeypatch), AgentSettings(model_timeout=30, model_retries=1)
            )
        with pytest.raises(ModelError, match="cannot be reached"):
            chat.text(ASK)

    @pytest.mark.parametrize(
        "refusal",
        [
            Fail(400, "Image input is not enabled for this model."),
            Fail(400, "Your input image may contain content not allowed by our safety system."),
            Refuse(by_filter=True),
        ],
    )
    def test_a_refused_image_is_left_out_of_that_call_alone(self, start, kind, refusal):
        chat, server = start(kind, refusal, Say(PLAN))
        first, second = (chat.structured(Plan, LOOK) for _ in range(2))
        assert (first.saw_images, second.saw_images) == (False, True)
        assert "images" in first.warning and not second.warning
        assert [seen.images for seen in server.requests] == [1, 0, 1]
        assert server.requests[1].schema and "Read this page." in server.requests[1].text

    def test_too_many_images_once_does_not_blind_the_model(self, start, kind):
        chat, _ = start(kind, TooLong(), Say("Hello."))
        assert not chat.text(LOOK).saw_images
        assert chat.sees

    def test_rejected_schema_moves_to_the_prompt(self, start, kind):
        fenced = Say(f"Here it is:\n```json\n{PLAN.model_dump_json()}\n```")
        chat, server = start(kind, lambda seen: Fail(400, "Bad schema.") if seen.schema else fenced)
        assert [chat.structured(Plan, LOOK).value for _ in range(2)] == [PLAN] * 2
        assert [bool(seen.schema) for seen in server.requests] == [True, False] * 2
        assert "What to look up" in server.requests[-1].text and server.requests[-1].images


@pytest.mark.parametrize(
    ("kind", "status", "said", "words"),
    [
        (GeminiServer, 400, "User location is not supported for the API use.", "this region"),
        (OpenAIServer, 403, "Country, region, or territory not supported", "this region"),
        (OpenAIServer, 403, "Project does not have access to this resource.", "permissions"),
        (GeminiServer, 429, "Your project has exceeded its monthly spending cap.", "no quota"),
        (OpenAIServer, 429, "Your project reached its enforced spend limit.", "no quota"),
    ],
)
def test_an_account_that_cannot_be_used_says_why_at_once(start, kind, status, said, words):
    chat, server = start(kind, Fail(status, said))
    with pytest.raises(ModelError, match=words) as caught:
        chat.text(ASK)
    assert len(server.requests) == 1 and "key" not in str(caught.value)


def test_a_local_server_needs_no_key_and_is_shown_the_schema_with_its_limits(start):
    class Short(BaseModel):
        ids: list[int] = Field(max_length=6)

    chat, server = start(OpenAIServer, Say({"ids": [1]}), key=None, reasoning=True)
    assert chat.structured(Short, ASK).value.ids == [1]
    assert '"maxItems":6' in server.requests[0].text and "store" not in server.requests[0].body


COMPLETION = OpenAIServer()._render(Say(PLAN)).body
TEXT = {"type": "output_text", "text": PLAN.model_dump_json(), "annotations": []}
RESPONSE = {
    **{"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "status": "completed"},
    "output": [{"id": "msg_1", "type": "message", "role": "assistant", "content": [TEXT]}],
}
ANTHROPIC = {
    **{"id": "1", "type": "message", "role": "assistant", "model": "m", "stop_reason": "tool_use"},
    "content": [{"type": "tool_use", "id": "t", "name": "Plan", "input": PLAN.model_dump()}],
    "usage": {"input_tokens": 1, "output_tokens": 1},
}
OLLAMA = {"message": {"role": "assistant", "content": PLAN.model_dump_json()}, "done": True}


@pytest.mark.parametrize(
    ("spec", "address", "reply", "path", "sent"),
    [
        ("openai:gpt-5-codex", "OPENAI_API_BASE", RESPONSE, "/responses", {"store": False}),
        ("openai:gpt-5-mini", "OPENAI_API_BASE", COMPLETION, "/chat", {"reasoning_effort": "low"}),
        ("azure_openai:ours", "AZURE_OPENAI_ENDPOINT", COMPLETION, "/openai/deployments/ours", {}),
        ("anthropic:claude", "ANTHROPIC_BASE_URL", ANTHROPIC, "/v1/messages", {}),
        ("ollama:qwen3:8b", "OLLAMA_HOST", OLLAMA, "/api/chat", {"options": {"num_ctx": 16384}}),
    ],
)
def test_providers_by_langchains_names(monkeypatch, spec, address, reply, path, sent):
    for name in ("OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_API_VERSION", "2024-10-21")
    with FixedServer(reply) as server:
        monkeypatch.setenv(address, server.url)
        chat = load_chat(spec, AgentSettings(reasoning_effort="low"))
        assert chat.structured(Plan, ASK).value == PLAN
    [(called, body)] = server.requests
    assert called.startswith(path) and body.items() >= sent.items() and '"low"' in Say(body).text
    assert not {"temperature", "max_completion_tokens", "max_output_tokens"} & body.keys()


def test_a_callers_own_client_stores_nothing_either():
    from langchain_openai import ChatOpenAI

    with FixedServer(RESPONSE) as server:
        own = ChatOpenAI(model=MODEL, api_key=KEY, base_url=server.url, use_responses_api=True)
        load_chat(own, AgentSettings()).with_tools([search], ASK)
    assert server.requests[0][1]["store"] is False and own.store is None


def test_reasoning_left_in_the_text_is_dropped(start):
    chat, _ = start(
        OpenAIServer, Say('<think>Say {"note": "no"}?</think>{"steps": [], "note": "yes"}')
    )
    assert chat.structured(Plan, ASK).value.note == "yes"


@pytest.mark.parametrize(
    ("spec", "environment", "remedy"),
    [
        ("gpt", {}, "openai:NAME"),
        ("openai:", {}, "openai:NAME"),
        ("other:model", {}, "openai:NAME"),
        (3, {}, "openai:NAME"),
        ("groq:m", {}, "pip install langchain-groq"),
        ("anthropic:m", {}, "Set ANTHROPIC_API_KEY"),
        ("azure_openai:m", {}, "azure_openai client cannot be set up"),
        ("google_genai:m", {}, "Set GOOGLE_API_KEY"),
        ("openai:m", {}, "Set OPENAI_API_KEY"),
        ("google:m", {}, "Set GOOGLE_API_KEY"),
        ("openai:m", {"OPENAI_BASE_URL": "localhost:11434"}, "not a URL"),
        ("openai:m", {"OPENAI_API_KEY": "“quoted”"}, "Copy the key again"),
    ],
)
def test_bad_setup(monkeypatch, spec, environment, remedy):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "GOOGLE_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, environment.get(name, ""))
    with pytest.raises(ModelError, match=remedy):
        load_chat(spec, AgentSettings(model_timeout=30, model_retries=0))


def test_a_callers_own_client():
    from langchain_openai import ChatOpenAI

    with OpenAIServer(Say(PLAN), Refuse()) as server:
        options = {"model": MODEL, "base_url": f"{server.url}/v1", "max_retries": 0}
        chat = load_chat(
            ChatOpenAI(api_key=KEY, **options), AgentSettings(model_timeout=30, model_retries=0)
        )
        reply = chat.structured(Plan, ASK)
        assert (reply.value, reply.input_tokens, chat.name) == (PLAN, INPUT_TOKENS, MODEL)
        with pytest.raises(StepFailed, match="refused"):
            chat.structured(Plan, ASK)
        wrong = load_chat(
            ChatOpenAI(api_key="other-secret", **options),
            AgentSettings(model_timeout=30, model_retries=0),
        )
        with pytest.raises(ModelError, match="key") as caught:
            wrong.structured(Plan, ASK)
        assert "other-secret" not in str(caught.value)


def test_a_model_with_neither_schemas_nor_tools():
    replies = [PLAN.model_dump_json(), "Hi."]
    chat = load_chat(
        FakeListChatModel(responses=replies), AgentSettings(model_timeout=30, model_retries=0)
    )
    planned = chat.structured(Plan, LOOK)
    assert planned.value == PLAN and planned.saw_images
    with pytest.raises(StepFailed, match="rejected"):
        chat.with_tools([search], ASK)
    assert chat.text(ASK).value == "Hi."


def test_a_model_that_raises_or_never_returns():
    release = threading.Event()

    def stuck():
        release.wait()
        yield "late"

    with pytest.raises(StepFailed, match="timed out"):
        load_chat(
            GenericFakeChatModel(messages=stuck()),
            AgentSettings(model_timeout=0.1, model_retries=0),
        ).text(ASK)
    release.set()
    with pytest.raises(StepFailed):
        load_chat(
            GenericFakeChatModel(messages=iter([])),
            AgentSettings(model_timeout=30, model_retries=0),
        ).text(ASK)


def test_unchecked_text_stays_out_of_a_graphs_message_stream():
    chat = load_chat(
        FakeListChatModel(responses=["unchecked"] * 2),
        AgentSettings(model_timeout=30, model_retries=0),
    )

    def node(state):
        assert chat.text(state["messages"]).value == "unchecked"
        return {"messages": [AIMessage("verified")]}

    graph = StateGraph(MessagesState).add_node(node).add_edge(START, "node").compile()
    streamed = graph.stream({"messages": ASK}, stream_mode="messages")
    assert [message.text for message, _ in streamed] == ["verified"]

    async def events():
        return [event["event"] async for event in graph.astream_events({"messages": ASK})]

    assert not [event for event in asyncio.run(events()) if "chat_model" in event]
