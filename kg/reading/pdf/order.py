"""Reading order: down each column, and across where something spans the columns."""

from collections.abc import Sequence
from typing import TypeVar

from guidegraph.kg.reading.boxes import Box, around

Item = TypeVar("Item", bound=Box)

_GUTTER = 5.0
_ACROSS, _TOUCHING = 0.9, 2.0
_DEEPEST = 40


def columns_in_order(items: Sequence[Item], rules: Sequence[Box] = ()) -> list[list[Item]]:
    """Stacks of items, each to be read from top to bottom."""
    if not items:
        return []
    shortest = _ACROSS * around(items).width
    for rule in (rule for rule in rules if rule.width > shortest):
        above = [item for item in items if item.y < rule.y]
        below = [item for item in items if item.y >= rule.y]
        if _ends_columns(rule, above, below):
            return [*columns_in_order(above, rules), *columns_in_order(below, rules)]
    return _columns(items)


def _ends_columns(rule: Box, above: Sequence[Box], below: Sequence[Box]) -> bool:
    """Whether it crosses nothing, and has columns on both sides of it."""
    return (
        bool(above and below)
        and around(above).bottom <= rule.bottom + _TOUCHING
        and around(below).top >= rule.top - _TOUCHING
        and len(_columns(above)) > 1
        and len(_columns(below)) > 1
    )


def _columns(items: Sequence[Item], depth: int = 0) -> list[list[Item]]:
    parts = _side_by_side(items)
    if len(parts) == 1:
        parts = _bands(items)
    if len(parts) == 1 or depth > _DEEPEST:
        return [[item for strip in _strips(items) for item in _left_to_right(strip)]]
    return [stack for part in parts for stack in _columns(part, depth + 1)]


def _left_to_right(strip: list[Item]) -> list[Item]:
    if all(item.shared_height(strip[0]) > 0.5 * strip[0].height for item in strip):
        return sorted(strip, key=lambda item: item.left)
    return strip


def _side_by_side(items: Sequence[Item]) -> list[list[Item]]:
    """Cut at the widest gutter only: what lies on either side may have its own bands."""
    ordered = sorted(items, key=lambda item: item.left)
    widest, cut, reach = _GUTTER, 0, ordered[0].right
    for index, item in enumerate(ordered):
        if item.left - reach > widest:
            one, other = around(ordered[:index]), around(ordered[index:])
            if one.shared_height(other) > 0:
                widest, cut = item.left - reach, index
        reach = max(reach, item.right)
    return [ordered[:cut], ordered[cut:]] if cut else [ordered]


def _strips(items: Sequence[Item]) -> list[list[Item]]:
    strips: list[list[Item]] = []
    reach = 0.0
    for item in sorted(items, key=lambda item: (item.top, item.left)):
        if not strips or item.top > reach - 2:
            strips.append([])
            reach = item.bottom
        strips[-1].append(item)
        reach = max(reach, item.bottom)
    return strips


def _gaps(covered: list[tuple[float, float]]) -> list[tuple[float, float]]:
    gaps = []
    covered = sorted(covered)
    reach = covered[0][1]
    for left, right in covered:
        if left - reach > _GUTTER:
            gaps.append((reach, left))
        reach = max(reach, right)
    return gaps


def _bands(items: Sequence[Item]) -> list[list[Item]]:
    """Runs of strips that share a gutter, and the runs without one between them."""
    strips = _strips(items)
    extents = [[(item.left, item.right) for item in strip] for strip in strips]
    bands: list[list[Item]] = []
    done = index = 0
    while index < len(strips):
        if not _gaps(extents[index]):
            index += 1
            continue
        start, end, covered = index, index + 1, extents[index]
        while end < len(strips) and _keeps_gutter(covered, extents[end]):
            covered = covered + extents[end]
            end += 1
        while (
            start > done
            and _keeps_gutter(covered, extents[start - 1])
            and not _closes_text_above(strips, start, done)
        ):
            start -= 1
            covered = covered + extents[start]
        for first, last in ((done, start), (start, end)):
            if last > first:
                bands.append([item for strip in strips[first:last] for item in strip])
        done = index = end
    if done < len(strips):
        bands.append([item for strip in strips[done:] for item in strip])
    return bands


def _keeps_gutter(covered: list[tuple[float, float]], added: list[tuple[float, float]]) -> bool:
    before = _gaps(covered)
    return any(
        left < old_right and old_left < right
        for left, right in _gaps(covered + added)
        for old_left, old_right in before
    )


def _closes_text_above(strips: list[list[Item]], start: int, done: int) -> bool:
    """Whether the strip above `start` is the short last line of a wide paragraph."""
    if start - 2 < done:
        return False
    above, strip = around(strips[start - 2]), around(strips[start - 1])
    band = around(strips[start])
    return strip.top - above.bottom < 0.7 * strip.height and above.width > 0.8 * band.width
