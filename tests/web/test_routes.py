import io
import json
import tempfile

import pytest
from fastapi import HTTPException
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from guidegraph.kg.errors import InputError
from guidegraph.web.uploads import safe_name
from support.servers import bearer
from support.system import SAMPLES

ACNE = "What is the first-line treatment for mild to moderate acne?"
GOUT = b"# Gout\n\nOffer colchicine for a flare of gout.\n"


def names(client):
    return [entry["document"] for entry in client.get("/api/documents").json()]


def test_steps_come_first_and_the_answer_is_kept_in_its_thread(client):
    *steps, last = client.events("/api/ask", json={"question": ACNE})
    assert {event["type"] for event in steps} == {"step"}
    assert [steps[0]["step"]["node"], steps[-1]["step"]["node"]] == ["router", "verify"]
    assert "adapalene" in last["plain"]
    assert "[1] Acne vulgaris" in last["plain"]

    thread = last["answer"]["thread"]
    assert [(t["id"], t["title"]) for t in client.get("/api/threads").json()] == [(thread, ACNE)]
    assert client.get(f"/api/threads/{thread}").json() == [{"question": ACNE, "reply": last}]
    assert client.delete(f"/api/threads/{thread}").status_code == 204
    assert client.get(f"/api/threads/{thread}").status_code == 404


def test_a_question_and_a_search_keep_to_the_chosen_documents(client):
    answer = client.ask(ACNE, documents=["eczema.pdf"])["answer"]
    hits = client.post("/api/search", json={"query": ACNE, "documents": ["eczema.pdf"]}).json()
    assert {item["document"] for item in answer["evidence"]} == {"eczema.pdf"}
    assert {hit["document"] for hit in hits} == {"eczema.pdf"}


def test_two_callers_with_one_thread_id_have_a_thread_each(client, token):
    ann, bob = bearer(token("ann")), bearer(token("bob"))
    assert client.ask(ACNE, ann, thread="ward/7")["answer"]["thread"] == "ward/7"
    assert client.get("/api/threads", headers=bob).json() == []
    for thread in ("ward/7", "ann:ward/7"):
        assert client.get(f"/api/threads/{thread}", headers=bob).status_code == 404
        assert client.delete(f"/api/threads/{thread}", headers=bob).status_code == 404
    client.ask("What treats glaucoma?", bob, thread="ward/7")
    assert [t["question"] for t in client.get("/api/threads/ward/7", headers=ann).json()] == [ACNE]


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"question": "  "}, 400, "empty"),
        ({"question": "secret " * 2000}, 400, "Shorten"),
        ({"question": "secret", "mode": "deep"}, 422, "mode"),
        ({"question": "secret", "library": "elsewhere"}, 422, "library"),
        ({"question": "secret", "thread": "a\0b"}, 422, "thread"),
        ({"question": ["secret"]}, 422, "question"),
    ],
)
def test_a_bad_question_gets_one_line_that_does_not_echo_it(client, body, status, words):
    response = client.post("/api/ask", json=body)
    assert response.status_code == status
    assert words in response.json()["detail"]
    assert "secret" not in response.text


def test_a_failure_during_a_run_ends_the_stream_with_its_reason(client):
    last = client.ask(ACNE, documents=["absent.pdf"])
    assert (last["type"], last["status"]) == ("error", 404)
    assert "absent.pdf" in last["detail"]


def test_an_unforeseen_failure_is_logged_without_the_question(client, agent, monkeypatch, caplog):
    def fail(**wanted):
        raise KeyError(wanted["query"])

    monkeypatch.setattr(agent.library, "search", fail)
    response = client.post("/api/search", json={"query": "Mrs Jones"})
    assert response.status_code == 500
    assert "KeyError" in caplog.text
    assert "Jones" not in caplog.text + response.text


def test_a_reopened_answer_says_what_has_become_of_its_source(client):
    client.upload("gout.md", GOUT)
    reply = client.ask("What should I offer for a flare of gout?", thread="t")
    cited = {"document": "gout.md", "version": reply["answer"]["citations"][0]["version"]}

    def change():
        again = client.get("/api/threads/t").json()[0]["reply"]
        assert again["changes"][0] in again["plain"]
        return again["changes"][0]

    assert reply["changes"] == []
    client.patch("/api/documents?document=gout.md", json={"superseded": True})
    assert "superseded" in change()
    client.upload("gout.md", GOUT.replace(b"colchicine", b"naproxen"), replace=True)
    assert "replaced" in change()
    for path in ("/api/page", "/api/original"):
        assert "has changed" in client.get(path, params=cited).json()["detail"]
    client.delete("/api/documents?document=gout.md")
    assert "removed" in change()


