"""Sets words into lines."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from statistics import median

import numpy as np

from guidegraph.kg.reading.boxes import Box
from guidegraph.kg.reading.pdf.model import Drawings, Line, Word
from guidegraph.kg.reading.pdf.right_to_left import in_reading_order
from guidegraph.kg.reading.pdf.scripts import settle_scripts, without_wrapped_marks

BULLETS = "•●○◦▪■□▫◆◇♦❖‣⁃∙·►▶▸➢➤✓✔☐❑❏⚫◼◾⬥⧫\ufffd"
NUMBER = r"\(?(?:\d{1,2}|[a-zA-Z]|[ivx]{1,4}|[IVX]{1,4})[.)]|\d{1,2}(?:\.\d{1,3}){1,4}\.?"
_MARKER = re.compile(rf"[{BULLETS}o–—−-]|{NUMBER}")
_DASHES = re.compile(r"[-–—_=\xad ]{10,}")
_DASHED_TITLE = re.compile(r"[-–—\xad]{3,} ?[A-Z][^-–—]+(?:-\w[^-–—]*)*[-–—\xad ]{3,}")
_GUTTER = 1.1  # of the font size


def set_lines(words: list[Word], drawings: Drawings) -> list[Line]:
    """The lines, from top to bottom."""
    words = _without_dotted_rules(words)
    pieces = [Line.of(piece) for run in runs_of(words) for piece in _cut(run, drawings.verticals)]
    firsts = {piece.words[0] for piece in pieces}
    lines = []
    for group in _touching(pieces, drawings.verticals):
        if settled := settle_scripts(_spaced(group, firsts), drawings.horizontals):
            lines.append(Line.of(in_reading_order(settled)))
    lines = [_without_dashes(line) for line in lines if not _DASHES.fullmatch(line.text)]
    # A bullet in a tiny font, off the baseline, is as good as drawn.
    strays = [line for line in lines if line.text in BULLETS and line.size < 6]
    lines = [line for line in lines if line not in strays]
    drawings.dots += strays
    lines = _with_drop_capitals(_with_drawn_bullets(lines, drawings))
    return sorted(without_wrapped_marks(lines), key=lambda line: (line.baseline, line.left))


def _without_dotted_rules(words: list[Word]) -> list[Word]:
    """Some journals type the rule between their columns as full stops, one under another."""
    columns: defaultdict[int, list[Word]] = defaultdict(list)
    for word in words:
        if word.text == ".":
            columns[round(word.left)].append(word)
    dots = {
        dot
        for column in columns.values()
        if len(column) > 5
        and median(np.diff(sorted(dot.baseline for dot in column))) < 0.8 * column[0].style.size
        for dot in column
    }
    return [word for word in words if word not in dots] if dots else words


def _without_dashes(line: Line) -> Line:
    """A US label types its headings as "-----DOSAGE-----"."""
    if not _DASHED_TITLE.fullmatch(line.text):
        return line
    words = [word for word in line.words if word.text.strip("-–—\xad")]
    words[0].text = words[0].text.lstrip("-–—\xad")
    words[-1].text = words[-1].text.rstrip("-–—\xad")
    return replace(Line.of(words), left=line.left, right=line.right, is_title=True)


def is_marker(text: str) -> bool:
    return bool(_MARKER.fullmatch(text))


def runs_of(words: list[Word]) -> list[list[Word]]:
    """Words that follow each other both in the file and on the page."""
    runs: list[list[Word]] = []
    anchor = None
    for word in words:
        if anchor and _level(anchor, word) and word.left > runs[-1][-1].x - 1:
            runs[-1].append(word)
            if word.style.size >= anchor.style.size:
                anchor = word
        else:
            runs.append([word])
            anchor = word
    return runs


def _level(a: Word | Line, b: Word | Line) -> bool:
    small, large = a.style.size, b.style.size
    if small > large:
        small, large = large, small
    if large > 2.4 * small:
        return False
    return abs(a.baseline - b.baseline) < (0.56 if small < 0.9 * large else 0.42) * large


def _cut(run: list[Word], verticals: list[Box]) -> list[list[Word]]:
    gaps = [b.left - a.right for a, b in pairwise(run)]
    spaces = [gap for gap in gaps if gap > 1]
    size = max(run[0].style.size, run[len(run) // 2].style.size)
    widest = _GUTTER * size
    # A justified line may have wide spaces, but all of them alike.
    if len(spaces) > 1 and max(spaces) < min(2.2 * size, 1.12 * median(spaces)):
        prose = sum(word.text[0].islower() for word in run) >= len(run) / 2
        widest = 2.2 * size if prose else widest
    pieces = [[run[0]]]
    for gap, word in zip(gaps, run[1:], strict=True):
        if gap > widest or (gap > 0.3 * size and _ruled_off(pieces[-1][-1], word, verticals)):
            pieces.append([])
        pieces[-1].append(word)
    return pieces


def _ruled_off(before: Box, after: Box, verticals: list[Box]) -> bool:
    start = bisect_left(verticals, before.right - 1.7, key=lambda rule: rule.left)
    end = bisect_right(verticals, after.left + 0.5, key=lambda rule: rule.left)
    return any(rule.top < after.y < rule.bottom for rule in verticals[start:end])


def _touching(pieces: list[Line], verticals: list[Box]) -> list[list[Word]]:
    """Joins what the file drew apart: subscripts, changes of font, bullets and numbers."""
    pieces = sorted(pieces, key=lambda piece: piece.baseline)
    baselines = [piece.baseline for piece in pieces]
    group_of = {piece: [piece] for piece in pieces}
    for piece in pieces:
        reach = 0.6 * piece.size
        start = bisect_left(baselines, piece.baseline - 1.5 * reach)
        near = pieces[start : bisect_right(baselines, piece.baseline + 1.5 * reach)]
        after = [o for o in near if o is not piece and o.left >= piece.left and _level(piece, o)]
        for rank, other in enumerate(sorted(after, key=lambda other: other.left)):
            gap = other.left - piece.right
            marker = rank == 0 and _opens(piece, other, near)
            if gap > (5.5 * other.size if marker else reach):
                break
            alike = abs(piece.size - other.size) < 0.1 * piece.size
            if alike and not marker and abs(piece.baseline - other.baseline) > 0.25 * piece.size:
                continue
            if group_of[other] is not group_of[piece] and not _ruled_off(piece, other, verticals):
                group = group_of[piece] + group_of[other]
                group_of.update(dict.fromkeys(group, group))
    groups = {id(group): group for group in group_of.values()}
    return [[word for piece in group for word in piece.words] for group in groups.values()]


def _opens(marker: Line, text: Line, near: list[Line]) -> bool:
    """Whether this is the bullet or number of the text to its right."""
    if not _MARKER.fullmatch(marker.text):
        return (
            marker.text.endswith(":")
            and len(marker.text) + len(text.text) < 70
            and text.text[0].isdigit()
        )
    if marker.text in BULLETS:
        return text.left - marker.right < 3.5 * text.size and text.text[0] not in BULLETS
    if re.fullmatch(r"\d+\.\d+|[–—−-]", marker.text):  # these may be a table's values
        row = [o for o in near if o is not marker and abs(o.baseline - marker.baseline) < 2]
        if any(0 < marker.left - other.right < 12 * marker.size for other in row):
            return text.left - marker.right < 1.6 * text.size and text.text[0].isalpha()
    return any(character.isalpha() for character in text.text)


def _spaced(words: list[Word], firsts: set[Word]) -> list[Word]:
    """`firsts` do not follow their neighbours in the file, which thus tells nothing of a space."""
    kept: list[Word] = []
    for word in sorted(words, key=lambda word: word.left):
        if not kept:
            word.spaced = True
        else:
            last = kept[-1]
            if word.text == last.text and word.left - last.left < 0.25 * word.width:
                continue  # printed twice, for boldness or a shadow
            gap = (word.left - last.right) / max(word.style.size, last.style.size)
            if word.style != last.style or word.baseline != last.baseline or gap > 0.5:
                word.spaced = gap > 0.13 or (word.spaced and gap > -0.05)
            word.spaced |= gap > 0.2 and word in firsts
            word.spaced |= word.text[0] in "≥≤" and last.text[-2:].isalpha() and last.text.isascii()
            if is_han(word.text[0]) and is_han(last.text[-1]) and gap < 0.45:
                word.spaced = False
        kept.append(word)
    return kept


def is_han(character: str) -> bool:
    """Chinese characters and the punctuation that goes with them."""
    return "\u2e80" <= character <= "\u9fff" or "\uff00" <= character <= "\uffef"


def _with_drop_capitals(lines: list[Line]) -> list[Line]:
    for capital in [line for line in lines if len(line.text) == 1 and line.text.isupper()]:
        beside = [
            line
            for line in lines
            if capital.size > 2 * line.size
            and -line.size < line.left - capital.right < line.size
            and capital.top < line.y < capital.baseline
        ]
        if len(beside) > 1:
            line = min(beside, key=lambda line: line.top)
            first = line.words[0]
            first.text = capital.text + first.text
            lines = [Line.of(o.words) if o is line else o for o in lines if o is not capital]
            for indented in lines:
                if indented.words[0] in (each.words[0] for each in beside):
                    indented.left = capital.left
    return lines


def _with_drawn_bullets(lines: list[Line], drawings: Drawings) -> list[Line]:
    dots = drawings.dots
    if not dots or len(dots) > 4 * len(lines):
        return lines
    bulleted = []
    for line in lines:
        reach = Box(line.left - 2.2 * line.size, line.top + 1, line.left - 2, line.baseline)
        dot = next((dot for dot in dots if reach.holds(dot)), None)
        if dot and line.text[0] not in BULLETS and not _ruled_off(dot, line, drawings.verticals):
            first = line.words[0]
            box = dot.left, first.top, dot.right, first.bottom
            bullet = Word(*box, "•", first.baseline, first.style, first.frame, True)
            line = Line.of([bullet, *line.words])
        bulleted.append(line)
    return bulleted
