"""The tools that gather warnings: for one patient's medicines, or for every drug in the library."""

from collections.abc import Sequence

from pydantic import Field

from guidegraph.kg.knowledge.review.reading import read_case
from guidegraph.kg.knowledge.review.records import NOT_ALL, Alert
from guidegraph.kg.knowledge.review.reviewer import review
from guidegraph.kg.knowledge.review.sets import warned_of
from guidegraph.kg.library import checked_query
from guidegraph.kg.records import Evidence
from guidegraph.kg.snapshot import Snapshot
from guidegraph.tools.probe import Output, Probe, Scope, page_of, quoted


class ReviewMedicines(Probe):
    """Check a patient's medicines against each other, and against their conditions, allergies,
    age, pregnancy, results and doses. No alert never means that a medicine is safe."""

    name = "review_medicines"

    patient: str = Field(description='Such as "78F, eGFR 28, asthma, on metformin 1 g bd, timolol"')

    def run(self, scope: Scope) -> Output:
        snapshot = scope.snapshot
        case = read_case(snapshot, checked_query(self.patient))
        found = review(snapshot, case, scope.document_ids(snapshot), with_facts=scope.facts)
        lines = [f"Understood as: {quoted(found.patient.describe())}"]
        lines += [f"Not fully checked: {quoted(each)}" for each in found.unchecked]
        lines += [
            f"{quoted(alert.concerns)} applies because {quoted('; '.join(alert.via))}"
            for alert in found.alerts
            if alert.via
        ]
        lines += [NOT_ALL, *_listing(scope, found.alerts)]
        return "\n".join(lines), _evidence(snapshot, found.alerts)


class ListWarnings(Probe):
    """List every drug that the library warns of in one group of patients or condition, or
    together with one drug."""

    name = "list_warnings"

    about: str = Field(description='Such as "pregnancy", "liver disease" or "itraconazole"')

    def run(self, scope: Scope) -> Output:
        snapshot = scope.snapshot
        case = read_case(snapshot, checked_query(self.about))
        alerts = warned_of(snapshot, case, scope.document_ids(snapshot)) if scope.facts else []
        return "\n".join([NOT_ALL, *_listing(scope, alerts)]), _evidence(snapshot, alerts)


def _listing(scope: Scope, alerts: Sequence[Alert]) -> list[str]:
    return [
        f"- {alert.kind}, {quoted(alert.concerns)}: {quoted(alert.quote)} "
        f"({quoted(alert.document)}{page_of(alert)})"
        for alert in alerts
        if scope.lists_evidence
    ]


def _evidence(snapshot: Snapshot, alerts: Sequence[Alert]) -> list[Evidence]:
    """Each alert's own words, and then the other places that warn of the same."""
    excerpts = [(a, a) for a in alerts] + [(a, other) for a in alerts for other in a.also]
    passages, found = snapshot.passages(excerpt.key for _, excerpt in excerpts), []
    for alert, excerpt in (pair for pair in excerpts if pair[1].key in passages):
        item = snapshot.evidence(excerpt.key, passages[excerpt.key], excerpt.page)
        item.fact, item.ranges, item.label = excerpt.fact, excerpt.ranges, alert.heading_line
        found.append(item)
    return found
