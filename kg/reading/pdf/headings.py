"""Finds the headings and how they nest."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from guidegraph.kg.reading.pdf.lines import is_han
from guidegraph.kg.reading.pdf.model import Line, Style, Word, plain_text
from guidegraph.kg.reading.pdf.paragraphs import (
    CAPTION,
    GRADE,
    Paragraph,
    Part,
    is_bulleted,
    is_enumerated,
)

_DECIMAL = re.compile(r"(\d{1,2}(?:\.\d{1,2}){0,4})\.?\s+(?=[^\W\d])")
_CHINESE_NUMBERS = [
    re.compile(pattern.replace("N", "[一二三四五六七八九十]+"))
    for pattern in (r"第N[章部篇]|附录\s*\d", "第N节", "N、", "[（(]N[)）]")
]
_DIVISION = re.compile(
    r"(?:chapter|part|section|appendix|annex) (?:[\dIVX]+[a-z]?|[A-Z]|one|two|three|four|five|six)\b[.:]?|附录 ?\d+",
    re.IGNORECASE,
)
# A label that qualifies its own sentence must stay in that sentence.
_NOT_A_SUBJECT = re.compile(
    r"(?:notes?|n\.?b|sources?|warning|caution|abbreviations?|summary statement|recommendation"
    r"|do not|never|key ?words)\b",
    re.IGNORECASE,
)
_LONGEST = 170


class Bookmark(NamedTuple):
    page: int
    level: int
    title: str


@dataclass
class _Heading:
    paragraph: Paragraph
    prominence: tuple[float, ...]
    bookmark_level: int | None
    number: tuple[str, ...]
    chinese_level: int | None


def _key(text: str) -> str:
    return re.sub(r"^\d+|[\W_]", "", re.sub(r"[\W_]", "", text.lower()))


def mark_headings(parts: list[Part], body: Style, bookmarks: Sequence[Bookmark]) -> list[Part]:
    """Sets each heading's kind and level. A run-in heading becomes a part of its own."""
    levels = {(mark.page, _key(mark.title)): mark.level for mark in reversed(bookmarks)}
    prose = _prose_styles(parts) | {body}
    covers = _cover_pages(parts)
    marked: list[Part] = []
    path: list[_Heading] = []
    for index, part in enumerate(parts):
        if (
            not isinstance(part, Paragraph)
            or part.kind != "paragraph"
            or part.is_note
            or part.caption
        ):
            marked.append(part)
            continue
        level = levels.get((part.page, _key(part.text))) if len(part.lines) < 5 else None
        following = parts[index + 1] if index + 1 < len(parts) else None
        before = marked[-1] if marked else None
        if level is None and (_is_in_a_box(parts, index, body) or _goes_on(before, part, body)):
            marked.append(part)
            continue
        if _is_heading(part, following, body, prose, bookmarked=level is not None):
            heading = _describe(part, level, body, run_in=False)
            if path and path[-1].paragraph is before and _is_second_line(before, part):
                first = path.pop()
                first.paragraph.lines += part.lines
                first.prominence = max(first.prominence, heading.prominence)
                _place(first, path)
                continue
            if path and path[-1].paragraph.page < part.page and path[-1].paragraph.page in covers:
                path.clear()
            _place(heading, path)
        elif label := _take_run_in(part, prose):
            _place(_describe(label, None, body, run_in=True), path)
            marked.append(label)
        marked.append(part)
    return marked


def _is_in_a_box(parts: list[Part], index: int, body: Style) -> bool:
    """Small print after which the text resumes: a title there must not head that text."""
    for part in parts[index : index + 40]:
        if isinstance(part, Paragraph) and part.kind == "paragraph":
            style = part.style
            if style.size > 0.93 * body.size:
                return (
                    part is not parts[index]
                    and style == body
                    and len(part.text) > 100
                    and part is not parts[index + 1]
                )
    return False


def _cover_pages(parts: list[Part]) -> set[int]:
    """Opening pages without running text. What is large on them heads no section."""
    with_text = {part.page for part in parts if part.kind != "furniture" and len(part.text) > 250}
    return {1, 2, 3} - with_text if len(with_text) > 3 else set()


def _is_second_line(above: Paragraph, below: Paragraph) -> bool:
    """As the title under "Appendix 2" is, or the rest of a heading that broke early."""
    last, first = above.lines[-1], below.lines[0]
    if above.page != below.page or _DECIMAL.match(first.text) or first.top < last.top:
        return False
    if _DIVISION.fullmatch(above.text):
        return True
    is_close = last.style == first.style and first.top - last.bottom < 0.6 * first.size
    return (
        is_close and last.text.isupper() == first.text.isupper() and not _DECIMAL.match(above.text)
    )


def _goes_on(before: Part | None, paragraph: Paragraph, body: Style) -> bool:
    """Whether it is the next item of a list, which only happens to be short."""
    if not isinstance(before, Paragraph) or before.kind != "paragraph":
        return False
    first, other = paragraph.lines[0], before.lines[0]
    alike = other.style == first.style and first.size < 1.15 * body.size
    return (
        alike
        and is_enumerated(other)
        and is_enumerated(first)
        and "." not in first.text[:3].rstrip(". ")
    )


def _prose_styles(parts: list[Part]) -> set[Style]:
    """The styles in which the document sets running text."""
    lines: Counter[Style] = Counter()
    for part in parts:
        if isinstance(part, Paragraph) and len(part.lines) > 2 and len(part.text) > _LONGEST:
            lines.update(line.style for line in part.lines)
    least = max(0.02 * lines.total(), 3)
    return {style for style, count in lines.items() if count >= least and not style.bold}


