"""Turns a table into blocks: each row with its headers, group, caption and notes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from guidegraph.kg.passages import Span
from guidegraph.kg.reading.content import Block, table_row
from guidegraph.kg.reading.pdf.hyphenation import Speller
from guidegraph.kg.reading.pdf.paragraphs import CONTINUED, Paragraph, Part, is_bulleted
from guidegraph.kg.reading.pdf.tables.cells import Cell, Grid, Row
from guidegraph.kg.reading.pdf.tables.headers import (
    column_names,
    fit_under,
    header_depth,
    is_second_header,
    renamed,
    stands_out,
)
from guidegraph.kg.reading.pdf.tables.notes import applies, opens_note
from guidegraph.kg.reading.pdf.tables.rows import (
    VALUE,
    Start,
    separate_entries,
    split_band,
    starts,
    usual_leading,
)
from guidegraph.kg.reading.pdf.tables.table import LONGEST_GROUP, Series, Table

_SECTION = re.compile(r"(\d+(?:\.\d+)*)\.? +(?:[□☐] ?)?[A-Z]")
_MEASURE = re.compile(r"[A-Za-z. ]{2,20}\([a-z]{1,6}\)")
_BAND = re.compile(r"[<≤] ?[\d.]+|[\d.]+ ?[-–] ?[\d.]+")
_TALLEST_HEADER = 8  # lines


def table_parts(table: Table, speller: Speller) -> Iterator[Part]:
    series = table.series
    for index, grid in enumerate([] if table.is_right_half else table.grids):
        leading = usual_leading(grid.bands[1:] or grid.bands)
        titles, header, rows = _divided(grid, leading, table)
        if header:
            yield _set_aside(header)
            series.names = column_names(header, grid, table.rules)
        elif index or len(series.names) != len(grid.edges) - 1:
            series.names = []
        if index:
            series.groups, series.last_row = [], []
        writer = _RowWriter(table, speller, leading)
        yield from writer.parts([*titles, *rows], grid)


def _set_aside(header: list[Row]) -> Paragraph:
    """The rows repeat their headers, so these are no answer by themselves."""
    cells = list(dict.fromkeys(cell for row in header for cell in row))
    lines = [line for cell in cells for line in cell.lines]
    return Paragraph(lines, "furniture", entries={cell.lines[0] for cell in cells})


def _divided(grid: Grid, leading: float, table: Table) -> tuple[list[Row], list[Row], list[Row]]:
    """The titles above the header, the header, and the rows."""
    bands = list(grid.bands)
    if table.is_header:
        return [], bands, []
    titles = []
    # Over a lone table of two columns, a line above the second is that column's name.
    may_be_centred = not grid.is_boxed and (len(grid.edges) > 3 or len(table.grids) > 1)
    while len(bands) > 1 and len(bands[0]) == 1 and (bands[0][0].first == 0 or may_be_centred):
        titles.append(bands.pop(0))
    is_titled = bool(titles) and not any(map(_section_number, titles))
    full = [band for band in bands if len(band) > 1]
    crowded = sum(len(band[0].lines) > 4 and _is_listed(band, leading) for band in full)
    ruled = len(full) > 3 and crowded < 0.4 * len(full)
    ruled |= grid.is_boxed and (len(full) > 2 or not crowded)
    first, *others = (split_band(band, leading, ruled, grid.is_boxed) for band in bands)
    below = [row for rows in others for row in rows]
    if others and _height(bands[0]) <= _TALLEST_HEADER:
        ruled_off = not ruled and not grid.is_boxed and len(full) > 1 and _height(full[1]) > 2
        rows = [bands[0], *below]
        if depth := _header_depth(rows, table, ruled_off, is_titled):
            return titles, rows[:depth], rows[depth:]
    rows = [*first, *below]
    depth = _header_depth(rows, table, ruled_off=False, is_titled=is_titled)
    return titles, rows[:depth], rows[depth:]


def _header_depth(rows: list[Row], table: Table, ruled_off: bool, is_titled: bool) -> int:
    if table.is_continued and table.series.names and _repeats(rows[0], table.series):
        return header_depth(rows, ruled_off=True, opens_table=True)
    if (table.is_continued or len(table.grids) > 1) and not stands_out(rows[0], rows[1:]):
        return 0
    return header_depth(rows, ruled_off, opens_table=is_titled or bool(table.series.caption))


def _section_number(row: Row) -> list[str]:
    """["2", "1"] for a row that only says "2.1 Antibiotics", in bold."""
    match = _SECTION.match(row[0].text)
    is_title = len(row) == 1 and row[0].lines[0].bold and len(row[0].text) <= LONGEST_GROUP
    return match[1].split(".") if match and is_title else []


def _names_first_column(row: Row, following: Row) -> bool:
    """As "Weight (kg)" does when it stands below the header, over the first band of weights."""
    stub, below = row[0], following[0]
    is_first = stub.first == stub.last == below.first == 0
    return is_first and bool(_MEASURE.fullmatch(stub.text) and _BAND.fullmatch(below.text))


def _is_listed(band: Row, leading: float) -> bool:
    return all(
        sum(start >= Start.LIKELY for start in starts(cell, leading)) > 2 for cell in band[:2]
    )


def _height(row: Row) -> int:
    return max(len(cell.lines) for cell in row)


def _repeats(row: Row, series: Series) -> bool:
    known = {line.text for name in series.names for lines in name for line in lines}
    return all(line.text in known for cell in row for line in cell.lines)


@dataclass
class _RowWriter:
    table: Table
    speller: Speller
    leading: float
    rowless: set[Cell] = field(default_factory=set)

    def parts(self, rows: list[Row], grid: Grid) -> Iterator[Part]:
        series = self.table.series
        for index, row in enumerate(rows):
            if _repeats(row, series) if len(row) > 1 else CONTINUED.fullmatch(row[0].text):
                yield _set_aside([row])
                continue
            if series.names and index and is_second_header(rows[index - 1], row, rows[index + 1 :]):
                series.names = renamed(series.names, row)
                yield _set_aside([row])
                continue
            if _section_number(row) and not series.names:
                yield from self._drop_groups(0)
                series.last_row = []
                yield Paragraph(row[0].lines)
                continue
            following = rows[index + 1] if index + 1 < len(rows) else None
            if series.names and following and _names_first_column(row, following):
                series.names = [[row[0].lines], *series.names[1:]]
            above = rows[index - 1] if index else None
            ahead = rows[index + 1 : index + 4]
            leads = len(ahead) < 3 or any(len(other) > 1 for other in ahead)
            if len(row) == 1 and leads and self._names_group(row[0], following, grid, index):
                yield from self._open_group(row[0], above)
                if following is None:
                    groups = list(series.groups)  # they may go on over the page
                    yield from self._drop_groups(0)
                    series.groups = groups
                continue
            if len(row) == 1 and row[0].last > row[0].first:
                yield from self._drop_groups(_ended_by(row[0], series.groups))
            if row[0].first == 0:
                self._close_groups(row[0], above)
            # Empty cells at the start of a row mean "as above", unless they would hold values.
            before = (cell for cell in series.last_row if cell.last < row[0].first)
            row = [*(c for c in before if c.first == 0 or not VALUE.match(c.text)), *row]
            series.last_row = row if len(row) > 1 else []
            self.rowless.clear()
            if grid.is_boxed and not fit_under(row, series.names):
                series.names = []
            yield self._block(row)

    def _names_group(self, cell: Cell, following: Row | None, grid: Grid, index: int) -> bool:
        text, line = cell.text, cell.lines[0]
        if len(text) > LONGEST_GROUP or is_bulleted(line) or opens_note(line):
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
        series = self.table.series
        follows_group = above is not None and above[0] in series.groups
        yield from self._drop_groups(_group_depth(cell, series.groups, follows_group))
        series.groups.append(cell)
        series.last_row = []
        self.rowless.add(cell)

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
        return self.speller.write(cell.lines, separate_entries(cell, self.leading))


def _ended_by(statement: Cell, groups: list[Cell]) -> int:
    """A statement too long to name a group still ends the one whose bold type it opens in."""
    style = statement.words[0].style
    alike = (d for d, group in enumerate(groups) if style.bold and group.words[0].style == style)
    return next(alike, len(groups))


def _group_depth(cell: Cell, groups: list[Cell], follows_group: bool) -> int:
    """Numbered groups nest by their numbers. Any other replaces the last one set like it."""
    numbers = [_section_number([group]) for group in groups]
    if number := _section_number([cell]):
        inside = (d for d, n in enumerate(numbers, 1) if n and n == number[:-1][: len(n)])
        if depth := max(inside, default=0):
            return depth
        if any(numbers):
            return next(depth for depth, other in enumerate(numbers) if other)
    line, others = cell.lines[0], [group.lines[0] for group in groups]
    for depth, other in enumerate(others):
        aligned = min(abs(other.left - line.left), abs(other.x - line.x)) < 0.4 * line.size
        if other.style == line.style and aligned:
            return depth
    if not others or follows_group or line.left > others[-1].left + 2:
        return len(others)
    return int(others[0].bold and not line.bold)
