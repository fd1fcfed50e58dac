"""What a thin line does to the text at it: strikes it out, makes a fraction, or covers a root."""

import re
from collections.abc import Callable
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from guidegraph.kg.reading.boxes import Box, around
from guidegraph.kg.reading.mathematics import fraction
from guidegraph.kg.reading.pdf.letters import ASCENT, DESCENT, WRITTEN_SPACE, Letters
from guidegraph.kg.reading.pdf.model import Drawings, Sheet, Word, plain_text
from guidegraph.kg.reading.pdf.scripts import settle_scripts

_STRIKE_HEIGHTS = (0.14, 0.5)  # in ems above the baseline
_OVERSHOOT = 0.8  # ems; a rule or an arrow that merely crosses a word runs on further
_WIDEST_SPACE = 2.5
_WIDEST_FRACTION = 360


def struck_letters(
    letters: Letters, turns: int, drawings: Drawings, shows: Callable[[Box], bool]
) -> NDArray[np.bool_]:
    """Of those that run in one direction. Their lines are no longer among the rules."""
    struck = np.zeros(len(letters.text), bool)
    if not drawings.strokes:
        return struck
    by_run = np.array(
        [(run.baseline, run.style.size * (run.turns == turns)) for run in letters.runs]
    )
    counts = np.diff([run.start for run in letters.runs], append=len(struck))
    baselines, sizes = np.repeat(by_run, counts, axis=0).T
    middles = (letters.lefts + letters.rights) / 2
    lowest, highest = (baselines - height * sizes for height in _STRIKE_HEIGHTS)
    for stroke in drawings.strokes:
        level = np.flatnonzero((highest < stroke.top) & (stroke.top < lowest))
        crossed = level[(stroke.left < middles[level]) & (middles[level] < stroke.right)]
        if not any(letters.text[index].isalnum() for index in crossed):
            continue
        starts = np.append(np.sort(letters.lefts[crossed]), stroke.right)
        ends = np.append(stroke.left, np.sort(letters.rights[crossed]))
        bare = (starts - ends) / sizes[crossed].max()
        if max(bare[0], bare[-1]) < _OVERSHOOT and bare.max() < _WIDEST_SPACE and shows(stroke):
            struck[crossed] = True
            drawings.horizontals = [r for r in drawings.horizontals if not r.holds(stroke, 1.7)]
    return struck


def without_struck(letters: Letters, struck: NDArray[np.bool_]) -> Letters:
    """A neighbour on the line takes the room that they leave, so that the line stays whole."""
    if not struck.any():
        return letters
    lefts, rights, spaces = letters.lefts.copy(), letters.rights.copy(), letters.spaces.copy()
    starts = [run.start for run in letters.runs]
    counts = np.diff(starts, append=len(struck))
    baselines = np.repeat([run.baseline for run in letters.runs], counts)
    for first, end in np.flatnonzero(np.diff(struck, prepend=False, append=False)).reshape(-1, 2):
        before, last = first - 1, end - 1
        if end < len(struck) and abs(baselines[end] - baselines[last]) < 1:
            on_line = first + np.flatnonzero(np.abs(baselines[first:end] - baselines[last]) < 1)
            is_spaced = spaces[first] or spaces[end] or lefts[end] - rights[last] > 1
            spaces[end] = WRITTEN_SPACE if is_spaced else 0
            lefts[end] = min(lefts[end], lefts[on_line[0]])
        if first and abs(baselines[before] - baselines[first]) < 1:
            on_line = first + np.flatnonzero(np.abs(baselines[first:end] - baselines[first]) < 1)
            if end == len(struck) or abs(baselines[end] - baselines[first]) >= 1:
                rights[before] = max(rights[before], rights[on_line[-1]])
    kept, earlier = ~struck, np.append(0, np.cumsum(~struck)).tolist()
    runs = [
        run._replace(start=earlier[run.start])
        for run, count in zip(letters.runs, counts, strict=True)
        if earlier[run.start + count] > earlier[run.start]
    ]
    text = "".join(compress(letters.text, kept))
    return Letters(text, lefts[kept], rights[kept], spaces[kept], runs)


def set_formulas(sheet: Sheet) -> None:
    """Makes each stacked fraction one word of its line, and brackets each root."""
    bars = [bar for bar in sheet.drawings.strokes if bar.width < _WIDEST_FRACTION]
    if not bars or not sheet.words:
        return
    places = np.array([(word.x, word.baseline, word.style.size) for word in sheet.words])
    words, gone = list(sheet.words), set[Word]()
    for bar in sorted(bars, key=lambda bar: bar.width):
        xs, baselines, sizes = places.T
        near = (np.abs(baselines - bar.top - 0.3 * sizes) < 1.15 * sizes) & (
            np.abs(xs - bar.x) < bar.width / 2 + 90
        )
        nearby = [words[i] for i in np.flatnonzero(near) if words[i] not in gone]
        nearby.sort(key=lambda word: word.left)
        within = [word for word in nearby if bar.left - 1 < word.x < bar.right + 1]
        if _is_root(bar, nearby, within):
            continue
        if merged := _fraction(bar, within, [word for word in nearby if word not in within]):
            index = words.index(within[0])
            gone.update(within)
            words[index], places[index] = merged, (merged.x, merged.baseline, merged.style.size)
            rules = sheet.drawings.horizontals
            sheet.drawings.horizontals = [rule for rule in rules if not bar.holds(rule, 1.7)]
    sheet.words = [word for word in words if word not in gone]


def _is_root(bar: Box, nearby: list[Word], within: list[Word]) -> bool:
    sign = next((w for w in nearby if w.text.endswith("√") and abs(w.right - bar.left) < 3), None)
    covered = [word for word in within if word.baseline > bar.top and word is not sign]
    if not (sign and covered):
        return False
    covered[0].text = "(" + covered[0].text
    covered[-1].text += ")"
    sign.top, sign.bottom, sign.baseline = covered[0].top, covered[0].bottom, covered[0].baseline
    return True


def _fraction(bar: Box, within: list[Word], beside: list[Word]) -> Word | None:
    above = [word for word in within if word.baseline <= bar.top]
    below = [word for word in within if word.baseline > bar.top]
    if not (above and below):
        return None
    size = max(word.style.size for word in within)
    boxes = around(above), around(below)
    is_centred = all(abs(box.x - bar.x) < 0.4 * size and box.width < bar.width + 3 for box in boxes)
    is_snug = bar.width < max(box.width for box in boxes) + 1.3 * size
    if not (is_centred and is_snug):
        return None
    # An underlined line of a paragraph has its neighbours on its own baseline, not the bar's.
    hosts = [
        word
        for word in beside
        if 0 < word.baseline - bar.top < 0.6 * word.style.size
        and -word.shared_width(bar) < (3 if word.text in "=×x" else 1) * word.style.size
    ]
    is_simple = all(re.fullmatch(r"\d", plain_text(part)) for part in (above, below))
    if not (hosts or (is_simple and bar.width < 1.6 * size)):
        return None
    for word in hosts:
        word.spaced |= word.text[0] not in ".,;:)"
    host = min(hosts, key=bar.gap, default=None)
    style = host.style if host else above[0].style
    baseline = host.baseline if host else bar.top + 0.3 * size
    text = fraction(*(plain_text(settle_scripts(part, [])) for part in (above, below))).strip()
    top, bottom = baseline - ASCENT * style.size, baseline + DESCENT * style.size
    # A little narrower than its bar, so that a space always parts it from a whole number.
    inset = 0.15 * style.size
    return Word(
        bar.left + inset, top, bar.right, bottom, text, baseline, style, above[0].frame, True
    )