def test_a_page_comes_as_text_and_as_a_picture(client):
    place = {"document": "acne.pdf", "page": 1}
    page = client.get("/api/page", params=place).json()
    picture = client.get("/api/page/image", params={**place, "width": 300})
    assert "adapalene" in page["text"]
    assert Image.open(io.BytesIO(picture.content)).width == 300
    assert picture.headers["cache-control"] == "no-store"
    for path in ("/api/page", "/api/page/image"):
        beyond = {**place, "page": page["source"]["pages"] + 1}
        assert client.get(path, params=beyond).status_code == 404


def test_an_original_can_never_run_as_a_page(client):
    html = b"<h1>Gout</h1><p>Offer colchicine.</p><script>alert(1)</script>"
    assert client.upload("gout; é.html", html)["added"] == ["gout; é.html"]
    response = client.get("/api/original", params={"document": "gout; é.html"})
    assert response.content == html
    assert response.headers["content-type"] == "application/octet-stream"
    assert response.headers["x-content-type-options"] == "nosniff"
    assert "sandbox" in response.headers["content-security-policy"]
    disposition = response.headers["content-disposition"]
    assert disposition == "attachment; filename*=UTF-8''gout%3B%20%C3%A9.html"


def test_a_taken_name_is_refused_until_replacing_is_asked_for(client):
    events = client.events("/api/documents?name=gout.md", content=GOUT)
    assert [event["done"] for event in events[:-1]][-1] == 1
    assert client.upload("gout.md", GOUT)["unchanged"] == ["gout.md"]
    newer = GOUT + b"\nAvoid aspirin.\n"
    assert client.post("/api/documents?name=gout.md", content=newer).status_code == 409
    assert client.get("/api/original?document=gout.md").content == GOUT
    assert client.upload("gout.md", newer, replace=True)["updated"] == ["gout.md"]


def test_a_copy_under_another_name_leaves_the_first_as_it_was(client):
    client.upload("gout.md", GOUT)
    assert client.upload("copy.md", GOUT)["duplicates"] == {"copy.md": "gout.md"}
    assert "gout.md" in names(client)
    assert "copy.md" not in names(client)


