"""Results as JSON, and as one HTML page that needs no other file and runs no script."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from pydantic_core import to_json

from guidegraph.evals.results import Result, Row


def write_report(results: Sequence[Result], folder: Path) -> Path:
    template = (files("guidegraph.evals") / "data" / "report.html").read_text("utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    page = environment.from_string(template).render(results=results, plots=_plots)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.json").write_bytes(to_json(results, indent=2))
    (folder / "report.html").write_text(page, "utf-8")
    return folder / "report.html"


def _plots(result: Result) -> list[tuple[str, float, list[Row]]]:
    """Each measure that is worth a plot, the end of its axis, and the rows that have it."""
    plots = []
    for name in result.measures:
        rows = [row for row in result.rows if name in row.figures]
        figures = [row.figures[name] for row in rows]
        if all(figure.unit in ("score", "similarity", "times") for figure in figures):
            plots.append((name, max(1, *(figure.value for figure in figures)), rows))
    return plots
