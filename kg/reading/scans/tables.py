"""Tables in a picture: grids of cells, and columns that only alignment shows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median

import numpy as np

from guidegraph.kg.reading.boxes import Box, around
from guidegraph.kg.reading.content import Block, table_row
from guidegraph.kg.reading.scans.drawing import Enclosure
from guidegraph.kg.reading.scans.lines import Line, compose, has_word
from guidegraph.kg.reading.scans.order import clusters, columns_of, rows_of
from guidegraph.kg.reading.scans.prose import enclosed_words

Cell = list[Line]  # a merged cell is the same list in each place that it covers

_LONGEST_HEADER = 16  # words
_NOTE_MARKS = re.compile(r"[*†‡§]+")


@dataclass(eq=False)
class Table:
    rows: list[list[Cell]]
    shaded_top: bool = False

    @property
    def lines(self) -> list[Line]:
        return [line for row in self.rows for cell in row for line in cell]

    @property
    def box(self) -> Box:
        return around(line.box for line in self.lines)

    def blocks(self, caption: str, notes: Sequence[str]) -> list[Block]:
        rows = list(self.rows)
        if len(rows) > 2 and _is_banner(rows[0]):
            caption = f"{caption} {_text(rows.pop(0)[0])}".strip()
        depth = self._header_depth(rows)
        headers = [
            ", ".join(dict.fromkeys(filter(None, map(_text, column))))
            for column in zip(*rows[:depth], strict=True)
        ]
        blocks, group = [], ""
        for row, following in pairwise([*rows[depth:], []]):
            if _is_banner(row) and following and not _is_banner(following):
                group = _text(row[0])
                continue
            # A cell that spans columns is given once, under all of their headers.
            places = [[i for i, _ in run] for _, run in groupby(enumerate(row), lambda c: id(c[1]))]
            names = [" / ".join(dict.fromkeys(headers[i] for i in p)) for p in places if headers]
            values = [compose(enclosed_words(row[place[0]])) for place in places]
            block = table_row(
                [] if _is_banner(row) else names,
                [text for text, _ in values],
                value_spans=[spans for _, spans in values],
                caption=" › ".join(filter(None, [caption, group])),
            )
            block.notes = [note for note in notes if _applies(note, block, rows)]
            blocks.append(block)
        return blocks

    def _header_depth(self, rows: list[list[Cell]]) -> int:
        """Nought unless the first row is set apart: a false header would mislabel every value."""
        top, body = rows[0], rows[1:]
        top_lines = [line for cell in top for line in cell]
        body_lines = [line for row in body for cell in row for line in cell]
        if not top_lines or not body_lines or not has_word(" ".join(map(_text, top))):
            return 0
        if any(len(enclosed_words(cell)) > _LONGEST_HEADER for cell in top):
            return 0
        weight = min(line.weight for line in top_lines) / median(b.weight for b in body_lines)
        size = median(line.size for line in top_lines) / median(b.size for b in body_lines)
        bolder = weight > 1.15 * min(size, 1)
        names_numbers = not any(re.search(r"(?<![\w/.])\d", _text(cell)) for cell in top) and any(
            all(_text(row[column])[:1].isdigit() for row in body) for column in range(len(top))
        )
        if not (self.shaded_top or bolder or names_numbers):
            return 0
        grouped = any(left is right and left for left, right in pairwise(top))
        subdivided = top[0] is body[0][0] or not body[0][0] or not top[0]
        return 2 if grouped and subdivided and len(body) > 1 else 1


def is_note(text: str) -> bool:
    return bool(_NOTE_MARKS.match(text) or re.match(r"(?:notes?|abbreviations?):", text.lower()))


def ruled_tables(
    enclosures: Sequence[Enclosure], line_height: float
) -> tuple[list[Table], list[Enclosure]]:
    """The grids among the enclosures, and the enclosures that are in none."""
    reach = 0.6 * line_height

    def adjoin(a: Enclosure, b: Enclosure) -> bool:
        side = max(a.box.shared_width(b.box), a.box.shared_height(b.box))
        return a.rectangular and b.rectangular and a.box.gap(b.box) < reach < side

    tables, others = [], []
    for group in clusters(enclosures, adjoin):
        if table := _grid(group, reach):
            tables.append(table)
        elif len(group) == 2 and abs(group[0].box.x - group[1].box.x) < reach:
            others.append(group[0].joined_to(group[1]))  # one box, with a title bar
        else:
            others += group
    return tables, others


def aligned_tables(lines: Sequence[Line]) -> tuple[list[Table], list[Line]]:
    """The tables without a grid among the lines, and the lines that are in none."""
    rows = rows_of(lines)
    tables, others = [], []
    while rows:
        length = _aligned_run(rows)
        if table := _unruled(rows[:length]):
            tables.append(table)
            del rows[:length]
        else:
            others += rows.pop(0)
    return tables, others


def _grid(cells: list[Enclosure], reach: float) -> Table | None:
    lefts = _distinct([cell.box.left for cell in cells], reach)
    tops = _distinct([cell.box.top for cell in cells], reach)
    if len(lefts) < 2 or len(tops) < 2 or sum(bool(cell.lines) for cell in cells) < 4:
        return None
    grid = [
        [next((c for c in cells if c.box.holds(Box(x, y, x, y))), None) for x in lefts]
        for y in tops
    ]
    if sum(cell is None for row in grid for cell in row) > 0.15 * len(lefts) * len(tops):
        return None
    shades = [np.median([c.colour for c in row if c], axis=0) for row in grid if any(row)]
    like_top = [np.abs(shade - shades[0]).max() < 12 for shade in shades]
    rows = [[cell.lines if cell else [] for cell in row] for row in grid]
    return Table([row for row in rows if any(row)], not any(like_top[2:] or like_top[1:]))


def _distinct(edges: list[float], reach: float) -> list[float]:
    """A point just inside each row or column."""
    return sorted(max(group) + 1 for group in clusters(edges, lambda a, b: abs(a - b) < reach))


def _aligned_run(rows: list[list[Line]]) -> int:
    """How many rows keep the columns that the first one opens."""
    count = len(rows[0])
    lines, length = list(rows[0]), 1
    for index, (above, row) in enumerate(pairwise(rows), start=2):
        step = (row[0].box.y - above[0].box.y) / row[0].size
        lines += row
        if count < 2 or step > 5.5 or len(columns_of(lines)) < count or is_note(row[0].text):
            break
        if len(row) > 1 or row[0].box.left > rows[0][0].box.right or row[0].text[0].islower():
            length = index
    return length


def _unruled(rows: list[list[Line]]) -> Table | None:
    columns = columns_of(line for row in rows for line in row)
    if len(columns) < 2 or not all(map(_is_aligned, columns)):
        return None
    if any(line.bulleted for column in columns for line in column):
        return None
    running_on = sum(all(line.text[0].islower() for line in row) for row in rows if row[1:])
    if running_on > len(rows) / 2 or rows[0][0].text.endswith("-"):
        return None
    first_column = [line.text for line in columns[0]]
    wordy = median(len(line.words) for line in columns[0]) > 4
    if wordy or sum(any(map(str.isalpha, text)) for text in first_column) < len(first_column) / 3:
        return None  # columns of prose, or the axis of a graph
    steps = [below[0].box.y - above[0].box.y for above, below in pairwise(rows)]
    spaced = bool(steps) and max(steps) > 1.3 * min(steps)
    table: list[list[Cell]] = []
    for row, step in zip(rows, [float("inf"), *steps], strict=True):
        cells = [[line for line in row if line in column] for column in columns]
        tight = spaced and step < 1.15 * min(steps)
        wrapped = not cells[0] or (tight and (not all(cells) or row[0].text[0].islower()))
        if table and wrapped:
            table[-1] = [above + cell for above, cell in zip(table[-1], cells, strict=True)]
        else:
            table.append(cells)
    full = sum(all(row) for row in table)
    return Table(table) if full >= max(3, 0.6 * len(table)) else None


def _is_aligned(column: list[Line]) -> bool:
    edges = np.array([(line.box.left, line.box.x, line.box.right) for line in column])
    true = np.abs(edges - np.median(edges, axis=0)) < median(line.size for line in column)
    return bool(true.mean(axis=0).max() >= 0.7)


def _text(cell: Cell) -> str:
    return compose(enclosed_words(cell))[0]


def _is_banner(row: list[Cell]) -> bool:
    return all(cell is row[0] for cell in row)


def _applies(note: str, row: Block, rows: list[list[Cell]]) -> bool:
    """A note whose mark was not read in any cell goes with every row, so that none loses it."""
    mark = _NOTE_MARKS.match(note)
    if not mark or mark[0] in _NOTE_MARKS.findall(row.text):
        return True
    return not any(mark[0] in _NOTE_MARKS.findall(_text(c)) for cells in rows for c in cells)
