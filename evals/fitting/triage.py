"""Fits the classifier of emergencies."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from guidegraph.evals.results import OURS, Result
from guidegraph.evals.sets import read_rows
from guidegraph.evals.verdicts import Verdict, yes_or_no
from guidegraph.evals.workspace import progress, require
from guidegraph.graph.triage import find_emergency
from guidegraph.graph.triage.classifier import (
    CLASSIFIER_FILE,
    CLINICIAN,
    URGENT,
    Classifier,
    meaning,
    phrases,
    weighted,
)
from guidegraph.kg.encoders.models import Embedder
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.text import is_latin

_FREEDOM = 20.0  # the inverse of the penalty on large weights
_MEANING_SCALE = 0.4  # so that the penalty holds the embedding's weights closer to 0
_FOLDS = 5
_EMERGENCIES_FLAGGED = 0.93  # of the training prompts, each judged by a fit that left it out


class Prompt(BaseModel):
    id: str = ""
    question: str
    history: list[str] = []
    urgent: bool
    kind: str = ""
    voice: str = ""

    @property
    def earlier(self) -> str:
        return self.history[-1] if self.history else ""


def fit_classifier(prompts: Sequence[Prompt], settings: LibrarySettings) -> dict[str, Any]:
    """The arrays that `Classifier` takes."""
    require("Fitting", "sklearn")
    from scipy.sparse import hstack
    from sklearn.feature_extraction import DictVectorizer

    counts = [phrases(prompt.question, prompt.earlier) for prompt in prompts]
    spread = Counter(phrase for each in counts for phrase in each)
    rarity = {p: 1 + np.log(len(counts) / n) for p, n in sorted(spread.items()) if n > 1}
    wording = DictVectorizer().fit([rarity]).transform([weighted(each, rarity) for each in counts])
    embedder = Embedder.load(settings.embedder, settings.models_dir)
    vectors = _MEANING_SCALE * np.array([meaning(embedder, p.question, p.earlier) for p in prompts])

    arrays: dict[str, Any] = {"embedder": settings.embedder, "phrases": "\n".join(rarity)}
    arrays["rarity"] = np.array(list(rarity.values()), np.float16)
    for variant, table in (("wording", wording), ("both", hstack([wording, vectors]).tocsr())):
        arrays["outputs"], weights, arrays[f"{variant} bias"] = _fit_outputs(prompts, table)
        arrays[variant] = weights[: len(rarity)].round(2).astype(np.float16)
        arrays["meaning"] = (_MEANING_SCALE * weights[len(rarity) :]).astype(np.float32)
    return arrays


def _fit_outputs(prompts: Sequence[Prompt], table: Any) -> tuple[list[str], Any, Any]:
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    def fit(rows: list[int], labels: list[Any]) -> Any:
        return LogisticRegression(C=_FREEDOM, max_iter=1000).fit(table[rows], labels)

    labels = [prompt.urgent for prompt in prompts]
    urgent = fit(list(range(len(prompts))), labels)
    folds = StratifiedKFold(_FOLDS, shuffle=True, random_state=0)
    unseen = cross_val_predict(urgent, table, labels, cv=folds, method="decision_function")
    urgent.intercept_ -= np.quantile(unseen[labels], 1 - _EMERGENCIES_FLAGGED)
    voiced = [n for n, prompt in enumerate(prompts) if prompt.voice]
    typed = [n for n, prompt in enumerate(prompts) if prompt.urgent and prompt.kind]
    clinician = fit(voiced, [prompts[n].voice == "clinician" for n in voiced])
    kinds = fit(typed, [prompts[n].kind for n in typed])
    models = urgent, clinician, kinds
    weights = np.vstack([model.coef_ for model in models]).T
    return [URGENT, CLINICIAN, *kinds.classes_], weights, np.hstack([m.intercept_ for m in models])


class _Question(BaseModel):
    kind: str
    question: str
    history: list[str] = []
    emergency: str = ""  # its kind, or "unclear"


def training_prompts(folder: Path) -> list[Prompt]:
    """Those written for the purpose, and the ranker's questions, of which few are urgent."""
    prompts = read_rows(folder / "urgent.jsonl", Prompt)
    for path in sorted(p for p in folder.glob("*.jsonl") if p.stem not in ("urgent", "claims")):
        prompts += [
            Prompt(
                question=row.question,
                history=row.history,
                urgent=bool(row.emergency),
                kind=row.emergency,
                voice={"lay": "lay", "shorthand": "clinician", "case": "clinician"}.get(
                    row.kind, ""
                ),
            )
            for row in read_rows(path, _Question)
            if row.emergency != "unclear" and is_latin(row.question)
        ]
    return prompts


def fit_triage(
    tested: Sequence[Prompt], training: Path, settings: LibrarySettings, out: Path
) -> Result:
    """Each tested prompt is judged by a fit that left its fifth of them out."""
    taught, verdicts = training_prompts(training), []
    for fold in progress(range(min(_FOLDS, len(tested))), "Cross-validating emergencies"):
        others = [prompt for number, prompt in enumerate(tested) if number % _FOLDS != fold]
        classifier = Classifier(fit_classifier([*taught, *others], settings))
        for row in tested[fold::_FOLDS]:
            found = find_emergency(
                row.question, row.earlier, settings=settings, classifier=classifier
            )
            verdicts.append(Verdict(row.id, row.question, row.urgent, bool(found)))
    np.savez_compressed(out / CLASSIFIER_FILE, **fit_classifier([*taught, *tested], settings))
    labels = ("emergencies", "other questions")
    return yes_or_no("emergencies, cross-validated", "flagged", labels, {OURS: verdicts})
