"""Finds where the tables of a page are: in grids, between rules, or in aligned text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from guidegraph.kg.reading.boxes import Box, around
from guidegraph.kg.reading.pdf.model import Line, Sheet
from guidegraph.kg.reading.pdf.paragraphs import CAPTION
from guidegraph.kg.reading.pdf.tables.columns import gutters, is_tabular, levels, pieces

_TOUCH = 3.0
_MOST_RULES = 600


@dataclass(slots=True, eq=False)
class Region(Box):
    lines: list[Line]
    horizontals: list[Box] = field(default_factory=list)
    verticals: list[Box] = field(default_factory=list)  # only if they divide its columns


def grid_regions(sheet: Sheet) -> Iterator[Region]:
    for horizontals, verticals in _networks(sheet):
        box = around([*horizontals, *verticals])
        lines = [line for line in sheet.lines if box.holds(line)]
        if len(lines) < 2:
            continue
        text = around(lines)
        inner = [rule for rule in verticals if text.left + 3 < rule.left < text.right - 3]
        across = [rule for rule in horizontals if rule.width > 0.85 * box.width]
        ruled = sum(any(rule.top < line.y < rule.bottom for rule in inner) for line in lines)
        if len(across) < 2 and not (across and inner and len(lines) > 8):
            continue
        if ruled >= 0.5 * len(lines) and not _has_loose_boxes(box, horizontals, inner):
            yield Region(*box.edges, lines, horizontals, inner)


def _networks(sheet: Sheet) -> Iterator[tuple[list[Box], list[Box]]]:
    """The sets of rules that touch each other."""
    horizontals = [rule for rule in sheet.drawings.horizontals if rule.width > 8]
    verticals = [rule for rule in sheet.drawings.verticals if rule.height > 7]
    if min(len(horizontals), len(verticals)) > _MOST_RULES:
        return
    networks: list[tuple[set[Box], list[Box]]] = []
    for vertical in verticals:
        crossed = {
            rule
            for rule in horizontals
            if vertical.top - _TOUCH < rule.top < vertical.bottom + _TOUCH
            and rule.left - _TOUCH < vertical.left < rule.right + _TOUCH
        }
        if crossed:
            met = [network for network in networks if network[0] & crossed]
            networks = [network for network in networks if not network[0] & crossed]
            others = [rule for network in met for rule in network[1]]
            networks.append((crossed.union(*(network[0] for network in met)), [*others, vertical]))
    for across, down in sorted(networks, key=lambda network: -len(network[0])):
        yield sorted(across, key=lambda rule: (rule.top, rule.left)), down


def _has_loose_boxes(box: Box, horizontals: list[Box], verticals: list[Box]) -> bool:
    """A grid's rules end on rules that go on; a flowchart's end in corners."""
    corners = sum(
        any(
            abs(rule.top - y) < 1.5 and min(abs(rule.left - v.left), abs(rule.right - v.left)) < 1.5
            for rule in horizontals
        )
        for v in verticals
        for y in (v.top, v.bottom)
        if box.left + 8 < v.left < box.right - 8
    )
    return corners > max(2, 0.8 * len(verticals))


def ruled_regions(sheet: Sheet, body_size: float) -> Iterator[Region]:
    """Tables between horizontal rules of one length."""
    stacks: list[list[Box]] = []
    for rule in sorted(sheet.drawings.horizontals, key=lambda rule: -rule.width)[:_MOST_RULES]:
        if rule.width < 90 or _underlines(rule, sheet.lines):
            continue
        for stack in stacks:
            if abs(stack[0].left - rule.left) < 9 and abs(stack[0].right - rule.right) < 9:
                stack.append(rule)
                break
        else:
            stacks.append([rule])
    for stack in stacks:
        left, _, right, _ = around(stack).edges
        run: list[tuple[float, float, list[Line], bool]] = []
        ys = sorted(rule.top for rule in stack)
        if rest := _open_at_the_top(sheet, Box(left - 2, 0, right + 2, ys[0]), body_size):
            run.append((min(line.top for line in rest), ys[0], rest, True))
        for top, bottom in pairwise([*ys, sheet.frame.height]):
            band = Box(left - 2, top, right + 2, bottom)
            lines = [o for o in sheet.lines if top < o.y < bottom and band.shared_width(o) > 0]
            tabular = _fits(lines, band) and bottom in ys and _is_band(lines, body_size)
            if tabular or (bottom in ys and _is_label(lines, band, run)):
                run.append((top, bottom, lines, tabular))
                continue
            if run and (rest := _aligned_rows(levels(lines), _lines_of(run), top)):
                run.append((top, max(line.bottom for line in rest), rest, True))
            yield from _region_of(run, left, right, sheet)
            run = []


def _open_at_the_top(sheet: Sheet, band: Box, body_size: float) -> list[Line]:
    """The rest of a table from the page before may have no rule above it."""
    lines = [line for line in sheet.lines if line.y < band.bottom and band.shared_width(line) > 0]
    if not lines or not _fits(lines, band) or not _is_band(lines, body_size):
        return []
    rows, xs = levels(lines), gutters(pieces(lines))
    crosses = any(line.left < x < line.right for line in pieces(lines) for x in xs)
    reaches = band.bottom - rows[-1][0].bottom < 2 * body_size
    return lines if reaches and not crosses and len(xs) > 1 and len(rows[0]) > 1 else []


def _lines_of(run: list[tuple[float, float, list[Line], bool]]) -> list[Line]:
    return [line for _, _, lines, tabular in run if tabular for line in lines]


def _underlines(rule: Box, lines: list[Line]) -> bool:
    return any(
        -1 < rule.top - line.baseline < 0.3 * line.size
        and line.left - 2 < rule.left
        and rule.right < line.right + 4
        for line in lines
    )


def _fits(lines: list[Line], band: Box) -> bool:
    return all(band.left - 8 < line.left and line.right < band.right + 12 for line in lines)


def _is_caption(line: Line) -> bool:
    return bool(CAPTION.match(line.text))


def _is_band(lines: list[Line], body_size: float) -> bool:
    rows = levels(lines)
    if any(_is_caption(row[0]) for row in rows):
        return False
    if any(b[0].top - a[0].bottom > 8 * a[0].size for a, b in pairwise(rows)):
        return False
    aligned = sum(
        any(abs(a.baseline - b.baseline) < 0.8 for a, b in pairwise(r))
        for r in levels(pieces(lines))
    )
    if len(rows) > 6 and (
        aligned < 0.15 * len(rows) or max(o.size for o in lines) > 1.4 * body_size
    ):
        return False
    return is_tabular(lines, body_size)


def _is_label(
    lines: list[Line], band: Box, run: list[tuple[float, float, list[Line], bool]]
) -> bool:
    """An empty band, a group's name, or a row of which one cell is filled."""
    if not lines:
        return band.height < 25
    if not _fits(lines, band) or any(map(_is_caption, lines)):
        return False
    text = around(lines)
    if band.height > text.height + 2.5 * lines[0].size:
        return False
    if len(levels(lines)) <= 2:
        return True
    above = pieces(_lines_of(run))
    xs = gutters(above + pieces(lines))
    crosses = any(line.left < x < line.right for line in pieces(lines) for x in xs)
    return len(xs) >= len(gutters(above)) > 0 and not crosses


