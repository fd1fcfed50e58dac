"""Hebrew and Arabic, which a PDF holds in the order in which they are printed."""

import re
import unicodedata
from dataclasses import replace
from itertools import pairwise

import numpy as np

from guidegraph.kg.reading.caveats import RIGHT_TO_LEFT
from guidegraph.kg.reading.pdf.letters import Letters
from guidegraph.kg.reading.pdf.model import Word, plain_text

_LETTER = re.compile(f"[{RIGHT_TO_LEFT}]")


def in_printed_order(letters: Letters) -> Letters:
    """PDFium turns some stretches round, and not others. Their places leave no doubt."""
    if letters.text.isascii() or not _LETTER.search(letters.text):
        return letters
    order, spaces = np.arange(len(letters.text)), letters.spaces.copy()
    for start, end in pairwise([*(run.start for run in letters.runs), len(order)]):
        if _LETTER.search(letters.text, start, end):
            backwards = order[start:end][::-1]  # the letters of a ligature share one place
            order[start:end] = backwards[np.argsort(letters.lefts[backwards], kind="stable")]
            spaces[start:end] = 0
    text = "".join(letters.text[index] for index in order)
    return Letters(text, letters.lefts[order], letters.rights[order], spaces, letters.runs)


def in_reading_order(words: list[Word]) -> list[Word]:
    """A line that holds such text becomes one word."""
    if all(word.text.isascii() for word in words) or not _LETTER.search(text := plain_text(words)):
        return words
    from bidi import get_display

    # Reordering is its own inverse, but for rare mixtures of numbers and signs.
    direction = "R" if len(_LETTER.findall(text)) > sum(map(str.isalpha, text)) / 2 else "L"
    text = re.sub(
        "[\ufb1d-\ufdff\ufe70-\ufefc]",
        lambda form: unicodedata.normalize("NFKC", form[0]),
        str(get_display(text, base_dir=direction)),
    )
    main = max(words, key=lambda word: len(word.text))
    return [replace(main, left=words[0].left, right=words[-1].right, text=text, spaced=True)]
