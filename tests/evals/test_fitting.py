"""Weights are fitted by command, and a user's own reranker needs neither them nor the adapter."""

import shutil

import numpy as np
import pytest

from guidegraph import Agent, GuidegraphError, Library, LibrarySettings
from guidegraph.evals.fitting.run import TRAINING
from guidegraph.evals.fitting.triage import training_prompts
from guidegraph.evals.fitting.tuning import Lesson, average, tune
from guidegraph.kg.encoders.adapters import adapter_path
from guidegraph.kg.encoders.configured import configured, load_reranker
from guidegraph.kg.encoders.files import fetch, model_folder
from guidegraph.kg.weights import read_weights
from support.evals import DOSE, evaluate, value


def own_models(folder, **renamed):
    """Settings with a models folder of their own, so that no merged model is left in the usual."""
    usual = LibrarySettings()
    settings = LibrarySettings(models_dir=folder, **renamed)
    for real, ours in zip(configured(usual), configured(settings), strict=True):
        source = fetch(real.name, real.kind.task, usual.models_dir)
        model_folder(ours.name, ours.kind.task, folder).symlink_to(source)
    return settings


def test_a_fit_to_ones_own_questions_is_measured_on_those_left_out_and_can_be_used(
    samples_folder, tmp_path
):
    out, shipped = tmp_path / "ours", read_weights(LibrarySettings().fitted)
    source = TRAINING / "samples.jsonl"

    (result,) = evaluate("fit", source, "--library", samples_folder, "--out", out, "--limit", 24)

    assert "left out" in result.name and value(result, "answerable", "recall@5") > 0.8
    ours = read_weights(out)
    assert ours.keys() == shipped.keys() and ours["tuned/passage"] != shipped["tuned/passage"]
    with Library.open(samples_folder, settings=LibrarySettings(fitted=out)) as library:
        assert "100 mg once daily" in Agent(library).ask(DOSE).claims[0].text


def test_emergencies_are_taught_on_the_shipped_prompts_and_questions_but_not_the_claims():
    prompts = training_prompts(TRAINING)

    assert {prompt.urgent for prompt in prompts} == {True, False}
    assert len(prompts) > 15_000


def test_too_few_questions_are_refused(data, library):
    with pytest.raises(GuidegraphError, match=r"questions\.jsonl has too few questions"):
        evaluate("fit", data / "exam/questions.jsonl", "--library", library)


def test_a_folder_without_weights_is_named(samples_folder, tmp_path):
    with (
        Library.open(samples_folder, settings=LibrarySettings(fitted=tmp_path)) as library,
        pytest.raises(GuidegraphError, match=r"weights\.json.*GUIDEGRAPH_FITTED"),
    ):
        library.search("acne")


def test_another_reranker_answers_and_refuses_without_the_adapter(samples_folder, tmp_path):
    settings = own_models(tmp_path, reranker="ours/reranker")

    with Library.open(samples_folder, settings=settings) as library, Agent(library) as agent:
        assert "100 mg once daily" in agent.ask(DOSE).claims[0].text
        assert agent.ask("Who won the World Cup in 1998?").status == "not_found"
    assert not list(tmp_path.glob("ours--reranker.classify.*[!k]"))


def test_a_tuned_adapter_changes_the_converted_rerankers_choice(tmp_path):
    fitted = shutil.copytree(
        LibrarySettings().fitted, tmp_path / "fitted", ignore=shutil.ignore_patterns("*.npz")
    )
    settings = own_models(tmp_path, fitted=fitted)
    lesson = Lesson("What treats gout?", ["Plums are purple."], ["Colchicine treats gout."])

    def preference():
        pairs = [(lesson.question, text) for text in lesson.right + lesson.wrong]
        taught, other = load_reranker(settings).logits(pairs)[:, -1]
        return taught - other

    assert preference() < 0
    tune(settings.reranker, [lesson] * 200, adapter_path(fitted, settings.reranker))
    assert preference() > 0


def test_adapters_average_to_the_mean_of_their_changes(tmp_path):
    chance, changes, paths = np.random.default_rng(0), [], [tmp_path / "a.npz", tmp_path / "b.npz"]
    for path in paths:
        down, up = chance.normal(size=(2, 5)), chance.normal(size=(4, 2))
        np.savez(path, **{"layer.down": down, "layer.up": up})
        changes.append(up @ down)

    average(paths, tmp_path / "mean.npz")

    mean = np.load(tmp_path / "mean.npz")
    assert np.allclose(mean["layer.up"] @ mean["layer.down"], np.mean(changes, axis=0))
