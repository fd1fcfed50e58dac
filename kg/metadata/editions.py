"""Recognises editions of one guideline.

Calling a current guideline outdated does more harm than missing an edition, so two documents must
share their publisher and the subject of their titles. Their texts settle the doubtful cases.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np

from guidegraph.kg.metadata.publishers import short_name
from guidegraph.kg.reading.content import Block
from guidegraph.kg.text import terms, words

_SKETCH_SIZE = 128
_SHINGLE_WORDS = 3
_CANDIDATES = 20  # compared with each document, so that thousands of one title stay quick
# The share of their text that two documents must have in common, in these two cases.
_REWORDED_TITLE = 0.25
_UNKNOWN_PUBLISHER = 0.1
_EDITION_MARKS = re.compile(
    r"\b(?:\d+(?:st|nd|rd|th)|first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth)"
    r" (?:revised )?(?=edition|ed\b|list|report|revision|version)"
    r"|\b(?:version|edition|revision|rev|v)\.? ?\d+(?:\.\d+)*"
    r"|(?:19|20)\d\d ?(?:年修订版|年版|年|版)?"
    r"|\b(?:january|february|march|april|may|june|july|august|september|october|november|december"
    r"|edition|ed|version|revised|revision|updated?|final|new|old)\b|第.{1,2}版|修订版",
    re.IGNORECASE,
)
_PART = re.compile(r"(?<![a-z])(?:part|section|chapter|module|volume)[ _-]?(\d+|[ivx]+\b)")
_GENERIC = frozenset(
    terms(
        """guideline guidance clinical practice recommendation statement consensus protocol policy
        manual handbook standard care management diagnosis treatment assessment patient national
        report document reaffirmation 指南"""
    )
)


class Described(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def title(self) -> str: ...
    @property
    def publisher(self) -> str: ...
    @property
    def year(self) -> int | None: ...
    @property
    def fingerprint(self) -> bytes: ...
    @property
    def superseded(self) -> bool: ...


def fingerprint(blocks: Sequence[Block]) -> bytes:
    """A bottom-k MinHash of the text's three-word runs."""
    text = " ".join(block.text for block in blocks if block.kind != "furniture")
    hashes = np.fromiter(map(zlib.crc32, map(str.encode, words(text))), np.uint64)
    count = max(len(hashes) - _SHINGLE_WORDS + 1, 0)
    mixed = np.zeros(count, dtype=np.uint64)
    for offset in range(_SHINGLE_WORDS):
        mixed = (mixed + hashes[offset : offset + count]) * np.uint64(0x9E3779B97F4A7C15)
    return np.unique(mixed >> np.uint64(32))[:_SKETCH_SIZE].astype("<u4").tobytes()


def newer_editions(documents: Iterable[Described]) -> dict[str, str]:
    """The name of the newest edition, for each document that has a newer one."""
    shelves: dict[tuple[str, frozenset[str]], list[Described]] = defaultdict(list)
    for document in documents:
        if document.year:
            publisher = short_name(document.publisher).casefold()
            shelves[publisher, _title_terms(document) - _GENERIC].append(document)
    newest: dict[str, str] = {}
    for shelf in shelves.values():
        shelf.sort(key=lambda document: (-(document.year or 0), document.name))
        for position, older in enumerate(shelf):
            for newer in shelf[: min(position, _CANDIDATES)]:
                if (
                    newer.year != older.year
                    and not newer.superseded
                    and _are_editions(older, newer)
                ):
                    newest[older.name] = newest.get(newer.name, newer.name)
                    break
    return newest


def _title_terms(document: Described) -> frozenset[str]:
    return _subject(document.title, document.publisher)


@lru_cache(50_000)  # each snapshot asks about every document
def _subject(title: str, publisher: str) -> frozenset[str]:
    title = _EDITION_MARKS.sub(" ", title)
    # "Hepatitis A" and "part I" differ from their siblings by what is otherwise a stop word.
    letters = re.findall(r"(?<=\w )[AIST]\b(?! [A-Z][a-z])|[<>≤≥]", title)
    letters += re.findall(r"\b(?:over|under|before|after|without)\b", title.lower())
    own_name = terms(f"{publisher} {short_name(publisher)}")
    return frozenset({*terms(title), *letters} - set(own_name))


def _are_editions(older: Described, newer: Described) -> bool:
    parts = [_PART.findall(document.name.lower()) for document in (older, newer)]
    if all(parts) and parts[0] != parts[1]:
        return False
    title = _title_terms(older)
    if title != _title_terms(newer) or not title - _GENERIC:
        return _overlap(older.fingerprint, newer.fingerprint) >= _REWORDED_TITLE
    return (
        bool(older.publisher)
        or _overlap(older.fingerprint, newer.fingerprint) >= _UNKNOWN_PUBLISHER
    )


def _overlap(first: bytes, second: bytes) -> float:
    """An estimate of the Jaccard similarity of two texts."""
    one, other = (set(np.frombuffer(sketch, "<u4").tolist()) for sketch in (first, second))
    sample = sorted(one | other)[:_SKETCH_SIZE]
    return len((one & other).intersection(sample)) / len(sample) if sample else 0.0
