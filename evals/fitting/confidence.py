"""Fits the models that judge an answer, and finds the thresholds of its status."""

from collections.abc import Sequence

import numpy as np

from guidegraph.evals.fitting.answering import Outcome
from guidegraph.evals.fitting.regression import regress, yes_or_no
from guidegraph.graph.reasoners.extractive.support import calibration
from guidegraph.kg.weights import Features, Linear

# What each status promises. The thresholds follow from these.
LEAST_CONFIDENCE = 0.75
MOST_ANSWERED = 0.56  # of answerable questions: a few hundred cannot vouch for a lower bar
ANSWERABLE_REFUSED = 0.01
_FEWEST_FOR_THRESHOLDS = 300  # fewer answers would move the bars by luck


def fit_confidence(
    outcomes: Sequence[Outcome], prior: dict[str, Linear], pull: float
) -> dict[str, Linear]:
    """`sure` is fitted to the strictest label: the passage that comes first must answer."""
    sure = regress([yes_or_no(o.features, o.leads) for o in outcomes], prior.get("sure"), pull)
    near = regress(
        [yes_or_no(o.features, o.is_answerable) for o in outcomes], prior.get("near"), pull
    )

    def scores(outcome: Outcome) -> Features:
        return calibration(sure.score(outcome.features), near.score(outcome.features))

    # A training question's key is narrow, so a right answer often fails it.
    keyed = [outcome for outcome in outcomes if not outcome.is_training] or outcomes
    confidence = regress(
        [yes_or_no(scores(o), o.is_right) for o in keyed], prior.get("confidence"), pull
    )
    sureness = [
        0 if o.has_gap else confidence.probability(scores(o)) for o in keyed if o.is_answerable
    ]
    nearness = [near.score(o.features) for o in outcomes if o.is_answerable]
    thresholds = Linear(
        confidence=max(_quantile(sureness, 1 - MOST_ANSWERED), LEAST_CONFIDENCE),
        near=_quantile(nearness, ANSWERABLE_REFUSED),
    )
    if len(outcomes) < _FEWEST_FOR_THRESHOLDS:
        thresholds = prior.get("thresholds", thresholds)
    return {"sure": sure, "near": near, "thresholds": thresholds, "confidence": confidence}


def _quantile(values: Sequence[float], share: float) -> float:
    return round(float(np.quantile(values or [0], share)), 3)
