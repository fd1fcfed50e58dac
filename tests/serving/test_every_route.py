"""Walks both servers' routes with no token, a read-only one, and another user's."""

import json
import re
import uuid
from contextlib import suppress

import httpx
import pytest

from support.servers import LangGraphDev, Serve, bearer

PRIVATE = "Can Zebedee Quill take isotretinoin in pregnancy?"
SAID = {"messages": [{"role": "user", "content": PRIVATE}]}
YEARLY = "0 0 1 1 *"

PUBLIC = {("GET", "/"), ("GET", "/health"), ("GET", "/ok")}
UNLISTED = [
    ("GET", "/api/openapi.json"),
    ("GET", "/openapi.json"),
    ("GET", "/internal/debug/thread/{thread_id}"),
    ("GET", "/ui/entry.js"),
    ("POST", "/mcp"),
]
# A new route that is not a GET must be judged here, or the walk takes it for a write.
PAGE_ROUTES_THAT_ONLY_READ = {
    *(
        f"/api/{name}"
        for name in (
            "search",
            "entities",
            "facts",
            "conversations",
            "ask/wrong",
            "sheet/row",
            "sheet/file",
        )
    ),
    *(
        f"/api/{name}{file}"
        for name in ("ask", "review", "recommendations", "compare", "changes")
        for file in ("", "/file")
    ),
}


@pytest.fixture(scope="module")
def audit_log(tmp_path_factory):
    return tmp_path_factory.mktemp("audit") / "audit.jsonl"


@pytest.fixture(scope="module")
def start(served_folder, tokens, audit_log, tmp_path_factory):
    settings = {"GUIDEGRAPH_TOKENS_FILE": tokens.file, "GUIDEGRAPH_AUDIT_LOG": audit_log}
    return lambda kind: kind(served_folder, tmp_path_factory.mktemp("server"), **settings)


@pytest.fixture(scope="module")
def serve(start):
    with start(Serve) as server:
        yield server


@pytest.fixture(scope="module")
def langgraph(start):
    with start(LangGraphDev) as server:
        yield server


