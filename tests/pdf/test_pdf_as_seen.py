"""PDFs whose stored text is not what their pages show."""

from pathlib import Path

import pypdfium2 as pdfium
import pytest
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfdoc, pdfmetrics, ttfonts

from guidegraph import Agent, Library
from guidegraph.kg.metadata.detection import describe
from guidegraph.kg.reading.cutting import cut_passages
from support.formats import content_of
from support.pdfs import BOLD, HEIGHT, PROSE, WIDTH, Pdf, texts

SHOWN = "Give 4 mg once a week."
UNSEEN = "Give 90 mg every day."


def box(pdf, left, top, width, height, grey, stroke=0):
    pdf.canvas.setFillGray(grey)
    pdf.canvas.rect(left, HEIGHT - top - height, width, height, stroke=stroke, fill=1)
    pdf.canvas.setFillGray(0)


def annotate(pdf, kind, left, right, y, **entries):
    fields = {"Type": "/Annot", "Subtype": f"/{kind}", **entries}
    fields["Rect"] = pdfdoc.PDFArray([left, HEIGHT - y - 3, right, HEIGHT - y + 9])
    pdf.canvas._addAnnotation(pdfdoc.PDFDictionary(fields))


def white(pdf):
    pdf.canvas.setFillGray(1)


def transparent(pdf):
    pdf.canvas.setFillAlpha(0)


def unpainted(pdf):
    pdf.canvas.addLiteral("3 Tr")


def black_on_black(pdf):
    box(pdf, 50, 115, 200, 25, 0)


def clipped(pdf):
    pdf.canvas.addLiteral("0 0 50 50 re W n")


@pytest.mark.parametrize("hide", [white, transparent, unpainted, black_on_black, clipped])
def test_text_that_does_not_show_is_not_read(hide):
    pdf = Pdf()
    pdf.text(60, 100, SHOWN)
    hide(pdf)
    pdf.text(60, 130, UNSEEN)
    assert texts(pdf.read()) == [SHOWN]


def test_white_text_on_a_dark_band_and_text_under_a_tint_are_read():
    pdf = Pdf()
    pdf.text(60, 160, UNSEEN)
    box(pdf, 50, 85, 200, 25, 0.1)
    white(pdf)
    pdf.text(60, 100, SHOWN)
    pdf.canvas.setFillColorRGB(1, 1, 0, alpha=0.4)
    pdf.canvas.rect(50, HEIGHT - 165, 200, 20, stroke=0, fill=1)
    assert texts(pdf.read()) == [SHOWN, UNSEEN]


def test_text_in_a_layer_that_is_off():
    pdf = Pdf()
    pdf.text(60, 100, SHOWN)
    layer = pdf.canvas._doc.Reference(pdfdoc.PDFDictionary({"Type": "/OCG"}))
    layers = pdfdoc.PDFArray([layer])
    catalog = pdf.canvas._doc.Catalog
    catalog.__NoDefault__ = [*catalog.__NoDefault__, "OCProperties"]
    off = pdfdoc.PDFDictionary({"OFF": layers})
    catalog.OCProperties = pdfdoc.PDFDictionary({"OCGs": layers, "D": off})
    pdf.canvas.addLiteral("/OC /Old BDC")
    pdf.text(60, 130, UNSEEN)
    pdf.canvas.addLiteral("EMC")
    pdf.next_page()
    resources = pdfdoc.PDFResourceDictionary()
    resources.basicFonts()
    resources.Properties = {"Old": layer}
    pdf.canvas._doc.Pages.pages[0].Resources = resources
    assert texts(pdf.read()) == [SHOWN]


def test_a_correction_over_a_patch_replaces_what_is_under_it():
    pdf = Pdf()
    pdf.text(60, 100, UNSEEN)
    box(pdf, 82, 89, 120, 15, 1)
    pdf.text(83.5, 100, SHOWN.removeprefix("Give "))
    assert texts(pdf.read()) == [SHOWN]


