"""Spreadsheets of questions as people save them, and the cells that go back out."""

import csv
import io
from datetime import datetime

import openpyxl
import pytest

from guidegraph.kg.errors import InputError
from guidegraph.reports.questions import Limits, read_questions
from guidegraph.reports.sheets import write_sheet

LIMITS = Limits(megabytes=1, rows=50)
ASKED = ["In CKD, is 500 µg safe?", "What treats acne?"]
TABLE = 'id,Question\r\n1,"{}"\r\n2,{}\r\n'.format(*ASKED)
LINES = "{}\n\n{}\n".format(*ASKED)


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


SAVED = {
    "marked.csv": TABLE.encode("utf-8-sig"),
    "wide.csv": TABLE.encode("utf-16"),
    "windows.CSV": TABLE.encode("cp1252"),
    "semicolons.csv": "id; QUESTION \n1;{}\n;\n2;{}\n".format(*ASKED).encode(),
    "unicode text.txt": "id\tquestion\n1\t{}\n2\t{}\n".format(*ASKED).encode("utf-16"),
    "titled.csv": f"Questions,\n,\n{TABLE}".encode(),
    "one column.csv": f"question\n{LINES}".encode(),
    "other heading.csv": 'Frage\n"{}"\n{}\n'.format(*ASKED).encode(),
    "no heading.csv": LINES.encode(),
    "lines.txt": LINES.encode(),
    "second sheet.xlsx": workbook([["Notes"]], [[], [None, "question"], *([7, q] for q in ASKED)]),
    "no heading.xlsx": workbook([[q] for q in ASKED]),
}


@pytest.mark.parametrize("name", SAVED)
def test_the_questions_are_found(name):
    assert read_questions(SAVED[name], name, None, LIMITS).questions == ASKED


def test_a_named_column_and_a_line_break_in_a_cell():
    sheet = read_questions(b'question,Query\nno,"78F\nOn what?"\n', "a.csv", "query", LIMITS)
    assert (sheet.questions, sheet.rows) == (["78F\nOn what?"], [["no", "78F\nOn what?"]])


REFUSED = {
    "empty.csv": (b"", "no questions"),
    "heading only.csv": (b"id,question\n", "no questions"),
    "unheaded.csv": (b"id,text\n1,Why?\n", "headings are 'id', 'text'"),
    "twice.csv": (b"question,Question\nWhy?,How?\n", "Several columns"),
    "unclosed.csv": (b'id,question\n1,Who?\n2,"Why?\n3,How?\n', "Line 3"),
    "long.txt": (b"Why?\n" * 51, "more than 50 rows"),
    "large.txt": (b"?" * 1_000_001, "larger than 1 MB"),
    "renamed.csv": (workbook(), "not plain text"),
    "cut.xlsx": (workbook()[:300], "damaged"),
    "old.xls": (b"\xd0\xcf\x11\xe0", "Save it as"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(name):
    data, cause = REFUSED[name]
    with pytest.raises(InputError, match=f"^{name}: .*{cause}"):
        read_questions(data, name, None, LIMITS)


def test_text_never_becomes_a_formula_and_values_stay_values():
    given = workbook([["question", "n", "seen"], ["=1+1", -5, datetime(2026, 3, 1)]])
    sheet = read_questions(given, "a.xlsx", None, LIMITS)
    rows = [sheet.heading, *sheet.rows, ["@SUM(A1)", "\x00+A1\x0b\uffff", "x" * 40_000]]

    written = list(csv.reader(io.StringIO(write_sheet(rows, "csv").decode("utf-8-sig"))))
    assert [row[:2] for row in written[1:]] == [["'=1+1", "-5"], ["'@SUM(A1)", "' +A1  "]]
    _, first, second = openpyxl.load_workbook(io.BytesIO(write_sheet(rows, "xlsx"))).active
    assert [cell.value for cell in first] == ["=1+1", -5, datetime(2026, 3, 1)]
    assert {cell.data_type for cell in (first[0], *second)} == {"s"}
    assert "cut short" in second[2].value
