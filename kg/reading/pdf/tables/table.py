"""A table on one page."""

from dataclasses import dataclass, field

from guidegraph.kg.reading.pdf.model import Box, Line, Sheet, Word, around
from guidegraph.kg.reading.pdf.paragraphs import CAPTION
from guidegraph.kg.reading.pdf.tables.cells import Cell, Grid, Row, grids
from guidegraph.kg.reading.pdf.tables.notes import opens_note
from guidegraph.kg.reading.pdf.tables.regions import Region

LONGEST_GROUP = 120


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
    while last and _is_footer(last[-1]):
        left_out += [line for cell in last.pop() for line in cell.lines]
    if not first or not last or not any(len(row) > 1 for grid in found for row in grid.bands):
        return None
    inside = set(region.lines)
    sheet.lines = [line for line in sheet.lines if line not in inside] + left_out
    lines = [line for grid in found for row in grid.bands for cell in row for line in cell.lines]
    _, top, _, bottom = around(lines)
    return Table(
        region.left, top, region.right, bottom, sheet.frame.page, found, region.horizontals
    )


def _is_footer(row: Row) -> bool:
    if any(cell.first for cell in row) or not row[-1].last:
        return False
    return any(opens_note(cell.lines[0]) or len(cell.text) > LONGEST_GROUP for cell in row)
