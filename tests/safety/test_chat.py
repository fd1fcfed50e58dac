"""The providers' real clients against loopback servers, and models that a caller brings."""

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
    kind: Literal["rag", "direct"] = "rag"


class Plan(BaseModel):
    steps: list[Step] = []
    note: str | None = None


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
        return load_chat(servers[-1].use(monkeypatch), timeout=timeout, retries=2), servers[-1]

    yield start
    for server in servers:
        server.__exit__()


@pytest.mark.parametrize("kind", SERVERS)
class TestBothProviders:
    def test_text_and_tokens(self, start, kind):
        chat, server = start(kind, Say(" Hello. "))
        reply = chat.text(ASK, max_tokens=50)
        assert (reply.value, reply.input_tokens, reply.output_tokens) == ("Hello.", 11, 7)
        assert chat.name == server.spec
        assert server.requests[0].text == "Be brief.\nPlan this."

    def test_schema_with_defaults_and_nesting_is_accepted(self, start, kind):
        chat, server = start(kind, Say(PLAN))
        assert chat.structured(Plan, ASK, max_tokens=50).value == PLAN
        [seen] = server.requests
        assert set(seen.schema["properties"]["steps"]["items"]["properties"]) == {"title", "kind"}

    def test_tool_calls_go_round(self, start, kind):
        script = CallTools(("search", {"query": "gout"}), ("invented", {})), Say("Done.")
        chat, server = start(kind, *script)
        first = chat.with_tools([search], ASK, max_tokens=50).value
        assert [(c["name"], c["args"]) for c in first.tool_calls] == [("search", {"query": "gout"})]
        result = ToolMessage("colchicine", tool_call_id=first.tool_calls[0]["id"], name="search")
        second = chat.with_tools([search], [*ASK, first, result], max_tokens=50).value
        assert second.tool_calls == []
        assert [seen.tools for seen in server.requests] == [["search"], ["search"]]
        assert "colchicine" in server.requests[1].text

    @pytest.mark.parametrize("call", [("search", '{"query": '), ("invented", {})])
    def test_unusable_tool_call(self, start, kind, call):
        chat, _ = start(kind, CallTools(call))
        with pytest.raises(StepFailed, match="malformed"):
            chat.with_tools([search], ASK, max_tokens=50)

    def test_waits_as_long_as_the_server_says(self, start, kind, waits):
        busy = Fail(503, headers={"Retry-After": "4"})
        chat, server = start(kind, RateLimit(7), busy, Say("Hello."))
        assert chat.text(ASK, max_tokens=50).value == "Hello."
        assert (waits, len(server.requests)) == ([7, 4], 3)

    def test_retry_after_as_a_date(self, start, kind, waits):
        date = formatdate(time.time() - 5, usegmt=True)
        chat, _ = start(kind, Fail(429, headers={"Retry-After": date}), Say("Hello."))
        chat.text(ASK, max_tokens=50)
        assert waits == [0]

    @pytest.mark.parametrize("reply", [RateLimit(1), Fail(500), Disconnect()])
    def test_retries_are_bounded(self, start, kind, reply):
        chat, server = start(kind, reply)
        with pytest.raises(StepFailed, match="retries ran out"):
            chat.text(ASK, max_tokens=50)
        assert len(server.requests) == 3

    def test_never_waits_past_the_deadline(self, start, kind, waits):
        chat, server = start(kind, RateLimit(50), Say("Hello."))
        with pytest.raises(StepFailed):
            chat.text(ASK, max_tokens=50, deadline=time.monotonic() + 40)
        with pytest.raises(StepFailed, match="No time"):
            chat.text(ASK, max_tokens=50, deadline=time.monotonic())
        assert (waits, len(server.requests)) == ([], 1)

    def test_timeout(self, start, kind):
        chat, _ = start(kind, Hang(), timeout=0.5)
        with pytest.raises(StepFailed, match="timed out"):
            chat.text(ASK, max_tokens=50)

    @pytest.mark.parametrize(
        ("reply", "why"),
        [
            (Refuse(), "refused"),
            (Say('{"steps": [{"title": "do', truncated=True), "cut off"),
            (Say(PLAN, truncated=True), "cut off"),
            (Say("Sure!"), "no JSON"),
            (Say('{"steps": [{"title": "dose"}'), "broken"),
            (Say({"answer": "yes"}), "none of the fields"),
            (Say({"steps": [{"title": "dose", "kind": "guess"}]}), "steps.0.kind"),
        ],
    )
    def test_bad_reply_fails_the_step_and_counts_its_tokens(self, start, kind, reply, why):
        chat, _ = start(kind, reply)
        with pytest.raises(StepFailed, match=why) as caught:
            chat.structured(Plan, ASK, max_tokens=50)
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
            chat.text(ASK, max_tokens=50)
        with pytest.raises(StepFailed, match=why):
            chat.structured(Plan, ASK, max_tokens=50)
        assert len(server.requests) == 2

    def test_wrong_key_is_named_but_never_shown(self, start, kind, monkeypatch):
        _, server = start(kind, Say("Hello."))
        variable = next(name for name, value in server.environment.items() if value == KEY)
        secret = "mistyped" + "-secret"
        monkeypatch.setenv(variable, secret)
        with pytest.raises(ModelError, match=variable) as caught:
            load_chat(server.spec, timeout=30, retries=2).structured(Plan, LOOK, max_tokens=50)
        assert secret not in "".join(traceback.format_exception(caught.value))
        assert "\n" not in str(caught.value)
        assert len(server.requests) == 1

    def test_wrong_model(self, start, kind):
        _, server = start(kind, Say("Hello."))
        with pytest.raises(ModelError, match="vision-typo was not found"):
            load_chat(f"{kind.provider}:vision-typo", timeout=30, retries=2).text(ASK, max_tokens=5)
        assert len(server.requests) == 1

    def test_no_quota(self, start, kind):
        chat, server = start(kind, NoQuota())
        with pytest.raises(ModelError, match="no quota"):
            chat.text(ASK, max_tokens=50)
        assert len(server.requests) == 1

    def test_server_that_has_stopped(self, kind, monkeypatch):
        with kind(Say("Hello.")) as server:
            chat = load_chat(server.use(monkeypatch), timeout=30, retries=1)
        with pytest.raises(ModelError, match="cannot be reached"):
            chat.text(ASK, max_tokens=50)

    def test_images_are_sent_unless_switched_off(self, start, kind):
        chat, server = start(kind, Say(PLAN))
        assert chat.structured(Plan, LOOK, max_tokens=50).saw_images
        chat.sees = False
        assert not chat.structured(Plan, LOOK, max_tokens=50).saw_images
        assert [seen.images for seen in server.requests] == [1, 0]

    def test_rejected_images_are_left_out_from_then_on(self, start, kind):
        chat, server = start(kind, Say(PLAN), sees=False)
        replies = [chat.structured(Plan, LOOK, max_tokens=50) for _ in range(2)]
        assert not chat.sees and not any(reply.saw_images for reply in replies)
        assert [seen.images for seen in server.requests] == [1, 0, 0]
        assert server.requests[-1].schema and "Read this page." in server.requests[-1].text

    def test_too_many_images_once_does_not_blind_the_model(self, start, kind):
        chat, _ = start(kind, TooLong(), Say("Hello."))
        assert not chat.text(LOOK, max_tokens=50).saw_images
        assert chat.sees

    def test_rejected_schema_moves_to_the_prompt(self, start, kind):
        fenced = Say(f"Here it is:\n```json\n{PLAN.model_dump_json()}\n```")
        chat, server = start(kind, lambda seen: Fail(400, "Bad schema.") if seen.schema else fenced)
        assert [chat.structured(Plan, LOOK, max_tokens=50).value for _ in range(2)] == [PLAN] * 2
        assert [bool(seen.schema) for seen in server.requests] == [True, False, False]
        assert "What to look up" in server.requests[-1].text and server.requests[-1].images

    def test_rejected_tools_move_to_the_prompt(self, start, kind):
        written = Say({"calls": [{"name": "search", "arguments": {"query": "gout"}}]})
        refusal = Fail(400, "This model does not support tools.")
        chat, server = start(kind, lambda seen: refusal if seen.tools else written)
        [call] = chat.with_tools([search], ASK, max_tokens=50).value.tool_calls
        assert (call["name"], call["args"]) == ("search", {"query": "gout"})
        assert "Finds passages." in server.requests[-1].text


