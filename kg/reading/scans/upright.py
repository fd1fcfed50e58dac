"""Turns a sideways, inverted or skewed picture the right way up."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from guidegraph.kg.reading.boxes import Box
from guidegraph.kg.reading.ocr import Pixels, Quad, clockwise, read_characters
from guidegraph.kg.reading.scans.lines import confidence, cut_strip, part_of, quad_box

_SAMPLED_LINES = 4
_SAMPLED_EDGES = 40_000
_SAMPLE_LENGTH = 8  # in line heights
_NEGLIGIBLE_DEGREES = 0.15


@dataclass(frozen=True)
class Upright:
    image: Pixels
    quads: list[Quad]
    back: NDArray[np.float64]  # the affine map to the original's pixels

    def original(self, box: Box) -> Box:
        corners = np.array(
            [(x, y, 1) for x in (box.left, box.right) for y in (box.top, box.bottom)]
        )
        return quad_box((corners @ self.back.T).astype(np.float32))


def make_upright(image: Pixels, quads: Sequence[Quad]) -> Upright:
    degrees = _text_angle(image, quads)
    if abs(degrees) < _NEGLIGIBLE_DEGREES:
        return Upright(image, list(quads), np.eye(2, 3))
    size = np.array(image.shape[1::-1])
    turn = np.asarray(cv2.getRotationMatrix2D((size / 2).tolist(), degrees, 1), np.float64)
    turned_size = np.abs(turn[:, :2]) @ size
    turn[:, 2] += (turned_size - size) / 2
    turned = cv2.warpAffine(
        image,
        turn,
        turned_size.round().astype(int).tolist(),
        flags=cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REPLICATE,
    )
    moved = [clockwise((quad @ turn[:, :2].T + turn[:, 2]).astype(np.float32)) for quad in quads]
    back = np.asarray(cv2.invertAffineTransform(turn), np.float64)
    return Upright(np.asarray(turned, np.uint8), moved, back)


def _text_angle(image: Pixels, quads: Sequence[Quad]) -> float:
    """The direction in which most of the text runs, in degrees clockwise from rightwards."""
    level = [quad for quad in quads if _length(quad) > 2]
    downward = [down for quad in quads if _length(down := np.roll(quad, -1, axis=0)) > 2]
    sideways = sum(map(_length, downward)) > 2 * sum(map(_length, level))
    lines = sorted(downward if sideways else level, key=_length, reverse=True)
    if not lines:
        return 0.0
    runs = np.array([quad[1] - quad[0] for quad in lines[: len(lines) // 2 + 1]])
    degrees = float(np.median(np.degrees(np.arctan2(runs[:, 1], runs[:, 0]))))
    degrees = _sharpest_angle(image, degrees)
    samples = [
        cut_strip(image, part_of(quad, 0, min(1, _SAMPLE_LENGTH / _length(quad))))
        for quad in lines[:_SAMPLED_LINES]
    ]
    as_found = np.mean([confidence(read_characters(strip)) for strip in samples])
    return degrees + 180 * _reads_inverted(samples, float(as_found) + (0 if sideways else 0.05))


def _reads_inverted(samples: Sequence[Pixels], least_confidence: float) -> bool:
    """Stops as soon as the mean is out of reach, since each reading is slow."""
    spare = (1 - least_confidence) * len(samples)
    for strip in samples:
        if spare <= 0:
            break
        spare -= 1 - confidence(read_characters(strip[::-1, ::-1]))
    return spare > 0


def _sharpest_angle(image: Pixels, estimate: float) -> float:
    """Short lines give a rough angle. At the true one, rows of print and rules line up best."""
    rows, columns = np.nonzero(cv2.Canny(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), 100, 200))
    if not len(rows):
        return estimate
    random = np.random.default_rng(0)
    chosen = random.integers(len(rows), size=_SAMPLED_EDGES)
    # Jitter hides the pixel grid, which would itself line up best at no angle at all.
    y, x = (axis[chosen] + random.random(_SAMPLED_EDGES) for axis in (rows, columns))

    def sharpness(degrees: float) -> float:
        across = y * np.cos(np.radians(degrees)) - x * np.sin(np.radians(degrees))
        return float((np.bincount((across - across.min()).astype(int)) ** 2).sum())

    return float(max((round(estimate, 1) + np.arange(-15, 16) / 10).tolist(), key=sharpness))


def _length(quad: Quad) -> float:
    """In line heights."""
    return float(np.linalg.norm(quad[1] - quad[0]) / np.linalg.norm(quad[3] - quad[0]))
