"""The guard around the real routes, in this process."""

import asyncio
import logging
import socket
import threading

import httpx
import pytest
from fastapi.testclient import TestClient

from guidegraph import Agent
from guidegraph.web.access import issue_token
from guidegraph.web.app import create_app
from guidegraph.web.guard import protect
from support.providers import OpenAIServer, Refuse
from support.servers import bearer
from support.system import guidegraph

LOOPBACK = "http://127.0.0.1:8000"
ASKED = {"question": "What treats acne?"}


@pytest.fixture
def guarded(agent, monkeypatch):
    def build(answering=agent, **settings):
        for name, value in settings.items():
            monkeypatch.setenv(f"GUIDEGRAPH_{name.upper()}", str(value))
        return protect(create_app(lambda: answering), lambda: answering)

    return build


def statuses(client, header, values):
    return [client.get("/api/documents", headers={header: value}).status_code for value in values]


def test_it_answers_only_to_its_own_names(guarded):
    client = TestClient(guarded(allowed_hosts="Guide.Example.org, other.example.org"), LOOPBACK)
    own = ["localhost", "localhost:9", "127.0.0.1:8000", "[::1]:8000", "guide.example.org:443"]
    assert statuses(client, "Host", own) == [200] * len(own)
    foreign = ["example.org", "localhost.example.org", "192.0.2.1", "[::1", "0.0.0.0", ""]
    assert statuses(client, "Host", foreign) == [400] * len(foreign)


def test_other_sites_cannot_call_it(guarded):
    client = TestClient(guarded(allowed_hosts="guide.example.org"), LOOPBACK)
    assert statuses(client, "Origin", [LOOPBACK, "https://guide.example.org"]) == [200, 200]
    foreign = ["https://example.org", "http://127.0.0.1:9", "null", "https://smith.langchain.com"]
    assert statuses(client, "Origin", foreign) == [403] * len(foreign)
    sites = ["same-origin", "none", "same-site", "cross-site"]
    assert statuses(client, "Sec-Fetch-Site", sites) == [200, 200, 403, 403]
    assert client.get("/", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200  # a link


def test_beyond_loopback_it_needs_tokens(guarded, tokens):
    outside = "http://192.0.2.1:8000"  # only a label: the test client opens no socket
    assert statuses(TestClient(guarded(), outside), "Host", ["localhost"]) == [403]
    client = TestClient(guarded(tokens_file=tokens.file), outside)
    given = [f"Bearer {tokens.reader}", f"bearer {tokens.reader}", tokens.reader, "Bearer "]
    assert statuses(client, "Authorization", given) == [200, 200, 401, 401]


def test_a_token_is_revoked_at_once_and_a_broken_file_lets_nobody_in(guarded, tmp_path):
    file = tmp_path / "tokens"
    file.write_text("# no line break after this")
    token = issue_token(file, "ana", can_write=False)
    client = TestClient(guarded(tokens_file=file), LOOPBACK, headers=bearer(token))
    assert client.get("/api/documents").status_code == 200
    file.write_text("")
    assert client.get("/api/documents").status_code == 401
    file.write_text("ana everything")
    assert client.get("/api/documents").status_code == 503
    file.unlink()
    assert client.get("/api/documents").status_code == 503


@pytest.mark.parametrize("chunked", [False, True])
def test_large_requests_are_refused(guarded, agent, chunked):
    client = TestClient(guarded(max_upload_mb=2), LOOPBACK)

    def post(path, size):
        body = b" " * size
        return client.post(path, content=iter([body]) if chunked else body).status_code

    assert post("/api/ask", 1_000_001) == 413
    assert post("/api/documents?name=notes.txt", 2_000_001) == 413
    assert post("/api/documents?name=notes.txt", 1_500_000) == 200
    long = client.post("/api/ask", json={"question": "acne " * 2000})
    assert (long.status_code, "Shorten it" in long.text) == (400, True)


@pytest.mark.parametrize(
    ("limits", "second"),
    [({"max_waiting": 0}, 429), ({"max_wait_seconds": 0.05}, 429), ({"max_waiting": 1}, 200)],
    ids=["line is full", "waited too long", "waits its turn"],
)
def test_a_stream_holds_its_place_and_overload_gets_429(
    guarded, samples, monkeypatch, limits, second
):
    held, release = threading.Event(), threading.Event()

    def reply(_):
        held.set()
        release.wait()
        return Refuse()

    async def ask_together(app):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url=LOOPBACK) as http:
            first = asyncio.create_task(http.post("/api/ask", json=ASKED))
            try:
                assert await asyncio.to_thread(held.wait, 60)
                later = asyncio.create_task(http.post("/api/ask", json=ASKED))
                for path in ("/health", "/api/documents"):
                    assert (await http.get(path)).status_code == 200
                if second == 429:
                    assert (await later).headers["Retry-After"]
                assert later.done() == (second == 429)
            finally:
                release.set()
            return [await first, await later, await http.post("/api/ask", json=ASKED)]

    with OpenAIServer(reply) as model, Agent(samples, model.use(monkeypatch)) as agent:
        replies = asyncio.run(ask_together(guarded(agent, max_questions=1, **limits)))
    assert [reply.status_code for reply in replies] == [200, second, 200]


