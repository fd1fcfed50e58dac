"""Rectangles, and the reading order of things laid out on a page."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol, TypeVar


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def slices(self) -> tuple[slice, slice]:
        """Its rows and columns in an array of pixels."""
        left, top, right, bottom = (max(0, round(edge)) for edge in self)
        return slice(top, bottom), slice(left, right)

    def grown(self, margin: float) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def gap_x(self, other: "Box") -> float:
        """The distance across to the other box; negative by as much as they overlap."""
        return max(self.left, other.left) - min(self.right, other.right)

    def gap_y(self, other: "Box") -> float:
        return max(self.top, other.top) - min(self.bottom, other.bottom)

    def gap(self, other: "Box") -> float:
        return max(self.gap_x(other), self.gap_y(other))

    def holds(self, other: "Box") -> bool:
        """Whether the other's centre lies in this box."""
        return self.left <= other.x <= self.right and self.top <= other.y <= self.bottom

    def level_with(self, other: "Box") -> bool:
        return -self.gap_y(other) > 0.5 * min(self.height, other.height)


WHOLE_PAGE = Box(0, 0, 1, 1)
WORKING_PIXELS = 10_000_000  # an A4 page at a little over 300 dots per inch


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
