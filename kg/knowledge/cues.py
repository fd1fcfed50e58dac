"""The ontology's cue phrases: a small pattern language over lower-case text."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Generic, TypeVar

Owner = TypeVar("Owner")

_ELEMENT = re.compile(r"\{[^}]*\}|\S+")
_WORDS = re.compile(r"\^?[\w'*-]+(?:/[\w'*-]+)*\??")
_SLOT = re.compile(r"\{(subject|object)(?:=(.+))?\}")
_WORD = re.compile(r"\w+")
_SPACE = r"[ ,:()“”]+"
_GAP = rf"(?:[^ ,:;()]+{_SPACE}){{0,6}}?"
# Where a command can start: after a recommendation's number, a comma or "clinicians should".
_CLAUSE_START = (
    r"(?:^|(?<=[,:;•] )|(?<=\d )|(?<=\bthen )|(?<=(?:ans|ers|ist|ors|sts) should ))"
    r"(?:(?:urgently|also) )?"
)
_COMMON = frozenset({"is", "are", "be", "of", "in", "to", "for", "with", "the", "a", "an", "as"})
_TRIGGER_LETTERS = 5


class Cue:
    """A slot at either end stands for the rest of the clause on that side."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.words = frozenset(re.findall(r"[a-z]+", source.lower()))
        elements = _ELEMENT.findall(source.lower())
        for element in elements:
            if not (element == "..." or _SLOT.fullmatch(element) or _WORDS.fullmatch(element)):
                raise ValueError(f"{element!r} is not a word, {{subject}}, {{object}} or ...")
        slots = [slot[1] for slot in map(_SLOT.fullmatch, elements) if slot]
        if len(slots) != len(set(slots)):
            raise ValueError("{subject} and {object} may each stand only once")
        self.before = self._take_slot(elements, 0)
        self.after = self._take_slot(elements, -1)
        self.loose = elements[:1] == ["..."]  # words may stand between its first slot and the rest
        self._elements = elements
        required = [
            [_WORD.findall(word.replace("_", " ")) for word in element.split("/")]
            for element in " ".join(_SLOT.sub(r"\2", element) for element in elements).split()
            if element != "..." and element[-1] != "?"
        ]
        if not required or not all(words for choice in required for words in choice):
            raise ValueError("it needs at least one word")
        choices = [{max(words, key=len) for words in choice} for choice in required]
        rarest = max(choices, key=lambda words: (not words & _COMMON, min(map(len, words))))
        # A text can match only if one of its words starts with one of these.
        self.triggers = {word[:_TRIGGER_LETTERS] for word in rarest}

    @staticmethod
    def _take_slot(elements: list[str], index: int) -> str | None:
        if elements and elements[index] in ("{subject}", "{object}"):
            return elements.pop(index)[1:-1]
        return None

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(rf"(?<![\w-]){_pattern(self._elements)}")


def _pattern(elements: list[str]) -> str:
    parts = []
    for position, element in enumerate(elements):
        then = _SPACE if position + 1 < len(elements) else r"(?![\w-])"
        if element == "...":
            parts.append(_GAP if position else "")
        elif slot := _SLOT.fullmatch(element):
            inside = _pattern(slot[2].split()) if slot[2] else r"[^;]{2,160}?"
            parts.append(f"(?P<{slot[1]}>{inside}){then}")
        else:
            words = re.escape(element.strip("^?")).replace("_", " ").replace(r"\*", r"\w*")
            word = f"(?:{words.replace('/', '|')}){then}"
            opening = _CLAUSE_START if element[0] == "^" else ""
            parts.append(f"(?:{word})?" if element[-1] == "?" else opening + word)
    return "".join(parts)


class CueIndex(Generic[Owner]):
    """Tries on a text only those cues whose rarest word it holds."""

    def __init__(self, cues: Iterable[tuple[Cue, Owner]]) -> None:
        self._cues = list(cues)
        self._by_trigger: dict[str, list[int]] = {}
        for position, (cue, _) in enumerate(self._cues):
            for trigger in cue.triggers:
                self._by_trigger.setdefault(trigger, []).append(position)
        self._short = [t for t in self._by_trigger if len(t) < _TRIGGER_LETTERS]

    def search(self, lowered: str) -> Iterator[tuple[Cue, Owner, re.Match[str]]]:
        """In the order in which the cues were given."""
        present = {word[:_TRIGGER_LETTERS] for word in _WORD.findall(lowered)}
        present.update(trigger for trigger in self._short if trigger in lowered)
        hits = {
            n for trigger in present & self._by_trigger.keys() for n in self._by_trigger[trigger]
        }
        for position in sorted(hits):
            cue, owner = self._cues[position]
            for match in cue.pattern.finditer(lowered):
                yield cue, owner, match
