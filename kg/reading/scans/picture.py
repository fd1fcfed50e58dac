"""Reads one picture from its pixels to its blocks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import cv2
import numpy as np
from PIL import Image

from guidegraph.kg.passages import Span
from guidegraph.kg.reading.boxes import WHOLE_PAGE, Box
from guidegraph.kg.reading.content import Block
from guidegraph.kg.reading.limits import WORKING_PIXELS
from guidegraph.kg.reading.ocr import Pixels, Quad, find_lines
from guidegraph.kg.reading.scans.charts import Chart, find_chart
from guidegraph.kg.reading.scans.drawing import Drawing
from guidegraph.kg.reading.scans.figures import chart_blocks, figure_blocks, label_stacks
from guidegraph.kg.reading.scans.furniture import MARGIN, furniture_among
from guidegraph.kg.reading.scans.glyphs import find_glyphs
from guidegraph.kg.reading.scans.lines import (
    Line,
    block_of,
    has_word,
    join_pieces,
    quad_box,
    read_line,
)
from guidegraph.kg.reading.scans.order import reading_order
from guidegraph.kg.reading.scans.prose import (
    CAPTION,
    BodyStyle,
    Paragraph,
    Stack,
    mark_title,
    paragraphs_of,
    stacks_of,
)
from guidegraph.kg.reading.scans.tables import Table, aligned_tables, is_note, ruled_tables
from guidegraph.kg.reading.scans.upright import make_upright

_FEWEST_GLYPHS = 6
_DETECTED_GLYPH_SIZE = 6.5  # pixels; the detector's cost grows with its square
_DETECTED_PIXELS = 3_000_000
_TRIAL_LINES = 12
_CAPTION_REACH = 6  # in letter heights

cv2.setNumThreads(1)  # files are read in parallel processes

Part = Paragraph | Table | Chart


@dataclass(frozen=True)
class Placement:
    """Where a picture lies on its page."""

    page: int
    frame: Box = WHOLE_PAGE  # in fractions of the page
    is_figure: bool = False  # as opposed to a scan of the page itself
    known_text: Sequence[Box] = ()  # what the page's text layer has already given


def read_picture(picture: Image.Image, placement: Placement) -> list[Block]:
    if (excess := picture.width * picture.height / WORKING_PIXELS) > 1:
        size = [max(1, int(side / excess**0.5)) for side in picture.size]
        picture = picture.resize((size[0], size[1]), Image.Resampling.BOX)
    image = np.asarray(picture)
    quads = _new_lines(image, placement)
    if not quads:
        return []
    upright = make_upright(image, quads)
    blocks = list(_blocks(upright.image, upright.quads, placement.is_figure))

    def on_page(span: Span) -> Span:
        frame, box = placement.frame, np.reshape(upright.original(Box(*span[3:])).edges, (2, 2))
        corners = (box / picture.size).clip(0, 1) * (frame.width, frame.height) + frame.edges[:2]
        return Span(span.start, span.end, placement.page, *corners.ravel().tolist())

    return [
        replace(block, page=placement.page, ocr=True, spans=[on_page(s) for s in block.spans])
        for block in blocks
        if any(map(str.isalnum, block.text))
    ]


def _new_lines(image: Pixels, placement: Placement) -> list[Quad]:
    """The lines that the text layer lacks. Photographs are turned away before the model runs."""
    height, width = image.shape[:2]
    frame = placement.frame
    known = np.zeros((height, width), bool)
    for box in placement.known_text:
        corners = (np.reshape(box.edges, (2, 2)) - frame.edges[:2]) / (frame.width, frame.height)
        known[Box(*(corners * (width, height)).ravel().tolist()).grown(2).slices] = True
    glyphs = find_glyphs(image)
    new = glyphs[~known[glyphs[:, 1].astype(int), glyphs[:, 0].astype(int)]]
    if len(new) < max(_FEWEST_GLYPHS, 0.15 * len(glyphs)):
        return []
    small_print = float(np.percentile(new[:, 2], 25))
    scale = min(_DETECTED_GLYPH_SIZE / small_print, (_DETECTED_PIXELS / known.size) ** 0.5)
    quads = [quad for quad in find_lines(image, scale) if known[quad_box(quad).slices].size]
    return [quad for quad in quads if known[quad_box(quad).slices].mean() < 0.25]


def _blocks(image: Pixels, quads: Sequence[Quad], is_figure: bool) -> Iterator[Block]:
    drawing = Drawing(image, quads)
    lines = _legible_lines(image, [part for quad in quads for part in drawing.cut_at_rules(quad)])
    for line in [] if is_figure else furniture_among(lines, len(image)):
        lines.remove(line)
        yield block_of("furniture", line.words)
    parts = _parts(drawing, lines, is_figure)
    for is_prose, group in groupby(enumerate(parts), lambda item: isinstance(item[1], Paragraph)):
        run = list(group)
        paragraphs = [part for _, part in run if isinstance(part, Paragraph)]
        if is_prose and is_figure:
            yield from figure_blocks(paragraphs)
        elif is_prose:
            yield from (replace(block_of(p.kind, p.words), level=p.level) for p in paragraphs)
        for index, part in run:
            if isinstance(part, Table):
                caption = _caption(parts, part) or (_title(parts[:index]) if is_figure else "")
                yield from part.blocks(caption, _notes(parts[index + 1 :]))
            elif isinstance(part, Chart):
                caption = _caption(parts, part)
                yield from (replace(block, caption=caption) for block in chart_blocks(part))


def _legible_lines(image: Pixels, quads: Sequence[Quad]) -> list[Line]:
    """Gives up if the longest ones hold no word: the detector also takes patterns for text."""
    lines: list[Line] = []
    for tried, quad in enumerate(sorted(quads, key=lambda quad: -quad_box(quad).width)):
        if tried == _TRIAL_LINES and not any(has_word(line.text) for line in lines):
            return []
        if line := read_line(image, quad):
            lines.append(line)
    return lines if any(has_word(line.text) for line in lines) else []


def _parts(drawing: Drawing, lines: Sequence[Line], is_figure: bool) -> list[Part]:
    """The picture's paragraphs, tables and chart, in reading order."""
    enclosures, loose = drawing.enclose(lines)
    grids, enclosures = ruled_tables(enclosures, drawing.line_height)
    boxes = [enclosure for enclosure in enclosures if enclosure.lines]
    chart, loose = find_chart(drawing, boxes, [stack.lines for stack in stacks_of(loose)])
    unruled, loose = aligned_tables(join_pieces(loose))
    stacks = label_stacks(loose) if is_figure else stacks_of(loose)
    placed: list[Stack | Table | Chart] = [*stacks, *grids, *unruled]
    placed += [chart] if chart else []
    ordered = _margins_apart(placed, drawing)
    prose = [line for item in ordered if isinstance(item, Stack) for line in item.lines]
    parts: list[Part] = []
    for is_prose, group in groupby(ordered, key=lambda item: isinstance(item, Stack)):
        run = list(group)
        if is_prose:
            parts += paragraphs_of([s for s in run if isinstance(s, Stack)], BodyStyle.of(prose))
        parts += [item for item in run if not isinstance(item, Stack)]
    mark_title([part for part in parts if isinstance(part, Paragraph)])
    return parts


