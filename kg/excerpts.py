"""The parts of a passage that can be quoted on their own, and how a choice of them is shown."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from guidegraph.kg.clinical.statement import Statement, read_statement
from guidegraph.kg.passages import BULLET, Cell, Passage
from guidegraph.kg.text import sentence_ranges, word_count

Range = tuple[int, int]

OMISSION = "…"
_GLOSSARY = re.compile(r"^\W*(?:abbreviations?|sources?|adapted|reprinted|data from)\b", re.I)
_LONGEST_ROW = 110  # words
_FOOTNOTE_WORDS = 45


def units(passage: Passage) -> list[Range]:
    """Sentences, or a list's lines. A table row is one, unless it is too long for any answer."""
    if passage.cells:
        starts = [
            cell.start - len(f"{cell.header}: ") * bool(cell.header) for cell in passage.cells
        ]
        cells = [(start, cell.end) for start, cell in zip(starts, passage.cells, strict=True)]
        return cells if word_count(passage.text) > _LONGEST_ROW else [(0, len(passage.text))]
    found = []
    for line in re.finditer(rf"(?m)^( *{BULLET})?(.+)", passage.text):
        start = line.start(2)
        if line[1]:
            found.append(line.span(2))
        else:
            found += [(start + a, start + b) for a, b in sentence_ranges(line[2])]
    return found or [(0, len(passage.text))]


def statements(passage: Passage, title: str) -> dict[Range, Statement]:
    """Each unit, with the lines and headings that it hangs from."""
    spans, headings, found = units(passage), (title, *passage.path[-3:]), {}
    for span in spans:
        above = [passage.text[slice(*line)] for line in reversed(lead_ins(passage, spans, span))]
        found[span] = read_statement(passage.text[slice(*span)], " ".join(above), headings)
    return found


def depth(passage: Passage, unit: Range) -> int:
    """How deep in a list a unit's line stands; 0 outside one."""
    line = passage.text[passage.text.rfind("\n", 0, unit[0] + 1) + 1 :]
    item = re.match(rf"( *){BULLET}", line)
    return len(item[1]) // 2 + 1 if item else 0


def lead_ins(passage: Passage, parts: Sequence[Range], unit: Range) -> list[Range]:
    """The lines that a list item hangs from, or the first cell of a cell's row."""
    if passage.cells:
        return [part for part in parts[:1] if part != unit]
    found, level = [], depth(passage, unit)
    for earlier in reversed(parts[: parts.index(unit)] if level else []):
        if depth(passage, earlier) < level:
            found.append(earlier)
            level = depth(passage, earlier)
    return found


def cells_within(passage: Passage, ranges: Sequence[Range]) -> list[Cell]:
    """All of them, unless the row is too long to be quoted whole."""
    chosen = [unit for unit in units(passage) if overlaps(unit, ranges)]
    return [
        cell for cell in passage.cells if any(a <= cell.start and cell.end <= b for a, b in chosen)
    ]


def excerpt_lines(
    passage: Passage, ranges: Sequence[Range], words: Callable[[int, int], str] | None = None
) -> list[tuple[int, str]]:
    """Each line with its depth in a list. What is left out of the middle, or of a list, shows.

    `words` writes out a range of the text.
    """
    if passage.cells:
        cells = cells_within(passage, ranges)
        shown = (f"{c.header}: " * bool(c.header) + passage.text[c.start : c.end] for c in cells)
        return [(0, "; ".join([*shown, *[OMISSION] * (cells != passage.cells)]))]
    lines: list[tuple[int, str]] = []
    skipped = False
    for unit in units(passage):
        level, text = depth(passage, unit), words(*unit) if words else passage.text[slice(*unit)]
        if not overlaps(unit, ranges):
            if level and not skipped and lines:
                lines[-1] = (lines[-1][0], f"{lines[-1][1]} {OMISSION}")
            skipped = True
            continue
        if level or not lines or lines[-1][0]:
            lines.append((level, text))
        else:
            lines[-1] = (0, lines[-1][1] + (f" {OMISSION} " if skipped else " ") + text)
        skipped = False
    return lines


def overlaps(span: Range, others: Iterable[Range]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)


def joined(passage: Passage, ranges: Sequence[Range]) -> str:
    """Exactly those parts, with a mark where words between two are left out."""
    text = passage.text
    parts = [text[slice(*ranges[0])]]
    for (_, last), (start, end) in pairwise(ranges):
        parts += [text[last:start] if start - last < 6 else f" {OMISSION} ", text[start:end]]
    return "".join(parts).strip()


def footnotes(passage: Passage) -> list[str]:
    """Those that qualify it, cut where they would bury the answer."""
    shown, room = list[str](), _FOOTNOTE_WORDS
    for note in (note for note in passage.notes if not _GLOSSARY.match(note)):
        room -= word_count(note)
        if room < 0:
            return [*shown, "see the page."]
        shown.append(note)
    return shown
