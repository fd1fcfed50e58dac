"""Small PDFs, drawn to order. Places are in points from the top left of an A4 page."""

import io
from collections.abc import Sequence

from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.utils import simpleSplit
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

from guidegraph.kg.reading.content import Block, Content
from guidegraph.kg.reading.pdf.reader import read_pdf

WIDTH, HEIGHT = 595, 842
PLAIN, BOLD, ITALIC = "Helvetica", "Helvetica-Bold", "Helvetica-Oblique"
PROSE = (
    "The clinic reviews each person at regular visits and records what has changed since the "
    "last one, so that the whole team can see how the plan is working and whether it should "
    "be altered before the next appointment is made."
)


class Pdf:
    def __init__(self, encrypt: StandardEncryption | None = None) -> None:
        self._file = io.BytesIO()
        self.canvas = Canvas(self._file, (WIDTH, HEIGHT), encrypt=encrypt, invariant=True)

    def text(self, x: float, y: float, text: str, size: float = 10, font: str = PLAIN) -> float:
        """Returns where the text ends."""
        self.canvas.setFont(font, size)
        self.canvas.drawString(x, HEIGHT - y, text)
        return x + stringWidth(text, font, size)

    def scripted(self, x: float, y: float, *parts: str) -> float:
        """A part that starts with ^ is raised, and one that starts with _ is lowered."""
        for part in parts:
            if shift := {"^": -4, "_": 2}.get(part[0]):
                x = self.text(x, y + shift, part[1:], 6.5)
            else:
                x = self.text(x, y, part)
        return x

    def paragraph(self, x: float, y: float, text: str = PROSE, width: float = 470) -> float:
        """Returns where the next one may start."""
        for line in simpleSplit(text, PLAIN, 10, width):
            self.text(x, y, line)
            y += 12
        return y + 12

    def rule(self, left: float, top: float, right: float, bottom: float | None = None) -> None:
        self.canvas.line(left, HEIGHT - top, right, HEIGHT - (top if bottom is None else bottom))

    def row(self, xs: Sequence[float], y: float, cells: Sequence[str], font: str = PLAIN) -> None:
        for x, cell in zip(xs, cells, strict=False):
            for index, line in enumerate(cell.split("\n")):
                if "~" in line:
                    self.scripted(x, y + 12 * index, *filter(None, line.split("~")))
                else:
                    self.text(x, y + 12 * index, line, font=font)

    def table(
        self,
        edges: Sequence[float],
        y: float,
        rows: Sequence[Sequence[str]],
        ruling: str = "grid",
        header: bool = True,
    ) -> float:
        """`ruling` is grid, rows, ends or none. A cell's parts, as for `scripted`, part at ~."""
        top = y
        for index, cells in enumerate(rows):
            if ruling in ("grid", "rows") or (ruling == "ends" and index <= header):
                self.rule(edges[0], y, edges[-1])
            font = BOLD if header and index == 0 else PLAIN
            self.row([x + 4 for x in edges], y + 13, cells, font)
            y += 7 + 12 * max(cell.count("\n") + 1 for cell in cells)
        if ruling != "none":
            self.rule(edges[0], y, edges[-1])
        for x in edges if ruling == "grid" else ():
            self.rule(x, top, x, y)
        return y

    def next_page(self) -> None:
        self.canvas.showPage()

    def data(self) -> bytes:
        self.canvas.save()
        return self._file.getvalue()

    def read(self) -> Content:
        return read(self.data())


def read(data: bytes) -> Content:
    return read_pdf(data, lambda done, total: None)


def of_kind(content: Content, kind: str) -> list[Block]:
    return [block for block in content.blocks if block.kind == kind]


def texts(content: Content, kind: str = "paragraph") -> list[str]:
    return [block.text for block in of_kind(content, kind)]
