"""Reads a PDF as it is printed."""

import html
from contextlib import closing, suppress
from functools import partial

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from guidegraph.kg.errors import ReadError, first_line
from guidegraph.kg.reading.boxes import Box
from guidegraph.kg.reading.caveats import stamp_caveats
from guidegraph.kg.reading.content import Block, Content, OnPage, year_in
from guidegraph.kg.reading.limits import MAX_PAGES
from guidegraph.kg.reading.ocr import Pixels
from guidegraph.kg.reading.pdf.annotations import Marks, fill_fields, print_annotations
from guidegraph.kg.reading.pdf.extraction import page_sheets, upright
from guidegraph.kg.reading.pdf.headings import Bookmark
from guidegraph.kg.reading.pdf.layout import lay_out
from guidegraph.kg.reading.pdf.model import Frame, Sheet
from guidegraph.kg.reading.pdf.pictures import picture_blocks
from guidegraph.kg.reading.pdf.strokes import set_formulas
from guidegraph.kg.reading.pdf.symbols import repair_symbols, without_gibberish
from guidegraph.kg.reading.pdf.text_layer import drop_false_layer
from guidegraph.kg.reading.pdf.visibility import render_drawing


def read_pdf(data: bytes, on_page: OnPage) -> Content:
    with closing(_open(data)) as document:
        total = len(document)
        if total > MAX_PAGES:
            raise ReadError(f"It has {total:,} pages; the limit is {MAX_PAGES:,}. Split it.")
        document.init_forms()
        sheets: list[Sheet] = []
        stamps: dict[int, list[str]] = {}
        pictures: dict[int, list[Block]] = {}
        failed_steps: list[str] = []
        for number in range(1, total + 1):
            page, marks = _printed_page(document, number)
            with closing(page):
                found, stamps[number] = _read_text(page, number, marks)
                boxes = (word.frame.displayed(word) for sheet in found for word in sheet.words)
                try:
                    pictures[number] = picture_blocks(page, number, boxes)
                except Exception as error:
                    failed_steps.append(f"OCR of page {number} failed: {first_line(error)}")
            sheets += found
            on_page(number, total)
        repair_symbols(document, sheets)
        sheets = [sheet for sheet in sheets if sheet.words]
        content = lay_out(
            sheets, pictures, _bookmarks(document), total, partial(_drawing, document)
        )
        content.title = _stated(document, "Title")
        content.publisher = _stated(document, "Author")
        content.year = year_in(_stated(document, "CreationDate"))
        content.failed_steps, content.caveats = failed_steps, stamp_caveats(stamps, total)
        return content


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise ReadError("It needs a password. Save a copy without one.") from error
        if error.err_code == raw.FPDF_ERR_SECURITY:
            raise ReadError("It is locked by rights management. Get an unlocked copy.") from error
        raise ReadError("It is damaged, or not a PDF. Get a new copy.") from error


def _load_page(document: pdfium.PdfDocument, number: int) -> pdfium.PdfPage:
    try:
        return document[number - 1]
    except pdfium.PdfiumError as error:
        raise ReadError(f"Page {number} is damaged. Get a new copy.") from error


def _printed_page(document: pdfium.PdfDocument, number: int) -> tuple[pdfium.PdfPage, Marks]:
    page = _load_page(document, number)
    if (marks := print_annotations(document, page)) is None:
        return page, Marks([], [])
    page.close()
    return _load_page(document, number), marks


def _read_text(page: pdfium.PdfPage, number: int, marks: Marks) -> tuple[list[Sheet], list[str]]:
    """A sheet for each direction of writing, the main one first, and the page's stamps."""
    sheets, watermarks = page_sheets(page, number)
    for turns, sheet in sheets.items():
        drop_false_layer(page, sheet)
        sheet.words = without_gibberish(sheet.words)
        fill_fields(sheet.words, marks.fields, upright(page, number, turns)[1])
        set_formulas(sheet)
    return sorted(sheets.values(), key=lambda sheet: -len(sheet.words)), watermarks + marks.stamps


def _drawing(document: pdfium.PdfDocument, frame: Frame, box: Box, scale: float) -> Pixels:
    with closing(document[frame.page - 1]) as page:
        return render_drawing(page, frame, box, scale)


def _stated(document: pdfium.PdfDocument, key: str) -> str:
    """What the file says of itself, right or wrong: kg.metadata weighs it against the text."""
    try:
        return " ".join(html.unescape(document.get_metadata_value(key)).split())
    except UnicodeDecodeError:
        return ""


def _bookmarks(document: pdfium.PdfDocument) -> list[Bookmark]:
    found = []
    for bookmark in document.get_toc():
        destination = bookmark.get_dest()
        if destination and (index := destination.get_index()) is not None:
            with suppress(UnicodeDecodeError):
                found.append(Bookmark(index + 1, bookmark.level, bookmark.get_title()))
    return found
