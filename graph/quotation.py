"""A passage's own words as Markdown: prose and lists with the answer in bold, rows as a table."""

from collections.abc import Sequence

from guidegraph.graph.markdown import escape, escape_inline
from guidegraph.graph.state import Quote
from guidegraph.kg.excerpts import Range, cells_within, excerpt_lines, units
from guidegraph.kg.passages import Passage

_MOST_COLUMNS = 4  # a wider row is turned on its side
_BOLD_START, _BOLD_END = "\ue000", "\ue001"  # stand for the marks until the text has been escaped


def prose(passage: Passage, quote: Quote) -> list[str]:
    def words(start: int, end: int) -> str:
        return _marked(passage.text, (start, end), quote.bold)

    return [
        ("  " * (depth - 1) + "- " if depth else "") + _bolded(escape(line))
        for depth, line in excerpt_lines(passage, quote.ranges, words)
    ]


def fits_one_table(one: Passage, other: Passage) -> bool:
    headers = [[cell.header for cell in passage.cells] for passage in (one, other)]
    return (
        0 < len(one.cells) <= _MOST_COLUMNS
        and headers[0] == headers[1]
        and one.path == other.path
        and len(units(one) + units(other)) == 2
    )


def table(passage: Passage, quote: Quote, marks: str, *, with_header: bool) -> list[str]:
    """The row ends with its citation's marks."""
    cells = cells_within(passage, quote.ranges)
    headers = [escape_inline(cell.header) for cell in cells]
    values = [
        _bolded(escape_inline(_marked(passage.text, (cell.start, cell.end), quote.bold)))
        for cell in cells
    ]
    values[-1] += f" {marks}" + " *(the row has more cells)*" * (cells != passage.cells)
    rows = [headers, values]
    if len(values) > _MOST_COLUMNS:
        rows = [["", ""], *map(list, zip(headers, values, strict=True))]
    lines = [table_row(row) for row in rows]
    return [lines[0], table_row(["-"] * len(rows[0])), *lines[1:]] if with_header else lines[1:]


def written_row(text: str, marks: str, table: Sequence[str]) -> list[str]:
    """The lines that a model's row adds to the table. Without marks, it is the header."""
    cells = [escape_inline(cell) for cell in text.split("|")]
    if not marks:
        return [table_row(cells), table_row(["-"] * len(cells))]
    # Markdown would lose a cell that its header has no column for.
    width = table[1].count("-") if table else len(cells)
    cells = [*cells[: width - 1], " ".join(["; ".join(cells[width - 1 :]), marks]).strip()]
    cells[-1:-1] = [""] * (width - len(cells))
    return [
        *([] if table else [table_row([""] * width), table_row(["-"] * width)]),
        table_row(cells),
    ]


def table_row(cells: Sequence[str]) -> str:
    return "|" + "|".join(cell.replace("|", "\\|") for cell in cells) + "|"


def _marked(text: str, span: Range, bold: Range | None) -> str:
    start, end = span
    first, last = (max(bold[0], start), min(bold[1], end)) if bold else (0, 0)
    parts = (
        [text[start:first], text[first:last], text[last:end]] if first < last else [text[start:end]]
    )
    parts = [part.replace(_BOLD_START, "").replace(_BOLD_END, "") for part in parts]
    # Markdown would show the stars of a span that starts or ends with a space.
    if len(parts) == 1 or parts[1] != parts[1].strip():
        return "".join(parts)
    return f"{parts[0]}{_BOLD_START}{parts[1]}{_BOLD_END}{parts[2]}"


def _bolded(escaped: str) -> str:
    return escaped.replace(_BOLD_START, "**").replace(_BOLD_END, "**")
