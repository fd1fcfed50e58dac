"""Decides which of a table's first rows are its header, and names each column."""

import re
from collections import Counter
from itertools import pairwise

from guidegraph.kg.reading.boxes import Box
from guidegraph.kg.reading.pdf.lines import BULLETS
from guidegraph.kg.reading.pdf.model import Line
from guidegraph.kg.reading.pdf.paragraphs import is_bulleted
from guidegraph.kg.reading.pdf.tables.cells import Cell, Grid, Row
from guidegraph.kg.reading.pdf.tables.columns import levels
from guidegraph.kg.reading.pdf.tables.rows import VALUE

Look = tuple[str, bool, int]
_LONGEST_NAME = 130
_DEEPEST = 4
_WIDE = 6  # columns, which nobody prints without their names
_BAND = re.compile(r"\d ?(?:kg|years|yrs|months|weeks)\b.{0,12}$", re.IGNORECASE)
_LABELLED_VALUE = re.compile(r"[^\W\d]{3}\)?: (?:about )?[<>≤≥]?\d")


def _looks(rows: list[Row]) -> Counter[Look]:
    """The type of the cells beside the first column, which is often bold throughout."""
    looks: Counter[Look] = Counter()
    for cell in (
        cell for row in rows if len(row) > 1 or row[0].first for cell in row if cell.first
    ):
        for word in cell.words:
            style = word.style
            looks[style.font.rpartition("+")[2], style.bold, style.colour] += len(word.text)
    return looks


def _look(rows: list[Row]) -> Look | None:
    looks = _looks(rows)
    return looks.most_common(1)[0][0] if looks else None


def _states_something(cell: Cell) -> bool:
    """A sentence, or a label with its value, as "Tablet: 5 mg" is."""
    words = cell.words
    label = next((i for i, word in enumerate(words[:-1]) if word.text.endswith(":")), None)
    if label is not None and words[label].style.bold and not words[label + 1].style.bold:
        return True
    if cell.lines[0].bold:
        return False
    is_sentence = len(words) > 4 and bool(re.search(r"[a-z]{3}\)?\.$", cell.text))
    return is_sentence or bool(_LABELLED_VALUE.search(cell.text))


def _could_name(row: Row) -> bool:
    wordy = sum(len(cell.text) > _LONGEST_NAME or any(map(is_bulleted, cell.lines)) for cell in row)
    if wordy > (len(row) >= _WIDE):
        return False
    names = [cell for cell in row if cell.first]
    return sum(map(_states_something, names)) < len(names) / 2


def _values(row: Row) -> int:
    texts = [cell.text for cell in row if cell.first]
    return sum(bool(VALUE.match(text)) or text in BULLETS for text in texts)


def stands_out(row: Row, body: list[Row]) -> bool:
    """Whether the row is set in a type of its own, all across."""
    look, others = _look([row]), _looks(body)
    if look is None or not others:
        return False
    usual = others.most_common(1)[0][0]
    if look == usual or others[look] > 0.25 * others.total():
        return False
    words = [word for cell in row for word in cell.words if word.text[0].isalpha()]
    in_look = sum(
        word.style.colour == look[2] and (word.style.bold == look[1] or look[2] != usual[2])
        for word in words
    )
    italic = all(word.style.italic and not word.style.bold for word in words)
    return in_look >= 0.6 * len(words) and not (italic and _values(row))


def header_depth(rows: list[Row], ruled_off: bool, opens_table: bool) -> int:
    """`ruled_off`: only the first row has a rule under it. `opens_table`: a caption says so."""
    if not rows or not _could_name(rows[0]):
        return 0
    first, body = rows[0], rows[1:]
    if not body:
        return int(opens_table and not _values(first))
    numeric = sum(_values(row) > 0 for row in body) >= 0.6 * len(body)
    brief = all(len(c.text) < 50 and not c.text.endswith(".") for c in first)
    named = not _values(first) and brief and not first[0].text.endswith(":")
    named &= len({cell.lines[0].style.bold for cell in first}) == 1  # else a label and its value
    blank_corner = first[0].first > 0 and opens_table
    is_placed = not _is_term(first, body) and (
        (ruled_off and (brief or len(first) > 2))
        or (blank_corner and brief)
        or _names_bands(first, body[0])
        or (len(first) >= _WIDE and numeric and not _values(first))
        or (brief and opens_table and _is_divided(rows))
        or (named and (numeric or opens_table + (len(first) > 2) + _shorter(first, body) >= 2))
    )
    if not (is_placed or stands_out(first, body[_DEEPEST:] or body[-1:])):
        return 0
    depth = 1
    while depth < min(len(rows) - 1, _DEEPEST) and _extends(rows[:depth], rows[depth], rows[-1]):
        depth += 1
    return depth


def _names_bands(row: Row, below: Row) -> bool:
    """Weights or ages across the top are numbers, and still a header."""
    banded = [[bool(_BAND.search(c.text)) for c in each if c.first] for each in (row, below)]
    return len(banded[0]) > 1 and all(banded[0]) and not any(banded[1])


def _is_divided(rows: list[Row]) -> bool:
    """The corner spans two rows, and the second divides what the first names."""
    first, second, *body = rows
    only_here = bool(body) and all(a[0] is not b[0] for a, b in pairwise([second, *body]))
    return only_here and first[0] is second[0] and len(first) < len(second) and not _values(second)


