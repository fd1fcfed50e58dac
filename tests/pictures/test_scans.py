import numpy as np
import pytest
from PIL import Image

from guidegraph.kg.errors import ReadError
from guidegraph.kg.reading import images
from guidegraph.kg.reading.images import read_image
from guidegraph.kg.reading.ocr import read_characters
from guidegraph.kg.search.pages.render import page_image
from support.pictures import SAMPLES, Sketch, notice, saved, worn

NOTICE = "Give 500 mg twice daily with food"
DOSES = [
    ["Medicine", "Start", "Maximum"],
    ["Ramipril", "1.25 mg", "10 mg"],
    ["Amlodipine", "5 mg", "10 mg"],
    ["Indapamide", "", "2.5 mg"],
    ["Losartan", "50 mg", "100 mg"],
]


def blocks_of(picture):
    data = picture if isinstance(picture, bytes) else saved(picture)
    return read_image(data, lambda done, total: None).blocks


def texts(picture):
    return [block.text for block in blocks_of(picture)]


def test_a_strip_keeps_its_symbols_and_spaces():
    sketch = Sketch(330, 40)
    sketch.text(5, 4, "ALT ≥ 3 × normal ± 5%")
    characters = read_characters(np.asarray(sketch.image.convert("RGB")))
    read = " ".join("".join(character.text for character in characters).split())
    assert read == "ALT ≥ 3 × normal ± 5%"


def test_a_sideways_scan_in_two_columns_is_read_in_order():
    page = page_image((SAMPLES / "glaucoma.pdf").read_bytes(), "glaucoma.pdf", 1, width=1300)
    blocks = blocks_of(worn(page, 91))
    assert all(block.ocr and block.page == 1 for block in blocks)
    headings = [block for block in blocks if block.kind == "heading"]
    assert [(heading.level, heading.text) for heading in headings] == [
        (1, "Glaucoma: diagnosis and management"),
        (2, "1 Background"),
        (2, "2 Diagnosis"),
        (2, "3 Treatment"),
        (2, "4 Safety"),
        (2, "5 Acute angle closure"),
    ]
    numbers = [block.text[:3] for block in blocks if block.text[1:2] == "."]
    assert numbers == ["2.1", "2.2", "3.1", "3.2", "3.3", "3.4", "4.1", "4.2", "5.1", "5.2"]
    items = [block.text for block in blocks if block.kind == "list_item"]
    assert items[:2] == ["raised intraocular pressure (IOP)", "older age"]
    assert len(items) == 15
    text = " ".join(block.text for block in blocks)
    assert "or an IOP ≥24 mmHg on repeated measurement." in text
    assert "brimonidine if the IOP stays above target." in text


@pytest.mark.parametrize("turns", range(4))
def test_a_word_is_placed_where_the_turned_page_shows_it(turns):
    sketch = Sketch(700, 300)
    sketch.text(40, 40, "Offer the first dose in the evening")
    left, top, right, bottom = sketch.text(420, 220, "latanoprost")
    for _ in range(turns):
        left, top, right, bottom = top, 1 - right, bottom, 1 - left
    *_, block = blocks_of(sketch.image.rotate(90 * turns, expand=True))
    assert block.text == "latanoprost"
    assert block.spans[0][3:] == pytest.approx((left, top, right, bottom), abs=0.04)


def test_line_ends_are_mended_without_changing_words_or_numbers():
    sketch = Sketch(640, 300)
    lines = [
        "People who still need a second treat-",
        "ment should be offered an evidence-",
        "based choice when the score is below",
        "30. Review them after twelve weeks.",
    ]
    sketch.text(30, 60, "\n".join(lines))
    assert texts(sketch.image) == [
        "People who still need a second treatment should be offered an evidence-based choice "
        "when the score is below 30. Review them after twelve weeks."
    ]


def test_an_exponent_does_not_join_its_number():
    sketch = Sketch(800, 140)
    end = sketch.text(30, 50, "Stop if platelets fall below 50 × 10", size=32)[2] * 800
    sketch.text(end + 1, 46, "9", size=21)
    sketch.text(end + 16, 50, "/L", size=32)
    assert texts(sketch.image)[0].endswith("10⁹/L")


@pytest.mark.parametrize("ruled", [True, False])
def test_a_table_gives_rows_with_headers_caption_and_footnote(ruled):
    sketch = Sketch(900, 460)
    sketch.text(20, 20, "Table 2. Daily doses")
    sketch.table([*DOSES[:-1], ["Losartan*", "50 mg", "100 mg"]], top=70, ruled=ruled)
    sketch.text(20, 370, "* Not in pregnancy.", size=22)
    rows = [block for block in blocks_of(worn(sketch.image, 1)) if block.kind == "table_row"]
    assert [row.text for row in rows] == [
        "Medicine: Ramipril | Start: 1.25 mg | Maximum: 10 mg",
        "Medicine: Amlodipine | Start: 5 mg | Maximum: 10 mg",
        "Medicine: Indapamide | Maximum: 2.5 mg",
        "Medicine: Losartan* | Start: 50 mg | Maximum: 100 mg",
    ]
    assert {row.caption for row in rows} == {"Table 2. Daily doses"}
    assert [row.notes for row in rows] == [[], [], [], ["* Not in pregnancy."]]