@pytest.mark.parametrize("as_annotation", [False, True])
def test_struck_words_go_and_their_line_stays_whole(as_annotation):
    pdf = Pdf()
    start = pdf.text(60, 100, "Give ")
    end = pdf.text(start, 100, "not less than 90")
    pdf.text(end, 100, "4 mg once a week.")
    if as_annotation:
        corners = [x for y in (91, 103) for x in (start, HEIGHT - y, end, HEIGHT - y)]
        annotate(pdf, "StrikeOut", start, end, 100, QuadPoints=pdfdoc.PDFArray(corners))
    else:
        pdf.rule(start, 97, end)
    assert texts(pdf.read()) == [SHOWN]


def test_an_underline_or_a_long_rule_strikes_nothing():
    pdf = Pdf()
    pdf.rule(60, 101.5, pdf.text(60, 100, SHOWN))
    pdf.text(160, 140, UNSEEN)
    pdf.rule(60, 137, 500)
    assert texts(pdf.read()) == [SHOWN, UNSEEN]


@pytest.mark.parametrize("kind", ["text", "choice", "note"])
def test_what_is_filled_in_or_typed_on_stands_in_its_sentence(kind):
    pdf = Pdf()
    pdf.text(60, 100, "Give 4 mg")
    pdf.text(200, 100, "a week.")
    form, place = pdf.canvas.acroForm, {"x": 110, "y": HEIGHT - 105, "width": 85, "height": 16}
    if kind == "text":
        form.textfield(value="once", fontSize=10, **place)
    elif kind == "choice":
        form.choice(value="once", options=["twice", "once"], fontSize=10, **place)
    else:
        annotate(pdf, "FreeText", 110, 195, 100, Contents=pdfdoc.PDFString("once"))
    assert texts(pdf.read()) == [SHOWN]


def test_check_boxes():
    pdf = Pdf()
    pdf.text(60, 100, "Safe in pregnancy:")
    for x, label in ((150, "Yes"), (190, "No.")):
        pdf.canvas.acroForm.checkbox(x=x, y=HEIGHT - 103, size=12, checked=label == "No.")
        pdf.text(x + 16, 100, label)
    assert texts(pdf.read()) == ["Safe in pregnancy: [_] Yes [x] No."]


def scan_with_layer(layer):
    printed = Pdf()
    printed.text(60, 100, "Give 2.5 mg of bisoprolol each morning.", 12)
    pdf = Pdf()
    picture = pdfium.PdfDocument(printed.data())[0].render(scale=2.5).to_pil()
    pdf.canvas.drawImage(ImageReader(picture), 0, 0, WIDTH, HEIGHT)
    unpainted(pdf)
    pdf.text(60, 100, layer, 12)
    return pdf.read()


@pytest.mark.parametrize("dose", ["2.5", "25", "2.6"])
def test_a_scan_is_read_as_its_picture_whatever_its_text_layer_says(dose):
    (block,) = scan_with_layer(f"Give {dose} mg of bisoprolol each morning.").blocks
    assert (block.text, block.ocr) == ("Give 2.5 mg of bisoprolol each morning.", True)


def test_a_stamp_is_kept_out_of_the_text_and_told_with_the_answer(tmp_path):
    pdf = Pdf()
    pdf.text(60, 100, "The dose of methotrexate is 10 mg once a week.")
    pdf.canvas.translate(100, HEIGHT - 120)
    pdf.canvas.rotate(25)
    pdf.text(0, HEIGHT, "WITHDRAWN", 14)
    (tmp_path / "a.pdf").write_bytes(pdf.data())
    with Library.open(tmp_path / "library") as library, Agent(library) as agent:
        assert library.ingest(tmp_path / "a.pdf").warnings == ["a.pdf: It is stamped WITHDRAWN."]
        answer = agent.ask("What is the dose of methotrexate?")
    assert answer.citations[0].quote == "The dose of methotrexate is 10 mg once a week."
    assert any("stamped WITHDRAWN" in warning for warning in answer.warnings)


