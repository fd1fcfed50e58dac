"""The page when text is hostile, or something fails."""

import threading

import pytest
from playwright.sync_api import expect

from support.providers import Fail, OpenAIServer, Refuse
from support.servers import eventually

ACNE = "What is the first-line treatment for mild to moderate acne?"
HOSTILE = '<img src=x onerror="window.ran=1"> [x](javascript:window.ran=1) **[1]**'
GOUT = b"# Gout\n\nOffer colchicine for a flare of gout.\n"


def test_markup_in_a_document_a_name_or_a_question_stays_text(visit, samples, tmp_path):
    sentence = f"Offer colchicine {HOSTILE} for a flare of gout."
    filler = "".join(f"<p>The clinic keeps record {n} for a year.</p>" for n in range(60))
    escaped = sentence.replace("<", "&lt;")
    html = (
        f"<h1>Gout</h1><p>Gout is caused by hyperuricaemia.</p>{filler}"
        f"<h2>Flares</h2><p>{escaped}</p><script>window.ran=1</script>"
    )
    file = tmp_path / "<img src=x onerror=window.ran=1>#&?.html"
    file.write_text(html)
    assert samples.ingest(file).added == [file.name]
    samples.correct(file.name, title=f"Gout {HOSTILE}", publisher=HOSTILE)

    user = visit()
    page = user.page
    question = "What should I offer for a flare of gout? <img src=x>"
    answer = user.ask(question)
    expect(page.get_by_role("heading", name=question)).to_be_visible()
    expect(answer.locator(".sentence").first).to_have_text(sentence)
    expect(answer.locator("button.mark")).to_have_count(answer.locator(".references li").count())
    user.button("How this was found").click()
    answer.locator(".sentence").first.click()
    expect(user.viewer.locator("mark")).to_have_text(sentence)
    expect(user.viewer.locator("mark")).to_be_in_viewport(ratio=1)
    expect(user.button("Next page")).to_be_hidden()
    with page.expect_download() as download:
        user.button("Original").click()
    assert download.value.path().read_text() == html

    user.go("Graph")
    user.explore("gout")
    expect(page.locator("#facts")).to_contain_text(HOSTILE)
    user.go("Library")
    expect(page.locator("#documents")).to_contain_text(file.name)
    expect(user.upload("<img src=x>.exe", b"x")).to_contain_text("<img src=x>.exe")
    expect(page.locator("main img, #viewer img, a[href^=javascript]")).to_have_count(0)
    assert page.evaluate("window.ran") is None
    assert len(user.context.pages) == 1
    assert [error for error in user.errors if "415" not in error] == []


def test_the_same_words_under_two_headings_are_marked_under_the_right_one(visit):
    text = "Adults\nGive 5 mg.\nChildren\nCheck:\n• weight\n• height\nGive 5 mg."
    find = "async given => (await import('/static/js/quote.js')).findQuote(...given)"
    page = visit().page

    def marked(*given):
        return [(start, text[start:end]) for start, end in page.evaluate(find, [text, *given])]

    assert marked("Give  5 mg.", "Doses › Children") == [(text.rindex("Give"), "Give 5 mg.")]
    assert marked("Give 5 mg.", "Adults") == [(text.index("Give"), "Give 5 mg.")]
    assert [words for _, words in marked("Check:\n• height", "Children")] == ["Check:", "height"]
    assert marked("Give 50 mg.", "Children") == []


def cut_short(route):
    lines = route.fetch().body().splitlines(keepends=True)
    route.fulfill(body=b"".join(lines[:-1]) + lines[-1][:50])


@pytest.mark.parametrize(
    ("mishap", "reason"),
    [
        (lambda route: route.abort(), "cannot be reached"),
        (cut_short, "connection to the server was lost"),
        (lambda route: route.fulfill(status=504, body="<h1>Gateway</h1>"), "answered 504"),
    ],
    ids=["unreachable", "cut short", "proxy"],
)
def test_a_lost_connection_keeps_the_question(visit, mishap, reason):
    user = visit()
    user.page.route("**/api/ask", mishap, times=1)
    user.send(ACNE)
    expect(user.page.get_by_role("alert")).to_contain_text(reason)
    expect(user.question).to_have_value(ACNE)
    user.button("Try again").click()
    expect(user.page.locator(".answer")).to_contain_text("adapalene")
    expect(user.page.locator(".turn")).to_have_count(1)
    expect(user.question).to_have_value("")


