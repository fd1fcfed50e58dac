"""Reads a drawn flowchart along its arrows, by the same tracing as a scanned one."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from guidegraph.kg.reading.boxes import Box, around
from guidegraph.kg.reading.ocr import Pixels, Quad
from guidegraph.kg.reading.pdf.model import Line
from guidegraph.kg.reading.pdf.paragraphs import Paragraph
from guidegraph.kg.reading.scans import lines as scanned
from guidegraph.kg.reading.scans.charts import Branch, find_chart
from guidegraph.kg.reading.scans.drawing import Drawing

_LINE_PIXELS = 16
_MOST_PIXELS = 2_500_000
_MARGIN = 30.0
_CONTRAST = 18  # a drawing has no noise, so even a pale tint is an edge


def read_flowchart(
    labels: Sequence[list[Line]], area: Box, draw: Callable[[Box, float], Pixels]
) -> list[Paragraph]:
    """A paragraph for each branch, if arrows join the labels.

    The labels and their lines are in reading order. `draw` leaves out the text.
    """
    lines = [line for label in labels for line in label]
    area = around([area, *lines]).grown(_MARGIN)
    size = float(np.median([line.size for line in lines]))
    scale = min(_LINE_PIXELS / size, (_MOST_PIXELS / area.area) ** 0.5)
    in_pixels = {line: _in_pixels(line, area, scale) for line in lines}
    drawing = Drawing(
        draw(area, scale), [_quad(line.box) for line in in_pixels.values()], _CONTRAST
    )
    enclosures, loose = drawing.enclose(list(in_pixels.values()))
    stacks = [[in_pixels[line] for line in label if in_pixels[line] in loose] for label in labels]
    boxes = [enclosure for enclosure in enclosures if enclosure.lines]
    chart, _ = find_chart(drawing, boxes, [stack for stack in stacks if stack])
    if not chart or not any(link.directed for link in chart.links):
        return []
    return [_paragraph(branch, in_pixels) for branch in chart.branches()]


def _in_pixels(line: Line, area: Box, scale: float) -> scanned.Line:
    edges = (np.array(line.edges) - area.edges[:2] * 2) * scale
    words = [scanned.Word(text) for text in line.text.split()]
    return scanned.Line(words, Box(*edges.tolist()), line.size * scale, weight=1)


def _quad(box: Box) -> Quad:
    left, top, right, bottom = box.edges
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.float32)


def _paragraph(branch: Branch, in_pixels: dict[Line, scanned.Line]) -> Paragraph:
    lines: list[Line] = []
    for joint, step in branch:
        own = [line for line, copy in in_pixels.items() if copy in step]
        first = own[0].words[0]
        lines += (
            [Line.of([replace(first, text=joint, right=first.left, marks=())])] if joint else []
        )
        lines += own
    return Paragraph(lines, "figure_text")
