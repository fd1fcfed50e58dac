"""What every evaluation returns."""

from collections.abc import Callable, Iterable
from typing import Literal

import numpy as np
from pydantic import BaseModel

from guidegraph.graph.answer import Step

OURS, BASELINE = "guidegraph", "plain RAG"
_RESAMPLES = 2000

Unit = Literal["score", "similarity", "change", "count", "times", "s", "MB"]
_FORMATS = {"score": ".2f", "similarity": ".3f", "change": "+.3f", "times": ".3g", "s": ".2f"}


class Figure(BaseModel):
    value: float
    unit: Unit = "score"
    n: int | None = None
    low: float | None = None  # with high, a 95% interval
    high: float | None = None

    def text(self, interval: bool = True) -> str:
        form = _FORMATS.get(self.unit, ".0f")
        text = f"{self.value:{form}}" + (f" {self.unit}" if self.unit in ("s", "MB") else "")
        if interval and self.low is not None:
            text += f" [{self.low:{form}}, {self.high:{form}}]"
        return text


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
    question: str = ""
    faults: list[str] = []
    answer: str = ""
    status: str = ""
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

    def table(self, intervals: bool = True) -> list[list[str]]:
        """The header, then the rows, without any column that is empty."""
        measures = self.measures
        several = len({row.system for row in self.rows}) > 1
        body = [
            [
                row.label if index == 0 or row.label != self.rows[index - 1].label else "",
                row.system if several else "",
                "" if row.n is None else str(row.n),
                *(row.figures[m].text(intervals) if m in row.figures else "" for m in measures),
                row.remark,
            ]
            for index, row in enumerate(self.rows)
        ]
        lines = [["", "system", "n", *measures, ""], *body]
        filled = [any(column) for column in zip(*body, strict=True)]
        return [[cell for cell, keep in zip(line, filled, strict=False) if keep] for line in lines]


def estimate(
    data: np.ndarray, statistic: Callable[[np.ndarray], float], unit: Unit = "score"
) -> Figure:
    """With a percentile bootstrap interval over the rows of `data`, the same on every run."""
    figure = Figure(value=statistic(data), unit=unit, n=len(data))
    generator = np.random.default_rng(0)
    draws = [statistic(generator.choice(data, len(data))) for _ in range(_RESAMPLES)]
    low, high = np.percentile(draws, [2.5, 97.5]).tolist()
    if low < high:  # an interval of no width would claim certainty
        figure.low, figure.high = low, high
    return figure


def mean(values: Iterable[float], unit: Unit = "score") -> Figure | None:
    data = np.array(list(values), dtype=float)
    return estimate(data, np.mean, unit) if len(data) else None


def median(values: Iterable[float], unit: Unit) -> Figure | None:
    data = list(values)
    return Figure(value=np.median(data), unit=unit, n=len(data)) if data else None


def measured(figures: dict[str, Figure | None]) -> dict[str, Figure]:
    return {name: figure for name, figure in figures.items() if figure}
