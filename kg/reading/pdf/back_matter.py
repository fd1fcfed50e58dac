"""Contents pages, indexes and reference lists: printed, but never an answer."""

import re
from collections.abc import Sequence

from guidegraph.kg.reading.content import Block
from guidegraph.kg.reading.pdf.model import Line, Sheet
from guidegraph.kg.reading.pdf.paragraphs import Paragraph, Part

_LEADER = re.compile(r"(?:[.·…_] ?){5,}\s*(?:[A-Z]?\d{1,4}|[ivxl]{1,6})?$")
_PAGE_REFERENCE = re.compile(r"(?:^|[\s.])(?:[A-Z]?\d{1,4}|[ivxl]{1,6})$")
_CONTENTS = re.compile(
    r"(?:table of )?contents?|(?:subject |alphabetical )?index|list of (?:tables|figures)|目\s*录",
    re.IGNORECASE,
)
_REFERENCES = re.compile(
    r"[\d.\s]*(?:references?(?: list| cited)?|bibliography|literature cited|works cited|参考文献)\W*",
    re.IGNORECASE,
)
_CITATION = re.compile(
    r"\bet al\b|\b(?:19|20)\d\d ?[;:] ?\w|\bdoi\b|\[(?:CrossRef|PubMed|J|M)\]|\d\(\d+\): ?\w?\d"
    r"|^\W*(?:\d+\W+)?(?:[a-z]+ )*[A-Z][^\W\d]+(?:[- ][A-Z]\w+)?,? (?:[A-Z]\.?-?){1,3}[,.;] "
)
_PUBLISHED = re.compile(r"\b(?:19|20)\d\d\b|https?:|www\.|\bAccessed\b")


def take_contents(sheets: Sequence[Sheet]) -> dict[int, list[Line]]:
    """Removes the lines of contents pages and indexes from the sheets; returns them by page."""
    found: dict[int, list[Line]] = {}
    for sheet in sheets:
        page = sheet.frame.page
        titles = [line for line in sheet.lines if _CONTENTS.fullmatch(line.text)]
        entries = [line for line in sheet.lines if _LEADER.search(line.text)]
        numbered = [line for line in sheet.lines if _PAGE_REFERENCE.search(line.text)]
        if titles or (page - 1 in found and _point_to_pages(numbered, sheet)):
            start = titles[0].top if titles else 0
            below = [line for line in sheet.lines if line.top >= start]
            numbered = [line for line in numbered if line.top >= start]
            if len(numbered) >= max(4, 0.25 * len(below)):
                entries = [*titles, *entries, *numbered]
        elif not _ascending([line for line in numbered if line in entries or line.text.isdigit()]):
            continue
        if len(entries) < (2 if page - 1 in found else 4):
            continue
        top, bottom = min(line.top for line in entries), max(line.bottom for line in entries)
        taken = {line for line in sheet.lines if top < line.y < bottom}
        if len(entries) >= 0.25 * len(taken):
            found.setdefault(page, []).extend(line for line in sheet.lines if line in taken)
            sheet.lines = [line for line in sheet.lines if line not in taken]
    return found


def _ascending(entries: list[Line]) -> bool:
    """Dot leaders also serve tables, whose values are in no order."""
    numbers = [int(match[0]) for line in entries if (match := re.search(r"\d+$", line.text))]
    rises = sum(a <= b for a, b in zip(numbers, numbers[1:], strict=False))
    return len(numbers) > 1 and rises >= 0.75 * (len(numbers) - 1)


def _point_to_pages(numbered: list[Line], sheet: Sheet) -> bool:
    if _ascending(numbered):
        return len(numbered) > 0.3 * len(sheet.lines)
    initials = [line.text[0].lower() for line in sheet.lines if line.text[0].isalpha()]
    return len(numbered) > 0.45 * len(sheet.lines) and len(set(initials)) < 0.4 * len(initials)


def mark_references(parts: Sequence[Part]) -> None:
    """Entries are known by their look, so that text after a list is never lost with it."""
    paragraphs = [p for p in parts if not isinstance(p, Block) and p.kind != "furniture"]
    cited = [_is_citation(paragraph) for paragraph in paragraphs]
    index = 0
    while index < len(paragraphs):
        titled = bool(_REFERENCES.fullmatch(paragraphs[index].text))
        if not titled and not (cited[index] and sum(cited[index : index + 6]) >= 5):
            index += 1
            continue
        end = _end_of_references(paragraphs, cited, index + titled)
        if end > index + titled:
            for paragraph in paragraphs[index:end]:
                paragraph.kind = "furniture"
        index = max(end, index + 1)


def _is_citation(paragraph: Paragraph) -> bool:
    text = paragraph.text
    signs = len(_CITATION.findall(text))
    return signs > 0 and signs + bool(_PUBLISHED.search(text)) >= max(2, len(text) / 300)


def _end_of_references(paragraphs: list[Paragraph], cited: list[bool], start: int) -> int:
    end = start
    size = paragraphs[start].style.size if start < len(paragraphs) else 0
    for index in range(start, len(paragraphs)):
        paragraph = paragraphs[index]
        if paragraph.kind == "heading" and not any(cited[index : index + 2]):
            break
        numbered = re.match(r"\W?\d+\b", paragraph.text) and _PUBLISHED.search(paragraph.text)
        if cited[index] or (numbered and abs(paragraph.style.size - size) < 0.6):
            end = index + 1
        elif index - end >= 5 or len(paragraph.text) > 700:
            break
    return end
