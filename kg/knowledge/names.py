"""The key under which a name is filed, and finding filed names in running text."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from guidegraph.kg.text import american

DATA = Path(__file__).parent / "data"

_PREFIXES = "non|anti|extra|intra|pre|post|hyper|hypo|multi|co|sub|photo|micro"
_TOKEN = re.compile(
    rf"(?! )((?:(?i:{_PREFIXES})[-‐‑])?[^\W\d_]+(?:['’][st]\b)?"
    r"|\d+|[,;:()\[\]|\n•?!]|(?<!\b[A-Z])\.)"
)
_SPELLED = {"α": "alpha", "β": "beta", "γ": "gamma", "ii": "2", "iii": "3"}
_DECORATION = re.compile(r"[-‐‑]|['’]s$|['’]")

# Each ends in another disease's name, and is no kind of that disease.
FALSE_KINDS = (
    "ocular hypertension", "pulmonary hypertension", "pulmonary arterial hypertension",
    "portal hypertension", "intracranial hypertension", "venous hypertension", "heat stroke",
    "yellow fever", "hay fever", "respiratory depression", "bone marrow depression",
    "ST depression", "cardiac asthma", "German measles", "Ludwig angina",
)  # fmt: skip


class Tokens(NamedTuple):
    """A text's words and punctuation: as keys, and where each starts and ends."""

    keys: list[str]
    starts: list[int]
    ends: list[int]


@lru_cache(maxsize=200_000)
def fold(word: str) -> str:
    """One form for a word's case, number and spelling. Unlike a stem, it keeps its ending."""
    if len(word) <= 4 and word.isupper() and word.isascii():
        return _SPELLED.get(word.lower(), word.lower())
    word = american(_DECORATION.sub("", unicodedata.normalize("NFKC", word).lower()))
    if len(word) > 4 and word.endswith("ies"):
        word = word[:-3] + "y"
    elif len(word) > 3 and word[-1] == "s" and word[-2] not in "sui":
        word = word[:-1]
    if len(word) > 4:
        word = word[:-2] if word.endswith("ogue") else word.removesuffix("e")
    return _SPELLED.get(word, word)


def tokenize(text: str) -> Tokens:
    pieces = _TOKEN.split(text)  # gaps and tokens in turn
    edges = list(accumulate(map(len, pieces)))
    return Tokens(list(map(fold, pieces[1::2])), edges[:-1:2], edges[1::2])


@lru_cache(maxsize=50_000)
def name_key(name: str) -> str:
    return " ".join(fold(word) for word in _TOKEN.findall(name) if word[0].isalnum())


def is_abbreviation(name: str) -> bool:
    """Such a name means something only in its capitals: "ALL", "eGFR", "CCBs"."""
    capitals = sum(map(str.isupper, name))
    return " " not in name and capitals >= 2 and capitals >= sum(map(str.islower, name))


def in_capitals(written: str) -> bool:
    return sum(map(str.isupper, written)) >= 2


def openings(keys: Iterable[str]) -> set[str]:
    """Every run of words with which a longer key starts."""
    found: set[str] = set()
    for key in keys:
        while (key := key.rpartition(" ")[0]) and key not in found:
            found.add(key)
    return found


def runs(keys: Sequence[str], first: int, opens: Callable[[str], bool]) -> list[tuple[int, str]]:
    """The end and key of each run from `first` that may be a name, longest first."""
    key, end = keys[first], first + 1
    found = [(end, key)]
    while end < len(keys) and opens(key):
        key, end = f"{key} {keys[end]}", end + 1
        found.append((end, key))
    return found[::-1]


def data_lines(name: str) -> Iterator[str]:
    """The lines of one of this package's word lists, without comments."""
    text = (DATA / name).read_text(encoding="utf-8")
    return (line for line in text.splitlines() if line and not line.startswith("#"))
