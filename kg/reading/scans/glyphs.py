"""A test for text that costs a small fraction of what the detection model does."""

import cv2
import numpy as np
from numpy.typing import NDArray

from guidegraph.kg.reading.ocr import Pixels

_WORKING_PIXELS = 4_000_000
_CONTRAST = 28
_BATCH = 750


def find_glyphs(image: Pixels) -> NDArray[np.float64]:
    """The centre and size (x, y, size) of each mark that stands in a row of similar marks."""
    scale = min(1.0, (_WORKING_PIXELS / (image.shape[0] * image.shape[1])) ** 0.5)
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    if scale < 1:
        size = (max(1, int(grey.shape[1] * scale)), max(1, int(grey.shape[0] * scale)))
        grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    # The colour around each mark, be it light or dark.
    paper = cv2.resize(cv2.medianBlur(grey[::4, ::4].copy(), 13), grey.shape[::-1])
    marks = [
        _in_rows(np.asarray(difference, dtype=np.uint8))
        for difference in (cv2.subtract(paper, grey), cv2.subtract(grey, paper))
    ]
    return np.concatenate(marks) / scale


def _in_rows(difference: Pixels) -> NDArray[np.float64]:
    if difference.max() <= 2 * _CONTRAST:
        return np.zeros((0, 3))
    strongest = cv2.dilate(difference, np.ones((7, 7), np.uint8))
    ink = (difference > _CONTRAST) & (difference > strongest // 2)
    count, labels, stats, centres = cv2.connectedComponentsWithStats(ink.astype(np.uint8))
    crisp = np.bincount(labels[difference > 2 * _CONTRAST], minlength=count) > 0.3 * stats[:, 4]
    longer, shorter = stats[:, 2:4].max(axis=1), stats[:, 2:4].min(axis=1)
    plausible = crisp & (shorter >= 4) & (shorter <= 200) & (longer <= 8 * shorter)
    plausible[0] = False  # the background
    # Labels run from the top down, so each batch is a band of the image.
    chosen = np.flatnonzero(plausible)
    rows = []
    for batch in np.array_split(chosen, len(chosen) // _BATCH + 1):
        x, y = centres[batch].T
        width, height = stats[batch, 2], stats[batch, 3]
        kept = _has_neighbours(x, y, width, height) | _has_neighbours(y, x, height, width)
        rows.append(np.stack([x, y, np.minimum(longer[batch], 1.3 * shorter[batch])], axis=1)[kept])
    return np.concatenate(rows).astype(np.float64)


def _has_neighbours(
    along: NDArray[np.generic],
    across: NDArray[np.generic],
    length: NDArray[np.generic],
    height: NDArray[np.generic],
) -> NDArray[np.bool_]:
    x, y, w, h = (values.astype(np.float32) for values in (along, across, length, height))
    beside = np.abs(x - x[:, None]) - (w + w[:, None]) / 2 < 1.2 * h
    level = np.abs(y - y[:, None]) < 0.35 * h
    alike = np.abs(h - h[:, None]) < 0.4 * np.maximum(h, h[:, None])
    return np.asarray((beside & level & alike).sum(axis=0) >= 3)  # itself and two more