def _margins_apart(
    items: Sequence[Stack | Table | Chart], drawing: Drawing
) -> list[Stack | Table | Chart]:
    """Reading order, in which a running head does not fall between two columns."""
    height = len(drawing.image)
    head = [item for item in items if item.box.bottom < MARGIN * height]
    foot = [item for item in items if item.box.top > (1 - MARGIN) * height]
    body = [item for item in items if item not in head and item not in foot]
    head, foot = (
        margin
        if all(-a.box.shared_height(b.box) > drawing.line_height / 2 for a in margin for b in body)
        else []
        for margin in (head, foot)
    )
    body = [item for item in items if item not in head and item not in foot]
    return [item for zone in (head, body, foot) for item in reading_order(zone)]


def _caption(parts: Sequence[Part], owner: Table | Chart) -> str:
    """A table's caption stands above it; one below could be that of the next table."""
    is_table = isinstance(owner, Table)
    near = [
        (gap, part.text)
        for part in parts
        if isinstance(part, Paragraph)
        and CAPTION.match(part.text)
        and part.text.lower().startswith(("table", "表")) == is_table
        and not (is_table and part.box.top > owner.box.top)
        and (gap := -part.box.shared_height(owner.box)) < _CAPTION_REACH * part.lines[0].size
        and part.box.left < owner.box.right
        and (part.box.right > owner.box.left or not is_table)
    ]
    return min(near)[1] if near else ""


def _title(parts: Sequence[Part]) -> str:
    """The largest heading. A figure's headings are not in the heading path of its rows."""
    headings = [part for part in parts if isinstance(part, Paragraph) and part.kind == "heading"]
    return max(headings, key=lambda heading: heading.lines[0].size).text if headings else ""


def _notes(following: Sequence[Part]) -> list[str]:
    notes = []
    for part in following:
        if not isinstance(part, Paragraph) or not is_note(part.text):
            break
        notes.append(part.text)
    return notes
