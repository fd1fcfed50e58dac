"""From the words of every page to the blocks of the document."""

from collections.abc import Mapping, Sequence

from guidegraph.kg.reading.content import Block, Content
from guidegraph.kg.reading.pdf.back_matter import mark_references, take_contents
from guidegraph.kg.reading.pdf.headings import Bookmark, mark_headings
from guidegraph.kg.reading.pdf.lines import set_lines
from guidegraph.kg.reading.pdf.margins import printed_labels, take_running_lines
from guidegraph.kg.reading.pdf.model import Sheet, main_style
from guidegraph.kg.reading.pdf.order import columns_in_order
from guidegraph.kg.reading.pdf.paragraphs import (
    Paragraph,
    Part,
    gather,
    join_across_columns,
    mark_lists,
    usual_leadings,
    without_bullet,
)
from guidegraph.kg.reading.pdf.spelling import Speller


def lay_out(
    sheets: Sequence[Sheet],
    pictures: Mapping[int, list[Block]],
    bookmarks: Sequence[Bookmark],
    pages: int,
) -> Content:
    if not sheets:
        return Content([], [""] * pages)
    body = main_style(word for sheet in sheets for word in sheet.words)
    for sheet in sheets:
        sheet.lines = set_lines(sheet.words, sheet.drawings)
    running = take_running_lines(sheets, body.size)
    contents = take_contents(sheets)
    stacks = [columns_in_order(sheet.lines) for sheet in sheets]
    leadings = usual_leadings(stack for page in stacks for stack in page)
    speller = Speller(line for page in stacks for stack in page for line in stack)
    parts: list[Part] = []
    labels = printed_labels(running, pages)
    for sheet, page in zip(sheets, stacks, strict=True):
        number = sheet.frame.page
        for line in running.pop(number, []) + contents.pop(number, []):
            parts.append(Paragraph([line], "furniture"))
        for stack in page:
            parts += gather(stack, leadings)
    parts = join_across_columns(mark_headings(parts, body, bookmarks))
    mark_references(parts)
    mark_lists(parts)
    return Content([_block(part, speller) for part in parts], labels)


def _block(part: Part, speller: Speller) -> Block:
    if isinstance(part, Block):
        return part
    text, spans = speller.write(without_bullet(part.lines))
    return Block(part.kind, text, part.page, part.level, spans, caption=part.caption)
