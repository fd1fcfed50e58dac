"""Rectangles, measured from the top left: in points, pixels or fractions of a page."""

from collections.abc import Iterable
from dataclasses import dataclass

Edges = tuple[float, float, float, float]


@dataclass(slots=True, eq=False)
class Box:
    """Equal only to itself, so that the words, lines and rules that are boxes can go in sets."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def edges(self) -> Edges:
        return self.left, self.top, self.right, self.bottom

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
        left, top, right, bottom = (max(0, round(edge)) for edge in self.edges)
        return slice(top, bottom), slice(left, right)

    def grown(self, margin: float) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def holds(self, other: "Box", slack: float = 0) -> bool:
        """Whether the other's centre lies inside."""
        return (
            self.top - slack <= other.y <= self.bottom + slack
            and self.left - slack <= other.x <= self.right + slack
        )

    def shared_width(self, other: "Box") -> float:
        """Negative by as much as the two stand apart."""
        return min(self.right, other.right) - max(self.left, other.left)

    def shared_height(self, other: "Box") -> float:
        return min(self.bottom, other.bottom) - max(self.top, other.top)

    def gap(self, other: "Box") -> float:
        return -min(self.shared_width(other), self.shared_height(other))

    def level_with(self, other: "Box") -> bool:
        return self.shared_height(other) > 0.5 * min(self.height, other.height)


WHOLE_PAGE = Box(0, 0, 1, 1)


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(
        *[(box.left, box.top, box.right, box.bottom) for box in boxes], strict=True
    )
    return Box(min(lefts), min(tops), max(rights), max(bottoms))
