"""Gives each table its caption and footnotes, and links the parts of a continued table."""

import re
from collections.abc import Sequence
from itertools import pairwise

from guidegraph.kg.reading.boxes import Box, around
from guidegraph.kg.reading.pdf.hyphenation import Speller
from guidegraph.kg.reading.pdf.model import Sheet, Style
from guidegraph.kg.reading.pdf.paragraphs import CAPTION, CONTINUED, Paragraph
from guidegraph.kg.reading.pdf.tables.cells import open_grid
from guidegraph.kg.reading.pdf.tables.columns import levels
from guidegraph.kg.reading.pdf.tables.headers import header_depth
from guidegraph.kg.reading.pdf.tables.notes import opens_note, split_notes
from guidegraph.kg.reading.pdf.tables.table import Table, join_facing

_NAMES_TABLE = re.compile(r"(?:data table|appendix|annex|exhibit)\b.{12}", re.IGNORECASE)
_NOTE = re.compile(r"(?:notes?|sources?|abbreviations?|adapted|reprinted|key|注)\b", re.IGNORECASE)
_REACH = 45.0


def box_of(paragraph: Paragraph) -> Box:
    return around(paragraph.lines)


def is_caption(paragraph: Paragraph, kind: str) -> bool:
    match = CAPTION.match(paragraph.text)
    return bool(match and match[kind])


def link_tables(
    pages: Sequence[Sequence[Paragraph | Table]], body: Style, speller: Speller
) -> None:
    """`pages` holds what is on each sheet, in reading order."""
    previous: Table | None = None
    is_open = False  # whether nothing but its notes has followed that table
    waiting: Paragraph | None = None  # a caption left behind at the foot of a page
    for page_before, items in pairwise([[], *pages]):
        paragraphs = [item for item in items if isinstance(item, Paragraph)]
        tables = [item for item in items if isinstance(item, Table)]
        captions = {table: _caption_above(table, paragraphs) for table in tables}
        if not tables and previous and any(p.words[0].frame.turns for p in paragraphs[:1]):
            continue  # a running head, or a stamp, along the edge
        for item in items:
            if isinstance(item, Paragraph):
                if not item.caption and not any(item in found for found in captions.values()):
                    minor = len(item.text) < 30 or item.style.size < 0.85 * body.size
                    is_open &= item.kind == "furniture" or (minor and not item.lines[0].bold)
                    waiting = item if is_caption(item, "table") else None
                continue
            if previous and not captions[item] and join_facing(previous, item):
                _take_notes(item, paragraphs, body, speller)
                continue
            found = captions[item] or ([waiting] if waiting and waiting.page < item.page else [])
            text = " ".join(speller.write(paragraph.lines)[0] for paragraph in found)
            if previous and _continues(previous, item, text, is_open):
                item.series, item.is_continued = previous.series, True
                previous.is_header = _is_lone_header(previous, item)
            else:
                taken = [p for each in captions.values() for p in each]
                found = found or _caption_below(item, [p for p in paragraphs if p not in taken])
                text = " ".join(speller.write(paragraph.lines)[0] for paragraph in found)
                item.series.caption = CONTINUED.sub("", text)
                item.series.caption_words = [word for each in found for word in each.words]
                if item is items[0] and not found:
                    _adopt_stranded_header(item, page_before)
            for paragraph in found:
                paragraph.kind = "furniture"  # every row repeats it
            _take_notes(item, paragraphs, body, speller)
            previous, is_open, waiting = item, True, None


def _stacked_above(box: Box, paragraphs: list[Paragraph]) -> list[Paragraph]:
    above = [p for p in paragraphs if p.lines[-1].y < box.top and box_of(p).shared_width(box) > 0]
    return sorted(above, key=lambda p: (-round(p.lines[-1].baseline), -p.lines[0].left))


def _stacked_below(box: Box, paragraphs: list[Paragraph]) -> list[Paragraph]:
    below = [p for p in paragraphs if p.lines[0].y > box.bottom and box_of(p).shared_width(box) > 0]
    return sorted(below, key=lambda p: p.lines[0].top)


def _caption_above(table: Table, paragraphs: list[Paragraph]) -> list[Paragraph]:
    """The label and the title may be set as two paragraphs."""
    found: list[Paragraph] = []
    top = table.top
    for paragraph in _stacked_above(table, paragraphs)[:3]:
        if top - box_of(paragraph).bottom > _REACH or len(paragraph.text) > 450:
            break
        found.insert(0, paragraph)
        top = box_of(paragraph).top
        if is_caption(paragraph, "table") or is_caption(paragraph, "figure"):
            return found if len(found) == 1 or sum(len(p.text) for p in found[1:]) < 200 else []
        if len(found) == 1 and _NAMES_TABLE.match(paragraph.text) and paragraph.lines[0].bold:
            return found
    return []


def _caption_below(table: Table, paragraphs: list[Paragraph]) -> list[Paragraph]:
    return [
        paragraph
        for paragraph in _stacked_below(table, paragraphs)[:1]
        if is_caption(paragraph, "table")
        and paragraph.lines[0].top - table.bottom < 0.7 * _REACH
        and paragraph.lines[-1].bottom < 0.82 * paragraph.words[0].frame.height
    ]


