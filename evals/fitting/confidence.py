"""Fits the models that judge an answer, and finds the thresholds of its status."""

from collections.abc import Sequence

import numpy as np

from guidegraph.evals.fitting.answering import Outcome
from guidegraph.evals.fitting.regression import regress, yes_or_no
from guidegraph.graph.reasoners.extractive.support import calibration
from guidegraph.kg.weights import Linear

# What each status promises. The thresholds follow from these.
ANSWERED_IS_RIGHT = 0.92
ANSWERABLE_REFUSED = 0.004
_FEWEST_FOR_THRESHOLDS = 300  # fewer answers would lower the bar by luck


def fit_confidence(
    outcomes: Sequence[Outcome], prior: dict[str, Linear], pull: float
) -> dict[str, Linear]:
    """The tick is fitted to the strictest label: the passage that comes first must answer."""
    sure = regress([yes_or_no(o.features, o.leads) for o in outcomes], prior.get("sure"), pull)
    near = regress(
        [yes_or_no(o.features, o.is_answerable) for o in outcomes], prior.get("near"), pull
    )
    sureness = np.array([sure.score(outcome.features) for outcome in outcomes])
    nearness = np.array([near.score(outcome.features) for outcome in outcomes])

    order = [n for n in np.argsort(-sureness) if not outcomes[n].has_gap]
    right = np.cumsum([outcomes[n].right_if_short for n in order]) / np.arange(1, len(order) + 1)
    kept = np.flatnonzero(right >= ANSWERED_IS_RIGHT)
    answerable = nearness[[outcome.is_answerable for outcome in outcomes]]
    thresholds = Linear(
        sure=round(
            max(float(sureness[order[kept[-1]]] if len(kept) else sureness.max() + 1), 0), 3
        ),
        near=round(float(np.quantile(answerable, ANSWERABLE_REFUSED)) if len(answerable) else 0, 3),
    )
    if len(outcomes) < _FEWEST_FOR_THRESHOLDS:
        thresholds = prior.get("thresholds", thresholds)

    def is_right(outcome: Outcome, score: float) -> bool:
        is_short = score >= thresholds["sure"] and not outcome.has_gap
        return outcome.right_if_short if is_short else outcome.right_if_long

    shown = [
        yes_or_no(calibration(s, n), is_right(outcome, s))
        for outcome, s, n in zip(outcomes, sureness, nearness, strict=True)
    ]
    confidence = regress(shown, prior.get("confidence"), pull)
    return {"sure": sure, "near": near, "thresholds": thresholds, "confidence": confidence}