def _is_heading(
    paragraph: Paragraph, following: Part | None, body: Style, prose: set[Style], bookmarked: bool
) -> bool:
    text, style, first = paragraph.text, paragraph.style, paragraph.lines[0]
    letters = sum(character.isalpha() for character in text)
    if len(text) > _LONGEST or letters < 2 or CAPTION.match(text) or is_bulleted(first):
        return False
    if len(text) < 25 and any(number.match(text) for number in _CHINESE_NUMBERS):
        return not text.endswith(("，", "；"))
    if text.endswith((",", ";", "，", "；", "。")) or "://" in text or GRADE.match(text):
        return False
    if text.endswith(".") and len(text.split()) > 7:
        return False
    number = _DECIMAL.match(text)
    if bookmarked or (number and _is_numbered_title(paragraph, number)):
        return True
    if re.match(r"[a-z]+\b(?![.)-])", text) or letters < 0.4 * len(text) or text[0] in "([*†":
        return False
    if style.size >= 1.15 * body.size and style not in prose:
        return len(paragraph.lines) <= 4
    if len(paragraph.lines) > 3 or not isinstance(following, Paragraph | None):
        return len(paragraph.lines) == 1 and first.bold and style.size >= body.size
    under = following.style if following else body
    if style.size < 0.9 * min(body.size, under.size) or style.size < 0.75 * body.size:
        return False
    styles = {word.style for word in paragraph.words if word.text[0].isalpha()}
    if styles and all(each.bold for each in styles):
        return not _is_statement(text)
    if text.endswith((".", ":", "：")) or len(text) > 100 or following is None:
        return False
    if styles and not styles & prose and under not in styles and style.size >= 0.9 * body.size:
        return True
    if len(paragraph.lines) > 1 or paragraph.fills_last_line:
        return False
    # With nothing in the type to go by, capitals must do.
    return text.isupper() and letters > 7 and (bool(number) or not following.text.isupper())


def _is_numbered_title(paragraph: Paragraph, number: re.Match[str]) -> bool:
    """ "5.2 Renal Impairment", which is known by its capitals, and by having no full stop."""
    words = [word for word in paragraph.text[number.end() :].split() if len(word) > 3]
    if "." not in number[1] or not words or not words[0][0].isupper():
        return False
    if paragraph.text.endswith((".", ":")) or paragraph.style.size < 8:
        return False
    titled = sum(not word[0].islower() for word in words) >= 0.75 * len(words)
    return titled or (
        number[1].count(".") == 1
        and len(paragraph.lines) == 1
        and len(words) < 7
        and not paragraph.fills_last_line
    )


def _is_statement(text: str) -> bool:
    """Guidelines set their key sentences in bold too."""
    words = len(text.split())
    if text.endswith("?") or _DECIMAL.match(text) or text.isupper():
        return False
    if text.endswith(":"):
        return words > 5 or bool(_NOT_A_SUBJECT.fullmatch(text[:-1]))
    return words > (3 if text.endswith((".", ".]", "!")) else 16)


def _take_run_in(paragraph: Paragraph, prose: set[Style]) -> Paragraph | None:
    """Cuts "Dosage." from "Dosage. Give two tablets…" when it is set in its own type."""
    line = paragraph.lines[0]
    style = line.words[0].style
    if style in prose or is_bulleted(line) or is_enumerated(line) or CAPTION.match(line.text):
        return None
    label: list[Word] = []
    for word in line.words:
        if word.style != style and word.text not in ".:":
            break
        label.append(word)
    rest, text = line.words[len(label) :], plain_text(label)
    if not rest or len(label) > 9 or not text.endswith(".") or _NOT_A_SUBJECT.match(text):
        return None
    if not (text[0].isupper() and len(text) > 4 and rest[0].text[0].isupper()):
        return None
    if rest[0].style not in prose or len(paragraph.text) < 100:
        return None
    paragraph.lines[0] = Line.of(rest)
    paragraph.opens_column = False
    return Paragraph([Line.of(label)])


def _describe(paragraph: Paragraph, level: int | None, body: Style, run_in: bool) -> _Heading:
    text, style = paragraph.text, paragraph.style
    number = _DECIMAL.match(text)
    prominence = (
        not run_in,
        round(style.size),
        bool(_DIVISION.match(text)),
        text.isupper() and len(text) > 5 and not is_han(text[0]),
        style.bold or (style.font != body.font and not style.italic),
        not style.italic,
        not text.endswith(":"),
    )
    chinese = next((i for i, pattern in enumerate(_CHINESE_NUMBERS) if pattern.match(text)), None)
    digits = tuple(re.sub(r"\.0$", "", number[1]).split(".")) if number else ()
    return _Heading(paragraph, prominence, level, digits, chinese)


def _place(heading: _Heading, path: list[_Heading]) -> None:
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
    path.append(heading)
    heading.paragraph.kind, heading.paragraph.level = "heading", len(path)


def _numbered_next(heading: _Heading, sibling: _Heading) -> bool:
    if not heading.number or len(heading.number) != len(sibling.number):
        return False
    follows = int(heading.number[-1]) == int(sibling.number[-1]) + 1
    alike = heading.prominence[1] == sibling.prominence[1]
    return follows and alike and heading.number[:-1] == sibling.number[:-1]


def _is_indented(heading: _Heading, above: _Heading) -> bool:
    line, other = heading.paragraph.lines[0], above.paragraph.lines[0]
    same_side = (heading.paragraph.page - above.paragraph.page) % 2 == 0
    return abs(line.x - other.x) > 4 and (14 if same_side else 38) < line.left - other.left < 75


def _numbered_under(heading: _Heading, parent: _Heading) -> bool:
    depth = len(parent.number)
    return 0 < depth < len(heading.number) and heading.number[:depth] == parent.number


def _outranks(above: _Heading, heading: _Heading) -> bool:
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
