"""Typesets samples.yaml as the sample library: python examples/make_samples.py [FOLDER]."""

import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import reportlab
import yaml
from PIL import Image, ImageDraw, ImageFont
from reportlab import platypus, rl_config
from reportlab.lib.colors import HexColor, white
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

HERE = Path(__file__).parent
FONTS = Path(reportlab.__file__).parent / "fonts"
PUBLISHER = "guidegraph samples"
WARNING = "Sample, not for clinical use"

MARGIN = 58
WIDTH = A4[0] - 2 * MARGIN
TOP = A4[1] - 66
TITLE_HEIGHT = 62
GUTTER = 24
INK, GREY, RULE, TINT = "#1d2430", "#5b6472", "#b9c0cb", "#f2f4f8"

BODY = ParagraphStyle(
    "body", fontName="Vera", fontSize=9, leading=13.5, spaceAfter=6, textColor=INK
)
LEAD_IN = ParagraphStyle("lead-in", BODY, spaceAfter=3)
ITEM = ParagraphStyle(
    "item", BODY, leftIndent=24, bulletIndent=12, bulletFontName="Vera", spaceAfter=1
)
CELL = ParagraphStyle("cell", BODY, fontSize=8, leading=11)
HEADER = ParagraphStyle("header", CELL, fontName="VeraBd", textColor=white)
CAPTION = ParagraphStyle("caption", BODY, fontName="VeraBd", fontSize=8.5, spaceBefore=8)
NOTE = ParagraphStyle("note", BODY, fontSize=7.5, spaceBefore=3, textColor=GREY)

Entry = dict[str, Any]


class Flowchart(platypus.Flowable):
    """A chart whose words exist only as pixels, as they do in many published guidelines."""

    PIXELS, ROW, BOX_WIDTH, BOX_HEIGHT = 1200, 170, 460, 104

    def __init__(self, chart: Entry, colour: str) -> None:
        super().__init__()
        centres = [(250 + 350 * column, 60 + self.ROW * row) for column, row, _ in chart["boxes"]]
        self.image = Image.new("RGB", (self.PIXELS, centres[-1][1] + 60), "white")
        draw = ImageDraw.Draw(self.image)
        draw.font = ImageFont.truetype(FONTS / "Vera.ttf", 23, layout_engine=ImageFont.Layout.BASIC)
        half_width, half_height = self.BOX_WIDTH // 2, self.BOX_HEIGHT // 2
        for source, target, label in chart["arrows"]:
            (from_x, from_y), (x, y) = centres[source], centres[target]
            tip = y - half_height
            draw.line([(from_x, from_y), (x, from_y), (x, tip - 8)], GREY, 3)
            draw.polygon([(x, tip), (x - 9, tip - 17), (x + 9, tip - 17)], GREY)
            draw.text((x + 14, tip - 62), label, INK, anchor="lm")
        for (x, y), (_, _, text) in zip(centres, chart["boxes"], strict=True):
            box = (x - half_width, y - half_height, x + half_width, y + half_height)
            draw.rounded_rectangle(box, 14, TINT, colour, 3)
            draw.text((x, y), textwrap.fill(text, 34), INK, anchor="mm", align="center", spacing=8)
        self.width, self.height = WIDTH, WIDTH * self.image.height / self.PIXELS

    def draw(self) -> None:
        self.canv.drawImage(ImageReader(self.image), 0, 0, self.width, self.height)


def dose_table(entry: Entry, colour: str) -> platypus.Table:
    header, *rows = entry["rows"]
    cells = [[platypus.Paragraph(escape(text), HEADER) for text in header]]
    cells += [[platypus.Paragraph(escape(text), CELL) for text in row] for row in rows]
    style = [
        ("GRID", (0, 0), (-1, -1), 0.5, HexColor(RULE)),
        ("BACKGROUND", (0, 0), (-1, 0), HexColor(colour)),
        ("ROWBACKGROUNDS", (0, 1), (-1, -1), [white, HexColor(TINT)]),
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ("TOPPADDING", (0, 0), (-1, -1), 4),
        ("BOTTOMPADDING", (0, 0), (-1, -1), 4),
    ]
    return platypus.Table(cells, colWidths=WIDTH / len(header), style=style)


