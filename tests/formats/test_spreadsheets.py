import csv
import io
from datetime import datetime, time

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from guidegraph.kg.errors import ReadError
from guidegraph.kg.reading import limits
from support.formats import content_of, outline_of, rows_of

VALUES = ["2,5 mg", "a; b", 'the "low" dose', "10", "x | y", "with food", "≥30", "Titrate"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.integers(2, 4).flatmap(
        lambda n: st.lists(st.tuples(*[st.sampled_from(VALUES)] * n), min_size=1, max_size=5)
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from(["", "Doses, by drug"]),
    st.booleans(),
)
def test_every_value_stays_under_its_header(rows, separator, title, spaced):
    header = ["Drug", "Dose", "Limit", "Note"][: len(rows[0])]
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator)
    for row in [[title], header, *rows]:
        writer.writerows([row, []] if spaced else [row])
    expected = [" | ".join(f"{h}: {v}" for h, v in zip(header, row, strict=True)) for row in rows]
    assert rows_of("a.csv", out.getvalue()) == [(title, text) for text in expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sep=;\nDrug;Dose\na;2,5", [("", "Drug: a | Dose: 2,5")]),
        ("Drug,Dose\n,(mg)\na,5", [("", "Drug: a | Dose, (mg): 5")]),
        ("Drug,Dose,\n,Start,Most\na,5,9", [("", "Drug: a | Dose, Start: 5 | Dose, Most: 9")]),
        (
            "Item,,Dose,\nDrug,Form,Start,Most\na,gel,5,9",
            [("", "Item, Drug: a | Item, Form: gel | Dose, Start: 5 | Dose, Most: 9")],
        ),
        (
            "Drug,Dose\nOral,\na,5\nRectal,\na,2",
            [("Oral", "Drug: a | Dose: 5"), ("Rectal", "Drug: a | Dose: 2")],
        ),
        (
            "Drug,Adult\na,5\n\nDrug,Child\na,2",
            [("", "Drug: a | Adult: 5"), ("", "Drug: a | Child: 2")],
        ),
        (
            "Adults\nDrug,Dose\na,5\n\nChildren\nDrug,Dose\na,2",
            [("Adults", "Drug: a | Dose: 5"), ("Children", "Drug: a | Dose: 2")],
        ),
        ("Not advised\naspirin\ncodeine", [("Not advised", "aspirin"), ("Not advised", "codeine")]),
        ("a,5 mg\nb,2 mg", [("", "a | 5 mg"), ("", "b | 2 mg")]),
        (
            'Drug\tSize\na\t"5 long\nb\t2',
            [("", 'Drug: a | Size: "5 long'), ("", "Drug: b | Size: 2")],
        ),
    ],
)
def test_tables_as_people_lay_them_out(text, expected):
    assert rows_of("a.csv", text) == expected


def test_footnotes_go_with_the_rows_that_bear_their_marks():
    text = "Drug,Dose\na*,5\nb**,2\n\n* Not in pregnancy\n** Unlicensed\nNote: doses are daily"
    first, second, *_ = content_of("a.csv", text).blocks
    assert first.notes == ["* Not in pregnancy", "Note: doses are daily"]
    assert second.notes == ["** Unlicensed", "Note: doses are daily"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Drug,Dose,Most\na,5,9\nb,2,5,9\nc,1,2", "Line 3 has 4 cells"),
        ("Drug,Dose\nb,2,5", "Line 2 has 3 cells"),
        ('Drug,Dose\na,5\nb,"2\nc,1', "Line 3 has a quotation mark"),
    ],
)
def test_a_row_that_would_be_misread_is_refused(text, cause):
    with pytest.raises(ReadError, match=cause):
        content_of("a.csv", text)


def saved(book):
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def book_of(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (0.145, "0.0%", "14.5%"),
        (0.1 + 0.2, "General", "0.3"),
        (500.0, "General", "500"),
        (0.00005, "General", "0.00005"),
        (2.5, "0", "3"),
        (2.5, '0.00" mg"', "2.50 mg"),
        (2, 'General" mg/kg"', "2 mg/kg"),
        (0.5, "#.##", "0.5"),
        (12000, "#,##0", "12,000"),
        (-3, "0;[Red]0", "-3"),
        (-3, "0_);(0)", "(3)"),
        (42, "00000", "00042"),
        (1.5, "# ?/?", "1 1/2"),
        (9.5, "[$£-809]0.00", "£9.50"),
        (True, "General", "TRUE"),
        (datetime(2024, 3, 1), "mm-dd-yy", "2024-03-01"),
        (datetime(2024, 3, 1), "d mmm yyyy", "1 Mar 2024"),
        (time(20, 5), "h:mm AM/PM", "8:05 PM"),
    ],
)
def test_values_read_as_the_spreadsheet_shows_them(value, number_format, expected):
    book = book_of(["Item", "Value"], ["a", value])
    book.active["B2"].number_format = number_format
    assert outline_of("a.xlsx", saved(book)) == [f"Item: a | Value: {expected}"]


def test_sheets_titles_and_merged_cells():
    count = CellRichText("4 × 10", TextBlock(InlineFont(vertAlign="superscript"), "9"))
    book = book_of(
        ["Opioids"], [], ["Drug", "Dose"], [None, "Start", "Most"], ["a", 5, 9], [None, 2]
    )
    sheet = book.active
    sheet.title = "Adults"
    for area in ("A1:C1", "A3:A4", "B3:C3", "A5:A6"):
        sheet.merge_cells(area)
    sheet["ZZ900000"].font = Font(bold=True)
    other = book.create_sheet("Blood")
    other.append(["Test", "Limit"])
    other.append(["WBC", count])
    assert outline_of("a.xlsx", saved(book)) == [
        "# Adults",
        "Drug: a | Dose, Start: 5 | Dose, Most: 9",
        "Drug: a | Dose, Start: 2",
        "# Blood",
        "Test: WBC | Limit: 4 × 10⁹",
    ]
    assert [caption for caption, _ in rows_of("a.xlsx", saved(book))] == ["Opioids", "Opioids", ""]


def test_workbooks_that_cannot_be_read(monkeypatch):
    with pytest.raises(ReadError, match="cell B2 has no saved value"):
        content_of("a.xlsx", saved(book_of(["Drug", "Dose"], ["a", "=2*5"])))
    whole = saved(book_of(["Drug", "Dose"], ["a", 5]))
    with pytest.raises(ReadError, match="damaged"):
        content_of("a.xlsx", whole[:-200])
    with pytest.raises(ReadError, match="is not DOCX"):
        content_of("a.docx", whole)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(ReadError, match="unpacks to more"):
        content_of("a.xlsx", whole)
