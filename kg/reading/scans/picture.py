"""Reads one picture from its pixels to its blocks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import cv2
import numpy as np
from PIL import Image

from guidegraph.kg.reading.content import Block, BlockKind, Span
from guidegraph.kg.reading.ocr import Pixels, Quad, find_lines
from guidegraph.kg.reading.scans.charts import Chart, find_chart
from guidegraph.kg.reading.scans.drawing import Drawing
from guidegraph.kg.reading.scans.geometry import (
    WHOLE_PAGE,
    WORKING_PIXELS,
    Box,
    reading_order,
    rows_of,
)
from guidegraph.kg.reading.scans.glyphs import find_glyphs
from guidegraph.kg.reading.scans.lines import Line, Word, compose, join_pieces, quad_box, read_line
from guidegraph.kg.reading.scans.prose import (
    CAPTION,
    BodyStyle,
    Paragraph,
    Stack,
    paragraphs_of,
    punctuated,
    stacks_of,
)
from guidegraph.kg.reading.scans.tables import Table, aligned_tables, is_note, ruled_tables
from guidegraph.kg.reading.scans.upright import make_upright

_FEWEST_GLYPHS = 6
_DETECTED_GLYPH_SIZE = 6.5  # pixels; the detector's cost grows with its square
_DETECTED_PIXELS = 3_000_000
_FIGURE_CHARACTERS = 600
_SHORT = 60
_MARGIN = 0.09
_PAGE_NUMBER = re.compile(r"(?:page )?\d{1,4}(?: of \d+)?|.* page \d+(?: of \d+)?", re.IGNORECASE)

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
        frame, box = placement.frame, np.reshape(upright.original(Box(*span[3:])), (2, 2))
        corners = (box / picture.size).clip(0, 1) * (frame.width, frame.height) + frame[:2]
        return Span(span.start, span.end, placement.page, *corners.ravel().tolist())

    return [
        replace(block, page=placement.page, ocr=True, spans=[on_page(s) for s in block.spans])
        for block in blocks
        if block.spans
    ]


def _new_lines(image: Pixels, placement: Placement) -> list[Quad]:
    """The lines that the text layer lacks. Photographs are turned away before the model runs."""
    height, width = image.shape[:2]
    frame = placement.frame
    known = np.zeros((height, width), bool)
    for box in placement.known_text:
        corners = (np.reshape(box, (2, 2)) - frame[:2]) / (frame.width, frame.height)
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
    pieces = (piece for quad in quads for piece in drawing.cut_at_rules(quad))
    lines = [line for piece in pieces if (line := read_line(image, piece))]
    for line in [] if is_figure else _running_lines(lines, len(image)):
        lines.remove(line)
        yield _block("furniture", line.words)
    parts = _parts(drawing, lines)
    start = 0
    for is_prose, group in groupby(parts, key=lambda part: isinstance(part, Paragraph)):
        run = list(group)
        if is_prose:
            yield from _prose_blocks([p for p in run if isinstance(p, Paragraph)], is_figure)
        for index, part in enumerate(run, start):
            if isinstance(part, Table):
                yield from part.blocks(_caption(parts, index, "t表"), _notes(parts[index + 1 :]))
            elif isinstance(part, Chart):
                for block in _packed([(True, words) for words in part.sentences()]):
                    yield replace(block, caption=_caption(parts, index, "fa图"))
        start += len(run)


def _running_lines(lines: Sequence[Line], height: int) -> list[Line]:
    """A first or last row that lies apart in the margin, and holds a page number."""
    rows = rows_of(lines)
    if len(rows) < 4:
        return []
    return [
        line
        for row, inner in ((rows[0], rows[1]), (rows[-1], rows[-2]))
        if not _MARGIN < row[0].box.y / height < 1 - _MARGIN
        and row[0].box.gap_y(inner[0].box) > 2.5 * row[0].size
        and any(_PAGE_NUMBER.fullmatch(end.text) for end in (row[0], row[-1]))
        for line in row
    ]


def _parts(drawing: Drawing, lines: Sequence[Line]) -> list[Part]:
    """The picture's paragraphs, tables and chart, in reading order."""
    enclosures, loose = drawing.enclose(lines)
    grids, enclosures = ruled_tables(enclosures, drawing.line_height)
    boxes = [enclosure for enclosure in enclosures if enclosure.lines]
    chart, loose = find_chart(drawing, boxes, loose)
    loose += [line for box in boxes if not (chart and box in chart.steps) for line in box.lines]
    unruled, loose = aligned_tables(join_pieces(loose))
    placed: list[Stack | Table | Chart] = [*stacks_of(_without_ticks(loose)), *grids, *unruled]
    ordered = reading_order([*placed, chart] if chart else placed)
    prose = [line for item in ordered if isinstance(item, Stack) for line in item.lines]
    parts: list[Part] = []
    for is_prose, group in groupby(ordered, key=lambda item: isinstance(item, Stack)):
        run = list(group)
        if is_prose:
            parts += paragraphs_of([s for s in run if isinstance(s, Stack)], BodyStyle.of(prose))
        parts += [item for item in run if not isinstance(item, Stack)]
    return parts


