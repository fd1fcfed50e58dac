"""ask, search and threads."""

import sys
from collections.abc import Iterator
from contextlib import nullcontext
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console

from guidegraph.cli.common import (
    DocumentsOption,
    JsonOption,
    LibraryOption,
    Mode,
    ModelOption,
    PublishersOption,
    err,
    one_line,
    open_library,
    out,
    print_json,
)
from guidegraph.cli.printing import (
    print_advice,
    print_answer,
    print_source,
    print_trace,
    save_pages,
    save_report,
)
from guidegraph.graph.errors import ModelError
from guidegraph.kg.errors import LibraryError, UsageError
from guidegraph.reports.files import RECORD_FORMATS, output_format

if TYPE_CHECKING:
    from guidegraph.graph.agent import Agent
    from guidegraph.graph.answer import Answer
    from guidegraph.kg.library import Library


def ask(
    question: Annotated[
        str | None, typer.Argument(help="Leave it out to open a conversation.")
    ] = None,
    library: LibraryOption = None,
    mode: Annotated[Mode | None, typer.Option(help="fast is one hop; slow plans several.")] = None,
    thread: Annotated[str | None, typer.Option(help="Continue this conversation.")] = None,
    model: ModelOption = None,
    documents: DocumentsOption = None,
    publishers: PublishersOption = None,
    prefer: Annotated[
        list[str] | None, typer.Option(help="A publisher or document to put first. Repeatable.")
    ] = None,
    trace: Annotated[bool, typer.Option("--trace", help="Print how it was found.")] = False,
    pages: Annotated[
        Path | None,
        typer.Option("--save-pages", help="Write the cited pages, highlighted, to this folder."),
    ] = None,
    file: Annotated[
        Path | None, typer.Option(help="Answer each question of this CSV, XLSX or TXT file.")
    ] = None,
    column: Annotated[
        str | None, typer.Option(help='The heading of its questions. Default: "question".')
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--out", help="A record (.html); with --file, the answers (.csv, .xlsx)."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Answer a question from the library, citing each page."""
    from guidegraph.kg.library import checked_query

    chosen = {"mode": mode and mode.value, "documents": documents, "publishers": publishers}
    options = {name: value for name, value in {**chosen, "prefer": prefer}.items() if value}
    if file:
        from guidegraph.cli.spreadsheets import answer_file

        if question is not None or thread or trace or pages:
            raise UsageError(
                "With --file, leave out a question, --thread, --trace and --save-pages."
            )
        if not output:
            raise UsageError("--file needs a place for the answers. Add --out answers.xlsx.")
        answer_file(file, output, column, library, model, options, as_json=as_json)
        return
    if column:
        raise UsageError("--column names a column of a spreadsheet. Give one with --file.")
    if output:
        if question is None:
            raise UsageError("--out needs a question, or a spreadsheet of them with --file.")
        output_format(output, RECORD_FORMATS)
    questions = _typed_questions() if question is None else iter([checked_query(question)])
    with open_library(library) as opened:
        opened.warm_up()
        with _agent(opened, model, question) as agent:
            for asked in questions:
                answer, advised = _answer(agent, asked, thread, options, err if as_json else out)
                thread = answer.thread
                if as_json:
                    print_json(answer)
                else:
                    if trace:
                        print_trace(answer.trace)
                    print_answer(answer, asked, advised=advised)
                if pages:
                    save_pages(opened, answer, pages)
                if output:
                    from guidegraph.reports.report import of_answer

                    save_report(opened, of_answer(opened, answer, asked), output)


def search(
    query: str,
    library: LibraryOption = None,
    k: Annotated[int, typer.Option("-k", min=1, help="How many passages.")] = 10,
    documents: DocumentsOption = None,
    publishers: PublishersOption = None,
    year: Annotated[int | None, typer.Option(help="Use only documents of this year.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Show the passages that best match a query."""
    with open_library(library) as opened:
        if not opened.snapshot().catalog.by_id:
            raise LibraryError("The library is empty. Add to it with `guidegraph ingest FOLDER`.")
        hits = opened.search(
            query, k, documents=documents or (), publishers=publishers or (), year=year
        )
    if as_json:
        print_json(hits)
        return
    for number, hit in enumerate(hits, 1):
        print_source(number, hit, hit.text)
    if not hits:
        out.print("No passage matches.")


def threads(
    library: LibraryOption = None,
    delete: Annotated[
        list[str] | None, typer.Option(help="Delete this conversation. Repeatable.")
    ] = None,
    expire: Annotated[
        float | None,
        typer.Option(min=0, max=36500, metavar="DAYS", help="Delete those idle for this long."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List, delete or expire conversations. They may hold patient details."""
    from guidegraph.graph.agent import Agent

    with open_library(library) as opened, Agent(opened) as agent:
        for thread in delete or []:
            agent.threads.delete(thread)
        expired = 0 if expire is None else agent.threads.expire(timedelta(days=expire))
        left = agent.threads.list()
    if as_json:
        print_json(left)
    elif delete or expire is not None:
        out.print(f"Deleted {len(delete or []) + expired}; {len(left)} left.")
    else:
        for kept in left:
            when = f"{kept.updated.astimezone():%Y-%m-%d %H:%M}"
            out.print(one_line(f"{kept.id}  {when}  {kept.title[:80]}"), soft_wrap=True)
        if not left:
            out.print("There are no conversations.")


def _typed_questions() -> Iterator[str]:
    interactive, asked = sys.stdin.isatty(), False
    if interactive:
        err.print("Ask a question, then follow it up. An empty line ends the conversation.")
    while True:
        if interactive:
            err.print("\n> ", end="", style="bold")
        line = sys.stdin.readline()
        if line.strip():
            asked = True
            yield line
        elif interactive or not line:
            break
    if not (asked or interactive):
        raise UsageError('No question was given. Ask one: guidegraph ask "What treats acne?"')


def _agent(library: "Library", model: str | None, question: str | None) -> "Agent":
    from guidegraph.graph.agent import Agent
    from guidegraph.graph.node_context import with_advice
    from guidegraph.graph.triage import advice_for

    try:
        return Agent(library, model)
    except ModelError as error:
        raise with_advice(error, advice_for(question or "")) from None


def _answer(
    agent: "Agent", question: str, thread: str | None, options: dict[str, Any], console: Console
) -> tuple["Answer", bool]:
    """Also whether emergency advice has been printed to that console already."""
    from rich.text import Text

    from guidegraph.graph.answer import Answer, Step

    advised = False
    try:
        with err.status("Reading the question") if err.is_terminal else nullcontext() as status:
            for event in agent.stream(question, thread=thread, **options):
                if isinstance(event, Step) and event.advice:
                    print_advice(event.advice, console)
                    advised = True
                elif isinstance(event, Step) and status:
                    status.update(Text(one_line(f"{event.node}: {event.summary}")[: err.width - 4]))
    except ModelError as error:
        raise ModelError(f"{error} To resume, ask again with --thread {error.thread}.") from None
    assert isinstance(event, Answer)
    return event, advised
