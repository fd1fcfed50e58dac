"""Files whose stored text is not what a person sees."""

import io
import re
import shutil
import subprocess
import zipfile
from datetime import timedelta

import docx
import openpyxl
import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image

from guidegraph import Agent, Library, LibrarySettings
from guidegraph.kg.errors import ReadError
from guidegraph.kg.reading import cells, delimited
from support.formats import content_of, outline_of, rows_of


def page(body, css=""):
    return f"<html><head><style>{css}</style></head><body>{body}</body></html>"


@pytest.mark.parametrize(
    ("css", "body", "expected"),
    [
        ("p .x{text-decoration:line-through}", "Give <b class=x>8</b>4 mg.", "Give 4 mg."),
        ("@media screen{.x{display:none}}", "Give <i class=x>00</i>4 mg.", "Give 4 mg."),
        ("@media print{.x{display:none}}", "Give <i class=x>4</i> mg.", "Give 4 mg."),
        ("", "Give <span hidden>1</span><span class=sr-only>2</span>4 mg.", "Give 4 mg."),
        ("", "Give <span style='color:#fff'>9</span>4 mg.", "Give 4 mg."),
        (".x{vertical-align:super}", "Under 50 × 10<span class=x>9</span>/L.", "Under 50 × 10⁹/L."),
        (
            ".x{position:relative;top:-.5em;font-size:70%}",
            "Per 1.73 m<span class=x>2</span>.",
            "Per 1.73 m².",
        ),
        (".x{text-decoration:underline}", "Age <span class=x>&gt;</span>65.", "Age ≥65."),
        ("", "Age <u>&gt;65</u>.", "Age >65."),
        ("span{padding:9px}", "<span>2</span><span>50 mg</span>.", "2 50 mg."),
        ("", "Give 5 <font face=Symbol>m</font>g.", "Give 5 μg."),
        ("", "Give 1<sup>1</sup>/<sub>2</sub> tablets.", "Give 1 1/2 tablets."),
        ("", "Give 1<math><mfrac><mn>3</mn><mn>4</mn></mfrac></math> mL.", "Give 1 3/4 mL."),
        (
            ".f{display:inline-block}.f span{display:block}.b{border-top:1px solid}",
            "Give <span class=f><span>1</span><span class=b>4</span></span> tablet.",
            "Give 1/4 tablet.",
        ),
        (
            "",
            "<math><mi>QT</mi><mo>/</mo><msqrt><msup><mi>x</mi><mn>3</mn></msup></msqrt></math>.",
            "QT/√(x³).",
        ),
        ("", "It is 175 × age<sup>−0.203</sup>.", "It is 175 × age^(−0.203)."),
        (
            "",
            "Give <input value=7> mg <select><option>daily<option selected>weekly</select>.",
            "Give 7 mg weekly.",
        ),
        ("", "<input type=radio>Yes <input type=radio checked>No.", "☐ Yes ☒ No."),
    ],
)
def test_a_page_reads_as_a_browser_shows_it(css, body, expected):
    assert outline_of("a.html", page(f"<p>{body}</p>", css)) == [expected]


def test_a_hidden_block_is_read_only_if_a_click_opens_it():
    body = """<p>Check the blood count before each course of treatment is started.</p>
    <p style="display:none">Give 9 mg.</p>
    <a href="#more">More</a><div id="more" hidden>Give 2 mg.</div>"""
    assert outline_of("a.html", page(body))[1:] == ["More", "Give 2 mg."]


@pytest.mark.parametrize(
    "table",
    [
        "<table><tr><th>Drug<th>Day<th>Dose<font><tr><td>Alpha<td>3<td>20 mg</tr></font></table>",
        """<div role=grid><div role=rowgroup><p role=row><b role=columnheader>Drug</b><b
        role=columnheader>Day</b><b role=columnheader>Dose</b></p><p role=row><i
        role=gridcell>Alpha</i><i role=gridcell>3</i><i role=gridcell>20 mg</i></p></div></div>""",
    ],
)
def test_tables_however_they_are_marked_up(table):
    assert outline_of("a.html", page(table)) == ["Drug: Alpha | Day: 3 | Dose: 20 mg"]


def test_a_tab_labels_its_own_panel_and_nothing_after_it():
    body = """<ul class="nav-tabs"><li><a href="#o">Oral</a><li><a href="#v">By vein</a></ul>
    <div id=o>Give 8 mg.</div><div id=v class=tab-pane hidden>Give 2 mg.</div><p>Review.</p>"""
    blocks = content_of("a.html", page(body)).blocks
    assert [(b.caption, b.text) for b in blocks] == [
        ("Oral", "Give 8 mg."),
        ("By vein", "Give 2 mg."),
        ("", "Review."),
    ]


