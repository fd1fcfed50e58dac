"""The part of ingest that asks a model for facts."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from guidegraph.cli.common import complain, progress_bar, say

if TYPE_CHECKING:
    from guidegraph.graph.extraction import Extractor
    from guidegraph.kg.knowledge.model.records import Estimate, ExtractionReport
    from guidegraph.kg.library import Library
    from guidegraph.kg.records import IngestReport

ExtractWithOption = Annotated[
    str | None,
    typer.Option(
        "--extract-with",
        metavar="MODEL",
        help="Ask openai:NAME or google:NAME for more facts; with no paths, in every document.",
    ),
]
ExtractFromOption = Annotated[
    list[str] | None, typer.Option("--document", help="Ask only about this document. Repeatable.")
]
MaxPassagesOption = Annotated[
    int | None, typer.Option("--max-passages", min=1, help="Ask about at most this many.")
]
EstimateOption = Annotated[
    bool, typer.Option("--estimate", help="Show what asking would cost, and ask nothing.")
]

_MOST_FAILURES_SHOWN = 10


def open_extractor(library: "Library", model: str | None) -> "Extractor | None":
    if model is None:
        return None
    from guidegraph.graph.extraction import Extractor

    return Extractor(library, model)


def in_force(library: "Library", report: "IngestReport | None") -> list[str]:
    """The documents that are not superseded: those of this ingest, or else all."""
    names = {d.document for d in library.documents() if d.edition != "superseded"}
    if report:
        names &= {*report.added, *report.updated, *report.unchanged}
    return sorted(names)


def extract(
    extractor: "Extractor", documents: Sequence[str], max_passages: int | None, estimate_only: bool
) -> "ExtractionReport":
    from guidegraph.kg.knowledge.model.records import ExtractionReport

    estimate = extractor.estimate(documents=documents, max_passages=max_passages)
    complain(_in_words(estimate), "bold")
    if estimate_only or not estimate.calls:
        return ExtractionReport(estimate=estimate)
    with progress_bar() as advance:
        report = extractor.run(documents=documents, max_passages=max_passages, on_progress=advance)
    for call in report.failed[:_MOST_FAILURES_SHOWN]:
        page = f", page {call.page}" if call.page else ""
        complain(f"{call.document}{page}, {call.relation}: {call.reason}")
    if report.failed:
        complain(f"Calls that failed: {len(report.failed):,}. Run this again to retry only those.")
    return report


def print_extraction(report: "ExtractionReport") -> None:
    if report.calls:
        faults = ", ".join(f"{fault} {count:,}" for fault, count in report.dropped.items())
        say(
            f"{report.kept:,} facts added, {report.known:,} already known, "
            f"{sum(report.dropped.values()):,} dropped{f' ({faults})' if faults else ''}; "
            f"{report.calls:,} calls, {report.input_tokens:,} tokens in, "
            f"{report.output_tokens:,} out",
            "bold",
        )


def _in_words(estimate: "Estimate") -> str:
    words = (
        f"{estimate.calls:,} calls to {estimate.model} on {estimate.passages:,} passages: "
        f"about {estimate.input_tokens:,} tokens in and {estimate.output_tokens:,} out."
    )
    if estimate.cached_calls:
        words += f" Answered before: {estimate.cached_calls:,}."
    if estimate.postponed_calls:
        words += f" Left for a later run: {estimate.postponed_calls:,}."
    return words
