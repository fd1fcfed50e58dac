"""Known drugs, diseases and findings, packed as sorted lines so that they load at once."""

import zlib
from bisect import bisect_left
from collections.abc import Mapping, Sequence, Set
from functools import lru_cache
from typing import NamedTuple

_REMEMBERED = 200_000


class Concept(NamedTuple):
    name: str
    type: str


class Known(NamedTuple):
    """The concept that a name leads to."""

    key: str
    abbreviated: bool


def pack(
    concepts: Mapping[str, Concept],
    owner: Mapping[str, str],
    abbreviations: Set[str],
    broader: Mapping[str, Sequence[str]],
) -> bytes:
    keys = sorted(concepts)
    number = {key: position for position, key in enumerate(keys)}
    names = sorted(
        f"{alias}\t{number[key]}{'!' * (alias in abbreviations)}" for alias, key in owner.items()
    )
    rows = ("\t".join((key, *concepts[key], *broader.get(key, ()))) for key in keys)
    return zlib.compress(("\n".join(names) + "\0" + "\n".join(rows)).encode())


class Vocabulary:
    def __init__(self, packed: bytes) -> None:
        self.packed = packed
        try:
            names, concepts = zlib.decompress(packed).decode().split("\0")
        except zlib.error as error:
            raise ValueError("The vocabulary is damaged.") from error
        self._names, self._concepts = names.split("\n"), concepts.split("\n")
        self.find = lru_cache(_REMEMBERED)(self._find)
        self.opens = lru_cache(_REMEMBERED)(self._opens)
        self.second_words = lru_cache(_REMEMBERED)(self._second_words)
        self.concept = lru_cache(_REMEMBERED)(self._concept)

    def with_names_of(self, older: "Vocabulary") -> bytes:
        """Packed, with each name that only the older one has."""
        concepts, owner = dict[str, Concept](), dict[str, str]()
        abbreviations, broader = set[str](), dict[str, list[str]]()
        for source in (older, self):
            rows = [line.split("\t") for line in source._concepts if line]
            concepts |= {key: Concept(name, kind) for key, name, kind, *_ in rows}
            broader |= {row[0]: row[3:] for row in rows}
            for alias, _, number in (line.partition("\t") for line in source._names if line):
                owner[alias] = rows[int(number.rstrip("!"))][0]
                abbreviations -= {alias}
                abbreviations |= {alias} if number.endswith("!") else set()
        return pack(concepts, owner, abbreviations, broader)

    def broader(self, key: str) -> list[str]:
        """The keys of a concept's classes, the nearest first."""
        return (_line(self._concepts, f"{key}\t") or "").split("\t")[3:]

    def has_members(self, key: str) -> bool:
        """It reads the whole vocabulary."""
        return any(key in line.split("\t")[3:] for line in self._concepts if f"\t{key}" in line)

    def words_from(self, opening: str) -> list[str]:
        """The keys of the one-word names that start so."""
        return [key for key in self._keys_from(opening) if " " not in key]

    def _find(self, key: str) -> Known | None:
        if line := _line(self._names, f"{key}\t"):
            number = int(line[len(key) + 1 :].rstrip("!"))
            return Known(self._concepts[number].partition("\t")[0], line[-1] == "!")
        return None

    def _opens(self, key: str) -> bool:
        return _line(self._names, f"{key} ") is not None

    def _second_words(self, first: str) -> frozenset[str]:
        """Those of the names that start with this word, and "" if it is a name by itself."""
        longer = (key.split(" ", 2)[1] for key in self._keys_from(f"{first} "))
        return frozenset([*longer, ""] if _line(self._names, f"{first}\t") else longer)

    def _keys_from(self, opening: str) -> list[str]:
        first, last = (bisect_left(self._names, opening + end) for end in ("", "\U0010ffff"))
        return [line.partition("\t")[0] for line in self._names[first:last]]

    def _concept(self, key: str) -> Concept:
        if line := _line(self._concepts, f"{key}\t"):
            return Concept(*line.split("\t")[1:3])
        raise KeyError(key)


def _line(lines: list[str], opening: str) -> str | None:
    position = bisect_left(lines, opening)
    found = position < len(lines) and lines[position].startswith(opening)
    return lines[position] if found else None
