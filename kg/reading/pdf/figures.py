"""Text that belongs to a drawing: the boxes of a flowchart, the labels of a chart."""

from dataclasses import dataclass
from functools import partial

from guidegraph.kg.reading.boxes import Box, around
from guidegraph.kg.reading.pdf.model import Line, Sheet, Style
from guidegraph.kg.reading.pdf.order import columns_in_order
from guidegraph.kg.reading.pdf.paragraphs import CAPTION, Paragraph, is_bulleted
from guidegraph.kg.reading.pdf.rendering import Draw
from guidegraph.kg.reading.pdf.tables.columns import levels
from guidegraph.kg.reading.pdf.tables.ticks import TICK

_NEAR = 32.0
_CLEAR = 8.0
_MOST_MARKS = 1500
_SHORT_LABEL = 25


@dataclass(slots=True, eq=False)
class Figure(Box):
    paragraphs: list[Paragraph]


@dataclass(slots=True, eq=False)
class _Label(Box):
    lines: list[Line]


def take_figures(sheet: Sheet, body: Style, draw: Draw) -> list[Figure]:
    """Removes the figures' lines from the sheet."""
    captions = [
        line for line in sheet.lines if (match := CAPTION.match(line.text)) and match["figure"]
    ]
    figures = []
    for area, marks in _drawn_areas(sheet):
        captioned = any(area.gap(line) < 2 * _NEAR for line in captions)
        lines = [line for line in sheet.lines if area.holds(line, _NEAR if captioned else 0)]
        lines = [line for line in lines if line.text != TICK]
        if not captioned and any(CAPTION.match(line.text) for line in lines):
            continue
        labels = [o for o in _labels(lines, marks) if not _is_prose(o, marks, body)]
        labels = _without_title(labels, marks, area)
        boxed = sum(_is_boxed(label, marks, area) for label in labels)
        pointed = sum(
            area.holds(shape) and shape not in sheet.drawings.dots
            for shape in sheet.drawings.shapes
        )
        if len(labels) < 3 or not (
            captioned or (boxed >= max(4, len(labels) / 3) and pointed >= 2)
        ):
            continue
        taken = {line for label in labels for line in label.lines}
        branches = []
        if boxed >= 2 and pointed:
            from guidegraph.kg.reading.pdf.flowcharts import read_flowchart  # loads OpenCV

            stacks = [_in_order(label) for column in columns_in_order(labels) for label in column]
            branches = read_flowchart(stacks, area, partial(draw, sheet.frame))
        charted = {line for branch in branches for line in branch.lines}
        rest = _labels([line for line in lines if line in taken - charted], marks)
        top = min((line.top for line in charted), default=-1)
        above, others = [o for o in rest if o.top < top], [o for o in rest if o.top >= top]
        figure = Figure(
            *around(labels).edges, [*_paragraphs(above), *branches, *_paragraphs(others)]
        )
        width = figure.width
        _leave_column(figure, [o for o in sheet.lines if o.style == body and o not in taken])
        if figure.width < width:  # its label would reach into that column too
            named = [line for line in captions if line in lines and len(line.text) < 15]
            figure.paragraphs[:0] = [Paragraph([line]) for line in named]
            taken.update(named)
        sheet.lines = [line for line in sheet.lines if line not in taken]
        figures.append(figure)
    return figures


def _without_title(labels: list[_Label], marks: list[Box], area: Box) -> list[_Label]:
    """A poster's frame holds its title too."""
    if len(labels) < 3:
        return labels
    first, *others = sorted(labels, key=lambda label: -label.lines[0].size)
    is_title = first.lines[0].size > 1.4 * others[0].lines[0].size and not _is_boxed(
        first, marks, area
    )
    is_top = first.top <= min(label.top for label in others) + first.lines[0].size
    return [label for label in labels if not (label is first and is_title and is_top)]


