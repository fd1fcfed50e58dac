"""Takes the letters of a page from PDFium, with their places and styles."""

import ctypes
import math
import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from numpy.typing import NDArray

from guidegraph.kg.reading.caveats import STAMP
from guidegraph.kg.reading.pdf.calls import address, ask, direct, outputs
from guidegraph.kg.reading.pdf.model import Matrix, Style
from guidegraph.kg.reading.pdf.visibility import unseen

ASCENT, DESCENT = 0.78, 0.22  # fonts state theirs too loosely to compare lines by
GUESSED_SPACE, WRITTEN_SPACE = 1, 2  # by PDFium; in the file

_BOLD = re.compile(r"bold|black|heavy|demi|semib|[-.+]BI?\b|-(?:Bd|Medi$)|SimHei|黑体", re.I)
_ITALIC = re.compile(r"ital|obli|[-.+]B?I\b|-\w*It\b", re.I)
_ITALIC_FLAG, _BOLD_FLAG = 1 << 6, 1 << 18
_SPACES = (0x9, 0xA, 0xD, 0x20, 0xA0, *range(0x2000, 0x200B), 0x3000)
_LINE_END_HYPHEN = (0x2, 0xFFFE)
_LEAST_TILT = 0.08  # of a quarter turn; a crooked scan leans less
_LARGEST_LABEL = 24
_FAINT = 120  # of 255, how dark it prints on white


class Run(NamedTuple):
    """Letters of one style that follow each other on one baseline."""

    start: int  # the position of the first among the page's letters
    baseline: float
    turns: int
    style: Style
    in_text_layer: bool  # as the text that OCR has laid over a scan is
    slant: float  # of an upright font that is sheared to look italic


class Letters(NamedTuple):
    """A page's letters in the file's order, each placed in the frame of its direction."""

    text: str
    lefts: NDArray[np.float64]
    rights: NDArray[np.float64]
    spaces: NDArray[np.int64]  # before each: 0, GUESSED_SPACE or WRITTEN_SPACE
    runs: list[Run]


class _Setting(NamedTuple):
    """What the letters of one text object have in common."""

    turns: int
    style: Style
    in_text_layer: bool
    slant: float
    is_tilted: bool
    is_faint: bool


def page_letters(
    text_page: pdfium.PdfTextPage, matrices: Sequence[Matrix]
) -> tuple[Letters | None, list[str]]:
    """The letters that the page shows, if any, and apart from them its watermarks.

    `matrices` lead into the frame of each direction.
    """
    page = address(text_page.raw)
    codes = ask(raw.FPDFText_GetUnicode, repeat(page), range(text_page.count_chars()))
    is_space = np.isin(codes, _SPACES)
    indexes = np.flatnonzero(~is_space & (codes <= 0x10FFFF))
    objects = ask(raw.FPDFText_GetTextObject, repeat(page), indexes.tolist())
    if not len(indexes):
        return None, []
    hidden, text_layer = unseen(text_page.page, page, indexes, objects)
    indexes, objects = indexes[~hidden], objects[~hidden]
    starts = np.flatnonzero(np.diff(objects, prepend=-1))
    settings = _settings(page, indexes[starts].tolist(), objects[starts].tolist(), text_layer)
    watermarks = _take_watermarks(settings, np.split(indexes, starts[1:]), codes)
    runs, is_shown = _runs(page, indexes, starts, settings, matrices)
    if not runs:
        return None, watermarks
    indexes, objects = indexes[is_shown], objects[is_shown]

    spaces = np.zeros(len(codes) + 1, np.int64)
    guessed = ask(raw.FPDFText_IsGenerated, repeat(page), np.flatnonzero(is_space).tolist())
    spaces[1:][is_space] = np.where(guessed, GUESSED_SPACE, WRITTEN_SPACE)
    spaces = np.maximum.reduceat(spaces[: indexes[-1] + 1], np.append(0, indexes[:-1] + 1))

    codes = codes[indexes]
    lefts, rights = _extents(page, indexes, codes, objects, runs, matrices)
    for position in np.flatnonzero(np.isin(codes, _LINE_END_HYPHEN)):
        if raw.FPDFText_IsHyphen(text_page.raw, int(indexes[position])):
            codes[position] = ord("-")
    return Letters("".join(map(chr, codes.tolist())), lefts, rights, spaces, runs), watermarks


def _take_watermarks(
    settings: list[_Setting | None], letters: list[NDArray[np.intp]], codes: NDArray[np.int64]
) -> list[str]:
    """Tilted text is one if it is large, faint or a stamp's word. A chart's labels are none."""
    candidates: dict[_Setting, list[int]] = {}
    for position, own in enumerate(settings):
        if own and (own.is_tilted or (own.is_faint and own.style.size > _LARGEST_LABEL)):
            candidates.setdefault(own, []).append(position)
    found = []
    for setting, positions in candidates.items():
        text = "".join(chr(code) for p in positions for code in codes[letters[p]].tolist())
        is_large = setting.style.size > _LARGEST_LABEL
        if STAMP.search(text) or (setting.is_tilted and (is_large or setting.is_faint)):
            found.append(text)
            for position in positions:
                settings[position] = None
    return found


