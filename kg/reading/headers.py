"""Finds the rows of a grid that name its columns."""

import re
from itertools import pairwise

from guidegraph.kg.reading.cells import Row, filled, is_marked

_UNIT = re.compile(r"[(\[].*[)\]]|[-–%]|(?:[mµμk]?g|mcg|m?[lL]|mmol|mmHg|days|years)(?:/\S+)?")
_QUANTITY = re.compile(r"[<>≤≥~±+−-]?\s*\d[\d.,\s–/-]*(?:%|[mµμ]?g\b.*|m[lL]\b.*)?")


def header_position(rows: list[Row], wide: list[int]) -> int:
    """Skips lines such as "Updated: | May 2024" above a table that is much wider."""
    reach = {p: max(i for i, cell in enumerate(rows[p]) if cell.text) + 1 for p in wide[:12]}
    for position, columns in reach.items():
        is_label = filled(rows[position])[0].text.endswith((":", "："))
        is_narrow = columns < max(reach.values()) and (
            is_label or (columns <= 2 and sorted(reach.values())[len(reach) // 2] >= 4)
        )
        if not is_narrow:
            return position
    return wide[0]


def header_depth(rows: list[Row]) -> int:
    """How many rows the header takes."""
    if len(rows) == 1 or _is_list_of_fields(rows):
        return 0
    depth = 1
    while depth < min(len(rows) - 1, 4) and _extends_header(*rows[depth - 1 : depth + 2]):
        depth += 1
    return depth


def column_names(header_rows: list[Row], width: int) -> list[str]:
    names: list[list[str]] = [[] for _ in range(width)]
    for depth, row in enumerate(header_rows):
        group = ""
        for column, cell in enumerate(row):
            has_subheader = depth + 1 < len(header_rows) and header_rows[depth + 1][column].text
            text = cell.text or (group if has_subheader else "")
            group = text if has_subheader and header_rows[depth + 1][column] is not cell else ""
            if text.strip("-–") and text not in names[column]:
                names[column].append(text)
    return [", ".join(name).rstrip(":：") for name in names]


def _is_list_of_fields(rows: list[Row]) -> bool:
    """Two columns of labels and values, whose first row is no header."""
    if len(rows[0]) != 2 or is_marked(rows[0]):
        return False
    label, value = rows[0]
    is_labelled = label.is_header or all(row[0].text.endswith((":", "：")) for row in rows[:2])
    is_quantity = _QUANTITY.fullmatch(value.text) and not re.fullmatch(r"20\d\d", value.text)
    return bool(label.text and (is_labelled or is_quantity or len(value.text) > 80))


def _extends_header(above: Row, row: Row, below: Row) -> bool:
    if len(filled(row)) == 1 and row[0].text:
        return False
    hangs = row[0] is above[0] or not row[0].text
    is_words = not any(re.search(r"\d", cell.text) for cell in row)
    divides = any(
        a is b and a.text and c is not d and c.text and d.text
        for (a, b), (c, d) in zip(pairwise(above), pairwise(row), strict=True)
    )
    if divides:
        return hangs or is_words or is_marked(row)
    # Delimited text shows a merged header cell as a name followed by blanks.
    gaps = sum(not a.text and bool(cell.text) for a, cell in zip(above[1:], row[1:], strict=True))
    if hangs:
        is_units = all(_UNIT.fullmatch(cell.text) for cell in filled(row) if cell is not above[0])
        return is_units or is_marked(row) or (gaps > 0 and is_words)
    return gaps > 1 and is_words and any(cell.text[:1].isdigit() for cell in below)
