"""Rows of cells as CSV or XLSX. Text stays text: no cell becomes a formula."""

import csv
import io
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, Self

from guidegraph.kg.errors import ReadError
from guidegraph.kg.export.files import without_formulas
from guidegraph.kg.reading.archives import damaged, open_office_file
from guidegraph.kg.reading.cells import check_cell_count
from guidegraph.kg.reading.number_formats import shown
from guidegraph.reports.files import SheetFormat

Rows = list[list[str]]

_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_SIGNED_NUMBER = re.compile(r"[-+][0-9]+(?:[.,][0-9]+)?%?")
_MAX_CELL_CHARACTERS = 32_767  # Excel's
_CUT_SHORT = " … (cut short: a cell holds no more)"
_COLUMN_WIDTHS = 10, 70


class Value(str):
    """A number or a date as it is shown, which XLSX stores as what it is."""

    value: Any
    number_format: str

    def __new__(cls, value: object, number_format: str = "General") -> Self:
        text = super().__new__(cls, "" if value is None else shown(value, number_format))
        text.value, text.number_format = value, number_format
        return text


def write_sheet(rows: Sequence[Sequence[str]], chosen: SheetFormat) -> bytes:
    """The first row is the heading."""
    return _xlsx(rows) if chosen == "xlsx" else _csv(rows)


def writable(text: str) -> str:
    return _UNWRITABLE.sub(" ", re.sub(r"\r\n?", "\n", text))


def read_workbook(data: bytes, max_unpacked_bytes: int) -> list[Rows]:
    """Each visible sheet, the one that was open first, less its empty rows."""
    import openpyxl

    archive = open_office_file(data, "XLSX")
    if sum(member.file_size for member in archive.infolist()) > max_unpacked_bytes:
        raise ReadError(
            f"The file unpacks to more than {max_unpacked_bytes // 10**6} MB. Split it into parts."
        )
    try:
        with warnings.catch_warnings(action="ignore"):  # about what would be lost on saving
            values, formulas = (
                openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=saved)
                for saved in (True, False)
            )
            visible = [sheet for sheet in values.worksheets if sheet.sheet_state == "visible"]
            visible.sort(key=lambda sheet: sheet is not values.active)
            return [list(_rows(sheet, formulas[sheet.title])) for sheet in visible]
    except ReadError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise damaged("XLSX") from error


def _rows(values: Any, formulas: Any) -> Iterator[list[str]]:
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # some programs state them wrongly
    cells = 0
    for saved, typed in zip(values.iter_rows(), formulas.iter_rows(), strict=True):
        check_cell_count(cells := cells + len(saved) + 1)
        row = [_text(*pair) for pair in zip(saved, typed, strict=True)]
        if any(cell.strip() for cell in row):
            yield row


def _text(saved: Any, typed: Any) -> str:
    if saved.value is None:  # a formula that was never worked out is kept as it was typed
        return typed.value if isinstance(typed.value, str) and saved.data_type != "str" else ""
    if isinstance(saved.value, str):
        return saved.value.replace("_x000D_", "")
    return Value(saved.value, saved.number_format)


def _csv(rows: Sequence[Sequence[str]]) -> bytes:
    file = io.StringIO()
    csv.writer(file).writerows(
        [c if _SIGNED_NUMBER.fullmatch(c) else without_formulas(writable(c)) for c in row]
        for row in rows
    )
    return file.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles "µg" and "≥"


def _xlsx(rows: Sequence[Sequence[str]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    book = Workbook()
    sheet, wrapped = book.active, Alignment(wrap_text=True, vertical="top")
    for number, row in enumerate(rows, 1):
        for column, text in enumerate(row, 1):
            if not text:
                continue
            cell = sheet.cell(number, column)
            cell.alignment = wrapped
            if isinstance(text, Value):
                cell.value, cell.number_format = text.value, text.number_format
            else:
                cell.value, cell.data_type = _fitted(writable(text)), "s"
                if text.startswith(("=", "+", "-", "@")):
                    cell.quotePrefix = True  # or editing the cell would make it a formula
    narrowest, widest = _COLUMN_WIDTHS
    for column, cells in enumerate(zip(*rows, strict=True), 1):
        sheet.cell(1, column).font = Font(bold=True)
        width = min(max(narrowest, max(map(len, cells)) + 2), widest)
        sheet.column_dimensions[get_column_letter(column)].width = width
    sheet.freeze_panes = "A2"
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _fitted(text: str) -> str:
    if len(text) <= _MAX_CELL_CHARACTERS:
        return text
    return text[: _MAX_CELL_CHARACTERS - len(_CUT_SHORT)] + _CUT_SHORT