def _runs(
    page: int,
    indexes: NDArray[np.intp],
    starts: NDArray[np.intp],
    settings: list[_Setting | None],
    matrices: Sequence[Matrix],
) -> tuple[list[Run], NDArray[np.bool_]]:
    """The runs, and which of the letters belong to one. `starts` are those of the text objects."""
    firsts, counts = indexes[starts].tolist(), np.diff(starts, append=len(indexes)).tolist()
    origins = outputs(raw.FPDFText_GetCharOrigin, [repeat(page), firsts], np.float64, 2).tolist()
    runs: list[Run] = []
    position = 0
    for setting, (x, y), count in zip(settings, origins, counts, strict=True):
        if setting:
            _, b, _, d, _, f = matrices[setting.turns]
            baseline = b * x + d * y + f
            if not (
                runs
                and (last := runs[-1]).turns == setting.turns
                and last.style == setting.style
                and last.in_text_layer == setting.in_text_layer
                and abs(last.baseline - baseline) < 0.3
            ):
                runs.append(Run(position, baseline, *setting[:4]))
            position += count
    return runs, np.repeat([setting is not None for setting in settings], counts)


def _settings(
    page: int, firsts: list[int], objects: list[int], text_layer: set[int]
) -> list[_Setting | None]:
    """Of each text object, given the index of its first letter."""
    fonts = ask(raw.FPDFTextObj_GetFont, objects).tolist()
    faces = {font: _face(page, i) for font, i in dict(zip(fonts, firsts, strict=True)).items()}
    colours = outputs(raw.FPDFText_GetFillColor, [repeat(page), firsts], np.uint32, 4)
    return list(
        map(
            cache(_setting),
            *outputs(raw.FPDFText_GetMatrix, [repeat(page), firsts], np.float32, 6).T[:4].tolist(),
            map(direct(raw.FPDFText_GetFontSize), repeat(page), firsts),
            map(faces.get, fonts),
            (colours[:, :3] // 64 @ (16, 4, 1)).tolist(),
            ((255 - colours[:, :3].mean(axis=1)) * colours[:, 3] / 255 < _FAINT).tolist(),
            map(direct(raw.FPDFTextObj_GetTextRenderMode), objects),
            map(text_layer.__contains__, objects),
        )
    )


def _setting(
    a: float,
    b: float,
    c: float,
    d: float,
    nominal_size: float,
    face: tuple[str, bool, bool],
    colour: int,
    is_faint: bool,
    mode: int,
    in_text_layer: bool,
) -> _Setting | None:
    """None for text too small to see."""
    scale = math.hypot(a, b)
    size = abs(nominal_size * (a * d - b * c)) / scale if scale else 0
    quarters = -math.atan2(b, a) / (math.pi / 2) + (2 if nominal_size < 0 else 0)
    if not 1 <= size < 1000:
        return None
    slant = (a * c + b * d) * abs(nominal_size) / scale / size
    font, bold, italic = face
    outlined = mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
    style = Style(font, round(size, 1), bold or outlined, italic or slant > 0.1, colour)
    is_tilted = abs(quarters - round(quarters)) > _LEAST_TILT
    slant = slant if slant > 0.1 else 0
    return _Setting(round(quarters) % 4, style, in_text_layer, slant, is_tilted, is_faint)


def _face(page: int, index: int) -> tuple[str, bool, bool]:
    """The name of a letter's font, and whether it is bold or italic."""
    buffer, flags = ctypes.create_string_buffer(128), ctypes.c_int()
    direct(raw.FPDFText_GetFontInfo)(page, index, buffer, len(buffer), ctypes.byref(flags))
    name = buffer.value.decode("utf-8", "replace")
    bold = bool(flags.value & _BOLD_FLAG or _BOLD.search(name))
    return name, bold, bool(flags.value & _ITALIC_FLAG or _ITALIC.search(name))


def _extents(
    page: int,
    indexes: NDArray[np.intp],
    codes: NDArray[np.int64],
    objects: NDArray[np.int64],
    runs: list[Run],
    matrices: Sequence[Matrix],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The left and right of each letter."""
    counts = [end - start for start, end in pairwise([*(run.start for run in runs), len(codes)])]
    by_run = [(*matrices[run.turns][::2], run.style.size, run.slant) for run in runs]
    a, c, e, size, slant = np.repeat(by_run, counts, axis=0).T
    boxes = outputs(raw.FPDFText_GetLooseCharBox, [repeat(page), indexes.tolist()], np.float32, 4)
    one, other = a * boxes[:, 0] + c * boxes[:, 1] + e, a * boxes[:, 2] + c * boxes[:, 3] + e
    lefts, rights = np.minimum(one, other), np.maximum(one, other)
    widths = rights - lefts
    lean = np.minimum(slant * size, 0.7 * widths)
    lefts, rights = lefts + DESCENT * lean, rights - ASCENT * lean
    # The hook of an f overhangs, and would hide a narrow space after it.
    hooked = np.flatnonzero((codes == ord("f")) & (slant == 0) & (widths < 0.5 * size))
    fonts = ask(raw.FPDFTextObj_GetFont, objects[hooked].tolist()).tolist()
    advances = np.array(list(map(cache(_advance_of_f), fonts))) * size[hooked]
    overhangs = (0.6 * widths[hooked] < advances) & (advances < widths[hooked])
    rights[hooked] = np.where(overhangs, lefts[hooked] + advances, rights[hooked])
    return lefts, rights


def _advance_of_f(font: int) -> float:
    width = ctypes.c_float()
    direct(raw.FPDFFont_GetGlyphWidth)(font, ord("f"), 1.0, ctypes.byref(width))
    return width.value
