"""ask --file, recommendations, compare, changes, and the files that --out writes."""

import base64
import csv
import io
import json
import signal
import subprocess
import sys

import openpyxl
import pytest
from lxml import html
from PIL import Image
from typer.testing import CliRunner

from guidegraph.cli.main import app
from guidegraph.kg.errors import GuidegraphError
from guidegraph.reports import extracts
from support.editions import NEWER, OLDER, OTHER, write_editions
from support.providers import NoQuota, OpenAIServer
from support.servers import eventually

METFORMIN = "At what eGFR is metformin contraindicated?"
GLICLAZIDE = "What is the starting dose of gliclazide?"


@pytest.fixture
def run(samples_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GUIDEGRAPH_LIBRARY", str(samples_folder))
    monkeypatch.setattr("guidegraph.cli.common.out.width", 200)
    return lambda *arguments: CliRunner().invoke(app, arguments, catch_exceptions=False)


def rows_of(path):
    if path.suffix == ".xlsx":
        heading, *rows = openpyxl.load_workbook(path).active.values
        return [dict(zip(heading, row, strict=True)) for row in rows]
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_each_row_is_answered_alone_and_a_bad_one_stops_no_other(run, tmp_path, name):
    rows = [f"1,{'x' * 9000},", f"2,{METFORMIN},=30", "3,,", "4,In CKD, what dose?,none"]
    (tmp_path / "in.csv").write_text("\n".join(["id,Question,answer", *rows]))

    result = run("ask", "--file", "in.csv", "--out", name)

    found = rows_of(tmp_path / name)
    assert [row["status"] for row in found] == ["error", "answered", "skipped", "error"]
    assert found[1]["answer"].lstrip("'") == "=30" and "below 30" in found[1]["answer (guidegraph)"]
    assert "chronic_kidney_disease.pdf p. 1" in found[1]["pages"]
    assert found[1]["sources"].startswith("[1] ")
    assert result.exit_code == 1 and "row 2: The question is longer" in result.stderr
    assert json.loads(run("threads", "--json").stdout) == []
    again = json.loads(run("ask", "--file", "in.csv", "--out", name, "--json").stdout)
    assert (again["kept"], again["earlier_copy"], rows_of(tmp_path / name)) == (1, None, found)


def test_a_killed_run_goes_on_where_it_was(run, tmp_path):
    (tmp_path / "in.txt").write_text(f"{METFORMIN}\n{GLICLAZIDE}\n" * 4)
    arguments, output = ("ask", "--file", "in.txt", "--out", "out.csv"), tmp_path / "out.csv"
    with subprocess.Popen([sys.executable, "-Pm", "guidegraph", *arguments]) as process:
        eventually(lambda: output.exists() and rows_of(output)[0]["status"])
        process.send_signal(signal.SIGKILL)

    report = json.loads(run(*arguments, "--json").stdout)

    assert 0 < report["kept"] < 8 and all(row["answer"] for row in rows_of(output))
    assert json.loads(run("threads", "--json").stdout) == []
    assert {path.name for path in tmp_path.glob("*out*")} == {"out.csv"}


def test_a_model_that_keeps_failing_stops_the_run_and_its_rows_are_asked_again(
    run, tmp_path, monkeypatch
):
    (tmp_path / "in.txt").write_text(f"{METFORMIN}\n" * 4)
    arguments = ("ask", "--file", "in.txt", "--out", "out.csv")
    with OpenAIServer(lambda _: NoQuota()) as server, pytest.raises(GuidegraphError, match="go on"):
        run(*arguments, "--model", server.use(monkeypatch))
    assert [row["status"] for row in rows_of(tmp_path / "out.csv")] == ["error"] * 3 + [""]

    assert "4 answered" in run(*arguments).stdout


def test_neither_the_questions_nor_earlier_answers_are_lost(run, tmp_path):
    questions, output = tmp_path / "in.csv", tmp_path / "out.csv"
    questions.write_text(f"question\n{METFORMIN}\n")
    (tmp_path / "link.csv").symlink_to(questions)
    with pytest.raises(GuidegraphError, match="is the file of questions"):
        run("ask", "--file", "in.csv", "--out", "link.csv")
    run("ask", "--file", "in.csv", "--out", "out.csv")
    earlier = output.read_bytes()

    questions.write_text(f"question\n{GLICLAZIDE}\n")
    result = run("ask", "--file", "in.csv", "--out", "out.csv")

    assert (tmp_path / "out.earlier-1.csv").read_bytes() == earlier
    assert "out.earlier-1.csv" in result.stderr and "40 mg" in rows_of(output)[0]["answer"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ask", "--file", "in.txt"], "Add --out"),
        (["ask", "--file", "in.txt", "--out", "a.html"], ".csv or .xlsx"),
        (["ask", "--file", "in.txt", "--out", "a.csv", "--document", "none"], "no document named"),
        (["ask", METFORMIN, "--out", "a.csv"], "End its name with .html"),
        (["compare", "acne", "--out", "nowhere/a.csv"], "no folder nowhere"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(run, tmp_path, arguments, cause):
    (tmp_path / "in.txt").write_text(METFORMIN)
    with pytest.raises(GuidegraphError, match=cause):
        run(*arguments)
    assert list(tmp_path.glob("a.*")) == []


def record(path):
    page = html.fromstring(path.read_text())
    assert (
        page.xpath("//script | //link | //*[@href] | //*[not(starts-with(@src, 'data:'))]/@src")
        == []
    )
    return page


def test_a_record_of_an_answer_has_its_date_editions_and_highlighted_extracts(run, tmp_path):
    run("ask", f"{METFORMIN} <script>x</script>", "--out", "answer.html")

    page = record(tmp_path / "answer.html")
    assert page.findtext(".//h1").endswith("<script>x</script>") and page.xpath("//time/@datetime")
    assert "2025" in page.find_class("editions")[0].text_content()
    picture = Image.open(io.BytesIO(base64.b64decode(page.xpath("//img/@src")[0].split(",")[1])))
    colours = [colour for _, colour in picture.convert("RGB").getcolors()]
    assert picture.height < picture.width and any(r > 240 > 130 > b for r, _, b in colours)


def test_a_record_says_when_it_leaves_pictures_out(run, tmp_path, monkeypatch):
    monkeypatch.setattr(extracts, "MAX_PICTURES", 1)
    run("review", "78F, asthma, eGFR 28, on metformin, timolol, zorblaxin", "--out", "review.html")

    page = record(tmp_path / "review.html")
    assert len(page.xpath("//img")) == 1
    for words in ("metformin and eGFR 28", "as text only", "Not checked", "does not mean"):
        assert words in page.text_content()


def test_listing_comparing_and_changes(run, tmp_path):
    folder = write_editions(tmp_path / "gout")
    run("ingest", str(folder / OLDER), str(folder / OTHER))
    assert f"{NEWER}: " in run("ingest", str(folder / NEWER)).stdout

    listed = json.loads(
        run("recommendations", "--document", NEWER, "--number", "1.1.1", "--json").stdout
    )
    assert [said["number"] for said in listed] == ["1.1.1"]
    assert "No recommendation was found" in run("recommendations", "--number", "9.9.9").stdout

    table = run("compare", "allopurinol starting dose").stdout
    assert all(words in table for words in ("│", "«50", "Silent"))
    run("compare", "allopurinol starting dose", "--out", "compared.xlsx")
    assert {row["says"] for row in rows_of(tmp_path / "compared.xlsx")} >= {
        "recommendation",
        "silent",
    }
    run("compare", "allopurinol starting dose", "--out", "compared.html")
    assert "Silent" in record(tmp_path / "compared.html").text_content()

    assert "Changed: dose" in run("changes", OLDER, NEWER).stdout
    assert (
        "Nothing changed on this topic"
        in run("changes", OLDER, NEWER, "--topic", "colchicine").stdout
    )
    run("changes", OLDER, NEWER, "--out", "changes.csv")
    first = rows_of(tmp_path / "changes.csv")[0]
    assert "100" in first["before differing words"] and "50" in first["after differing words"]
    run("changes", OLDER, NEWER, "--out", "changes.html")
    page = record(tmp_path / "changes.html")
    assert "50" in page.xpath("string(//*[@class='after']//mark)")
    assert "<b>written</b>" in page.text_content()
