"""Tells which symbol a glyph is by its shape, against the fonts built into PDFium."""

import ctypes
import math
from contextlib import closing
from functools import cache
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from guidegraph.kg.reading.pdf.rendering import render_area

_TEXT_FONTS = ("Helvetica", "Times-Roman", "Helvetica-Bold", "Times-Bold", "Times-Italic")
_IN_TEXT_FONTS = "<>=+×±÷µ·•–—~°©®™†‡§%/"
_LIGATURES = ("fi", "fl", "ff", "ffi", "ffl", "Th", "ft", "ti", "tt")
_IN_SYMBOL_FONT = "<>≤≥=≠≈+−×±÷∼°→←↑↓↔⇒αβγδεκλμχ∆©®"
_USUAL_FORM = {"μ": "µ", "∼": "~", "∆": "Δ", "−": "–", "—": "–"}
_PIXELS_PER_EM = 72
_SIDE = 24


class Shape(NamedTuple):
    ink: NDArray[np.float32]  # stretched to a square, blurred, and of unit length
    width: float  # these three in ems
    height: float
    middle: float  # above the baseline

    @property
    def is_bullet(self) -> bool:
        """A solid disc, square, diamond or triangle, larger than a decimal point."""
        core = self.ink[_SIDE // 3 : -_SIDE // 3, _SIDE // 3 : -_SIDE // 3]
        return self._is_square(least=0.24) and bool(core.min() > 0.93 * self.ink.max())

    @property
    def is_box(self) -> bool:
        sides = (self.ink[:3], self.ink[-3:], self.ink.T[:3], self.ink.T[-3:])
        is_closed = all(side.max(axis=0).min() > 0.3 * self.ink.max() for side in sides)
        return self._is_square(least=0.35) and is_closed

    @property
    def is_accent(self) -> bool:
        return self.middle > 0.52 and self.height < 0.23

    def _is_square(self, least: float) -> bool:
        short, long = sorted((self.width, self.height))
        return short > least and long < 1.6 * short

    def distance(self, other: "Shape") -> float:
        sizes = abs(math.log((self.width + 0.1) / (other.width + 0.1))) + abs(
            math.log((self.height + 0.1) / (other.height + 0.1))
        )
        unlike = 1 - float((self.ink * other.ink).sum())
        return unlike + 0.15 * sizes + 0.3 * abs(self.middle - other.middle)


def printed_shape(page: pdfium.PdfPage, font: str, character: str) -> Shape | None:
    """How the font draws this character; None if the page shows nothing for it."""
    name = ctypes.create_string_buffer(128)
    with closing(page.get_textpage()) as text:
        for index in range(text.count_chars()):
            if raw.FPDFText_GetUnicode(text.raw, index) == ord(character):
                raw.FPDFText_GetFontInfo(text.raw, index, name, len(name), None)
                if name.value.decode("utf-8", "replace") == font:
                    return _shape(page, text, index)
    return None


def nearest_symbol(shape: Shape) -> tuple[float, str]:
    return min((shape.distance(known), symbol) for symbol, known in _symbols())


def nearest_ligature(shape: Shape) -> tuple[float, str]:
    return min((distance_from(shape, letters), letters) for letters in _LIGATURES)


def distance_from(shape: Shape, character: str) -> float:
    """How unlike the ordinary forms of this character the shape is."""
    return min((shape.distance(known) for known in _ordinary(character)), default=math.inf)


@cache
def _symbols() -> list[tuple[str, Shape]]:
    fonts = {"Symbol": _IN_SYMBOL_FONT} | dict.fromkeys(_TEXT_FONTS, _IN_TEXT_FONTS)
    return [
        (_USUAL_FORM.get(symbol, symbol), shape)
        for font, symbols in fonts.items()
        for symbol in symbols
        if (shape := _drawn(font, symbol))
    ]


@cache
def _ordinary(character: str) -> list[Shape]:
    return [shape for font in _TEXT_FONTS if (shape := _drawn(font, character))]


def _drawn(font: str, character: str) -> Shape | None:
    with closing(pdfium.PdfDocument.new()) as document:
        page = document.new_page(60, 60)
        item = raw.FPDFPageObj_NewTextObj(document.raw, font.encode(), 20.0)
        raw.FPDFText_SetText(item, (ctypes.c_ushort * 4)(*map(ord, character)))
        raw.FPDFPageObj_Transform(item, 1, 0, 0, 1, 20, 20)
        raw.FPDFPage_InsertObject(page.raw, item)
        text = page.get_textpage()
        return _shape(page, text, 0, text.count_chars()) if text.count_chars() else None


def _shape(
    page: pdfium.PdfPage, text: pdfium.PdfTextPage, index: int, count: int = 1
) -> Shape | None:
    matrix, x, y = raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetMatrix(text.raw, index, matrix)
    raw.FPDFText_GetCharOrigin(text.raw, index, x, y)
    size = abs(raw.FPDFText_GetFontSize(text.raw, index)) * math.hypot(matrix.c, matrix.d)
    lefts, bottoms, rights, tops = zip(
        *map(text.get_charbox, range(index, index + count)), strict=True
    )
    left, bottom, right, top = min(lefts), min(bottoms), max(rights), max(tops)
    if min(right - left, top - bottom) <= 0.01 * size or max(right - left, top - bottom) > 8 * size:
        return None
    turns = round(-math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4
    image = _rendered(page, (left, bottom, right, top), _PIXELS_PER_EM / size).rotate(
        90 * turns, expand=True
    )
    pixels = np.asarray(image, dtype=np.float32)
    rim = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    ink = np.abs(pixels - np.median(rim))
    if ink.max() < 40:
        return None
    mask = Image.fromarray(((ink > ink.max() / 2) * 255).astype(np.uint8))
    mask = mask.crop(mask.getbbox())
    square = np.asarray(
        mask.resize((_SIDE, _SIDE)).filter(ImageFilter.GaussianBlur(1.6)), dtype=np.float32
    )
    across, up = (left + right) / 2 - x.value, (bottom + top) / 2 - y.value
    return Shape(
        square / np.linalg.norm(square),
        mask.width / _PIXELS_PER_EM,
        mask.height / _PIXELS_PER_EM,
        (up, across, -up, -across)[turns] / size,
    )


def _rendered(
    page: pdfium.PdfPage, box: tuple[float, float, float, float], scale: float
) -> Image.Image:
    """The box, with a rim of two pixels, as it lies in the file before the page is rotated."""
    left, bottom, right, top = box
    rim = 2 / scale
    area = left - rim, bottom - rim, right + rim, top + rim
    return Image.fromarray(render_area(page, area, scale)).convert("L")
