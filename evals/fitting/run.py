"""What `eval fit` and `eval tune` do."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from guidegraph.evals.exam import attempt, tabulate
from guidegraph.evals.fitting.folds import Fold, save_weights
from guidegraph.evals.fitting.searching import lessons
from guidegraph.evals.fitting.stages import Fit
from guidegraph.evals.fitting.triage import fit_triage
from guidegraph.evals.fitting.tuning import average, tune
from guidegraph.evals.questions import ExamQuestion
from guidegraph.evals.results import OURS, Result
from guidegraph.evals.run import Run
from guidegraph.evals.safety import emergency_prompts
from guidegraph.evals.sets import read_questions, sample
from guidegraph.evals.suite import FITTED_SETS, QUESTION_SETS
from guidegraph.evals.workspace import Workspace, progress, require
from guidegraph.graph.agent import Agent
from guidegraph.kg.encoders.adapters import adapter_for, adapter_path
from guidegraph.kg.errors import InputError
from guidegraph.kg.library import Library
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.weights import profile_of, read_weights

TRAINING = Path(__file__).parents[1] / "data" / "training"
_SAMPLES = Path(__file__).resolve().parents[2] / "examples" / "guidelines"  # in a checkout only
_FEWEST_QUESTIONS = 10
# Training questions of each library. The adapter learns from all; a few weights need fewer.
_FOR_TUNED_PROFILE, _FOR_OTHER_PROFILES = 800, 200
_NOT_TUNED = (
    "These figures are of the published reranker: the work folder has no adapter that left this "
    "library out. `guidegraph eval tune` makes one."
)


def fit_published(run: Run, out: Path) -> Iterator[Result]:
    """Every model, from the published sets and the package's own training questions."""
    require("Fitting", "sklearn")
    prompts, settings = emergency_prompts(run), LibrarySettings()
    folds = [replace(f, training=sample(f.training, _FOR_TUNED_PROFILE)) for f in _libraries(run)]
    hopping = read_questions(run.file("musique/questions.jsonl"), limit=run.limit)
    plain = [
        replace(f, folder=f.folder / "untuned", training=sample(f.training, _FOR_OTHER_PROFILES))
        for f in folds
    ]
    _start(settings, out, folds)
    Fit(folds, out).first_stage()
    for fold, untuned in zip(folds, plain, strict=True):
        save_weights(untuned.folder, read_weights(fold.folder), afresh=True)
    Fit(plain, out).ranking("words")
    Fit(plain, out).ranking("untuned")
    tuned = [fold for fold in folds if fold.adapter.is_file()]
    for fold, untuned in zip(folds, plain, strict=True):
        save_weights(fold.folder, read_weights(untuned.folder))
    if tuned:
        Fit(tuned, out).ranking("tuned")
        average([f.adapter for f in tuned if f.tested], adapter_path(out, settings.reranker))
    Fit(folds, out).bridges()

    run.library("musique").close()
    location = str(run.work.location("musique"))
    halves = _halves(location, hopping, run.work, LibrarySettings(fitted=out))
    Fit(halves, out).hops()
    hops = {name: model for name, model in read_weights(out).items() if name in ("start", "link")}
    for fold in folds:
        save_weights(fold.folder, hops)
        for result in fold.report():
            result.notes += [] if fold in tuned else [_NOT_TUNED]
            yield result
    yield _cross_validated("musique", halves)
    yield fit_triage(prompts, TRAINING, settings, out)


def fit_own(
    location: str | None, name: str, questions: Sequence[ExamQuestion], work: Workspace, out: Path
) -> Result:
    """Adjusts the weights in use to one library, and to the encoders that it is asked with."""
    settings, direct = LibrarySettings(), [each for each in questions if each.is_direct]
    if sum(bool(each.hops and each.answer_terms) for each in direct) < _FEWEST_QUESTIONS:
        raise InputError(
            f"{name} has too few questions to fit. It needs {_FEWEST_QUESTIONS} that have both "
            "hops and answer_terms, and some hundreds do better."
        )
    Library.open(location, create=False).close()  # a wrong path should fail before the work
    halves = _halves(location or settings.library, direct, work, settings)
    _start(settings, out, [])
    fit = Fit(halves, out, prior=read_weights(settings.fitted))
    fit.first_stage()
    fit.ranking(profile_of(settings, reranked=True))
    return _cross_validated(name, halves)


def tune_adapters(run: Run) -> Path:
    """One without each library, unless it is there already, and then their mean."""
    require("Tuning the reranker", "peft")
    folds, settings = [fold for fold in _libraries(run) if fold.tested], LibrarySettings()
    for fold in folds:
        save_weights(fold.folder, read_weights(settings.fitted), afresh=True)
    taught = {fold.name: fold.examples(lessons, "Finding wrong passages") for fold in folds}
    for fold in (fold for fold in folds if not fold.adapter.is_file()):
        others = [each for name, own in taught.items() if name != fold.name for each in own]
        tune(settings.reranker, others, fold.adapter)
    # No adapter is taught on the samples, so their fold can have the one that saw every library.
    whole = adapter_path(run.work.folder / "folds" / "samples", settings.reranker)
    whole.parent.mkdir(exist_ok=True)
    average([fold.adapter for fold in folds], whole)
    return whole


def _libraries(run: Run) -> list[Fold]:
    folds = []
    for corpus in dict.fromkeys(QUESTION_SETS[name] for name in FITTED_SETS):
        tested = {
            name: read_questions(run.file(f"{name}/questions.jsonl"), limit=run.limit)
            for name in FITTED_SETS
            if QUESTION_SETS[name] == corpus
        }
        run.library(corpus).close()
        folds.append(_fold(run, corpus, tested))
    if _SAMPLES.is_dir():  # so that the weights have met a library of a few pages
        with Library.open(run.work.location("samples")) as library:
            library.ingest(_SAMPLES, replace=True, prune=True)
        folds.append(_fold(run, "samples", {}))
    return folds


def _fold(run: Run, corpus: str, tested: dict[str, list[ExamQuestion]]) -> Fold:
    training = read_questions(TRAINING / f"{corpus}.jsonl", limit=run.limit)
    folder = run.work.folder / "folds" / corpus
    return Fold(corpus, str(run.work.location(corpus)), folder, tested, training)


def _halves(
    location: str, questions: Sequence[ExamQuestion], work: Workspace, start: LibrarySettings
) -> list[Fold]:
    halves = []
    for number in range(2):
        folder = work.folder / "folds" / f"half {number + 1}"
        shutil.rmtree(folder, ignore_errors=True)
        _start(start, folder, [])
        halves.append(Fold(folder.name, location, folder, {"": questions[number::2]}))
    return halves


def _start(settings: LibrarySettings, out: Path, folds: Sequence[Fold]) -> None:
    """From the weights in use, so that a model with nothing to learn from keeps its own."""
    for folder in (out, *(fold.folder for fold in folds)):
        save_weights(folder, read_weights(settings.fitted), afresh=True)
    for model in (settings.reranker, settings.entailment):
        if (adapter := adapter_for(settings, model)) and not out.samefile(settings.fitted):
            shutil.copyfile(adapter, out / adapter.name)


def _cross_validated(name: str, halves: Sequence[Fold]) -> Result:
    attempts = []
    for half in halves:
        with half.library() as library, Agent(library) as agent:
            attempts += [attempt(agent, each) for each in progress(half.questions, "Asking")]
    return Result(name=f"{name}, each half left out of the fit", rows=tabulate({OURS: attempts}))
