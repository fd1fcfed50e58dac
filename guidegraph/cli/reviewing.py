"""review."""

from pathlib import Path
from typing import Annotated

import typer

from guidegraph.cli.common import (
    DocumentsOption,
    JsonOption,
    LibraryOption,
    one_line,
    open_library,
    out,
    print_json,
)
from guidegraph.cli.printing import print_source, save_report
from guidegraph.reports.files import RECORD_FORMATS, output_format

_STYLES = {"contraindication": "bold white on red", "allergy": "bold white on red"}


def review(
    patient: Annotated[
        str, typer.Argument(help='Such as "78F, eGFR 28, asthma, on metformin 1 g bd, timolol".')
    ],
    library: LibraryOption = None,
    documents: DocumentsOption = None,
    output: Annotated[
        Path | None, typer.Option("--out", help="Write a record (.html) too.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Check a patient's medicines against the library's warnings."""
    from guidegraph.reports.report import of_review

    if output:
        output_format(output, RECORD_FORMATS)
    with open_library(library) as opened:
        found = opened.review(patient, documents=documents or ())
        if output:
            save_report(opened, of_review(found, patient, documents or ()), output)
    if as_json:
        print_json(found)
        return
    out.print(
        one_line(f"Patient, as understood: {found.patient.describe() or 'nothing'}"), style="cyan"
    )
    for number, alert in enumerate(found.alerts, 1):
        out.print()
        style = _STYLES.get(alert.kind, "bold black on yellow")
        out.print(one_line(f"{alert.kind.capitalize()}: {alert.concerns}"), style=style)
        if alert.via:
            out.print(one_line(f"Because {'; '.join(alert.via)}."))
        for excerpt in (alert, *alert.also):
            print_source(number, excerpt, f"“{excerpt.quote}”")
    if not found.alerts:
        out.print("\nNo warning was found.", style="bold")
    if found.unchecked:
        out.print("\nNot checked", style="bold")
    for line in found.unchecked:
        out.print(one_line(f"- {line}"))
    out.print(f"\n{found.note}", style="yellow")