def _continues(previous: Table, table: Table, caption: str, is_open: bool) -> bool:
    if not 0 <= table.page - previous.page <= 1:
        return False
    if caption:
        labels = [CAPTION.match(text) for text in (caption, previous.series.caption)]
        numbers = [re.sub(r"\W", "", label[0].lower()) if label else "" for label in labels]
        same = CONTINUED.sub("", caption)[:60] == previous.series.caption[:60]
        if same or (CONTINUED.search(caption) and numbers[0] in ("", numbers[1])):
            _adopt_columns(previous, table)
            return True
        return False
    if not is_open:
        return False
    if table.page == previous.page:
        return _hangs_from(previous, table)
    _adopt_columns(previous, table)
    before, after = previous.grids[-1].edges, table.grids[0].edges
    if len(before) != len(after):
        return False
    slack = 6 if table.grids[0].is_boxed else 30
    return all(
        abs((a - before[0]) - (b - after[0])) < slack for a, b in zip(before, after, strict=True)
    )


def _is_lone_header(previous: Table, rest: Table) -> bool:
    bands = [band for grid in previous.grids for band in grid.bands]
    if previous.is_continued or len(bands) > 1 or rest.page == previous.page:
        return False
    rows = [*bands, *rest.grids[0].bands]
    repeated = [cell.text for cell in rows[0]] == [cell.text for cell in rows[1]]
    return not repeated and header_depth(rows, ruled_off=False, opens_table=True) == 1


def _adopt_stranded_header(table: Table, page_before: Sequence[Paragraph | Table]) -> None:
    """With no box around it, a header that ends a page is found as words, not as a table."""
    paragraphs = [item for item in page_before if isinstance(item, Paragraph)]
    last = levels(line for paragraph in paragraphs for line in paragraph.lines)[-1:]
    columns = list(pairwise(table.grids[0].edges))
    if not last or len(last[0]) != len(columns) or table.grids[0].bands[0][-1].lines[0].bold:
        return
    fits = (o.bold and a - 8 < o.x < b + 8 for o, (a, b) in zip(last[0], columns, strict=True))
    if all(fits) and all(
        item.bottom < last[0][0].y for item in page_before if isinstance(item, Table)
    ):
        table.series.names, table.is_continued = [[[line]] for line in last[0]], True
        for paragraph in paragraphs:
            if set(paragraph.lines) <= set(last[0]):
                paragraph.kind = "furniture"


def _hangs_from(previous: Table, table: Table) -> bool:
    """A last row with no rule under it is found as a table of its own."""
    before, after = previous.grids[-1].edges, table.grids[0].edges
    return (
        not table.rules
        and 0 < table.top - previous.bottom < 3 * table.size
        and len(before) == len(after)
        and all(abs(a - b) < 30 for a, b in zip(before[:-1], after[:-1], strict=True))
    )


def _adopt_columns(previous: Table, table: Table) -> None:
    """A column that is empty on this page shows only on the page before."""
    before, grid = previous.grids[-1], table.grids[0]
    if (
        grid.is_boxed
        or len(before.edges) <= len(grid.edges)
        or abs(previous.width - table.width) > 6
    ):
        return
    edges = [x - previous.left + table.left for x in before.edges]
    bands = [[line for cell in row for line in cell.lines] for row in grid.bands]
    if not any(o.left + 9 < x < o.right - 9 for band in bands for o in band for x in edges[1:-1]):
        table.grids[0] = open_grid(bands, edges)


def _take_notes(table: Table, paragraphs: list[Paragraph], body: Style, speller: Speller) -> None:
    bottom = table.bottom
    for paragraph in _stacked_below(table, paragraphs):
        box, size = box_of(paragraph), paragraph.style.size
        is_small = (
            size < 0.93 * body.size and size < table.size + 0.6 and not paragraph.lines[0].bold
        )
        marked = opens_note(paragraph.lines[0]) or _NOTE.match(paragraph.text)
        if paragraph.kind == "furniture":
            continue
        if (
            box.top - bottom > 3.2 * size
            or CAPTION.match(paragraph.text)
            or not (is_small or marked)
        ):
            return
        if CONTINUED.fullmatch(paragraph.text):
            paragraph.kind = "furniture"
            continue
        bottom = box.bottom
        paragraph.caption, paragraph.is_note = table.series.caption, True
        for lines in split_notes(paragraph.lines):
            table.series.notes.append((opens_note(lines[0]), speller.write(lines)[0]))


def caption_boxes(items: Sequence[Paragraph | Table], sheet: Sheet, speller: Speller) -> None:
    """A table of one column is prose; its paragraphs take the caption."""
    paragraphs = [item for item in items if isinstance(item, Paragraph)]
    for caption in paragraphs:
        if caption.kind != "paragraph" or not is_caption(caption, "table"):
            continue
        box = box_of(caption)
        rules = [
            rule
            for rule in sheet.drawings.horizontals
            if rule.top > box.top - 16
            and rule.shared_width(box) > 0.8 * box.width
            and rule.width > 90
        ]
        if not rules or rules[0].top > box.bottom + 20:
            continue
        if len(rules) > 1 and rules[0].top < box.y < rules[1].top < box.bottom + 20:
            del rules[0]
        frame = Box(rules[0].left, box.bottom, rules[0].right, box.bottom)
        below = _stacked_below(frame, paragraphs)
        end = min((p.lines[0].top for p in below if CAPTION.match(p.text)), default=float("inf"))
        frame.bottom = max(
            rule.top
            for rule in rules
            if abs(rule.width - frame.width) < 9 and rule.top < max(end, rules[0].top + 1)
        )
        inside = [paragraph for paragraph in below if frame.holds(box_of(paragraph))]
        for paragraph in inside:
            paragraph.caption = speller.write(caption.lines)[0]
        if inside:
            caption.kind = "furniture"
