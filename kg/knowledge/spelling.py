"""Corrects a misspelt name, but never into a different one."""

import re
from collections.abc import Iterable

from rapidfuzz import process
from rapidfuzz.distance import OSA

SHORTEST_WORD = 6

_SHORTEST_SLIP = 7
_LONG_WORD = 9
# Each pair differs by a letter or two, and means the opposite.
_OPPOSITES = re.compile(r"hyper|hypo|micro|macro|inter|intra|ecto|endo|exo|ectom|ostom|otom|^a[bd]")
_SOUNDS = [
    (re.compile(pattern), sound)
    for pattern, sound in [
        (r"ph", "f"),
        (r"(?<=.)h", ""),
        (r"[ckqsxz]+", "s"),
        (r"(?<=.)[aeiouy]+", ""),
        (r"(.)\1", r"\1"),
    ]
]


def corrections(word: str, names: Iterable[str]) -> list[str]:
    """The nearest names of which the word could be a slip of the finger or a spelling by ear."""
    near = process.extract(word, list(names), scorer=OSA.distance, score_cutoff=3, limit=None)
    plausible = [
        (distance, name)
        for name, distance, _ in near
        if _OPPOSITES.findall(name) == _OPPOSITES.findall(word) or not _OPPOSITES.search(word)
        if (distance == 1 and len(word) >= _SHORTEST_SLIP)
        or (distance <= 2 + (len(word) >= _LONG_WORD) and _sound(name) == _sound(word))
    ]
    return sorted({name for distance, name in plausible if distance == min(plausible)[0]})


def _sound(word: str) -> str:
    for pattern, sound in _SOUNDS:
        word = pattern.sub(sound, word)
    return word
