"""What the page says it has done, it has done."""

import json
import re
import sqlite3
import threading
from contextlib import closing
from datetime import timedelta

from playwright.sync_api import expect
from typer.testing import CliRunner

from guidegraph import Agent, Library
from guidegraph.cli.main import app
from support.browser import PHONE
from support.providers import OpenAIServer, Refuse
from support.servers import eventually

ACNE = "What is the first-line treatment for mild to moderate acne?"
GOUT = b"# Gout\n\nOffer colchicine for a flare of gout.\n"


def sign_in(user, token):
    user.page.get_by_label("Token").fill(token)
    user.button("Sign in").click()
    expect(user.page.get_by_label("Token")).to_be_hidden()


def checkpoints(library):
    with closing(sqlite3.connect(library.store.folder / "threads.sqlite")) as database:
        counts = (f"SELECT count(*) FROM {table}" for table in ("checkpoints", "writes"))
        return sum(database.execute(count).fetchone()[0] for count in counts)


def held(user, address):
    """Keeps the next such request waiting. The list gets its route."""
    routes = []
    user.page.route(address, lambda route: routes.append(route), times=1)
    return routes


def test_the_next_user_of_a_tab_gets_nothing_of_the_last(visit, token, tmp_path, agent):
    ana, ben = token("ana"), token("ben")
    user = visit()
    sign_in(user, ana)
    user.ask(ACNE)
    tokens = tmp_path / "tokens"
    tokens.write_text(tokens.read_text().splitlines()[1])
    user.send("and in pregnancy?")
    expect(user.page.get_by_label("Token")).to_be_visible()
    expect(user.page.locator(".answer")).to_be_hidden()
    sign_in(user, ben)
    expect(user.page.locator("#about")).to_contain_text("ben")
    expect(user.page.locator("body")).not_to_contain_text(re.compile("first-line|in pregnancy"))
    expect(user.question).to_have_value("")
    assert [(t.id[:4], t.turns) for t in agent.threads.list()] == [("ana:", 1)]


def test_a_conversation_deleted_while_it_runs_leaves_nothing(visit, samples, monkeypatch):
    released = threading.Event()
    with OpenAIServer(lambda seen: released.wait(90) and Refuse()) as provider:
        user = visit(model=provider.use(monkeypatch))
        user.send(ACNE)
        eventually(lambda: provider.requests)
        user.go("New conversation")
        user.page.get_by_role("button", name="Delete: What").click()
        user.button("Delete").click()
        expect(user.page.get_by_text("will be listed here")).to_be_visible()
        released.set()
        user.page.wait_for_timeout(1500)
        eventually(lambda: not checkpoints(samples))


def test_expiry_finds_checkpoints_that_no_conversation_owns(agent, samples):
    agent.graph.invoke({"messages": [("user", ACNE)]}, {"configurable": {"thread_id": "lost"}})
    agent.threads.expire(timedelta(days=1))
    assert checkpoints(samples)
    agent.threads.expire(timedelta(0))
    assert not checkpoints(samples)


def test_without_tokens_nobody_sees_what_a_tokens_user_asked(visit, agent, client):
    agent.ask(ACNE, thread="ana:1")
    user = visit("#ask/ana:1")
    expect(user.page.get_by_role("alert")).to_contain_text("no such conversation")
    expect(user.page.get_by_text("will be listed here")).to_be_visible()
    assert client.delete("/api/threads/ana:1").status_code == 404
    assert client.ask("What treats eczema?", thread="ana:1")["answer"]["thread"] == "ana:1"
    assert [(t["id"], t["turns"]) for t in client.get("/api/threads").json()] == [("ana:1", 1)]


def test_replacing_names_what_goes_and_keeps_its_corrections(visit, samples):
    user = visit("#library")
    user.upload("gout.md", GOUT)
    samples.correct("gout.md", title="Ward gout protocol", year=2021, superseded=True)
    line = user.upload("gout.md", GOUT + b"\nAvoid aspirin.\n")
    expect(line).to_contain_text("“Ward gout protocol” (2021)")
    user.button("Replace").click()
    expect(line).to_contain_text("Replaced: Ward gout protocol")
    (gout,) = (d for d in samples.documents() if d.document == "gout.md")
    assert (gout.year, gout.edition) == (2021, "superseded")


