"""Finds a model's words in a passage, and the whole statement of which they are part."""

import re

from guidegraph.kg.knowledge.rules.clauses import Span
from guidegraph.kg.passages import BULLET, Passage
from guidegraph.kg.text import sentence_ranges

# One character for one, so that offsets hold.
_PLAIN = str.maketrans("‘’“”‐‑–—−μ•İ", "''\"\"-----µ I")
# A match is never part of a word, a decimal, a range or a rate: "5 mg" is not in "2.5 mg/kg".
_OPENS = r"(?<![a-z\d])(?<![a-z\d]-)(?:(?!\d)|(?<!\d[.,/])(?<![<>≤≥.])(?<![<>≤≥] )(?<!\d to ))"
_CLOSES = r"(?![a-z\d]|(?<=\d)[.,/-]\d|(?<=[gl\d])/)"


def locate(words: str, text: str, start: int = 0, end: int | None = None) -> Span | None:
    """Where they stand in text[start:end], whatever the case, spacing and style of dashes."""
    wanted = words.translate(_PLAIN).lower().strip(' \n.,;:"').split()
    if not wanted:
        return None
    pattern = re.compile(_OPENS + r"\s+".join(map(re.escape, wanted)) + _CLOSES)
    match = pattern.search(text.translate(_PLAIN).lower(), start)
    return match.span() if match and (end is None or match.end() <= end) else None


def statement(passage: Passage, span: Span) -> list[Span]:
    """The sentences that the span touches, after those from which they hang in a list."""
    text = passage.text
    if passage.kind == "table_row":
        return [(0, len(text))]
    sentences = sentence_ranges(text)
    own = [(start, end) for start, end in sentences if start < span[1] and end > span[0]]
    depth = _depth(text, span[0])
    parents: list[Span] = []
    for start, end in reversed(sentences):
        if end <= span[0] and (above := _depth(text, start)) < depth:
            depth = above
            parents.insert(0, (start, end))
    return parents + own


def _depth(text: str, position: int) -> int:
    """The indent of a list item's bullet; -1 outside a list."""
    line = text[text.rfind("\n", 0, position) + 1 :]
    return line.index(BULLET) if line.lstrip(" ").startswith(BULLET) else -1
