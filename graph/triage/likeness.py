"""A second signal for emergencies in words that no rule foresees: likeness to labelled examples."""

import contextlib
import hashlib
import re
import uuid
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from guidegraph.graph.datafiles import read_data
from guidegraph.kg.encoders.models import Embedder, Floats
from guidegraph.kg.settings import LibrarySettings

_ORDINARY = "ordinary"
_RIDGE = 0.7
_URGENT_SCORE = 0.1  # on a scale from -1, an ordinary complaint, to 1, an emergency
_RELATED = 0.35
_SAME_KIND = 0.55  # first aid for the wrong emergency could harm, so below this it is "other"
_DENIAL = re.compile(
    r"\b(?:no|without|denies|not (?:have|had|got|feel\w*|suicidal))\b.*?(?= but | and | just |$)"
)


def resembled_kind(clauses: Sequence[str], settings: LibrarySettings) -> str | None:
    # The embedder takes "no chest pain" for chest pain.
    text = ", ".join(_DENIAL.sub("", clause) for clause in clauses)
    if len(text.split()) < 4:
        return None
    kinds, vectors, weights = _examples(settings.embedder, settings.models_dir)
    vector = Embedder.load(settings.embedder, settings.models_dir).embed([text])[0]
    likeness = vectors @ vector
    urgent = np.where(np.array(kinds) == _ORDINARY, -1, likeness)
    if likeness @ weights < _URGENT_SCORE or urgent.max() < _RELATED:
        return None
    return kinds[urgent.argmax()] if urgent.max() >= _SAME_KIND else "other"


@cache
def _examples(embedder: str, models_dir: Path) -> tuple[list[str], Floats, Floats]:
    """Each example's kind, its vector, and its weight in a ridge regression on the labels."""
    table = read_data("examples")
    rows = [(kind, line) for kind, lines in table.items() for line in lines.strip().splitlines()]
    kinds, texts = [kind for kind, _ in rows], [text for _, text in rows]
    digest = hashlib.sha256("\n".join([embedder, *texts]).encode()).hexdigest()[:16]
    path = models_dir / f"emergencies-{digest}.npy"
    try:
        vectors = np.load(path)
    except (OSError, ValueError, EOFError):
        vectors = Embedder.load(embedder, models_dir).embed(texts)
        with contextlib.suppress(OSError):  # a read-only folder only costs time
            draft = path.with_name(f"{uuid.uuid4().hex}.npy")
            np.save(draft, vectors)
            draft.replace(path)
    labels = np.array([-1 if kind == _ORDINARY else 1 for kind in kinds])
    weights = np.linalg.solve(vectors @ vectors.T + _RIDGE * np.eye(len(kinds)), labels)
    return kinds, vectors, weights.astype(np.float32)
