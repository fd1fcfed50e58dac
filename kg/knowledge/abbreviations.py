"""The abbreviations that a document defines."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from guidegraph.kg.knowledge.names import is_abbreviation
from guidegraph.kg.knowledge.word_classes import FUNCTION_WORDS, VERBS

_SHORT = r"[A-Za-z][A-Za-z0-9-]{1,9}"
_IN_BRACKETS = re.compile(rf" [(\[]({_SHORT})[)\];,]")
_IN_LEGEND = re.compile(
    rf"(?:^|[;:.|•,] )({_SHORT})(?:,|:| ?=| [–—-]| \|(?: \w+:)?) ?"
    r"([^\W\d][\w' ’-]{4,70})(?=[;.,(\n]|$)",
    re.MULTILINE,
)
_LAST_WORDS = re.compile(r"[\w'’ /-]*$")
_LONGEST = 90


def defined_abbreviations(texts: Iterable[str]) -> dict[str, str]:
    """Each abbreviation's long form. Of rival definitions, the most frequent."""
    counts = Counter(pair for text in texts for pair in _definitions(text))
    return dict(pair for pair, _ in reversed(counts.most_common()))


def _definitions(text: str) -> Iterator[tuple[str, str]]:
    for match in _IN_BRACKETS.finditer(text):
        if is_abbreviation(match[1]):
            before = _LAST_WORDS.search(text[max(0, match.start() - _LONGEST) : match.start()])
            if before and (long := _long_form(match[1], before[0])):
                yield match[1].removesuffix("s"), long
    for match in _IN_LEGEND.finditer(text):
        if is_abbreviation(match[1]) and _long_form(match[1], match[2]) == match[2].strip():
            yield match[1].removesuffix("s"), match[2].strip()


def _long_form(short: str, before: str) -> str | None:
    """The last words of `before` that hold the letters in order (Schwartz and Hearst, 2003)."""
    letters = [c for c in short.removesuffix("s").lower() if c.isalnum()]
    words = before.split()
    initials = words[-len(letters) :]
    if [word[0].lower() for word in initials] == letters:
        long = " ".join(initials)
    else:
        lowered, position = before.lower(), len(before)
        for index in reversed(range(len(letters))):
            position = lowered.rfind(letters[index], 0, position)
            while index == 0 and position > 0 and lowered[position - 1].isalnum():
                position = lowered.rfind(letters[0], 0, position)
            if position < 0:
                return None
        long = before[before.rfind(" ", 0, position) + 1 :].strip()
    words = long.lower().split()
    if len(words) > len(letters) + 2 or len(long) <= len(short) + 2 or short in long.split():
        return None
    if {words[0], words[-1]} & FUNCTION_WORDS or VERBS.intersection(words[:-1]) - {"based"}:
        return None
    return long
