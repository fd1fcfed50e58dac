"""Turns a grid of cells, from any format, into rows that read on their own."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from guidegraph.kg.errors import ReadError
from guidegraph.kg.reading.content import Block, table_row
from guidegraph.kg.reading.decoding import one_line

MAX_CELLS = 10_000_000
_CAPTION_CHARACTERS = 250
_MARK = r"[*†‡§¶#]+|[ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿ]|[⁰¹²³⁴⁵⁶⁷⁸⁹]+|\[\w{1,2}\]|\([a-z]\)"
_MARKED_NOTE = re.compile(rf"({_MARK})\s*\S")
_NEXT_NOTE = re.compile(r"(?<=[.;])\s+(?=[*†‡§¶ᵃᵇᶜᵈᵉᶠᵍʰ])")
_GENERAL_NOTE = re.compile(r"(?:notes?|nb|caution|warning|important|注)\s*[:：.]|all \w+ are", re.I)
_ENDS_OPEN = re.compile(r"(?:[.,;:(/<>≤≥=–-]|\b(?:and|or|of|not|to|in|for|with|than|per|the))$")
_OPENS_ON = re.compile(r"[(/]|(?:and|or|of|to|in|for|with|per|[mµμk]?g|mcg|m[lL]|daily)\b")
_QUANTITY = re.compile(r"[<>≤≥~±+−-]?\s*\d[\d.,\s–/-]*(?:%|[mµμ]?g\b.*|m[lL]\b.*)?")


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
    text = ""
    for line in filter(None, map(one_line, lines)):
        runs_on = _ENDS_OPEN.search(text[-10:])
        text += ("" if not text else " " if runs_on or _OPENS_ON.match(line) else "; ") + line
    return text


def check_cell_count(count: int) -> None:
    if count > MAX_CELLS:
        raise ReadError(f"A table has more than {MAX_CELLS:,} cells. Split it into parts.")


def grid_blocks(
    grid: Iterable[Sequence[GridCell | str]], caption: str = "", notes: Sequence[str] = ()
) -> list[Block]:
    """A table's rows, with the text that stands above and below them in the grid."""
    blocks: list[Block] = []
    for rows in _stacked_tables(_rectangle(grid)):
        blocks += _table(rows, caption, notes)
    return blocks + [Block("paragraph", note, caption=caption) for note in notes if note]


def _rectangle(grid: Iterable[Sequence[GridCell | str]]) -> list[Row]:
    """Rows of one length, without the columns that are empty throughout."""
    rows = [
        [GridCell(join_lines(c.split("\n"))) if isinstance(c, str) else c for c in row]
        for row in grid
    ]
    used = sorted({column for row in rows for column, cell in enumerate(row) if cell.text})
    check_cell_count(len(rows) * len(used))
    return [[row[i] if i < len(row) else GridCell("") for i in used] for row in rows]


def _filled(row: Row) -> list[GridCell]:
    return list(dict.fromkeys(cell for cell in row if cell.text))


def _stacked_tables(rows: list[Row]) -> Iterator[list[Row]]:
    """After an empty row, a new table starts at a marked header or a line "Table …"."""
    table: list[Row] = []
    after_gap = has_data = False
    for position, row in enumerate(rows):
        if not (cells := _filled(row)):
            after_gap = True
            continue
        if after_gap and has_data and _opens_table(rows[position : position + 4], table[-1]):
            yield table
            table, has_data = [], False
        has_data |= len(cells) > 1 and not _is_marked(row) and bool(table)
        table.append(row)
        after_gap = False
    if table:
        yield table


