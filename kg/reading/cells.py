"""The cells of a table, in the one form that every format's tables are put into."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from guidegraph.kg.errors import ReadError
from guidegraph.kg.reading.content import one_line

MAX_CELLS = 10_000_000
_ENDS_OPEN = re.compile(r"(?:[.,;:(/<>≤≥=–-]|\b(?:and|or|of|not|to|in|for|with|than|per|the))$")
_OPENS_ON = re.compile(r"[(/]|(?:and|or|of|to|in|for|with|per|[mµμk]?g|mcg|m[lL]|daily)\b")


@dataclass(eq=False)
class GridCell:
    """A merged cell is one object that stands in every place that it covers."""

    text: str
    is_header: bool = False
    rows: int = 1
    columns: int = 1


Row = list[GridCell]


def spread(rows: Sequence[Sequence[GridCell]]) -> list[Row]:
    """Places cells that give their own extent, as rowspan and colspan do."""
    places: list[dict[int, GridCell]] = [{} for _ in rows]
    area = 0
    for top, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in places[top]:
                column += 1
            covered = places[top : top + cell.rows]
            check_cell_count(area := area + len(covered) * cell.columns)
            for place in covered:
                place.update(dict.fromkeys(range(column, column + cell.columns), cell))
    return [[p.get(i) or GridCell("") for i in range(max(p, default=-1) + 1)] for p in places]


def join_lines(lines: Iterable[str]) -> str:
    """A cell's lines on one line, kept apart so that two values never read as one."""
    text = last = ""
    for line in filter(None, map(one_line, lines)):
        is_wrapped = line[0].islower() and last[:1].isupper()
        runs_on = is_wrapped or _ENDS_OPEN.search(text[-10:])
        last = line if not is_wrapped else last
        text += ("" if not text else " " if runs_on or _OPENS_ON.match(line) else "; ") + line
    return text


def check_cell_count(count: int) -> None:
    if count > MAX_CELLS:
        raise ReadError(f"A table has more than {MAX_CELLS:,} cells. Split it into parts.")


def filled(row: Row) -> list[GridCell]:
    return list(dict.fromkeys(cell for cell in row if cell.text))


def is_marked(row: Row) -> bool:
    return all(cell.is_header for cell in filled(row))