def test_a_stacked_fraction_never_joins_the_number_before_it():
    pdf = Pdf()
    x = pdf.text(60, 100, "Give 1") + 1
    pdf.text(x, 95.5, "1", 7)
    end = pdf.text(x, 104, "2", 7)
    pdf.rule(x, 97, end)
    pdf.text(end + 3, 100, "tablets daily.")
    assert texts(pdf.read()) == ["Give 1 1/2 tablets daily."]


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["It is weight/height", "^2", "."], "It is weight/height²."),
        (["Use kg ÷ (length in m)", "^3", "."], "Use kg ÷ (length in m)³."),
        (["Offer a statin (if tolerated)", "^2", "."], "Offer a statin (if tolerated)."),
        (["Aim for >_50% less."], "Aim for ≥50% less."),
    ],
)
def test_powers_and_typed_signs(parts, expected):
    pdf = Pdf()
    pdf.scripted(60, 100, *parts)
    assert texts(pdf.read()) == [expected]


def test_line_numbers_and_a_typed_rule_between_columns_are_not_text():
    pdf = Pdf()
    end = pdf.paragraph(60, 100, PROSE, 220)
    for number, y in enumerate(range(100, int(end) - 12, 12), 41):
        pdf.text(35, y, str(number))
    assert texts(pdf.read()) == [PROSE]
    pdf = Pdf()
    for x in (60, 300):
        pdf.paragraph(x, 100, PROSE, 225)
    for y in range(92, 160, 4):
        pdf.text(290, y, ".")
    assert texts(pdf.read()) == [PROSE, PROSE]


@pytest.mark.parametrize("ruling", ["grid", "rows"])
def test_a_header_left_at_the_foot_of_a_page_names_the_next_pages_rows(ruling):
    pdf, edges = Pdf(), [60, 200, 340, 480]
    pdf.paragraph(60, 100)
    pdf.table(edges, 700, [["Drug", "Start", "Most"]], ruling)
    pdf.next_page()
    rows = [["Alpha", "2 mg", "8 mg"], ["Beta", "5 mg", "20 mg"], ["Gamma", "1 mg", "3 mg"]]
    pdf.table(edges, 100, rows, ruling, header=False)
    assert texts(pdf.read(), "table_row")[0] == "Drug: Alpha | Start: 2 mg | Most: 8 mg"


def test_numbers_set_to_the_right_of_their_headers():
    pdf = Pdf()
    pdf.row([60, 135], 100, ["Age years", "Daily dose in mg"], BOLD)
    for index, row in enumerate([("12", "200"), ("14", "300"), ("16", "400")], 1):
        pdf.row([120, 205], 100 + 13 * index, row)
    assert texts(pdf.read(), "table_row")[1] == "Age years: 14 | Daily dose in mg: 300"


def test_weights_across_the_top_are_a_header():
    pdf = Pdf()
    rows = [["Weight", "< 6 kg", "6 - 10 kg"], ["Volume", "200 mL", "450 mL"]]
    pdf.table([60, 200, 340, 480], 100, rows, header=False)
    assert texts(pdf.read(), "table_row") == ["Weight: Volume | < 6 kg: 200 mL | 6 - 10 kg: 450 mL"]


def test_a_table_printed_as_one_column_gets_its_headers_back():
    pdf, advice = (
        Pdf(),
        "The level of this medicine rises, and it should be measured within a week.",
    )
    rows = [[name, "Avoid Use", advice] for name in ("Alpha", "Beta", "Gamma", "Delta")]
    pdf.text(60, 80, "Table 2: Medicines that it affects")
    lines = ["Drug", "Action", "Comment", *(cell for row in rows for cell in row)]
    for index, line in enumerate(lines):
        pdf.text(60, 104 + 12 * index, line)
    assert (
        texts(pdf.read(), "table_row")[2] == f"Drug: Gamma | Action: Avoid Use | Comment: {advice}"
    )


def test_right_to_left_text_is_turned_round_and_flagged():
    font = next(Path("/usr/share/fonts").rglob("DejaVuSans.ttf"), None)
    if font is None:
        pytest.skip("no font with Hebrew letters")
    pdfmetrics.registerFont(ttfonts.TTFont("Hebrew", font))
    pdf = Pdf()
    pdf.text(300, 100, "םויב םרג 25 ןתמ", font="Hebrew")
    content = content_of("a.pdf", pdf.data())
    assert [block.text for block in content.blocks] == ["מתן 25 גרם ביום"]
    assert [(c.text[:13], c.pages) for c in content.caveats] == [("Right-to-left", (1,))]


