"""Finds the rows that no rule parts, by where the entries of each column begin."""

import re
from enum import IntEnum
from itertools import pairwise

from guidegraph.kg.reading.pdf.model import Line
from guidegraph.kg.reading.pdf.paragraphs import first_word_width, is_bulleted, text_left
from guidegraph.kg.reading.pdf.tables.cells import Cell, Row
from guidegraph.kg.reading.pdf.tables.columns import levels

VALUE = re.compile(r"[<>≤≥~±+–−$€£-]? ?\.?\d")
_ENDS_OPEN = re.compile(
    r"(?:[,(/&+±<>≤≥=×\xad]|\w[–-]|\b(?:and|or|of|not|to|in|for|with|than|per|the|a|if|by|at|as|every))$"
)
_OPENS_ON = re.compile(r"[(\[/&]|(?:and|or|of|to|in|for|with|per|[mµμk]?g|mcg|m[lL]|daily)\b")
_NAME_GOES_ON = re.compile(r"\w [A-Z][a-z]+$|\b(?:on|from|versus|vs)$")


class Start(IntEnum):
    """Whether a line begins a new entry of its cell."""

    NO = 0
    UNLIKELY = 1
    LIKELY = 2
    YES = 3


def starts(cell: Cell, leading: float) -> list[Start]:
    found = [Start.YES]
    opening = cell.lines[0]
    depth = 0
    for above, line in pairwise(cell.lines):
        depth = max(depth + sum(map(above.text.count, "([")) - sum(map(above.text.count, ")]")), 0)
        found.append(_start(opening, above, line, cell.room, leading, bracketed=depth > 0))
        if found[-1] >= Start.LIKELY:
            opening, depth = line, 0
    return found


def _start(
    opening: Line, above: Line, line: Line, room: float, leading: float, bracketed: bool
) -> Start:
    step = (line.baseline - above.baseline) / line.size
    if step > 1.65 * leading or is_bulleted(line):
        return Start.YES
    if bracketed or _ENDS_OPEN.search(above.text) or _OPENS_ON.match(line.text):
        return Start.NO
    if step > 1.22 * leading or (
        above.bold != line.bold
        and not line.text[0].islower()
        and above.style != line.words[0].style
    ):
        return Start.YES
    fitted = above.width + first_word_width(line) + 0.6 * line.size < room
    centred = abs(line.x - above.x) < 1.5
    indent = line.left - opening.left
    if VALUE.match(opening.text) and VALUE.match(line.text) and opening is above:
        return Start.YES
    if indent > 0.5 * line.size and not centred and not fitted:
        return Start.NO
    if is_bulleted(opening) and abs(text_left(opening) - line.left) < 2:
        return Start.NO
    if line.left < above.left - 0.5 * line.size and not centred:
        return Start.YES
    if line.text[0].islower() and not re.match(r"\w-?[A-Z]", line.text):  # as eGFR, p-Cresol
        return Start.LIKELY if fitted else Start.UNLIKELY
    if fitted:
        return Start.YES
    return Start.LIKELY if line.text[0].isalpha() else Start.UNLIKELY


def separate_entries(cell: Cell, leading: float) -> set[Line]:
    """The lines that do not read on from the line above, and have no bullet to show it."""
    lines = cell.lines
    if cell.first and all(" " not in line.text and line.text.istitle() for line in lines):
        return set(lines)  # a list of names
    begun = list(zip(lines, lines[1:], starts(cell, leading)[1:], strict=False))
    apart = {line for _, line, start in begun if start == Start.YES}
    # Prose wraps before small letters. Where only capitals begin lines, each is an item.
    capitals = [(a, b) for a, b, start in begun if start >= Start.LIKELY and b.text[0].isupper()]
    wraps = sum(start > Start.NO and line.text[0].islower() for _, line, start in begun)
    inner = [word for line in lines for word in re.findall(r"(?<=\w )[^\W\d]{4,}", line.text)]
    is_title = sum(word.istitle() for word in inner) > 0.6 * len(inner)
    if cell.first and len(capitals) > 1 + 4 * wraps and not (is_title or is_bulleted(lines[0])):
        apart |= {line for above, line in capitals if not _NAME_GOES_ON.search(above.text)}
    if cell.first == 0 and len(lines) < 4:  # a name, unless it is a list of numbers
        apart = {line for line in apart if VALUE.match(line.text) or line.text[0] == "-"}
    return {line for line in apart if not is_bulleted(line)}


