"""An answer, a review, recommendations, a comparison or changes, ready to be made a file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from guidegraph.graph.answer import Answer, Citation
from guidegraph.graph.render import MAY_NOT_ANSWER
from guidegraph.kg.knowledge.recommendations.records import Aspect, Change, Position, Recommendation
from guidegraph.kg.knowledge.review.records import Review
from guidegraph.kg.library import Library
from guidegraph.kg.metadata.catalog import Catalog
from guidegraph.kg.records import Document, Source
from guidegraph.reports import tables
from guidegraph.reports.sheets import Rows

SILENCE = "Nothing on the topic was found in these. That is neither advice for nor against."


@dataclass(frozen=True)
class Report:
    kind: str  # names its template
    title: str
    summary: str
    content: object
    sources: Sequence[Source]  # all that it quotes
    details: dict[str, str] = field(default_factory=dict)  # what was asked for
    documents: Sequence[Document] = ()  # that were used, even if they are not quoted
    notices: Sequence[str] = ()
    rows: Rows = field(default_factory=list)  # an answer and a review have none


def of_answer(library: Library, answer: Answer, asked: str) -> Report:
    catalog = library.snapshot().catalog
    return Report(
        "answer",
        asked.strip(),
        status_in_words(answer),
        answer,
        answer.citations or answer.closest,
        as_understood(answer, asked),
        notices=[note for cited in answer.citations for note in changes_since(cited, catalog)],
    )


def of_review(review: Review, patient: str = "", documents: Sequence[str] = ()) -> Report:
    return Report(
        "review",
        "Review of medicines",
        counted(len(review.alerts), "alert") if review.alerts else "No warning was found",
        review,
        [each for alert in review.alerts for each in (alert, *alert.also)],
        _given(
            {
                "As given": patient,
                "Patient, as understood": review.patient.describe() or "nothing",
                "Only from": ", ".join(documents),
            }
        ),
        notices=[review.note],
    )


def of_recommendations(
    found: Sequence[Recommendation], topic: str | None, documents: Sequence[str], number: str | None
) -> Report:
    return Report(
        "recommendations",
        f"Recommendations on {topic}" if topic else "Recommendations",
        counted(len(found), "recommendation") if found else "No recommendation was found",
        found,
        found,
        _given({"Number": number, "Only from": ", ".join(documents)}),
        rows=tables.recommendation_rows(found),
    )


def of_comparison(
    library: Library, positions: Sequence[Position], topic: str, documents: Sequence[str]
) -> Report:
    speaking = sum(not position.silent for position in positions)
    summary = f"Found in {speaking} of {counted(len(positions), 'source')}"
    if conflicting := sum(bool(position.conflicts) for position in positions):
        summary += f"; {conflicting} in conflict"
    return Report(
        "comparison",
        f"Sources compared on {topic}",
        summary if speaking else "Nothing on this topic was found in any source",
        positions,
        [said for p in positions for said in (*p.recommendations, *p.remarks)],
        _given({"Only from": ", ".join(documents)}),
        _described(library, [name for position in positions for name in position.documents]),
        rows=tables.comparison_rows(positions),
    )


def of_changes(
    library: Library, changes: Sequence[Change], older: str, newer: str, topic: str | None
) -> Report:
    kinds = Counter[str](change.kind for change in changes)
    counts = [f"{kinds[kind]:,} {kind}" for kind in ("changed", "added", "removed") if kinds[kind]]
    return Report(
        "changes",
        f"What changed on {topic}" if topic else "What changed",
        ", ".join(counts) or ("Nothing changed on this topic" if topic else "Nothing changed"),
        changes,
        [side for change in changes for side in (change.before, change.after) if side],
        {"Older": older, "Newer": newer},
        _described(library, [older, newer]),
        rows=tables.change_rows(changes),
    )


def as_understood(answer: Answer, asked: str) -> dict[str, str]:
    return _given(
        {
            "Understood as": answer.question.split() != asked.split() and answer.question,
            "Patient, as understood": answer.patient and answer.patient.describe(),
        }
    )


def status_in_words(answer: Answer) -> str:
    if answer.status == "answered":
        return "Answered from your library"
    if answer.status == "partial":
        return "Closest passages" if MAY_NOT_ANSWER in answer.text else "Only partly answered"
    return "Not found in your library" if answer.missing else "Not looked up"


def changes_since(citation: Citation, catalog: Catalog) -> Iterator[str]:
    entry = catalog.by_name.get(citation.document)
    if entry is None:
        change = "been removed from the library"
    elif entry.digest != citation.version:
        change = "been replaced by another version"
    elif catalog.edition(entry) not in ("current", citation.edition):
        change = "been superseded"
    else:
        return
    yield f"[{citation.number}] {citation.title} has {change} since this answer. Ask again."


def pieces(said: Recommendation) -> Iterator[tuple[str, Aspect | None]]:
    """Its text in order, each piece with the way in which it differs, if it does."""
    done = 0
    for mark in sorted(said.marks, key=lambda mark: mark.start):
        start = max(mark.start, done)
        if start < mark.end:
            yield said.text[done:start], None
            yield said.text[start : mark.end], mark.aspect
            done = mark.end
    yield said.text[done:], None


def labels(said: Recommendation) -> list[str]:
    """What is known of it besides its number and its words."""
    known = [
        said.is_advice and said.direction == "against" and "Against",
        said.strength and f"Strength: {said.strength}",
        said.grade and f"Evidence: {said.grade}",
        said.dated and f"Dated {said.dated}",
        not said.is_advice and "Not a recommendation",
    ]
    return [label for label in known if label]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _given(details: dict[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in details.items() if value}


def _described(library: Library, names: Sequence[str]) -> list[Document]:
    catalog = library.snapshot().catalog
    return [catalog.describe(catalog.named(name)) for name in dict.fromkeys(names)]
