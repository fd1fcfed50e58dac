"""Recommendations, spreadsheets of questions and records, on the page and through its routes."""

import json
from pathlib import Path

import openpyxl
from playwright.sync_api import expect

from support.browser import PHONE
from support.editions import NEWER, OLDER, OTHER, write_editions
from support.servers import bearer

METFORMIN = "At what eGFR is metformin contraindicated?"


def saved(user, label):
    with user.page.expect_download() as download:
        user.button(label).click()
    return Path(download.value.path())


def test_listing_comparing_and_changes_on_a_phone(visit, samples, tmp_path):
    folder = write_editions(tmp_path / "gout")
    many = (f"2.1.{n} Offer review number {n} to adults with rosacea." for n in range(1, 61))
    (folder / "many.md").write_text("# Rosacea\n\n## Recommendations\n\n" + "\n\n".join(many))
    samples.ingest(folder / OLDER, folder / OTHER, folder / "many.md")
    user = visit("#library", **PHONE)
    page = user.page
    expect(user.upload(NEWER, (folder / NEWER).read_bytes())).to_contain_text("1 added")

    user.go("Advice")
    user.button("List them").click()
    expect(page.locator("#recommendations-results li")).to_have_count(50)
    page.get_by_role("button", name="Show more").click()
    assert page.locator("#recommendations-results li").count() > 50

    user.go("Compare")
    page.get_by_label("Topic to compare").fill("allopurinol starting dose")
    user.button("Compare sources").click()
    expect(
        page.locator(".comparison tr", has_text="Southern").locator("mark").last
    ).to_contain_text("300")
    expect(page.locator("#compare-results .notice")).to_contain_text("Silent")
    assert user.barriers() == []
    assert "Southern Society" in saved(user, "Save CSV").read_text()

    user.go("Changes")
    user.button("Show changes").click()
    expect(page.locator(".change.changed mark")).to_contain_text(["100", "50"])
    expect(page.locator(".change.added")).to_contain_text("<b>written</b>")
    assert user.barriers() == []
    for link, dose in zip(page.locator(".changed .link").all(), ("100", "50"), strict=True):
        link.click()
        expect(user.viewer.locator(".page-text mark")).to_contain_text(f"{dose} mg")
        user.button("Close the page").click()
    assert "Editions used" in saved(user, "Save a record").read_text()
    page.get_by_label("Only on this topic").fill("colchicine")
    user.button("Show changes").click()
    expect(page.locator("#changes-results")).to_contain_text("Nothing changed on this topic")
    assert user.errors == []


def test_a_spreadsheet_is_answered_and_goes_on_after_the_connection_is_lost(visit, agent):
    user = visit()
    page = user.page
    user.go("Ask a spreadsheet of them")
    rows = ["ward;query", f"1;{'x' * 9000}", *(f"=A{n};{METFORMIN}" for n in range(4))]
    file = {"name": "audit.csv", "mimeType": "text/csv", "buffer": "\n".join(rows).encode("utf-16")}
    page.get_by_label("File of questions").set_input_files(file)
    user.button("Answer them").click()
    expect(page.get_by_role("alert")).to_contain_text("audit.csv: No column is headed 'question'")

    page.get_by_label("Column").fill("Query")
    page.route("**/sheet/row", lambda route: route.abort())
    user.button("Answer them").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.unroute("**/sheet/row")
    user.button("Continue").click()
    expect(page.locator("#sheet-summary")).to_have_text("5 of 5 rows done, 1 error")
    expect(user.button("Stop")).to_be_hidden()

    assert user.barriers() == []
    with saved(user, "Save XLSX").open("rb") as answers:
        heading, bad, good, *_ = openpyxl.load_workbook(answers).active.values
    assert heading == ("ward", "query", "status", "answer", "sources", "pages")
    assert (bad[2], good[0], good[2]) == ("error", "=A0", "answered")
    assert agent.threads.list() == []


def test_an_answer_and_a_review_are_saved_as_records(visit):
    user = visit()
    user.ask(METFORMIN)
    assert "data:image/png" in saved(user, "Save a record").read_text()
    user.go("Review")
    user.page.get_by_label("The patient and their medicines").fill("78F, eGFR 28, on metformin")
    user.button("Review").click()
    assert "metformin and eGFR 28" in saved(user, "Save a record").read_text()
    assert user.errors == []


def test_a_record_is_its_owners_and_says_that_its_source_has_gone(client, token, samples):
    own, other = bearer(token("ana")), bearer(token("ben"))
    reply = client.ask(METFORMIN, own)
    given = {"thread": reply["answer"]["thread"], "digest": reply["digest"]}
    samples.remove(*{cited["document"] for cited in reply["answer"]["citations"]})

    assert client.post("/api/ask/file", json=given, headers=other).status_code == 404
    record = client.post("/api/ask/file", json=given, headers=own)
    assert record.headers["content-disposition"].startswith("attachment")
    assert "removed from the library" in record.text and "<img" not in record.text


def test_too_many_rows_are_refused_and_what_is_shown_is_audited(client, tmp_path, monkeypatch):
    refused = client.post("/api/sheet", params={"name": "a.txt"}, content=b"Why?\n" * 501)
    assert refused.status_code == 400 and "more than 500 rows" in refused.text

    monkeypatch.setenv("GUIDEGRAPH_AUDIT_LOG", str(log := tmp_path / "audit"))
    asked = {
        "recommendations": {"documents": ["acne.pdf"]},
        "compare": {"topic": "isotretinoin"},
        "changes": {"older": "acne.pdf", "newer": "eczema.pdf"},
    }
    routes = {**asked, **{f"{name}/file?format=csv": body for name, body in asked.items()}}
    for route, body in {
        **routes,
        "sheet/row": {"question": "What is first-line for acne?"},
    }.items():
        log.write_text("")
        assert client.post(f"/api/{route}", json=body).status_code == 200
        assert "acne.pdf" in {
            source["document"] for source in json.loads(log.read_text())["sources"]
        }