def _opens_table(rows: list[Row], last_row: Row) -> bool:
    rows = [row for row in rows if _filled(row)]
    if len(_filled(rows[0])) == 1:
        if re.match(r"table \w+|表\s?\d", _filled(rows[0])[0].text, re.I):
            return True
        rows = rows[1:]
    if len(rows) < 2 or len(_filled(rows[0])) < 2:
        return False
    # Words in every column where the rows before and after have numbers are a header too.
    numeric = [[cell.text[:1].isdigit() for cell in row] for row in (last_row, *rows[:2])]
    interrupts = any(a and b for a, b in zip(numeric[0], numeric[2], strict=True))
    is_full = len(_filled(rows[0])) >= len(_filled(rows[1]))
    repeats = any(a.text and a.text == b.text for a, b in zip(last_row, rows[0], strict=True))
    by_shape = interrupts and is_full and not any(numeric[1]) and not repeats
    return not _is_marked(rows[1]) and (_is_marked(rows[0]) or (by_shape and _is_titled(rows[0])))


def _is_titled(row: Row) -> bool:
    """Data says "none" or "Not known" where a number is missing; a header names things."""
    absent = re.compile(r"no|n/?a\b|un|avoid|see |contra|as |var|tb[cd]", re.I)
    return all(c.text[0].isupper() and not absent.match(c.text) for c in _filled(row))


def _is_marked(row: Row) -> bool:
    return all(cell.is_header for cell in _filled(row))


def _table(rows: list[Row], caption: str, notes: Sequence[str]) -> Iterator[Block]:
    wide = [position for position, row in enumerate(rows) if len(_filled(row)) > 1]
    if not wide:
        yield from _column([_line(row) for row in rows], caption)
        return
    start = _header_position(rows, wide)
    end = len(rows)
    while end > start + 1 and _is_note(rows[end - 1]):
        end -= 1
    above = [_line(row) for row in rows[:start]]
    below = [_line(row) for row in rows[end:]]
    titles = [line for line in above if len(line) <= _CAPTION_CHARACTERS]
    titles = titles[:1] + [line for line in titles[1:3] if not re.match(rf"{_MARK}|\d ", line)]
    yield from (Block("paragraph", line, caption=caption) for line in above if line not in titles)
    caption = " – ".join(dict.fromkeys(part for part in (caption, *titles) if part))
    notes = [part for note in (*notes, *below) for part in _NEXT_NOTE.split(note)]
    depth = _header_depth(rows[start:end])
    yield from _rows(rows[start : start + depth], rows[start + depth : end], caption, notes)
    yield from (Block("paragraph", line, caption=caption) for line in below)


def _column(lines: list[str], caption: str) -> Iterator[Block]:
    """A single column is a list, and its first line says of what."""
    if len(lines) > 1 and len(lines[0]) <= _CAPTION_CHARACTERS:
        caption = " – ".join(filter(None, (caption, lines.pop(0))))
    for line in lines:
        is_prose = len(line) > _CAPTION_CHARACTERS or line.endswith(".")
        row = table_row([], [line], caption=caption)
        yield Block("paragraph", line, caption=caption) if is_prose else row


def _line(row: Row) -> str:
    return " ".join(cell.text for cell in _filled(row))