@pytest.fixture(params=["serve", "langgraph"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def owned(langgraph, tokens):
    """One of everything that the LangGraph server keeps, by the names its routes give them."""
    with langgraph.sdk(tokens.owner) as sdk:
        thread = sdk.threads.create()["thread_id"]
        sdk.runs.wait(thread, "guidegraph", input=SAID)
        sdk.store.put_item(["notes"], "patient", {"name": "Zebedee"})
        return {
            "thread_id": thread,
            "run_id": sdk.runs.list(thread)[0]["run_id"],
            "checkpoint_id": sdk.threads.get_state(thread)["checkpoint"]["checkpoint_id"],
            "assistant_id": sdk.assistants.create("guidegraph", name="Zebedee")["assistant_id"],
            "cron_id": sdk.crons.create("guidegraph", schedule=YEARLY, input=SAID)["cron_id"],
            "namespace": "semantic",
        }


def routes(server, tokens):
    schema = "/openapi.json" if isinstance(server, LangGraphDev) else "/api/openapi.json"
    paths = server.http.get(schema, headers=bearer(tokens.owner)).json()["paths"]
    found = [(method.upper(), path) for path, methods in paths.items() for method in methods]
    assert len(found) > 15
    return found


def call(server, method, path, token, names=None, headers=None, **request):
    address = re.sub(r"\{(\w+)\}", lambda m: (names or {}).get(m[1], str(uuid.uuid4())), path)
    return server.http.request(method, address, headers=bearer(token) | (headers or {}), **request)


def langgraph_request(method, path, names):
    """A request that would succeed for the owner."""
    thread, run = names["thread_id"], {"assistant_id": "guidegraph", "input": {"messages": []}}
    item = {"namespace": ["ana%2Elee:", "notes"], "key": "patient"}
    if method == "GET":
        stored = {"namespace": "ana%2Elee:.notes", "key": "patient"}
        return {"params": stored} if path == "/store/items" else {}
    bodies = {
        r"/runs/cancel": {"thread_id": thread, "run_ids": [names["run_id"]]},
        r"/runs/batch": [run | {"assistant_id": names["assistant_id"]}],
        r"/runs(/wait|/stream)?": run | {"assistant_id": names["assistant_id"]},
        r"/runs/crons": run | {"assistant_id": names["assistant_id"], "schedule": YEARLY},
        r".*/runs(/wait|/stream)?": run | {"if_not_exists": "create"},
        r".*/runs/crons": run | {"schedule": YEARLY},
        r"/runs/crons/\{cron_id\}": {"enabled": False},
        r"/threads": {"thread_id": thread, "if_exists": "do_nothing"},
        r"/threads/prune": {"thread_ids": [thread]},
        r".*/state": {"values": {"messages": [{"role": "user", "content": "edited"}]}},
        r".*/state/checkpoint": {"checkpoint": {"checkpoint_id": names["checkpoint_id"]}},
        r".*/stream/events": {"channels": ["values"]},
        r".*/commands": {"id": 1, "method": "run.start", "params": run},
        r"/assistants": {
            "graph_id": "guidegraph",
            "assistant_id": names["assistant_id"],
            "if_exists": "do_nothing",
        },
        r"/assistants/.*/latest": {"version": 1},
        r"/(assistants|threads)/\{\w+\}": {"metadata": {"taken": True}},
        r"/store/items": item | ({"value": {"name": "edited"}} if method == "PUT" else {}),
        r"/store/items/search": {"namespace_prefix": []},
    }
    return {"json": next((b for pattern, b in bodies.items() if re.fullmatch(pattern, path)), {})}


def everything_of(sdk, names):
    thread = names["thread_id"]
    return [
        sdk.threads.get(thread),
        sdk.threads.get_history(thread),
        sdk.runs.list(thread),
        sdk.assistants.get(names["assistant_id"]),
        sdk.crons.search(),
        sdk.store.get_item(["notes"], "patient"),
    ]


@pytest.mark.parametrize(
    "headers",
    [{}, bearer("gg_wrong"), {"x-auth-scheme": "langsmith"}],
    ids=["none", "wrong", "studio"],
)
def test_without_a_token_only_the_page_and_health_answer(server, tokens, headers):
    for route in {*routes(server, tokens), *UNLISTED} - PUBLIC:
        assert call(server, *route, None, headers=headers).status_code == 401, route
    for path in ("/", "/health"):
        assert server.http.get(path, headers=headers).status_code == 200


def test_a_read_only_token_reads_and_asks_but_changes_nothing(server, tokens):
    before = call(server, "GET", "/api/documents", tokens.reader).json()
    params = {"document": "acne.pdf", "page": 1, "name": "new.txt"}
    for method, path in routes(server, tokens):
        if not path.startswith("/api/"):
            continue
        body = {} if method == "GET" else {"json": {"title": "Changed"}}
        status = call(server, method, path, tokens.reader, params=params, **body).status_code
        if path.startswith("/api/threads/") or (method == "GET" and "{fact_id}" in path):
            assert status == 404
        elif path == "/api/quote":  # it needs a passage's address
            assert status == 422
        elif method == "GET" or path == "/api/sheet":  # any line of text is a question
            assert status == 200, path
        else:
            assert status == (422 if path in PAGE_ROUTES_THAT_ONLY_READ else 403), (method, path)
    assert server.ask(PRIVATE, tokens.reader)["citations"]
    assert call(server, "GET", "/api/documents", tokens.reader).json() == before


def test_the_page_shows_nobody_another_users_thread(server, tokens):
    thread = server.ask(PRIVATE, tokens.owner)["thread"]
    for guess in (thread, f"ana.lee:{thread}", f".lee:{thread}"):
        for method, path in routes(server, tokens):
            if path.startswith("/api/threads"):
                reply = call(server, method, path, tokens.other, {"thread": guess})
                assert reply.status_code == (200 if path == "/api/threads" else 404)
                assert "Zebedee" not in reply.text
    assert "Zebedee" not in json.dumps(server.events("And its dose?", tokens.other, thread=thread))
    turns = call(server, "GET", f"/api/threads/{thread}", tokens.owner).json()
    assert [turn["question"] for turn in turns] == [PRIVATE]


@pytest.mark.parametrize("who", ["other", "reader"])
def test_langgraph_shows_nobody_another_users_things(langgraph, tokens, owned, who):
    with langgraph.sdk(tokens.owner) as sdk:
        before = everything_of(sdk, owned)
        assert all("Zebedee" in str(thing) for thing in before)
        for method, path in [*routes(langgraph, tokens), *UNLISTED]:
            if path.startswith("/api/") or path.endswith("/stream/events"):
                continue  # that stream never ends, so it has a test of its own
            request = langgraph_request(method, path, owned)
            reply = call(langgraph, method, path, getattr(tokens, who), owned, **request)
            assert "Zebedee" not in reply.text, (method, path)
            assert reply.status_code not in (400, 422, 500), (method, path, reply.text)
        assert everything_of(sdk, owned) == before


def test_another_users_event_stream_stays_empty(langgraph, tokens):
    def listen(token, seconds):
        path, wanted = f"/threads/{thread}/stream/events", {"channels": ["values"]}
        return langgraph.http.stream(
            "POST", path, json=wanted, headers=bearer(token), timeout=httpx.Timeout(seconds)
        )

    with langgraph.sdk(tokens.owner) as sdk:
        thread = sdk.threads.create()["thread_id"]
    start = {
        "id": 1,
        "method": "run.start",
        "params": {"assistant_id": "guidegraph", "input": SAID},
    }
    with listen(tokens.owner, 60) as own:
        call(langgraph, "POST", f"/threads/{thread}/commands", tokens.owner, json=start)
        assert any("Zebedee" in line for line in own.iter_lines())
    with listen(tokens.owner, 60) as replayed:
        assert any("Zebedee" in line for line in replayed.iter_lines())
    with suppress(httpx.ReadTimeout), listen(tokens.other, 2) as theirs:
        assert not any("Zebedee" in line for line in theirs.iter_lines())


def test_a_run_cannot_borrow_another_users_checkpoints(langgraph, tokens, owned):
    theirs = {name: owned[name] for name in ("thread_id", "checkpoint_id")}
    asked = {"messages": [{"role": "user", "content": "What treats eczema?"}]}
    with langgraph.sdk(tokens.other) as sdk:
        mine = sdk.threads.create(metadata={"owner": "ana.lee:"})["thread_id"]
        for way in ({"checkpoint": theirs}, {"config": {"configurable": theirs}}):
            result = sdk.runs.wait(mine, "guidegraph", input=asked, raise_error=False, **way)
            assert "Zebedee" not in json.dumps(result)
        assert "Zebedee" not in json.dumps(sdk.threads.get_history(mine, checkpoint=theirs))
        sdk.threads.update(mine, metadata={"owner": "ana.lee:"})
    with langgraph.sdk(tokens.owner) as sdk:
        assert mine not in [thread["thread_id"] for thread in sdk.threads.search()]


def test_a_read_only_token_runs_the_graph_but_keeps_nothing_else(langgraph, tokens):
    with langgraph.sdk(tokens.reader) as sdk:
        thread = sdk.threads.create()["thread_id"]
        assert sdk.runs.wait(thread, "guidegraph", input=SAID)["answer"]["citations"]
        sdk.threads.delete(thread)
    for method, path, body in [
        ("POST", "/assistants", {"graph_id": "guidegraph"}),
        ("POST", "/runs/crons", {"assistant_id": "guidegraph", "schedule": YEARLY}),
        ("PUT", "/store/items", {"namespace": ["notes"], "key": "a", "value": {}}),
    ]:
        assert call(langgraph, method, path, tokens.reader, json=body).status_code == 403


def test_nobody_changes_the_shared_assistant(langgraph, tokens):
    with langgraph.sdk(tokens.other) as sdk:
        (shared,) = sdk.assistants.search(metadata={"created_by": "system"})
        path = f"/assistants/{shared['assistant_id']}"
        change = {"context": {"documents": ["acne.pdf"]}}
        assert call(langgraph, "PATCH", path, tokens.other, json=change).is_client_error
        assert call(langgraph, "DELETE", path, tokens.other).is_client_error
        assert sdk.assistants.get(shared["assistant_id"]) == shared

        posing = sdk.assistants.create("guidegraph", metadata={"created_by": "system"})
    with langgraph.sdk(tokens.reader) as sdk:
        assert posing["assistant_id"] not in [a["assistant_id"] for a in sdk.assistants.search()]


def test_the_audit_log_names_callers_and_pages_but_no_log_holds_questions(
    server, tokens, audit_log
):
    audit_log.write_text("")
    if isinstance(server, LangGraphDev):
        with server.sdk(tokens.reader) as sdk:
            posing = {"metadata": {"owner": "ana:"}}
            answer = sdk.runs.wait(None, "guidegraph", input=SAID, config=posing, **posing)[
                "answer"
            ]
    else:
        answer = server.ask(PRIVATE, tokens.reader)
    entries = [json.loads(line) for line in audit_log.read_text().splitlines()]
    assert {entry["caller"] for entry in entries} == {"ward"}
    cited = answer["citations"][0]
    assert {"document": cited["document"], "page": cited["page"]} in entries[-1]["sources"]
    for secret in ("Zebedee", tokens.owner, tokens.reader):
        assert secret not in audit_log.read_text() + server.log + tokens.file.read_text()
