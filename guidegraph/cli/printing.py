"""Answers, sources and traces in a terminal."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from guidegraph.cli.common import complain, one_line, out, printable
from guidegraph.reports.files import FORMATS, output_format, write_whole

if TYPE_CHECKING:
    from guidegraph.graph.answer import Answer, Step
    from guidegraph.kg.library import Library
    from guidegraph.kg.records import Source
    from guidegraph.reports.report import Report

_BANNERS = {
    "answered": ("✔", "bold green"),
    "partial": ("?", "bold black on yellow"),
    "not_found": ("✘", "bold reverse"),
}


def print_advice(advice: str, console: Console = out) -> None:
    console.print(f"!! {advice}\n", style="bold white on red")


def print_answer(answer: "Answer", asked: str, *, advised: bool = False) -> None:
    from rich.markdown import Markdown

    text = printable(answer.text)
    if answer.urgent:
        advice, _, text = text.partition("\n\n")
        if not advised:
            print_advice(advice.strip("*"))
    if banner := _banner(answer):
        out.print(banner[0], style=banner[1])
    if answer.question.split() != asked.split():
        out.print(one_line(f"Understood as: {answer.question}"), style="cyan")
    if answer.patient:
        out.print(one_line(f"Patient, as understood: {answer.patient.describe()}"), style="cyan")
    out.print()
    out.print(Markdown(text, hyperlinks=False))
    if answer.citations:
        out.print("\nSources", style="bold")
    for citation in answer.citations:
        print_source(citation.number, citation, f"“{citation.quote}”")
    for warning in answer.warnings:
        if warning not in answer.text:
            out.print(one_line(f"Note: {warning}"), style="yellow")
    out.print(f"\n{answer.status} · {answer.route} path · --thread {answer.thread}", style="dim")


def _banner(answer: "Answer") -> tuple[str, str] | None:
    """Its sign and its words tell the three states apart where there is no colour."""
    from guidegraph.reports.report import status_in_words

    sign, style = _BANNERS[answer.status]
    was_searched = answer.status != "not_found" or answer.missing
    return (f"{sign} {status_in_words(answer)}", style) if was_searched else None


def print_source(number: int, source: "Source", text: str) -> None:
    out.print(one_line(f"[{number}] {source.reference} · {source.document}"), style="cyan")
    out.print(Padding(Text(printable(text)), (0, 0, 0, 4), expand=False))


def print_trace(trace: Sequence["Step"]) -> None:
    for step in trace:
        tokens = step.input_tokens + step.output_tokens
        cost = f"{step.seconds:.2f} s" + (f", {tokens} tokens" if tokens else "")
        name = "/".join(filter(None, [step.channel, step.node]))
        out.print(one_line(f"{name}: {step.summary} ({cost})"), style="bold")
        details = [
            *([f"query: {step.query}"] if step.node in ("router", "orchestrator") else []),
            *(f"bridge: {bridge}" for bridge in step.bridges),
            *(f"{c.name}({c.arguments}) → {c.error or c.results}" for c in step.probes),
            *(f"kept {c.document} {c.page or ''}: {c.text}" for c in step.kept),
            *(f"rejected {c.document} {c.page or ''}: {c.text}" for c in step.rejected[:5]),
            *([f"fallback: {step.fallback}"] if step.fallback else []),
        ]
        for detail in details:
            out.print(one_line(f"  {detail}"), style="dim")
    out.print()


def save_pages(library: "Library", answer: "Answer", folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    sources = answer.citations or answer.closest
    for document, page in dict.fromkeys((c.document, c.page) for c in sources):
        if page is None:
            complain(f"{document} has no pages to save.", "dim")
            continue
        here = [c for c in sources if (c.document, c.page) == (document, page)]
        name = re.sub(r"[^\w-]+", "_", document)[-100:]
        file = folder / f"{here[0].number}-{name}-page-{page}.png"
        boxes = [box for citation in here for box in citation.boxes]
        file.write_bytes(library.page_image(document, page, boxes, version=here[0].version))
        complain(f"Saved {file}", "dim")


def save_report(library: "Library", report: "Report", path: Path) -> None:
    from guidegraph.reports.record import as_file

    write_whole(path, as_file(library, report, output_format(path, FORMATS)))
    complain(f"Saved {path}", "dim")
