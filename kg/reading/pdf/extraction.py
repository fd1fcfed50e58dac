"""Sets the letters of a page into words."""

import re
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import compress, pairwise
from statistics import median

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray

from guidegraph.kg.reading.pdf.drawings import page_drawings
from guidegraph.kg.reading.pdf.letters import (
    ASCENT,
    DESCENT,
    GUESSED_SPACE,
    WRITTEN_SPACE,
    Letters,
    page_letters,
)
from guidegraph.kg.reading.pdf.model import Frame, Matrix, Sheet, Word
from guidegraph.kg.reading.pdf.right_to_left import in_printed_order
from guidegraph.kg.reading.pdf.strokes import struck_letters, without_struck
from guidegraph.kg.reading.pdf.visibility import line_shows

_TIGHTEST_SPACE, _PLAIN_SPACE = 0.045, 0.19  # in ems, beyond the letter spacing
_HAN = re.compile("[\u2e80-\U0010ffff]")
_PIECE = re.compile(".{1,4}[\x00-\u2e7f]*", re.DOTALL)


def upright(page: pdfium.PdfPage, number: int, turns: int) -> tuple[Frame, Matrix]:
    """The frame for text that runs `turns` clockwise in the file, and the way into it."""
    left, bottom, right, top = page.get_bbox()
    width, height = right - left, top - bottom
    matrix: Matrix = [
        (1.0, 0.0, 0.0, -1.0, -left, top),
        (0.0, -1.0, -1.0, 0.0, top, right),
        (-1.0, 0.0, 0.0, 1.0, right, -bottom),
        (0.0, 1.0, 1.0, 0.0, -bottom, -left),
    ][turns]
    if turns % 2:
        width, height = height, width
    return Frame(number, (turns + page.get_rotation() // 90) % 4, width, height), matrix


def page_sheets(page: pdfium.PdfPage, number: int) -> tuple[dict[int, Sheet], list[str]]:
    """The visible words and drawings by their direction in the file, and any watermarks."""
    frames, matrices = zip(*(upright(page, number, turns) for turns in range(4)), strict=True)
    with closing(page.get_textpage()) as text_page:
        letters, watermarks = page_letters(text_page, matrices)
    if not letters:
        return {}, watermarks
    sheets = {
        turns: Sheet(frames[turns], drawings=page_drawings(page, frames[turns], matrices[turns]))
        for turns in dict.fromkeys(run.turns for run in letters.runs)
    }
    struck = [
        struck_letters(letters, turns, sheet.drawings, partial(line_shows, page, sheet.frame))
        for turns, sheet in sheets.items()
    ]
    letters = without_struck(letters, np.any(struck, axis=0))
    if letters.text:
        _add_words(in_printed_order(letters), sheets)
    return {turns: sheet for turns, sheet in sheets.items() if sheet.words}, watermarks


def _add_words(letters: Letters, sheets: dict[int, Sheet]) -> None:
    is_spaced = _spaced(letters)
    starts = _word_starts(letters, is_spaced)
    texts = [letters.text[start:end] for start, end in pairwise([*starts, len(letters.text)])]
    lefts, spaced = letters.lefts[starts].tolist(), is_spaced[starts].tolist()
    rights = np.maximum.reduceat(letters.rights, starts).tolist()
    firsts = np.searchsorted(starts, [run.start for run in letters.runs]).tolist()
    for run, (first, end) in zip(letters.runs, pairwise([*firsts, len(starts)]), strict=True):
        frame, baseline, style = sheets[run.turns].frame, run.baseline, run.style
        top, bottom = baseline - ASCENT * style.size, baseline + DESCENT * style.size
        words = [
            Word(lefts[i], top, rights[i], bottom, texts[i], baseline, style, frame, spaced[i])
            for i in range(first, end)
            if 0 <= lefts[i] + rights[i] <= 2 * frame.width
        ]
        if words and 0 <= words[0].y <= frame.height:
            sheets[run.turns].words += words
            sheets[run.turns].text_layer += words if run.in_text_layer else []


def _word_starts(letters: Letters, is_spaced: NDArray[np.bool_]) -> list[int]:
    """Chinese has no spaces, and is cut into short pieces so that a quote's box fits it."""
    opens = is_spaced.copy()
    opens[[run.start for run in letters.runs]] = True
    starts: list[int] = np.flatnonzero(opens).tolist()
    if not _HAN.search(letters.text):
        return starts
    return [
        piece.start()
        for start, end in pairwise([*starts, len(opens)])
        for piece in _PIECE.finditer(letters.text, start, end)
    ]


def _spaced(letters: Letters) -> NDArray[np.bool_]:
    """Whether a space stands before each letter."""
    starts = [run.start for run in letters.runs]
    gaps = letters.lefts - np.roll(letters.rights, 1)
    gaps[starts] = 0
    by_run = list(_spacings(letters, gaps.tolist()))
    size, spacing, least = np.repeat(by_run, np.diff(starts, append=len(gaps)), axis=0).T
    return np.asarray(
        (gaps > least)
        | (gaps < -1.2 * size)
        | ((letters.spaces == WRITTEN_SPACE) & (gaps > -0.25 * size))
        | ((letters.spaces == GUESSED_SPACE) & (gaps > (spacing + least) / 2))
    )


def _spacings(letters: Letters, gaps: list[float]) -> Iterator[tuple[float, float, float]]:
    """For each run: its font size, its letter spacing, and the widest gap within a word."""
    unspaced = (letters.spaces != WRITTEN_SPACE).tolist()
    ends = [*(run.start for run in letters.runs[1:]), len(gaps)]
    for run, end in zip(letters.runs, ends, strict=True):
        start, size = run.start, run.style.size
        inner = list(compress(gaps[start + 1 : end], unspaced[start + 1 : end]))
        spacing = median(inner) if len(inner) > 3 else 0.0
        if not 0 < spacing < 0.45 * size or not any(map(str.isalpha, letters.text[start:end])):
            spacing = 0.0
        beyond = [(gap - spacing) / size for gap in gaps[start:end]]
        yield size, spacing, spacing + size * _word_gap(beyond)


def _word_gap(gaps: list[float]) -> float:
    """A tightly justified line has narrow spaces, but then all of them are narrow."""
    widest = sorted(gaps, reverse=True)[: len(gaps) // 9]
    if not widest or median(map(abs, gaps)) > 0.015:  # letters snapped to pixels stand unevenly
        return _PLAIN_SPACE
    usual = median(widest)
    if usual < (_TIGHTEST_SPACE if len(gaps) > 30 else 2 * _TIGHTEST_SPACE):
        return _PLAIN_SPACE
    return min(0.6 * usual, _PLAIN_SPACE)
