"""Options and output that the commands share."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

if TYPE_CHECKING:
    from guidegraph.kg.library import Library

# Markup is off, so that square brackets in a document or a file's name are only text.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)

# With those that turn the direction of text, which could show "01 mg" for "10 mg".
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")


class Mode(StrEnum):
    auto = "auto"
    fast = "fast"
    slow = "slow"


LibraryOption = Annotated[
    str | None,
    typer.Option(
        "--library",
        help="A folder or a postgresql:// URL. Default: GUIDEGRAPH_LIBRARY, or your data folder.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]
ModelOption = Annotated[
    str | None,
    typer.Option("--model", envvar="GUIDEGRAPH_MODEL", help="PROVIDER:NAME, such as openai:NAME."),
]
DocumentsOption = Annotated[
    list[str] | None, typer.Option("--document", help="Use only this document. Repeatable.")
]
PublishersOption = Annotated[
    list[str] | None, typer.Option("--publisher", help="Use only this publisher. Repeatable.")
]
OutOption = Annotated[
    Path | None,
    typer.Option("--out", help="Write a spreadsheet (.csv, .xlsx) or a record (.html)."),
]


def open_library(location: str | None, *, create: bool = False) -> "Library":
    from guidegraph.kg.library import Library

    return Library.open(location, create=create)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Gives a function that takes what is in hand and the share done. Only a terminal sees it."""
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda name, done: bar.update(task, completed=done, description=one_line(name))


def print_json(value: object) -> None:
    from pydantic_core import to_json

    sys.stdout.buffer.write(to_json(value, indent=2) + b"\n")
    sys.stdout.flush()


def one_line(text: str) -> str:
    return _CONTROL.sub(" ", text)


def printable(text: str) -> str:
    return "\n".join(map(one_line, text.split("\n")))


def say(line: str, style: str = "") -> None:
    out.print(one_line(line), style=style, soft_wrap=True)


def complain(message: str, style: str = "red") -> None:
    err.print(one_line(message), style=style, soft_wrap=True)
