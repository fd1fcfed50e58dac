"""What is known of English words before any library is read."""

import gzip
import math
import re
from functools import cache
from importlib.metadata import distribution
from importlib.resources import files
from itertools import chain
from pathlib import Path

import msgpack

from guidegraph.kg.text import terms

WORD = re.compile(r"\d+(?:\.\d+)+|[^\W_]+")
Terms = tuple[str, ...]

_WORDS_PER_PASSAGE = 50
_SHORTEST_SLIP, _LONGEST_SLIP = 5, 16
_LETTERS = "abcdefghijklmnopqrstuvwxyz"


def is_framing(term: str) -> bool:
    """Whether it only frames a question, so that its absence from a passage means little."""
    return term in _question_words()[0]


def same_as(phrase: str) -> list[Terms]:
    """How a guideline might put a question's "side effect" or "avoid"."""
    return _question_words()[1].get(_key(phrase), [])


def everyday_rarity(word: str) -> float:
    """Its inverse document frequency in ordinary English: infinite for a technical word."""
    frequency = _frequencies().get(word.lower())
    return -math.log(frequency * _WORDS_PER_PASSAGE) if frequency else math.inf


def is_english_word(word: str) -> bool:
    """However rare."""
    return word.lower() in _all_words()


def single_edit_variants(word: str) -> set[str]:
    """What it would be with one letter added, dropped or swapped with the next."""
    is_plain = word.isalpha() and word.isascii() and word.islower()
    if not (is_plain and _SHORTEST_SLIP <= len(word) <= _LONGEST_SLIP):
        return set()
    cuts = [(word[:n], word[n:]) for n in range(1, len(word) + 1)]
    return {
        *(start + letter + end for start, end in cuts for letter in _LETTERS),
        *(start + end[1:] for start, end in cuts if end),
        *(start + end[1] + end[0] + end[2:] for start, end in cuts if len(end) > 1),
    }


@cache
def _frequencies() -> dict[str, float]:
    return {word: 10 ** (-n / 100) for n, words in enumerate(_word_list("small")) for word in words}


@cache
def _all_words() -> frozenset[str]:
    return frozenset(chain.from_iterable(_word_list("large")))


def _word_list(size: str) -> list[list[str]]:
    """Words by centibel, from wordfreq's documented file: importing it would slow every `ask`."""
    path = distribution("wordfreq").locate_file(f"wordfreq/data/{size}_en.msgpack.gz")
    rows: list[list[str]] = msgpack.unpackb(gzip.decompress(Path(str(path)).read_bytes()))
    return rows[1:]  # the first is the file's header


@cache
def _question_words() -> tuple[frozenset[str], dict[Terms, list[Terms]]]:
    lines = (files("guidegraph.kg") / "data/question_words.txt").read_text("utf-8").splitlines()
    framing = frozenset(term for line in lines if line.startswith("@") for term in terms(line))
    pairs = (line.split(" = ") for line in lines if " = " in line and not line.startswith("#"))
    same = {
        _key(form): [tuple(terms(wording)) for wording in wordings.split(", ")]
        for forms, wordings in pairs
        for form in forms.split(" | ")
    }
    return framing, same


def _key(phrase: str) -> Terms:
    return tuple((terms(word) or [word])[0] for word in WORD.findall(phrase.lower()))
