"""The fitted judge of emergencies: a linear model of a message's wording and meaning."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from guidegraph.kg.clinical.assertion import is_denied
from guidegraph.kg.encoders.models import Embedder, Floats
from guidegraph.kg.errors import EncoderError
from guidegraph.kg.settings import LibrarySettings

CLASSIFIER_FILE = "emergencies.npz"
URGENT, CLINICIAN = "urgent", "clinician"  # the other outputs are the kinds of emergency

_WORD = re.compile(r"[a-z]+|\d+|[?!]")
_REFERS_BACK = frozenset({"it", "them", "that", "those", "these", "one", "all"})
_STEM = 5  # letters, so that a misspelt ending still counts


def plain(text: str) -> str:
    return text.lower().replace("’", "").replace("'", "")


def phrases(message: str, earlier: str) -> Counter[str]:
    """Words, their stems and pairs; and the earlier message's words, if this one points to it."""
    text = plain(message)
    found = list(_WORD.finditer(text))
    words = [f"#{len(w[0])}" if w[0].isdigit() else w[0] for w in found]
    counts = Counter(f"{a} {b}" for a, b in pairwise(["^", *words, "$"]))
    for place, word in zip(found, words, strict=True):
        if is_denied(text, place.start()):
            counts[f"no:{word}"] += 1
        else:
            counts.update([word, *[f"{word[:_STEM]}-"] * (len(word) > _STEM)])
    if earlier and not _REFERS_BACK.isdisjoint(words):
        counts.update({f"before:{word}" for word in _WORD.findall(plain(earlier))})
    return counts


def weighted(counts: Mapping[str, int], rarity: Mapping[str, float]) -> dict[str, float]:
    """TF-IDF, of unit length."""
    values = {p: (1 + math.log(count)) * rarity[p] for p, count in counts.items() if p in rarity}
    length = math.hypot(*values.values())
    return {phrase: value / length for phrase, value in values.items()}


def meaning(embedder: Embedder, message: str, earlier: str) -> Floats:
    """Of the message alone, and of the conversation."""
    return embedder.embed([message, f"{earlier} {message}".strip()]).reshape(-1)


class Classifier:
    """It has weights for one embedder. With another, or none, it judges by the wording alone."""

    def __init__(self, arrays: Mapping[str, Any]) -> None:
        self._arrays = dict(arrays)
        self._rows = {phrase: n for n, phrase in enumerate(str(arrays["phrases"]).split("\n"))}
        self._rarity = dict(zip(self._rows, arrays["rarity"].tolist(), strict=True))

    def scores(self, message: str, earlier: str, settings: LibrarySettings) -> dict[str, float]:
        """Logits. That of `URGENT` is above 0 for an emergency."""
        arrays, variant, total = self._arrays, "wording", np.float32(0)
        if settings.embedder == str(arrays["embedder"]):
            try:
                embedder = Embedder.load(settings.embedder, settings.models_dir)
                variant, total = "both", meaning(embedder, message, earlier) @ arrays["meaning"]
            except EncoderError:
                pass  # the search that follows reports it; the advice must not wait for that
        values = weighted(phrases(message, earlier), self._rarity)
        weights = arrays[variant][[self._rows[phrase] for phrase in values]].astype(np.float32)
        logits = total + np.array(list(values.values())) @ weights + arrays[f"{variant} bias"]
        return dict(zip(map(str, arrays["outputs"]), logits.tolist(), strict=True))


def load_classifier(settings: LibrarySettings) -> Classifier:
    """A folder of weights that were fitted to one library has no classifier of its own."""
    folders = settings.fitted, LibrarySettings.model_fields["fitted"].default
    return _load(next(f / CLASSIFIER_FILE for f in folders if (f / CLASSIFIER_FILE).is_file()))


@lru_cache(4)
def _load(path: Path) -> Classifier:
    with np.load(path) as arrays:
        return Classifier(arrays)
