"""From the words of every page to the blocks of the document."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from guidegraph.kg.reading.boxes import Box, around
from guidegraph.kg.reading.content import Block, Content
from guidegraph.kg.reading.pdf.back_matter import mark_outlines, mark_references, take_contents
from guidegraph.kg.reading.pdf.captions import box_of, caption_boxes, is_caption, link_tables
from guidegraph.kg.reading.pdf.figures import Figure, take_figures
from guidegraph.kg.reading.pdf.fragments import join_fragments
from guidegraph.kg.reading.pdf.headings import Bookmark, mark_headings
from guidegraph.kg.reading.pdf.hyphenation import Speller
from guidegraph.kg.reading.pdf.line_numbers import drop_line_numbers
from guidegraph.kg.reading.pdf.lines import set_lines
from guidegraph.kg.reading.pdf.lists import mark_lists, without_bullet
from guidegraph.kg.reading.pdf.margins import printed_labels, take_running_lines
from guidegraph.kg.reading.pdf.model import Line, Sheet, Style, main_style
from guidegraph.kg.reading.pdf.order import columns_in_order
from guidegraph.kg.reading.pdf.paragraphs import (
    Paragraph,
    Part,
    gather,
    join_across_columns,
    usual_leadings,
)
from guidegraph.kg.reading.pdf.rendering import Draw
from guidegraph.kg.reading.pdf.tables.flattened import restore_tables
from guidegraph.kg.reading.pdf.tables.regions import (
    Region,
    grid_regions,
    ruled_regions,
    unruled_regions,
)
from guidegraph.kg.reading.pdf.tables.table import Table, take_table
from guidegraph.kg.reading.pdf.tables.ticks import TICK, add_ticks, add_turned_headers
from guidegraph.kg.reading.pdf.tables.writing import table_parts

_LONGEST_CAPTION = 250

Stack = list[Line | Table | Figure]


def lay_out(
    sheets: Sequence[Sheet],
    pictures: Mapping[int, list[Block]],
    bookmarks: Sequence[Bookmark],
    pages: int,
    draw: Draw,
) -> Content:
    if not sheets:
        return Content([block for blocks in pictures.values() for block in blocks], [""] * pages)
    drop_line_numbers(sheets)
    body = _body_style(sheets)
    for sheet in sheets:
        sheet.lines = set_lines(sheet.words, sheet.drawings)
    speller = Speller(line for sheet in sheets for line in sheet.lines)
    running = take_running_lines(sheets, body.size)
    contents = take_contents(sheets)
    for _, on_page in groupby(sheets, key=lambda sheet: sheet.frame.page):
        main, *others = on_page
        add_turned_headers(main, others)
    stacks = [_stacks(sheet, body, draw) for sheet in sheets]
    leadings = usual_leadings(
        [item for item in stack if isinstance(item, Line)] for page in stacks for stack in page
    )
    items = [list(_gathered(page, leadings)) for page in stacks]
    link_tables(_tables_first(sheets, items), body, speller)
    by_page: defaultdict[int, list[Part]] = defaultdict(list)
    for sheet, on_sheet in zip(sheets, items, strict=True):
        caption_boxes(on_sheet, sheet, speller)
        for item in on_sheet:
            if isinstance(item, Table):
                by_page[sheet.frame.page] += table_parts(item, speller)
            else:
                by_page[sheet.frame.page].append(item)
    parts: list[Part] = []
    for page in range(1, pages + 1):
        furniture = [*running.get(page, []), *contents.get(page, [])]
        parts += [Paragraph([line], "furniture") for line in furniture]
        parts += _with_pictures(by_page[page], pictures.get(page, []), speller)
    parts = join_across_columns(mark_headings(parts, body, bookmarks))
    mark_references(parts)
    mark_outlines(parts)
    mark_lists(parts)
    blocks = [_block(part, speller) for part in restore_tables(join_fragments(parts), speller)]
    scanned = {sheet.frame.page for sheet in sheets if len(sheet.text_layer) > len(sheet.words) / 2}
    for block in blocks:
        block.ocr |= block.page in scanned
    return Content(blocks, printed_labels(running, pages))


def _tables_first(
    sheets: Sequence[Sheet], items: list[list[Paragraph | Table]]
) -> list[list[Paragraph | Table]]:
    """A turned table goes on from the page before, whatever upright text stands beside it."""
    ranks = [
        (sheet.frame.page, not any(isinstance(item, Table) for item in on_sheet))
        for sheet, on_sheet in zip(sheets, items, strict=True)
    ]
    return [items[index] for index in sorted(range(len(items)), key=ranks.__getitem__)]


def _body_style(sheets: Sequence[Sheet]) -> Style:
    """Small print (references, tables) can outweigh the text, so the larger common style wins."""
    words = [word for sheet in sheets for word in sheet.words]
    commonest = main_style(words)
    larger = [word for word in words if word.style.size > commonest.size and not word.style.bold]
    if larger:
        rival = main_style(larger)
        shares = [sum(len(w.text) for w in words if w.style == s) for s in (rival, commonest)]
        if shares[0] > 0.5 * shares[1]:
            return rival
    return commonest


def _stacks(sheet: Sheet, body: Style, draw: Draw) -> list[Stack]:
    add_ticks(sheet)
    floats: Stack = [*_tables(grid_regions(sheet), sheet)]
    floats += take_figures(sheet, body, draw)
    floats += _tables(ruled_regions(sheet, body.size), sheet)
    floats += _tables(unruled_regions(sheet, body.size), sheet)
    lines = [line for line in sheet.lines if line.text != TICK]
    return columns_in_order([*lines, *floats], sheet.drawings.strokes)


def _tables(regions: Iterator[Region], sheet: Sheet) -> list[Table]:
    return [table for region in regions if (table := take_table(region, sheet))]


def _gathered(stacks: list[Stack], leadings: dict[float, float]) -> Iterator[Paragraph | Table]:
    for stack in stacks:
        for _, group in groupby(stack, key=type):
            items = list(group)
            yield from gather([item for item in items if isinstance(item, Line)], leadings)
            for item in items:
                if isinstance(item, Table):
                    yield item
                elif isinstance(item, Figure):
                    yield from item.paragraphs


def _with_pictures(parts: list[Part], pictures: list[Block], speller: Speller) -> list[Part]:
    """Places what OCR read among a page's parts, and gives all figure text its caption."""
    places = [(part, box) for part in parts if (box := _place(part))]
    captions = [
        (p, box) for p, box in places if isinstance(p, Paragraph) and is_caption(p, "figure")
    ]
    drawn = [part for part in parts if part.kind == "figure_text"]
    for part in (*drawn, *(block for block in pictures if block.kind == "figure_text")):
        if captions and (box := _place(part)) and not part.caption:
            caption, _ = min(captions, key=lambda each: _distance(box, each[1]))
            part.caption = speller.write(caption.lines)[0][:_LONGEST_CAPTION]
    boxes = [box for block in pictures if (box := _place(block))]
    if not boxes:
        return [*parts, *pictures]
    area = around(boxes)
    after = next(
        (p for p, box in places if box.top > area.top and box.shared_width(area) > 0), None
    )
    index = next((i for i, part in enumerate(parts) if part is after), len(parts))
    return [*parts[:index], *pictures, *parts[index:]]


def _place(part: Part) -> Box | None:
    """In fractions of the displayed page."""
    if isinstance(part, Paragraph):
        return Box(*part.lines[0].words[0].frame.displayed(box_of(part)))
    return around(Box(*span[3:]) for span in part.spans) if part.spans else None


def _distance(a: Box, b: Box) -> float:
    return max(-a.shared_height(b), 0) + 0.5 * max(-a.shared_width(b), 0)


def _block(part: Part, speller: Speller) -> Block:
    if isinstance(part, Block):
        return part
    lines = without_bullet(part.lines) if part.kind == "list_item" else part.lines
    text, spans = speller.write(lines, part.entries)
    return Block(
        part.kind, text, part.page, part.level, spans, caption=part.caption, closes=part.closes
    )