def _leave_column(figure: Figure, text: list[Line]) -> None:
    """A column that narrows to pass a figure is still one column, to be read to its foot."""
    beside = [line for line in text if figure.shared_height(line) > 0]
    if len(left := [line.left for line in beside if line.right < figure.left]) > 5:
        ends = [o.right for o in text if abs(o.left - min(left)) < 2 and o.right < figure.x]
        figure.left = max([figure.left, *(x + _CLEAR for x in ends)])
    if len(right := [line.right for line in beside if line.left > figure.right]) > 5:
        starts = [o.left for o in text if abs(o.right - max(right)) < 2 and o.left > figure.x]
        figure.right = min([figure.right, *(x - _CLEAR for x in starts)])


def _drawn_areas(sheet: Sheet) -> list[tuple[Box, list[Box]]]:
    drawings = sheet.drawings
    if not drawings.shapes and len(drawings.verticals) < 4:
        return []
    marks = [*drawings.verticals, *drawings.horizontals, *drawings.shapes][:_MOST_MARKS]
    areas: list[tuple[Box, list[Box]]] = []
    for mark in marks:
        if mark.width > 0.95 * sheet.frame.width or mark.height > 0.95 * sheet.frame.height:
            continue
        box, inside = mark, [mark]
        while met := [area for area in areas if area[0].gap(box) < _NEAR]:
            areas = [area for area in areas if area not in met]
            box = around([box, *(area[0] for area in met)])
            inside = [each for area in met for each in area[1]] + inside
        areas.append((box, inside))
    return [(box, inside) for box, inside in areas if len(inside) >= 8 and box.height > 50]


def _labels(lines: list[Line], marks: list[Box]) -> list[_Label]:
    """Lines that stand under each other with no rule between them."""
    labels: list[_Label] = []
    for line in sorted(lines, key=lambda line: line.top):
        for label in reversed(labels):
            last = label.lines[-1]
            close = -0.5 * line.size < line.top - label.bottom < 0.9 * line.size
            if close and label.shared_width(line) > 0.3 * min(label.width, line.width):
                parted = CAPTION.match(line.text) or any(
                    mark.height < 1
                    and last.y < mark.top < line.y
                    and mark.width > last.width + 4
                    and mark.left < line.x < mark.right
                    for mark in marks
                )
                if not parted:
                    label.lines.append(line)
                    label.left, label.top, label.right, label.bottom = around(label.lines).edges
                    break
        else:
            labels.append(_Label(*line.edges, [line]))
    return labels


def _is_boxed(label: Box, marks: list[Box], area: Box) -> bool:
    snug = min(0.97 * area.width, 2 * label.width + 80)
    near = [m for m in marks if m.gap(label) < 40 and m.width < snug]
    if any(
        m.holds(label) and m.width >= label.width and 5 < m.height < label.height + 90 for m in near
    ):
        return True
    over = [m for m in near if m.height < 1 and m.left < label.x < m.right]
    return any(m.top < label.top + 2 for m in over) and any(m.top > label.bottom - 2 for m in over)


def _is_prose(label: _Label, marks: list[Box], body: Style) -> bool:
    """A caption, or the page's own text running beside the drawing."""
    if CAPTION.match(label.lines[0].text):
        return True
    long = sum(line.style == body and len(line.text) > 35 for line in label.lines)
    ends_paragraph = all(line.style == body for line in label.lines) and long > 0
    is_long = long > len(label.lines) / 2 or (ends_paragraph and long == len(label.lines) - 1)
    return is_long and not _is_boxed(label, marks, around(marks))


def _in_order(label: _Label) -> list[Line]:
    return [line for level in levels(label.lines) for line in level]


def _paragraphs(labels: list[_Label]) -> list[Paragraph]:
    """One for each box. Short labels mean little alone, so those in a row share one."""
    paragraphs: list[Paragraph] = []
    if not labels:
        return []
    was_short = False
    for label in (label for stack in columns_in_order(labels) for label in stack):
        lines = _in_order(label)
        is_short = sum(len(line.text) for line in lines) < _SHORT_LABEL
        if was_short and not is_bulleted(lines[0]):
            paragraphs[-1].lines += lines
            paragraphs[-1].entries.add(lines[0])
        else:
            paragraphs.append(Paragraph(lines, "figure_text"))
        was_short = is_short
    return paragraphs
