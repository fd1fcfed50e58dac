import numpy as np
import pypdfium2 as pdfium
import pytest
from PIL import Image, ImageFilter
from reportlab.lib.utils import ImageReader

from guidegraph.kg.reading.pdf.pictures import picture_blocks
from support.pictures import Sketch, notice, pdf_of

NOTICE = "Give 500 mg twice daily with food"
CAPTION = (0.1, 0.05, 0.5, 0.07)


def blocks_of(paint, text_boxes=(CAPTION,), rotation=0):
    with pdfium.PdfDocument(pdf_of(paint)) as document:
        document[0].set_rotation(rotation)
        return picture_blocks(document[0], 7, text_boxes)


def whole(canvas):
    canvas.drawImage(ImageReader(notice()), 100, 400, 320, 80)


def in_tiles(canvas):
    for row in range(8):
        for half in range(2):
            tile = notice().crop((320 * half, 20 * row, 320 * half + 320, 20 * row + 20))
            canvas.drawImage(ImageReader(tile), 100 + 160 * half, 470 - 10 * row, 160, 10)


def in_nested_forms(canvas):
    canvas.beginForm("inner")
    canvas.drawImage(ImageReader(notice()), 0, 0, 160, 40)
    canvas.endForm()
    canvas.beginForm("outer")
    canvas.scale(2, 2)
    canvas.doForm("inner")
    canvas.endForm()
    canvas.translate(100, 400)
    canvas.doForm("outer")


@pytest.mark.parametrize("paint", [whole, in_tiles, in_nested_forms])
def test_a_picture_of_text_is_read_and_placed(paint):
    (block,) = blocks_of(paint)
    assert (block.kind, block.text, block.page, block.ocr) == ("figure_text", f"{NOTICE}.", 7, True)
    assert block.spans[0][2:] == pytest.approx((7, 0.2, 0.438, 0.248, 0.458), abs=0.01)


def test_boxes_follow_the_rotation_of_the_page():
    (block,) = blocks_of(whole, rotation=90)
    assert block.text == f"{NOTICE}."
    assert block.spans[0][3:] == pytest.approx((0.542, 0.2, 0.562, 0.248), abs=0.01)


def test_text_drawn_as_outlines_is_read():
    import cv2

    def paint(canvas):
        sketch = Sketch(2400, 200)
        sketch.text(20, 20, NOTICE, size=120)
        ink = (np.asarray(sketch.image.convert("L")) < 128).astype(np.uint8)
        path = canvas.beginPath()
        for contour in cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
            first, *rest = (contour[:, 0] * (0.15, -0.15) + (100, 400)).tolist()
            path.moveTo(*first)
            for point in rest:
                path.lineTo(*point)
        canvas.drawPath(path, stroke=0, fill=1)

    assert [block.text for block in blocks_of(paint)] == [f"{NOTICE}."]


def test_a_scan_is_read_only_where_it_has_no_text_layer():
    sketch = Sketch(1200, 1600)
    heading = sketch.text(100, 300, "Starting treatment", size=40, bold=True)
    body = sketch.text(100, 380, f"{NOTICE}, and review after four weeks.")

    def paint(canvas):
        canvas.drawImage(ImageReader(sketch.image), 0, 0, 600, 800)

    assert [block.kind for block in blocks_of(paint, [])] == ["heading", "paragraph"]
    assert [block.text[:11] for block in blocks_of(paint, [heading])] == ["Give 500 mg"]
    assert blocks_of(paint, [heading, body]) == []


def test_logos_photographs_and_blank_pages_yield_nothing():
    noise = np.random.default_rng(0).integers(0, 256, (60, 80, 3), dtype=np.uint8)
    photograph = Image.fromarray(noise).resize((800, 600)).filter(ImageFilter.GaussianBlur(3))

    def paint(canvas):
        canvas.drawImage(ImageReader(notice("Northern Health Trust")), 100, 600, 200, 50)
        canvas.drawImage(ImageReader(photograph), 100, 200, 400, 300)

    assert blocks_of(paint) == []
    assert blocks_of(lambda canvas: None, []) == []


def test_a_graph_gives_its_legend_but_not_the_numbers_on_its_axes():
    sketch = Sketch(900, 620)
    sketch.draw.line([(120, 30), (120, 520), (860, 520)], "black", 3)
    for step in range(5):
        sketch.text(100, 500 - 110 * step, str(10 * step + 10), anchor="rm")
        sketch.text(160 + 160 * step, 530, str(40 + 10 * step), anchor="ma")
    sketch.text(200, 50, "Never smoked\nFormer smokers\nCurrent smokers\nNot recorded")
    sketch.text(480, 575, "Age in years", anchor="ma")
    blocks = blocks_of(lambda c: c.drawImage(ImageReader(sketch.image), 60, 300, 450, 310))
    assert " ".join(block.text for block in blocks) == (
        "Never smoked; Former smokers; Current smokers; Not recorded. Age in years."
    )


def test_the_rows_of_a_pictured_table_carry_the_pictures_title():
    sketch = Sketch(640, 340)
    sketch.text(20, 20, "Dose checklist", size=44, bold=True)
    sketch.table([["Medicine", "Dose"], ["Ramipril", "5 mg"], ["Losartan", "50 mg"]], top=100)
    sketch.text(20, 290, "Check each dose before it is given to anyone.")
    blocks = blocks_of(lambda c: c.drawImage(ImageReader(sketch.image), 60, 300, 320, 170))
    rows = [(block.caption, block.text) for block in blocks if block.kind == "table_row"]
    assert rows[0] == ("Dose checklist", "Medicine: Ramipril | Dose: 5 mg")
    assert "heading" not in {block.kind for block in blocks}