def test_a_branch_of_a_flowchart_reads_from_its_condition_to_its_action():
    pdf = Pdf()
    steps = {(220, 100): "Is there a fever?", (100, 220): "Give ceftriaxone", (340, 220): "Observe"}
    for (x, y), text in {**steps, (100, 320): "Admit to the ward"}.items():
        box(pdf, x, y, 120, 36, 0.9, stroke=1)
        pdf.text(x + 15, y + 22, text)
    pdf.rule(280, 136, 280, 160)
    pdf.rule(160, 160, 400)
    for x, top, tip, label in ((160, 160, 220, "Yes"), (400, 160, 220, "No"), (160, 256, 320, "")):
        pdf.rule(x, top, x, tip - 9)
        pdf.canvas.addLiteral(f"{x} {HEIGHT - tip} m {x - 4} {HEIGHT - tip + 10} l")
        pdf.canvas.addLiteral(f"{x + 4} {HEIGHT - tip + 10} l f")
        pdf.text(x + 5, 190, label)
    assert texts(pdf.read(), "figure_text") == [
        "Is there a fever? → Yes → Give ceftriaxone → Admit to the ward",
        "Is there a fever? → No → Observe",
    ]


def test_a_lead_in_heads_its_own_list_and_dashes_mark_a_heading():
    pdf = Pdf()
    pdf.text(60, 80, "----------WARNINGS----------")
    y = pdf.paragraph(60, 92)
    for lead_in in ("Do not use it if:", "Before you use it, tell your doctor if you:"):
        pdf.text(60, y, lead_in, font=BOLD)
        pdf.text(60, y + 14, "• you have kidney disease.")
        y += 40
    *_, refusal, caution = cut_passages(pdf.read().blocks)
    assert refusal.heading[-1] == "Do not use it if:"
    assert caution.text.startswith("Before you") and "Do not use it if:" not in caution.heading
    assert texts(pdf_of_dashes().read(), "heading") == ["WARNINGS"]


def pdf_of_dashes():
    pdf = Pdf()
    pdf.text(60, 80, "----------WARNINGS----------")
    pdf.text(60, pdf.paragraph(60, 92), "-" * 40, font=BOLD)
    return pdf


def test_a_monograph_is_named_after_its_product_and_an_open_copyright_gives_no_year():
    pdf = Pdf()
    for index, line in enumerate(["PRODUCT MONOGRAPH", "Pr Alphacor", "(ramipril capsules)"]):
        pdf.text(200, 100 + 60 * index, line, 16, BOLD)
    pdf.text(60, 400, "Copyright © 1998-XXXX Lakeside Pharma.")
    found = describe("a.pdf", pdf.read())
    assert (found.title, found.year) == ("Alphacor (ramipril capsules): product monograph", None)


def test_a_dose_table_keeps_its_weights_whole_and_under_their_own_name():
    pdf = Pdf()
    rows = [
        ["Target dose", "Abacavir", "Lamivudine"],
        ["Forms", "20 mg/ml", "10 mg/ml"],
        ["Weight (kg)", "Swallow whole", "Swallow whole"],
        *([f"{n} - {n}.9", f"{n} ml", f"{n + 1} ml"] for n in (3, 4, 5)),
    ]
    bottom = pdf.table([60, 180, 300, 420], 100, rows)
    pdf.rule(71, 157, 71, bottom)  # as a fill would hide it

    assert texts(pdf.read(), "table_row")[-1] == (
        "Weight (kg): 5 - 5.9 | Abacavir: 5 ml | Lamivudine: 6 ml"
    )


def test_a_boxed_warning_does_not_head_the_rest_of_its_label():
    pdf = Pdf()
    pdf.text(60, 80, "WARNING: BLEEDING", font=BOLD, size=14)
    y = pdf.paragraph(60, 100)
    pdf.text(60, y + 14, "DOSAGE AND ADMINISTRATION", font=BOLD, size=12)
    pdf.paragraph(60, y + 30)

    assert cut_passages(pdf.read().blocks)[-1].heading == ("DOSAGE AND ADMINISTRATION",)