def test_no_upload_leaves_a_file_behind(client, tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    assert client.upload("../../gout.md", GOUT)["added"] == ["gout.md"]
    assert client.upload("broken.pdf", b"%PDF-1.7 not")["failed"][0]["document"] == "broken.pdf"
    assert client.post("/api/documents?name=acne.pdf", content=GOUT).status_code == 409
    assert client.post("/api/documents?name=a.exe", content=GOUT).status_code == 415
    assert client.post("/api/documents?name=a.md&replace=perhaps").status_code == 422
    assert list(folder.glob("guidegraph-upload-*")) == []
    assert list(tmp_path.rglob("gout.md")) == []


@pytest.mark.parametrize(
    ("given_name", "expected"),
    [
        ("C:\\Users\\ann\\gout.pdf", "gout.pdf"),
        ("../.gout.pdf ", "gout.pdf"),
        ("a\r\nb\0\u202e.pdf", "a b.pdf"),
        ("<b>x?.md", "_b_x_.md"),
        ("痛风 e\u0301.pdf", "痛风 é.pdf"),
    ],
)
def test_an_upload_keeps_its_base_name(given_name, expected):
    assert safe_name(given_name) == expected


@settings(derandomize=True, deadline=None)
@given(st.text(max_size=300) | st.text("./\\ \0a"))
def test_any_name_is_refused_or_stays_inside_its_folder(stem):
    try:
        name = safe_name(f"{stem}.pdf")
    except (HTTPException, InputError):
        return
    assert name.isprintable()
    assert not name.startswith(".")
    assert not set(name) & set("/\\:")
    assert len(name.encode()) <= 255


def test_a_correction_is_checked(client):
    path = "/api/documents?document=acne.pdf"
    corrected = client.patch(path, json={"title": "Spots", "year": 2001}).json()
    assert (corrected["title"], corrected["year"]) == ("Spots", 2001)
    assert client.patch(path, json={"year": 21}).status_code == 422
    assert client.patch(path, json={"title": " "}).status_code == 422
    assert client.patch("/api/documents?document=no.pdf", json={}).status_code == 404


def test_only_a_certain_name_is_an_exact_entity(client):
    def exact(name):
        found = client.post("/api/entities", json={"name": name}).json()
        return {entity["name"]: entity["exact"] for entity in found}

    assert exact("Metformin")["metformin"] is True
    assert exact("metf")["metformin"] is False
    assert exact("")["acne"] is False


def test_a_rejected_fact_leaves_the_graph_until_it_is_restored(client):
    def edges(**more):
        return client.post("/api/facts", json={"entity": "metformin", **more}).json()["edges"]

    before = edges()
    (edge,) = edges(relation="adverse_effect", limit=1)
    assert edge["warning"]
    assert edge["page"] in {box["page"] for box in edge["boxes"]}
    assert client.put(f"/api/rejections/{edge['fact']['id']}").status_code == 204
    assert edge not in edges()
    (rejection,) = client.get("/api/rejections").json()
    assert rejection["sentence"] == edge["fact"]["sentence"]
    assert client.delete(f"/api/rejections/{rejection['id']}").status_code == 204
    assert edges() == before


def test_a_superseded_documents_facts_are_not_shown(client):
    def documents():
        found = client.post("/api/facts", json={"entity": "metformin"}).json()
        return {edge["document"] for edge in found["edges"]}

    assert "type_2_diabetes.pdf" in documents()
    client.patch("/api/documents?document=type_2_diabetes.pdf", json={"superseded": True})
    assert "type_2_diabetes.pdf" not in documents()


def test_an_older_editions_facts_come_last(client):
    text = "# Gout guideline\n\nGout is treated with colchicine.\n\nGout is treated with {}.\n"
    for name, drug, year in (("a.md", "naproxen", 2010), ("b.md", "allopurinol", 2020)):
        client.upload(name, text.format(drug).encode())
        client.patch(f"/api/documents?document={name}", json={"year": year, "publisher": "NICE"})
    edges = client.post("/api/facts", json={"entity": "colchicine"}).json()["edges"]
    assert [(e["document"], e["edition"]) for e in edges] == [
        ("b.md", "current"),
        ("a.md", "older"),
    ]


def test_whatever_shows_a_source_is_audited(client, tmp_path, monkeypatch):
    log = tmp_path / "audit.jsonl"
    monkeypatch.setenv("GUIDEGRAPH_AUDIT_LOG", str(log))
    for show in (
        lambda: client.ask(ACNE, thread="t"),
        lambda: client.get("/api/threads/t"),
        lambda: client.post("/api/search", json={"query": ACNE}),
        lambda: client.post("/api/facts", json={"entity": "acne"}),
        lambda: client.get("/api/page?document=acne.pdf&page=1"),
        lambda: client.get("/api/page/image?document=acne.pdf&page=1&width=100"),
        lambda: client.get("/api/original?document=acne.pdf"),
    ):
        log.write_text("")
        show()
        last = json.loads(log.read_text().splitlines()[-1])
        assert "acne.pdf" in {source["document"] for source in last["sources"]}


def test_the_schema_types_every_route(client):
    schema = client.get("/api/openapi.json").json()
    assert {"Answer", "StepEvent", "ReportEvent", "Neighborhood"} <= set(
        schema["components"]["schemas"]
    )
    for path, operations in schema["paths"].items():
        for operation in operations.values():
            replies = operation["responses"]
            assert path.startswith("/api/")
            assert "204" in replies or replies["200"]["content"]
            assert list(replies["default"]["content"]) == ["application/json"]


def test_only_the_pages_own_files_are_public(client):
    page = client.get("/")
    assert "script-src 'self';" in page.headers["content-security-policy"]
    assert "unsafe" not in page.headers["content-security-policy"]
    assert client.get("/", headers={"If-None-Match": page.headers["etag"]}).status_code == 304
    assert "vis-network" in client.get("/static/vis-network.js").text[:100]
    for path in ("/static/%2e%2e/app.py", f"/static/{SAMPLES}/acne.pdf", "/static/js", "/docs"):
        assert client.get(path).status_code == 404
