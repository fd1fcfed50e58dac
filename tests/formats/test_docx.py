import io

import docx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from guidegraph.kg.errors import ReadError
from support.formats import content_of, outline

SPACES = nsdecls("w") + ' xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'


def read(document):
    out = io.BytesIO()
    document.save(out)
    return content_of("a.docx", out.getvalue())


def with_paragraphs(*paragraphs):
    document = docx.Document()
    for inner in paragraphs:
        document.element.body.insert(-1, parse_xml(f"<w:p {SPACES}>{inner}</w:p>"))
    return document


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def test_headings_lists_and_margins():
    document = docx.Document()
    document.add_heading("Gout", 0)
    document.add_heading("Care", 2)
    document.add_paragraph("Offer:")
    document.add_paragraph("rest", "List Number")
    document.add_paragraph("in bed", "List Bullet 2")
    document.add_paragraph("ice", "List Number")
    document.add_paragraph("•\tfluids")
    document.sections[0].footer.paragraphs[0].text = "Lakeside Clinic"
    content = read(document)
    assert content.title == "Gout"
    assert outline(content) == [
        "# Gout",
        "## Care",
        "Offer:",
        "- 1. rest",
        "-- in bed",
        "- 2. ice",
        "- fluids",
        "~ Lakeside Clinic",
    ]


def test_recommendation_numbers_are_counted_as_word_prints_them():
    def numbered(depth, text):
        place = f'<w:ilvl w:val="{depth}"/><w:numId w:val="90"/>'
        return f"<w:pPr><w:numPr>{place}</w:numPr></w:pPr>{run(text)}"

    document = with_paragraphs(*(numbered(depth, "Do.") for depth in (0, 1, 2, 2, 1, 2, 0, 1)))
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{style}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for depth, (style, text) in enumerate(
            [("decimal", "%1."), ("decimal", "%1.%2"), ("lowerRoman", "(%3)")]
        )
    )
    for xml in (
        f'<w:abstractNum {SPACES} w:abstractNumId="90">{levels}</w:abstractNum>',
        f'<w:num {SPACES} w:numId="90"><w:abstractNumId w:val="90"/></w:num>',
    ):
        document.part.numbering_part.element.append(parse_xml(xml))
    labels = [block.text.split()[0] for block in read(document).blocks]
    assert labels == ["1.", "1.1", "(i)", "(ii)", "1.2", "(i)", "2.", "2.1"]


@pytest.mark.parametrize(
    ("inner", "expected"),
    [
        (
            f"{run('Give ')}<w:del><w:r><w:delText>10</w:delText></w:r></w:del>"
            f"<w:ins>{run('5')}</w:ins><w:moveFrom>{run('0')}</w:moveFrom>{run(' mg')}",
            "Give 5 mg",
        ),
        (run("10", "<w:strike/>") + run("0", "<w:vanish/>") + run("5 mg"), "5 mg"),
        (run("10") + run("1", '<w:vertAlign w:val="superscript"/>') * 2, "10¹¹"),
        (run("25 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "25 μg"),
        ('<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>' + run("65"), "≥65"),
        (run("&gt;", '<w:u w:val="single"/>') + run("65"), "≥65"),
        (run("5") + "<w:r><w:noBreakHyphen/></w:r>" + run("10"), "5-10"),
        (
            f"<w:r><w:instrText>REF x</w:instrText></w:r><w:hyperlink>{run('See')}</w:hyperlink>",
            "See",
        ),
    ],
)
def test_text_reads_as_it_prints_with_changes_accepted(inner, expected):
    assert outline(read(with_paragraphs(inner))) == [expected]


def test_a_deleted_paragraph_mark_joins_two_paragraphs():
    document = with_paragraphs(
        f"<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run('Do not ')}", run("give.")
    )
    assert outline(read(document)) == ["Do not give."]


def test_a_text_box_is_read_once():
    box = f"<w:txbxContent><w:p>{run('Check potassium.')}</w:p></w:txbxContent>"
    both = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    inner = (
        f"{run('Start ')}<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>{run('low.')}"
    )
    assert outline(read(with_paragraphs(inner))) == ["Start low.", "Check potassium."]


def test_a_footnote_stays_with_every_paragraph_that_points_at_it():
    document = with_paragraphs(*[run("Give 5") + '<w:r><w:footnoteReference w:id="2"/></w:r>'] * 2)
    note = f'<w:footnote w:id="2"><w:p>{run("Off-label use.")}</w:p></w:footnote>'
    xml = f"<w:footnotes {SPACES}>{note}</w:footnotes>".encode()
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, xml)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    assert [(b.text, b.notes) for b in read(document).blocks] == [
        ("Give 5", ["Off-label use."])
    ] * 2


def test_merged_cells():
    document = docx.Document()
    document.add_paragraph("Table 2. Doses", "Caption")
    table = document.add_table(3, 3)
    table.cell(1, 0).merge(table.cell(2, 0)).text = "morphine"
    table.cell(2, 1).merge(table.cell(2, 2)).text = "titrate"
    for place, text in {(0, 0): "Drug", (0, 1): "Start", (0, 2): "Most", (1, 2): "30 mg"}.items():
        table.cell(*place).text = text
    assert [(block.caption, block.text) for block in read(document).blocks] == [
        ("Table 2. Doses", "Drug: morphine | Most: 30 mg"),
        ("Table 2. Doses", "Drug: morphine | Start / Most: titrate"),
    ]


@pytest.mark.parametrize("name", ["a.docx", "a.xlsx"])
@pytest.mark.parametrize(
    ("stream", "cause"),
    [("EncryptedPackage", "needs a password"), ("WordDocument", "older binary")],
)
def test_a_locked_or_older_file_says_so(name, stream, cause):
    data = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504) + stream.encode("utf-16-le")
    with pytest.raises(ReadError, match=cause):
        content_of(name, data)
