"""The `guidegraph` command. Each subcommand imports what it needs when it runs."""

import atexit
import gc
import logging
import sys

import typer
from pydantic import ValidationError

from guidegraph.cli import (
    advising,
    asking,
    connecting,
    doctor,
    documents,
    evaluating,
    exporting,
    knowledge,
    reviewing,
    serving,
)
from guidegraph.cli.common import complain
from guidegraph.kg.errors import GuidegraphError, UsageError, invalid

_OBJECTS_PER_COLLECTION = 100_000

app = typer.Typer(
    help="Cited answers to medical questions from your own library of guidelines.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(documents.ingest)
app.command()(asking.ask)
app.command()(reviewing.review)
app.command()(advising.recommendations)
app.command()(advising.compare)
app.command()(advising.changes)
app.command()(asking.search)
app.command("list")(documents.list_documents)
app.command()(documents.correct)
app.command()(documents.remove)
app.command()(asking.threads)
app.command()(knowledge.facts)
app.command()(knowledge.synonyms)
app.command()(exporting.export)
app.command()(doctor.doctor)
app.command()(serving.serve)
app.command()(connecting.mcp)
app.command()(serving.token)
app.command()(serving.backup)
app.command()(serving.restore)
app.add_typer(evaluating.app, name="eval")


class _ToTerminal(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain(record.getMessage(), "dim" if record.levelno < logging.WARNING else "yellow")


def main() -> None:
    # Imports make a million objects and no garbage: searching them would be a fifth of a short run.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)
    log = logging.getLogger("guidegraph")
    log.addHandler(_ToTerminal())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app(prog_name="guidegraph")
    except ValidationError as error:
        complain(str(invalid(error)))
        sys.exit(2)
    except GuidegraphError as error:
        complain(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        complain(
            f"{error.filename or 'A file'} cannot be used ({error.strerror or error}). "
            "Check the path, its permissions and the free space."
        )
        sys.exit(1)
