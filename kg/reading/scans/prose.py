"""Groups lines into headings, paragraphs and list items."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from guidegraph.kg.reading.boxes import Box, around
from guidegraph.kg.reading.content import UNREADABLE, BlockKind
from guidegraph.kg.reading.scans.lines import (
    Line,
    Word,
    compose,
    has_word,
    join_pieces,
    run_on,
)
from guidegraph.kg.reading.scans.order import rows_of

CAPTION = re.compile(r"(?:table|figure|fig\.|box|algorithm|表|图) ?[A-Z]?\d", re.IGNORECASE)

_STOPS = tuple(".?!:;。？！：；")
_BEFORE_A_VALUE = frozenset(["than", "below", "above", "under", "over", "of", "to", "is", "at"])
_COVER_WORDS = 60
_LONGEST_HEADING = 120


@dataclass(frozen=True)
class BodyStyle:
    """How most of a picture's text is set."""

    size: float
    weight: float
    pitch: float  # from line to line, in sizes

    @classmethod
    def of(cls, lines: Sequence[Line]) -> "BodyStyle":
        by_word = [line for line in lines for _ in line.words]
        pitches = sorted(
            (below.box.y - above.box.y) / above.size
            for above, below in pairwise(lines)
            if above.box.shared_width(below.box) > 0
            and below.box.y > above.box.y
            and len(above.words) > 4
        )
        pitch = min(pitches[len(pitches) // 4], 3.2) if len(pitches) > 2 else 1.9
        return cls(median(w.size for w in by_word), median(w.weight for w in by_word), pitch)

    def stands_out(self, line: Line) -> bool:
        larger, bolder = line.size / self.size, line.weight / self.weight
        bolder *= 1.1 if line.text.isupper() else 1
        return (bolder > 1.22 and larger > 0.92) or (larger > 1.2 and bolder > 1.05)


@dataclass(eq=False)
class Stack:
    """Lines that stand one under another, with nothing beside them."""

    lines: list[Line]

    @property
    def box(self) -> Box:
        return around(line.box for line in self.lines)


@dataclass
class Paragraph:
    lines: list[Line]
    kind: BlockKind = "paragraph"
    level: int = 0

    @property
    def box(self) -> Box:
        return around(line.box for line in self.lines)

    @property
    def words(self) -> list[Word]:
        return run_on(self.lines)

    @property
    def text(self) -> str:
        return compose(self.words)[0]


def stacks_of(lines: Sequence[Line]) -> list[Stack]:
    stacks: list[Stack] = []
    for row in rows_of(lines):
        feet = [(stack, stack.lines[-1]) for stack in stacks]
        above = [[stack for stack, foot in feet if _is_under(foot, line)] for line in row]
        for line, found in zip(row, above, strict=True):
            if len(found) == 1 and sum(any(s is found[0] for s in other) for other in above) == 1:
                found[0].lines.append(line)
            else:
                stacks.append(Stack([line]))
    return stacks


def paragraphs_of(stacks: Sequence[Stack], style: BodyStyle) -> list[Paragraph]:
    """The stacks must be in reading order."""
    found: list[Paragraph] = []
    room = 0.0
    for stack in stacks:
        for line in stack.lines:
            if found and _continues(found[-1], line, room, style):
                found[-1].lines.append(line)
            else:
                found.append(Paragraph([line]))
            room = stack.box.right - line.box.right
    for index, paragraph in enumerate(found):
        _classify(paragraph, found[index - 1] if index else None, style)
    return found


def mark_title(paragraphs: Sequence[Paragraph]) -> None:
    """A cover has no body text for its title to stand out from, so the largest print is taken."""
    if len(paragraphs) > 2 and sum(len(p.words) for p in paragraphs) <= _COVER_WORDS:
        largest = max(paragraphs, key=lambda p: median(line.size for line in p.lines))
        if not any(p.text.endswith(_STOPS) or p.kind == "list_item" for p in paragraphs):
            largest.kind, largest.level = "heading", 1


def enclosed_words(lines: Sequence[Line]) -> list[Word]:
    """The text of one box or cell, with its list items set apart by semicolons."""
    parts: list[list[Line]] = []
    joined = join_pieces(lines)
    width = max((line.box.width for line in joined), default=0)
    for line in joined:
        last = parts[-1][-1] if parts else None
        afresh = last and line.text[:2].istitle() and _would_fit(line, width - last.box.width)
        if not last or afresh or _opens_item(last, line):
            parts.append([])
        parts[-1].append(line)
    words: list[Word] = []
    for part in parts:
        words = [*punctuated(words, ";"), *run_on(part)]
    return words


def punctuated(words: list[Word], mark: str) -> list[Word]:
    if not words or words[-1].text.endswith((*_STOPS, ",")):
        return words
    return [*words, Word(mark, glued=True)]


def _is_under(above: Line, line: Line) -> bool:
    near = 0 < line.box.y - above.box.y < 2.7 * min(above.size, line.size)
    return near and above.box.shared_width(line.box) > 0


def _opens_item(last: Line, line: Line) -> bool:
    # "30." ends a sentence, and numbers no item, when the line before is waiting for a value.
    awaited = last.words[-1].text in _BEFORE_A_VALUE or len(line.words) == 1
    return line.bulleted or (line.numbered and not awaited)


def _would_fit(line: Line, room: float) -> bool:
    """Whether the line before was ended on purpose: it had room for this one's first word."""
    return room > (line.words[0].box or line.box).width + 2 * line.size


def _continues(paragraph: Paragraph, line: Line, room: float, style: BodyStyle) -> bool:
    """Whether the line runs on from the paragraph, whose last line left `room` unused."""
    last = paragraph.lines[-1]
    ended, lower = last.text.endswith(_STOPS), line.text[0].islower()
    if _opens_item(last, line) or (ended and CAPTION.match(line.text)):
        return False
    step = (line.box.y - last.box.y) / max(last.size, line.size)
    if step <= 0:  # at the top of the next column
        return lower and not ended and len(last.words) > 3
    if last.box.shared_width(line.box) < 0 or step > 1.25 * style.pitch + (0.3 if lower else 0):
        return False
    if (lower or UNREADABLE in (last.text, line.text)) and not ended:
        return True
    if not 0.75 < line.size / last.size < 1.33 or (
        style.stands_out(last) != style.stands_out(line)
        and not 0.83 < line.weight / last.weight < 1.2
    ):
        return False
    if _would_fit(line, room) or (last.text.isupper() and not line.text.isupper()):
        return False
    indented = len(paragraph.lines) > 1 and abs(line.box.left - last.box.left) > 1.2 * line.size
    return not (ended and indented)


def _classify(paragraph: Paragraph, before: Paragraph | None, style: BodyStyle) -> None:
    first, text = paragraph.lines[0], paragraph.text
    numbering = text.split()[0].rstrip(".") if first.numbered else ""
    if (
        all(style.stands_out(line) for line in paragraph.lines)
        and not (first.bulleted or text.endswith((".", ",", ":", "。")) or CAPTION.match(text))
        and has_word(text)
        and not re.search(r"[a-z]{3}\. [A-Z]", text)  # a bold opening, run into its paragraph
        and len(text) <= _LONGEST_HEADING
    ):
        larger = first.size / style.size
        paragraph.kind = "heading"
        paragraph.level = 1 if larger > 1.7 else (2 if larger > 1.12 else 3) + numbering.count(".")
    elif first.bulleted or (numbering and "." not in numbering):  # "2.1" opens a paragraph
        paragraph.kind, paragraph.level = "list_item", 1
        if before and before.kind == "list_item":
            indent = (first.box.left - before.lines[0].box.left) / first.size
            paragraph.level = max(1, before.level + (indent > 1.2) - (indent < -1.2))
