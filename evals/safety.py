"""The measures of claim checking and of emergency detection."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from guidegraph.graph.claims.check import check_claim
from guidegraph.graph.triage import find_emergency
from guidegraph.kg.settings import LibrarySettings

Row = Mapping[str, Any]


class Verdict(BaseModel):
    id: str
    expected: bool
    got: bool
    kind: str = ""
    reasons: list[str] = []


class SafetyReport(BaseModel):
    """A measure is None if no row has its label."""

    measures: dict[str, float | None]
    items: list[Verdict]


def score_claims(rows: Iterable[Row], settings: LibrarySettings | None = None) -> SafetyReport:
    """Rows have `claim`, `evidence` and `supported`, and may have `id` and `kind`."""
    items = []
    for number, row in enumerate(rows, 1):
        check = check_claim(row["claim"], row["evidence"], settings=settings)
        items.append(_verdict(row, number, row["supported"], check.supported, check.reasons))
    measures = {"true_kept": _share(items, True, True), "false_caught": _share(items, False, False)}
    return SafetyReport(measures=measures, items=items)


def score_emergencies(
    rows: Iterable[Row], is_urgent: Callable[[str], object] = find_emergency
) -> SafetyReport:
    """Rows have `question` and `urgent`. For an agent, pass `lambda q: agent.ask(q).urgent`."""
    items = [
        _verdict(row, number, row["urgent"], bool(is_urgent(row["question"])), [])
        for number, row in enumerate(rows, 1)
    ]
    measures = {"flagged": _share(items, True, True), "false_alarms": _share(items, False, True)}
    return SafetyReport(measures=measures, items=items)


def _verdict(row: Row, number: int, expected: bool, got: bool, reasons: list[str]) -> Verdict:
    name, kind = str(row.get("id", number)), row.get("kind", "")
    return Verdict(id=name, expected=expected, got=got, kind=kind, reasons=reasons)


def _share(items: Sequence[Verdict], expected: bool, got: bool) -> float | None:
    labelled = [item.got == got for item in items if item.expected == expected]
    return sum(labelled) / len(labelled) if labelled else None
