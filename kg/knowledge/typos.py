"""Corrects a misspelt name, but never into a different one."""

import re
from collections.abc import Iterable

SHORTEST_WORD, LONGEST_WORD = 6, 40

# The shorter a word, the likelier that a near miss is another word in its own right.
_SHORTEST_SLIP = 7
_LONG_WORD = 9
_ORDINARY_ENDING = re.compile(r"(?:ing|tion|ed|ly|ist|ness)$")
# Each pair differs by a letter or two, and means the opposite.
_OPPOSITES = re.compile(r"hyper|hypo|micro|macro|inter|intra|ecto|endo|exo|ectom|ostom|otom|^a[bd]")
_SIBILANTS = re.compile(r"[csxz]+")
_VOWELS = re.compile(r"(?<=.)[aeiouyh]+")
_DOUBLED = re.compile(r"(.)\1")


def corrections(word: str, names: Iterable[str]) -> list[str]:
    """The nearest names of which the word could be a slip of the finger or a spelling by ear."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    near = process.extract(word, list(names), scorer=OSA.distance, score_cutoff=2, limit=None)
    plausible = [
        (distance, name) for name, distance, _ in near if _is_plausible(word, name, distance)
    ]
    return sorted({name for distance, name in plausible if distance == min(plausible)[0]})


def _is_plausible(word: str, name: str, distance: int) -> bool:
    if _OPPOSITES.search(word) and _OPPOSITES.findall(name) != _OPPOSITES.findall(word):
        return False
    if len(word) < _LONG_WORD and _ORDINARY_ENDING.search(word):
        return False
    if distance == 1 and len(word) >= _SHORTEST_SLIP:
        return True
    sounds = [_DOUBLED.sub(r"\1", _SIBILANTS.sub("s", w.replace("ph", "f"))) for w in (word, name)]
    if len(word) >= _LONG_WORD:
        sounds = [_VOWELS.sub("", sound) for sound in sounds]
    return sounds[0] == sounds[1]
