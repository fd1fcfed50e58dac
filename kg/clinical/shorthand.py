"""Abbreviations, and the other ways in which clinicians save keystrokes."""

import re
from collections.abc import Iterator
from functools import cache

from guidegraph.kg.clinical.rules import DATA, read_rules

_PIECE = re.compile(r"[^\s,;:?!()\[\]\"']+")
_JOINED = re.compile(r"[^/+&-]+")


def meanings_of(written: str) -> list[str]:
    """What it may stand for, the commonest first."""
    in_its_case, in_any_case = _abbreviations()
    for form in (written, re.sub(r"(?<=[A-Z])s$", "", written)):
        if found := in_its_case.get(form) or in_any_case.get(form.lower()):
            return found
    return []


def find_abbreviations(text: str) -> Iterator[tuple[int, int, list[str]]]:
    """The start, end and meanings of each. "w/o" is one, and "ACEi/ARB" is two."""
    for piece in _PIECE.finditer(text):
        if meanings := meanings_of(piece[0]):
            yield piece.start(), piece.end(), meanings
        elif meanings := meanings_of(bare := piece[0].rstrip(".")):
            yield piece.start(), piece.start() + len(bare), meanings
        else:
            parts = _JOINED.finditer(text, piece.start(), piece.start() + len(bare))
            yield from ((*part.span(), found) for part in parts if (found := meanings_of(part[0])))


def write_out_figures(text: str) -> str:
    """ "78F" is a 78-year-old woman, and "32/40" is 32 weeks pregnant."""
    for pattern, replacement in _figures():
        text = pattern.sub(replacement, text)
    return text


@cache
def _figures() -> list[tuple[re.Pattern[str], str]]:
    return [
        (re.compile(rf"(?<![\w./-])(?:{rule['words']})(?![\w/])", re.IGNORECASE), rule["means"])
        for rule in read_rules("shorthand")["figures"]
    ]


@cache
def _abbreviations() -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    in_its_case, in_any_case = {}, dict[str, list[str]]()
    for line in (DATA / "abbreviations.txt").read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            forms, meanings = line.split(" = ")
            for form in forms.split(" | "):
                in_its_case[form.removesuffix("!")] = meanings.split("; ")
                if not form.endswith("!"):
                    in_any_case.setdefault(form.lower(), meanings.split("; "))
    return in_its_case, in_any_case
