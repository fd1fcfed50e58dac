"""Chooses the parts of a PDF page whose words exist only as a picture, and reads them."""

import ctypes
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image

from guidegraph.kg.reading.boxes import WHOLE_PAGE, Box, Edges, around
from guidegraph.kg.reading.content import Block
from guidegraph.kg.reading.limits import WORKING_PIXELS
from guidegraph.kg.reading.pdf.calls import graphics
from guidegraph.kg.text import word_count

# Lengths and areas are fractions of the page.
_SMALLEST_FIGURE = 0.008
_LARGEST_LOGO = 0.05
_SMALLEST_SCAN = 0.75
_FULL_TEXT_LAYER = 0.25
_MARGIN = 0.12
_TILE_GAP = 0.003
_OUTLINE_GAP = 0.1
_OUTLINE_SURROUND = 0.04

_LOGO_WORDS = 5
_COVER_ALLOWANCE = 4  # a cover carries larger logos, and rows of them
_GLYPH_SEGMENTS = 10  # a rule or a plain box has fewer
_LABEL_SEGMENTS = 60
_TEXT_SEGMENTS = 600  # about thirty letters
_LEAST_SCALE, _MOST_SCALE = 200 / 72, 300 / 72
_DEEPEST_FORM = 15
_DEVICE = 100_000


@dataclass
class _Patch:
    box: Box
    segments: int = 0  # of outlines that may be letters
    scale: float = 0  # a bitmap's own pixels per point


def picture_blocks(page: pdfium.PdfPage, number: int, text_boxes: Iterable[Edges]) -> list[Block]:
    """What OCR adds to a page whose text layer lies in `text_boxes` (fractions of the page)."""
    boxes = (Box(*edges) for edges in text_boxes)
    known = list(islice(boxes, 1))  # most pages have no picture, and need no more
    blocks: list[Block] = []
    for patch in _patches(page, has_text=bool(known)):
        known += boxes
        inside = [box for box in known if box.gap(patch.box) < 0]
        is_figure = patch.box.area < _SMALLEST_SCAN
        if not is_figure and sum(box.area for box in inside) > _FULL_TEXT_LAYER:
            continue
        from guidegraph.kg.reading.scans.picture import Placement, read_picture  # loads OpenCV

        placement = Placement(number, patch.box, is_figure, inside)
        found = read_picture(_render(page, patch), placement)
        if not _is_logo(found, patch.box, number):
            blocks += found
    return blocks


def _is_logo(blocks: Sequence[Block], box: Box, page: int) -> bool:
    text = " ".join(block.text for block in blocks)
    allowance = _COVER_ALLOWANCE if page == 1 else 1
    small = box.area <= allowance * _LARGEST_LOGO and word_count(text) <= allowance * _LOGO_WORDS
    return small and not any(word[0].isdigit() for word in text.split())


def _patches(page: pdfium.PdfPage, has_text: bool) -> list[_Patch]:
    drawn = list(_drawn(page, page, pdfium.PdfMatrix(), 0))
    if not has_text:
        scale = max((patch.scale for patch in drawn), default=0)
        return [_Patch(WHOLE_PAGE, scale=scale)] if raw.FPDFPage_CountObjects(page) else []
    bitmaps = _merged([patch for patch in drawn if patch.scale], _TILE_GAP)
    outlines = _merged([patch for patch in drawn if patch.segments], _OUTLINE_GAP)
    figures = [patch for patch in bitmaps if _could_be_figure(patch.box)]

    def may_be_text(patch: _Patch) -> bool:
        if any(figure.box.gap(patch.box) < _OUTLINE_SURROUND for figure in figures):
            return patch.segments >= _LABEL_SEGMENTS
        return patch.segments >= _TEXT_SEGMENTS and _could_be_figure(patch.box)

    chosen = figures + [
        _Patch(_clipped(patch.box.grown(_OUTLINE_SURROUND)), scale=_MOST_SCALE)
        for patch in filter(may_be_text, outlines)
    ]
    return sorted(_merged(chosen, 0), key=lambda patch: (patch.box.top, patch.box.left))


