import json

import pytest
from typer.testing import CliRunner

from guidegraph import Agent, Library
from guidegraph.cli import evaluating
from guidegraph.kg.errors import InputError, UsageError
from support.evals import evaluate, value
from support.providers import OpenAIServer, Say

SMALL_SCORER = "sentence-transformers/all-MiniLM-L6-v2"


def test_all_runs_every_set_that_the_folder_has(data):
    results = {result.name: result for result in evaluate("all", data, "--no-baseline")}
    assert value(results["exam"], "answerable", "right") == 0.5
    assert "Model-labelled" in results["exam"].notes[-1]
    assert value(results["liveqa"], "answerable", "recall@5") == 1
    assert "right" not in results["liveqa"].measures
    assert results["musique"].notes[0].startswith("Not run")
    assert value(results["formats"], "answerable", "right") == 1
    assert [case.id for case in results["formats"].failures] == ["gout.md"]
    assert [row.figures["found"].value for row in results["triples"].rows] == [1, 0]
    assert [row.figures["accepted"].value for row in results["claims"].rows] == [1, 0]
    assert value(results["emergencies"], "emergencies", "flagged") == 0.5
    assert [case.id for case in results["emergencies"].failures] == ["mislabelled"]
    assert value(results["bc5cdr"], "chemical", "precision") == 1
    assert value(results["bc5cdr"], "chemical", "recall") == 0.5
    assert value(results["bc5cdr"], "all", "precision") == 0.5
    assert value(results["vignettes"], "cases", "in the first three") < 0.5


def test_claims_stand_beside_the_entailment_model_alone(data):
    (result,) = evaluate("all", data, "claims")
    assert value(result, "true claims", "accepted", "entailment model alone") == 1
    assert value(result, "false claims", "accepted", "entailment model alone") == 0


def test_a_set_or_folder_that_is_not_there_is_an_error(data):
    with pytest.raises(UsageError, match="Choose from: exam"):
        evaluate("all", data, "exams")
    with pytest.raises(InputError, match="is absent"):
        evaluate("all", data, "musique")
    with pytest.raises(InputError, match="no folder"):
        evaluate("all", data / "typo")


def test_a_run_that_fails_still_prints_the_json_of_what_it_finished(data):
    run = CliRunner().invoke(evaluating.app, ["all", str(data), "liveqa", "musique", "--json"])
    assert isinstance(run.exception, InputError)
    assert [result["name"] for result in json.loads(run.stdout)] == ["liveqa"]


def test_ablations_switch_one_part_each_and_mark_what_cannot_run(data, monkeypatch):
    monkeypatch.setenv("GUIDEGRAPH_EXPANSION", "false")
    options, real = [], Agent.ask

    def recorded(agent, question, thread, **given):
        options.append(given)
        return real(agent, question, thread=thread, **given)

    monkeypatch.setattr(Agent, "ask", recorded)
    (result,) = evaluate("ablations", data, "--kind", "fact")
    off = [{part: False} for part in ("rewrite", "rerank", "graph_walk", "relational", "facts")]
    assert options == [{}, {"mode": "fast"}, *off, {"expansion": True}]
    assert {row.label: row.remark for row in result.rows if not row.figures} == {
        "no direct answers": "not run: needs a model",
        "no page images": "not run: needs a model that sees",
    }
    assert value(result, "with expansion", "change in right") == 0


def test_references_score_the_statements_and_mark_the_missing_model(data):
    (result,) = evaluate("references", data, "medquad", "--scorer", SMALL_SCORER)
    assert result.rows[0].remark == "not run: needs a model"
    for system in ("without the graph", "with the graph"):
        assert 0.3 < value(result, system, "BLEU") < 1
        assert 0.8 < value(result, system, "BERTScore F1") < 1
    assert SMALL_SCORER in result.notes[0]


def test_references_from_a_model_are_cached_and_fallbacks_are_disclosed(data, monkeypatch):
    with OpenAIServer(Say("For acne, offer doxycycline at a dose of 100 mg.")) as server:
        command = "references", data, "medquad", "--scorer", SMALL_SCORER
        (result,) = evaluate(*command, "--model", model := server.use(monkeypatch))
    assert value(result, "model alone", "BLEU") == pytest.approx(1)
    assert value(result, "model alone", "BERTScore F1") == pytest.approx(1, abs=1e-4)
    assert "In 1 of 1 answers a step fell back" in " ".join(result.notes)
    assert evaluate(*command, "--model", model) == [result]


def test_speed_rows_are_ratios_of_real_processes_and_leave_the_library(data, work):
    ingest, process = evaluate("speed", data, "liveqa", "process", "--limit", "1")
    for row in (*ingest.rows, *process.rows):
        figures = {name: figure.value for name, figure in row.figures.items()}
        assert figures["ratio"] == figures["time"] / figures["other's time"]
        assert figures["peak memory"] > 20
    assert "torch not loaded" in process.rows[0].remark
    with Library.open(work / "guidelines.library") as library, Agent(library) as agent:
        assert len(library.documents()) == 2
        assert agent.threads.list() == []