def _region_of(
    run: list[tuple[float, float, list[Line], bool]], left: float, right: float, sheet: Sheet
) -> Iterator[Region]:
    while run and not run[-1][3]:
        run = run[:-1]
    while run and not run[0][3] and not 0 < sum(len(line.text) for line in run[0][2]) < 70:
        run = run[1:]
    lines = [line for _, _, inside, _ in run for line in inside]
    if sum(len(level) > 1 for level in levels(pieces(lines))) >= 2:
        box = Box(left, run[0][0], right, run[-1][1])
        rules = [rule for rule in sheet.drawings.horizontals if box.holds(rule, 1)]
        if header := _header_above(box, lines, sheet):
            box.top = min(line.top for line in header)
        yield Region(*box.edges, header + lines, [r for r in rules if not _underlines(r, lines)])


def _header_above(box: Box, lines: list[Line], sheet: Sheet) -> list[Line]:
    """The header, or the first row, may have a rule only under it."""
    xs = gutters(pieces(lines))
    above = [o for o in sheet.lines if box.top - 60 < o.y < box.top and box.shared_width(o) > 0]
    header: list[Line] = []
    top, is_whole = box.top, False
    for row in reversed(levels(above)):
        crosses = any(o.left + 6 < x < o.right - 6 for o in pieces(row) for x in xs)
        unlike = bool(header) and row[0].style != header[0].style
        if crosses or unlike or top - row[0].bottom > row[0].size or _is_caption(row[0]):
            break
        is_whole |= _fits(row, box) and len(pieces(row)) > max(1, len(xs) / 2)
        if not _fits(row, box) or not (is_whole or (xs and row[0].left > xs[0])):
            break
        header += row
        top = row[0].top
    return header if is_whole else []


