"""Recommendations, comparisons and changes as the rows of a spreadsheet."""

from collections.abc import Sequence

from guidegraph.kg.knowledge.recommendations.records import Change, Position, Recommendation
from guidegraph.reports.sheets import Rows, Value

_WORDS = ("number", "text", "direction", "strength", "grade", "patients", "dated")
_PLACE = ("document", "page", "heading", "title", "publisher", "year", "edition")
_SIDE = ("number", "text", "differing words", "strength", "grade", "document", "page", "heading")


def recommendation_rows(found: Sequence[Recommendation]) -> Rows:
    fields = (*_WORDS, *_PLACE)
    return [list(fields), *(_cells(said, fields) for said in found)]


def comparison_rows(positions: Sequence[Position]) -> Rows:
    fields = (*_WORDS, "differing words", *_PLACE)
    rows = [["source", "says", "conflicts with", *fields]]
    for position in positions:
        source, conflicts = position.source, "\n".join(position.conflicts)
        spoken = {"recommendation": position.recommendations, "remark": position.remarks}
        for kind, statements in spoken.items():
            rows += [[source, kind, conflicts, *_cells(said, fields)] for said in statements]
        if position.silent:
            searched = "\n".join(position.documents)
            rows.append([source, "silent", "", *(searched * (f == "document") for f in fields)])
    return rows


def change_rows(changes: Sequence[Change]) -> Rows:
    heading = [f"{side} {name}" for name in _SIDE for side in ("before", "after")]
    rows = [["kind", "what changed", *heading]]
    for change in changes:
        pairs = zip(_cells(change.before, _SIDE), _cells(change.after, _SIDE), strict=True)
        rows.append([change.kind, ", ".join(change.aspects), *(c for pair in pairs for c in pair)])
    return rows


def _cells(said: Recommendation | None, fields: Sequence[str]) -> list[str]:
    if said is None:
        return [""] * len(fields)
    marked = " | ".join(said.text[mark.start : mark.end] for mark in said.marks)
    values = (marked if name == "differing words" else getattr(said, name) for name in fields)
    return [value if isinstance(value, str) else Value(value) for value in values]
