"""The strength of a recommendation and the grade of its evidence, as publishers print them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from guidegraph.kg.excerpts import Range
from guidegraph.kg.passages import Passage

_FIRM = r"strong|conditional|weak|moderate|discretionary"
_CERTAIN = r"(?:very[- ])?(?:high|moderate|low|good|insufficient)"
_CERTAINTY = rf"{_CERTAIN}(?:-? ?to[- ]{_CERTAIN})?"
_CLASS = r"II ?[ab]|I{1,3}|[123][ab]?"
_LEVEL = r"[A-E](?:-(?:N?R|LD|EO))?|I{1,3}(?:\+{1,2}|-I{1,3}|-)?"
_FORMS = [
    re.compile(form)
    for form in (
        rf"(?i)[(\[]?\b(?P<strength>{_FIRM}) recommendation[,;:]? ?(?:based on )?(?P<grade>"
        rf"{_CERTAINTY})[- ](?:certainty|quality)(?:(?: of| in the)? evidence)?[)\]]?\.?",
        rf"(?i)\((?:\d+: )?(?P<grade>(?:I{{1,3}}[+-]*, )?{_CERTAINTY} quality), "
        rf"(?P<strength>{_FIRM}) recommendation[^()]*\)",
        r"(?i)[(\[](?:strength of )?recommendation: (?P<strength>[\w ]+)[;,] "
        r"(?:(?:level of )?evidence: )?(?P<grade>\w+)(?: evidence)?[)\]]",
        rf"[(\[](?:Class|COR):? (?P<strength>{_CLASS})(?:[,;] (?:Level(?: of [Ee]vidence)?|LOE):? "
        rf"(?P<grade>{_LEVEL}))?[)\]]",
        rf"(?i)[(\[](?P<strength>{_FIRM})(?: recommendation)?[,;] (?P<grade>{_CERTAINTY})[)\]]",
        r"\((?P<strength>[A-D](?= recommendation)|I(?= statement)) \w+\)",
        r"[(\[](?:[Gg]rade|GRADE) (?P<strength>[12](?=[A-D])|[A-D])(?P<grade>[A-D])?[)\]]",
        r"\((?P<strength>[12](?=[A-D]\))|[ABC](?=-?I))-?(?P<grade>[A-D]|I{1,3})\)",
        r"(?i)[(\[](?P<strength>good practice (?:point|statement)|GPP)[)\]]",
    )
]
_LETTER_AT_END = re.compile(r"(?<=[.)] )[ABCE](?=$| \d+\.\d)")
_STRENGTH_HEADER = re.compile(r"(?i)^(?:strength|class(?: of rec\w+)?$|cor$|grade(?: of rec\w+)?$)")
_GRADE_HEADER = re.compile(r"(?i)evidence|^level$|^loe$|certainty")
_STRENGTH_CELL = re.compile(rf"{_CLASS}|(?i:{_FIRM})|[A-D]|GPP|[↑↓]{{1,2}}")
_GRADE_CELL = re.compile(rf"(?:{_LEVEL}|(?i:{_CERTAINTY}))(?:, ?I+)*")
_OF_A_STUDY = re.compile(r"(?i)^(?:stud(?:y|ies)|trial|author|definition|wording)")
_ADVICE = re.compile(
    r"(?i)recommend|should|consider|offer|indicated|reasonable|useful|benefi|suggest"
)
_FEWEST_WORDS = 3


class Graded(NamedTuple):
    span: Range  # in a sentence, of the grade's own words; in a row, of what is graded
    strength: str
    grade: str


def grades_in(text: str, *, is_numbered: bool = False) -> list[Graded]:
    """A lone letter is a grade only at the end of a numbered statement."""
    found = [
        Graded(match.span(), match["strength"], match.groupdict().get("grade") or "")
        for form in _FORMS
        for match in form.finditer(text)
    ]
    letters = _LETTER_AT_END.finditer(text) if is_numbered else ()
    return sorted([*found, *(Graded(match.span(), "", match[0]) for match in letters)])


def graded_row(row: Passage) -> Graded | None:
    """By its headers; or without any, by a class and a level that follow a statement."""
    if any(_OF_A_STUDY.match(cell.header) for cell in row.cells):
        return None
    cells = [(cell, row.text[cell.start : cell.end].strip()) for cell in row.cells]
    strength, grade = (
        next(
            (
                text
                for cell, text in cells[1:]
                if header.search(cell.header) and form.fullmatch(text)
            ),
            "",
        )
        for header, form in ((_STRENGTH_HEADER, _STRENGTH_CELL), (_GRADE_HEADER, _GRADE_CELL))
    )
    if strength or (grade and "recommend" in f"{cells[0][0].header} {row.caption}".lower()):
        stated = next(
            (cell for cell, _ in cells if "recommend" in cell.header.lower()), cells[0][0]
        )
        stated = cells[0][0] if _STRENGTH_HEADER.search(stated.header) else stated
        return Graded((stated.start, stated.end), strength, grade)
    # A table of what is new prints the earlier advice first.
    return next(reversed(list(_by_position(row))), None)


def _by_position(row: Passage) -> Iterator[Graded]:
    texts = [row.text[cell.start : cell.end].strip() for cell in row.cells]
    for number, cell in enumerate(row.cells):
        text, (strength, grade) = texts[number], [*texts[number + 1 :], "", ""][:2]
        if len(text.split()) < _FEWEST_WORDS:
            continue
        if not strength and number > 1:  # "1 | A | In patients with…"
            strength, grade = texts[number - 2 : number]
        if re.fullmatch(_CLASS, strength) and re.fullmatch(r"II ?[ab]|I{1,3}", grade):
            strength, grade = grade, ""  # its class in the last edition, and in this one
        is_graded = _STRENGTH_CELL.fullmatch(strength) and (
            not grade or _GRADE_CELL.fullmatch(grade)
        )
        if is_graded and _ADVICE.search(text):
            yield Graded((cell.start, cell.end), strength, grade)