def flowables(entry: Entry, colour: str) -> Iterator[platypus.Flowable]:
    if "heading" in entry:
        style = ParagraphStyle(
            "heading", BODY, fontName="VeraBd", fontSize=12.5, spaceBefore=12, textColor=colour
        )
        yield platypus.Paragraph(escape(entry["heading"]), style)
    elif "table" in entry:
        yield platypus.Paragraph(escape(entry["table"]), CAPTION)
        yield dose_table(entry, colour)
        yield platypus.Paragraph(escape(entry["note"]), NOTE)
    elif "chart" in entry:
        yield platypus.Paragraph(escape(entry["chart"]), CAPTION)
        yield Flowchart(entry, colour)
    else:
        number = rf'<font name="VeraBd" color="{colour}">\g<0></font>'
        text = re.sub(r"^\d+\.\d+", number, escape(entry["text"]))
        yield platypus.Paragraph(text, LEAD_IN if "items" in entry else BODY)
        if "items" in entry:
            yield from (platypus.Paragraph(escape(i), ITEM, bulletText="•") for i in entry["items"])
            yield platypus.Spacer(0, 5)


def story(guideline: Entry) -> Iterator[platypus.Flowable]:
    """Each entry stays on one page, together with the heading above it."""
    yield platypus.NextPageTemplate("later")
    together: list[platypus.Flowable] = []
    for entry in guideline["body"]:
        if entry.get("wide"):
            yield platypus.PageBreak()
        together += flowables(entry, guideline["colour"])
        if "heading" not in entry:
            yield platypus.KeepTogether(together)
            together = []


def frames(columns: int, top: float, bottom: float = MARGIN) -> list[platypus.Frame]:
    width = (WIDTH - GUTTER * (columns - 1)) / columns
    return [
        platypus.Frame(MARGIN + column * (width + GUTTER), bottom, width, top - bottom, 0, 0, 0, 0)
        for column in range(columns)
    ]


def typeset(guideline: Entry, folder: Path) -> None:
    title, colour = guideline["title"], guideline["colour"]

    def decorate(canvas: Canvas, document: platypus.BaseDocTemplate) -> None:
        canvas.setFillColor(colour)
        canvas.rect(0, A4[1] - 12, A4[0], 12, stroke=0, fill=1)
        if document.page == 1:
            canvas.setFont("VeraBd", 20)
            canvas.drawString(MARGIN, TOP - 18, title)
            canvas.setFillColor(GREY)
            canvas.setFont("Vera", 9)
            canvas.drawString(MARGIN, TOP - 38, f"Published {guideline['year']} by {PUBLISHER}")
        canvas.setFillColor(GREY)
        canvas.setFont("Vera", 7.5)
        canvas.drawString(MARGIN, 32, f"© {guideline['year']} {PUBLISHER}")
        canvas.drawRightString(MARGIN + WIDTH, 32, str(document.page))
        canvas.setFillColor("#b3261e")
        canvas.setFont("VeraBd", 8)
        canvas.drawRightString(MARGIN + WIDTH, A4[1] - 36, WARNING)

    columns = guideline.get("columns", 1)
    first = frames(columns, TOP - TITLE_HEIGHT, MARGIN if columns == 1 else 190)
    document = platypus.BaseDocTemplate(
        str(folder / guideline["file"]),
        pagesize=A4,
        title=title,
        author=PUBLISHER,
        subject=WARNING,
        lang="en-GB",
        initialFontName="Vera",
        invariant=True,  # no time stamp, so the same input gives the same bytes
        pageTemplates=[
            platypus.PageTemplate("first", first, onPage=decorate),
            platypus.PageTemplate("later", frames(1, TOP), onPage=decorate),
        ],
    )
    document.build(list(story(guideline)))


def main(folder: Path) -> None:
    rl_config.useA85 = False
    for font in ("Vera", "VeraBd"):
        pdfmetrics.registerFont(TTFont(font, FONTS / f"{font}.ttf"))
    folder.mkdir(parents=True, exist_ok=True)
    for guideline in yaml.safe_load((HERE / "samples.yaml").read_text(encoding="utf-8")):
        typeset(guideline, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else HERE / "guidelines")