def _is_term(row: Row, body: list[Row]) -> bool:
    """A term and its meaning, each in its own type, as in the row under them."""
    fonts, below = ([cell.lines[0].style.font for cell in each] for each in (row, body[0]))
    return len(row) == 2 and fonts[0] != fonts[1] and fonts == below


def _shorter(row: Row, body: list[Row]) -> bool:
    lengths = sorted(len(other[-1].text) for other in body)
    return len(row[-1].text) < 0.6 * lengths[len(lengths) // 2]


def _extends(header: list[Row], row: Row, last: Row) -> bool:
    above = header[-1]
    lacks_corner = all(each[0].first > 0 for each in header)
    if not _could_name(row):
        return False
    if row[0].first == 0 and row[0] in above:  # the first header spans both rows
        return True
    divides = any(
        sum(wide.first <= cell.first <= wide.last for cell in row if cell not in above) > 1
        for wide in above
        if wide.first
    )
    hangs = row[0].first > 0 or row[0] in above
    if divides or (lacks_corner and len(above) < len(row) / 2):
        is_plain = not stands_out(above, [last]) and not _values(row)
        return hangs or lacks_corner or stands_out(row, [last]) or is_plain
    same_type = _look([row]) == _look([above]) and stands_out(row, [last])
    return same_type and (hangs or not _values(row))


def is_second_header(above: Row, row: Row, below: list[Row]) -> bool:
    if len(above) > 1 and _look([above]) == _look([row]):
        return False
    below = [other for other in below[:4] if len(other) > 1]
    is_full = len(below) > 1 and len(row) >= max(3, len(below[0]) - 1)
    words = [word for cell in row for word in cell.words]
    one_type = len({(word.style.bold, word.style.colour) for word in words}) == 1
    return is_full and one_type and _could_name(row) and not _values(row) and stands_out(row, below)


def fit_under(row: Row, names: list[list[list[Line]]]) -> bool:
    """A cell that starts under one header and ends under another belongs to some other table."""
    lowest = [name[-1] if name else None for name in names]
    return len(row) < 2 or not any(
        lowest[cell.first] is not lowest[cell.last]
        and any(
            0 <= outside < len(lowest) and lowest[inside] and lowest[outside] is lowest[inside]
            for inside, outside in ((cell.first, cell.first - 1), (cell.last, cell.last + 1))
        )
        for cell in row
        if names
    )


def renamed(names: list[list[list[Line]]], row: Row) -> list[list[list[Line]]]:
    """A row of units adds to the first header; any other replaces it."""
    is_units = sum(len(cell.text) < 7 for cell in row) > len(row) / 2
    return [
        [*(name if is_units else []), *(c.lines for c in row if c.first <= column <= c.last)]
        for column, name in enumerate(names)
    ]


def column_names(header: list[Row], grid: Grid, rules: list[Box]) -> list[list[list[Line]]]:
    """For each column, the lines of each header above it, from the top down."""
    names: list[list[list[Line]]] = [[] for _ in grid.edges[1:]]
    cells = list(dict.fromkeys(cell for row in header for cell in row))
    if not grid.is_boxed:
        cells = _with_reach(cells, grid.edges, rules)
    for cell in sorted(cells, key=lambda cell: cell.lines[0].top):
        for column in range(cell.first, cell.last + 1):
            names[column].append(cell.lines)
    return names


def _with_reach(cells: list[Cell], edges: list[float], rules: list[Box]) -> list[Cell]:
    """A spanning header reaches as far as the rule under it, or the columns it is centred on."""
    placed = {line: (cell.first, cell.last) for cell in cells for line in cell.lines}
    rows = levels(placed)
    middles = [(left + right) / 2 for left, right in pairwise(edges)]
    bottom = rows[-1][0].y
    spans: dict[tuple[int, int], list[Line]] = {}
    for row in rows:
        for line in row:
            first, last = placed[line]
            under = [
                rule
                for rule in rules
                if line.y < rule.top < bottom
                and rule.width < 0.9 * (edges[-1] - edges[0])
                and rule.left - 3 < line.x < rule.right + 3
                and not any(o is not line and rule.left < o.x < rule.right for o in row)
            ]
            if under:
                rule = min(under, key=lambda rule: rule.top)
                below = [placed[o] for o in placed if o.y > rule.top and rule.shared_width(o) > 2]
                if below:
                    first, last = min(span[0] for span in below), max(span[1] for span in below)
            elif first > 0 and row is not rows[-1] and (last > first or len(row) == 1):
                taken = {
                    c for o in row if o is not line for c in range(placed[o][0], placed[o][1] + 1)
                }
                first, last = _centred_on(line, first, last, middles, taken)
            spans.setdefault((first, last), []).append(line)
    return [Cell(first, last, lines) for (first, last), lines in spans.items()]


def _centred_on(
    line: Line, first: int, last: int, middles: list[float], taken: set[int]
) -> tuple[int, int]:
    if first == last:
        return first, last
    while (
        first > 1
        and last + 1 < len(middles)
        and not taken & {first - 1, last + 1}
        and abs((middles[first - 1] + middles[last + 1]) / 2 - line.x) < 2 * line.size
    ):
        first, last = first - 1, last + 1
    return first, last
