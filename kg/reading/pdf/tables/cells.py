"""Divides a table's region into rows of cells."""

import re
from bisect import bisect, insort
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from guidegraph.kg.reading.boxes import Box, around
from guidegraph.kg.reading.pdf.model import Line, Word
from guidegraph.kg.reading.pdf.tables.columns import gutters, levels, pieces
from guidegraph.kg.reading.pdf.tables.regions import Region

_RANGE = re.compile(r"[\d.]+ ?[-–] ?[\d.]+(?: ?[a-z]+)?")


@dataclass(eq=False)
class Cell:
    """A cell that spans rows is one object, and stands in each of them."""

    first: int
    last: int  # the columns that it covers
    lines: list[Line] = field(default_factory=list)
    room: float = 0  # the width that its lines may take

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @property
    def words(self) -> list[Word]:
        return [word for line in self.lines for word in line.words]


Row = list[Cell]  # without the empty cells


@dataclass
class Grid:
    """The cells between each two rules; such a band may still hold several rows."""

    edges: list[float]  # of the columns, the outer ones included
    bands: list[Row]
    is_boxed: bool


def grids(region: Region) -> Iterator[Grid]:
    if region.verticals:
        yield _boxed(region)
        return
    bands = _bands(region)
    for section in _sections(bands):
        lines = [line for band in section for line in band]
        body = [line for band in section[1:] for line in band]
        xs = max(gutters(lines), gutters(body), key=len)
        grid = open_grid(section, [region.left, *xs, region.right])
        _merge_unruled_stubs(grid, region.horizontals)
        yield grid


def _merge_unruled_stubs(grid: Grid, rules: list[Box]) -> None:
    """Where a rule leaves out the first columns, their cells go on, wherever their text stands."""
    reach = []  # the first column that the rule above each band covers
    for above, row in pairwise(grid.bands):
        top, bottom = (around(o for c in r for o in c.lines).y for r in (above, row))
        left = min((r.left for r in rules if top < r.top < bottom and r.width > 90), default=0)
        reach.append(sum((a + b) / 2 < left for a, b in pairwise(grid.edges)))
    for column in range(max(reach, default=0)):
        cuts = [0, *(i for i, first in enumerate(reach, 1) if first <= column), len(grid.bands)]
        for rows in (grid.bands[start:end] for start, end in pairwise(cuts)):
            cells = [cell for row in rows for cell in row if cell.first == cell.last == column]
            if len(cells) == 1:
                for row in rows:
                    if not any(cell.first <= column <= cell.last for cell in row):
                        insort(row, cells[0], key=lambda cell: cell.first)


def open_grid(bands: list[list[Line]], edges: list[float]) -> Grid:
    rows = [_open_cells(band, edges) for band in bands]
    for column in range(len(edges) - 1):
        cells = [cell for row in rows for cell in row if cell.first == cell.last == column]
        if inside := [line for cell in cells for line in cell.lines]:
            room = around(inside).width
            for cell in cells:
                cell.room = room
    return Grid(edges, rows, is_boxed=False)


def _merged(values: list[float], within: float) -> list[float]:
    kept: list[float] = []
    for value in sorted(values):
        if not kept or value - kept[-1] > within:
            kept.append(value)
    return kept


def _boxed(region: Region) -> Grid:
    verticals = [rule for rule in region.verticals if not _parts_ranges(rule, region.lines)]
    xs = _merged([rule.left for rule in verticals], 3)
    words = [word for line in region.lines for word in line.words]
    edges = [region.left]
    for x in xs:
        if any(edges[-1] < word.x < x for word in words):
            edges.append(x)
    edges.append(region.right)
    rules = [rule for rule in region.horizontals if _joins_edges(rule, [edges[0], *xs, edges[-1]])]
    ys = _merged([region.top, *(rule.top for rule in rules), region.bottom], 3.5)
    bands: list[Row] = []
    for top, bottom in pairwise(ys):
        middle = (top + bottom) / 2
        lines = [line for line in region.lines if top <= line.y < bottom]
        walls = [rule.left for rule in verticals if rule.top < middle < rule.bottom]
        cuts = {min(max(bisect(edges, x + 0.1) - 1, 1), len(edges) - 2) for x in walls}
        if not cuts and len(levels(lines)) < len(lines):  # a band without walls, such as a header
            cuts = {
                index
                for index, x in enumerate(edges[1:-1], 1)
                if not any(line.left + 2 < x < line.right - 2 for line in lines)
            }
        row = []
        for first, end in pairwise(sorted({0, *cuts, len(edges) - 1})):
            left, right = edges[first], edges[end]
            cell = Cell(first, end - 1, room=right - left - 8)
            closed = any(
                abs(rule.top - top) < 4 and rule.left < (left + right) / 2 < rule.right
                for rule in rules
            )
            if bands and not closed:
                same = (c for c in bands[-1] if (c.first, c.last) == (first, end - 1))
                cell = next(same, cell)
            low = left if first else -float("inf")
            high = right if end < len(edges) - 1 else float("inf")
            cell.lines += _lines_of([w for o in lines for w in o.words if low <= w.x < high], lines)
            row.append(cell)
        bands.append(row)
    filled = [[cell for cell in row if cell.lines] for row in bands]
    distinct = [
        row for above, row in pairwise([[], *filled]) if any(cell not in above for cell in row)
    ]
    return Grid(edges, distinct, is_boxed=True)


