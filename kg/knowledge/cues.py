"""The ontology's cue phrases: a small pattern language over lower-case text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

_ELEMENT = re.compile(r"\{[^}]*\}|\S+")
_WORDS = re.compile(r"\^?[\w'*-]+(?:/[\w'*-]+)*\??")
_SLOT = re.compile(r"\{(subject|object)(?:=(.+))?\}")
_WORD = re.compile(r"\w+")
_WORD_OR_STEM = re.compile(r"[\w*]+")
_SPACE = r"[ ,:()“”]+"
_GAP = rf"(?:[^ ,:;()]+{_SPACE}){{0,6}}?"
# Where a command can start: after a recommendation's number, a comma or "clinicians should".
_CLAUSE_START = (
    r"(?:^|(?<=[,:;•] )|(?<=\d )|(?<=\bthen )|(?<=(?:ans|ers|ist|ors|sts) should ))"
    r"(?:(?:urgently|also) )?"
)
_COMMON = frozenset({"is", "are", "be", "of", "in", "to", "for", "with", "the", "a", "an", "as"})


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
        # A text can match only if it has a word from each of these sets, the rarest first.
        self.needs = [
            frozenset(map(_longest_word, element.split("/")))
            for element in " ".join(_SLOT.sub(r"\2", element) for element in elements).split()
            if element != "..." and element[-1] != "?"
        ]
        if not self.needs or not all(word.strip("*") for need in self.needs for word in need):
            raise ValueError("it needs at least one word")
        self.needs.sort(key=lambda words: (bool(words & _COMMON), -min(map(len, words))))

    @staticmethod
    def _take_slot(elements: list[str], index: int) -> str | None:
        if elements and elements[index] in ("{subject}", "{object}"):
            return elements.pop(index)[1:-1]
        return None

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(rf"(?<![\w-]){_pattern(self._elements)}")


def _longest_word(alternative: str) -> str:
    words: list[str] = _WORD_OR_STEM.findall(alternative.replace("_", " "))
    return max(words, key=lambda word: len(word.strip("*")), default="")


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


class CueIndex:
    """Tries on a text only those cues whose words it holds."""

    def __init__(self, by_relation: Mapping[str, Sequence[Cue]]) -> None:
        self._cues = [(cue, name) for name, cues in by_relation.items() for cue in cues]
        self._by_rarest: dict[str, list[int]] = {}
        for position, (cue, _) in enumerate(self._cues):
            for word in cue.needs[0]:
                self._by_rarest.setdefault(word, []).append(position)
        words = {word for cue, _ in self._cues for need in cue.needs for word in need}
        self._stems = {word: max(word.split("*"), key=len) for word in words if "*" in word}

    def search(self, lowered: str) -> Iterator[tuple[Cue, str, re.Match[str]]]:
        """Each with its relation, in the order in which the cues were given."""
        if not self._cues:
            return
        present = set(_WORD.findall(lowered))
        present.update(word for word, stem in self._stems.items() if stem in lowered)
        hits = {n for word in self._by_rarest.keys() & present for n in self._by_rarest[word]}
        for position in sorted(hits):
            cue, relation = self._cues[position]
            if not any(map(present.isdisjoint, cue.needs)):
                for match in cue.pattern.finditer(lowered):
                    yield cue, relation, match
