"""Finds a table's columns in the white space between its words."""

import re
from bisect import bisect
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from guidegraph.kg.reading.pdf.lines import BULLETS, is_marker
from guidegraph.kg.reading.pdf.model import Line, Word

_NARROWEST_GUTTER = 3


def levels(lines: Iterable[Line]) -> list[list[Line]]:
    """The lines that stand side by side, from the top down."""
    found: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.baseline):
        if found and line.baseline - found[-1][0].baseline < 0.42 * line.size:
            found[-1].append(line)
        else:
            found.append([line])
    return [sorted(level, key=lambda line: line.left) for level in found]


def pieces(lines: Iterable[Line]) -> list[Line]:
    """Lines cut at every gap wider than a space, and without dot leaders."""
    found = []
    for line in lines:
        runs: list[list[Word]] = []
        space = min((b.left - a.right for a, b in pairwise(line.words) if b.spaced), default=0)
        widest = min(0.7 * line.size, max(0.45 * line.size, 1.7 * space))
        for word in _without_leaders(line.words):
            last = runs[-1] if runs else None
            if last and (
                word.left - last[-1].right < widest
                or (len(last) == 1 and _opens_item(last[0], word))
            ):
                last.append(word)
            else:
                runs.append([word])
        cut = [line] if runs == [line.words] else [Line.of(run) for run in runs]
        for leader in line.words if len(line.words) > sum(map(len, runs)) else []:
            if not leader.text.strip(".…") and (led := [o for o in cut if o.left < leader.left]):
                led[-1].right = max(led[-1].right, leader.right)  # its column reaches that far
        found += cut
    return found


def _opens_item(marker: Word, word: Word) -> bool:
    close = word.left - marker.right < 1.7 * word.style.size and word.text[0].isalpha()
    return marker.text in BULLETS or (close and is_marker(marker.text))


def _without_leaders(words: list[Word]) -> list[Word]:
    if "".join([word.text for word in words]).count(".") < 4:
        return words
    kept = [word for word in words if word.text.strip(".…")]
    for word in kept:
        if word.text.endswith("...."):
            word.text = word.text.rstrip(".")
    return kept


def gutters(lines: Sequence[Line]) -> list[float]:
    """Places that few lines cross, and that have text on both sides."""
    rows = [level for level in levels(lines) if len(level) > 1]
    if not rows:
        return []
    origin = int(min(line.left for line in lines))
    width = int(max(line.right for line in lines)) - origin + 2
    crossing, parting = np.zeros(width, int), np.zeros(width, int)
    for line in lines:
        crossing[int(line.left) - origin : int(line.right) - origin + 1] += 1
    spanning = np.zeros(width, int)  # a line alone on its level may be a group's name
    for level in levels(lines):
        for a, b in pairwise(level):
            parting[int(a.right) - origin + 1 : int(b.left) - origin] += 1
        if len(level) == 1:
            spanning[int(level[0].left) - origin : int(level[0].right) - origin + 1] += 1
    edges = [0, *(np.flatnonzero(np.diff(crossing)) + 1), width]
    valleys = [
        (crossing[start], start - end, (start + end) / 2 + origin)
        for start, end in pairwise(edges)
        if start > 0
        and end < width
        and crossing[start - 1] > crossing[start] < crossing[end]
        and parting[start]
        and crossing[start] - 0.6 * spanning[start] <= 0.4 * parting[start]
        and (end - start >= _NARROWEST_GUTTER or parting[start] > 2)
    ]
    found: list[float] = []
    for crossed, _, x in sorted(valleys):
        left = max((other for other in found if other < x), default=-np.inf)
        right = min((other for other in found if other > x), default=np.inf)
        before = sum(left < line.left and line.right < x for line in lines)
        after = sum(x < line.left and line.right < right for line in lines)
        beside = any(left < a.x < x < b.x < right for level in rows for a, b in pairwise(level))
        if min(before, after) > crossed and (beside or min(before, after) > 1):
            found.append(x)
    return _without_offset_headers(sorted(found), levels(lines))


def _without_offset_headers(xs: list[float], rows: list[list[Line]]) -> list[float]:
    """A header set to the left and its numbers set to the right are one column, not two."""
    named, *filled = ({bisect(xs, line.x) for line in row} for row in rows)
    used = set[int]().union(*filled)
    return [
        x
        for column, x in enumerate(xs)
        if len(filled) < 2 or not (column in named - used and column + 1 in used - named)
    ]


def _is_running_text(lines: Sequence[Line], body_size: float) -> bool:
    """Whether these lines, all of one column, are the page's prose and not a table's cells."""
    if len(lines) < 2:
        return False
    width = max(line.right for line in lines) - min(line.left for line in lines)
    full = [
        line
        for line in lines
        if line.width > 0.8 * width and len(line.text) > (28 if line.text.isascii() else 16)
    ]
    if width < 14 * min(line.size for line in lines):
        return False
    in_body = sum(line.size > 0.93 * body_size for line in full)
    return in_body >= 0.5 * len(lines) or len(full) >= max(12, 0.6 * len(lines))


def is_tabular(lines: Sequence[Line], body_size: float) -> bool:
    cut = pieces(lines)
    if not (xs := gutters(cut)):
        return False
    if len(xs) == 1 and all(_only_counts(line.text) for line in cut if line.right < xs[0]):
        return False
    columns = [
        [line for line in lines if left < line.x < right]
        for left, right in pairwise([-np.inf, *xs, np.inf])
    ]
    prose = [_is_running_text(column, body_size) for column in columns]
    if not any(prose):
        return True
    # Long cells are fine beside a narrow column whose entries stand level with them.
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    stub = columns[0]
    if prose[0]:
        return all(
            len(line.text) < 25 for column in columns[1:] for line in column
        ) and _level_with(columns[-1], stub)
    narrow = max((line.right for line in stub), default=left) - left < 0.4 * (right - left)
    return narrow and _level_with(stub, [line for column in columns[1:] for line in column])


def _only_counts(text: str) -> bool:
    """A bullet, or the number of an item or recommendation."""
    return is_marker(text) and not re.fullmatch(r"\d+\.\d+", text)


def _level_with(lines: Sequence[Line], others: Sequence[Line]) -> bool:
    level = sum(any(abs(a.baseline - b.baseline) < 1.5 for b in others) for a in lines)
    return level >= 0.6 * len(lines)
