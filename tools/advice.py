"""The tools that list recommendations, compare sources and tell what an edition changed."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from pydantic import Field

from guidegraph.kg.errors import NotFoundError
from guidegraph.kg.knowledge.recommendations.changes import changes_between
from guidegraph.kg.knowledge.recommendations.comparison import compare, sources_among
from guidegraph.kg.knowledge.recommendations.listing import list_recommendations
from guidegraph.kg.knowledge.recommendations.records import Recommendation
from guidegraph.kg.library import checked_query
from guidegraph.kg.records import Evidence
from guidegraph.kg.snapshot import Snapshot
from guidegraph.tools.probe import Output, Probe, Scope, page_of, quoted

_MOST_LISTED = 40
Labelled = tuple[str, Recommendation]


class ListRecommendations(Probe):
    """List the recommendations that documents make, with their numbers, strength and grade: on a
    topic, in some documents, or by number."""

    name = "list_recommendations"

    topic: str = ""
    documents: list[str] = Field(default=[], description="File names")
    number: str = Field(default="", description='Such as "1.4.32", or "1.4" for all under it')
    containing: str = Field(default="", description='Exact words, such as "do not offer"')

    def run(self, scope: Scope) -> Output:
        snapshot = scope.snapshot
        chosen = _within(scope, snapshot, self.documents)
        found = list_recommendations(snapshot, chosen, _topic(self.topic), self.number)
        found = [each for each in found if self.containing.lower() in each.text.lower()]
        labelled = [(_heading(each), each) for each in found[:_MOST_LISTED]]
        count = f"{len(found)} found." + f" These are the first {_MOST_LISTED}." * (
            len(found) > _MOST_LISTED
        )
        count += " Some are missed, so search the passages too." * (not found)
        return _output(scope, snapshot, [count], labelled)


class CompareSources(Probe):
    """Set side by side what each publisher's current edition, or each of some documents,
    recommends on one topic."""

    name = "compare_sources"

    topic: str
    documents: list[str] = Field(default=[], description="File names; by default, every publisher")
    by_publisher: bool = Field(default=False, description="Group those documents by publisher")

    def run(self, scope: Scope) -> Output:
        snapshot = scope.snapshot
        chosen = _within(scope, snapshot, self.documents)
        each_apart = bool(self.documents) and not self.by_publisher
        sources = sources_among(snapshot, chosen, each_apart=each_apart)
        positions = compare(snapshot, checked_query(self.topic), sources)
        lines = [
            f"{quoted(p.source)} conflicts with {quoted(', '.join(p.conflicts))}."
            for p in positions
            if p.conflicts
        ]
        if silent := ", ".join(p.source for p in positions if p.silent):
            lines.append(f"Nothing on it was found in: {quoted(silent)}")
        columns = (
            [
                (p.source, each)
                for each in (*p.recommendations[:1], *p.remarks, *p.recommendations[1:])
            ]
            for p in positions
        )
        in_turn = [each for turn in zip_longest(*columns) for each in turn if each]
        return _output(scope, snapshot, lines, in_turn[:_MOST_LISTED])


class ListChanges(Probe):
    """List what a newer document adds to, removes from and changes in an older one, the gravest
    first: all of it, or on one topic."""

    name = "list_changes"

    older: str = Field(description="A file name")
    newer: str = Field(description="A file name")
    topic: str = ""

    def run(self, scope: Scope) -> Output:
        snapshot = scope.snapshot
        _within(scope, snapshot, [self.older, self.newer])
        older, newer = (snapshot.catalog.named(name).id for name in (self.older, self.newer))
        found = changes_between(snapshot, older, newer, _topic(self.topic))
        labelled = [
            (f"{label}: {each.origin}", each)
            for change in found[: _MOST_LISTED // 2]
            for each, label in (
                (change.before, "Before" if change.after else "Only before"),
                (change.after, "After" if change.before else "Only after"),
            )
            if each
        ]
        count = f"{len(found)} changes." if found else "No change was found."
        return _output(scope, snapshot, [count], labelled)


def _topic(text: str) -> str | None:
    return checked_query(text) if text.strip() else None


def _within(scope: Scope, snapshot: Snapshot, names: Sequence[str]) -> frozenset[int]:
    allowed = scope.document_ids(snapshot)
    chosen = snapshot.catalog.select(names) if names else allowed
    if (scope.documents or scope.publishers) and not chosen <= allowed:
        raise NotFoundError("One of those documents is outside the part of the library in use.")
    return chosen


def _heading(item: Recommendation) -> str:
    graded = ", ".join(filter(None, [item.strength, item.grade]))
    return " ".join(filter(None, [item.origin, item.number, f"({graded})" * bool(graded)]))


def _output(
    scope: Scope, snapshot: Snapshot, lines: Sequence[str], labelled: Sequence[Labelled]
) -> Output:
    listing = [
        f"- {quoted(label)}: {quoted(each.text)} ({quoted(each.document)}{page_of(each)})"
        for label, each in labelled
        if scope.lists_evidence
    ]
    return "\n".join([*lines, *listing]), list(_evidence(snapshot, labelled))


def _evidence(snapshot: Snapshot, labelled: Sequence[Labelled]) -> Iterator[Evidence]:
    for label, each in labelled:
        for key, passage in snapshot.passages([each.key, *each.continues_in]).items():
            item = snapshot.evidence(key, passage, each.page if key == each.key else passage.page)
            item.ranges, item.label = each.ranges if key == each.key else [], label
            yield item
