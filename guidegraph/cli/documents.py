"""ingest, list, correct and remove."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from guidegraph.cli import extracting
from guidegraph.cli.common import (
    JsonOption,
    LibraryOption,
    complain,
    open_library,
    print_json,
    progress_bar,
    say,
)
from guidegraph.kg.errors import UsageError

if TYPE_CHECKING:
    from guidegraph.kg.records import Document, IngestReport

_MOST_DESCRIBED = 100


def ingest(
    paths: Annotated[list[Path] | None, typer.Argument(help="Files or folders.")] = None,
    library: LibraryOption = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace documents of that name from other folders.")
    ] = False,
    prune: Annotated[
        bool, typer.Option("--prune", help="Drop documents whose files have left these folders.")
    ] = False,
    manifest: Annotated[
        Path | None, typer.Option(help="A CSV or YAML file that corrects titles, years and so on.")
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Read on this Dask scheduler's workers.")
    ] = None,
    model: extracting.ExtractWithOption = None,
    only: extracting.ExtractFromOption = None,
    max_passages: extracting.MaxPassagesOption = None,
    estimate: extracting.EstimateOption = False,
    as_json: JsonOption = False,
) -> None:
    """Read guidelines into the library. Unchanged files are skipped."""
    if model is None and (only or max_passages or estimate):
        raise UsageError("--document, --max-passages and --estimate need --extract-with MODEL.")
    if model is None and not paths:
        raise UsageError("There is nothing to ingest. Give files or folders.")
    extraction = None
    with open_library(library, create=bool(paths)) as opened:
        extractor = extracting.open_extractor(opened, model)  # a missing key shows at once
        with progress_bar() as advance:
            report = opened.ingest(
                paths or [],
                replace=replace,
                prune=prune,
                manifest=manifest,
                on_progress=advance,
                cluster=cluster,
            )
        if paths and not as_json:
            _print_report(report)
        described = report.documents[:_MOST_DESCRIBED] if paths and not as_json else []
        told = {f"{d.document}: {warning}" for d in described for warning in d.warnings}
        for warning in (warning for warning in report.warnings if warning not in told):
            complain(warning, "yellow")
        for failure in report.failed:
            complain(f"{failure.document}: {failure.reason}")
        if extractor and (names := only or extracting.in_force(opened, report if paths else None)):
            extraction = extracting.extract(extractor, names, max_passages, estimate)
    if as_json:
        print_json({**dict(report), "extraction": extraction} if extractor else report)
    elif extraction:
        extracting.print_extraction(extraction)
    raise typer.Exit(1 if report.failed or (extraction and extraction.failed) else 0)


def list_documents(library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """Show each document, and what was read from it."""
    with open_library(library) as opened:
        documents = opened.documents()
    if as_json:
        print_json(documents)
    elif documents:
        _describe(documents)
    else:
        say("The library is empty. Add guidelines with `guidegraph ingest FOLDER`.")


def correct(
    document: Annotated[str, typer.Argument(help="Its name, as `list` shows it.")],
    title: Annotated[str | None, typer.Option(help="As citations should give it.")] = None,
    publisher: Annotated[str | None, typer.Option(help="Its short name, such as NICE.")] = None,
    year: Annotated[int | None, typer.Option(help="Of this edition.")] = None,
    language: Annotated[str | None, typer.Option(help="A two-letter code.")] = None,
    superseded: Annotated[
        bool | None, typer.Option("--superseded/--not-superseded", help="Hide it from answers.")
    ] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Correct what was detected about a document. Corrections survive a re-ingest."""
    with open_library(library) as opened:
        corrected = opened.correct(
            document,
            title=title,
            publisher=publisher,
            year=year,
            language=language,
            superseded=superseded,
        )
    if as_json:
        print_json(corrected)
    else:
        _describe([corrected])


def remove(
    documents: Annotated[list[str], typer.Argument(help="Names, as `list` shows them.")],
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Remove documents, with all that was derived from them."""
    with open_library(library) as opened:
        opened.remove(*documents)
    if as_json:
        print_json({"removed": documents})
    else:
        say(f"Removed {', '.join(documents)}.")


def _print_report(report: "IngestReport") -> None:
    _describe(report.documents[:_MOST_DESCRIBED])
    if len(report.documents) > _MOST_DESCRIBED:
        say(f"… and {len(report.documents) - _MOST_DESCRIBED} more: see `guidegraph list`.")
    for copy, name in report.duplicates.items():
        say(f"{copy} is a copy of {name}, and counts once.")
    for name, summary in report.changes.items():
        say(f"{name}: {summary}", "cyan")
    for name in report.removed[:_MOST_DESCRIBED]:
        say(f"{name} has vanished, and was removed.")
    counts = ["added", "updated", "unchanged", *(["removed"] if report.removed else []), "failed"]
    say(", ".join(f"{len(getattr(report, name))} {name}" for name in counts), "bold")


def _describe(documents: Sequence["Document"]) -> None:
    from guidegraph.kg.text import page_runs

    for d in documents:
        counts = {"page": d.pages, "passage": d.passages, "table row": d.table_rows}
        read = [f"{n} {thing}{'s' * (n > 1)}" for thing, n in counts.items() if n]
        read += [f"OCR on {page_runs(d.ocr_pages)}"] if d.ocr_pages else []
        about = ", ".join(str(part) for part in (d.publisher, d.year, d.language) if part)
        notes = [f"No text on {page_runs(d.empty_pages)}"] if d.empty_pages else []
        notes += ["Superseded: hidden from answers"] if d.edition == "superseded" else []
        notes += [f"Older edition of {d.newer_edition}"] if d.edition == "older" else []
        notes += [f"Will be read again: {step}" for step in d.failed_steps]
        say(d.document, "bold")
        say(f"  {d.title} ({about})")
        say(f"  {', '.join(read)}", "dim")
        for note in (*d.warnings, *notes):
            say(f"  {note}", "yellow")
