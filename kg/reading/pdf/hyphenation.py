"""Writes lines out as one text with spans, mending the words that a line's end has broken."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from itertools import pairwise

from guidegraph.kg.passages import Span
from guidegraph.kg.reading.pdf.lines import is_han
from guidegraph.kg.reading.pdf.model import Line

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_HEAD = re.compile(r"([^\W\d_]+)[-\xad]$")
_TAIL = re.compile(r"[^\W\d_]+")
_SUSPENDED = ("and", "or", "to", "and/or")  # as in "short- and long-term"


class Speller:
    """Knows how one document spells its words where no line break touches them."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._seen: Counter[str] = Counter()
        heads = []
        for line in lines:
            found = _WORD.findall(line.text.lower())
            ends_broken = line.text.endswith(("-", "\xad"))
            whole = found[line.text[0].islower() : len(found) - ends_broken]
            self._seen.update(whole)
            for compound in (word.split("-") for word in whole if "-" in word):
                self._seen.update([*compound, *map("-".join, pairwise(compound))])
                self._seen.update([f"{compound[0]}-", f"-{compound[-1]}"])
            if ends_broken and found:
                heads.append(found[-1].rpartition("-")[2])
        # Word processors break lines only at hyphens that belong there.
        self._hyphenates = sum(head not in self._seen for head in heads) > 0.25 * len(heads)

    def write(self, lines: Sequence[Line], apart: Container[Line] = ()) -> tuple[str, list[Span]]:
        """The lines in `apart` begin entries of their own, and follow a semicolon."""
        text = ""
        spans: list[Span] = []
        for line in lines:
            if text and line in apart:
                text += " " if text[-1] in ".,;:。；：" else "; "
            elif text:
                joint = self._joint(text[-60:], line.text)
                if joint is None:
                    text = text[:-1]
                    spans[-1] = spans[-1]._replace(end=len(text))
                else:
                    text += joint
            for index, word in enumerate(line.words):
                if index and word.spaced:
                    text += " "
                start = len(text)
                text += _printed(word.text) if "\xad" in word.text else word.text
                spans.append(Span(start, len(text), word.frame.page, *word.frame.displayed(word)))
        return text, spans

    def _joint(self, before: str, after: str) -> str | None:
        """What goes between two lines; None if the hyphen that ends the first goes too."""
        if is_han(before[-1]) or is_han(after[0]):
            return ""
        if before[-1] not in "-–—/" or len(before) < 2 or before[-2] == " ":
            return " "
        head, tail = _HEAD.search(before), _TAIL.match(after)
        if not head or not tail:
            return ""
        first, second = head[1].lower(), tail[0].lower()
        joined, hyphenated = self._seen[first + second], self._seen[f"{first}-{second}"]
        if joined > hyphenated:
            return None
        if second in _SUSPENDED and not hyphenated:
            return " "
        if hyphenated or not self._hyphenates or head[1].isupper() != tail[0].isupper():
            return ""
        opens = self._seen[f"{first}-"] or (len(first) > 3 and self._seen[first])
        closes = self._seen[f"-{second}"] and len(first) > 4
        both_words = len(second) > 3 and self._seen[second] and (opens or closes)
        return "" if both_words or tail[0].istitle() or len(first) < 2 else None


def _printed(word: str) -> str:
    """A soft hyphen shows only at the end."""
    return word[:-1].replace("\xad", "") + word[-1].replace("\xad", "-")
