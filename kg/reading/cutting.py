"""Groups blocks into passages."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from guidegraph.kg.passages import BULLET, Passage, Span, shifted
from guidegraph.kg.reading.content import Block
from guidegraph.kg.records import PassageKind
from guidegraph.kg.text import is_latin, sentence_ranges

_PARAGRAPH_CHARACTERS = 750
_LIST_CHARACTERS = 1300
_LEAD_IN_CHARACTERS = 400
_CHINESE_SHARE = 0.35  # of those lengths: a character says about three times as much


def cut_passages(blocks: Sequence[Block]) -> list[Passage]:
    passages: list[Passage] = []
    for heading, section in _sections(blocks):
        for passage in _cut_section(section):
            passage.heading = heading
            passages.append(passage)
    return passages


def _sections(blocks: Sequence[Block]) -> Iterator[tuple[tuple[str, ...], list[Block]]]:
    path: list[Block] = []
    body: list[Block] = []
    readable = [block for block in blocks if block.kind != "furniture" and block.text.strip()]
    for block in [*readable, Block("heading", "")]:
        if block.closes and body:
            yield tuple(heading.text for heading in path), body
            path, body = [heading for heading in path if heading.level < block.closes], []
        if block.kind != "heading":
            body.append(block)
            continue
        if body:
            yield tuple(heading.text for heading in path), body
        elif path and path[-1].level >= block.level:
            # Nothing stands under it, so it may be a statement that was only set in bold.
            yield tuple(h.text for h in path[:-1]), [replace(path[-1], kind="paragraph")]
        path = [*(heading for heading in path if heading.level < block.level), block]
        body = []


def _cut_section(blocks: list[Block]) -> Iterator[Passage]:
    blocks, position = _with_introduced_nested(blocks), 0
    while position < len(blocks):
        block = blocks[position]
        position += 1
        items = []
        if block.kind in ("paragraph", "list_item"):
            while position < len(blocks) and blocks[position].kind == "list_item":
                items.append(blocks[position])
                position += 1
        if block.kind == "list_item":
            yield from _cut_list(None, [block, *items])
        elif block.kind == "table_row":
            yield _join("table_row", [block])
        elif items:
            before, lead_in = _split_lead_in(block)
            if before:
                yield from (_join("paragraph", [part]) for part in _split(before))
            yield from _cut_list(lead_in, items)
        else:
            kind: PassageKind = "figure_text" if block.kind == "figure_text" else "paragraph"
            limit = _LIST_CHARACTERS if kind == "figure_text" else _PARAGRAPH_CHARACTERS
            yield from (_join(kind, [part]) for part in _split(block, limit))


def _with_introduced_nested(blocks: list[Block]) -> list[Block]:
    """A paragraph belongs to the list item that introduces it, as a dose does to "Children:"."""
    return [
        replace(block, kind="list_item", level=before.level + 1)
        if block.kind == "paragraph" and before.kind == "list_item" and before.text.endswith(":")
        else block
        for before, block in pairwise([Block("heading", ""), *blocks])
    ]


def _split_lead_in(block: Block) -> tuple[Block | None, Block | None]:
    """A paragraph before a list: the part that stands alone, and the part that opens the list."""
    if len(block.text) <= _LEAD_IN_CHARACTERS:
        return None, block
    start, end = sentence_ranges(block.text)[-1]
    if start == 0:
        return None, block
    if block.text.rstrip().endswith((".", "。")) and "following" not in block.text[start:]:
        return block, None
    return _slice(block, 0, start), _slice(block, start, end)


def _cut_list(lead_in: Block | None, items: list[Block]) -> Iterator[Passage]:
    """A long list is cut between items, and each part repeats the lines that it hangs from."""
    opening = [lead_in] if lead_in else []
    limit = _scaled(_LIST_CHARACTERS if lead_in else _PARAGRAPH_CHARACTERS, items[0].text)
    part: list[Block] = []
    parents: list[Block] = []
    for item in (piece for whole in items for piece in _split(whole, _LIST_CHARACTERS)):
        parents = [parent for parent in parents if parent.level < item.level]
        room = limit * (1.5 if parents else 1)
        if part and sum(len(block.text) for block in (*opening, *part, item)) > room:
            while part and any(part[-1] is parent for parent in parents):
                part.pop()  # it would read as the heading of what stands above it
            if part:
                yield _join("list", [*opening, *part])
            part = list(parents)
        part.append(item)
        parents.append(item)
    yield _join("list", [*opening, *part])


def _split(block: Block, limit: int = _PARAGRAPH_CHARACTERS) -> Iterator[Block]:
    """Parts of about equal length that end where sentences do."""
    limit = _scaled(limit, block.text)
    if len(block.text) <= limit:
        yield block
        return
    target = len(block.text) / -(-len(block.text) // limit)
    start = 0
    for unit_start, unit_end in _bounded_ranges(block.text, 2 * limit):
        if unit_start > start and (unit_start + unit_end) / 2 - start > target:
            yield _slice(block, start, unit_start)
            start = unit_start
    yield _slice(block, start, len(block.text))


def _bounded_ranges(text: str, longest: int) -> Iterator[tuple[int, int]]:
    piece = re.compile(rf"\S.{{0,{longest}}}(?=\s|$)|\S{{1,{longest}}}")
    for start, end in sentence_ranges(text):
        yield from (match.span() for match in piece.finditer(text, start, end))


def _scaled(limit: int, text: str) -> int:
    return limit if is_latin(text[:200]) else int(limit * _CHINESE_SHARE)


def _slice(block: Block, start: int, end: int) -> Block:
    text = block.text[start:end].rstrip()
    end = start + len(text)
    spans = [
        Span(max(span.start, start) - start, min(span.end, end) - start, *span[2:])
        for span in block.spans
        if span.start < end and span.end > start
    ]
    return replace(block, text=text, spans=spans, page=spans[0].page if spans else block.page)


def _join(kind: PassageKind, blocks: list[Block]) -> Passage:
    first = blocks[0]
    passage = Passage(kind, "", page=first.page, caption=first.caption, cells=first.cells)
    top = min((block.level for block in blocks if block.kind == "list_item"), default=0)
    for block in blocks:
        if passage.text:
            passage.text += "\n"
        if block.kind == "list_item":
            passage.text += "  " * (block.level - top) + BULLET
        passage.spans += shifted(block.spans, len(passage.text))
        passage.text += block.text
        passage.ocr |= block.ocr
        passage.notes += [note for note in block.notes if note not in passage.notes]
    return passage
