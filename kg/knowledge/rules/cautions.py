"""The sentences of a passage that warn, by their own words or by the section that they are in."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from guidegraph.kg.clinical.assertion import ANIMALS, NARRATION
from guidegraph.kg.clinical.sections import roles_of
from guidegraph.kg.clinical.warnings import (
    EFFECT,
    HARMLESS,
    REFERS_BACK,
    TOGETHER,
    Severity,
    severity_of,
)
from guidegraph.kg.excerpts import Range, lead_ins, units
from guidegraph.kg.knowledge.rules.clauses import has_verb
from guidegraph.kg.passages import Passage
from guidegraph.kg.text import sentence_ranges

# The nearest heading that has any of these decides, by the first that it has.
_ROLES = (
    "about",
    "rationale",
    "studies",
    "overdose",
    "contraindications",
    "interactions",
    "adverse",
    "populations",
    "warnings",
    "dosing",
    "indications",
    "leaflet",
)
_ADVISORY = {"contraindications", "interactions", "populations", "warnings", "dosing"}
# A label's highlights set their headings between rows of dashes.
_RULED_HEADING = re.compile(r"-{4,} ?([A-Z][A-Z &/]+?) ?-{4,}")
_RUN_IN_LABEL = re.compile(r"[^.:;]{3,80}[:;] ")
_CONTENTS = re.compile(r"\bcontents\b", re.IGNORECASE)
_LONGEST_OPENING = 420


class Caution(NamedTuple):
    span: Range
    openings: list[Range]  # what it hangs from: a lead-in, a row's first cell, a run-in label
    severity: Severity
    is_listed: bool  # as an item under "Contraindications" is, so all that it names is meant
    is_interplay: bool  # whether any other drug that it names is one given with the drug

    @property
    def spans(self) -> list[Range]:
        return [*self.openings, self.span]


def section_role(passage: Passage) -> str:
    if _CONTENTS.search(" ".join([*passage.path[-1:], passage.text[:45]])):
        return "about"
    ruled = _RULED_HEADING.match(passage.text)
    path = [*passage.path, *([ruled[1]] if ruled else [])]
    if not ruled and any(roles_of(part) & {"studies", "overdose"} for part in path[-3:]):
        return "studies"
    for heading in reversed(path):
        if role := next((role for role in _ROLES if role in roles_of(heading)), ""):
            return role
    return ""


def is_prescribing(passages: Iterable[Passage]) -> bool:
    """Whether a document about a drug has the sections of a label."""
    return not {"contraindications", "warnings", "interactions"}.isdisjoint(
        map(section_role, passages)
    )


def is_advisory(role: str) -> bool:
    return role in _ADVISORY


def cautions_in(passage: Passage, role: str) -> Iterator[Caution]:
    """`role` is its section's in a drug's label, and "" in a guideline, where only words count."""
    lowered = passage.text.replace("İ", "I").lower()
    last: Caution | None = None
    for span, openings, is_first in _sentences(passage):
        own, above = lowered[slice(*span)], " ".join(lowered[slice(*each)] for each in openings)
        if ANIMALS.search(own) or (own.endswith(":") and passage.kind == "list"):
            continue
        severity, is_interplay = severity_of(own), bool(TOGETHER.search(f"{above} {own}"))
        is_interplay |= role == "interactions"
        is_harmless = bool(HARMLESS.search(own)) and not severity
        is_listed = (
            is_first
            and not is_harmless
            and (
                (role == "contraindications" and (passage.kind == "list" or not has_verb(own)))
                or (passage.kind == "list" and severity_of(above) == "contraindicated")
            )
        )
        if is_listed or (role == "contraindications" and own.startswith(("in ", "during "))):
            severity = "contraindicated"
        elif REFERS_BACK.search(own) and last:
            severity, openings, is_interplay = last.severity, last.spans, last.is_interplay
        elif not (severity or is_harmless):
            hangs = is_first and passage.kind == "list" and above.endswith(":")
            severity = severity_of(above) if hangs else None
            severity = severity or (
                "caution" if is_interplay and role and EFFECT.search(own) else None
            )
        if severity == "caution" and NARRATION.search(own) and "postmarket" not in own:
            severity = None
        last = Caution(span, openings, severity, is_listed, is_interplay) if severity else None
        yield from [last] if last else []


def _sentences(passage: Passage) -> Iterator[tuple[Range, list[Range], bool]]:
    """Each with what it hangs from, and whether it opens its item, cell or paragraph."""
    text, parts = passage.text, units(passage)
    if passage.cells:
        stub = passage.cells[0].start, passage.cells[0].end
        blocks = [
            ((cell.start + item.start(), cell.start + item.end()), [stub] * bool(number))
            for number, cell in enumerate(passage.cells)
            for item in re.finditer(r"[^•\s][^•]*", text[cell.start : cell.end])
        ]
    elif passage.kind == "list":
        blocks = [(unit, lead_ins(passage, parts, unit)[::-1]) for unit in parts]
    else:
        blocks = [((0, len(text)), [])]
    for (start, end), above in blocks:
        above = [(a, b) for a, b in above if b - a <= _LONGEST_OPENING]
        label = _RUN_IN_LABEL.match(text, start, end)
        for number, (first, last) in enumerate(sentence_ranges(text[start:end])):
            run_in = [label.span()] if label and label.end() <= start + first else []
            yield (start + first, start + last), [*above, *run_in], not number
