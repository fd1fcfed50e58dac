"""eval and its subcommands."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from guidegraph.cli.common import (
    JsonOption,
    LibraryOption,
    ModelOption,
    complain,
    one_line,
    open_library,
    out,
    print_json,
)
from guidegraph.kg.errors import InputError

if TYPE_CHECKING:
    from guidegraph.evals.results import Result


class _QuestionsByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.commands, *ctx.help_option_names):
            args = ["questions", *args]
        return super().parse_args(ctx, args)


app = typer.Typer(
    cls=_QuestionsByDefault,
    help="Measure the answers. `guidegraph eval FILE` is short for `eval questions FILE`.",
    no_args_is_help=True,
)

Data = Annotated[Path, typer.Argument(help="The folder that holds the data sets.")]
Kinds = Annotated[
    list[str] | None, typer.Option("--kind", help="Only this kind of question. Repeatable.")
]
Limit = Annotated[int | None, typer.Option(min=1, help="A fixed random sample of this size.")]
WithBaseline = Annotated[bool, typer.Option(help="Run plain RAG beside it.")]
Report = Annotated[
    Path | None, typer.Option(help="Write results.json and report.html to this folder.")
]
Work = Annotated[
    Path | None,
    typer.Option(envvar="GUIDEGRAPH_EVAL_WORK", help="Keeps libraries and cached results."),
]


@app.command()
def questions(
    file: Annotated[Path, typer.Argument(help="Questions, one JSON object a line.")],
    library: LibraryOption = None,
    model: ModelOption = None,
    kinds: Kinds = None,
    limit: Limit = None,
    baseline: WithBaseline = True,
    work: Work = None,
    report: Report = None,
    as_json: JsonOption = False,
) -> None:
    """Mark the answers to your own questions, on your own library."""
    from guidegraph.evals.exam import examine
    from guidegraph.evals.sets import read_questions
    from guidegraph.evals.workspace import Workspace
    from guidegraph.graph.agent import Agent

    asked = read_questions(file, kinds or (), limit)

    def run() -> Iterable["Result"]:
        with open_library(library) as opened, Agent(opened, model) as agent:
            yield examine(file.name, agent, asked, Workspace(work) if baseline else None)

    _show(run(), report, as_json)


@app.command()
def reported(
    library: LibraryOption = None,
    model: ModelOption = None,
    out: Annotated[
        Path | None, typer.Option(help="Write them as a file of questions, and ask nothing.")
    ] = None,
    report: Report = None,
    as_json: JsonOption = False,
) -> None:
    """Ask again the questions whose answers were marked wrong on the web page."""
    from guidegraph.evals.complaints import reported_questions
    from guidegraph.evals.exam import examine
    from guidegraph.graph.agent import Agent

    with open_library(library) as opened, Agent(opened, model) as agent:
        if not (asked := reported_questions(agent)):
            raise InputError("No answer has been marked wrong. The web page has a button for it.")
        if out:
            out.write_text(
                "".join(f"{question.model_dump_json()}\n" for question in asked), "utf-8"
            )
        else:
            _show([examine("reported", agent, asked, None)], report, as_json)


@app.command("all")
def all_sets(
    data: Data,
    sets: Annotated[
        list[str] | None,
        typer.Argument(
            help="Only these: exam, cases, heart, infection, acne, liveqa, musique, formats, "
            "triples, claims, emergencies, bc5cdr, vignettes."
        ),
    ] = None,
    model: ModelOption = None,
    limit: Limit = None,
    baseline: WithBaseline = True,
    work: Work = None,
    report: Report = None,
    as_json: JsonOption = False,
) -> None:
    """Run the published measures."""
    from guidegraph.evals.run import Run
    from guidegraph.evals.suite import run_sets
    from guidegraph.evals.workspace import Workspace

    _show(run_sets(Run(data, Workspace(work), model, limit, baseline), sets or ()), report, as_json)


@app.command()
def fit(
    source: Annotated[
        Path,
        typer.Argument(help="Your own questions, on --library; or the folder of data sets."),
    ],
    library: LibraryOption = None,
    folder: Annotated[
        Path | None, typer.Option("--out", help="For the weights. Default: WORK/fitted.")
    ] = None,
    limit: Limit = None,
    work: Work = None,
    report: Report = None,
    as_json: JsonOption = False,
) -> None:
    """Fit the weights that rank and judge, and measure them on questions left out of the fit."""
    from guidegraph.evals.fitting.run import fit_own, fit_published
    from guidegraph.evals.run import Run
    from guidegraph.evals.sets import read_questions
    from guidegraph.evals.workspace import Workspace

    workspace = Workspace(work)
    fitted = (folder or workspace.folder / "fitted").resolve()
    if source.is_dir():
        _show(fit_published(Run(source, workspace, limit=limit), fitted), report, as_json)
    else:
        asked = read_questions(source, limit=limit)
        _show([fit_own(library, source.name, asked, workspace, fitted)], report, as_json)
    complain(f"To use these weights, set GUIDEGRAPH_FITTED={fitted}", "dim")


@app.command()
def tune(data: Data, limit: Limit = None, work: Work = None) -> None:
    """Train the reranker's adapter, and one without each library. It takes hours on a CPU."""
    from guidegraph.evals.fitting.run import tune_adapters
    from guidegraph.evals.run import Run
    from guidegraph.evals.workspace import Workspace

    adapter = tune_adapters(Run(data, Workspace(work), limit=limit))
    out.print(one_line(str(adapter)), soft_wrap=True)
    complain("Now run `guidegraph eval fit` with the same work folder.", "dim")


