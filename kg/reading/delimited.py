"""CSV and TSV, whatever the separator."""

import csv
import io
import re
from collections import Counter
from itertools import accumulate

from guidegraph.kg.errors import ReadError
from guidegraph.kg.reading import limits
from guidegraph.kg.reading.cells import MAX_CELLS, check_cell_count
from guidegraph.kg.reading.content import Content
from guidegraph.kg.reading.grid import grid_blocks

_SEPARATORS = "\t|;,"  # on a tie, the one least likely to stand in a value wins
_SAMPLE = 100_000


def read_delimited(text: str) -> Content:
    return Content(grid_blocks(delimited_rows(text).values()))


def delimited_rows(text: str, *, check_widths: bool = True) -> dict[int, list[str]]:
    """The rows, by the line on which each starts."""
    text = re.sub(r"(?m)^```\w*$", "", text)  # pasted from Markdown
    csv.field_size_limit(limits.MAX_FILE_BYTES)
    if stated := re.match(r'"?sep=(.)"?\s*?\n', text, re.IGNORECASE):
        separator, text = stated[1], "\n" + text[stated.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _regularity(text[:_SAMPLE], candidate))
    if text.count(separator) + text.count("\n") > MAX_CELLS:
        _count_cells(text, separator)
    rows = _parse(text, separator)
    if check_widths:
        _check_widths(rows, separator)
    return rows


def _count_cells(text: str, separator: str) -> None:
    """Keeps nothing, so that a table past the limit is refused before it fills the memory."""
    lines = (line[0] for line in re.finditer(".*\n?", text))
    for count in accumulate(map(len, csv.reader(lines, delimiter=separator))):
        check_cell_count(count)


def _regularity(text: str, separator: str) -> float:
    """The share of lines that a separator divides into the same number of cells."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = [row for row in reader if "".join(row).strip()]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if widths.total() < max(min(2, len(rows)), 0.3 * len(rows), 1):
        return 0
    # A wrong separator cuts through quoted values.
    cut = sum(any(cell.count('"') % 2 for cell in row) for row in rows)
    return (max(widths.values()) - cut / 2) / len(rows)


def _parse(text: str, separator: str) -> dict[int, list[str]]:
    rows: dict[int, list[str]] = {}
    # Spaces after a closing quote are harmless, but a strict reader refuses them.
    text = re.sub(rf'" +(?={re.escape(separator)}|$)', '"', text, flags=re.MULTILINE)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            rows[line] = row
            line = reader.line_num + 1
    except csv.Error as error:
        if separator == "\t":  # tab-separated text is often written with no quoting at all
            return {n: row.split("\t") for n, row in enumerate(text.split("\n"), 1)}
        raise ReadError(
            f"Line {line} has a quotation mark that is not closed or not doubled. "
            "Correct it, or save the file again from a spreadsheet."
        ) from error
    return rows


def _check_widths(rows: dict[int, list[str]], separator: str) -> None:
    """A separator inside an unquoted value would move the rest under the wrong headers."""
    wide = {line: row for line, row in rows.items() if sum(bool(c.strip()) for c in row) > 1}
    if not wide:
        return
    usual = Counter(map(len, wide.values())).most_common(1)[0][0]
    # The first line is the header, unless it is so short that it must be a title.
    widths = [len(row) for row in wide.values()]
    width = widths[0] if widths[0] >= usual or widths[0] == usual - 1 > 2 else usual
    for line, row in list(wide.items())[1:]:
        is_note = row[0].lstrip().lower().startswith(("*", "†", "#", "note", "source"))
        if not is_note and any(cell.strip() for cell in row[width:]):
            raise ReadError(
                f"Line {line} has {len(row)} cells under a header of {width}. "
                f"Put quotation marks around any value that holds {separator!r}."
            )
