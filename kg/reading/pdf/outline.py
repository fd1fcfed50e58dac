"""How headings nest: by their numbers, the file's bookmarks, and their type."""

import re
from dataclasses import dataclass, field

from guidegraph.kg.reading.pdf.lines import is_han
from guidegraph.kg.reading.pdf.model import Style
from guidegraph.kg.reading.pdf.paragraphs import Paragraph

DECIMAL = re.compile(r"(\d{1,2}(?:\.\d{1,2}){0,4})\.?\s+(?=(?:[□☐] ?)?[^\W\d])")
CHINESE_NUMBERS = [
    re.compile(pattern.replace("N", "[一二三四五六七八九十]+"))
    for pattern in (r"第N[章部篇]|附录\s*\d", "第N节", "N、", "[（(]N[)）]")
]
DIVISION = re.compile(
    r"(?:chapter|part|section|appendix|annex) "
    r"(?:[\dIVX]+[a-z]?|[A-Z]|one|two|three|four|five|six)\b[.:]?|附录 ?\d+",
    re.IGNORECASE,
)


@dataclass(eq=False)
class Heading:
    paragraph: Paragraph
    prominence: tuple[float, ...]
    bookmark_level: int | None
    number: tuple[str, ...]
    chinese_level: int | None
    before: "Heading | None" = None
    parents: "list[Heading]" = field(default_factory=list)


def describe(paragraph: Paragraph, level: int | None, body: Style, run_in: bool) -> Heading:
    text, style = paragraph.text, paragraph.style
    number = DECIMAL.match(text)
    prominence = (
        not run_in,
        round(style.size),
        bool(DIVISION.match(text)),
        text.isupper() and len(text) > 5 and not is_han(text[0]),
        style.bold or (style.font != body.font and not style.italic),
        not style.italic,
        not text.endswith(":"),
    )
    chinese = next((i for i, pattern in enumerate(CHINESE_NUMBERS) if pattern.match(text)), None)
    digits = tuple(re.sub(r"\.0$", "", number[1]).split(".")) if number else ()
    return Heading(paragraph, prominence, level, digits, chinese)


def place(heading: Heading, path: list[Heading]) -> None:
    heading.before = heading.before or (path[-1] if path else None)
    if len(heading.number) > 2:
        _reopen_section(heading, path)
    for depth in range(len(path), 0, -1):
        if _numbered_next(heading, path[depth - 1]):
            del path[depth - 1 :]
            break
        if _numbered_under(heading, path[depth - 1]):
            # Unnumbered headings between a section and its subsection stay only if they outrank it.
            while len(path) > depth and not _outranks(path[-1], heading):
                path.pop()
            break
    else:
        while path and not _outranks(path[-1], heading):
            path.pop()
    heading.parents = list(path)
    path.append(heading)
    heading.paragraph.kind, heading.paragraph.level = "heading", len(path)


def _reopen_section(heading: Heading, path: list[Heading]) -> None:
    """Whatever stands between 6.2 and 6.2.1 lies within 6.2, however large its type."""
    between: list[Paragraph] = []
    section = heading.before
    while section and not section.number:
        between.append(section.paragraph)
        section = section.before
    if between and section and section not in path and _numbered_under(heading, section):
        path[:] = [*section.parents, section]
        deeper = len(path) + 1 - min(paragraph.level for paragraph in between)
        for paragraph in between:
            paragraph.level += deeper


def _numbered_next(heading: Heading, sibling: Heading) -> bool:
    if not heading.number or len(heading.number) != len(sibling.number):
        return False
    follows = int(heading.number[-1]) == int(sibling.number[-1]) + 1
    alike = heading.prominence[1] == sibling.prominence[1]
    return follows and alike and heading.number[:-1] == sibling.number[:-1]


def _is_indented(heading: Heading, above: Heading) -> bool:
    line, other = heading.paragraph.lines[0], above.paragraph.lines[0]
    same_side = (heading.paragraph.page - above.paragraph.page) % 2 == 0
    return abs(line.x - other.x) > 4 and (14 if same_side else 38) < line.left - other.left < 75


def _numbered_under(heading: Heading, parent: Heading) -> bool:
    depth = len(parent.number)
    return 0 < depth < len(heading.number) and heading.number[:depth] == parent.number


def _outranks(above: Heading, heading: Heading) -> bool:
    if above.paragraph.text.startswith("WARNING:") and heading.paragraph.text.isupper():
        return False  # a label's boxed warning heads only its box, however large its type
    if len(above.number) > 1 and len(heading.number) > 1:
        return _numbered_under(heading, above)
    if above.chinese_level is not None and heading.chinese_level is not None:
        return above.chinese_level < heading.chinese_level
    levels = above.bookmark_level, heading.bookmark_level
    if levels[0] is not None and levels[1] is not None and levels[0] != levels[1]:
        return levels[0] < levels[1]
    if above.prominence == heading.prominence:
        if levels[1] is not None or heading.number:
            return False
        return bool(above.number) or _is_indented(heading, above)
    return above.prominence > heading.prominence
