"""Finds and reads lines of text in an image, with the two models that rapidocr ships."""

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from guidegraph.kg.errors import ReadError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_STRIP_HEIGHT = 48


def read_strip(image: Image.Image) -> str:
    """The text of an image that holds one upright line and little else."""
    width = max(16, round(image.width * _STRIP_HEIGHT / image.height))
    strip = np.asarray(image.convert("RGB").resize((width, _STRIP_HEIGHT)))
    session = _session("rec")
    best = session.run(
        None, {"x": (strip[..., ::-1].transpose(2, 0, 1)[None] / 127.5 - 1).astype(np.float32)}
    )[0][0].argmax(axis=1)
    alphabet = _alphabet()
    return "".join(alphabet[c] for c in best[np.diff(best, prepend=0) != 0]).strip()


@cache
def _alphabet() -> list[str]:
    return ["", *_session("rec").get_modelmeta().custom_metadata_map["character"].splitlines(), " "]


@cache
def _session(task: str) -> "InferenceSession":
    import onnxruntime

    models = [m for m in (files("rapidocr") / "models").iterdir() if f"_{task}_" in m.name]
    if not models:
        raise ReadError("The OCR models are missing. Reinstall the rapidocr package.")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # files are read in parallel processes
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(str(models[0]), options, providers=["CPUExecutionProvider"])