@app.command()
def tune_claims(
    data: Data,
    folder: Annotated[Path, typer.Option("--out", help="Where to write what is fitted.")],
    work: Work = None,
) -> None:
    """Train the entailment model's adapter, and fit the check of claims. It takes half an hour."""
    from guidegraph.evals.fitting.claims import fit_claims
    from guidegraph.evals.run import Run
    from guidegraph.evals.safety import Claim
    from guidegraph.evals.workspace import Workspace

    run = Run(data, Workspace(work))
    published = [
        row for name in ("exam", "cases") for row in run.rows(f"{name}/claims.jsonl", Claim)
    ]
    fit_claims(published, run.work.folder, folder)


@app.command()
def ablations(
    data: Data,
    parts: Annotated[
        list[str] | None,
        typer.Argument(
            help="Only these: direct, mode, rewrite, rerank, graph_walk, relational, facts, "
            "expansion, page_images."
        ),
    ] = None,
    name: Annotated[str, typer.Option("--set", help="A set of questions.")] = "exam",
    model: ModelOption = None,
    kinds: Kinds = None,
    limit: Limit = None,
    work: Work = None,
    report: Report = None,
    as_json: JsonOption = False,
) -> None:
    """Ask a set again with one part of the agent switched off at a time."""
    from guidegraph.evals.ablations import run_ablations
    from guidegraph.evals.run import Run
    from guidegraph.evals.workspace import Workspace

    run = Run(data, Workspace(work), model, limit)
    _show(run_ablations(run, name, kinds or (), parts or ()), report, as_json)


@app.command()
def references(
    data: Data,
    sets: Annotated[
        list[str] | None, typer.Argument(help="Only these: medquad, graphrag_medical.")
    ] = None,
    model: ModelOption = None,
    scorer: Annotated[str, typer.Option(help="BERTScore's model.")] = "FacebookAI/roberta-base",
    limit: Limit = 200,
    work: Work = None,
    report: Report = None,
    as_json: JsonOption = False,
) -> None:
    """BLEU and BERTScore against reference answers: model alone, without the graph, with it."""
    from guidegraph.evals.references import run_references
    from guidegraph.evals.run import Run
    from guidegraph.evals.workspace import Workspace

    run = Run(data, Workspace(work), model, limit)
    _show(run_references(run, scorer, sets or ()), report, as_json)