def test_banners_and_lists_of_links_are_furniture_but_a_box_of_advice_is_not():
    body = """<div id=CookieNotice>Accept all</div><aside><a href=/a>Asthma</a></aside>
    <main><p>Offer rest and ice to everyone.</p><aside>Avoid in pregnancy.</aside></main>"""
    assert outline_of("a.html", page(body)) == [
        "~ Accept all",
        "~ Asthma",
        "Offer rest and ice to everyone.",
        "Avoid in pregnancy.",
    ]


def test_markdown_past_the_nesting_limit_is_refused():
    assert outline_of("a.md", "> " * 120 + "Give 5 mg.") == ["Give 5 mg."]
    with pytest.raises(ReadError, match="over 250 levels"):
        content_of("a.md", "Rest.\n\n" + "> " * 300 + "Give 5 mg.")


def word_file(*body, change=None):
    document = docx.Document()
    if change:
        change(document)
    for xml in body:
        document.element.body.insert(
            -1, parse_xml(xml.replace(">", f" {nsdecls('w', 'm', 'r')}>", 1))
        )
    out = io.BytesIO()
    document.save(out)
    return out.getvalue()


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def term(tag, text):
    return f"<m:{tag}><m:r><m:t>{text}</m:t></m:r></m:{tag}>"


def field(inner):
    return f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{inner}</w:ffData></w:fldChar></w:r>'


ENTRIES = '<w:listEntry w:val="IV"/><w:listEntry w:val="IM"/>'


@pytest.mark.parametrize(
    ("inner", "expected"),
    [
        (field(f'<w:ddList><w:result w:val="1"/>{ENTRIES}</w:ddList>'), "IM"),
        (field(f"<w:ddList>{ENTRIES}</w:ddList>"), "IV"),
        (field('<w:checkBox><w:default w:val="1"/></w:checkBox>'), "☒"),
        (field('<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>'), "☐"),
        (run("10") + run("6", '<w:position w:val="8"/>'), "10⁶"),
        (run("9", '<w:color w:val="FFFFFF"/>') + run("5 mg"), "5 mg"),
        ('<w:r><w:sym w:font="Wingdings 2" w:char="F050"/></w:r>', "✓"),
        (run("2") + f"<m:oMath><m:f>{term('num', 1)}{term('den', 2)}</m:f></m:oMath>", "2 1/2"),
        (f"<m:oMath><m:f>{term('num', 'a+b')}{term('den', '2c')}</m:f></m:oMath>", "(a+b)/(2c)"),
        (f"<m:oMath><m:rad>{term('deg', 3)}{term('e', 'RR')}</m:rad></m:oMath>", "∛(RR)"),
        (f"<m:oMath><m:sSup>{term('e', 'kg')}{term('sup', 0.75)}</m:sSup></m:oMath>", "kg^0.75"),
        (
            f'<m:oMath><m:d><m:dPr><m:begChr m:val="["/><m:endChr m:val="]"/></m:dPr>'
            f"{term('e', 'Na-K')}</m:d></m:oMath>",
            "[Na-K]",
        ),
    ],
)
def test_word_fields_signs_and_equations(inner, expected):
    data = word_file(f"<w:p>{run('It is ')}{inner}{run(' here.')}</w:p>")
    assert outline_of("a.docx", data) == [f"It is {expected} here."]


@pytest.mark.parametrize(
    ("kind", "blob"),
    [
        ("text/html", b"<p>Give <s>9</s>3 mg.</p>"),
        ("text/plain", b"Give 3 mg."),
        ("application/zip", word_file(f"<w:p>{run('Give 3 mg.')}</w:p>")),
    ],
    ids=["html", "text", "docx"],
)
def test_an_embedded_document_is_read_in_its_place(kind, blob):
    def embed(document):
        part = Part(PackURI("/word/chunk.dat"), kind, blob, document.part.package)
        document.part.rels.add_relationship("urn:x/aFChunk", part, "rId99")

    body = '<w:altChunk r:id="rId99"></w:altChunk>', f"<w:p>{run('Review.')}</w:p>"
    assert outline_of("a.docx", word_file(*body, change=embed)) == ["Give 3 mg.", "Review."]


def rezipped(data, change):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(out, "w") as copy:
        for name in source.namelist():
            copy.writestr(name, change(source.read(name)))
    return out.getvalue()


def test_a_strict_word_file():
    usual = rb"http://schemas.openxmlformats.org/(wordprocessingml|officeDocument)/2006/"
    data = word_file(f"<w:p>{run('Give 3 mg.')}</w:p>")
    strict = rezipped(data, lambda xml: re.sub(usual, rb"http://purl.oclc.org/ooxml/\1/", xml))
    assert outline_of("a.docx", strict) == ["Give 3 mg."]


def test_a_nested_table_stays_in_its_cell():
    def add_tables(document):
        outer = document.add_table(2, 2)
        inner = outer.cell(1, 1).add_table(2, 2)
        filled = {outer: ["Drug", "Dose", "Alpha"], inner: ["Age", "Give", "2", "5"]}
        for table, texts in filled.items():
            for cell, text in zip(table._cells, texts, strict=False):
                cell.text = text

    assert rows_of("a.docx", word_file(change=add_tables)) == [
        ("", "Drug: Alpha | Dose: Age: 2, Give: 5")
    ]


