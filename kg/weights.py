"""The fitted linear models that rank and judge. `guidegraph eval fit` writes them."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Literal

from guidegraph.kg.encoders.adapters import adapter_for
from guidegraph.kg.errors import InputError, first_line
from guidegraph.kg.settings import LibrarySettings

WEIGHTS_FILE = "weights.json"

Features = dict[str, float]
# Which cross-encoders have read the passages: the reranker with its adapter, one without, or none.
Profile = Literal["tuned", "untuned", "words"]


class Linear(dict[str, float]):
    """A weight for each named feature. One that it has no weight for counts for nothing."""

    def score(self, features: Mapping[str, float]) -> float:
        return sum(self.get(name, 0) * value for name, value in features.items())

    def probability(self, features: Mapping[str, float]) -> float:
        return 0.5 + 0.5 * math.tanh(self.score(features) / 2)

    def shares(self, rivals: Sequence[Mapping[str, float]]) -> list[float]:
        """For each, the probability that it is the best of them."""
        scores = [self.score(features) for features in rivals]
        best = max(scores, default=0)
        odds = [math.exp(score - best) for score in scores]
        total = sum(odds)
        return [each / total for each in odds]


def profile_of(settings: LibrarySettings, *, reranked: bool) -> Profile:
    return (
        "words"
        if not reranked
        else "tuned"
        if adapter_for(settings, settings.reranker)
        else "untuned"
    )


def fitted(settings: LibrarySettings, name: str, profile: Profile | None = None) -> Linear:
    return read_weights(settings.fitted).get(f"{profile}/{name}" if profile else name, Linear())


def read_weights(folder: Path) -> dict[str, Linear]:
    path = folder / WEIGHTS_FILE
    try:
        return _read(path, path.stat().st_mtime_ns)
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise InputError(
            f"Cannot read the weights in {path} ({first_line(error)}). Set GUIDEGRAPH_FITTED to "
            "a folder that `guidegraph eval fit` wrote, or unset it."
        ) from error


@lru_cache(16)
def _read(path: Path, modified: int) -> dict[str, Linear]:
    return {
        name: Linear((feature, float(weight)) for feature, weight in model.items())
        for name, model in json.loads(path.read_bytes()).items()
    }
