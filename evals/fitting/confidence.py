"""Fits the models that judge an answer, and finds the thresholds of its status."""

from collections.abc import Sequence

import numpy as np

from guidegraph.evals.fitting.answering import Outcome
from guidegraph.evals.fitting.regression import Choice, regress, yes_or_no
from guidegraph.graph.reasoners.extractive.support import calibration
from guidegraph.kg.weights import Linear

# What each status promises. The thresholds follow from these.
ANSWERED_IS_RIGHT = 0.88
MOST_ANSWERED = 0.58  # of answerable questions: a few hundred cannot vouch for a lower bar
ANSWERABLE_REFUSED = 0.01
_FEWEST_FOR_THRESHOLDS = 300  # fewer answers would lower the bar by luck


def fit_confidence(
    outcomes: Sequence[Outcome], prior: dict[str, Linear], pull: float
) -> dict[str, Linear]:
    """The tick is fitted to the strictest label: the passage that comes first must answer."""
    sure = regress([yes_or_no(o.features, o.leads) for o in outcomes], prior.get("sure"), pull)
    near = regress(
        [yes_or_no(o.features, o.is_answerable) for o in outcomes], prior.get("near"), pull
    )
    # A training question's key is narrow, so a right answer often fails it.
    keyed = [outcome for outcome in outcomes if not outcome.is_training] or outcomes
    answerable = [near.score(o.features) for o in outcomes if o.is_answerable] or [0]
    thresholds = Linear(
        sure=round(_lowest_sure(keyed, sure), 3),
        near=round(float(np.quantile(answerable, ANSWERABLE_REFUSED)), 3),
    )
    if len(outcomes) < _FEWEST_FOR_THRESHOLDS:
        thresholds = prior.get("thresholds", thresholds)

    def as_shown(outcome: Outcome) -> Choice:
        sureness, nearness = sure.score(outcome.features), near.score(outcome.features)
        is_short = sureness >= thresholds["sure"] and not outcome.has_gap
        is_right = outcome.right_if_short if is_short else outcome.right_if_long
        return yes_or_no(calibration(sureness, nearness), is_right)

    confidence = regress(list(map(as_shown, keyed)), prior.get("confidence"), pull)
    return {"sure": sure, "near": near, "thresholds": thresholds, "confidence": confidence}


def _lowest_sure(outcomes: Sequence[Outcome], sure: Linear) -> float:
    """Never below 0, where the first passage is as likely wrong as right."""
    scored = ((sure.score(o.features), o.right_if_short) for o in outcomes if not o.has_gap)
    most = int(MOST_ANSWERED * sum(outcome.is_answerable for outcome in outcomes))
    surest = sorted(scored, reverse=True)[:most]
    right = np.cumsum([is_right for _, is_right in surest]) / np.arange(1, len(surest) + 1)
    kept = np.flatnonzero(right >= ANSWERED_IS_RIGHT)
    return max(surest[kept[-1]][0] if len(kept) else max(surest, default=(0,))[0] + 1, 0)