def test_the_chosen_sources_and_mode_outlast_a_reload(visit):
    user = visit()
    user.button("All sources").click()
    user.page.get_by_label(re.compile("^Acne")).check()
    user.button("Done").click()
    user.page.get_by_label("Depth of search").select_option("slow")
    user.ask(ACNE)
    user.page.reload()
    expect(user.page.locator(".answer")).to_have_count(1)
    with user.page.expect_request("**/api/ask") as sent:
        user.ask("What is the dose of metformin?")
    asked = sent.value.post_data_json
    assert (asked["mode"], asked["documents"]) == ("slow", ["acne.pdf"])


def test_a_double_click_asks_and_a_late_stop_shows_the_answer_on_record(visit):
    user = visit()
    user.question.fill(ACNE)
    routes = held(user, "**/api/ask")
    user.button("Ask").dblclick()
    user.page.wait_for_timeout(800)
    expect(user.button("Stop")).to_be_visible()
    routes[0].fetch()  # the server finishes, and the page hears nothing
    user.button("Stop").click()
    expect(user.page.locator(".answer")).to_contain_text("adapalene")
    expect(user.page.get_by_role("alert")).to_have_count(0)
    routes[0].abort()


def test_a_save_under_way_cannot_be_cancelled_and_a_year_can_be_cleared(visit, samples):
    user = visit("#library")
    page = user.page
    page.get_by_role("button", name="Edit Acne").click()
    page.get_by_label("Title", exact=True).fill("   ")
    user.button("Save").click()
    expect(page.get_by_role("alert")).to_contain_text("A title cannot be blank")
    page.get_by_label("Title", exact=True).fill("Spots")
    page.get_by_label("Year", exact=True).fill("")
    routes = held(user, "**/api/documents?*")
    user.button("Save").click()
    expect(user.button("Cancel")).to_be_disabled()
    page.keyboard.press("Escape")
    page.wait_for_timeout(200)
    routes[0].continue_()
    expect(user.button("Spots")).to_be_visible()
    assert samples.documents()[0].year is None


def test_on_a_phone_back_closes_the_page_and_nothing_is_covered_or_tiny(visit):
    user = visit(**PHONE, permissions=["clipboard-read", "clipboard-write"])
    answer = user.ask(ACNE)
    address = user.page.url
    mark = answer.locator("button.mark").first
    assert min(mark.bounding_box()["width"], mark.bounding_box()["height"]) >= 44
    mark.tap()
    user.button("Next page").tap()
    user.page.go_back()
    expect(user.viewer).to_be_hidden()
    assert user.page.url == address
    user.button("Copy with references").tap()
    expect(user.button("Copied")).to_be_visible()
    expect(user.page.locator("#toast")).to_be_empty()


def test_among_many_conversations_the_question_is_near_and_one_can_be_found(visit, agent):
    for number in range(50):
        agent.threads.begin(str(number), f"Question {number}")
    agent.ask(ACNE)
    user = visit("#ask/3")
    expect(user.page.locator("#thread-list a")).to_have_count(50)
    user.button("Skip to the question").press("Enter")
    expect(user.question).to_be_focused()
    user.page.get_by_role("link", name="Library").focus()
    for _ in range(3):
        user.page.keyboard.press("Tab")
        if user.question.evaluate("box => box === document.activeElement"):
            break
    expect(user.question).to_be_focused()
    user.page.get_by_label("Search conversations").fill("ADAPALENE")
    expect(user.page.locator("#thread-list a span")).to_have_text([ACNE])


def test_the_trace_is_in_plain_words_and_marks_a_kept_passage(visit):
    user = visit()
    user.page.get_by_label("Depth of search").select_option("slow")
    answer = user.ask("What treatment is recommended in chronic kidney disease?")
    user.button("How this was found").click()
    expect(answer.locator(".trace")).to_contain_text("What treats chronic kidney disease?")
    jargon = re.compile(r"[a-z]_[a-z]|, \?\)|slow path|\bHop\b|#\d")
    expect(answer.locator(".trace")).not_to_contain_text(jargon)
    expect(answer.locator(".trace")).not_to_contain_text("Planned")
    answer.locator(".kept button").first.click()
    expect(user.viewer.locator(".paper mark").first).to_be_visible()


