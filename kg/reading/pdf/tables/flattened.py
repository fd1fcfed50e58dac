"""A table that the PDF itself prints as one column, a cell to a line, as some drug labels do."""

from collections import Counter
from itertools import takewhile

from guidegraph.kg.reading.content import table_row
from guidegraph.kg.reading.pdf.captions import is_caption
from guidegraph.kg.reading.pdf.hyphenation import Speller
from guidegraph.kg.reading.pdf.model import Line
from guidegraph.kg.reading.pdf.paragraphs import CAPTION, Paragraph, Part

_LONGEST_HEADER = 30


def restore_tables(parts: list[Part], speller: Speller) -> list[Part]:
    """Only where each row ends in a sentence, and so has become a paragraph of short entries."""
    parts = list(parts)
    for index, part in enumerate(parts):
        if isinstance(part, Paragraph) and part.kind == "paragraph" and is_caption(part, "table"):
            under = takewhile(_goes_on, parts[index + 1 :])
            rows = [row for row in under if isinstance(row, Paragraph) and row.kind == "paragraph"]
            restored = _rows(speller.write(part.lines)[0], rows, speller)
            part.kind = "furniture" if restored else part.kind
            for position in range(index, len(parts)) if restored else ():
                if isinstance(row := parts[position], Paragraph) and row in restored:
                    parts[position] = restored[row]
    return parts


def _goes_on(part: Part) -> bool:
    return part.kind == "furniture" or (part.kind == "paragraph" and not CAPTION.match(part.text))


def _rows(caption: str, paragraphs: list[Paragraph], speller: Speller) -> dict[Paragraph, Part]:
    cells = [_cells(paragraph) for paragraph in paragraphs]
    widths = Counter(len(row) for row in cells[1:] if len(row) > 1)
    width, count = max(widths.items(), key=lambda each: each[1], default=(0, 0))
    if count < max(3, 0.6 * widths.total()) or not 0 <= len(cells[0]) - 2 * width <= 1:
        return {}
    headers = [speller.write(cell)[0] for cell in cells[0][-2 * width : -width]]
    if any(len(header) > _LONGEST_HEADER for header in headers):
        return {}
    restored: dict[Paragraph, Part] = {}
    for paragraph, row in zip(paragraphs, [cells[0][-width:], *cells[1:]], strict=True):
        if len(row) == width:  # which cell another row lacks cannot be told
            texts, spans = zip(*map(speller.write, row), strict=True)
            page = row[0][0].words[0].frame.page
            restored[paragraph] = table_row(
                headers, texts, value_spans=spans, page=page, caption=caption
            )
    return restored


def _cells(paragraph: Paragraph) -> list[list[Line]]:
    cells: list[list[Line]] = []
    for line in paragraph.lines:
        if not cells or line in paragraph.entries:
            cells.append([])
        cells[-1].append(line)
    return cells