def test_a_continued_table_takes_neither_a_row_as_header_nor_the_next_tables_caption():
    sketch = Sketch(900, 260)
    sketch.table(DOSES[1:3], bold_header=False)
    sketch.text(20, 160, "Table 3. Doses for children")
    first = blocks_of(sketch.image)[0]
    assert (first.text, first.caption) == ("Ramipril | 1.25 mg | 10 mg", "")


def test_numbers_that_crowd_a_rule_stay_in_their_own_cells():
    sketch = Sketch(620, 220)
    sketch.table([["Weight in kg", "Tablets"], ["", ""], ["", ""]])
    for y, weight, tablets in ((88, "10", "2"), (144, "25", "4")):
        sketch.text(297, y, weight, anchor="ra")
        sketch.text(305, y, tablets)
    assert texts(sketch.image) == ["Weight in kg: 10 | Tablets: 2", "Weight in kg: 25 | Tablets: 4"]


def decision():
    sketch = Sketch(1100, 520)
    sketch.diamond(300, 100, "Any fever?")
    sketch.box(300, 430, "Admit to hospital\nthe same day")
    sketch.box(900, 100, "Treat at home")
    sketch.arrow((300, 175), (300, 380))
    sketch.arrow((490, 100), (750, 100))
    return sketch


@pytest.mark.parametrize("across_the_line", [False, True])
def test_each_branch_of_a_flowchart_keeps_its_condition(across_the_line):
    sketch = decision()
    if across_the_line:
        sketch.draw.rectangle((270, 250, 330, 290), "white")
        sketch.draw.rectangle((590, 80, 650, 120), "white")
    sketch.text(300 if across_the_line else 340, 270, "Yes", anchor="mm")
    sketch.text(620, 100 if across_the_line else 75, "No", anchor="mm")
    block, other = blocks_of(worn(sketch.image, -1))
    assert block.kind == "figure_text"
    assert block.text == "Any fever? → Yes → Admit to hospital the same day."
    assert other.text == "Any fever? → No → Treat at home."
    assert [block.text[span.start : span.end] for span in block.spans[:4]] == [
        "Any",
        "fever?",
        "Yes",
        "Admit",
    ]


def test_a_branch_whose_label_is_not_made_out_says_so():
    sketch = decision()
    sketch.text(340, 270, "Yes", anchor="mm")
    assert "Any fever? → \ufffd → Treat at home." in texts(sketch.image)


def test_arrows_are_followed_upwards_and_leftwards():
    sketch = Sketch(900, 460)
    sketch.box(700, 380, "Take a history")
    sketch.box(700, 80, "Examine the skin")
    sketch.box(200, 80, "Start treatment")
    sketch.arrow((700, 330), (700, 130))
    sketch.arrow((550, 80), (350, 80))
    assert texts(sketch.image) == ["Take a history → Examine the skin → Start treatment."]


def test_crossing_connectors_give_no_links_rather_than_wrong_ones():
    sketch = Sketch(900, 460)
    for x, above, below in ((200, "Mild disease", "Tablets"), (700, "Severe disease", "Cream")):
        sketch.box(x, 80, above)
        sketch.box(x, 380, below)
        sketch.arrow((x, 130), (900 - x, 290), (900 - x, 330))
    assert sorted(texts(sketch.image)) == ["Cream", "Mild disease", "Severe disease", "Tablets"]


def exif_sideways():
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(notice().rotate(90, expand=True), "JPEG", exif=exif, quality=90)


def transparent():
    image = Image.new("RGBA", notice().size, "black")
    image.putalpha(notice().convert("L").point(lambda level: 255 - level))
    return saved(image)


def sixteen_bit():
    return saved(Image.fromarray(np.asarray(notice().convert("L"), np.uint16) * 200 + 9000))


def white_on_black():
    return saved(notice().point(lambda level: 255 - level))


def print_colours():
    return saved(notice().convert("CMYK"), "JPEG", quality=90)


@pytest.mark.parametrize(
    "make", [exif_sideways, transparent, sixteen_bit, white_on_black, print_colours]
)
def test_an_image_is_read_as_a_viewer_shows_it(make):
    (block,) = blocks_of(make())
    assert block.text == NOTICE
    assert block.spans[0].left == pytest.approx(40 / 640, abs=0.02)


