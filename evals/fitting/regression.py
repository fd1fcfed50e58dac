"""One regression for every model: of some rivals, which is right?"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from guidegraph.kg.weights import Features, Linear

Array = NDArray[np.float64]


class Choice(NamedTuple):
    rivals: list[Features]
    right: list[bool]  # any of these will do


def yes_or_no(features: Features, is_yes: bool) -> Choice:
    """A choice between it and nothing, which makes the fit a logistic regression."""
    return Choice([features, {}], [is_yes, not is_yes])


def regress(choices: Sequence[Choice], prior: Linear | None = None, pull: float = 1) -> Linear:
    """Maximum likelihood, with each weight drawn towards its prior, or towards 0."""
    from scipy.optimize import minimize

    prior = prior or Linear()
    choices = [choice for choice in choices if any(choice.right) and not all(choice.right)]
    if not choices:
        return prior
    rows = [features for choice in choices for features in choice.rivals]
    names = sorted({*prior, *(name for features in rows for name in features)})
    table = np.array([[features.get(name, 0) for name in names] for features in rows], np.float64)
    right = np.array([is_right for choice in choices for is_right in choice.right])
    sizes = [len(choice.rivals) for choice in choices]
    starts, expected = np.cumsum([0, *sizes[:-1]]), np.array([prior.get(n, 0.0) for n in names])
    spread = table.std(axis=0).clip(0.05)  # only so that the optimiser converges sooner

    def loss(scaled: Array) -> tuple[float, Array]:
        weights = scaled / spread
        scores = table @ weights
        odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes)) + 1e-300
        total, won = np.add.reduceat(odds, starts), np.add.reduceat(odds * right, starts)
        error = odds / np.repeat(total, sizes) - odds * right / np.repeat(won, sizes)
        drift = weights - expected
        value = np.log(total / won).sum() + pull * drift @ drift / 2
        return float(value), (error @ table + pull * drift) / spread

    found = minimize(loss, expected * spread, jac=True, method="L-BFGS-B").x / spread
    return Linear(zip(names, found.round(3).tolist(), strict=True))
