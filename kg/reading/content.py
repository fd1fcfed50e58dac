"""What every reader returns."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from guidegraph.kg.passages import Cell, Span, shifted

# "furniture" is printed on the page but never answers: running heads, contents, references.
BlockKind = Literal["heading", "paragraph", "list_item", "table_row", "figure_text", "furniture"]

# Readers of paged formats call this after each page, with the pages done and their total.
OnPage = Callable[[int, int], None]

UNREADABLE = "\ufffd"  # stands for something printed that could not be made out
_CELL_SEPARATOR = " | "
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u2060\ufeff")) | {
    ord(ligature): unicodedata.normalize("NFKC", ligature) for ligature in "ﬀﬁﬂﬃﬄ"
}


@dataclass
class Block:
    """One unit of a document. It may run on to later pages; its spans then say so."""

    kind: BlockKind
    text: str  # on one line; a list item keeps a number or letter, but not its bullet
    page: int | None = None  # the 1-based physical page on which it starts
    level: int = 0  # a heading's depth or a list item's nesting, from 1
    spans: list[Span] = field(default_factory=list)
    ocr: bool = False
    caption: str = ""  # of its table or figure
    cells: list[Cell] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # the footnotes that apply to it
    closes: int = 0  # the level of a heading whose section ends before it, with no next heading

    # A reader's process hands over a span for every word, and plain tuples pickle far faster.
    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"spans": list(map(tuple, self.spans))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, spans=list(map(Span._make, state["spans"])))


class Caveat(NamedTuple):
    """What must be said of a document when it is read, and wherever it is quoted."""

    text: str
    pages: Sequence[int] = ()  # none for the whole document
    signs: str = ""  # a character class: it concerns only text that holds one of these

    def concerns(self, text: str, page: int | None) -> bool:
        holds_sign = not self.signs or re.search(f"[{self.signs}]", text)
        return bool(holds_sign) and (not self.pages or page in self.pages)


@dataclass
class Content:
    """One document: its blocks in reading order, and what its file says about it."""

    blocks: list[Block]
    page_labels: list[str] = field(default_factory=list)  # one per page; "" if none is printed
    title: str = ""
    publisher: str = ""
    year: int | None = None
    row_id: str | None = None  # set when the document is one row of a JSONL file
    failed_steps: list[str] = field(default_factory=list)  # these make the next ingest try again
    caveats: list[Caveat] = field(default_factory=list)
    printed: bytes | None = None  # the PDF that was read, if the file had to be converted


def one_line(text: str) -> str:
    """Text as a block holds it: single spaces, composed accents, nothing invisible."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def check_box(is_ticked: bool) -> str:
    return "☒" if is_ticked else "☐"


def year_in(date: str) -> int | None:
    """Of a date in a file's properties, however it is written."""
    year = re.search(r"(?:19|20)\d\d", date)
    return int(year[0]) if year else None


def table_row(
    headers: Sequence[str],
    values: Sequence[str],
    *,
    value_spans: Sequence[Sequence[Span]] = (),
    page: int | None = None,
    caption: str = "",
    notes: Sequence[str] = (),
    ocr: bool = False,
) -> Block:
    """A row that reads on its own: "Drug: metformin | Dose: 500 mg". Empty cells are left out."""
    row = Block("table_row", "", page, caption=caption, notes=list(notes), ocr=ocr)
    for column, value in enumerate(values):
        if not value:
            continue
        header = headers[column] if column < len(headers) else ""
        row.text += (_CELL_SEPARATOR if row.text else "") + (f"{header}: " if header else "")
        start = len(row.text)
        row.text += value
        row.cells.append(Cell(header, start, len(row.text)))
        if value_spans:
            row.spans += shifted(value_spans[column], start)
    return row
