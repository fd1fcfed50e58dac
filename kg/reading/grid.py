"""Turns a grid of cells, from any format, into rows that read on their own."""

import re
from collections.abc import Iterable, Iterator, Sequence

from guidegraph.kg.reading.cells import (
    GridCell,
    Row,
    check_cell_count,
    filled,
    is_marked,
    join_lines,
)
from guidegraph.kg.reading.content import Block, table_row
from guidegraph.kg.reading.headers import column_names, header_depth, header_position

_CAPTION_CHARACTERS = 250
_MARK = r"[*†‡§¶#]+|[ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿ]|[⁰¹²³⁴⁵⁶⁷⁸⁹]+|\[\w{1,2}\]|\([a-z]\)"
_MARKED_NOTE = re.compile(rf"({_MARK})\s*\S")
_NEXT_NOTE = re.compile(r"(?<=[.;])\s+(?=[*†‡§¶ᵃᵇᶜᵈᵉᶠᵍʰ])")
_GENERAL_NOTE = re.compile(r"(?:notes?|nb|caution|warning|important|注)\s*[:：.]|all \w+ are", re.I)
_GROUP = re.compile(r"adults?\b|child|infant|neonat|adolescent|elderly|pregnan|成人|儿童", re.I)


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


def _stacked_tables(rows: list[Row]) -> Iterator[list[Row]]:
    """One sheet may hold several tables, parted by empty rows."""
    table: list[Row] = []
    wide: list[Row] = []
    after_gap = False
    for position, row in enumerate(rows):
        if not (cells := filled(row)):
            after_gap = True
            continue
        if after_gap and len(wide) > 1 and _opens_table(rows[position : position + 5], wide):
            yield table
            table, wide = [], []
        table.append(row)
        wide += [row] * (len(cells) > 1)
        after_gap = False
    if table:
        yield table


def _opens_table(rows: list[Row], earlier: list[Row]) -> bool:
    """Whether these rows begin with a title such as "Table 2", or with a header of their own."""
    rows = [row for row in rows if filled(row)]
    if is_titled := len(filled(rows[0])) == 1:
        if re.match(r"table \w+|表\s?\d", _line(rows[0]), re.IGNORECASE):
            return True
        rows = rows[1:]
    if len(rows) < 2 or len(filled(rows[0])) < 2 or is_marked(rows[1]):
        return False
    if rows[0][0].text and rows[0][0].text == earlier[0][0].text:
        return is_titled or _line(rows[0]) != _line(earlier[0])
    if any(cell.text[0].isdigit() for cell in filled(rows[0])):
        return False
    # Words in the columns where the rows before and after have numbers.
    interrupted = sum(
        before.text[:1].isdigit() and after.text[:1].isdigit() and _names_column(cell.text)
        for before, cell, after in zip(earlier[-1], rows[0], rows[1], strict=True)
    )
    return is_marked(rows[0]) or interrupted + is_titled >= 2


def _names_column(text: str) -> bool:
    """Data says "None" or "Avoid" where a number is missing."""
    return text[:1].isupper() and not re.match(r"no|n/?a\b|un|avoid|see |contra|as ", text, re.I)


def _table(rows: list[Row], caption: str, notes: Sequence[str]) -> Iterator[Block]:
    wide = [position for position, row in enumerate(rows) if len(filled(row)) > 1]
    if not wide:
        yield from _column([_line(row) for row in rows], caption)
        return
    start = header_position(rows, wide)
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
    depth = header_depth(rows[start:end])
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
    return " ".join(cell.text for cell in filled(row))


def _is_note(row: Row) -> bool:
    cells = filled(row)
    if len(cells) > 1:
        return len(cells) == 2 and bool(re.fullmatch(_MARK, cells[0].text))
    text = cells[0].text
    is_prose = len(text.split()) > 6 or text.lower().startswith(("source", "abbreviation"))
    says_so = _MARKED_NOTE.match(text) or _GENERAL_NOTE.match(text)
    return cells[0] is row[0] and bool(says_so or is_prose or row.count(cells[0]) > 1)


def _rows(
    header_rows: list[Row], rows: list[Row], caption: str, notes: Sequence[str]
) -> Iterator[Block]:
    headers = column_names(header_rows, len(rows[0]))
    repeated = [[cell.text for cell in row] for row in header_rows]
    rows = [row for row in rows if [cell.text for cell in row] not in repeated]
    last_wide = max((n for n, row in enumerate(rows) if len(filled(row)) > 1), default=0)
    groups: list[str] = []
    bands: list[str] = []
    for position, row in enumerate(rows):
        if position < last_wide and _is_band(row, position == len(bands) or bool(groups)):
            bands.append(row[0].text)
            continue
        if bands:  # of two bands in a row, the first also governs the later ones that stand alone
            groups, bands = groups[: -len(bands)] + bands, []
        names, values = _merge_across(headers, row)
        block = table_row(names, values, caption=" – ".join(filter(None, (caption, *groups))))
        block.notes = [note for note in notes if _applies(note, f"{block.caption} {block.text}")]
        yield block


def _is_band(row: Row, is_expected: bool) -> bool:
    """A line across the table, such as "Children", which governs the rows under it."""
    text = row[0].text
    if len(filled(row)) > 1 or not text or len(text) > 100 or _MARKED_NOTE.match(text):
        return False
    stands_out = row[0] is row[1] or row[0].is_header or text.endswith(":")
    return is_expected or stands_out or bool(_GROUP.match(text))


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