def _could_be_figure(box: Box) -> bool:
    return box.area >= _SMALLEST_FIGURE and box.bottom > _MARGIN and box.top < 1 - _MARGIN


def _merged(patches: Sequence[_Patch], gap: float) -> list[_Patch]:
    merged: list[_Patch] = []
    for patch in patches:
        while near := [other for other in merged if other.box.gap(patch.box) <= gap]:
            merged = [other for other in merged if other.box.gap(patch.box) > gap]
            near.append(patch)
            patch = _Patch(
                around(part.box for part in near),
                sum(part.segments for part in near),
                max(part.scale for part in near),
            )
        merged.append(patch)
    return merged


def _drawn(
    page: pdfium.PdfPage,
    holder: pdfium.PdfPage | raw.FPDF_PAGEOBJECT,
    matrix: pdfium.PdfMatrix,
    depth: int,
) -> Iterator[_Patch]:
    """The bitmaps and intricate filled shapes of a page, or of a form that `matrix` places."""
    for kind, item in graphics(holder):
        if kind == raw.FPDF_PAGEOBJ_FORM and depth < _DEEPEST_FORM:
            inner = raw.FS_MATRIX()
            raw.FPDFPageObj_GetMatrix(item, inner)
            yield from _drawn(
                page, item, pdfium.PdfMatrix.from_raw(inner).multiply(matrix), depth + 1
            )
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            width, height = ctypes.c_uint(), ctypes.c_uint()
            raw.FPDFImageObj_GetImagePixelSize(item, width, height)
            box = _shown_at(page, item, matrix)
            if (visible := _clipped(box)).area:
                points = box.area * page.get_width() * page.get_height()
                yield _Patch(visible, scale=(width.value * height.value / points) ** 0.5)
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            segments = raw.FPDFPath_CountSegments(item)
            intricate = segments >= _GLYPH_SEGMENTS and _is_filled(item)
            if intricate and (visible := _clipped(_shown_at(page, item, matrix))).area:
                yield _Patch(visible, segments)


def _is_filled(path: object) -> bool:
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    return bool(raw.FPDFPath_GetDrawMode(path, fill, stroke) and fill.value)


def _shown_at(page: pdfium.PdfPage, item: object, matrix: pdfium.PdfMatrix) -> Box:
    """In fractions of the page as it is displayed, after its rotation and crop."""
    bounds = [ctypes.c_float() for _ in range(4)]
    raw.FPDFPageObj_GetBounds(item, *bounds)
    left, bottom, right, top = matrix.on_rect(*(bound.value for bound in bounds))
    corners = []
    for point in ((left, top), (right, bottom)):
        x, y = ctypes.c_int(), ctypes.c_int()
        raw.FPDF_PageToDevice(page, 0, 0, _DEVICE, _DEVICE, 0, *point, x, y)
        corners.append(Box(*(x.value / _DEVICE, y.value / _DEVICE) * 2))
    return around(corners)


def _clipped(box: Box) -> Box:
    return Box(*(min(max(edge, 0.0), 1.0) for edge in box.edges))


def _render(page: pdfium.PdfPage, patch: _Patch) -> Image.Image:
    (width, height), box = page.get_size(), patch.box
    affordable = (WORKING_PIXELS / (box.area * width * height)) ** 0.5
    scale = min(max(patch.scale, _LEAST_SCALE), _MOST_SCALE, affordable)
    crop = (box.left * width, (1 - box.bottom) * height, (1 - box.right) * width, box.top * height)
    if min(box.width * width, box.height * height) * scale < 4:  # pdfium refuses an empty bitmap
        return Image.new("RGB", (4, 4), "white")
    image: Image.Image = page.render(scale=scale, crop=crop).to_pil().convert("RGB")
    return image
