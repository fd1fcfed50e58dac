"""Whether a patient's own figure falls under a passage's range: week 10 in "weeks 9–10"."""

import re
from collections.abc import Iterator

from guidegraph.kg.search.query import Query
from guidegraph.kg.text import terms

_N = r"(\d+(?:\.\d+)?)"
_OWN_FIGURE = re.compile(rf"(?<![\w./–-])(?<!type ){_N}(?![\d/–]|\.\d|-\d| to \d)")
_BETWEEN = re.compile(rf"{_N}\s?(?:[–-]|to|and)\s?{_N}")
_BELOW = re.compile(
    rf"(?:[<≤]|below|under|less than|up to|younger than)\s?{_N}"
    rf"|{_N}[^,;|\d]{{0,12}} or (?:less|below|under|lower)",
    re.IGNORECASE,
)
_ABOVE = re.compile(
    rf"(?:[>≥]|above|over|more than|greater than|at least|older than)\s?{_N}"
    rf"|{_N}[^,;|\d]{{0,12}} (?:or|and) (?:more|above|over|higher|older)",
    re.IGNORECASE,
)
_NEAR_BEFORE, _NEAR_AFTER = 45, 14  # characters from a range, for the word that it measures


def range_fit(query: Query, text: str) -> int:
    """1 for each figure that a range of its measure takes in; -1 for each that all leave out."""
    fit = 0
    for figure in _OWN_FIGURE.finditer(query.text):
        before, after = query.text[: figure.start()], query.text[figure.end() :]
        measure = {*terms(" ".join(before.split()[-2:]))[-1:], *terms(" ".join(after.split()[:1]))}
        measure = (measure - {"old"}) | ({"age"} if "old" in measure else set())
        verdicts = [
            low <= float(figure[1]) <= high
            for match, low, high in _ranges(text)
            if measure.intersection(terms(_around(text, match)))
        ]
        fit += (1 if any(verdicts) else -1) if verdicts else 0
    return fit


def _ranges(text: str) -> Iterator[tuple[re.Match[str], float, float]]:
    yield from ((m, float(m[1]), float(m[2])) for m in _BETWEEN.finditer(text))
    yield from ((m, 0, float(m[1] or m[2])) for m in _BELOW.finditer(text))
    yield from ((m, float(m[1] or m[2]), float("inf")) for m in _ABOVE.finditer(text))


def _around(text: str, match: re.Match[str]) -> str:
    """Within its own cell."""
    before = text[max(match.start() - _NEAR_BEFORE, 0) : match.start()].rpartition("|")[2]
    return f"{before} {match[0]} {text[match.end() :][:_NEAR_AFTER].partition('|')[0]}"
