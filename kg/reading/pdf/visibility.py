"""Finds the letters that a page holds but does not show.

The rendered page is the judge: a letter shows if the picture changes without it. Rendering is
slow, so only suspects are tried: text that is pale, clipped, in a layer, or under or on something.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import repeat
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from numpy.typing import NDArray

from guidegraph.kg.reading.boxes import Box
from guidegraph.kg.reading.pdf.calls import ask, outputs
from guidegraph.kg.reading.pdf.model import Frame
from guidegraph.kg.reading.pdf.objects import Objects, Rectangles, page_objects
from guidegraph.kg.reading.pdf.rendering import render_area, render_box

_SCALE = 1.5
_MOST_PIXELS = 4_000_000
_LEAST_CHANGE = 8  # of 255, in a pixel that counts as inked
_LEAST_CONTRAST = 48
_LEAST_OVERLAP = 2.0  # points, both ways
_MOST_COVERS = 2000  # the largest are kept; a traced picture has millions
_MOST_TRIALS = 4
_UNPAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)


class Unseen(NamedTuple):
    letters: NDArray[np.bool_]
    text_layer: set[int]  # text objects that are not painted, but may spell out a picture


def unseen(
    page: pdfium.PdfPage, text_page: int, indexes: NDArray[np.intp], owners: NDArray[np.int64]
) -> Unseen:
    """`indexes` are of letters in the text page, and `owners` their text objects."""
    objects = page_objects(page)
    texts = np.flatnonzero(np.isin(objects.addresses, owners))
    addresses = objects.addresses[texts]
    colours = outputs(raw.FPDFPageObj_GetFillColor, [addresses.tolist()], np.uint32, 4).astype(int)
    modes = ask(raw.FPDFTextObj_GetTextRenderMode, addresses.tolist())
    is_filled = modes == raw.FPDF_TEXTRENDERMODE_FILL
    is_unpainted = np.isin(modes, _UNPAINTED) | (is_filled & (colours[:, 3] == 0))
    is_suspect, under_picture = _suspects(objects, texts, colours)
    is_suspect |= _in_small_form(objects.forms[texts], addresses, owners)
    suspects = np.flatnonzero(is_suspect & ~is_unpainted)
    hidden = np.zeros(len(indexes), bool)
    for group in _apart(objects.bounds[texts[suspects]]):
        tried = addresses[suspects[group]]
        letters = np.flatnonzero(np.isin(owners, tried))
        boxes = outputs(
            raw.FPDFText_GetCharBox, [repeat(text_page), indexes[letters].tolist()], np.float64, 4
        )
        boxes = boxes[:, [0, 2, 1, 3]]
        hidden[letters] = ~_whole_lines(_shown(page, tried.tolist(), boxes), boxes)
    # Some scanners lay the picture over the text that they have read from it.
    is_unpainted |= under_picture & ~np.isin(addresses, owners[~hidden])
    layer = addresses[is_unpainted]
    return Unseen(hidden & ~np.isin(owners, layer), set(layer.tolist()))


@contextmanager
def without(objects: Sequence[int]) -> Iterator[None]:
    """Meanwhile the page is drawn as if it did not hold them."""
    ask(raw.FPDFPageObj_SetIsActive, objects, repeat(False))
    try:
        yield
    finally:
        ask(raw.FPDFPageObj_SetIsActive, objects, repeat(True))


def render_drawing(page: pdfium.PdfPage, frame: Frame, box: Box, scale: float) -> NDArray[np.uint8]:
    """A part of a page without its text."""
    objects = page_objects(page)
    with without(objects.addresses[objects.kinds == raw.FPDF_PAGEOBJ_TEXT].tolist()):
        return render_box(page, frame, box, scale)


def line_shows(page: pdfium.PdfPage, frame: Frame, line: Box) -> bool:
    """Not so the thin strips in which some files paint a shaded area."""
    rows = render_drawing(
        page, frame, replace(line, top=line.top - 2.5, bottom=line.top + 2.5), 3
    ).mean(axis=1)
    return bool(
        np.minimum(*(np.abs(rows - rows[end]).max(axis=1) for end in (0, -1))).max()
        > _LEAST_CONTRAST
    )


def _suspects(
    objects: Objects, texts: NDArray[np.intp], colours: NDArray[np.int64]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which texts may not show, and which of them lie under a picture."""
    covers, paints = _covers(objects)
    own, theirs = objects.bounds[texts, None], objects.bounds[covers][None]
    is_picture = objects.kinds[covers] != raw.FPDF_PAGEOBJ_PATH
    is_over = _overlap(own, theirs) & (covers > texts[:, None])
    is_under = _overlap(own, theirs) & ~is_over
    is_alike = np.abs(colours[:, None, :3] - paints[None, :, :3]).max(axis=2) < _LEAST_CONTRAST
    is_alike &= ~is_picture
    # What it stands on is the last thing painted behind the whole of it.
    holds = (theirs[..., :2] - 1 <= own[..., :2]) & (own[..., 2:] <= theirs[..., 2:] + 1)
    ground = np.where(is_under & holds.all(axis=2), covers, -1).max(axis=1, initial=-1)
    blends = (is_under & is_alike & (covers >= ground[:, None])).any(axis=1)
    is_pale = (colours[:, :3].min(axis=1) > 255 - _LEAST_CONTRAST) & (ground < 0)
    is_doubtful = objects.is_clipped[texts] | objects.in_layer[texts] | (colours[:, 3] < 32)
    return is_doubtful | is_pale | blends | is_over.any(axis=1), (is_over & is_picture).any(axis=1)