def test_compatible_server_needs_no_key_and_gets_the_limit_that_it_knows(start):
    chat, server = start(OpenAIServer, Say(PLAN), key=None)
    chat.structured(Plan, ASK, max_tokens=50)
    [seen] = server.requests
    assert (seen.body["max_tokens"], seen.temperature) == (50, 0)
    assert "What to look up" in seen.text


def test_a_server_that_drops_images_in_silence_is_found_out(start):
    chat, server = start(OpenAIServer, Say("A flowchart."), ignores_images=True)
    assert not any(chat.text(LOOK, max_tokens=50).saw_images for _ in range(2))
    assert [seen.images for seen in server.requests] == [1, 0]


def test_unknown_reasoning_model_is_learnt_once(start):
    def think(seen):
        if seen.max_tokens < 1000:
            return Say("", truncated=True, thinking_tokens=43)
        return Say(PLAN, thinking_tokens=900)

    chat, server = start(OpenAIServer, think, reasoning=True)
    first = chat.structured(Plan, ASK, max_tokens=50)
    assert (first.value, first.output_tokens) == (PLAN, 50 + 907)
    server.requests.clear()
    assert chat.structured(Plan, ASK, max_tokens=50).value == PLAN
    assert len(server.requests) == 1


def test_gemini_has_room_to_think(start):
    chat, server = start(GeminiServer, Say("Hello.", thinking_tokens=300))
    assert chat.text(ASK, max_tokens=50).output_tokens == 307
    assert server.requests[0].max_tokens > 1000


