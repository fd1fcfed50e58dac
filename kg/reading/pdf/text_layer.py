"""Checks the unpainted text that a scanner has laid over a picture against that picture."""

import re

import pypdfium2 as pdfium
from rapidfuzz.distance import Levenshtein

from guidegraph.kg.reading.ocr import Pixels, read_characters
from guidegraph.kg.reading.pdf.lines import runs_of
from guidegraph.kg.reading.pdf.model import Line, Sheet
from guidegraph.kg.reading.pdf.rendering import render_box

_LINE_PIXELS = 40
_LEAST_CONTRAST = 60
_LINES_TRIED = 10
_SURE = 0.9  # the least probability of every character of a reading that may overrule the layer
_LEAST_LIKENESS = 0.85
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_DOSE = re.compile(r"(?<![a-z])(?:[mµu]?g|mcg|micrograms?|ml|mmol|units?)\b|%", re.IGNORECASE)


def drop_false_layer(page: pdfium.PdfPage, sheet: Sheet) -> None:
    """Leaves the layer only where it has ink under it, and only if a sample of it is right."""
    if not sheet.text_layer:
        return
    lines = [Line.of(run) for run in runs_of(sheet.text_layer)]
    strips = {}
    for line in lines:
        scale = min(_LINE_PIXELS / line.height, 8)
        strip = render_box(page, line.words[0].frame, line.grown(0.15 * line.size), scale)
        if int(strip[..., 1].max()) - int(strip[..., 1].min()) > _LEAST_CONTRAST:
            strips[line] = strip
    # A wrong dose does the most harm, so those lines are tried first.
    ranked = sorted(
        strips, key=lambda o: (not _DOSE.search(o.text), not _NUMBER.search(o.text), -o.width)
    )
    is_true = all(_agrees(line.text, strips[line]) for line in ranked[:_LINES_TRIED])
    kept = [word for line in strips for word in line.words] if is_true else []
    dropped = set(sheet.text_layer).difference(kept)
    sheet.words, sheet.text_layer = [word for word in sheet.words if word not in dropped], kept


def _agrees(claimed: str, strip: Pixels) -> bool:
    characters = read_characters(strip)
    seen = "".join(character.text for character in characters)
    letters = [re.sub(r"[\W_]", "", text).lower() for text in (claimed, seen)]
    if Levenshtein.normalized_similarity(*letters) < _LEAST_LIKENESS:
        return False
    is_sure = all(c.probability > _SURE for c in characters if c.text.isalnum())
    numbers = [_NUMBER.findall(text) for text in (claimed, seen)]
    return not is_sure or (letters[0] == letters[1] and numbers[0] == numbers[1])
