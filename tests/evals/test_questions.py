import json
import sys

import lxml.html
import pytest

from guidegraph import Agent, Library
from guidegraph.evals.baseline import Baseline
from guidegraph.evals.exam import ask
from guidegraph.evals.results import BASELINE
from guidegraph.evals.workspace import Workspace
from guidegraph.kg.errors import UsageError
from guidegraph.kg.text import word_count
from support.evals import DOSE, QUESTIONS, evaluate, printed, value, write_rows
from support.system import ROOT


def test_a_file_alone_is_marked_by_kind_with_its_failures(data, library):
    (result,) = evaluate(data / "exam/questions.jsonl", "--library", library, "--no-baseline")
    assert value(result, "answerable", "recall@5") == 1
    assert value(result, "answerable", "right") == 0.5
    assert (value(result, "· fact", "right"), value(result, "· trap", "right")) == (1, 0)
    assert value(result, "unanswerable", "refused") == 1
    (failure,) = result.failures
    assert (failure.id, failure.faults) == ("b", ["lacks '250 mg'"])
    assert failure.trace[0].node == "router"


def test_the_baseline_reads_pdf_pages_and_a_second_run_needs_no_model(
    samples_folder, tmp_path, monkeypatch
):
    places = [[{"document": "acne.pdf", "page": page} for page in (1, 2)]]
    follow_up = {"history": [DOSE], "question": "And how often?", "answer_terms": [["once daily"]]}
    file = write_rows(tmp_path / "set.jsonl", [{**follow_up, "hops": places}])
    (first,) = evaluate("questions", file, "--library", samples_folder)
    assert value(first, "answerable", "right", BASELINE) == 1
    assert value(first, "answerable", "median words", BASELINE) <= 250

    monkeypatch.delattr("guidegraph.evals.baseline.Baseline.models")
    (second,) = evaluate(file, "--library", samples_folder)
    assert second.rows == first.rows


def test_the_baseline_is_not_answered_from_a_changed_librarys_cache(data, tmp_path):
    folder, file = tmp_path / "library", write_rows(tmp_path / "set.jsonl", QUESTIONS[:1])
    for document, expected in (("gout.md", 0), ("acne.md", 1)):
        with Library.open(folder) as library:
            library.ingest(data / "guidelines" / document)
        (result,) = evaluate(file, "--library", folder)
        assert value(result, "answerable", "right", BASELINE) == expected
        assert any("lacks 1 of the listed places" in n for n in result.notes) == (not expected)


def test_citing_a_superseded_edition_first_is_counted(data, tmp_path):
    with Library.open(tmp_path / "library") as library:
        library.ingest(data / "guidelines" / "acne.md")
        library.correct("acne.md", superseded=True)
    file = write_rows(tmp_path / "set.jsonl", QUESTIONS[:1])
    (result,) = evaluate(file, "--library", tmp_path / "library")
    assert value(result, "answerable", "older edition first", BASELINE) == 1


def test_without_the_extra_it_says_so_and_goes_on(data, library, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    text = printed(data / "exam/questions.jsonl", "--library", library, "--kind", "trap")
    assert "baseline needs sentence_transformers" in text
    assert f"b (trap): lacks '250 mg': {DOSE}" in text
    assert "fact" not in text


def test_only_the_evaluations_own_threads_are_deleted_even_after_an_error(library):
    with Library.open(library) as opened, Agent(opened) as agent:
        agent.ask(DOSE, thread="mine")
        ask(agent, "And how often?", [DOSE])
        with pytest.raises(UsageError):
            ask(agent, " ", [DOSE])
        assert [thread.id for thread in agent.threads.list()] == ["mine"]
        agent.threads.delete("mine")


def test_the_report_stands_alone_and_keeps_text_as_text(library, tmp_path):
    markup = '<img src="x"><script>alert(1)</script> [bold]{{ 7 * 7 }}'
    hostile = {"id": markup, "kind": markup, "question": f"{DOSE} {markup}"}
    file = write_rows(tmp_path / "set.jsonl", [QUESTIONS[1] | hostile])
    text = printed(file, "--library", library, "--no-baseline", "--report", tmp_path / "out")
    assert markup in text
    page = lxml.html.parse(tmp_path / "out" / "report.html").getroot()
    assert page.xpath("//script | //img | //*[@src or @href]") == []
    assert page.xpath("//svg//rect")
    assert markup in page.text_content()
    assert "router" in page.text_content()
    (saved,) = json.loads((tmp_path / "out" / "results.json").read_bytes())
    assert saved["cases"][0]["id"] == markup


def test_the_manuals_example_set_passes_on_the_sample_library(samples_folder, tmp_path):
    manual = (ROOT / "docs" / "evaluation.md").read_text("utf-8")
    (file := tmp_path / "set.jsonl").write_text(manual.split("```json")[1].split("```")[0])
    (result,) = evaluate(file, "--library", samples_folder, "--no-baseline")
    assert [case.faults for case in result.cases] == [[], []]


def test_the_baselines_chinese_answer_is_cut_to_the_length_that_it_is_marked_by(tmp_path):
    (tmp_path / "note.txt").write_text("每天要多喝水，也要按时休息。" * 60, "utf-8")
    with Library.open(tmp_path / "library") as library:
        library.ingest(tmp_path / "note.txt")
        text, _ = Baseline(library, Workspace(tmp_path / "work")).answer("要喝水吗？")
    assert word_count(text) == 250
