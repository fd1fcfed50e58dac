"""Traces the lines that join a chart's boxes, and sees which ends have arrowheads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from guidegraph.kg.reading.boxes import Box
from guidegraph.kg.reading.ocr import Pixels
from guidegraph.kg.reading.scans.drawing import Drawing, Enclosure


@dataclass(eq=False)
class End:
    """Where a connector meets a box."""

    step: Enclosure
    point: Box
    arrowhead: bool

    @property
    def box(self) -> Box:
        return self.step.box


class Connectors:
    """Each has a number, and may branch to meet any number of boxes."""

    def __init__(self, drawing: Drawing, boxes: Sequence[Enclosure], labels: Sequence[Box]) -> None:
        unit = drawing.line_height
        # Closing fills a thick stroke, which shows as two edges.
        bridge = np.ones((max(3, round(0.2 * unit)) | 1,) * 2, np.uint8)
        strokes = np.asarray(cv2.morphologyEx(drawing.edges, cv2.MORPH_CLOSE, bridge), np.uint8)
        rims = [_rim_width(strokes, box, unit) for box in boxes]
        for box, rim in zip(boxes, rims, strict=True):
            _paint(strokes, box, rim, 0)
        for label in labels:
            around = strokes[label.grown(0.7 * unit).slices]
            _mend(around, unit)
            _mend(around.T, unit)
        self._numbers = np.asarray(
            cv2.connectedComponents(cv2.dilate(strokes, bridge))[1], np.int32
        )
        self._numbers[strokes == 0] = 0
        self.ends: dict[int, list[End]] = {}
        for box, rim in zip(boxes, rims, strict=True):
            for number, end in _ends_at(box, rim, self._numbers, unit):
                met = self.ends.setdefault(number, [])
                if not any(e.step is box and e.point.gap(end.point) < unit for e in met):
                    met.append(end)

    def within(self, area: Box) -> list[int]:
        return [n for n in np.unique(self._numbers[area.slices]).tolist() if n in self.ends]


def _mend(around: Pixels, unit: float) -> None:
    """Redraws a stroke that enters at the top, stops for a label, and leaves at the bottom."""
    depth = max(1, round(0.4 * unit))
    above, below = around[:depth].any(axis=0), around[-depth:].any(axis=0)
    if (above & below).sum() < unit:
        around[:, above & below] = 1


def _paint(
    mask: Pixels, box: Enclosure, margin: float, value: int, origin: tuple[int, int] = (0, 0)
) -> None:
    hull = box.hull - np.array(origin, np.int32)
    cv2.fillConvexPoly(mask, hull, value)
    cv2.polylines(mask, [hull], True, value, max(1, round(2 * margin)))


def _distances(
    box: Enclosure, window: tuple[slice, slice], shape: tuple[int, ...]
) -> NDArray[np.float32]:
    outside = np.ones(shape, np.uint8)
    _paint(outside, box, 0, 0, (window[1].start, window[0].start))
    return np.asarray(
        cv2.distanceTransform(outside, cv2.DIST_L2, cv2.DIST_MASK_PRECISE), dtype=np.float32
    )


def _rim_width(edges: Pixels, box: Enclosure, unit: float) -> int:
    """How far the box's own outline, and any shadow, reaches outwards."""
    window = box.box.grown(unit).slices
    near = edges[window]
    rings = _distances(box, window, near.shape).round().astype(int)
    inked = np.bincount(rings.ravel(), near.ravel()) / np.maximum(np.bincount(rings.ravel()), 1)
    return int(np.flatnonzero(np.append(True, inked[1 : max(4, int(0.6 * unit))] > 0.25))[-1]) + 3


def _ends_at(
    box: Enclosure, rim: int, numbers: NDArray[np.int32], unit: float
) -> Iterator[tuple[int, End]]:
    window = box.box.grown(rim + 2 * unit).slices
    near = numbers[window]
    distances = _distances(box, window, near.shape) - rim
    collar = ((near > 0) & (distances < 1.1 * unit)).astype(np.uint8)
    count, pieces = cv2.connectedComponents(collar)
    for piece in range(1, count):
        rows, columns = np.nonzero(pieces == piece)
        away = distances[rows, columns]
        if away.min() > 0.5 * unit or np.ptp(away) < 0.2 * unit:
            continue
        tip = away.argmin()
        x, y = float(columns[tip] + window[1].start), float(rows[tip] + window[0].start)
        rings = ((away - away.min()) / 2).astype(int)
        # From side to side, not by ink, since a stroke may be hollow.
        widths = [
            np.hypot(np.ptp(rows[on]), np.ptp(columns[on])) + 1
            for ring in range(rings.max())
            if (on := rings == ring).any()
        ]
        end = End(box, Box(x, y, x, y), _flares(np.array(widths), unit))
        yield int(near[rows[tip], columns[tip]]), end


def _flares(widths: NDArray[np.float64], unit: float) -> bool:
    """Whether a stroke widens on leaving a box and then narrows to a shaft, as an arrow does."""
    if len(widths) < 4:
        return False
    widest = int(np.minimum(widths[:-1], widths[1:]).argmax())  # of two in a row, not a speck
    head, shaft = widths[widest : widest + 2].min(), np.percentile(widths[widest:], 25)
    # A bar across the stroke is wide too, but the stroke does not taper up to it.
    tapers = (widths[: widest + 2] > 1.2 * shaft).mean() > 0.5
    # Seen from its tail, a short arrow widens at once and narrows slowly.
    steps = widths[3:] - widths[1:-2]
    barbed = -steps.min() > steps[:widest].max(initial=0)
    return bool(1.5 * shaft < head < 2 * unit and tapers and barbed)
