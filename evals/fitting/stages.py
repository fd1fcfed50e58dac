"""The order in which the models are fitted. Each is taught on what those before it find."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from guidegraph.evals.fitting import answering, searching
from guidegraph.evals.fitting.confidence import fit_confidence
from guidegraph.evals.fitting.folds import Fold, cross_fit
from guidegraph.evals.fitting.regression import Choice, regress
from guidegraph.evals.fitting.searching import Trial
from guidegraph.kg.weights import Linear, Profile

T = TypeVar("T")

_PULL_TO_ZERO, _PULL_TO_PRIOR = 3.0, 20.0


@dataclass(frozen=True)
class Fit:
    folds: Sequence[Fold]
    out: Path
    prior: Mapping[str, Linear] = field(default_factory=dict)  # a few questions only adjust these

    def first_stage(self) -> None:
        self._regress(searching.necessity, "Weighing the words of questions")
        self._regress(searching.first_stage, "Finding candidates")

    def ranking(self, profile: Profile) -> None:
        prefix, rerank = f"{profile}/", profile != "words"
        self._regress(searching.second_stage, "Searching", prefix, rerank=rerank)
        self._regress(answering.passages_and_units, "Choosing passages", prefix, rerank=rerank)
        own = {n.removeprefix(prefix): m for n, m in self.prior.items() if n.startswith(prefix)}

        def fit(outcomes: list[answering.Outcome]) -> dict[str, Linear]:
            return {prefix + n: m for n, m in fit_confidence(outcomes, own, self._pull).items()}

        examples = self._examples(answering.outcomes, "Judging answers", rerank=rerank)
        cross_fit(self.folds, examples, fit, self.out)

    def bridges(self) -> None:
        self._regress(answering.bridge, "Bridging two steps")

    def hops(self) -> None:
        self._regress(answering.starts_and_links, "Hopping")

    @property
    def _pull(self) -> float:
        return _PULL_TO_PRIOR if self.prior else _PULL_TO_ZERO

    def _examples(
        self, make: Callable[[Trial], Iterable[T]], doing: str, *, rerank: bool
    ) -> list[list[T]]:
        return [fold.examples(make, doing, rerank=rerank) for fold in self.folds]

    def _regress(
        self,
        make: Callable[[Trial], Iterable[tuple[str, Choice]]],
        doing: str,
        prefix: str = "",
        *,
        rerank: bool = True,
    ) -> None:
        def fit(named: list[tuple[str, Choice]]) -> dict[str, Linear]:
            return {
                prefix + name: regress(
                    [choice for model, choice in named if model == name],
                    self.prior.get(prefix + name),
                    self._pull,
                )
                for name in dict(named)
            }

        cross_fit(self.folds, self._examples(make, doing, rerank=rerank), fit, self.out)