def _header_position(rows: list[Row], wide: list[int]) -> int:
    """Skips lines such as "Updated: | May 2024" above a table that is much wider."""
    reach = {p: max(i for i, cell in enumerate(rows[p]) if cell.text) + 1 for p in wide[:12]}
    for position, columns in reach.items():
        is_label = _filled(rows[position])[0].text.endswith((":", "："))
        is_narrow = columns < max(reach.values()) and (
            is_label or (columns <= 2 and sorted(reach.values())[len(reach) // 2] >= 4)
        )
        if not is_narrow:
            return position
    return wide[0]


def _is_note(row: Row) -> bool:
    cells = _filled(row)
    if len(cells) > 1:
        return len(cells) == 2 and bool(re.fullmatch(_MARK, cells[0].text))
    text = cells[0].text
    is_prose = len(text.split()) > 6 or text.lower().startswith(("source", "abbreviation"))
    says_so = _MARKED_NOTE.match(text) or _GENERAL_NOTE.match(text)
    return cells[0] is row[0] and bool(says_so or is_prose or row.count(cells[0]) > 1)


def _header_depth(rows: list[Row]) -> int:
    """How many rows the header takes; none if the first row is evidently data."""
    if len(rows) == 1:
        return 0
    first = _filled(rows[0])
    if not _is_marked(rows[0]):
        labels_rows = rows[0][0].is_header and rows[1][0].is_header and len(first) == 2
        is_label = all(row[0].text.endswith((":", "：")) for row in rows[:2])
        quantities = [c for c in first if _QUANTITY.fullmatch(c.text)]
        is_data = len(quantities) == len(first) - 1 and len(first) == 2
        if labels_rows or is_label or (is_data and not re.fullmatch(r"20\d\d", first[1].text)):
            return 0
    depth = 1
    while depth < min(len(rows) - 1, 4) and _extends_header(rows[depth - 1], rows[depth]):
        depth += 1
    return depth


def _extends_header(above: Row, row: Row) -> bool:
    if len(_filled(row)) == 1 and row[0].text:
        return False
    if _is_marked(row) and _is_marked(above):
        return True
    divides = any(
        a is b and a.text and c is not d and c.text and d.text
        for (a, b), (c, d) in zip(pairwise(above), pairwise(row), strict=True)
    )
    hangs = row[0] is above[0] or not row[0].text
    # Delimited text shows a merged header cell as a name followed by blanks.
    fills = any(not a.text and cell.text for a, cell in zip(above[1:], row[1:], strict=True))
    is_words = not any(re.search(r"\d", cell.text) for cell in row)
    return (divides and (hangs or is_words)) or (fills and hangs and is_words)


def _headers(header_rows: list[Row], width: int) -> list[str]:
    names: list[list[str]] = [[] for _ in range(width)]
    for depth, row in enumerate(header_rows):
        group = ""
        for column, cell in enumerate(row):
            has_subheader = depth + 1 < len(header_rows) and header_rows[depth + 1][column].text
            text = cell.text or (group if has_subheader else "")
            group = text if has_subheader and header_rows[depth + 1][column] is not cell else ""
            if text and text not in names[column]:
                names[column].append(text)
    return [", ".join(name).rstrip(":：") for name in names]


def _rows(
    header_rows: list[Row], rows: list[Row], caption: str, notes: Sequence[str]
) -> Iterator[Block]:
    headers = _headers(header_rows, len(rows[0]))
    repeated = [[cell.text for cell in row] for row in header_rows]
    group = ""
    for row, following in zip(rows, [*rows[1:], None], strict=True):
        if [cell.text for cell in row] in repeated:
            continue
        if following and _names_group(row, following):
            group = row[0].text
            continue
        names, values = _merge_across(headers, row)
        block = table_row(names, values, caption=" – ".join(filter(None, (caption, group))))
        block.notes = [note for note in notes if _applies(note, f"{block.caption} {block.text}")]
        yield block


def _names_group(row: Row, following: Row) -> bool:
    """A band across the table, such as "Children", governs the rows under it."""
    if len(_filled(row)) > 1 or not row[0].text or len(_filled(following)) == 1:
        return False
    text = row[0].text
    is_band = row[0] is row[1] or row[0].is_header or text.isupper() or text.endswith(":")
    return is_band and len(text) <= 100 and not _MARKED_NOTE.match(text)


def _merge_across(headers: list[str], row: Row) -> tuple[list[str], list[str]]:
    """A cell that spans columns is given once, under all their names."""
    names: dict[GridCell, dict[str, None]] = {}
    for header, cell in zip(headers, row, strict=True):
        names.setdefault(cell, {})[header] = None
    if len(names) == 1:
        return [""], [row[0].text]
    return [" / ".join(filter(None, name)) for name in names.values()], [c.text for c in names]


def _applies(note: str, text: str) -> bool:
    if not (marked := _MARKED_NOTE.match(note)):
        return bool(_GENERAL_NOTE.match(note))
    # "*" is not "**", and the ² of m² is no mark.
    return marked[1] in re.findall(_MARK, re.sub(r"\b[cdkm]?m[²³]", "", text))