def usual_leading(bands: list[Row]) -> float:
    """The distance between the lines of one entry, in ems."""
    steps = sorted(
        step
        for band in bands
        for cell in band
        for above, line in pairwise(cell.lines)
        if (step := (line.baseline - above.baseline) / line.size) > 0.85
    )
    return min(steps[len(steps) // 5], 1.75) if steps else 1.2


def split_band(band: Row, leading: float, rows_are_ruled: bool, is_boxed: bool) -> list[Row]:
    if labels := _centred_labels(band):
        rest = [cell for cell in band if cell is not labels]
        rows = []
        ends = [*(line.y for line in labels.lines[1:]), float("inf")]
        for label, end in zip(labels.lines, ends, strict=True):
            rows.append([Cell(0, band[-1].last, [label], label.width)])
            for part in _between(rest, label.y, end):
                rows += split_band(part, leading, rows_are_ruled, is_boxed)
        return rows
    if not rows_are_ruled:
        rows = _cut(band, _stub_cuts(band, leading))
    else:
        rows = _cut(band, _label_cut(band) + ([] if is_boxed else _white_cuts(band, leading)))
    return [part for row in rows for part in _parallel_rows(_untangled(row), leading)]


def _centred_labels(band: Row) -> Cell | None:
    """A "column" whose lines each stand alone above some rows holds the names of groups."""
    for cell in band[1:-1]:
        others = [line for other in band if other is not cell for line in other.lines]
        heads = cell.lines[0].bottom <= min(line.top for line in others) + 1
        if (
            heads
            and 1 < len(cell.lines) <= len(band[0].lines) / 2
            and not any(line.shared_height(o) > 1 for line in cell.lines for o in others)
        ):
            return cell
    return None


def _entries(band: Row, leading: float) -> list[tuple[Cell, Line, Start]]:
    return [
        (cell, line, start)
        for cell in band
        for line, start in zip(cell.lines, starts(cell, leading), strict=True)
    ]


def _stub_cuts(band: Row, leading: float) -> list[float]:
    """A row begins where the first column has a new entry and no other is in mid-sentence."""
    entries = _entries(band, leading)
    first_column = min(cell.first for cell in band)
    stub = sorted((e for e in entries if e[0].first == first_column), key=lambda e: e[1].y)
    gaps = _white_gaps(band)
    cuts = []
    for (_, above, _), (cell, line, start) in pairwise(stub):
        others = [(o, s) for c, o, s in entries if c.first != first_column]
        beside = [s for o, s in others if abs(o.baseline - line.baseline) < 0.42 * line.size]
        sure = sum(s == Start.YES for s in beside)
        if line is cell.lines[0] and line.text[0].islower() and not beside:
            continue
        if beside and min(beside) > Start.NO:
            votes = sum(s - 1.5 for s in (start, start, *beside))
            if votes > 0 and (start > Start.NO or sure == len(beside) > 1):
                cuts.append(line.top + 1)
                continue
        elif sure > max(1, len(beside) / 2) and start >= Start.LIKELY:
            cuts.append(line.top + 1)
            continue
        if start < Start.LIKELY:
            continue
        between = [(size, y) for size, y in gaps if above.y < y < line.y]
        size, y = max(between, default=(0, 0))
        goes_on = any(
            s <= Start.UNLIKELY for o, s in others if y < o.y < y + size / 2 + 1.2 * o.size
        )
        is_wide = size > (leading - 0.8) * line.size
        if between and not goes_on and (is_wide or (start == Start.YES and not beside)):
            cuts.append(y)
    return cuts


def _white_gaps(band: Row) -> list[tuple[float, float]]:
    """The height and middle of each empty strip across the band."""
    lines = sorted((line for cell in band for line in cell.lines), key=lambda line: line.top)
    gaps = []
    reach = lines[0].bottom
    for line in lines[1:]:
        if line.top > reach - 0.5:
            gaps.append((line.top - reach, (line.top + reach) / 2))
        reach = max(reach, line.bottom)
    return gaps


def _white_cuts(band: Row, leading: float) -> list[float]:
    """In a ruled row: empty strips below which the first column and another begin afresh."""
    entries = _entries(band, leading)
    cuts = []
    for size, y in _white_gaps(band):
        below = min((line for _, line, _ in entries if line.y > y), key=lambda line: line.top)
        level = [(c, s) for c, o, s in entries if abs(o.baseline - below.baseline) < 2]
        opens = len(level) > 1 and level[0][0].first == 0 and all(s == Start.YES for _, s in level)
        if opens and size > (leading - 0.85) * below.size:
            cuts.append(y)
    return cuts


def _label_cut(band: Row) -> list[float]:
    """A group's name in bold, alone under the rest of the row."""
    *others, last = band[0].lines
    lowest = max((o.bottom for cell in band for o in cell.lines if o is not last), default=0)
    is_label = band[0].first == 0 and last.bold and others and not any(o.bold for o in others)
    return [last.top] if is_label and len(band) > 1 and last.top > lowest + 0.5 * last.size else []


def _cut(band: Row, ys: list[float]) -> list[Row]:
    limits = pairwise([-float("inf"), *sorted(ys), float("inf")])
    return [row for top, bottom in limits for row in _between(band, top, bottom)]


def _between(band: Row, top: float, bottom: float) -> list[Row]:
    """The row that lies there, if any."""
    parts = ((cell, [o for o in cell.lines if top <= o.y < bottom]) for cell in band)
    row = [
        cell if len(lines) == len(cell.lines) else Cell(cell.first, cell.last, lines, cell.room)
        for cell, lines in parts
        if lines
    ]
    return [row] if row else []


def _untangled(row: Row) -> Row:
    """Joins cells that overlap, as the long and short lines of a spanning cell do."""
    cells: Row = []
    for cell in row:
        if cells and cell.first <= cells[-1].last:
            last = cells[-1]
            lines = [line for level in levels([*last.lines, *cell.lines]) for line in level]
            cells[-1] = Cell(
                last.first, max(last.last, cell.last), lines, max(last.room, cell.room)
            )
        else:
            cells.append(cell)
    return cells


def _parallel_rows(row: Row, leading: float) -> list[Row]:
    """Columns that list values line for line are rows of their own, under one first cell."""
    begun = {cell: starts(cell, leading) for cell in row}
    listing = [
        cell
        for cell in row
        if len(ys := [o for o, s in zip(cell.lines, begun[cell], strict=True) if s == Start.YES])
        > 1
        and all(len(line.text) < 22 and not is_bulleted(line) for line in cell.lines)
        and sum(bool(VALUE.match(line.text)) for line in ys) > len(ys) / 2
    ]
    if not listing:
        return [row]
    key = max(listing, key=lambda cell: begun[cell].count(Start.YES))
    heads = [o for o, s in zip(key.lines, begun[key], strict=True) if s == Start.YES]

    def keeps_step(cell: Cell) -> bool:
        at = [
            next((s for o, s in zip(cell.lines, begun[cell], strict=True) if _level(o, head)), None)
            for head in heads
        ]
        own = sum(s >= Start.LIKELY for s in begun[cell])
        firm = sum(s is not None and s > Start.NO for s in at)
        is_prose = own < len(cell.lines) and any(len(o.text) > 35 for o in cell.lines)
        return (
            _level(cell.lines[0], heads[0])
            and not (is_prose and cell.first and cell.last + 1 < key.first)
            and firm >= 0.75 * len(heads)
            and own <= len(heads) + 1
            and (own > 1 or (len(cell.lines) >= len(heads) and cell.first > 0))
            and Start.NO not in at
        )

    stepping = [cell for cell in row if keeps_step(cell)]
    shared = [cell for cell in row if cell not in stepping]
    if len(stepping) < 2 or any(
        cell.first > stepping[0].first and len(cell.lines) > 1 for cell in shared
    ):
        return [row]
    parts = _cut([c for c in row if c.first >= stepping[0].first], [o.top + 1 for o in heads[1:]])
    return [[cell for cell in shared if cell.first < stepping[0].first] + part for part in parts]


def _level(a: Line, b: Line) -> bool:
    return abs(a.baseline - b.baseline) < 0.42 * a.size
