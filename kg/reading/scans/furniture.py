"""The lines of a scanned page that never answer: running heads, and the table of contents."""

import re
from collections.abc import Sequence
from itertools import pairwise

from guidegraph.kg.reading.scans.lines import Line
from guidegraph.kg.reading.scans.order import rows_of

MARGIN = 0.09  # of the page's height

_PAGE_NUMBER = re.compile(r"(?:(?:.* )?page )?\d{1,4}(?: of \d+)?", re.IGNORECASE)
_CONTENTS = re.compile(r"(?:table of )?contents|目 ?录", re.IGNORECASE)
_CONTENTS_ENTRY = re.compile(r"(…|\. ?\.)?[ .…]*\b(\d{1,3})$")
_FEWEST_ENTRIES = 5


def furniture_among(lines: Sequence[Line], page_height: int) -> list[Line]:
    rows = rows_of(lines)
    if len(rows) < 4:
        return []
    running = _running_rows(rows, page_height)
    contents = _contents_rows([row for row in rows if row not in running])
    return [line for row in (*running, *contents) for line in row]


def _running_rows(rows: list[list[Line]], page_height: int) -> list[list[Line]]:
    """A first or last row that lies apart in the margin, and holds a page number."""
    return [
        row
        for row, inner in ((rows[0], rows[1]), (rows[-1], rows[-2]))
        if not MARGIN < row[0].box.y / page_height < 1 - MARGIN
        and -row[0].box.shared_height(inner[0].box) > 2.5 * row[0].size
        and any(_PAGE_NUMBER.fullmatch(end.text) for end in (row[0], row[-1]))
    ]


def _contents_rows(rows: list[list[Line]]) -> list[list[Line]]:
    """Rows that end in rising numbers, under a contents title or after dotted leaders."""
    texts = [" ".join(line.text for line in row) for row in rows]
    title = next((i for i, text in enumerate(texts) if _CONTENTS.fullmatch(text)), len(rows))
    entries = {
        index: int(match[2])
        for index, text in enumerate(texts)
        if (match := _CONTENTS_ENTRY.search(text)) and (match[1] or index > title)
    }
    rising = sum(a <= b for a, b in pairwise(entries.values()))
    if len(entries) < _FEWEST_ENTRIES or rising < 0.8 * (len(entries) - 1):
        return []
    # An entry may wrap, or lose its number; whatever lies further from one is real text.
    return [
        row
        for index, row in enumerate(rows)
        if index in (title, *entries) or (index > min(title, *entries) and index + 1 in entries)
    ]
