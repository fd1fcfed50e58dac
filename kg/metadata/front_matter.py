"""The parts of a document in which it speaks of itself."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile

from guidegraph.kg.reading.content import Content

_FRONT_PAGES = 4
_COVER_BLOCKS = 4  # in a format without pages
_COVER_CHARACTERS = 1500  # a fuller page is an article's first, and only its head is a cover
_HEAD_BLOCKS = 8
_END_BLOCKS = 15
# "2019;34(2):518", "Accessed May 2020": the dates and names around these are another work's.
_CITES = re.compile(r"\baccessed\b|\bavailable (?:at|from)\b|\bet al\b.*\d{4};|\d{4};\d", re.I)


@dataclass(frozen=True)
class FrontMatter:
    cover: list[str]  # the first page that has text
    lines: list[str]  # the first pages and the last
    running_heads: list[str]  # the commonest first


def front_matter(content: Content) -> FrontMatter:
    blocks = content.blocks
    first_page = min((block.page for block in blocks if block.page), default=None)
    if first_page is None:
        cover = [b for b in blocks if b.kind != "furniture"][:_COVER_BLOCKS]
        cover = [b for b in cover if b.kind in ("heading", "paragraph")]
        ends = blocks[:_END_BLOCKS] + blocks[_END_BLOCKS:][-_END_BLOCKS:]
        heads = []
    else:
        last_page = max(block.page or 0 for block in blocks)
        cover = [b for b in blocks if b.page == first_page]
        if sum(len(block.text) for block in cover) > _COVER_CHARACTERS:
            head = [b for b in cover if b.kind != "furniture"][:_HEAD_BLOCKS]
            head = list(takewhile(lambda block: block.text.lower() != "abstract", head))
            cover = [b for b in head if b.kind != "list_item"]
            cover += [b for b in blocks if b.page == first_page and b.kind == "furniture"]
        ends = [b for b in blocks if (b.page or 0) <= _FRONT_PAGES or b.page == last_page]
        printed = {(_without_page(b.text), b.page): None for b in blocks if b.kind == "furniture"}
        counts = Counter(text for text, _ in printed if 3 < len(text) < 250)
        heads = [text for text, count in counts.most_common(8) if count >= max(2, last_page / 5)]
    ends = [b for b in ends if b.kind != "table_row" or len(b.cells) <= 2]
    lines = [b.text for b in ends if "©" in b.text or not _CITES.search(b.text)]
    captions = dict.fromkeys(block.caption for block in blocks[:_COVER_BLOCKS] if block.caption)
    return FrontMatter([*(block.text for block in cover), *captions], [*lines, *captions], heads)


def _without_page(text: str) -> str:
    return re.sub(r"(?i)[\s|]*\b(?:page )?\d{1,3}(?: of \d+)?$|^\d{1,3} ", "", text)