def workbook(value, number_format="General"):
    book = openpyxl.Workbook()
    book.active.append(["Item", "Value"])
    book.active.append(["a", value])
    book.active["B2"].number_format = number_format
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (1.375, '# ?/8" mL"', "1 3/8 mL"),
        (0.5, "?/4", "2/4"),
        (2, '# ?/?" tablets"', "2 tablets"),
        (1500, '[>=1000]0.0," g";0" mg"', "1.5 g"),
        (250, '[>=1000]0.0," g";0" mg"', "250 mg"),
        (timedelta(hours=36), '[h]" hours"', "36 hours"),
        (timedelta(minutes=150), "[h]:mm", "2:30"),
        ("5-10", '@" mg"', "5-10 mg"),
    ],
)
def test_number_formats_keep_their_units(value, number_format, expected):
    assert outline_of("a.xlsx", workbook(value, number_format)) == [f"Item: a | Value: {expected}"]


def test_a_link_over_a_range_adds_no_cells():
    link = b'</sheetData><hyperlinks><hyperlink ref="E1:XFD1048576" location="A1"/></hyperlinks>'
    data = rezipped(workbook(5), lambda xml: xml.replace(b"</sheetData>", link))
    assert outline_of("a.xlsx", data) == ["Item: a | Value: 5"]


def test_a_csv_past_the_cell_limit_is_refused_before_it_is_parsed(monkeypatch):
    for module in (cells, delimited):
        monkeypatch.setattr(module, "MAX_CELLS", 10)
    with pytest.raises(ReadError, match="more than 10 cells"):
        content_of("a.csv", "a,b\n" * 6 + '"never closed')
    assert len(rows_of("a.csv", 'Drug,Use\na,"' + "x," * 20 + '"')) == 1


@pytest.mark.parametrize(
    ("broken", "word"),
    [("amlo-\ndipine", "amlodipine"), ("treat-\nment", "treatment"), ("long-\nterm", "long-term")],
)
def test_a_word_broken_at_the_end_of_a_line(broken, word):
    assert outline_of("a.txt", f"Review the {broken} dose.") == [f"Review the {word} dose."]


def test_a_year_that_a_spreadsheet_wrote_as_a_decimal():
    assert content_of("a.jsonl", '{"id": "a", "text": "Rest.", "year": 2021.0}').year == 2021


def test_an_assumed_encoding_is_told_at_ingest_and_where_it_matters(tmp_path):
    file = tmp_path / "thyroid.txt"
    file.write_bytes("The dose of liothyronine is 5 µg.\n\nCheck the pulse.".encode("cp1252"))
    with Library.open(tmp_path / "library") as library, Agent(library) as agent:
        (warning,) = library.ingest(file).warnings
        assert warning.startswith("thyroid.txt: The encoding was assumed")
        assert "UTF-8" in " ".join(agent.ask("What is the dose of liothyronine?").warnings)
        assert library.search("pulse", 1)[0].warnings == []


@pytest.mark.slow
def test_a_reader_that_takes_too_much_memory_fails_its_file_alone(tmp_path):
    (tmp_path / "large.csv").write_text("a1,b2,c3,d4\n" * 1_000_000)
    (tmp_path / "small.txt").write_text("Give 5 mg.")
    with Library.open(tmp_path / "library", settings=LibrarySettings(read_memory=200)) as library:
        report = library.ingest(tmp_path)
    assert report.added == ["small.txt"]
    assert "more than 200 MB of memory" in report.failed[0].reason


def test_without_libreoffice_its_formats_say_how_to_get_it(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    with pytest.raises(ReadError, match=r"needs LibreOffice.*libreoffice\.org"):
        content_of("a.rtf", r"{\rtf1 Give 5 mg.}")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_formats_have_pages_and_keep_their_originals(tmp_path, location):
    folder = tmp_path / "files"
    folder.mkdir()
    (folder / "a.rtf").write_text(r"{\rtf1 The dose of colchicine is {\strike 9}2 mg.\par}")
    (folder / "junk.doc").write_bytes(bytes(range(32)) * 20)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--convert-to", "doc", "a.rtf"], cwd=folder, check=True)
    with Library.open(location) as library:
        report = library.ingest(folder)
        assert (report.added, [f.document for f in report.failed]) == (
            ["a.doc", "a.rtf"],
            ["junk.doc"],
        )
        library.correct("a.doc", title="Gout")
        for name in report.added:
            assert library.page(name, 1).text == "The dose of colchicine is 2 mg."
            assert library.original(name) == (folder / name).read_bytes()
            assert Image.open(io.BytesIO(library.page_image(name, 1, width=300))).width == 300
