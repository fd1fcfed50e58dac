"""Takes the words of a page from PDFium, with their places and styles."""

import ctypes
import math
import re
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from guidegraph.kg.reading.pdf.model import Frame, Sheet, Style, Word

Matrix = tuple[float, float, float, float, float, float]
Fonts = dict[bytes, tuple[str, bool, bool]]  # by address: the name, and whether bold or italic

ASCENT, DESCENT = 0.78, 0.22  # fonts state theirs too loosely to compare lines by
_BOLD = re.compile(r"bold|black|heavy|demi|semib|[-.+]BI?\b|-(?:Bd|Medi$)|SimHei|黑体", re.I)
_ITALIC = re.compile(r"ital|obli|[-.+]B?I\b|-\w*It\b", re.I)
_ITALIC_FLAG, _BOLD_FLAG = 1 << 6, 1 << 18
_LINE_END_HYPHEN = (0x2, 0xFFFE)
_TIGHTEST_SPACE, _PLAIN_SPACE = 0.045, 0.19  # in ems, beyond the letter spacing
_HAN_RUN = 4


def upright(page: pdfium.PdfPage, number: int, turns: int) -> tuple[Frame, Matrix]:
    """The frame for text that runs `turns` clockwise in the file, and the way into it."""
    left, bottom, right, top = page.get_bbox()
    width, height = right - left, top - bottom
    matrix: Matrix = [
        (1.0, 0.0, 0.0, -1.0, -left, top),
        (0.0, -1.0, -1.0, 0.0, top, right),
        (-1.0, 0.0, 0.0, 1.0, right, -bottom),
        (0.0, 1.0, 1.0, 0.0, -bottom, -left),
    ][turns]
    if turns % 2:
        width, height = height, width
    return Frame(number, (turns + page.get_rotation() // 90) % 4, width, height), matrix


@dataclass(slots=True)
class _Letter:
    text: str
    left: float
    right: float
    space: int  # before it: 0 none, 1 guessed by PDFium, 2 in the file


@dataclass(slots=True)
class _Run:
    """Letters of one style that follow each other on one baseline."""

    turns: int
    style: Style
    baseline: float
    letters: list[_Letter]
    is_hidden: bool  # as the text that OCR has laid over a scan is
    slant: float  # of an upright font that is sheared to look italic


def page_sheets(page: pdfium.PdfPage, number: int) -> dict[int, Sheet]:
    """The visible words, by the direction in which they run in the file."""
    frames = [upright(page, number, turns) for turns in range(4)]
    sheets: dict[int, Sheet] = {}
    text_page = page.get_textpage()
    try:
        for run in _runs(text_page, [matrix for _, matrix in frames]):
            frame = frames[run.turns][0]
            words = [
                word
                for word in _words(run, frame)
                if 0 <= word.x <= frame.width and 0 <= word.y <= frame.height
            ]
            if words:
                sheet = sheets.setdefault(run.turns, Sheet(frame))
                sheet.words += words
                sheet.hidden_words += len(words) * run.is_hidden
    finally:
        text_page.close()
    return sheets


def _runs(text_page: pdfium.PdfTextPage, matrices: list[Matrix]) -> list[_Run]:
    handle, rect = text_page.raw, raw.FS_RECTF()
    runs: list[_Run] = []
    fonts: Fonts = {}
    run, owner, space = None, None, 0
    a = c = e = f_width = 0.0
    for index in range(text_page.count_chars()):
        code = raw.FPDFText_GetUnicode(handle, index)
        if code in (0x20, 0xA0, 0x9, 0xA, 0xD) or 0x2000 <= code <= 0x200A or code == 0x3000:
            space = max(space, 1 if raw.FPDFText_IsGenerated(handle, index) else 2)
            continue
        text_object = raw.FPDFText_GetTextObject(handle, index)
        if (address := bytes(text_object)) != owner:
            owner = address
            run = _start_run(handle, index, text_object, matrices, fonts)
            if run:
                a, _, c, _, e, _ = matrices[run.turns]
                f_width = 0.0
                last = runs[-1] if runs else None
                if (
                    last
                    and (last.turns, last.style) == (run.turns, run.style)
                    and abs(last.baseline - run.baseline) < 0.3
                ):
                    run = last
                else:
                    runs.append(run)
        if run is None or code > 0x10FFFF:
            continue
        raw.FPDFText_GetLooseCharBox(handle, index, rect)
        left, right = a * rect.left + c * rect.top + e, a * rect.right + c * rect.bottom + e
        if left > right:
            left, right = right, left
        if run.slant:
            lean = min(run.slant * run.style.size, 0.7 * (right - left))
            left, right = left + DESCENT * lean, right - ASCENT * lean
        elif code == 0x66 and right - left < 0.5 * run.style.size:
            # The hook of an f overhangs, and would hide a narrow space after it.
            f_width = f_width or _advance(text_object, code) * run.style.size
            if 0.6 * (right - left) < f_width < right - left:
                right = left + f_width
        hyphen = code in _LINE_END_HYPHEN and raw.FPDFText_IsHyphen(handle, index)
        run.letters.append(_Letter("-" if hyphen else chr(code), left, right, space))
        space = 0
    return runs


def _advance(text_object: raw.FPDF_PAGEOBJECT, code: int) -> float:
    width = ctypes.c_float()
    raw.FPDFFont_GetGlyphWidth(raw.FPDFTextObj_GetFont(text_object), code, 1.0, width)
    return width.value


def _start_run(
    handle: raw.FPDF_TEXTPAGE,
    index: int,
    text_object: raw.FPDF_PAGEOBJECT,
    matrices: list[Matrix],
    fonts: Fonts,
) -> _Run | None:
    """None for a watermark across the page, and for text too small to see."""
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(handle, index, matrix)
    scale = math.hypot(matrix.a, matrix.b)
    nominal = raw.FPDFText_GetFontSize(handle, index)
    size = abs(nominal * (matrix.a * matrix.d - matrix.b * matrix.c)) / scale if scale else 0
    quarters = -math.atan2(matrix.b, matrix.a) / (math.pi / 2) + (2 if nominal < 0 else 0)
    if not 1 <= size < 1000 or (abs(quarters - round(quarters)) > 0.15 and size > 24):
        return None
    slant = (matrix.a * matrix.c + matrix.b * matrix.d) * abs(nominal) / scale / size
    font, bold, italic = _font(handle, index, text_object, fonts)
    red, green, blue, alpha = ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint()
    raw.FPDFText_GetFillColor(handle, index, red, green, blue, alpha)
    colour = red.value // 64 * 16 + green.value // 64 * 4 + blue.value // 64
    mode = raw.FPDFTextObj_GetTextRenderMode(text_object)
    outlined = mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
    style = Style(font, round(size, 1), bold or outlined, italic or slant > 0.1, colour)
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(handle, index, x, y)
    turns = round(quarters) % 4
    _, b, _, d, _, f = matrices[turns]
    return _Run(
        turns,
        style,
        b * x.value + d * y.value + f,
        [],
        mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE,
        slant if slant > 0.1 else 0,
    )


def _font(
    handle: raw.FPDF_TEXTPAGE, index: int, text_object: raw.FPDF_PAGEOBJECT, fonts: Fonts
) -> tuple[str, bool, bool]:
    address = bytes(raw.FPDFTextObj_GetFont(text_object))
    if address not in fonts:
        buffer, flags = ctypes.create_string_buffer(128), ctypes.c_int()
        raw.FPDFText_GetFontInfo(handle, index, buffer, len(buffer), flags)
        name = buffer.value.decode("utf-8", "replace")
        bold = bool(flags.value & _BOLD_FLAG or _BOLD.search(name))
        fonts[address] = name, bold, bool(flags.value & _ITALIC_FLAG or _ITALIC.search(name))
    return fonts[address]


def _words(run: _Run, frame: Frame) -> list[Word]:
    letters, size = run.letters, run.style.size
    if not letters:
        return []
    gaps = [0.0] + [b.left - a.right for a, b in pairwise(letters)]
    inner = [gap for gap, letter in zip(gaps[1:], letters[1:], strict=True) if letter.space < 2]
    spacing = median(inner) if len(inner) > 3 else 0.0
    if not 0 < spacing < 0.45 * size or not any(letter.text.isalpha() for letter in letters):
        spacing = 0.0
    least = spacing + size * _word_gap([(gap - spacing) / size for gap in gaps])
    top, bottom = run.baseline - ASCENT * size, run.baseline + DESCENT * size
    words: list[Word] = []
    for letter, gap in zip(letters, gaps, strict=True):
        spaced = (
            gap > least
            or gap < -1.2 * size
            or (letter.space == 2 and (not words or gap > -0.25 * size))
            or (letter.space == 1 and bool(words) and gap > (spacing + least) / 2)
        )
        word = words[-1] if words else None
        if word and not spaced and (letter.text < "\u2e80" or len(word.text) < _HAN_RUN):
            word.text += letter.text
            word.right = max(word.right, letter.right)
        else:
            box = letter.left, top, letter.right, bottom
            words.append(Word(*box, letter.text, run.baseline, run.style, frame, spaced))
    return words


def _word_gap(gaps: list[float]) -> float:
    """A tightly justified line has narrow spaces, but then all of them are narrow."""
    widest = sorted(gaps, reverse=True)[: len(gaps) // 9]
    if not widest or median(map(abs, gaps)) > 0.015:  # letters snapped to pixels stand unevenly
        return _PLAIN_SPACE
    usual = median(widest)
    if usual < (_TIGHTEST_SPACE if len(gaps) > 30 else 2 * _TIGHTEST_SPACE):
        return _PLAIN_SPACE
    return min(0.6 * usual, _PLAIN_SPACE)
