"""The three kinds of encoder.

Texts run one at a time, unpadded, across a pool of threads. That is faster on a CPU than padded
batches, and an int8 result then does not depend on which other texts were in the batch.
"""

import json
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from guidegraph.kg.encoders.files import fetch
from guidegraph.kg.errors import EncoderError, first_line

Floats = NDArray[np.float32]

_pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 16), thread_name_prefix="encoder")
_loaded: dict[Path, Any] = {}
_loading: dict[Path, threading.Lock] = {}


class Encoder:
    task: ClassVar[str]
    max_tokens: ClassVar[int]

    @classmethod
    def load(cls, name: str, models_dir: Path) -> Self:
        """The process's one copy of this model."""
        folder = fetch(name, cls.task, models_dir)
        with _loading.setdefault(folder, threading.Lock()):
            if folder not in _loaded:
                _loaded[folder] = cls(folder)
        encoder: Self = _loaded[folder]
        return encoder

    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every length of text
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(
                str(folder / "model.onnx"),
                options,
                providers=["CPUExecutionProvider"],
                disabled_optimizers=["SkipLayerNormFusion"],  # slower than the parts it fuses
            )
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._about = json.loads((folder / "about.json").read_text())
        except Exception as error:
            raise EncoderError(
                f"The model in {folder} is damaged ({first_line(error)}). "
                "Delete that folder and it will be fetched again."
            ) from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(self.max_tokens)
        self._inputs = [entry.name for entry in self._session.get_inputs()]

    def _run(self, text: str, second: str | None = None) -> tuple[Any, Floats]:
        encoding = self._tokenizer.encode(text, second)
        values = {"ids": encoding.ids, "types": encoding.type_ids}
        feed = {name: np.array([values[name]], dtype=np.int64) for name in self._inputs}
        return encoding, self._session.run(None, feed)[0][0]


class Embedder(Encoder):
    task = "embed"
    max_tokens = 256

    @property
    def is_english(self) -> bool:
        """By its vocabulary: that of English BERT (cased or not), MPNet or RoBERTa."""
        return self._tokenizer.get_vocab_size() in (28996, 30522, 30527, 50265)

    def embed(self, texts: Sequence[str]) -> Floats:
        """A unit vector per text."""
        return np.array(list(_pool.map(self._embed, texts)), dtype=np.float32)

    def _embed(self, text: str) -> Floats:
        _, tokens = self._run(text)
        vector: Floats = tokens[0] if self._about["first_token"] else tokens.mean(axis=0)
        return vector / np.linalg.norm(vector)


class PairClassifier(Encoder):
    """A cross-encoder: the reranker, or the entailment model."""

    task = "classify"
    max_tokens = 384

    @property
    def labels(self) -> list[str]:
        return list(self._about["labels"])

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """A row per pair, a column per label."""
        rows = list(_pool.map(lambda pair: self._run(*pair)[1], pairs))
        return np.array(rows, dtype=np.float32).reshape(len(pairs), len(self.labels))


class Reading(NamedTuple):
    """The likeliest answer in a text, and by how many logits it beats "there is none"."""

    start: int
    end: int
    margin: float


class SpanReader(Encoder):
    """An extractive question-answering model of the SQuAD 2 kind."""

    task = "read"
    max_tokens = 384
    _LONGEST_ANSWER = 40

    def read(self, pairs: Sequence[tuple[str, str]]) -> list[Reading]:
        """A reading per (question, text)."""
        return list(_pool.map(lambda pair: self._read(*pair), pairs))

    def _read(self, question: str, text: str) -> Reading:
        encoding, logits = self._run(question, text)
        inside = np.array([sequence == 1 for sequence in encoding.sequence_ids])
        allowed = np.tril(np.triu(np.outer(inside, inside)), self._LONGEST_ANSWER)
        scores = np.where(allowed, logits[:, 0, None] + logits[None, :, 1], -1e4)
        first, last = np.unravel_index(scores.argmax(), scores.shape)
        margin = float(scores[first, last] - logits[0].sum())
        return Reading(encoding.offsets[first][0], encoding.offsets[last][1], margin)
