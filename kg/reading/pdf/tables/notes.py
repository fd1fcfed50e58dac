"""The footnotes under a table, and the rows to which they apply."""

import re
from collections.abc import Sequence

from guidegraph.kg.reading.pdf.model import Line, Word
from guidegraph.kg.reading.pdf.scripts import SYMBOL_MARKS

_SYMBOLS = re.compile(rf"([{SYMBOL_MARKS}])\1*")
_GENERAL = re.compile(r"(?:notes?|nb|caution|warning|important|注)\s*[:：.]", re.IGNORECASE)


def opens_note(line: Line) -> str:
    """The mark with which the line begins, if any."""
    symbols = _SYMBOLS.match(line.text)
    return line.words[0].opening_mark or (symbols[0] if symbols else "")


def split_notes(lines: Sequence[Line]) -> list[list[Line]]:
    """One paragraph may hold several notes, each after its mark."""
    notes: list[list[Line]] = [[]]
    for line in lines:
        words: list[Word] = []
        for word in line.words:
            marked = word.opening_mark or (word.spaced and _SYMBOLS.match(word.text))
            if marked and (not words or words[-1].text[-1] in ".;"):
                notes[-1] += [Line.of(words)] if words else []
                notes.append([])
                words = []
            words.append(word)
        notes[-1].append(Line.of(words))
    return [note for note in notes if note]


def applies(mark: str, note: str, words: Sequence[Word]) -> bool:
    if not mark:
        return bool(_GENERAL.match(note)) and 12 < len(note) < 400
    return any(
        mark in word.marks or any(found[0] == mark for found in _SYMBOLS.finditer(word.text))
        for word in words
    )
