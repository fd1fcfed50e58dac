"""A table on one page, and the blocks that its rows become."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from guidegraph.kg.reading.content import Block, Span, table_row
from guidegraph.kg.reading.pdf.model import Box, Line, Sheet, Word, around
from guidegraph.kg.reading.pdf.paragraphs import CAPTION, CONTINUED, Paragraph, Part, is_bulleted
from guidegraph.kg.reading.pdf.spelling import Speller
from guidegraph.kg.reading.pdf.tables.cells import Cell, Grid, Row, grids
from guidegraph.kg.reading.pdf.tables.headers import (
    column_names,
    header_depth,
    is_second_header,
    renamed,
    stands_out,
)
from guidegraph.kg.reading.pdf.tables.notes import applies, opens_note
from guidegraph.kg.reading.pdf.tables.regions import Region
from guidegraph.kg.reading.pdf.tables.rows import VALUE, Start, split_band, starts, usual_leading

_SECTION = re.compile(r"\d+(?:\.\d+)*\.? +[A-Z]")
_LONGEST_GROUP = 120


@dataclass
class Series:
    """What the parts of a table that runs over several pages have in common."""

    caption: str = ""
    caption_words: list[Word] = field(default_factory=list)
    notes: list[tuple[str, str]] = field(default_factory=list)  # the mark, if any, and the text
    names: list[list[list[Line]]] = field(default_factory=list)
    groups: list[Cell] = field(default_factory=list)
    stub: Cell | None = None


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
    return any(opens_note(cell.lines[0]) or len(cell.text) > _LONGEST_GROUP for cell in row)


def table_parts(table: Table, speller: Speller) -> Iterator[Part]:
    series = table.series
    for index, grid in enumerate(table.grids):
        leading = usual_leading(grid.bands[1:] or grid.bands)
        titles, header, rows = _divided(grid, leading, table)
        if header:
            series.names = column_names(header, grid, table.rules)
        elif index or len(series.names) != len(grid.edges) - 1:
            series.names = []
        if index:
            series.groups, series.stub = [], None
        writer = _RowWriter(table, speller, leading)
        yield from writer.parts([*titles, *rows], grid)


def _divided(grid: Grid, leading: float, table: Table) -> tuple[list[Row], list[Row], list[Row]]:
    """The titles above the header, the header, and the rows."""
    bands = list(grid.bands)
    titles = []
    while len(bands) > 1 and len(bands[0]) == 1 and (bands[0][0].first == 0 or not grid.is_boxed):
        titles.append(bands.pop(0))
    full = [band for band in bands if len(band) > 1]
    crowded = sum(len(band[0].lines) > 4 and _is_listed(band, leading) for band in full)
    ruled = len(full) > 3 and crowded < 0.4 * len(full)
    ruled |= grid.is_boxed and (len(full) > 2 or not crowded)
    opens = bool(table.series.caption or titles) and not table.is_continued
    inherits = table.is_continued and bool(table.series.names)

    def split(some: list[Row]) -> list[Row]:
        return [row for band in some for row in split_band(band, leading, ruled, grid.is_boxed)]

    if len(bands) > 1 and _height(bands[0]) <= 8:
        ruled_off = not ruled and len(full) > 1 and _height(full[1]) > 2 and not grid.is_boxed
        rows = [bands[0], *split(bands[1:])]
        if depth := header_depth(rows, ruled_off and len(table.grids) == 1, opens):
            if not inherits or stands_out(rows[0], rows[1:]) or _repeats(rows[0], table.series):
                return titles, rows[:depth], rows[depth:]
    rows = split(bands)
    depth = (
        0
        if inherits and not _repeats(rows[0], table.series)
        else header_depth(rows, False, opens or inherits)
    )
    if len(table.grids) > 1 and not stands_out(rows[0], rows[1:]):
        depth = 0
    return titles, rows[:depth], rows[depth:]


def _is_listed(band: Row, leading: float) -> bool:
    return all(
        sum(start >= Start.LIKELY for start in starts(cell, leading)) > 2 for cell in band[:2]
    )


def _height(row: Row) -> int:
    return max(len(cell.lines) for cell in row)


def _repeats(row: Row, series: Series) -> bool:
    known = {line.text for name in series.names for lines in name for line in lines}
    return all(cell.lines[0].text in known for cell in row)


@dataclass
class _RowWriter:
    table: Table
    speller: Speller
    leading: float
    rowless: set[Cell] = field(default_factory=set)

    def parts(self, rows: list[Row], grid: Grid) -> Iterator[Part]:
        series = self.table.series
        for index, row in enumerate(rows):
            if series.names and len(row) > 1 and _repeats(row, series):
                continue
            if len(row) == 1 and CONTINUED.fullmatch(row[0].text):
                continue
            if series.names and index and is_second_header(row, rows[index + 1 :]):
                series.names = renamed(series.names, row)
                continue
            following = rows[index + 1] if index + 1 < len(rows) else None
            above = rows[index - 1] if index else None
            if len(row) == 1 and self._names_group(row[0], following, grid, index):
                if _SECTION.match(row[0].text) and row[0].lines[0].bold and not series.names:
                    yield from self._drop_groups(0)
                    series.stub = None
                    yield Paragraph(row[0].lines)
                    continue
                yield from self._open_group(row[0], above)
                if following is None:
                    groups = list(series.groups)  # they may go on over the page
                    yield from self._drop_groups(0)
                    series.groups = groups
                continue
            if row[0].first == 0:
                self._close_groups(row[0], above)
                series.stub = row[0] if len(row) > 1 else None
            elif series.stub:  # an empty first cell means "as above"
                row = [series.stub, *row]
            self.rowless.clear()
            yield self._block(row)

    def _names_group(self, cell: Cell, following: Row | None, grid: Grid, index: int) -> bool:
        text, line = cell.text, cell.lines[0]
        if len(text) > _LONGEST_GROUP or is_bulleted(line) or opens_note(line):
            return False
        if text.endswith(".") and len(text.split()) > 4:
            return False
        spans = cell.last > cell.first
        if cell.first > 0:
            introduces = index == 0 or line.bold or text.endswith(":")
            return introduces and not grid.is_boxed and (spans or text.endswith(":"))
        if spans or following is None:
            return spans
        under = following[0].lines[0]
        stands_apart = line.style != under.style or abs(under.left - line.left) > 0.4 * line.size
        return stands_apart or following[0].first > 0 or text.endswith(":")

    def _open_group(self, cell: Cell, above: Row | None) -> Iterator[Block]:
        """A group replaces the last one set like it; one set otherwise lies within."""
        series = self.table.series
        line = cell.lines[0]
        for depth, group in enumerate(series.groups):
            other = group.lines[0]
            aligned = min(abs(other.left - line.left), abs(other.x - line.x)) < 0.4 * line.size
            if other.style == line.style and aligned:
                break
        else:
            depth = len(series.groups)
            follows_group = above is not None and above[0] in series.groups
            if depth and not follows_group and line.left < series.groups[-1].lines[0].left + 2:
                depth = 0 if line.bold or not series.groups[0].lines[0].bold else 1
        yield from self._drop_groups(depth)
        series.groups.append(cell)
        self.rowless.add(cell)
        series.stub = None

    def _drop_groups(self, depth: int) -> Iterator[Block]:
        """A name that no row came under was a row itself."""
        groups = self.table.series.groups
        dropped = groups[depth:]
        for index, group in enumerate(dropped):
            groups[depth:] = dropped[:index]
            if group in self.rowless:
                yield self._block([group])
        del groups[depth:]

    def _close_groups(self, stub: Cell, above: Row | None) -> None:
        """A group whose rows are indented ends where the indent does."""
        series = self.table.series
        if not series.groups or not above or above[0] in series.groups or above[0].first:
            return
        margin, line = series.groups[-1].lines[0], stub.lines[0]
        was_indented = above[0].lines[0].left > margin.left + 0.4 * line.size
        centred = abs(above[0].lines[0].x - line.x) < 1.5
        if was_indented and abs(line.left - margin.left) < 1 and not centred:
            series.groups.pop()

    def _block(self, row: Row) -> Block:
        series = self.table.series
        above = [
            [lines for column in range(c.first, c.last + 1) for lines in series.names[column]]
            if series.names and (len(row) > 1 or c.first == c.last)
            else []
            for c in row
        ]
        written = [self._written(cell) for cell in row]
        titles = [series.caption, *(self.speller.write(g.lines)[0] for g in series.groups)]
        words = [
            *series.caption_words,
            *(word for cell in (*series.groups, *row) for word in cell.words),
            *(word for name in above for lines in name for line in lines for word in line.words),
        ]
        return table_row(
            [self._name(cell) if name else "" for cell, name in zip(row, above, strict=True)],
            [text for text, _ in written],
            value_spans=[spans for _, spans in written],
            page=self.table.page,
            caption=" – ".join(title.rstrip(":") for title in titles if title),
            notes=[text for mark, text in series.notes if applies(mark, text, words)],
        )

    def _name(self, cell: Cell) -> str:
        columns = self.table.series.names[cell.first : cell.last + 1]
        names = (
            ", ".join(self.speller.write(lines)[0].rstrip(":") for lines in c) for c in columns
        )
        return " / ".join(dict.fromkeys(filter(None, names)))

    def _written(self, cell: Cell) -> tuple[str, list[Span]]:
        """Entries are kept apart, so that two values never read as one."""
        begun = zip(cell.lines, starts(cell, self.leading), strict=True)
        apart = {line for line, start in begun if start == Start.YES and not is_bulleted(line)}
        if cell.first and all(" " not in o.text and o.text.istitle() for o in cell.lines):
            apart = set(cell.lines)  # a list of names
        if cell.first == 0 and len(cell.lines) < 4:  # a name, unless it is a list of numbers
            apart = {line for line in apart if VALUE.match(line.text) or line.text[0] == "-"}
        return self.speller.write(cell.lines, apart)
