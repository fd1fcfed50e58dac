"""Contents pages, indexes and reference lists: printed, but never an answer."""

import re
from collections.abc import Sequence
from itertools import pairwise

from guidegraph.kg.reading.content import Block
from guidegraph.kg.reading.pdf.model import Line, Sheet
from guidegraph.kg.reading.pdf.paragraphs import CAPTION, Paragraph, Part

_LEADER = re.compile(r"(?:[.·…_] ?){5,}\s*(?:[A-Z]?\d{1,4}|[ivxl]{1,6})?$")
_PAGE_REFERENCE = re.compile(r"(?:^|[\s.])(?:[A-Z]?\d{1,4}|[ivxl]{1,6})$")
_NUMBER_ALONE = re.compile(r"[A-Z]?\d+(?:\.\d+)?")
_CONTENTS = re.compile(
    r"(?:table of )?contents?|(?:subject |alphabetical )?index|"
    r"(?:list of )?(?:tables|figures)|目\s*录",
    re.IGNORECASE,
)
_REFERENCES = re.compile(
    r"[\d.\s]*(?:references?(?: list| cited)?|bibliography|(?:literature|works) cited|参考文献)\W*",
    re.IGNORECASE,
)
_CITATION = re.compile(
    r"\bet al\b|\b(?:19|20)\d\d ?[;:] ?\(?\w{0,2}\d|\bdoi\b|\[(?:CrossRef|PubMed|J|M)\]"
    r"|\d\(\d+\): ?\w?\d"
    r"|^\W*(?:\d+\W+)?(?:[a-z]+ )*[A-Z][^\W\d]+(?:[- ][A-Z]\w+)?,? (?:[A-Z]\.?-?){1,3}[,.;] "
)
_PUBLISHED = re.compile(r"\b(?:19|20)\d\d\b|https?:|www\.|\bAccessed\b")


def take_contents(sheets: Sequence[Sheet]) -> dict[int, list[Line]]:
    """Removes the lines of contents pages and indexes from the sheets; returns them by page."""
    found: dict[int, list[Line]] = {}
    for sheet in sheets:
        page = sheet.frame.page
        for title, lines in _under_titles(sheet):
            entries = _entries(lines, expected=bool(title) or page - 1 in found)
            if len(entries) < (2 if title or page - 1 in found else 4):
                continue
            top, bottom = min(line.top for line in entries), max(line.bottom for line in entries)
            taken = {line for line in lines if top < line.y < bottom}
            if len(entries) >= 0.25 * len(taken):
                if title:
                    taken.update(line for line in lines if line.y < top)
                found.setdefault(page, []).extend(line for line in lines if line in taken)
                sheet.lines = [line for line in sheet.lines if line not in taken]
    return found


def _under_titles(sheet: Sheet) -> list[tuple[Line | None, list[Line]]]:
    parts: list[tuple[Line | None, list[Line]]] = [(None, [])]
    for line in sheet.lines:
        if _CONTENTS.fullmatch(line.text):
            parts.append((line, []))
        parts[-1][1].append(line)
    return parts


def _entries(lines: list[Line], expected: bool) -> list[Line]:
    """The lines that point to pages. A table's values rise too, but several stand in a row."""
    numbered = [line for line in lines if _PAGE_REFERENCE.search(line.text)]
    led = [line for line in lines if _LEADER.search(line.text)]
    captions = [line for line in lines if CAPTION.match(line.text)]
    if len(captions) >= max(3 if expected else 6, 0.25 * len(lines)):
        return captions
    alone = [line for line in lines if _NUMBER_ALONE.fullmatch(line.text)]
    if len(alone) > 1.5 * len({round(line.baseline) for line in alone}):
        return []
    pointing = [line for line in numbered if line in led or line in alone]
    if led and _ascending(pointing):
        return list({*led, *pointing})
    if not expected or len(numbered) < max(4, 0.25 * len(lines)):
        return []
    is_titled = bool(
        re.search("content|index|录", lines[0].text.lower()) and _CONTENTS.fullmatch(lines[0].text)
    )
    in_order = _ascending(numbered) or _ascending(alone) or _alphabetical(numbered, lines)
    return numbered if in_order or is_titled else []


def _ascending(entries: list[Line]) -> bool:
    numbers = [int(match[0]) for line in entries if (match := re.search(r"\d+$", line.text))]
    rises = sum(a <= b for a, b in pairwise(numbers))
    return len(numbers) > 1 and rises >= 0.8 * (len(numbers) - 1)


def _alphabetical(numbered: list[Line], lines: list[Line]) -> bool:
    initials = [line.text[0].lower() for line in lines if line.text[0].isalpha()]
    commonest = max(map(initials.count, set(initials)), default=0)
    return (
        len(numbered) > 0.4 * len(lines) and len(initials) > 20 and commonest > 0.12 * len(initials)
    )


def mark_outlines(parts: Sequence[Part]) -> None:
    """Contents without page numbers: a run of titles that all come again further on."""
    kept = [part for part in parts if part.kind != "furniture"]
    keys = [re.sub(r"\W", "", part.text[:200].lower()) for part in kept]
    later = {key: i for i, key in enumerate(keys) if kept[i].kind == "heading"}
    run: list[Part] = []
    for index, part in enumerate([*kept, Block("paragraph", ".")]):
        if part.kind == "heading" or (run and later.get(keys[index % len(keys)], -1) > index):
            run.append(part)
            continue
        start = index - len(run)
        again = [
            i
            for i in range(start, index)
            if later.get(keys[i], -1) >= index - 2 and later[keys[i]] > i
        ]
        if len(again) >= max(6, len(run) / 2):
            for entry in kept[again[0] : again[-1] + 1]:
                entry.kind = "furniture"
        run = []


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
