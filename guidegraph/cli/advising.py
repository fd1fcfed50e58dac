"""recommendations, compare and changes."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.padding import Padding
from rich.text import Text

from guidegraph.cli.common import (
    DocumentsOption,
    JsonOption,
    LibraryOption,
    OutOption,
    one_line,
    open_library,
    out,
    print_json,
    say,
)
from guidegraph.cli.printing import save_report
from guidegraph.reports.files import FORMATS, output_format

if TYPE_CHECKING:
    from guidegraph.kg.knowledge.recommendations.records import Change, Position, Recommendation
    from guidegraph.kg.library import Library
    from guidegraph.reports.report import Report

_MARKED = "bold black on yellow"
_KIND_STYLES = {"changed": "bold yellow", "added": "bold green", "removed": "bold red"}


def recommendations(
    topic: Annotated[str | None, typer.Argument(help="Leave it out to list them all.")] = None,
    documents: DocumentsOption = None,
    number: Annotated[str | None, typer.Option(help="As printed, such as 1.4.32.")] = None,
    library: LibraryOption = None,
    output: OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """List recommendations, by topic, document or number."""
    from guidegraph.reports.report import of_recommendations

    with _open(library, output) as opened:
        found = opened.recommendations(topic, documents, number)
        report = of_recommendations(found, topic, documents or (), number)
        if not _delivered(opened, report, output, as_json):
            for said in found:
                out.print(_statement(said), end="\n\n")
            say(f"{report.summary}.", "bold")


def compare(
    topic: Annotated[str, typer.Argument(help='Such as "blood pressure target in diabetes".')],
    documents: DocumentsOption = None,
    library: LibraryOption = None,
    output: OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what each source recommends on a topic, side by side."""
    from guidegraph.reports.report import of_comparison

    with _open(library, output) as opened:
        positions = opened.compare(topic, documents)
        report = of_comparison(opened, positions, topic, documents or ())
        if not _delivered(opened, report, output, as_json):
            _print_comparison(positions)
            say(f"{report.summary}.", "bold")


def changes(
    older: Annotated[str, typer.Argument(help="A document's name, as `list` shows it.")],
    newer: Annotated[str, typer.Argument(help="The document to compare it with.")],
    topic: Annotated[str | None, typer.Option(help="Only the changes on this topic.")] = None,
    library: LibraryOption = None,
    output: OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what was added, removed and changed between two documents, the gravest first."""
    from guidegraph.reports.report import of_changes

    with _open(library, output) as opened:
        found = opened.changes(older, newer, topic)
        report = of_changes(opened, found, older, newer, topic)
        if not _delivered(opened, report, output, as_json):
            for change in found:
                _print_change(change)
            say(f"{report.summary}.", "bold")


def _open(library: str | None, output: Path | None) -> "Library":
    if output:
        output_format(output, FORMATS)
    return open_library(library)


def _delivered(library: "Library", report: "Report", output: Path | None, as_json: bool) -> bool:
    """False if it is still to be printed for a person."""
    if output:
        save_report(library, report, output)
    if as_json:
        print_json(report.content)
    elif output:
        say(f"{report.summary}.", "bold")
    return as_json or output is not None


def _print_comparison(positions: Sequence["Position"]) -> None:
    from rich.table import Table

    from guidegraph.reports.report import SILENCE

    table = Table(show_lines=True)
    table.add_column("Source", max_width=22, overflow="fold")
    table.add_column("What it says", overflow="fold")
    for position in positions:
        if not position.silent:
            source = Text(one_line(position.source), "bold")
            if position.conflicts:
                source.append(
                    "\n" + one_line(f"Conflicts with {', '.join(position.conflicts)}"), "red"
                )
            said = [*position.recommendations, *position.remarks]
            table.add_row(source, Text("\n\n").join(map(_statement, said)))
    if silent := [position.source for position in positions if position.silent]:
        names = Text(one_line("; ".join(silent)))
        table.add_row(Text("Silent", "bold"), names.append(f"\n{SILENCE}", "dim"))
    if positions:
        out.print(table)


def _print_change(change: "Change") -> None:
    aspects = f": {', '.join(change.aspects)}" if change.aspects else ""
    say(change.kind.capitalize() + aspects, _KIND_STYLES[change.kind])
    for name, said in (("Before", change.before), ("After", change.after)):
        if said:
            side = Text.assemble((f"{name}: ", "bold"), _statement(said))
            out.print(Padding(side, (0, 0, 0, 2), expand=False))
    out.print()


def _statement(said: "Recommendation") -> Text:
    from guidegraph.reports.report import labels, pieces

    text = Text()
    if said.number:
        text.append(f"{one_line(said.number)} ", "bold")
    for piece, aspect in pieces(said):
        words = "\n".join(map(one_line, piece.split("\n")))
        if aspect:
            text.append(words if out.color_system else f"«{words}»", _MARKED)
        else:
            text.append(words)
    if known := labels(said):
        text.append("\n" + one_line(" · ".join(known)), "italic")
    return text.append("\n" + one_line(f"{said.reference} · {said.document}"), "cyan")
