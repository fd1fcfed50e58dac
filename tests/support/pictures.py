"""Pictures of text, charts and tables, and PDFs that hold them."""

import io
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import reportlab
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from reportlab.pdfgen.canvas import Canvas

SAMPLES = Path(__file__).parents[2] / "examples" / "guidelines"
FONTS = Path(reportlab.__file__).parent / "fonts"


class Sketch:
    def __init__(self, width: int, height: int, paper: str = "white") -> None:
        self.image = Image.new("RGB", (width, height), paper)
        self.draw = ImageDraw.Draw(self.image)

    def text(self, x, y, text, *, size=26, bold=False, anchor="la", ink="black"):
        """Returns where it was drawn, in fractions of the picture."""
        font = ImageFont.truetype(FONTS / ("VeraBd.ttf" if bold else "Vera.ttf"), size)
        style = {"font": font, "anchor": anchor, "spacing": 10}
        self.draw.text((x, y), text, ink, **style)
        return tuple(np.divide(self.draw.textbbox((x, y), text, **style), self.image.size * 2))

    def box(self, x, y, text):
        self.draw.rounded_rectangle((x - 150, y - 50, x + 150, y + 50), 10, "white", "black", 3)
        self.text(x, y, text, anchor="mm")

    def diamond(self, x, y, text):
        corners = [(x - 190, y), (x, y - 75), (x + 190, y), (x, y + 75)]
        self.draw.polygon(corners, "white", "black", 3)
        self.text(x, y, text, anchor="mm")

    def arrow(self, *points):
        self.draw.line(points, "black", 3)
        (from_x, from_y), (x, y) = points[-2:]
        back = math.atan2(from_y - y, from_x - x)
        barbs = [(x + 20 * math.cos(back + t), y + 20 * math.sin(back + t)) for t in (-0.45, 0.45)]
        self.draw.polygon([(x, y), *barbs], "black")

    def table(self, rows, *, top=20, ruled=True, bold_header=True, width=280):
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                x, y = 20 + width * column, top + 56 * row
                if ruled:
                    self.draw.rectangle((x, y, x + width + 1, y + 57), None, "black", 2)
                self.text(x + 12, y + 12, cell, bold=bold_header and row == 0)


def notice(text: str = "Give 500 mg twice daily with food") -> Image.Image:
    sketch = Sketch(640, 160)
    sketch.text(40, 60, text)
    return sketch.image


def worn(image: Image.Image, degrees: float) -> Image.Image:
    """As a cheap scanner would deliver it: grey, askew, soft and noisy."""
    turned = image.convert("L").rotate(degrees, Image.Resampling.BICUBIC, True, fillcolor=255)
    levels = 0.9 * np.asarray(turned.filter(ImageFilter.GaussianBlur(0.5))) + 10
    noise = np.random.default_rng(0).normal(0, 5, levels.shape)
    return Image.fromarray((levels + noise).clip(0, 255).astype(np.uint8))


def saved(image: Image.Image, kind: str = "PNG", **options) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def pdf_of(paint: Callable[[Canvas], object], size=(600, 800)) -> bytes:
    file = io.BytesIO()
    canvas = Canvas(file, pagesize=size)
    paint(canvas)
    canvas.showPage()
    canvas.save()
    return file.getvalue()
