"""Finds the passages that hold an exact phrase."""

import re
from collections import Counter
from collections.abc import Set

import numpy as np

from guidegraph.kg.errors import InputError
from guidegraph.kg.records import Evidence
from guidegraph.kg.snapshot import Snapshot
from guidegraph.kg.text import terms

_PASSAGES_READ = 1000


def holding_phrase(
    snapshot: Snapshot, phrase: str, query: str, allowed: Set[int]
) -> list[Evidence]:
    """Whatever the case, spacing and kind of dash. The closest to the query come first."""
    if not (wording := terms(phrase)):
        raise InputError("A phrase needs a name, a number or another word that carries meaning.")
    index, pieces = snapshot.index, re.split(r"[\s‐-―-]+", phrase)
    body = r"[\s‐-―-]*".join(map(re.escape, pieces))
    pattern = re.compile(rf"(?<![a-z\d])(?<!\d\.){body}(?![a-z\d]|\.\d)", re.IGNORECASE)
    rows = index.lexical.rows_with_all(wording)
    rows = rows[index.mask(allowed)[rows]]
    scores = index.lexical.scores(Counter([*wording, *terms(query)]))
    best = rows[np.argsort(-scores[rows], kind="stable")[:_PASSAGES_READ]]
    found = []
    for key, passage in snapshot.passages(map(index.key, best)).items():
        match = pattern.search(passage.text)
        if match or pattern.search(" ".join([*passage.path[-1:], *passage.notes])):
            page = passage.page_at(match.start() if match else 0)
            found.append(snapshot.evidence(key, passage, page, float(scores[index.row(key)])))
    return found
