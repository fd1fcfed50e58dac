"""What search knows of a candidate, as the features that its fitted models weigh."""

import math
import re
from collections.abc import Sequence
from functools import reduce

import numpy as np

from guidegraph.kg.clinical.sections import roles_of
from guidegraph.kg.encoders.models import Floats
from guidegraph.kg.metadata.catalog import Entry
from guidegraph.kg.passages import Passage
from guidegraph.kg.records import Key
from guidegraph.kg.search.index import PassageIndex
from guidegraph.kg.search.options import SearchOptions
from guidegraph.kg.search.query import Aspect, Query
from guidegraph.kg.snapshot import Snapshot
from guidegraph.kg.text import word_count, words
from guidegraph.kg.weights import Features

_NEIGHBOURS = (-2, -1, 1, 2)
_POINTER_LENGTH = math.log1p(45)  # words
_ABBREVIATION_KEY = re.compile(r"\b[A-Z][\w-]*[A-Z]\w*(?:,| =|:) [a-zA-Z][^;]{2,60};")
_SAME_NAME = 5  # letters, as a country and its adjective share


def mention_shares(index: PassageIndex, aspect: Aspect) -> Floats:
    """`Aspect.share_in`, for every passage at once."""
    best = np.zeros(len(index), np.float32)
    for wording, worth in aspect.forms():
        postings = [index.lexical.rows_with(term) for term in wording]
        rows, counts = postings[0], np.ones(1, np.intp)
        if postings[1:]:
            rows, counts = np.unique(np.concatenate(postings), return_counts=True)
        best[rows] = np.maximum(best[rows], worth * (counts / len(wording)) ** 2)
    return best


class Coverage:
    """How far each passage, its neighbours and its document mention each thing that is asked."""

    def __init__(self, index: PassageIndex, aspects: Sequence[Aspect]) -> None:
        self._index = index
        self._in_document: dict[int, Floats] = {}
        weights = np.array([aspect.weight for aspect in aspects], np.float32)
        self.weights = weights / max(weights.sum(), 1e-6)
        self.shares = np.zeros((len(aspects), len(index)), np.float16)
        self.whole = np.zeros(len(index), np.float32)
        for number, aspect in enumerate(aspects):
            shares = mention_shares(index, aspect)
            rows = np.flatnonzero(shares > 0)  # few, and half floats are slow to make
            self.shares[number, rows] = shares[rows]
            self.whole[rows] += self.weights[number] * shares[rows]

    def weighted(self, shares: Floats) -> Floats:
        """Not `@`: on some processors, OpenBLAS warns of invalid values in small, valid ones."""
        total: Floats = (self.weights[:, None] * shares).sum(axis=0)
        return total

    def own(self, keys: Sequence[Key]) -> Floats:
        """A row per aspect, and a column per key."""
        return self.shares[:, [self._index.row(key) for key in keys]].astype(np.float32)

    def nearby(self, keys: Sequence[Key]) -> Floats:
        def shifted(step: int) -> Floats:
            last = self._index.size_of
            return self.own([(d, min(max(n + step, 0), last(d) - 1)) for d, n in keys])

        return reduce(np.maximum, map(shifted, _NEIGHBOURS), self.own(keys))

    def in_document(self, keys: Sequence[Key]) -> Floats:
        """The share of the document's passages that mention it: near 1 for a label's own drug."""
        shares = self._in_document
        for document in {key[0] for key in keys} - shares.keys():
            first = self._index.row((document, 0))
            mentioned = self.shares[:, first : first + self._index.size_of(document)] == 1
            shares[document] = mentioned.mean(axis=1, dtype=np.float32)
        return (
            np.array([shares[key[0]] for key in keys], np.float32)
            .reshape(len(keys), len(self.weights))
            .T
        )


def word_signals(query: Query, coverage: Coverage, keys: Sequence[Key]) -> list[Features]:
    own, document = coverage.own(keys), np.sqrt(coverage.in_document(keys))
    implied = np.maximum(own, document)
    columns = {
        "coverage": coverage.weighted(own),
        "coverage with neighbours": coverage.weighted(coverage.nearby(keys)),
        "coverage with document": coverage.weighted(implied),
        "coverage by document": coverage.weighted(document),
    }
    kinds = {
        "drugs": [aspect.is_drug for aspect in query.aspects],
        "diseases": [aspect.type == "disease" for aspect in query.aspects],
        "population": [aspect.type == "population" for aspect in query.aspects],
    }
    for kind, chosen in kinds.items():
        if any(chosen):
            columns[f"lacks {kind}"] = 1 - implied[chosen].mean(axis=0)
            columns[f"document on {kind}"] = document[chosen].max(axis=0)
    columns["coverage, if loose"] = columns["coverage"] * query.looseness
    return [{name: float(values[n]) for name, values in columns.items()} for n in range(len(keys))]


def source_signals(
    snapshot: Snapshot, entry: Entry, query: Query, options: SearchOptions
) -> Features:
    is_its_year = str(entry.year) in query.text
    names = [c.words.lower() for c in query.aspects if c.features["capitalised"] and not c.type]
    label = (
        set() if entry.is_row else {w[:_SAME_NAME] for w in words(f"{entry.name} {entry.title}")}
    )
    return {
        "source named": (entry.id in query.sources) + options.prefers(entry.name, entry.publisher),
        "file named": any(name[:_SAME_NAME] in label for name in names),
        "year named": is_its_year,
        "older edition": snapshot.catalog.edition(entry) != "current" and not is_its_year,
    }


def passage_signals(passage: Passage) -> Features:
    """How likely it is to answer anything, whatever is asked."""
    length = math.log1p(word_count(passage.text))
    roles = {role for heading in passage.path[-3:] for role in roles_of(heading)}
    return {
        f"kind: {passage.kind}": 1,
        f"length of {'row' if passage.cells else 'text'}": length,
        "is a question": passage.text.endswith("?"),
        "is a sentence": passage.text.rstrip("\"')]").endswith("."),
        "points elsewhere": length < _POINTER_LENGTH and ", see " in f", {passage.text.lower()}",
        "is a key to abbreviations": len(_ABBREVIATION_KEY.findall(passage.text)) > 2,
        "is a line of the contents": passage.text.rstrip("0123456789 ").endswith(".."),
        "numbered": passage.is_numbered,
        **{f"section: {role}": 1 for role in roles},
    }