def test_a_quote_and_a_page_have_addresses(visit, samples):
    user = visit(permissions=["clipboard-read", "clipboard-write"])
    user.ask(ACNE).locator(".sentence").first.click()
    quote = user.viewer.locator("blockquote p").inner_text()
    user.button("Copy link").click()
    link = user.page.evaluate("navigator.clipboard.readText()")
    user.page.goto("about:blank")
    user.page.goto(link)
    expect(user.viewer.locator("blockquote p")).to_have_text(quote)
    expect(user.viewer.locator(".paper mark").first).to_be_in_viewport()
    user.button("Next page").click()
    page = user.page.get_by_label("Page", exact=True).input_value()
    user.page.reload()
    expect(user.page.get_by_label("Page", exact=True)).to_have_value(page)

    samples.correct("acne.pdf", title="Spots")
    user.page.goto(link)
    expect(user.page.get_by_text("the quote cannot be marked")).to_be_visible()
    expect(user.viewer.locator(".paper")).to_be_visible()
    expect(user.viewer.locator(".paper mark")).to_have_count(0)


def test_a_superseded_edition_replaces_nothing_and_a_removed_documents_fact_is_gone(visit, samples):
    for name, year in (("acne.pdf", 2020), ("eczema.pdf", 2024)):
        samples.correct(name, title="Skin care in adults", year=year)
    samples.reject_fact(samples.facts("metformin", "dose")[0].id)
    user = visit("#library")
    expect(user.page.get_by_text("Replaced by")).to_have_count(1)
    samples.correct("eczema.pdf", superseded=True)
    samples.remove("type_2_diabetes.pdf", "chronic_kidney_disease.pdf")
    user.page.reload()
    expect(user.page.locator("#documents li")).to_have_count(3)
    expect(user.page.get_by_text("Replaced by")).to_have_count(0)
    with user.page.expect_response("**/api/rejections") as listed:
        user.go("Graph")
    assert listed.value.json() == []


def test_an_upload_can_be_cancelled_and_many_leave_the_list_in_view(visit, samples, monkeypatch):
    reading, go_on, ingest = threading.Event(), threading.Event(), Library.ingest

    def slowly(*arguments, **options):
        reading.set()
        go_on.wait(60)
        try:
            return ingest(*arguments, **options)
        finally:
            reading.clear()

    monkeypatch.setattr(Library, "ingest", slowly)
    user = visit("#library")
    files = [{"name": f"{n}.md", "mimeType": "text/plain", "buffer": GOUT} for n in range(25)]
    expect(user.button("Choose files")).to_be_visible()
    user.page.locator("#files").set_input_files(files)
    assert reading.wait(60)
    expect(user.page.locator("#documents li").first).to_be_in_viewport()
    user.button("Cancel all").click()
    expect(user.page.locator("#uploads-summary")).to_have_text("25 not added")
    user.page.wait_for_timeout(500)
    go_on.set()
    eventually(lambda: not reading.is_set())
    assert len(samples.documents()) == 5


def test_a_starter_question_is_answered_and_a_wrong_answer_can_be_checked(visit, samples, tmp_path):
    user = visit()
    expect(user.page.get_by_text("No language model is connected")).to_contain_text("--model")
    starter = user.page.get_by_role("group", name="Questions to try").get_by_role("button").nth(1)
    question = starter.inner_text()
    starter.click()
    expect(user.page.locator(".answer button.mark").first).to_be_visible()
    user.button("This answer is wrong").click()
    user.page.get_by_label("A few words").fill("7 mg")
    assert user.barriers() == []
    user.button("Report it").click()
    expect(user.page.get_by_text("Reported.")).to_be_visible()

    command = ["eval", "reported", "--library", str(samples.store.folder)]
    (case,) = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)[0]["cases"]
    assert case["question"] == question and "7 mg" in case["faults"][0]
    with Agent(samples) as agent:
        agent.threads.expire(timedelta(0))
        assert agent.threads.complaints() == []
