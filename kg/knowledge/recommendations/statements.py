"""Something that a document says, with the places where it is printed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from guidegraph.kg.clinical.assertion import AGAINST, LIFTED_WARNING, main_clause
from guidegraph.kg.clinical.sections import roles_of
from guidegraph.kg.clinical.statement import Statement, read_statement
from guidegraph.kg.clinical.tokens import wording
from guidegraph.kg.excerpts import Range, joined, lead_ins, units
from guidegraph.kg.knowledge.recommendations.records import Direction, Recommendation
from guidegraph.kg.passages import Passage
from guidegraph.kg.records import Key, Source
from guidegraph.kg.snapshot import Snapshot
from guidegraph.kg.text import sentence_ranges

DATE_TAG = re.compile(r"\[(?:\w+ )?(?:19|20)\d\d(?:,? amended [\w ,]+)?\]")
_PEOPLE = (
    r"adults?|people|patients?|persons?|individuals|child(?:ren)?|infants|neonates|adolescents"
    r"|women|men|those|anyone"
)
_PATIENTS = re.compile(
    r"(?i)(?:\b(?:to|for|in|with|offer|refer|advise|screen) |^)(?P<who>"
    rf"(?:(?:all|older|young\w*|adult|pregnant|elderly|\w+-risk|\w+(?:ic|ive)) )*(?:{_PEOPLE})"
    r" (?:with(?:out)?|who(?:se)?|aged?|at|under|over|on|in whom|(?!us)\w+ing|older|younger|\d+)\b"
    r"(?:[^.,;(\[:]|(?<=\d)\.\d|\([^()]*\)|, (?=[\w -]{1,25}(?:,| or | and )))*?)"
    r"(?=[,;:\[]|\.(?!\d)|$| (?:should|must|may|(?:is|are) (?:not )?recommended|to (?:red|prev)))"
)
_UNDECIDED = re.compile(
    r"(?i)\b(?:insufficient (?:\w+ )?(?:evidence|data)|evidence is insufficient)"
)
_ADVISES_AGAINST = re.compile(r"^(?:against|none)\b|\bnot (?:for|needed)\b")
_NOT_AGAINST = re.compile(r"\bnot (?:\w+ )?(?:exceed|rule out|delay)|\bto avoid\b")


class Part(NamedTuple):
    key: Key
    passage: Passage
    ranges: list[Range]


@dataclass
class Said:
    parts: list[Part]
    number: str = ""
    strength: str = ""
    grade: str = ""
    is_advice: bool = True
    shown: str = field(default="", repr=False)  # its words, if not simply those of its parts

    @property
    def key(self) -> Key:
        return self.parts[0].key

    @property
    def passage(self) -> Passage:
        return self.parts[0].passage

    @cached_property
    def text(self) -> str:
        return self.shown or " ".join(joined(part.passage, part.ranges) for part in self.parts)

    @property
    def statement(self) -> Statement:
        return read_statement(self.text)

    @cached_property
    def direction(self) -> Direction:
        """By its first sentence: "Offer A. Do not offer B" is for A."""
        opening = self.text.partition("\n")[0]
        first = opening[: next(iter(sentence_ranges(opening)), (0, 0))[1]]
        main = wording(main_clause(read_statement(first).tokens))
        if LIFTED_WARNING.search(main) or _NOT_AGAINST.search(main):
            return "for"
        is_barred = "contraindications" in roles_of("".join(self.passage.path[-1:]))
        is_barred |= self.text.lower().startswith("if ") and " do not " in first.rpartition(",")[2]
        if is_barred or AGAINST.search(main) or _ADVISES_AGAINST.search(main):
            return "against"
        return "neither" if _UNDECIDED.search(first) else "for"

    def record(self, snapshot: Snapshot) -> Recommendation:
        key, passage, ranges = self.parts[0]
        where = snapshot.evidence(key, passage, passage.page_at(ranges[0][0]))
        patients = found["who"] if (found := _PATIENTS.search(self.text)) else ""
        tags = " ".join(DATE_TAG.findall(self.text))
        return Recommendation(
            **where.model_dump(include=set(Source.model_fields)),
            number=self.number,
            text=self.text,
            direction=self.direction,
            strength=self.strength,
            grade=self.grade,
            patients=" ".join(patients.split()),
            dated=max(map(int, re.findall(r"\d{4}", tags)), default=None),
            is_advice=self.is_advice,
            boxes=[box for p in self.parts for span in p.ranges for box in p.passage.boxes(*span)],
            key=key,
            ranges=ranges,
            continues_in=[part.key for part in self.parts[1:]],
        )


def sentences_of(key: Key, passage: Passage) -> Iterator[Part]:
    """Each sentence or row; and each list item, with the lines that it hangs from."""
    parts = units(passage)
    for unit in parts:
        above = [line for line in lead_ins(passage, parts, unit) if not _is_rule(passage, line)]
        yield Part(key, passage, sorted([*above, unit]))


def _is_rule(passage: Passage, line: Range) -> bool:
    return passage.text.startswith("----", line[0])
