"""Two `guidegraph serve` processes on one PostgreSQL."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

from guidegraph import Agent, Library
from guidegraph.graph.answer import Answer
from support.providers import OpenAIServer, Refuse
from support.servers import Serve, eventually
from support.system import SAMPLES

ACNE = "What is the first-line treatment for mild acne?"
GOUT = "What should be offered for a flare of gout?"


@pytest.fixture(scope="module")
def database(postgres):
    return postgres.new_database()


@pytest.fixture(scope="module")
def replicas(database, tmp_path_factory):
    """Both start at once, on a database with no tables yet."""
    servers = [Serve(database, tmp_path_factory.mktemp("replica")) for _ in range(2)]
    with ExitStack() as stack:
        for server in servers:
            stack.callback(server.kill)
        first, second = map(stack.enter_context, servers)
        upload(first, "acne.pdf", (SAMPLES / "acne.pdf").read_bytes())
        yield first, second


def upload(server, name, data):
    reply = server.http.post("/api/documents", params={"name": name}, content=data)
    last = json.loads(reply.text.splitlines()[-1])
    assert last.get("report", {}).get("added") == [name], last


def questions(server, thread):
    turns = server.http.get(f"/api/threads/{thread}").json()
    return [(turn["question"], bool(turn["reply"])) for turn in turns]


def test_they_continue_each_others_threads(replicas, database):
    first, second = replicas
    thread = first.ask(ACNE)["thread"]
    assert second.ask("When should it be referred?", thread=thread)["thread"] == thread
    assert questions(first, thread) == [(ACNE, True), ("When should it be referred?", True)]
    with Library.open(database) as library, Agent(library) as agent:
        state = agent.graph.get_state({"configurable": {"thread_id": thread}})
    assert [message.type for message in state.values["messages"]] == ["human", "ai"] * 2


def test_they_see_each_others_ingests_and_removals(replicas):
    first, second = replicas
    assert "colchicine" not in first.ask(GOUT)["text"]
    upload(second, "gout.md", b"# Gout\n\nOffer colchicine for a flare of gout.\n")
    assert "colchicine" in first.ask(GOUT)["text"]
    assert first.http.delete("/api/documents", params={"document": "gout.md"}).status_code == 204
    assert "colchicine" not in json.dumps(second.ask(GOUT))


def test_killing_one_in_mid_answer_loses_nothing(replicas, database, tmp_path):
    survivor, holding, held, release = replicas[0], *(threading.Event() for _ in range(3))

    def reply(_):
        if holding.is_set():
            held.set()
            release.wait()
        return Refuse()

    with (
        OpenAIServer(reply) as model,
        Serve(database, tmp_path, GUIDEGRAPH_MODEL=model.spec, **model.environment) as doomed,
        ThreadPoolExecutor(1) as pool,
    ):
        doomed.ask(ACNE, thread="ward")
        holding.set()
        cut_short = pool.submit(doomed.ask, "When should acne be referred?", thread="ward")
        assert held.wait(60)
        doomed.kill()
        release.set()
        assert isinstance(cut_short.exception(), httpx.TransportError)

    assert questions(survivor, "ward") == [(ACNE, True), ("When should acne be referred?", False)]
    assert survivor.ask("When should acne be referred?", thread="ward")["citations"]
    assert questions(survivor, "ward") == [(ACNE, True), ("When should acne be referred?", True)]


def test_they_recover_from_a_restart_of_the_database(replicas, postgres):
    thread = replicas[0].ask(ACNE)["thread"]
    postgres.stop()
    try:
        for server in replicas:
            assert server.http.get("/health").status_code == 503
        failure = replicas[0].events(ACNE)[-1]
        assert (failure["type"], failure["status"]) == ("error", 503)
    finally:
        postgres.start()
    for server in replicas:
        eventually(lambda server=server: server.http.get("/health").is_success)
        assert server.ask(ACNE, thread=thread)["citations"]
    assert questions(replicas[1], thread) == [(ACNE, True)] * 3


def test_two_questions_at_once_in_one_thread_each_keep_their_answer(agent):
    slow = agent.stream(ACNE, thread="shared")
    next(slow)
    agent.ask("What are the risk factors for glaucoma?", thread="shared")
    assert isinstance(list(slow)[-1], Answer)
    cited = [turn.answer.citations[0].document for turn in agent.threads.turns("shared")]
    assert cited == ["acne.pdf", "glaucoma.pdf"]