def _aligned_rows(rows: list[list[Line]], above: list[Line], top: float) -> list[Line]:
    """The leading rows that keep to the columns of the lines above them."""
    xs = gutters(pieces(above))
    taken: list[Line] = []
    kept = 0
    for row in rows:
        cut = pieces(row)
        crossed = [x for x in xs if any(line.left + 3 < x < line.right - 3 for line in cut)]
        if row[0].top - top > 2.2 * row[0].size or _is_caption(row[0]):
            break
        if crossed:
            # The gutter may only lie elsewhere than the rows so far suggest.
            moved = gutters(pieces([*above, *taken, *row]))
            if len(moved) < len(xs) or any(o.left < x < o.right for o in cut for x in moved):
                break
            xs = moved
        taken += row
        top = max(line.bottom for line in row)
        if (xs and any(line.left > xs[0] for line in cut)) or (
            kept == len(taken) - len(row) and kept and row[0].text[0].islower()
        ):
            kept = len(taken)
    return taken[:kept]


def unruled_regions(sheet: Sheet, body_size: float) -> Iterator[Region]:
    """Rows of aligned text, across the page or within one half of it."""
    if not sheet.lines:
        return
    left, _, right, _ = around(sheet.lines).edges
    middle = (left + right) / 2
    crossing = sum(line.left < middle - 6 and line.right > middle + 6 for line in sheet.lines)
    halves = [(left, middle), (middle, right)] if crossing < 0.3 * len(sheet.lines) else []
    for start, end in [(left, right), *halves]:
        rows = levels(line for line in sheet.lines if start <= line.x <= end)
        index = 0
        while index < len(rows):
            first = rows[index]
            rest = []
            if len(first) > 1 and not _is_caption(first[0]):
                rest = _aligned_rows(rows[index + 1 :], first, first[0].bottom)
            lines = [*first, *rest]
            captioned = any(
                (match := CAPTION.match(row[0].text)) and match["table"]
                for row in rows[max(index - 3, 0) : index]
            )
            if rest and _is_unruled_table(lines, captioned, body_size):
                yield Region(*around(lines).edges, lines)
            index += len(levels(lines))


def _is_unruled_table(lines: list[Line], captioned: bool, body_size: float) -> bool:
    rows = levels(lines)
    full = [row for row in rows if len(row) > 1]
    if len(full) < (2 if captioned else 3) or not is_tabular(lines, body_size):
        return False
    if captioned:
        return True
    xs = gutters(pieces(lines))
    stub = [line for line in lines if line.right < xs[0]]
    level = [row for row in full if row[0] in stub and abs(row[0].baseline - row[1].baseline) < 1]
    short = sum(len(line.text) for line in stub) < 30 * len(stub)
    wrapped = sum(line.text[0].islower() and not line.text[:3].islower() for line in stub)
    bulleted = sum(
        row[0].text[0] == row[1].text[0] and not row[0].text[0].isalnum() for row in full
    )
    return (
        short
        and len(level) >= max(3, 0.8 * len(stub), 0.35 * len(rows))
        and bulleted + wrapped < len(full) / 2
    )
