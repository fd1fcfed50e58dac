"""The title that a file offers: on its first pages, or else in its metadata."""

import html
import re
from collections.abc import Sequence

from guidegraph.kg.reading.pdf.model import Line, Sheet
from guidegraph.kg.reading.pdf.spelling import Speller

_FIRST_PAGES = 3
_NAMES_PART = re.compile(r"(?:section|part|volume|chapter) [\dIVX]+\b", re.IGNORECASE)
_NOT_A_TITLE = re.compile(
    r"://|:/|\\|_|\.(?:pdf|docx?|indd|qxd|rtf|pptx?)\b|^microsoft |^untitled|^document\b", re.I
)


def find_title(sheets: Sequence[Sheet], stated: str, body_size: float, speller: Speller) -> str:
    """Metadata is often left over from another file, so it counts only if it is printed too."""
    first = [sheet for sheet in sheets if sheet.frame.page <= _FIRST_PAGES]
    printed = next(filter(None, (_most_prominent(s, body_size, speller) for s in first)), "")
    stated = " ".join(html.unescape(stated).split())
    if not 8 < len(stated) < 220 or _NOT_A_TITLE.search(stated):
        return printed
    shown = set(_words(" ".join(line.text for sheet in first for line in sheet.lines)))
    if not shown:
        return stated
    words, prominent = set(_words(stated)), set(_words(printed))
    confirmed = len(words & shown) >= 0.9 * len(words)
    says_as_much = len(words & prominent) >= 0.8 * len(prominent) or len(prominent) < 3
    return stated if confirmed and says_as_much and len(words) > len(prominent) else printed


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _most_prominent(sheet: Sheet, body_size: float, speller: Speller) -> str:
    lines = [line for line in sheet.lines if sum(map(str.isalpha, line.text)) > 3]
    for size in sorted({line.size for line in lines}, reverse=True)[:2]:
        if size < 1.15 * body_size:
            break
        title: list[Line] = []
        for line in (line for line in sheet.lines if abs(line.size - size) < 0.06 * size):
            if not title or line.top - title[-1].bottom < 1.3 * size:
                title.append(line)
        text = speller.write(title)[0]
        below = [line for line in sheet.lines if 0 < line.y - title[-1].bottom < 3 * size]
        if below and _NAMES_PART.match(below[0].text):
            text += ": " + speller.write([o for o in below if o.style == below[0].style])[0]
        if 4 < len(text) < 250 and (" " in text or len(lines) < 25 or not text.isascii()):
            return text
    return ""