def _parts_ranges(rule: Box, lines: list[Line]) -> bool:
    """A rule through "3 - 3.9" in row after row lies under the cells' fill, and is no wall."""
    crossed = (o for o in lines if o.left < rule.left < o.right and rule.top < o.y < rule.bottom)
    return sum(bool(_RANGE.fullmatch(line.text)) for line in crossed) > 2


def _joins_edges(rule: Box, edges: list[float]) -> bool:
    """An underline does not reach from wall to wall."""
    return sum(rule.left - 4 < x < rule.right + 4 for x in edges) >= 2


def _lines_of(words: list[Word], lines: list[Line]) -> list[Line]:
    """These words as one line for each level."""
    wanted = set(words)
    parts = [Line.of(kept) for line in lines if (kept := [w for w in line.words if w in wanted])]
    return [_joined(level) for level in levels(parts)]


def _joined(level: list[Line]) -> Line:
    if len(level) == 1:
        return level[0]
    return Line.of([word for line in level for word in line.words])


def _bands(region: Region) -> list[list[Line]]:
    """Short rules, which stand under spanning headers, do not part rows."""
    ys = sorted(
        rule.top
        for rule in region.horizontals
        if rule.width > 0.9 * region.width
        or (
            rule.width > 0.4 * region.width
            and rule.right > region.right - 9
            and _in_body(rule, region)
        )
    )
    bands: dict[int, list[Line]] = {}
    for line in pieces(region.lines):
        bands.setdefault(bisect(ys, line.y), []).append(line)
    return [part for index in sorted(bands) for part in _with_label_apart(bands[index])]


def _with_label_apart(band: list[Line]) -> list[list[Line]]:
    """The name of the next group may stand just above its rule, at the foot of this band."""
    *rows, last = levels(band)
    if len(rows) < 2 or len(last) > 1 or not last[0].text[0].isupper():
        return [band]
    others = [line for row in rows for line in row]
    is_apart = last[0].top - rows[-1][0].bottom > 0.5 * last[0].size
    return [others, last] if is_apart and all(o.style != last[0].style for o in others) else [band]


def _in_body(rule: Box, region: Region) -> bool:
    return any(
        other.width > 0.9 * region.width and region.top + 8 < other.top < rule.top
        for other in region.horizontals
    )


def _sections(bands: list[list[Line]]) -> list[list[list[Line]]]:
    """Under one caption may stand several small tables, each with columns of its own."""
    sections: list[list[list[Line]]] = []
    for band in bands:
        if not sections or (len(band) == 1 and len(sections[-1][-1]) > 1):
            sections.append([])
        sections[-1].append(band)
    lines = [[line for band in each if len(band) > 1 for line in band] for each in sections]
    xs = gutters(lines[0])
    differs = any(
        len(gutters(others)) != len(xs)
        and sum(any(line.left < x < line.right for x in xs) for line in others)
        > max(1, len(others) / 8)
        for others in lines[1:]
    )
    return sections if differs else [bands]


def _open_cells(lines: list[Line], edges: list[float]) -> Row:
    """One cell for each column, and one for each line that crosses columns."""
    xs = edges[1:-1]
    spans: dict[tuple[int, int], list[Line]] = {}
    for level in levels(lines):
        placed: list[tuple[int, int, list[Line]]] = []
        for line in (part for whole in level for part in _parted(whole, xs)):
            slack = min(0.25 * line.width, 1.5 * line.size)
            first, last = bisect(xs, line.left + slack), bisect(xs, line.right - slack)
            if placed and first <= placed[-1][1]:
                placed[-1] = placed[-1][0], last, [*placed[-1][2], line]
            else:
                placed.append((first, last, [line]))
        for first, last, parts in placed:
            spans.setdefault((first, last), []).append(_joined(parts))
    return [
        Cell(*span, inside, max(o.width for o in inside)) for span, inside in sorted(spans.items())
    ]


def _parted(line: Line, xs: list[float]) -> list[Line]:
    """Two cells that almost touch look like one line."""
    for index, (a, b) in enumerate(pairwise(line.words), 1):
        if b.left - a.right > 0.45 * line.size and any(a.right - 2 < x < b.left + 2 for x in xs):
            return [Line.of(line.words[:index]), *_parted(Line.of(line.words[index:]), xs)]
    return [line]
