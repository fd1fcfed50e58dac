"""A second signal for emergencies in words that no rule foresees: likeness to labelled examples."""

import contextlib
import hashlib
import re
import uuid
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from guidegraph.graph.datafiles import read_data
from guidegraph.kg.encoders.models import Embedder, Floats
from guidegraph.kg.settings import LibrarySettings

_RIDGE = 0.7
_URGENT_SCORE = 0.1  # on a scale from -1, an ordinary complaint, to 1, an emergency
_RELATED = 0.35
_SAME_KIND = 0.55  # first aid for the wrong emergency could harm, so below this it is "other"
_DENIAL = re.compile(
    r"\b(?:no|without|denies|not (?:have|had|got|feel\w*|suicidal))\b.*?(?= but | and | just |$)"
)


class _Examples(NamedTuple):
    kinds: list[str]  # of the emergencies
    vectors: Floats  # of the same
    direction: Floats  # from ordinary complaints towards emergencies


def resembled_kind(clauses: Sequence[str], settings: LibrarySettings) -> str | None:
    # The embedder takes "no chest pain" for chest pain.
    text = ", ".join(_DENIAL.sub("", clause) for clause in clauses)
    if len(text.split()) < 4:
        return None
    examples = _examples(settings.embedder, settings.models_dir)
    vector = Embedder.load(settings.embedder, settings.models_dir).embed([text])[0]
    likeness = examples.vectors @ vector
    closest = likeness.max()
    if examples.direction @ vector < _URGENT_SCORE or closest < _RELATED:
        return None
    return examples.kinds[likeness.argmax()] if closest >= _SAME_KIND else "other"


@cache
def _examples(embedder: str, models_dir: Path) -> _Examples:
    """Fitted once for each embedder and list of examples, and kept with the models."""
    table = {kind: lines.strip().splitlines() for kind, lines in read_data("examples").items()}
    ordinary = table.pop("ordinary")
    kinds = [kind for kind, lines in table.items() for _ in lines]
    urgent = [line for lines in table.values() for line in lines]
    digest = hashlib.sha256(repr((embedder, _RIDGE, urgent, ordinary)).encode()).hexdigest()[:16]
    path = models_dir / f"emergencies-{digest}.npy"
    try:
        fitted = np.load(path)
    except (OSError, ValueError, EOFError):
        fitted = _fit(Embedder.load(embedder, models_dir), urgent, ordinary)
        with contextlib.suppress(OSError):  # a read-only folder only costs time
            draft = path.with_name(f"{uuid.uuid4().hex}.npy")
            np.save(draft, fitted)
            draft.replace(path)
    return _Examples(kinds, fitted[:-1], fitted[-1])


def _fit(embedder: Embedder, urgent: list[str], ordinary: list[str]) -> Floats:
    """A row for each urgent example, and last the direction that a ridge regression finds."""
    vectors = embedder.embed([*urgent, *ordinary])
    labels = np.array([1] * len(urgent) + [-1] * len(ordinary))
    weights = np.linalg.solve(vectors @ vectors.T + _RIDGE * np.eye(len(labels)), labels)
    return np.vstack([vectors[: len(urgent)], weights @ vectors], dtype=np.float32)
