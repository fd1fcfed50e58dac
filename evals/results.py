"""What every evaluation returns."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from pydantic import BaseModel

from guidegraph.graph.answer import Step

OURS, BASELINE = "guidegraph", "plain RAG"
_RESAMPLES = 2000

Unit = Literal["score", "change", "count", "times", "s", "MB"]
_FORMATS = {"score": ".2f", "change": "+.2f", "count": ".0f", "times": ".3g", "s": ".2f"}


class Figure(BaseModel):
    value: float
    unit: Unit = "score"
    n: int | None = None
    low: float | None = None  # with high, a 95% interval
    high: float | None = None

    def __str__(self) -> str:
        form = _FORMATS.get(self.unit, ".0f")
        if self.unit == "score" and 0 < abs(self.value) < 0.1:
            form = ".3f"
        text = f"{self.value:{form}}" + (f" {self.unit}" if self.unit in ("s", "MB") else "")
        return text if self.low is None else f"{text} [{self.low:{form}}, {self.high:{form}}]"


class Row(BaseModel):
    label: str
    system: str = OURS
    n: int | None = None
    figures: dict[str, Figure] = {}
    remark: str = ""


class Case(BaseModel):
    """One question, claim or triple. With no faults it passed."""

    id: str
    kind: str = ""
    question: str
    faults: list[str] = []
    answer: str = ""
    expected: list[str] = []
    cited: list[str] = []
    evidence: list[str] = []
    trace: list[Step] = []  # of a failure only


class Result(BaseModel):
    name: str
    rows: list[Row] = []
    notes: list[str] = []
    cases: list[Case] = []

    @property
    def measures(self) -> list[str]:
        return list(dict.fromkeys(name for row in self.rows for name in row.figures))

    @property
    def failures(self) -> list[Case]:
        return [case for case in self.cases if case.faults]

    def table(self) -> list[list[str]]:
        """The header, then the rows, without any column that is empty."""
        measures = self.measures
        several = len({row.system for row in self.rows}) > 1
        body = [
            [
                row.label if index == 0 or row.label != self.rows[index - 1].label else "",
                row.system if several else "",
                "" if row.n is None else str(row.n),
                *(str(row.figures.get(name, "")) for name in measures),
                row.remark,
            ]
            for index, row in enumerate(self.rows)
        ]
        lines = [["", "system", "n", *measures, ""], *body]
        filled = [any(column) for column in zip(*body, strict=True)]
        return [[cell for cell, keep in zip(line, filled, strict=False) if keep] for line in lines]


def mean(values: Iterable[float], unit: Unit = "score") -> Figure | None:
    """With a percentile bootstrap interval, the same on every run. None of nothing."""
    data = np.array(list(values), dtype=float)
    if len(set(data)) < 2:  # an interval of no width would claim certainty
        return Figure(value=data[0], unit=unit, n=len(data)) if len(data) else None
    low, high = np.percentile([data[draw].mean() for draw in resamples(len(data))], [2.5, 97.5])
    return Figure(value=data.mean(), unit=unit, n=len(data), low=low, high=high)


def median(values: Iterable[float], unit: Unit) -> Figure | None:
    data = list(values)
    return Figure(value=np.median(data), unit=unit, n=len(data)) if data else None


def resamples(n: int) -> Iterable[np.ndarray]:
    generator = np.random.default_rng(0)
    return (generator.integers(n, size=n) for _ in range(_RESAMPLES))


def measured(figures: dict[str, Figure | None]) -> dict[str, Figure]:
    return {name: figure for name, figure in figures.items() if figure}
