import io

import pypdfium2 as pdfium
import pytest
from reportlab.pdfbase.pdfmetrics import stringWidth

from support.pdfs import PROSE, Pdf, read, texts


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["Check vitamin B", "_12", " yearly."], "Check vitamin B12 yearly."),
        (["Give 30 mg/m", "^2", " weekly."], "Give 30 mg/m² weekly."),
        (["Stop below 3 × 10", "^9", "/L."], "Stop below 3 × 10⁹/L."),
        (["Give 5 mL kg", "^-1", " at once."], "Give 5 mL kg⁻¹ at once."),
        (["The target is 140", "^12,13", " or less."], "The target is 140 or less."),
        (["It rose to ", "^1", "50.8 in men."], "It rose to 50.8 in men."),
        (["It is common.", "^4-7", " It recurs."], "It is common. It recurs."),
        (["Review on the 4", "^th", " day."], "Review on the 4th day."),
        (["Fever is above 38", "^o", "C in adults."], "Fever is above 38°C in adults."),
    ],
)
def test_raised_and_lowered_text_never_changes_a_number(parts, expected):
    pdf = Pdf()
    pdf.scripted(60, 200, *parts)
    assert texts(pdf.read()) == [expected]


def test_a_subscript_drawn_last_still_joins_its_letter():
    pdf = Pdf()
    end = pdf.text(60, 200, "Check vitamin B")
    pdf.text(end + 10, 200, "every year, and at any sign of")
    pdf.text(60, 212, "anaemia.")
    pdf.text(end, 202, "12", 6.5)
    assert texts(pdf.read()) == ["Check vitamin B12 every year, and at any sign of anaemia."]


def test_an_underlined_sign_includes_equality_but_an_underlined_phrase_does_not():
    pdf = Pdf()
    start = pdf.text(60, 200, "Treat at ")
    end = pdf.text(start, 200, ">")
    pdf.text(end, 200, "160 mmHg.")
    pdf.rule(start, 201, end)
    pdf.rule(60, 301, pdf.text(60, 300, "Refer at >180 mmHg."))
    assert texts(pdf.read()) == ["Treat at ≥160 mmHg.", "Refer at >180 mmHg."]


def test_hyphens_at_line_ends_go_unless_they_belong():
    pdf = Pdf()
    lines = [
        "Long-term use of this medicine calls for regular moni-",
        "toring of the blood count, and the evidence on long-",
        "term harm is thin, both for the usual dose of 10-",
        "20 mg a day and for the larger ones, in short-",
        "and medium-length courses of treatment alike.",
    ]
    pdf.row([60], 200, ["\n".join(lines)])
    (text,) = texts(pdf.read())
    for phrase in ["regular monitoring of", "on long-term harm", "10-20 mg", "short- and medium"]:
        assert phrase in text


def test_narrow_spaces_that_the_file_leaves_out_are_restored():
    pdf, x = Pdf(), 60.0
    for word in PROSE.split()[:14]:
        x = pdf.text(x, 200, word) + 0.9
    assert texts(pdf.read()) == [" ".join(PROSE.split()[:14])]


def with_false_mapping(font: str, code: int, claimed: str, before: str, after: str) -> bytes:
    """A line with one glyph of a font whose Unicode map calls it something else."""
    mapping = (
        "/CIDInit /ProcSet findresource begin 12 dict begin begincmap "
        "1 begincodespacerange <00> <FF> endcodespacerange "
        f"1 beginbfchar <{code:02X}> <{ord(claimed):04X}> endbfchar endcmap end end"
    )
    page = f"BT /A 10 Tf 60 500 Td ({before}) Tj /B 10 Tf <{code:02X}> Tj /A 10 Tf ({after}) Tj ET"
    encoding = "" if font == "Symbol" else "/Encoding/WinAnsiEncoding"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources<</Font<<"
        "/A<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"
        f"/B<</Type/Font/Subtype/Type1/BaseFont/{font}{encoding}/ToUnicode 5 0 R>>>>>>>>",
        *(f"<</Length {len(stream)}>>stream\n{stream}\nendstream" for stream in (page, mapping)),
    ]
    return pdf_file(objects)


