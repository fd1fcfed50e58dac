"""XLSX: every sheet, with its values as the spreadsheet shows them."""

import re
import warnings
import zipfile
from collections.abc import Iterator

import openpyxl
from openpyxl.cell.cell import Cell
from openpyxl.cell.rich_text import CellRichText
from openpyxl.utils.cell import range_boundaries
from openpyxl.worksheet.worksheet import Worksheet

from guidegraph.kg.errors import ReadError
from guidegraph.kg.reading.archives import as_transitional, damaged, open_office_file, parse_xml
from guidegraph.kg.reading.cells import GridCell, check_cell_count, join_lines
from guidegraph.kg.reading.content import Block, Content, one_line
from guidegraph.kg.reading.grid import grid_blocks
from guidegraph.kg.reading.number_formats import shown
from guidegraph.kg.reading.scripts import lowered, raised, underlined
from guidegraph.kg.reading.symbol_fonts import from_symbol_font

_DEFAULT_NAME = re.compile(r"(?:sheet|tabelle|feuil|hoja|foglio|planilha|blad|工作表) ?\d*", re.I)
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
# openpyxl would fill every cell of a link's range with its address.
_LINK = rb"(?s)<((?:\w+:)?hyperlinks)>.*?</\1>"
_UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def read_xlsx(data: bytes) -> Content:
    archive = open_office_file(data, "XLSX")
    try:
        _check_sheets(archive)
        with warnings.catch_warnings(action="ignore"):  # about what would be lost on saving
            book = openpyxl.load_workbook(
                as_transitional(archive, _LINK), data_only=True, rich_text=True, keep_links=False
            )
        boxes = list(_text_boxes(archive))
    except ReadError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise damaged("XLSX") from error
    blocks: list[Block] = []
    for sheet in book.worksheets:
        if rows := grid_blocks(_grid(sheet)):
            is_named = not _DEFAULT_NAME.fullmatch(sheet.title)
            if is_named or blocks:
                blocks.append(Block("heading", one_line(sheet.title), level=1))
            blocks += rows
    if boxes:
        blocks += [Block("heading", "Text boxes", level=1), *boxes]
    caption = next((block.caption for block in blocks[:4] if block.caption), "")
    return Content(blocks, title=caption or one_line(book.properties.title or ""))


def _check_sheets(archive: zipfile.ZipFile) -> None:
    for name in archive.namelist():
        if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            continue
        xml = archive.read(name)
        merged = (range_boundaries(area.decode()) for area in _MERGED.findall(xml))
        area = sum((right - left + 1) * (end - top + 1) for left, top, right, end in merged)
        check_cell_count(xml.count(b"<c ") + area)
        if formula := _UNCALCULATED.search(xml):
            raise ReadError(
                f"The formula in cell {formula[1].decode()} has no saved value. "
                "Open the file in a spreadsheet and save it again."
            )


def _grid(sheet: Worksheet) -> list[list[GridCell]]:
    # iter_rows() would create every cell up to the last one that was ever formatted.
    cells = {
        place: GridCell(text, is_header=bool(cell.font.b))
        for place, cell in sheet._cells.items()
        if cell.value is not None and (text := _text(cell))
    }
    columns = sorted({column for _, column in cells})
    last_row = max((row for row, _ in cells), default=0)
    for area in sheet.merged_cells.ranges:
        if first := cells.get((area.min_row, area.min_col)):
            rows = range(area.min_row, min(area.max_row, last_row) + 1)
            inside = [column for column in columns if area.min_col <= column <= area.max_col]
            cells |= {(row, column): first for row in rows for column in inside}
    # One empty row is kept of each gap, since it may part two tables.
    numbers = sorted({row + after for row, _ in cells for after in (0, 1)})
    check_cell_count(len(numbers) * len(columns))
    return [[cells.get((row, column)) or GridCell("") for column in columns] for row in numbers]


def _text(cell: Cell) -> str:
    if not isinstance(cell.value, CellRichText):
        text = "" if cell.font.strike else shown(cell.value, cell.number_format)
        text = from_symbol_font(underlined(text) if cell.font.u else text, cell.font.name)
    else:
        text = ""
        for run in cell.value:
            font = getattr(run, "font", None)
            if font and font.strike:
                continue
            if font and font.vertAlign == "superscript":
                text += raised(text, str(run), in_table=True)
            elif font and font.vertAlign == "subscript":
                text += lowered(text, str(run))
            elif font and font.u and underlined(str(run)) != str(run):
                text += underlined(str(run))
            else:
                text += from_symbol_font(str(run), font.rFont if font else cell.font.name)
    return join_lines(text.replace("_x000D_", "").split("\n"))


def _text_boxes(archive: zipfile.ZipFile) -> Iterator[Block]:
    for name in sorted(archive.namelist()):
        if re.fullmatch(r"xl/drawings/[^/]+\.xml", name):
            for paragraph in parse_xml(archive.read(name)).iter("{*}p"):
                if text := one_line("".join(run.text or "" for run in paragraph.iter("{*}t"))):
                    yield Block("paragraph", text)