def test_a_model_that_refuses_its_key_is_reported_and_the_question_kept(visit, monkeypatch):
    with OpenAIServer(Fail(401, "Incorrect API key provided.")) as provider:
        user = visit(model=provider.use(monkeypatch))
        user.send(ACNE)
        expect(user.page.get_by_role("alert")).to_contain_text("key")
        expect(user.question).to_have_value(ACNE)
        assert user.barriers() == []


def test_emergency_advice_shows_while_the_model_hangs_and_outlasts_its_error(visit, monkeypatch):
    released = threading.Event()
    with OpenAIServer(lambda seen: released.wait(90) and Fail(401, "Bad key.")) as provider:
        monkeypatch.setenv("GUIDEGRAPH_EMERGENCY_SECONDS", "90")
        user = visit(model=provider.use(monkeypatch))
        user.send("My dad has crushing chest pain and cannot breathe")
        expect(user.page.locator(".emergency")).to_contain_text("emergency number")
        released.set()
        expect(user.page.get_by_text("did not accept the key")).to_be_visible()
        expect(user.page.locator(".emergency")).to_be_visible()


def test_a_stopped_question_is_kept_and_a_useless_model_gives_way_to_quotes(visit, monkeypatch):
    released = threading.Event()
    with OpenAIServer(lambda seen: released.wait(90) and Refuse()) as provider:
        user = visit(model=provider.use(monkeypatch))
        page = user.page
        user.send(ACNE)
        expect(page.get_by_label("Steps so far")).to_be_visible()
        eventually(lambda: provider.requests)
        user.button("Stop").click()
        expect(page.get_by_role("alert")).to_contain_text("You stopped")
        expect(page.get_by_role("link", name=ACNE)).to_be_visible()
        released.set()

        user.button("Try again").click()
        expect(page.locator(".answer")).to_contain_text("adapalene")
        expect(page.locator(".answer .notice")).to_contain_text(["fell back"])


def test_each_refused_upload_says_why(visit, samples, monkeypatch):
    monkeypatch.setenv("GUIDEGRAPH_MAX_UPLOAD_MB", "1")
    user = visit("#library")
    expect(user.upload("big.txt", b"x" * 1_000_001)).to_contain_text("limit of 1 MB")
    expect(user.upload("notes.exe", b"x")).to_contain_text("not supported")
    expect(user.upload("empty.pdf", b"")).to_contain_text("Not added. The file is empty.")
    user.page.route("**/api/documents?*", lambda route: route.abort(), times=1)
    line = user.upload("gout.md", GOUT)
    expect(line).to_contain_text("cannot be reached")
    user.button("Try again").click()
    expect(line).to_contain_text("Added: Gout")

    newer = GOUT + b"\nAvoid aspirin.\n"
    line = user.upload("gout.md", newer)
    expect(line).to_contain_text("already has this name")
    assert user.barriers() == []
    assert samples.original("gout.md") == GOUT
    user.button("Replace").click()
    expect(line).to_contain_text("Replaced: Gout")
    assert samples.original("gout.md") == newer


def test_a_file_dropped_on_any_view_is_added(visit, samples):
    user = visit()
    expect(user.question).to_be_visible()
    dragged = user.page.evaluate_handle(
        """text => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], "gout.md"));
            return transfer;
        }""",
        GOUT.decode(),
    )
    user.page.dispatch_event("main", "drop", {"dataTransfer": dragged})
    expect(user.page.get_by_role("button", name="Gout", exact=True)).to_be_visible()
    assert samples.original("gout.md") == GOUT


def test_the_page_of_a_removed_document_says_so(visit, samples):
    user = visit()
    answer = user.ask(ACNE)
    samples.remove("acne.pdf")
    answer.locator(".sentence").first.click()
    expect(user.viewer.get_by_role("alert")).to_contain_text("may have been removed")
    expect(user.viewer.locator("blockquote")).not_to_be_empty()
