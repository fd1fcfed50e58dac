"""What a table of ticks needs and lines of text do not give: drawn dots, and turned headers."""

from collections.abc import Sequence
from dataclasses import replace

from guidegraph.kg.reading.boxes import Box
from guidegraph.kg.reading.pdf.model import Line, Sheet, Word

TICK = "●"
_MOST_DOTS = 400
_LONGEST_HEADER = 40


def add_ticks(sheet: Sheet) -> None:
    """A dot between two rules, far to the right of a row's name, is a cell's value."""
    if len(sheet.drawings.dots) > _MOST_DOTS:
        return
    ticks: list[Line] = []
    for dot in sheet.drawings.dots:
        level = [line for line in sheet.lines if abs(line.y - dot.y) < 1.3 * line.size]
        if not level or any(line.holds(dot, 4) for line in (*level, *ticks)):
            continue
        name = min(level, key=lambda line: (round(line.left), abs(line.y - dot.y)))
        if name.right < dot.left and _between_rules(Box(name.x, dot.y, dot.x, dot.y), sheet, 30):
            box = dot.left, name.top, dot.right, name.bottom
            ticks.append(Line.of([Word(*box, TICK, name.baseline, name.style, sheet.frame, True)]))
    sheet.lines += ticks


def _between_rules(box: Box, sheet: Sheet, reach: float) -> bool:
    ys = [r.top for r in sheet.drawings.horizontals if r.left < box.left and box.right < r.right]
    return any(-2 < box.top - y < reach for y in ys) and any(
        -2 < y - box.bottom < reach for y in ys
    )


def add_turned_headers(sheet: Sheet, others: Sequence[Sheet]) -> None:
    """Moves the names of narrow columns, which run upwards, onto the sheet of their table."""
    for other in others:
        if (other.frame.turns - sheet.frame.turns) % 4 != 3:
            continue
        height = sheet.frame.height
        boxes = {o: Box(o.top, height - o.right, o.bottom, height - o.left) for o in other.lines}
        headers = [
            line
            for line, box in boxes.items()
            if len(line.text) < _LONGEST_HEADER and _between_rules(box, sheet, 60)
        ]
        if len(headers) < 2:
            continue
        for line in headers:
            box = boxes[line]
            words = [
                replace(word, left=box.left, right=box.right, frame=sheet.frame)
                for word in line.words
            ]
            for word in words:
                word.top, word.bottom, word.baseline = (
                    box.bottom - line.size,
                    box.bottom,
                    box.bottom,
                )
            sheet.lines.append(Line.of(words))
        other.lines = [line for line in other.lines if line not in headers]
