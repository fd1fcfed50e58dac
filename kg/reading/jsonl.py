"""JSON Lines: each row is a document with an id, a title and a text."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from guidegraph.kg.errors import ReadError
from guidegraph.kg.reading.content import Content, one_line, year_in
from guidegraph.kg.reading.plain import plain_blocks

_REMEDY = 'Write each line as {"id": "...", "title": "...", "text": "..."}.'
_NO_ROW = re.compile(r"\s*(?:[\[\]]|```\w*|#.*|//.*)?\s*")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")  # JSON can spell these; databases refuse them


@dataclass(frozen=True)
class BadRow:
    """A row that cannot become a document. The rows around it are still read."""

    line: int
    row_id: str | None
    reason: str


def read_jsonl(text: str) -> Iterator[Content | BadRow]:
    lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if not _NO_ROW.fullmatch(line)]
    if not lines:
        raise ReadError(f"The file holds no rows. {_REMEDY}")
    if not any({"id", "text"} <= (_fields(line) or {}).keys() for _, line in lines):
        raise ReadError(f"No line of the file is a JSON object with an id and a text. {_REMEDY}")
    first_lines: dict[str, int] = {}
    for number, line in lines:
        row = _read_row(number, line)
        if isinstance(row, Content) and row.row_id:
            first = first_lines.setdefault(row.row_id, number)
            if first != number:
                reason = f"Line {number} repeats the id of line {first}. Give each row its own id."
                row = BadRow(number, row.row_id, reason)
        yield row


def _fields(line: str) -> dict[str, object] | None:
    try:
        # Numbers stay as written, so that the id 1.10 is not 1.1.
        row = json.loads(line.strip("\ufeff, "), strict=False, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        return None
    if not isinstance(row, dict):
        return None
    return {key.strip().lower(): value for key, value in row.items()}


def _read_row(number: int, line: str) -> Content | BadRow:
    fields = _fields(line)
    if fields is None:
        return BadRow(number, None, f"Line {number} is not a JSON object. {_REMEDY}")
    row_id, title, text, publisher, year = (
        _UNSTORABLE.sub(" ", value) if isinstance(value := fields.get(key), str) else ""
        for key in ("id", "title", "text", "publisher", "year")
    )
    if not (row_id := one_line(row_id)):
        return BadRow(number, None, f"Line {number} has no id. {_REMEDY}")
    if not (blocks := plain_blocks(text)):
        return BadRow(number, row_id, f"Line {number} has no text. {_REMEDY}")
    return Content(
        blocks,
        title=one_line(title),
        publisher=one_line(publisher),
        year=year_in(year),
        row_id=row_id,
    )