def pdf_file(objects: list[str]) -> bytes:
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


@pytest.mark.parametrize(
    ("font", "code", "claimed", "before", "printed", "after"),
    [
        ("Symbol", 0xB4, "3", "Stop at ", "×", "5 normal."),
        ("Symbol", 0xB3, "$", "Treat if ", "≥", "21 days."),
        ("Symbol", 0xA3, "#", "Treat if ", "≤", "21 days."),
        ("Symbol", 0x6D, "m", "Give 50 ", "µ", "g daily."),
        ("Times-Italic", 0x3E, "[", "Clear in ", ">", "95% of cases."),
        ("Times-Roman", 0x2B, "1", "Graded 2", "+", " or more."),
        ("Times-Roman", 0x3D, "¼", "With n ", "=", " 40 people."),
        ("Times-Roman", 0xB7, "\x01", "Seen in 12", "·", "5% of adults."),
        ("Times-Roman", 0x33, "3", "Give it for ", "3", " days."),
        ("Times-Italic", 0x6E, "n", "With ", "n", " of 40 people."),
    ],
)
@pytest.mark.parametrize("rotation", [0, 90])
def test_a_symbol_is_read_from_its_shape(font, code, claimed, before, printed, after, rotation):
    document = pdfium.PdfDocument(with_false_mapping(font, code, claimed, before, after))
    document[0].set_rotation(rotation)
    document.save(file := io.BytesIO())
    assert texts(read(file.getvalue())) == [before + printed + after]


def test_an_unknown_symbol_never_passes_for_a_digit():
    data = with_false_mapping("Symbol", 0xA5, "1", "Valid for 2", " days.")
    assert texts(read(data)) == ["Valid for 2\ufffd days."]


def with_quote_drawn_as(printed: str, line: str) -> bytes:
    """A line in a font of the file's own, whose glyph for a quotation mark shows `printed`."""
    codes = range(32, 123)
    shown = [printed if code == ord('"') else chr(code) for code in codes]
    widths = [round(stringWidth(text, "Times-Roman", 1000)) for text in shown]
    streams = [f"BT /A 10 Tf 60 500 Td ({line}) Tj ET"] + [
        f"{width} 0 d0 BT /T 1000 Tf <{text.encode().hex()}> Tj ET"
        for text, width in zip(shown, widths, strict=True)
    ]
    names = [f"/uni{code:04X}" for code in codes]
    glyphs = " ".join(f"{name} {number} 0 R" for number, name in enumerate(names, 6))
    return pdf_file(
        [
            "<</Type/Catalog/Pages 2 0 R>>",
            "<</Type/Pages/Kids[3 0 R]/Count 1>>",
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 5 0 R"
            "/Resources<</Font<</A 4 0 R>>>>>>",
            "<</Type/Font/Subtype/Type3/FontBBox[0 -250 1200 750]/FontMatrix[.001 0 0 .001 0 0]"
            f"/FirstChar 32/LastChar 122/Widths[{' '.join(map(str, widths))}]"
            f"/Encoding<</Differences[32 {' '.join(names)}]>>/CharProcs<<{glyphs}>>"
            "/Resources<</Font<</T<</Type/Font/Subtype/Type1/BaseFont/Times-Roman>>>>>>>>",
            *(f"<</Length {len(stream)}>>stream\n{stream}\nendstream" for stream in streams),
        ]
    )


@pytest.mark.parametrize(
    ("printed", "line"),
    [("Th", '"e dose is low. "is may change.'), ('"', 'Write "e health" on the form.')],
)
def test_a_ligature_that_opens_words_is_told_from_a_quotation_mark(printed, line):
    assert texts(read(with_quote_drawn_as(printed, line))) == [line.replace('"', printed)]
