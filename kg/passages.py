"""Passages: the units that are searched, quoted and mined for facts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from guidegraph.kg.records import Box, PassageKind

BULLET = "• "
_NUMBERED = re.compile(r"\d+(?:\.\d+)+ \D")
_WIDEST_SPACE = 0.03  # of the page's width


class Span(NamedTuple):
    """Where text[start:end], usually one word, is printed.

    The box is in fractions of the page as it is displayed, from its top left corner.
    """

    start: int
    end: int
    page: int
    left: float
    top: float
    right: float
    bottom: float


def shifted(spans: Sequence[Span], offset: int) -> Sequence[Span]:
    """The spans of a text that has been put after `offset` characters."""
    if not offset:
        return spans
    return [Span(span.start + offset, span.end + offset, *span[2:]) for span in spans]


class Cell(NamedTuple):
    """A table cell: its column's header, and where its value lies in the row's text."""

    header: str
    start: int
    end: int


@dataclass
class Passage:
    """A recommendation, paragraph, list or table row, with what it needs to be read alone.

    A list is its lead-in, then a line per item: a bullet, indented by two spaces per level.
    """

    kind: PassageKind
    text: str
    heading: tuple[str, ...] = ()
    page: int | None = None
    spans: list[Span] = field(default_factory=list)
    ocr: bool = False
    caption: str = ""
    cells: list[Cell] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def page_at(self, offset: int) -> int | None:
        """The page on which text[offset] is printed."""
        return next((span.page for span in self.spans if span.end > offset), self.page)

    def boxes(self, start: int, end: int) -> list[Box]:
        """Where text[start:end] is printed, with the words of a line joined into one box."""
        boxes: list[Box] = []
        for span in (span for span in self.spans if span.start < end and span.end > start):
            last = boxes[-1] if boxes else None
            if last and _follows_on_line(last, span):
                last.top, last.bottom = min(last.top, span.top), max(last.bottom, span.bottom)
                last.right = span.right
            else:
                boxes.append(Box.model_validate(span._asdict()))
        return boxes

    @property
    def path(self) -> tuple[str, ...]:
        """Its headings, the outermost first, and then its caption."""
        return tuple(part for part in (*self.heading, self.caption) if part)

    @property
    def is_numbered(self) -> bool:
        """As a recommendation is: "1.4.2 Offer ..."."""
        return self.prose_start > 0

    @property
    def prose_start(self) -> int:
        """Where its words begin, after any such number."""
        return found.end() - 1 if (found := _NUMBERED.match(self.text)) else 0

    @property
    def context(self) -> str:
        """Its heading path and caption, on one line."""
        return " › ".join(self.path)


def _follows_on_line(box: Box, span: Span) -> bool:
    return (
        box.page == span.page
        and box.top < (span.top + span.bottom) / 2 < box.bottom
        and -0.005 < span.left - box.right < _WIDEST_SPACE
    )