def test_reasoning_left_in_the_text_is_dropped(start):
    chat, _ = start(OpenAIServer, Say('<think>Say {"note": "no"}?</think>{"note": "yes"}'))
    assert chat.structured(Plan, ASK, max_tokens=50).value.note == "yes"


@pytest.mark.parametrize(
    ("spec", "environment", "remedy"),
    [
        ("gpt", {}, "openai:NAME"),
        ("openai:", {}, "openai:NAME"),
        ("other:model", {}, "openai:NAME"),
        (3, {}, "openai:NAME"),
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
        load_chat(spec, timeout=30, retries=0)


def test_a_callers_own_client():
    from langchain_openai import ChatOpenAI

    with OpenAIServer(Say(PLAN), Refuse()) as server:
        options = {"model": MODEL, "base_url": f"{server.url}/v1", "max_retries": 0}
        chat = load_chat(ChatOpenAI(api_key=KEY, **options), timeout=30, retries=0)
        reply = chat.structured(Plan, ASK, max_tokens=50)
        assert (reply.value, reply.input_tokens, chat.name) == (PLAN, INPUT_TOKENS, MODEL)
        assert server.requests[0].max_tokens == 50
        with pytest.raises(StepFailed, match="refused"):
            chat.structured(Plan, ASK, max_tokens=50)
        wrong = load_chat(ChatOpenAI(api_key="other-secret", **options), timeout=30, retries=0)
        with pytest.raises(ModelError, match="key") as caught:
            wrong.structured(Plan, ASK, max_tokens=50)
        assert "other-secret" not in str(caught.value)


def test_a_model_with_neither_schemas_nor_tools():
    replies = [PLAN.model_dump_json(), '{"calls": [{"name": "search", "arguments": {}}]}', "Hi."]
    chat = load_chat(FakeListChatModel(responses=replies), timeout=30, retries=0)
    planned = chat.structured(Plan, LOOK, max_tokens=50)
    assert planned.value == PLAN and planned.saw_images
    assert chat.with_tools([search], ASK, max_tokens=50).value.tool_calls[0]["name"] == "search"
    assert chat.text(ASK, max_tokens=50).value == "Hi."


def test_a_model_that_raises_or_never_returns():
    release = threading.Event()

    def stuck():
        release.wait()
        yield "late"

    with pytest.raises(StepFailed, match="timed out"):
        load_chat(GenericFakeChatModel(messages=stuck()), timeout=0.1, retries=0).text(
            ASK, max_tokens=5
        )
    release.set()
    with pytest.raises(StepFailed):
        load_chat(GenericFakeChatModel(messages=iter([])), timeout=30, retries=0).text(
            ASK, max_tokens=5
        )


def test_unchecked_text_stays_out_of_a_graphs_message_stream():
    chat = load_chat(FakeListChatModel(responses=["unchecked"]), timeout=30, retries=0)

    def node(state):
        assert chat.text(state["messages"], max_tokens=5).value == "unchecked"
        return {"messages": [AIMessage("verified")]}

    graph = StateGraph(MessagesState).add_node(node).add_edge(START, "node").compile()
    streamed = graph.stream({"messages": ASK}, stream_mode="messages")
    assert [message.text for message, _ in streamed] == ["verified"]
