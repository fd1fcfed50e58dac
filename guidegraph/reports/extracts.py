"""Pictures of the parts of pages that a record quotes."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from guidegraph.kg.errors import GuidegraphError
from guidegraph.kg.library import Library
from guidegraph.kg.records import Box, Source

MAX_PICTURES = 40
_PAGE_PIXELS = 1300
_CONTEXT_PIXELS = 60  # about two lines, above and below
_GUTTER_PIXELS = 21
_DARKEST_PAPER = 170  # of 255; the highlight counts as paper
_COLOURS = 48


@dataclass(frozen=True)
class Picture:
    page: int
    address: str  # the PNG itself
    share: float  # of the page's width


class Extracts:
    """Draws the first that are asked for, and counts the rest."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self.drawn = self.left_out = self.failed = 0

    def of(self, source: Source) -> list[Picture]:
        boxes: Sequence[Box] = getattr(source, "boxes", ())
        pages = dict.fromkeys(box.page for box in boxes)
        if self.left_out or self.drawn + len(pages) > MAX_PICTURES:
            self.left_out += len(pages)
            return []
        try:
            pictures = [self._draw(source, [b for b in boxes if b.page == page]) for page in pages]
        except GuidegraphError:  # its document has been replaced or removed
            self.failed += len(pages)
            return []
        self.drawn += len(pictures)
        return pictures

    def _draw(self, source: Source, boxes: Sequence[Box]) -> Picture:
        page = boxes[0].page
        png = self._library.page_image(
            source.document, page, boxes, width=_PAGE_PIXELS, version=source.version
        )
        file = io.BytesIO()
        with Image.open(io.BytesIO(png)) as whole:
            part = whole.crop(_frame(whole, boxes))
            part.quantize(_COLOURS, Image.Quantize.FASTOCTREE).save(file, "PNG")
        encoded = base64.b64encode(file.getvalue()).decode()
        return Picture(page, f"data:image/png;base64,{encoded}", part.width / whole.width)


def _frame(page: Image.Image, boxes: Sequence[Box]) -> tuple[int, int, int, int]:
    """Whole lines of the boxes' column: a line that was cut short could lose its "not"."""
    width, height = page.size
    left, right = (int(edge * width) for edge in _extent([(b.left, b.right) for b in boxes]))
    top, bottom = (int(edge * height) for edge in _extent([(b.top, b.bottom) for b in boxes]))
    ink = np.asarray(page.convert("L")) < _DARKEST_PAPER
    above, below = max(0, top - _CONTEXT_PIXELS), min(height, bottom + _CONTEXT_PIXELS)
    # A column ends where no ink is near.
    near_ink = np.convolve(ink[above:below].any(axis=0), np.ones(_GUTTER_PIXELS), "same")
    gutters = np.flatnonzero(near_ink == 0)
    left = int(gutters[gutters < left].max(initial=0))
    right = int(gutters[gutters > right].min(initial=width))
    gaps = above + np.flatnonzero(~ink[above:below, left:right].any(axis=1))
    top = int(min(gaps[gaps < top], default=above))
    bottom = int(max(gaps[gaps > bottom], default=below))
    return left, top, right, bottom


def _extent(spans: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """All of the page, if the text lies off it."""
    start, end = max(0, min(a for a, _ in spans)), min(1, max(b for _, b in spans))
    return (start, end) if start < end else (0, 1)
