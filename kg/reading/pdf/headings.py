"""Finds the headings."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from guidegraph.kg.reading.pdf.model import Line, Style, Word, plain_text
from guidegraph.kg.reading.pdf.outline import (
    CHINESE_NUMBERS,
    DECIMAL,
    DIVISION,
    Heading,
    describe,
    place,
)
from guidegraph.kg.reading.pdf.paragraphs import (
    CAPTION,
    GRADE,
    REGIMEN_DETAIL,
    Paragraph,
    Part,
    is_bulleted,
    is_enumerated,
)

# A label that qualifies its own sentence must stay in that sentence.
_NOT_A_SUBJECT = re.compile(
    r"(?:notes?|n\.?b|sources?|warning|caution|abbreviations?|summary statement|recommendation"
    r"|do not|never|key ?words)\b",
    re.IGNORECASE,
)
_CREDIT = re.compile(r"(?:adapted|reprinted|reproduced) (?:from|with)\b", re.IGNORECASE)
_LONGEST = 170


class Bookmark(NamedTuple):
    page: int
    level: int
    title: str


def _key(text: str) -> str:
    return re.sub(r"^\d+|[\W_]", "", re.sub(r"[\W_]", "", text.lower()))


def mark_headings(parts: list[Part], body: Style, bookmarks: Sequence[Bookmark]) -> list[Part]:
    """Sets each heading's kind and level. A run-in heading becomes a part of its own."""
    levels = {(mark.page, _key(mark.title)): mark.level for mark in reversed(bookmarks)}
    prose = _prose_styles(parts) | {body}
    covers = _cover_pages(parts)
    marked: list[Part] = []
    path: list[Heading] = []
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
        if _is_heading(part, following, body, prose, bookmarked=level is not None) and (
            level is not None
            or part.lines[0].is_title
            or not (_is_in_a_box(parts, index, body) or _goes_on(before, part, body))
        ):
            heading = describe(part, level, body, run_in=False)
            if path and path[-1].paragraph is before and _is_second_line(before, part):
                first = path.pop()
                first.paragraph.lines += part.lines
                first.prominence = max(first.prominence, heading.prominence)
                place(first, path)
                continue
            if path and path[-1].paragraph.page < part.page and path[-1].paragraph.page in covers:
                path.clear()
            place(heading, path)
        elif label := _take_run_in(part, prose):
            place(describe(label, None, body, run_in=True), path)
            marked.append(label)
        elif path and _follows_list_of(path[-1].paragraph, marked, part):
            part.closes = path.pop().paragraph.level
        marked.append(part)
    return marked


def _follows_list_of(heading: Paragraph, marked: list[Part], paragraph: Paragraph) -> bool:
    """A lead-in such as "Do not use if:" heads its list, and not the next lead-in in its type."""
    line, title = paragraph.lines[0], heading.lines[0]
    if not heading.text.endswith(":") or is_bulleted(line) or is_enumerated(line):
        return False
    under = list(takewhile(lambda part: part is not heading, reversed(marked)))
    opens_with_list = any(isinstance(p, Paragraph) and is_bulleted(p.lines[0]) for p in under[-1:])
    return opens_with_list and line.words[0].style == title.style and line.left < title.left + 3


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
    if (
        first.is_title
        or above.page != below.page
        or DECIMAL.match(first.text)
        or first.top < last.top
    ):
        return False
    if DIVISION.fullmatch(above.text):
        return True
    is_close = last.style == first.style and first.top - last.bottom < 0.6 * first.size
    return (
        is_close and last.text.isupper() == first.text.isupper() and not DECIMAL.match(above.text)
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
    if len(text := paragraph.text) > _LONGEST:
        return False
    style, first, letters = paragraph.style, paragraph.lines[0], sum(map(str.isalpha, text))
    if letters < 2 or CAPTION.match(text) or is_bulleted(first):
        return False
    if first.is_title:
        return True
    if REGIMEN_DETAIL.match(text) or _CREDIT.match(text) or re.match(r"©|[^(]{5,}\)", text):
        return False
    if len(text) < 25 and any(number.match(text) for number in CHINESE_NUMBERS):
        return not text.endswith(("，", "；"))
    if text.endswith((",", ";", "，", "；", "。")) or "://" in text or GRADE.match(text):
        return False
    if text.endswith(".") and len(text.split()) > 7:
        return False
    number = DECIMAL.match(text)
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
    if text.endswith("?") or DECIMAL.match(text) or text.isupper():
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