@app.command()
def healthbench(
    files: Annotated[list[Path], typer.Argument(help="HealthBench's JSONL files.")],
    grader: Annotated[str, typer.Option(help="The model that grades: openai:NAME or google:NAME.")],
    library: LibraryOption = None,
    model: ModelOption = None,
    ids: Annotated[
        Path | None, typer.Option(help="Only the ids listed in this file, such as the hard subset.")
    ] = None,
    keywords: Annotated[
        list[str] | None,
        typer.Option("--keyword", help="Only conversations with this word. Repeatable."),
    ] = None,
    eye: Annotated[bool, typer.Option("--eye", help="Add the keywords of eye care.")] = False,
    limit: Limit = None,
    work: Work = None,
    report: Report = None,
    as_json: JsonOption = False,
) -> None:
    """Grade a model on HealthBench, alone and with your library. Run it again to resume."""
    from guidegraph.evals.healthbench import EYE, read_examples, run_healthbench
    from guidegraph.evals.workspace import Workspace
    from guidegraph.graph.agent import Agent

    examples = read_examples(files, ids, [*(keywords or ()), *(EYE if eye else ())], limit)

    def run() -> Iterable["Result"]:
        with open_library(library) as opened, Agent(opened, model) as agent:
            yield run_healthbench(examples, agent, grader, Workspace(work))

    _show(run(), report, as_json)


@app.command()
def speed(
    data: Data,
    parts: Annotated[
        list[str] | None,
        typer.Argument(
            help="Only these: guidelines, liveqa, answers, process, scale, growth, replica, "
            "conversation."
        ),
    ] = None,
    limit: Annotated[int, typer.Option(min=1, help="Questions behind each median.")] = 30,
    postgres: Annotated[
        str | None, typer.Option(metavar="URL", help="An empty database, which `replica` fills.")
    ] = None,
    work: Work = None,
    report: Report = None,
    as_json: JsonOption = False,
) -> None:
    """Time ingest and answers beside plain RAG. Run it on an idle machine."""
    from guidegraph.evals.run import Run
    from guidegraph.evals.speed import measure_speed
    from guidegraph.evals.workspace import Workspace

    run = Run(data, Workspace(work), limit=limit, postgres=postgres)
    _show(measure_speed(run, parts or ()), report, as_json)


def _show(results: Iterable["Result"], report: Path | None, as_json: bool) -> None:
    """Each result is printed and saved as it comes, so a long run that is stopped loses little."""
    from guidegraph.evals.report import write_report

    if report:
        report.mkdir(parents=True, exist_ok=True)  # a bad path should fail before the work
    done, page = [], None
    try:
        for result in results:
            done.append(result)
            page = write_report(done, report) if report else None
            if not as_json:
                _print(result)
    except BaseException:
        if as_json and done:
            print_json(done)
        raise
    if as_json:
        print_json(done)
    if page:
        complain(f"The report is {page}", "dim")


def _print(result: "Result") -> None:
    out.print(one_line(result.name), style="bold")
    for case in result.failures:
        name = f"{case.id} ({case.kind})" if case.kind else case.id
        line = "  " + ": ".join(filter(None, [name, "; ".join(case.faults), case.question]))
        out.print(one_line(line), style="dim", soft_wrap=True)
    if result.rows:
        _print_table(result)
    for note in result.notes:
        out.print(one_line(note), soft_wrap=True)
    out.print()


def _print_table(result: "Result") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    # A file or a pipe has no width to wrap to.
    console = out if out.is_terminal else Console(markup=False, emoji=False, width=250)
    whole = result.table()
    fits = sum(max(map(len, column)) + 2 for column in zip(*whole, strict=True)) < console.width
    header, *body = whole if fits else result.table(intervals=False)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for name in header:
        table.add_column(name if fits else name.replace(" ", "\n"), overflow="fold")
    for cells in body:
        table.add_row(*map(one_line, cells))
    console.print(table)
    if body != whole[1:]:
        console.print("A wider terminal, --json or --report shows the intervals.", style="dim")