def test_each_frame_of_a_tiff_is_a_page():
    later = [Image.new("1", (300, 300), 1), notice("Review after six weeks").convert("L")]
    progress = []
    content = read_image(
        saved(notice(), "TIFF", save_all=True, append_images=later), lambda *p: progress.append(p)
    )
    found = [(block.page, block.spans[0].page, block.text) for block in content.blocks]
    assert found == [(1, 1, NOTICE), (3, 3, "Review after six weeks")]
    assert content.page_labels == ["", "", ""]
    assert progress == [(1, 3), (2, 3), (3, 3)]


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (2, 3000), (500, 500)])
def test_noise_of_any_shape_yields_no_text(size):
    noise = np.random.default_rng(0).integers(0, 256, (*size, 3), dtype=np.uint8)
    assert texts(Image.fromarray(noise)) == []


@pytest.mark.parametrize("data", [b"", b"not an image", saved(notice())[:900]], ids=len)
def test_a_damaged_image_is_refused(data):
    with pytest.raises(ReadError, match="damaged"):
        blocks_of(data)


def test_an_image_past_a_limit_is_refused(monkeypatch):
    with pytest.raises(ReadError, match="150,000,000 pixels"):
        blocks_of(Image.new("1", (12_500, 12_500)))
    monkeypatch.setattr(images, "MAX_PAGES", 2)
    with pytest.raises(ReadError, match="more than 2 pages"):
        blocks_of(saved(notice(), "TIFF", save_all=True, append_images=[notice()] * 2))


def test_contents_and_running_heads_are_furniture():
    sketch = Sketch(900, 700)
    sketch.text(60, 60, "Contents", bold=True)
    chapters = ["Scope", "Diagnosis", "Treatment", "Referral", "Monitoring", "Research"]
    for index, chapter in enumerate(chapters):
        sketch.text(60, 120 + 55 * index, f"{chapter} {'.' * 24} {3 * index + 4}")
    sketch.text(60, 520, NOTICE)
    sketch.text(60, 660, "Skin guideline", size=20)
    sketch.text(760, 660, "Page 2", size=20)
    assert [b.text for b in blocks_of(sketch.image) if b.kind != "furniture"] == [NOTICE]


def test_a_shaded_row_of_sentences_is_not_a_header():
    sketch = Sketch(900, 330)
    advice = "Take one tablet each morning\nwith a full glass of water and\n"
    advice += "then stay upright for an hour"
    rows = [("Tablets", advice, "#d8e4f4"), ("Cream", "Apply at night", "white")]
    for index, (form, text, shade) in enumerate(rows):
        for left, right, cell in ((20, 300, form), (300, 880, text)):
            sketch.draw.rectangle(
                (left, 20 + 140 * index, right, 160 + 140 * index), shade, "black", 2
            )
            sketch.text(left + 15, 35 + 140 * index, cell)
    assert texts(sketch.image)[-1] == "Cream | Apply at night"


def test_an_illegible_line_leaves_a_mark_in_its_paragraph():
    sketch = Sketch(700, 260)
    sketch.text(30, 40, "Give the second dose to everyone\nexcept those with a known allergy")
    sketch.text(30, 110, "after an interval of four weeks.")
    smudge = (20, 76, 520, 106)
    sketch.image.paste(sketch.image.crop(smudge).transpose(Image.Transpose.FLIP_TOP_BOTTOM), smudge)
    assert texts(sketch.image) == [
        "Give the second dose to everyone \ufffd after an interval of four weeks."
    ]


@pytest.mark.parametrize("gap", [44, 60, 120])
def test_a_block_arrow_is_not_read_backwards(gap):
    sketch = Sketch(800, 200)
    sketch.box(170, 100, "Screen")
    sketch.box(470 + gap, 100, "Confirm")
    tail, neck, tip = 324, 320 + gap - 24, 316 + gap
    outline = [
        (tail, 91),
        (neck, 91),
        (neck, 80),
        (tip, 100),
        (neck, 120),
        (neck, 109),
        (tail, 109),
    ]
    sketch.draw.polygon(outline, "grey")
    assert texts(sketch.image)[0] in ("Screen → Confirm.", "Screen — Confirm.")


def test_the_blunt_tail_of_a_hollow_arrow_is_no_arrowhead():
    sketch = Sketch(900, 200)
    sketch.box(170, 100, "Screen")
    sketch.box(700, 100, "Confirm")
    outline = [(334, 88), (520, 88), (520, 76), (545, 100), (520, 124), (520, 112), (334, 112)]
    sketch.draw.polygon(outline, "white", "black", 2)
    assert texts(sketch.image)[0] in ("Screen → Confirm.", "Screen — Confirm.")
