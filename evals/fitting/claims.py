"""Fits the check of claims that needs no language model."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from guidegraph.evals.fitting.folds import save_weights
from guidegraph.evals.fitting.regression import regress, yes_or_no
from guidegraph.evals.fitting.tuning import tune_entailment
from guidegraph.evals.safety import Claim
from guidegraph.evals.sets import read_rows
from guidegraph.evals.workspace import progress
from guidegraph.graph.claims.local import claim_profile, doubts, entailment_pair
from guidegraph.kg.encoders.adapters import adapter_path
from guidegraph.kg.encoders.configured import load_entailment
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.weights import Linear, read_weights

_TRAINING = Path(__file__).parents[1] / "data" / "training" / "claims.jsonl"
_HELD_OUT = 6  # one group in so many is kept from the adapter, for the weights to learn from
_FALSE_CAUGHT = 0.92


class _Group(BaseModel):
    evidence: str
    claims: list[dict[str, object]]


def fit_claims(published: Sequence[Claim], work: Path, out: Path) -> None:
    """An adapter that is in `work` already is kept."""
    settings = LibrarySettings()
    groups = [
        [Claim.model_validate({"evidence": group.evidence, **each}) for each in group.claims]
        for group in read_rows(_TRAINING, _Group)
    ]
    adapter = adapter_path(work, settings.entailment)
    if not adapter.is_file():
        taught = [
            [(*entailment_pair(c.claim, c.evidence, c.question), c.supported) for c in group]
            for number, group in enumerate(groups)
            if number % _HELD_OUT
        ]
        label = load_entailment(settings).labels.index("entailment")
        tune_entailment(settings.entailment, label, taught, adapter)
    save_weights(out, read_weights(settings.fitted), afresh=True)
    shutil.copyfile(adapter, out / adapter.name)
    held = [*published, *(claim for group in groups[::_HELD_OUT] for claim in group)]
    for each in (LibrarySettings(fitted=out), LibrarySettings(fitted=work / "no adapters")):
        save_weights(out, {f"{claim_profile(each)}/claim": _weights(held, each)})


def _weights(claims: Sequence[Claim], settings: LibrarySettings) -> Linear:
    """The bar is moved until enough of the false claims are caught, in whatever way."""
    weighed, false = [], sum(not each.supported for each in claims)
    for each in progress(claims, "Reading claims"):
        [first, *others] = doubts(each.claim, each.evidence, each.question, settings)
        if first.features and not others:
            weighed.append((first.features, each.supported))
    model = regress([yes_or_no(features, supported) for features, supported in weighed])
    scores = np.sort([model.score(features) for features, supported in weighed if not supported])
    model["bias"] = round(model["bias"] - scores[-int((1 - _FALSE_CAUGHT) * false) - 1], 3)
    return model
