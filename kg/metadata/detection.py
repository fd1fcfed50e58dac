"""What a document is called, who published it, when, and in which language."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from guidegraph.kg.metadata.front_matter import front_matter
from guidegraph.kg.metadata.languages import language_of
from guidegraph.kg.metadata.publishers import find_publisher, short_name
from guidegraph.kg.metadata.titles import find_title, recased, us_label_drug
from guidegraph.kg.metadata.years import YEAR, printed_year
from guidegraph.kg.reading.content import Content

_SAMPLED_BLOCKS = 40


@dataclass(frozen=True)
class Metadata:
    title: str
    publisher: str  # "" when unknown
    year: int | None
    language: str  # ISO 639-1


def describe(name: str, content: Content) -> Metadata:
    readable = [block.text for block in content.blocks if block.kind != "furniture"]
    sample = " ".join(text[:500] for text in readable[:: len(readable) // _SAMPLED_BLOCKS + 1])
    language = language_of(sample)
    if content.row_id is not None:
        # A row is an excerpt: the bodies and dates that it mentions are not its own.
        publisher = content.publisher and short_name(content.publisher)
        return Metadata(content.title or content.row_id, publisher, content.year, language)
    stem = PurePosixPath(name).stem
    file_words = re.findall(r"[^\W_]+(?:\.\d+)*", stem)
    front = front_matter(content)
    title = find_title(content, front, file_words) or name
    is_paged = bool(content.page_labels)
    if content.publisher and not is_paged:
        publisher = short_name(content.publisher)
    elif us_label_drug(content):
        publisher = "FDA"
    else:
        publisher = find_publisher(front, title, content.publisher, file_words)
        publisher = recased(publisher, sample) if " " in publisher else publisher
    year = (
        (None if is_paged else content.year)
        or printed_year(front, title)
        or max(map(int, re.findall(YEAR, " ".join(file_words))), default=None)
        or _file_year(content)
    )
    return Metadata(title, publisher, year, language)


def _file_year(content: Content) -> int | None:
    """A PDF's own date is often that of its download, so its first page must bear it out."""
    # A year in brackets dates some other work.
    mentioned = any(
        re.search(rf"(?<!\(){content.year}", b.text) for b in content.blocks if b.page in (None, 1)
    )
    return content.year if mentioned else None
