"""The page as people use it."""

import re

import pytest
from playwright.sync_api import expect

from guidegraph import Agent
from guidegraph.graph.answer import Answer
from support.browser import PHONE, Visitor
from support.servers import Serve
from support.system import SAMPLES

ACNE = "What is the first-line treatment for mild to moderate acne?"


def test_from_an_empty_library_to_an_answer_and_back(browser, tmp_path):
    with Serve(tmp_path / "library", tmp_path / "server") as server:
        user = Visitor(browser, server.url)
        page = user.page
        expect(page.get_by_role("heading", name="Your library is empty")).to_be_visible()
        assert user.barriers() == []

        user.go("Add guidelines")
        original = (SAMPLES / "type_2_diabetes.pdf").read_bytes()
        expect(user.upload("diabetes.pdf", original)).to_contain_text("Added: Type 2 diabetes")
        expect(page.locator("#documents li")).to_have_count(1)
        assert user.barriers() == []

        user.go("Ask")
        answer = user.ask("What is the starting dose of metformin?")
        answer.get_by_role("cell", name="500 mg").first.click()
        expect(user.viewer.locator("blockquote")).to_contain_text("500")
        expect(user.viewer.locator(".paper mark").first).to_be_in_viewport(ratio=1)
        expect(answer).to_be_in_viewport()
        user.button("How this was found").click()
        expect(answer.locator(".kept").first).to_contain_text("Type 2 diabetes")
        expect(answer.locator(".rejected").first).to_contain_text("Rejected")
        assert user.barriers() == []

        follow_up = user.ask("When is it contraindicated?")
        expect(follow_up).to_contain_text(re.compile("Understood as:.*metformin", re.IGNORECASE))
        page.reload()
        expect(page.locator(".answer")).to_have_count(2)

        user.go("Graph")
        user.explore("metformin")
        page.get_by_label("Kind of fact").select_option("drug_treatment")
        expect(page.locator("#facts h3")).to_have_text(["drug treatment"])
        canvas = page.locator("canvas")
        size = canvas.bounding_box()
        canvas.click(position={"x": size["width"] * 0.6, "y": size["height"] / 2})  # on the line
        expect(user.viewer.locator(".fact")).to_contain_text("is treated with metformin")
        expect(user.viewer.locator(".paper mark").first).to_be_in_viewport()
        assert user.barriers() == []

        listed = page.locator("#facts li").count()
        user.button("Reject fact").click()
        user.button("Reject").click()
        expect(page.locator("#facts li")).to_have_count(listed - 1)  # other conditions are spared
        page.get_by_text("1 rejected fact").click()
        page.get_by_role("button", name="Restore").click()
        expect(page.locator("#facts li")).to_have_count(listed)
        user.button("Explore type 2 diabetes").first.click()
        expect(page.locator("#entity-name")).to_have_text("type 2 diabetes")

        user.go("Library")
        page.get_by_role("button", name="Remove Type 2 diabetes").click()
        assert user.barriers() == []
        user.button("Remove").click()
        expect(page.get_by_text("It is empty.")).to_be_visible()
        assert server.http.get("/api/documents").json() == []

        assert user.errors == []
        assert all(url.removeprefix("blob:").startswith(server.url) for url in user.addresses)
        assert not any(re.search("metformin|dose", url) for url in [*user.addresses, page.url])


def test_on_a_phone_in_the_dark(visit):
    user = visit(**PHONE, color_scheme="dark")
    user.ask(ACNE).locator(".sentence").first.tap()
    expect(user.viewer.locator(".paper mark").first).to_be_in_viewport(ratio=1)
    assert user.viewer.bounding_box()["width"] == PHONE["viewport"]["width"]
    assert user.barriers() == []
    user.button("Close the page").tap()
    assert user.barriers() == []

    user.go("New conversation")
    user.button("Earlier conversations").tap()
    user.page.get_by_role("link", name=ACNE).tap()
    expect(user.page.locator(".answer")).to_contain_text("adapalene")
    user.go("Graph")
    user.explore("acne")
    assert user.barriers() == []
    user.go("Library")
    assert user.barriers() == []
    assert user.errors == []