def _covers(objects: Objects) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """The pictures and filled shapes that are large enough to hide a letter, and their colours."""
    sides = objects.bounds[:, 2:] - objects.bounds[:, :2]
    found = np.flatnonzero((objects.kinds != raw.FPDF_PAGEOBJ_TEXT) & (sides.min(axis=1) > 4))
    found = found[np.argsort(-sides[found].prod(axis=1))[:_MOST_COVERS]]
    handles = objects.addresses[found].tolist()
    is_filled = outputs(raw.FPDFPath_GetDrawMode, [handles], np.int32, 2)[:, 0] > 0
    paints = outputs(raw.FPDFPageObj_GetFillColor, [handles], np.uint32, 4).astype(int)
    kept = (is_filled & (paints[:, 3] > 200)) | (objects.kinds[found] != raw.FPDF_PAGEOBJ_PATH)
    return found[kept], paints[kept]


def _in_small_form(
    forms: NDArray[np.int64], addresses: NDArray[np.int64], owners: NDArray[np.int64]
) -> NDArray[np.bool_]:
    """A form can be in a layer too, and PDFium does not tell. One with most of the text is not."""
    small = [
        form
        for form in set(forms.tolist()) - {0}
        if np.isin(owners, addresses[forms == form]).mean() < 0.7
    ]
    return np.isin(forms, small)


def _overlap(a: Rectangles, b: Rectangles) -> NDArray[np.bool_]:
    """A decimal point is smaller than the least overlap, and must be half inside."""
    shared = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    least = np.minimum(_LEAST_OVERLAP, (a[..., 2:] - a[..., :2]) / 2)
    return np.asarray((shared > least).all(axis=-1))


def _apart(bounds: Rectangles) -> list[NDArray[np.intp]]:
    """Groups within which none overlap, so that a correction does not vouch for what it covers."""
    trials = np.full(len(bounds), -1)
    for index, box in enumerate(bounds):
        taken = set(trials[:index][_overlap(box, bounds[:index])].tolist())
        trials[index] = next(
            n for n in range(_MOST_TRIALS) if n not in taken or n == _MOST_TRIALS - 1
        )
    return [np.flatnonzero(trials == trial) for trial in np.unique(trials)]


def _shown(page: pdfium.PdfPage, objects: list[int], boxes: Rectangles) -> NDArray[np.bool_]:
    """Whether each letter's own ink shows in all four halves of its tight box."""
    limits = np.reshape(page.get_bbox(), (2, 2))
    left, bottom = np.maximum(boxes[:, :2].min(axis=0) - 1, limits[0])
    right, top = np.minimum(boxes[:, 2:].max(axis=0) + 1, limits[1])
    if right <= left or top <= bottom:
        return np.zeros(len(boxes), bool)
    scale = min(_SCALE, (_MOST_PIXELS / (right - left) / (top - bottom)) ** 0.5)
    drawn = render_area(page, (left, bottom, right, top), scale)
    with without(objects):
        bare = render_area(page, (left, bottom, right, top), scale)
    change = np.maximum(drawn, bare) - np.minimum(drawn, bare)
    inked = np.maximum(np.maximum(change[..., 0], change[..., 1]), change[..., 2]) > _LEAST_CHANGE
    xs, ys = (boxes[:, [0, 2]] - left) * scale, (top - boxes[:, [3, 1]]) * scale
    (x0, x1), (y0, y1), x, y = xs.T, ys.T, xs.mean(axis=1), ys.mean(axis=1)
    halves = [(x0, y0, x, y1), (x, y0, x1, y1), (x0, y0, x1, y), (x0, y, x1, y1)]
    totals = np.pad(inked.cumsum(axis=1, dtype=np.int32).cumsum(axis=0), ((1, 0), (1, 0)))
    counts = np.array([_count(totals, *half) for half in halves])
    # A small sign, or a glyph with a loose box, need not reach every half.
    is_small = np.minimum(x1 - x0, y1 - y0) < 3
    return np.asarray((counts.min(axis=0) > 0) | (is_small & (counts.max(axis=0) > 0)))


def _whole_lines(shown: NDArray[np.bool_], boxes: Rectangles) -> NDArray[np.bool_]:
    """A line that is cut along its length still shows its tallest letters, but cannot be read."""
    breaks = np.flatnonzero(np.abs(np.diff(boxes[:, [1, 3]].mean(axis=1))) > 7) + 1
    for line in np.split(shown, breaks):
        stretches = np.count_nonzero(np.diff(line, prepend=False, append=False)) / 2
        if stretches > 1 and line.mean() < 0.6 and line.sum() / stretches < 3:
            line[:] = False
    return shown


def _count(totals: NDArray[np.int64], *edges: NDArray[np.float64]) -> NDArray[np.int64]:
    height, width = totals.shape
    left, top, right, bottom = (
        (np.floor if side < 2 else np.ceil)(edge)
        .clip(0, (height if side % 2 else width) - 1)
        .astype(int)
        for side, edge in enumerate(edges)
    )
    return np.asarray(
        totals[bottom, right] - totals[top, right] - totals[bottom, left] + totals[top, left]
    )
