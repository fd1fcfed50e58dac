"""Draws a part of a page, for the steps that must see it."""

import math
from collections.abc import Callable

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from numpy.typing import NDArray

from guidegraph.kg.reading.boxes import Box, Edges
from guidegraph.kg.reading.pdf.model import Frame

Draw = Callable[[Frame, Box, float], NDArray[np.uint8]]  # a box of a page, at a scale


def render_area(page: pdfium.PdfPage, area: Edges, scale: float) -> NDArray[np.uint8]:
    """In RGB. The area is left, bottom, right and top in the file, before the page is rotated."""
    page_left, page_bottom, page_right, page_top = page.get_bbox()
    left, bottom, right, top = area
    width, height = (max(math.ceil(side * scale), 1) for side in (right - left, top - bottom))
    bitmap = pdfium.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGRx)
    bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
    raw.FPDF_RenderPageBitmap(
        bitmap.raw,
        page.raw,
        -round((left - page_left) * scale),
        -round((page_top - top) * scale),
        round((page_right - page_left) * scale),
        round((page_top - page_bottom) * scale),
        -page.get_rotation() // 90 % 4,
        0,
    )
    pixels: NDArray[np.uint8] = bitmap.to_numpy()[..., 2::-1]
    return pixels


def render_box(page: pdfium.PdfPage, frame: Frame, box: Box, scale: float) -> NDArray[np.uint8]:
    """A box of a frame, with that frame's text upright."""
    left, bottom, right, top = page.get_bbox()
    turns = (frame.turns - page.get_rotation() // 90) % 4
    area = [
        (left + box.left, top - box.bottom, left + box.right, top - box.top),
        (right - box.bottom, top - box.right, right - box.top, top - box.left),
        (right - box.right, bottom + box.top, right - box.left, bottom + box.bottom),
        (left + box.top, bottom + box.left, left + box.bottom, bottom + box.right),
    ][turns]
    return np.ascontiguousarray(np.rot90(render_area(page, area, scale), turns))