def test_by_keyboard_alone(visit):
    user = visit(permissions=["clipboard-read", "clipboard-write"])
    page, keys = user.page, user.page.keyboard
    expect(user.question).to_be_focused()
    keys.type(f"{ACNE}\n")
    mark = page.locator("button.mark").first
    expect(mark).to_be_visible()
    for _ in range(20):
        if not mark.evaluate("mark => mark === document.activeElement"):
            keys.press("Shift+Tab")
    keys.press("Enter")
    expect(user.viewer.get_by_role("img", name="Page 1 of")).to_be_visible()
    keys.press("ArrowRight")
    expect(user.viewer.get_by_role("img", name="Page 2 of")).to_be_visible()
    expect(user.viewer.locator("mark")).to_have_count(0)
    with user.context.expect_page() as opened:
        user.button("Original").press("Enter")
    expect(opened.value).to_have_url(re.compile("^blob:.*#page=2$"))
    opened.value.close()
    user.button("Back to quote").press("Enter")
    user.button("Text").press("Enter")
    expect(user.viewer.locator(".page-text mark")).to_contain_text("adapalene")
    keys.press("Escape")
    expect(user.viewer).to_be_hidden()
    expect(mark).to_be_focused()

    user.button("Copy with references").press("Enter")
    expect(page.get_by_text("Copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert "adapalene" in copied
    assert re.search(r"^\[1\] Acne vulgaris.*page 1$", copied, re.MULTILINE)


def test_choosing_sources_and_correcting_a_document(visit, samples):
    user = visit("#library")
    page = user.page
    page.get_by_role("button", name="Edit Acne").click()
    page.get_by_label("Title", exact=True).fill("Spots")
    page.get_by_label("Year", exact=True).fill("2011")
    page.get_by_label("Superseded").check()
    user.button("Save").click()
    expect(page.locator("#documents li", has_text="Spots")).to_contain_text("Superseded")
    expect(user.button("Edit Spots")).to_be_focused()
    assert (samples.documents()[0].title, samples.documents()[0].year) == ("Spots", 2011)

    user.go("Ask")
    user.button("All sources").click()
    page.get_by_role("checkbox", name="Spots").check()
    assert user.barriers() == []
    user.button("Done").click()
    answer = user.ask(ACNE)
    expect(user.button("Only 1 source")).to_be_visible()
    expect(answer.locator(".notice.warning")).to_contain_text("cites an older edition")
    answer.locator(".references button").first.click()
    expect(user.viewer.locator(".notice.warning")).to_contain_text("Superseded")


@pytest.mark.parametrize("color_scheme", ["light", "dark"])
def test_every_kind_of_answer_says_what_it_is(visit, samples, color_scheme):
    with Agent(samples) as agent:
        urgent = agent.ask("My father has crushing chest pain right now. What do I do?")
        unknown = Answer(question="Is it safe?", status="not_found", route="fast", text="No word.")
        unknown.missing = [unknown.question]
        partial = agent.ask(ACNE)
        partial.status, partial.confidence, partial.background = "partial", None, "Acne is common."
        partial.text += "\n\n**From the model:** Acne is common."
        for answer in (urgent, unknown, partial):
            agent.threads.begin("t", answer.question)
            agent.threads.finish("t", answer, answer.question)
        agent.threads.begin("t", "And in pregnancy?")

    user = visit("#ask/t", color_scheme=color_scheme)
    urgent, unknown, partial, interrupted = (user.page.locator(".turn").nth(n) for n in range(4))
    expect(urgent.locator(".answer > :first-child")).to_contain_text("emergency number")
    expect(unknown.locator(".status")).to_have_text("Not found in your library")
    expect(unknown.locator(".sentence")).to_have_count(0)
    expect(partial.locator(".status")).to_have_text("Only partly answered")
    expect(partial.locator(".background")).to_contain_text("Acne is common.")
    expect(interrupted.get_by_role("button", name="Ask again")).to_be_visible()
    assert user.barriers() == []

    listed = user.page.locator("#thread-list li")
    expect(listed).to_have_count(3)
    listed.filter(has_text="4 questions").get_by_role("button", name="Delete").click()
    user.button("Delete").click()
    expect(listed).to_have_count(2)
    expect(user.page.locator(".turn")).to_have_count(0)


def test_the_three_states_differ_and_the_closest_sources_open(visit):
    user = visit()
    sure = user.ask("What is the maximum dose of metformin with an eGFR of 38?")
    expect(sure.locator(".status")).to_have_text("Answered from your library")
    expect(sure.locator(".patient")).to_contain_text("eGFR 38")

    user.go("New conversation")
    near = user.ask("At what eGFR is metformin contraindicated with zorblatin?")
    expect(near.locator(".status")).to_have_text("Closest passages")
    expect(near).to_contain_text("I do not know ‘zorblatin’")

    user.go("New conversation")
    none = user.ask("How is pulmonary embolism treated?")
    expect(none.locator(".status")).to_have_text("Not found in your library")
    none.locator(".references button").first.click()
    expect(user.viewer.locator(".paper mark").first).to_be_visible()
    assert user.barriers() == [] and user.errors == []


def test_a_token_is_asked_for_and_a_reader_sees_no_editing(visit, token):
    secret = token("ann")
    user = visit()
    page = user.page
    page.get_by_label("Token").fill("wrong")
    user.button("Sign in").click()
    expect(page.get_by_role("alert")).to_contain_text("not accepted")
    page.keyboard.press("Escape")
    page.get_by_label("Token").fill(secret)
    assert user.barriers() == []
    user.button("Sign in").click()

    user.ask(ACNE).locator(".sentence").first.click()
    expect(user.viewer.locator(".paper img")).to_be_visible()
    user.go("Graph")
    user.explore("acne")
    page.locator(".statement").first.click()
    expect(user.viewer.locator(".fact")).to_be_visible()
    expect(user.button("Reject fact")).to_have_count(0)
    user.go("Library")
    expect(page.locator("#documents li")).to_have_count(5)
    expect(page.get_by_role("button", name=re.compile("^(Edit|Remove|Choose)"))).to_have_count(0)
    assert not any(secret in url for url in user.addresses)

    user.button("Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()
    expect(page.get_by_text(ACNE)).to_have_count(0)
