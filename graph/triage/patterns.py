"""The patterns of data/emergencies.toml, and the plain spelling that they are written for."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

from rapidfuzz import process
from rapidfuzz.distance import OSA

from guidegraph.graph.datafiles import read_data

# Chinese has no spaces, so a word's edge is only an edge between Latin letters or digits.
EDGE = r"(?:(?<![a-z0-9])|(?![a-z0-9]))"
_GAP = r",? (?:(?!(?:not?|never|without|but) )[\w/]+,? ){0,4}"


def red_flags() -> dict[str, Any]:
    return read_data("emergencies")


@cache
def pattern(table: str, name: str, suffix: str = "") -> re.Pattern[str]:
    """Compiled on first use, since most questions need only a few."""
    source = red_flags()[table][name].strip().replace("\n", "|")
    source = re.sub(r"\{([a-z]+)\}", lambda word: red_flags()["words"][word[1]], source)
    if table == "signs":
        source = source.replace(r"(?:\w+ )", r"(?:(?!not? |never )\w+ )")
    source = source.replace(" ~ ", _GAP).replace("~ ", _GAP[3:])
    return re.compile(rf"{EDGE}(?:{source}){EDGE}(?!\.\d){suffix}")


def plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).lower()
    text = re.sub(r"['’‘`´%°]", "", text).replace("&", " and ")
    text = re.sub(r"[^\w\n.,;:!?/。]+", " ", text)
    text = re.sub(r"([a-z])\1{2,}", r"\1\1", text)
    text = re.sub(r"[a-z]{4,20}", lambda word: _corrected(word[0]), text)
    respell = red_flags()["respell"]
    return re.sub(rf"\b(?:{'|'.join(respell)})\b", lambda word: respell[word[0]], text)


@cache
def _vocabulary() -> tuple[list[str], frozenset[str]]:
    data = red_flags()
    written = " ".join(p for table in ("words", "signs", "frames") for p in data[table].values())
    spellings = data["spellings"].split()
    return spellings, frozenset(re.findall("[a-z]+", f"{written} {data['not_misspelt']}"))


@lru_cache(maxsize=20_000)
def _corrected(word: str) -> str:
    spellings, known = _vocabulary()
    if word in known or word in spellings:
        return word
    slips = 1 if len(word) < 8 else 2
    # Slips seldom touch the first letter, and an inflection is not a slip.
    near = [s for s in spellings if s[0] == word[0] and not word.startswith(s)]
    best = process.extractOne(word, near, scorer=OSA.distance, score_cutoff=slips)
    return best[0] if best else word
