"""A report as a file: a spreadsheet, or one page of HTML that needs nothing else."""

from datetime import datetime
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from guidegraph.kg.library import Library
from guidegraph.kg.records import Document, Source
from guidegraph.reports.answer_tree import answer_tree, plain_text
from guidegraph.reports.extracts import MAX_PICTURES, Extracts
from guidegraph.reports.files import Format
from guidegraph.reports.report import SILENCE, Report, labels, pieces
from guidegraph.reports.sheets import write_sheet


def as_file(library: Library, report: Report, chosen: Format) -> bytes:
    if chosen != "html":
        return write_sheet(report.rows, chosen)
    used: list[Document | Source] = [*report.documents, *report.sources]
    editions = {(each.document, each.version): each for each in used}
    page = (
        _templates()
        .get_template(f"{report.kind}.html")
        .render(
            report=report,
            date=datetime.now().astimezone(),
            editions=editions.values(),
            extracts=Extracts(library),
        )
    )
    return page.encode(errors="replace")


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("guidegraph.reports", "data"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        answer_tree=answer_tree,
        plain_text=plain_text,
        labels=labels,
        pieces=pieces,
        MAX_PICTURES=MAX_PICTURES,
        SILENCE=SILENCE,
    )
    return environment
