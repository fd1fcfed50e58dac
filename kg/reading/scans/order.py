"""Groups and orders the things that are laid out in a picture."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, TypeVar

from guidegraph.kg.reading.boxes import Box


class Placed(Protocol):
    @property
    def box(self) -> Box: ...


T = TypeVar("T")
P = TypeVar("P", bound=Placed)


def clusters(items: Sequence[T], linked: Callable[[T, T], bool]) -> list[list[T]]:
    """The groups that chains of links make."""
    groups: list[list[T]] = []
    rest = list(items)
    while rest:
        group = [rest.pop(0)]
        for member in group:
            apart: list[T] = []
            for item in rest:
                (group if linked(member, item) else apart).append(item)
            rest = apart
        groups.append(group)
    return groups


def rows_of(items: Iterable[P]) -> list[list[P]]:
    """Items that are level with each other, from the top, each row from the left."""
    rows: list[list[P]] = []
    for item in sorted(items, key=lambda item: item.box.y):
        if rows and rows[-1][0].box.level_with(item.box):
            rows[-1].append(item)
        else:
            rows.append([item])
    return [sorted(row, key=lambda item: item.box.left) for row in rows]


def columns_of(items: Iterable[P]) -> list[list[P]]:
    """Splits wherever a blank strip runs from top to bottom."""
    return _split(items, lambda box: (box.left, box.right))


def reading_order(items: Sequence[P]) -> list[P]:
    """Column by column, and around anything that spans the columns."""
    parts = columns_of(items)
    if len(parts) == 1:
        parts = []
        for band in _split(items, lambda box: (box.top, box.bottom)):
            if parts and len(columns_of(parts[-1] + band)) > 1:
                parts[-1] += band
            else:
                parts.append(band)
    if len(parts) <= 1:
        return sorted(items, key=lambda item: item.box.top)
    return [item for part in parts for item in reading_order(part)]


def _split(items: Iterable[P], extent: Callable[[Box], tuple[float, float]]) -> list[list[P]]:
    parts: list[list[P]] = []
    reach = float("-inf")
    for item in sorted(items, key=lambda item: extent(item.box)):
        start, end = extent(item.box)
        if start > reach:
            parts.append([])
        parts[-1].append(item)
        reach = max(reach, end)
    return parts
