"""Finds and reads lines of text in an image, with the two models that rapidocr ships.

The models are run directly: rapidocr's own pipeline pads short lines to the longest, and does not
give the place and probability of each character.
"""

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from guidegraph.kg.errors import ReadError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

Pixels = NDArray[np.uint8]
Quad = NDArray[np.float32]  # four corners, clockwise from the top left

_STRIP_HEIGHT = 48
_LIKELY_SPACE = 0.1  # the model leans towards running words together
_LONGEST_STRIP = 4800
_DETECTOR_STRIDE = 32


class Character(NamedTuple):
    text: str
    centre: float  # as a fraction of the strip's width
    probability: float


def read_characters(strip: Pixels) -> list[Character]:
    width = min(max(16, round(strip.shape[1] * _STRIP_HEIGHT / strip.shape[0])), _LONGEST_STRIP)
    steps = _run("rec", strip, (width, _STRIP_HEIGHT))
    best = steps.argmax(axis=1)
    characters: list[Character] = []
    for run in np.split(np.arange(len(best)), np.flatnonzero(np.diff(best)) + 1):
        code = best[run[0]]  # 0 is the blank between characters, and the last code a space
        beside = best[max(run[0] - 1, 0) : run[-1] + 2]
        in_words = any(_alphabet()[other].isalpha() for other in beside)
        if not code and in_words and steps[run, -1].max() > _LIKELY_SPACE:
            code = -1
        if code:
            centre = run.mean() / len(best)
            characters.append(
                Character(_alphabet()[code], float(centre), float(steps[run, code].max()))
            )
    return characters


def find_lines(image: Pixels, scale: float) -> list[Quad]:
    """Where the lines of text are. The search runs on a copy reduced by `scale`."""
    import cv2

    size = np.array(image.shape[1::-1])
    reduced = np.maximum(1, np.round(size * scale / _DETECTOR_STRIDE)) * _DETECTOR_STRIDE
    heat = _run("det", image, (int(reduced[0]), int(reduced[1])))[0]
    cores = cv2.dilate((heat > 0.3).astype(np.uint8), np.ones((2, 2), np.uint8))
    quads = []
    for contour in cv2.findContours(cores, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        centre, sides, angle = cv2.minAreaRect(contour)
        if min(sides) < 2 or heat[top : top + height, left : left + width].max() < 0.6:
            continue
        if max(sides) < 2.5 * min(sides):  # too short for its slope to mean anything
            sides, angle = (width - 1, height - 1), 0
        # The model marks a line's core: the line shrunk in proportion to area over perimeter.
        margin = 0.8 * sides[0] * sides[1] / (sides[0] + sides[1])
        corners = cv2.boxPoints((centre, (sides[0] + 2 * margin, sides[1] + 2 * margin), angle))
        quads.append(clockwise((corners * size / reduced).astype(np.float32)))
    return quads


def clockwise(corners: Quad) -> Quad:
    """A rectangle's corners, starting so that its first side runs rightwards."""
    offsets = corners - corners.mean(axis=0)
    ring = corners[np.argsort(np.arctan2(offsets[:, 1], offsets[:, 0]))]
    sides = np.roll(ring, -1, axis=0) - ring
    return np.roll(ring, -int(np.abs(np.arctan2(sides[:, 1], sides[:, 0])).argmin()), axis=0)


def _run(task: str, image: Pixels, size: tuple[int, int]) -> NDArray[np.float32]:
    resized = np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC))
    blue_first = resized[..., ::-1].transpose(2, 0, 1)[None].astype(np.float32)
    return np.asarray(_session(task).run(None, {"x": blue_first / 127.5 - 1})[0][0])


@cache
def _alphabet() -> list[str]:
    return ["", *_session("rec").get_modelmeta().custom_metadata_map["character"].splitlines(), " "]


@cache
def _session(task: str) -> "InferenceSession":
    import onnxruntime

    models = [m for m in (files("rapidocr") / "models").iterdir() if f"_{task}_" in m.name]
    if not models:
        raise ReadError("The OCR models are missing. Reinstall the rapidocr package.")
    # Other programs may have downloaded older models into the same folder.
    newest = max(models, key=lambda model: (model.name.startswith("PP-OCR"), model.name))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # files are read in parallel processes
    options.log_severity_level = 3
    # One layer of the detector has weights so near zero that processors take a slow path for them.
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    return onnxruntime.InferenceSession(str(newest), options, providers=["CPUExecutionProvider"])
