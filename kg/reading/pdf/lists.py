"""Finds the list items among the paragraphs, and how they nest."""

import re
from collections.abc import Iterable

from guidegraph.kg.reading.content import Block
from guidegraph.kg.reading.pdf.model import Line, Word
from guidegraph.kg.reading.pdf.paragraphs import Part, is_bulleted, is_enumerated

_SECTION_NUMBER = re.compile(r"\d+(?:\.\d+)+\.? ")


def mark_lists(parts: Iterable[Part]) -> None:
    open_items: list[tuple[str, Line]] = []
    for part in parts:
        if isinstance(part, Block) or part.kind == "furniture":
            continue
        line = part.lines[0]
        numbered = is_enumerated(line) and not _SECTION_NUMBER.match(line.text)
        if part.kind != "paragraph" or not (is_bulleted(line) or numbered):
            open_items = []
            continue
        marker = _marker_kind(line)
        while open_items and not _nests(marker, line, open_items):
            open_items.pop()
        open_items.append((marker, line))
        part.kind, part.level = "list_item", len(open_items)


def _marker_kind(line: Line) -> str:
    if is_bulleted(line):
        return line.text[0]
    number = re.sub(r"\d+", "1", line.text.split()[0][:4])
    return re.sub("[A-Z]+", "A", re.sub("[a-z]+", "a", number))[:2]


def _nests(marker: str, line: Line, open_items: list[tuple[str, Line]]) -> bool:
    parent_marker, parent = open_items[-1]
    shift = line.left - parent.left
    same_page = line.words[0].frame == parent.words[0].frame
    if same_page and abs(shift) < 8 * line.size and line.top > parent.top:
        if abs(shift) > 0.5 * line.size:
            return shift > 0 and (marker != parent_marker or not is_enumerated(line))
        return marker != parent_marker and is_enumerated(parent) and not is_enumerated(line)
    # Margins differ between columns and pages, so there only the kind of marker tells.
    return all(marker != other for other, _ in open_items)


def without_bullet(lines: list[Line]) -> list[Line]:
    if not is_bulleted(lines[0]):
        return lines
    first, *others = lines[0].words
    if len(first.text) > 1:
        rest = first.text[1:]
        others.insert(0, Word(*first.edges, rest, first.baseline, first.style, first.frame, True))
    return [Line.of(others), *lines[1:]]
