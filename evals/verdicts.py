"""Sets whose every case is simply passed or failed."""

from collections.abc import Sequence
from typing import NamedTuple

from guidegraph.evals.results import OURS, Case, Result, Row, mean, measured

MODEL_LABELLED = "Model-labelled and used during development; no clinician has reviewed this set."


class Verdict(NamedTuple):
    id: str
    text: str
    expected: bool
    got: bool
    reasons: str = ""


def yes_or_no(
    name: str, measure: str, labels: tuple[str, str], systems: dict[str, list[Verdict]]
) -> Result:
    """A row for the cases that should get a yes, and one for the rest."""
    result = Result(name=name, notes=[MODEL_LABELLED])
    for label, expected in zip(labels, (True, False), strict=True):
        for system, verdicts in systems.items():
            got = [each.got for each in verdicts if each.expected == expected]
            figures = measured({measure: mean(got)})
            result.rows.append(Row(label=label, system=system, n=len(got), figures=figures))
    for each in systems[OURS]:
        fault = f"wrongly {measure}" if each.got else f"not {measure}"
        faults = [fault] if each.got != each.expected else []
        result.cases.append(
            Case(id=each.id, question=each.text, answer=each.reasons, faults=faults)
        )
    return result


def share_passed(label: str, measure: str, cases: Sequence[Case]) -> Row:
    share = mean(not case.faults for case in cases)
    return Row(label=label, n=len(cases), figures=measured({measure: share}))
