"""ask --file."""

from pathlib import Path
from typing import Any

import typer

from guidegraph.cli.common import complain, err, open_library, print_json, progress_bar, say
from guidegraph.graph.agent import Agent
from guidegraph.kg.errors import GuidegraphError, LibraryError
from guidegraph.reports.batch import Batch
from guidegraph.reports.report import counted

_INTERRUPTED = 130


def answer_file(
    source: Path,
    output: Path,
    column: str | None,
    library: str | None,
    model: str | None,
    options: dict[str, Any],
    *,
    as_json: bool,
) -> None:
    batch = Batch(source, output, column)
    resume = f"The answers so far are in {output}. Run the same command to go on."
    with open_library(library) as opened, Agent(opened, model) as agent:
        catalog = opened.snapshot().catalog
        if not catalog.by_id:
            raise LibraryError("The library is empty. Add to it with `guidegraph ingest FOLDER`.")
        catalog.select(options.get("documents", ()), options.get("publishers", ()))
        try:
            with progress_bar() as advance:

                def on_progress(done: int, total: int) -> None:
                    advance(line := f"Question {done + 1} of {total}", done / total)
                    if not err.is_terminal:
                        complain(line, "dim")

                report = batch.run(agent, options, on_progress)
        except KeyboardInterrupt:
            complain(f"Stopped. {resume}", "yellow")
            raise typer.Exit(_INTERRUPTED) from None
        except GuidegraphError as error:
            raise GuidegraphError(f"{error} {resume}" if output.exists() else error) from error
        finally:
            if copy := batch.report().earlier_copy:
                complain(f"{output} held something else too, so it was copied to {copy}.", "yellow")
    for row, cause in report.errors.items():
        complain(f"{output}, row {row}: {cause}")
    if as_json:
        print_json(report)
    else:
        if report.kept:
            kept = counted(report.kept, "answer")
            say(f"Kept {kept} from an earlier run. To ask afresh, choose another --out.")
        statuses = ", ".join(f"{count} {status}" for status, count in report.statuses.items())
        say(f"{counted(report.rows, 'row')} in {output}: {statuses}", "bold")
    raise typer.Exit(1 if report.errors else 0)
