"""Drafts number their lines in the margin. The numbers are no part of the text, nor a column."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from guidegraph.kg.reading.pdf.model import Sheet, Word

_STEPS = (1, 5, 10)
_LEAST_RUNNING_ON = 0.25  # the share of numbered lines that begin in mid-sentence


def drop_line_numbers(sheets: Sequence[Sheet]) -> None:
    found = {index: numbers for index, sheet in enumerate(sheets) if (numbers := _numbered(sheet))}
    lines = [line for numbers in found.values() for line in numbers.values() if line]
    # The rows of a table may be counted too, but they are short and each begins afresh.
    running_on = sum(a[-1].text[-1] not in ".:" and len(a) > 6 for a, _ in pairwise(lines))
    lower = sum(line[0].text.islower() for line in lines)
    if len(lines) > 2 and min(running_on, lower) >= _LEAST_RUNNING_ON * len(lines):
        for index, numbers in found.items():
            sheets[index].words = [word for word in sheets[index].words if word not in numbers]


def _numbered(sheet: Sheet) -> dict[Word, list[Word]]:
    """The numbers that count up in a margin, each with the words of its line."""
    numbers = [word for word in sheet.words if word.text.isdecimal()]
    if len(numbers) < 3:
        return {}
    # Running heads and feet may reach into the margin.
    height = sheet.frame.height
    text = [w for w in sheet.words if not w.text.isdecimal() and 0.08 < w.y / height < 0.92]
    left = min((word.left for word in text), default=0)
    right = max((word.right for word in text), default=sheet.frame.width)
    for column in ([n for n in numbers if n.right < left], [n for n in numbers if n.left > right]):
        column.sort(key=lambda number: number.baseline)
        steps = [int(b.text) - int(a.text) for a, b in pairwise(column)]
        step = max(_STEPS, key=steps.count)
        if len(steps) < 2 or steps.count(step) < 0.8 * len(steps):
            continue
        spanned = [w for w in text if column[0].top < w.y < column[-1].bottom]
        lines = sum(1 for _ in groupby(sorted(round(word.y / 5) for word in spanned)))
        ruled = any(
            r.top < column[1].y < r.bottom and left < r.left < right
            for r in sheet.drawings.verticals
        )
        if lines <= 3 * step * len(column) and not (ruled and lines < 12):
            return {n: [word for word in text if word.level_with(n)] for n in column}
    return {}
