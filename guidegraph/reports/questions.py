"""Reads a spreadsheet of questions, as people save them."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import PurePath

from guidegraph.kg.errors import InputError, ReadError
from guidegraph.kg.reading.content import one_line
from guidegraph.kg.reading.delimited import delimited_rows
from guidegraph.kg.reading.encoding import file_text
from guidegraph.reports.sheets import Rows, read_workbook

_TABLES, _WORKBOOKS, _LINES = (".csv", ".tsv"), (".xlsx", ".xlsm"), (".txt", ".text", ".md", "")
_USUAL_HEADINGS = ("question", "questions")
_ROWS_ABOVE_HEADING = 20  # a title, a date and so on
_WORDS_IN_HEADING = 3
_UNPACKED_TIMES = 20
_MAX_COLUMNS = 200
# In a sentence, a space follows a comma.
_SEPARATOR = re.compile(r"\t|[;|](?! )|(?<!\d),(?! )|,(?! |\d{3}\b)")
_QUOTED = re.compile(r'"[^"]*"')


@dataclass(frozen=True)
class Limits:
    megabytes: int
    rows: int


@dataclass(frozen=True)
class QuestionSheet:
    heading: list[str]
    rows: Rows  # each as wide as the heading
    column: int  # of the questions
    overlong: frozenset[int]  # rows with more cells than the heading had, which may have shifted

    @property
    def questions(self) -> list[str]:
        return [row[self.column].strip() for row in self.rows]


def read_questions(data: bytes, name: str, column: str | None, limits: Limits) -> QuestionSheet:
    """From the column of that heading; by default the one headed "question", or the only one."""
    try:
        if len(data) > limits.megabytes * 10**6:
            raise ReadError(f"The file is larger than {limits.megabytes} MB. Split it into parts.")
        wanted = (_plain(column),) if column else _USUAL_HEADINGS
        suffix = PurePath(name).suffix.lower()
        if suffix in _WORKBOOKS:
            sheets = read_workbook(data, limits.megabytes * 10**6 * _UNPACKED_TIMES)
            headed = (rows for rows in sheets if _heading_row(rows, wanted) is not None)
            rows = next(headed, None) or next(filter(None, sheets), [])
        elif suffix in _TABLES + _LINES:
            rows = _text_rows(file_text(name, data), wanted, is_table=suffix in _TABLES)
        else:
            raise ReadError("Questions cannot be read from it. Save it as CSV, XLSX or TXT.")
        if len(rows) > limits.rows + _ROWS_ABOVE_HEADING:
            raise _too_many(limits)
        sheet = _sheet(rows, wanted, column, suffix)
        if len(sheet.rows) > limits.rows:
            raise _too_many(limits)
    except ReadError as error:
        raise InputError(f"{name}: {error}") from error
    return sheet


def _too_many(limits: Limits) -> ReadError:
    return ReadError(f"The file has more than {limits.rows:,} rows. Split it into parts.")


def _text_rows(text: str, wanted: tuple[str, ...], *, is_table: bool) -> Rows:
    """A single column is often typed with no quotation marks around its commas."""
    lines = _filled([[line] for line in text.split("\n")])
    has_columns = is_table and bool(_SEPARATOR.search(_QUOTED.sub("", text)))
    try:
        table = _filled(list(delimited_rows(text, check_widths=False).values()))
    except ReadError:
        if has_columns:
            raise
        return lines
    heading = _heading_row(table, wanted)
    if has_columns if heading is None else len(table[heading]) > 1:
        return table
    if not is_table:
        return lines
    try:
        return _filled(list(csv.reader(io.StringIO(text), delimiter="\x1f", strict=True)))
    except csv.Error:
        return lines


def _filled(rows: Rows) -> Rows:
    return [row for row in rows if any(cell.strip() for cell in row)]


def _plain(heading: str) -> str:
    return one_line(heading).casefold().rstrip(" :*")


def _heading_row(rows: Rows, wanted: tuple[str, ...]) -> int | None:
    """The fullest that has such a cell, since a title may be "Questions" too."""
    top = enumerate(rows[:_ROWS_ABOVE_HEADING])
    headed = [n for n, row in top if any(_plain(cell) in wanted for cell in row)]
    return max(headed, key=lambda n: (sum(map(bool, rows[n])), -n), default=None)


def _sheet(rows: Rows, wanted: tuple[str, ...], named: str | None, suffix: str) -> QuestionSheet:
    used = sorted({n for row in rows for n, cell in enumerate(row) if cell.strip()})
    if len(used) > _MAX_COLUMNS:
        raise ReadError(f"The file has more than {_MAX_COLUMNS} columns. Leave some out.")
    top = _heading_row(rows, wanted)
    if top is None and rows and (named or len(used) > 1):
        fullest = max(rows[:_ROWS_ABOVE_HEADING], key=lambda row: sum(map(bool, row)))
        headings = ", ".join(repr(one_line(cell)[:40]) for cell in fullest if cell.strip())
        raise ReadError(
            f"No column is headed {named or 'question'!r}. Its headings are {headings}. "
            "Name the column that has the questions."
        )
    grid = [[row[n] if n < len(row) else "" for n in used] for row in rows]
    overlong: frozenset[int] = frozenset()
    if top is not None:
        heading, *body = grid[top:]
        headings_found = [_plain(cell) for cell in heading]
        match = next(name for name in wanted if name in headings_found)
        if headings_found.count(match) > 1:
            raise ReadError(f"Several columns are headed {match!r}. Rename all but one.")
        column = headings_found.index(match)
        if suffix not in _WORKBOOKS:
            beyond = (row[len(rows[top]) :] for row in rows[top + 1 :])
            overlong = frozenset(n for n, cells in enumerate(beyond) if "".join(cells).strip())
    elif suffix not in _LINES and _starts_with_heading(grid):
        (heading, *body), column = grid, 0
    else:
        heading, body, column = ["question"], grid, 0
    if not any(row[column].strip() for row in body):
        raise ReadError("The file has no questions. Put one in each row.")
    return QuestionSheet(heading, body, column, overlong)


def _starts_with_heading(single_column: Rows) -> bool:
    """In doubt it is asked, since a question that was taken for a heading would be lost."""
    if len(single_column) < 2:
        return False
    first, *rest = (row[0].strip() for row in single_column)
    if "?" in first or len(first.split()) > _WORDS_IN_HEADING:
        return False
    return " " not in first or "question" in first.lower() or all("?" in cell for cell in rest)
