"""The parts of a passage that can be quoted on their own, and how a choice of them is shown."""

import re
from collections.abc import Sequence

from guidegraph.graph.state import Range
from guidegraph.kg.passages import BULLET, Passage
from guidegraph.kg.text import sentence_ranges, word_count

OMISSION = "…"
_GLOSSARY = re.compile(r"^\W*(?:abbreviations?|sources?|adapted|reprinted|data from)\b", re.I)
_FOOTNOTE_WORDS = 60


def units(passage: Passage) -> list[Range]:
    """Sentences, a list's lines, or a row's cells with their headers."""
    if passage.cells:
        return [(c.start - (len(c.header) + 2 if c.header else 0), c.end) for c in passage.cells]
    found = []
    for line in re.finditer(rf"(?m)^( *{BULLET})?(.+)", passage.text):
        start = line.start(2)
        if line[1]:
            found.append(line.span(2))
        else:
            found += [(start + a, start + b) for a, b in sentence_ranges(line[2])]
    return found


def depth(passage: Passage, unit: Range) -> int:
    """How deep in a list a unit's line stands; 0 outside one."""
    line = passage.text[passage.text.rfind("\n", 0, unit[0] + 1) + 1 :]
    item = re.match(rf"( *){BULLET}", line)
    return len(item[1]) // 2 + 1 if item else 0


def lead_ins(passage: Passage, parts: Sequence[Range], unit: Range) -> list[Range]:
    """The lines that a list item hangs from."""
    found, level = [], depth(passage, unit)
    for earlier in reversed(parts[: parts.index(unit)]):
        if depth(passage, earlier) < level:
            found.append(earlier)
            level = depth(passage, earlier)
    return found


def excerpt_lines(passage: Passage, ranges: Sequence[Range]) -> list[tuple[int, str]]:
    """Each line with its depth in a list. What is left out of the middle, or of a list, shows."""
    lines: list[tuple[int, str]] = []
    skipped = False
    for unit in units(passage):
        level, text = depth(passage, unit), passage.text[slice(*unit)]
        if not any(start < unit[1] and end > unit[0] for start, end in ranges):
            if level and not skipped and lines:
                lines.append((level, OMISSION))
            skipped = True
            continue
        if level or not lines or lines[-1][0]:
            lines.append((level, text))
        else:
            joint = "; " if passage.cells else f" {OMISSION} " if skipped else " "
            lines[-1] = (0, lines[-1][1] + joint + text)
        skipped = False
    if lines and lines[0][0]:  # items with no lead-in hang from their heading
        lines.insert(0, (0, f"{passage.heading[-1]}:" if passage.heading else ""))
    return lines


def footnotes(passage: Passage) -> list[str]:
    """Those that qualify it, cut where they would bury the answer."""
    shown, room = list[str](), _FOOTNOTE_WORDS
    for note in (note for note in passage.notes if not _GLOSSARY.match(note)):
        room -= word_count(note)
        if room < 0:
            return [*shown, "there is more to read on the page."]
        shown.append(note)
    return shown
