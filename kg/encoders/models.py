"""The three kinds of encoder.

Texts run one at a time, unpadded, across a pool of threads. That is faster on a CPU than padded
batches, and an int8 result then does not depend on which other texts were in the batch.
"""

import json
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from guidegraph.kg.encoders.adapters import adapted
from guidegraph.kg.encoders.files import fetch
from guidegraph.kg.errors import EncoderError, first_line

Floats = NDArray[np.float32]
T = TypeVar("T")

_REMEMBERED = 1024  # results, since the hops of one question meet the same passages again
_pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 16), thread_name_prefix="encoder")
_loaded: dict[Path, Any] = {}
_loading: dict[Path, threading.Lock] = {}


class Encoder(ABC, Generic[T]):
    task: ClassVar[str]
    max_tokens: ClassVar[int]

    @classmethod
    def load(cls, name: str, models_dir: Path, adapter: Path | None = None) -> Self:
        """The process's one copy of this model."""
        folder = fetch(name, cls.task, models_dir)
        folder = adapted(folder, adapter) if adapter else folder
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
        self._remembered = lru_cache(_REMEMBERED)(self._run)

    def remember(self, count: int) -> None:
        """A fit puts each question many times."""
        if (self._remembered.cache_parameters()["maxsize"] or 0) < count:
            self._remembered = lru_cache(count)(self._run)

    @abstractmethod
    def _interpret(self, encoding: Any, output: Floats) -> T: ...

    def _map(self, inputs: Iterable[tuple[str, str | None]]) -> list[T]:
        given = list(inputs)
        # Longest first, so that no core waits at the end for another's long text.
        ordered = sorted(dict.fromkeys(given), key=lambda texts: -len(texts[0] + (texts[1] or "")))
        results = dict(zip(ordered, _pool.map(self._remembered, ordered), strict=True))
        return [results[texts] for texts in given]

    def _run(self, texts: tuple[str, str | None]) -> T:
        encoding = self._tokenizer.encode(*texts)
        values = {"ids": encoding.ids, "types": encoding.type_ids}
        feed = {name: np.array([values[name]], dtype=np.int64) for name in self._inputs}
        return self._interpret(encoding, self._session.run(None, feed)[0][0])


class Embedder(Encoder[Floats]):
    task = "embed"
    max_tokens = 256

    @property
    def is_english(self) -> bool:
        """By its vocabulary: that of English BERT (cased or not), MPNet or RoBERTa."""
        return self._tokenizer.get_vocab_size() in (28996, 30522, 30527, 50265)

    def embed(self, texts: Sequence[str]) -> Floats:
        """A unit vector per text."""
        return np.array(self._map((text, None) for text in texts), dtype=np.float32)

    def _interpret(self, encoding: Any, output: Floats) -> Floats:
        vector: Floats = output[0] if self._about["first_token"] else output.mean(axis=0)
        return vector / np.linalg.norm(vector)


class PairClassifier(Encoder[Floats]):
    """A cross-encoder: the reranker, or the entailment model."""

    task = "classify"
    max_tokens = 384

    @property
    def labels(self) -> list[str]:
        return list(self._about["labels"])

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """A row per pair, a column per label."""
        return np.array(self._map(pairs), dtype=np.float32).reshape(len(pairs), len(self.labels))

    def _interpret(self, encoding: Any, output: Floats) -> Floats:
        return output


class Reading(NamedTuple):
    """The likeliest answer in a text, and by how many logits it beats "there is none"."""

    start: int
    end: int
    margin: float


class SpanReader(Encoder[Reading]):
    """An extractive question-answering model of the SQuAD 2 kind."""

    task = "read"
    max_tokens = 384
    _LONGEST_ANSWER = 40

    def read(self, pairs: Sequence[tuple[str, str]]) -> list[Reading]:
        """A reading per (question, text)."""
        return self._map(pairs)

    def _interpret(self, encoding: Any, output: Floats) -> Reading:
        inside = np.array([sequence == 1 for sequence in encoding.sequence_ids])
        allowed = np.tril(np.triu(np.outer(inside, inside)), self._LONGEST_ANSWER)
        scores = np.where(allowed, output[:, 0, None] + output[None, :, 1], -1e4)
        first, last = np.unravel_index(scores.argmax(), scores.shape)
        margin = float(scores[first, last] - output[0].sum())
        return Reading(encoding.offsets[first][0], encoding.offsets[last][1], margin)
