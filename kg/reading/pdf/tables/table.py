"""A table on one page."""

from bisect import bisect
from dataclasses import dataclass, field

from guidegraph.kg.reading.boxes import Box, around
from guidegraph.kg.reading.pdf.model import Line, Sheet, Word
from guidegraph.kg.reading.pdf.paragraphs import CAPTION
from guidegraph.kg.reading.pdf.tables.cells import Cell, Grid, Row, grids
from guidegraph.kg.reading.pdf.tables.notes import opens_note
from guidegraph.kg.reading.pdf.tables.regions import Region

LONGEST_GROUP = 120
_FOLD = 12.0  # how near to the edge of its page a rule must come


@dataclass
class Series:
    """What the parts of a table that runs over several pages have in common."""

    caption: str = ""
    caption_words: list[Word] = field(default_factory=list)
    notes: list[tuple[str, str]] = field(default_factory=list)  # the mark, if any, and the text
    names: list[list[list[Line]]] = field(default_factory=list)
    groups: list[Cell] = field(default_factory=list)
    last_row: Row = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Table(Box):
    page: int
    grids: list[Grid]
    rules: list[Box]
    series: Series = field(default_factory=Series)
    is_continued: bool = False
    is_header: bool = False  # it has been left alone at the foot of its page
    is_right_half: bool = False  # its cells have joined the rows on the page before

    @property
    def size(self) -> float:
        return self.grids[0].bands[-1][-1].lines[0].size


def take_table(region: Region, sheet: Sheet) -> Table | None:
    """Removes the table's lines from the sheet, but not a caption or notes inside its frame."""
    if not set(region.lines) <= set(sheet.lines):
        return None
    found = [grid for grid in grids(region) if grid.bands]
    if not found:
        return None
    first, last = found[0].bands, found[-1].bands
    left_out: list[Line] = []
    if any(len(row) == 1 and CAPTION.match(row[0].text) for row in first[:1]):
        left_out += first.pop(0)[0].lines
    if len(last) > 2 and len(last[-1]) == 1 and not last[-1][0].first and _is_footer(last[-2]):
        left_out += last.pop()[0].lines  # the source, under the notes
    while last and _is_footer(last[-1]):
        left_out += [line for cell in last.pop() for line in cell.lines]
    if not first or not last or not any(len(row) > 1 for grid in found for row in grid.bands):
        return None
    inside = set(region.lines)
    sheet.lines = [line for line in sheet.lines if line not in inside] + left_out
    lines = [line for grid in found for row in grid.bands for cell in row for line in cell.lines]
    _, top, _, bottom = around(lines).edges
    return Table(
        region.left, top, region.right, bottom, sheet.frame.page, found, region.horizontals
    )


def join_facing(left: Table, right: Table) -> bool:
    """Joins the halves of a table whose rules run over the fold between two pages."""
    if right.page != left.page + 1 or right.left > _FOLD or len(left.grids + right.grids) > 2:
        return False
    ys = sorted({round(rule.top) for rule in left.rules})
    if len(ys) < 3 or not all(any(abs(r.top - y) < 1.5 for r in right.rules) for y in ys[1:-1]):
        return False
    grid, rest = left.grids[0], right.grids[0]
    if left.right < grid.bands[0][0].words[0].frame.width - _FOLD:
        return False
    rows = {bisect(ys, row[0].lines[0].y): row for row in grid.bands}
    places = [bisect(ys, row[0].lines[0].y) for row in rest.bands]
    if len(rows) < len(grid.bands) or not set(places) <= set(rows):
        return False
    shift = len(grid.edges) - 1
    for cell in {cell for row in rest.bands for cell in row}:
        cell.first, cell.last = cell.first + shift, cell.last + shift
    for place, row in zip(places, rest.bands, strict=True):
        rows[place] += row
    grid.edges += [left.right + x for x in rest.edges[1:]]
    right.series, right.is_right_half = left.series, True
    return True


def _is_footer(row: Row) -> bool:
    if any(cell.first for cell in row) or not row[-1].last:
        return False
    return any(opens_note(cell.lines[0]) or len(cell.text) > LONGEST_GROUP for cell in row)