def test_the_log_names_routes_and_holds_nothing_that_was_sent(guarded, caplog):
    app = guarded()

    @app.get("/api/faulty/{name}")
    def faulty(name: str):
        raise KeyError(name)

    client = TestClient(app, LOOPBACK)
    with caplog.at_level(logging.INFO, "guidegraph"):
        client.post("/api/ask", json={"question": "Has Zebedee acne?", "thread": "Zebedee"})
        client.get("/api/threads/Zebedee?about=Zebedee")
        failed = client.get("/api/faulty/Zebedee")
    log = "\n".join(r.getMessage() for r in caplog.records if r.name.startswith("guidegraph"))
    assert failed.status_code == 500
    assert "POST /api/ask 200" in log
    assert "KeyError at" in log
    assert "Zebedee" not in log + failed.text


def test_nothing_is_shown_if_the_audit_log_cannot_be_written(guarded, tmp_path):
    client = TestClient(guarded(audit_log=tmp_path / "absent" / "audit.jsonl"), LOOPBACK)
    reply = client.post("/api/search", json={"query": "acne"})
    assert (reply.status_code, "audit log" in reply.json()["detail"]) == (503, True)


def test_serve_refuses_in_one_line_before_it_creates_anything(tmp_path):
    def refusal(*arguments, **env):
        done = guidegraph("serve", "--library", tmp_path / "new", *arguments, env=env, timeout=120)
        assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)
        return done.returncode, done.stderr

    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = ("--port", taken.getsockname()[1])
        code, said = refusal(*port)
        assert (code, "already in use" in said) == (1, True)
        code, said = refusal(*port, "--host", "0.0.0.0")
        assert (code, "needs tokens" in said) == (2, True)
        code, said = refusal(*port, GUIDEGRAPH_TOKENS_FILE=str(tmp_path / "absent"))
        assert (code, "Cannot read the tokens file" in said) == (1, True)
    assert list(tmp_path.iterdir()) == []


def test_the_token_command_prints_only_a_token_that_works(guarded, tmp_path):
    env = {"GUIDEGRAPH_TOKENS_FILE": str(tmp_path / "tokens")}
    token = guidegraph("token", "ana", "--write", env=env).stdout.strip()
    client = TestClient(guarded(tokens_file=tmp_path / "tokens"), LOOPBACK, headers=bearer(token))
    session = client.get("/api/session").json()
    assert (session["name"], session["can_write"]) == ("ana", True)
    assert guidegraph("token", "ana:lee", env=env).returncode == 2
    assert guidegraph("token", "ana", env={"GUIDEGRAPH_TOKENS_FILE": ""}).returncode == 2