def _without_ticks(lines: Sequence[Line]) -> list[Line]:
    """The numbers along a graph's axes say nothing as text, but could be quoted as values."""
    numbers = [line for line in lines if not any(map(str.isalpha, line.text))]

    def is_tick(line: Line) -> bool:
        level = sum(len(other.words) for other in numbers if other.box.level_with(line.box))
        plumb = sum(other.box.gap_x(line.box) < 0 for other in numbers)
        return max(level, plumb) >= 4 or not any(map(str.isalnum, line.text))

    return [line for line in lines if line not in numbers or not is_tick(line)]


def _caption(parts: Sequence[Part], index: int, initials: str) -> str:
    for part in (*parts[:index][-1:], *parts[index + 1 : index + 2]):
        if isinstance(part, Paragraph) and CAPTION.match(part.text):
            if part.text[0].lower() in initials:
                return part.text
    return ""


def _notes(following: Sequence[Part]) -> list[str]:
    notes = []
    for part in following:
        if not isinstance(part, Paragraph) or not is_note(part.text):
            break
        notes.append(part.text)
    return notes


def _prose_blocks(paragraphs: Sequence[Paragraph], is_figure: bool) -> Iterator[Block]:
    if not is_figure:
        yield from (replace(_block(p.kind, p.words), level=p.level) for p in paragraphs)
        return
    # A figure's titles are not the document's headings, so they open the text under them.
    sentences = []
    for index, paragraph in enumerate(paragraphs):
        following = paragraphs[index + 1 : index + 2]
        mark = "."
        if following and following[0].lines[0].bulleted:
            mark = ";" if paragraph.lines[0].bulleted else ":"
        belongs = paragraph.lines[0].bulleted or len(paragraph.text) < _SHORT
        sentences.append((belongs, punctuated(paragraph.words, mark)))
    yield from _packed(sentences)


def _packed(sentences: Sequence[tuple[bool, list[Word]]]) -> Iterator[Block]:
    """Blocks of moderate length. Each sentence says whether it belongs with the one before."""
    words: list[Word] = []
    for belongs, sentence in sentences:
        length = len(compose(words)[0])
        fits = length + len(compose(sentence)[0]) <= _FIGURE_CHARACTERS
        open_ended = bool(words) and words[-1].text.endswith((":", ";"))
        if length >= _SHORT and not open_ended and not (belongs and fits):
            yield _block("figure_text", words)
            words = []
        words += sentence
    yield _block("figure_text", words)


def _block(kind: BlockKind, words: Sequence[Word]) -> Block:
    text, spans = compose(words)
    return Block(kind, text, spans=spans)
