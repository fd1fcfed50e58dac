"""Prints onto a page what is filled in, typed, stamped or struck on it, to be read as the rest."""

import ctypes
import textwrap
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from guidegraph.kg.reading.boxes import Box, Edges
from guidegraph.kg.reading.pdf.model import Matrix, Word

_PRINTED = {
    raw.FPDF_ANNOT_WIDGET,
    raw.FPDF_ANNOT_FREETEXT,
    raw.FPDF_ANNOT_STAMP,
    raw.FPDF_ANNOT_WATERMARK,
    raw.FPDF_ANNOT_STRIKEOUT,
    raw.FPDF_ANNOT_UNDERLINE,
    raw.FPDF_ANNOT_SQUARE,
    raw.FPDF_ANNOT_LINE,
    raw.FPDF_ANNOT_INK,
}
_TICKED_FIELDS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_NOT_SHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_TYPE_SIZE = 10.0
_LETTER_WIDTH = 0.45  # ems


class Marks(NamedTuple):
    fields: list[Edges]  # left, bottom, right, top
    stamps: list[str]  # their names; many are pictures


def print_annotations(document: pdfium.PdfDocument, page: pdfium.PdfPage) -> Marks | None:
    """None if there was nothing to print. Otherwise the page must be loaded again."""
    count = raw.FPDFPage_GetAnnotCount(page)
    if not any(_kind(page, index) in _PRINTED for index in range(count)):
        return None
    page.render(scale=8 / max(page.get_size())).close()  # PDFium draws up missing appearances
    marks, is_written_on = Marks([], []), False
    for index in reversed(range(count)):
        kind, annotation = _kind(page, index), raw.FPDFPage_GetAnnot(page, index)
        is_kept = kind in _PRINTED and not raw.FPDFAnnot_GetFlags(annotation) & _NOT_SHOWN
        if is_kept:
            rectangle = raw.FS_RECTF()
            raw.FPDFAnnot_GetRect(annotation, rectangle)
            left, right = sorted((rectangle.left, rectangle.right))
            bottom, top = sorted((rectangle.bottom, rectangle.top))
            if kind in (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT):
                marks.fields.append((left, bottom, right, top))
            elif kind == raw.FPDF_ANNOT_STAMP:
                marks.stamps.append(_string(annotation, b"Name"))
            if (text := _stand_in(document, annotation, kind)) is not None:
                _write(document, page, text, (left, bottom, right, top))
                is_kept, is_written_on = False, True
        raw.FPDFPage_CloseAnnot(annotation)
        if not is_kept:
            raw.FPDFPage_RemoveAnnot(page, index)
    if is_written_on:
        page.gen_content()
    raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
    return marks


def fill_fields(words: list[Word], fields: list[Edges], into_frame: Matrix) -> None:
    """A value takes up its field's width, so that the sentence around it has no gap."""
    a, b, c, d, e, f = into_frame
    for left, bottom, right, top in fields:
        xs = sorted((a * left + c * bottom + e, a * right + c * top + e))
        ys = sorted((b * left + d * bottom + f, b * right + d * top + f))
        field = Box(xs[0], ys[0], xs[1], ys[1])
        inside = sorted((word for word in words if field.holds(word)), key=lambda word: word.left)
        if len({word.baseline for word in inside}) != 1:
            continue
        first, last = inside[0], inside[-1]
        beside = [
            word
            for word in words
            if word not in inside
            and word.level_with(first)
            and word.gap(field) < 2 * word.style.size
        ]
        if not beside:
            continue
        host = min(beside, key=field.gap)
        for word in inside:
            word.top, word.bottom, word.baseline = host.top, host.bottom, host.baseline
            word.style = word.style._replace(size=host.style.size)
        for word in (first, *sorted((w for w in beside if w.x > field.x), key=field.gap)[:1]):
            word.spaced |= word.text[0] not in ".,;:)%/"
        space = 0.25 * host.style.size
        first.left = max((w.right + space for w in beside if w.x < field.x), default=first.left)
        last.right = min((w.left - space for w in beside if w.x > field.x), default=last.right)


def _kind(page: pdfium.PdfPage, index: int) -> int:
    annotation = raw.FPDFPage_GetAnnot(page, index)
    kind: int = raw.FPDFAnnot_GetSubtype(annotation)
    raw.FPDFPage_CloseAnnot(annotation)
    return kind


def _stand_in(document: pdfium.PdfDocument, annotation: object, kind: int) -> str | None:
    """The words for what has no appearance, or none that can be read."""
    form = document.formenv
    if kind == raw.FPDF_ANNOT_WIDGET and form:
        field = raw.FPDFAnnot_GetFormFieldType(form, annotation)
        if field in _TICKED_FIELDS:
            return "[x]" if raw.FPDFAnnot_IsChecked(form, annotation) else "[_]"
        if field == raw.FPDF_FORMFIELD_PUSHBUTTON:
            return ""
    if raw.FPDFAnnot_HasKey(annotation, b"AP"):
        return None
    return _string(annotation, b"Contents" if kind == raw.FPDF_ANNOT_FREETEXT else b"V")


def _string(annotation: object, key: bytes) -> str:
    buffer = (ctypes.c_ushort * (raw.FPDFAnnot_GetStringValue(annotation, key, None, 0) // 2))()
    raw.FPDFAnnot_GetStringValue(annotation, key, buffer, ctypes.sizeof(buffer))
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")


def _write(document: pdfium.PdfDocument, page: pdfium.PdfPage, text: str, area: Edges) -> None:
    left, bottom, right, top = area
    is_one_line = top - bottom < 2.2 * _TYPE_SIZE
    width = len(text) if is_one_line else int((right - left) / _LETTER_WIDTH / _TYPE_SIZE)
    baseline = (top + bottom) / 2 - 0.3 * _TYPE_SIZE if is_one_line else top - _TYPE_SIZE
    for number, line in enumerate(textwrap.wrap(text, max(width, 1), break_long_words=False)):
        item = raw.FPDFPageObj_NewTextObj(document, b"Helvetica", _TYPE_SIZE)
        encoded = f"{line}\0".encode("utf-16-le")
        raw.FPDFText_SetText(
            item, (ctypes.c_ushort * (len(encoded) // 2)).from_buffer_copy(encoded)
        )
        raw.FPDFPageObj_Transform(item, 1, 0, 0, 1, left, baseline - 1.2 * _TYPE_SIZE * number)
        raw.FPDFPage_InsertObject(page, item)
