"""What is printed on a page. Lengths are in points, from the top left of the upright text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from guidegraph.kg.reading.boxes import Box, Edges

Matrix = tuple[float, float, float, float, float, float]


class Frame(NamedTuple):
    """A page, turned so that some of its text is upright."""

    page: int
    turns: int  # quarter turns clockwise by which that text is displayed
    width: float
    height: float

    def displayed(self, box: Box) -> Edges:
        """The box in fractions of the page as it is displayed."""
        _, turns, width, height = self
        left, right = box.left / width, box.right / width
        top, bottom = box.top / height, box.bottom / height
        if left < 0 or top < 0 or right > 1 or bottom > 1:
            left, top, right, bottom = (
                max(left, 0.0),
                max(top, 0.0),
                min(right, 1.0),
                min(bottom, 1.0),
            )
        for _ in range(turns):
            left, top, right, bottom = 1 - bottom, left, 1 - top, right
        return left, top, right, bottom


class Style(NamedTuple):
    font: str
    size: float
    bold: bool
    italic: bool
    colour: int


@dataclass(slots=True, eq=False)
class Word(Box):
    """A word, or the part of one that is set in one style."""

    text: str
    baseline: float
    style: Style
    frame: Frame
    spaced: bool  # whether a space stands before it
    marks: tuple[str, ...] = ()  # raised citation and footnote marks, taken out of the text
    opening_mark: str = ""  # such a mark before the first word of a line


def main_style(words: Sequence[Word]) -> Style:
    styles = [word.style for word in words]
    if styles.count(styles[0]) == len(styles):
        return styles[0]
    letters: dict[Style, int] = {}
    for style, run in groupby(words, key=attrgetter("style")):
        letters[style] = letters.get(style, 0) + sum([len(word.text) for word in run])
    return max(letters, key=lambda style: (letters[style], style.size))


def plain_text(words: Iterable[Word]) -> str:
    return "".join([" " + word.text if word.spaced else word.text for word in words]).strip()


@dataclass(slots=True, eq=False)
class Line(Box):
    """Words on one baseline, with no gap between them as wide as a gutter."""

    words: list[Word]
    text: str
    style: Style
    baseline: float
    is_title: bool = False  # it stood between two rows of dashes

    @classmethod
    def of(cls, words: list[Word]) -> "Line":
        style = main_style(words)
        main = next(word for word in words if word.style == style)
        left, right = min([word.left for word in words]), max([word.right for word in words])
        return cls(
            left, main.top, right, main.bottom, words, plain_text(words), style, main.baseline
        )

    @property
    def size(self) -> float:
        return self.style.size

    @property
    def bold(self) -> bool:
        return all(word.style.bold for word in self.words if word.text[0].isalpha()) and (
            self.style.bold
        )


@dataclass
class Drawings:
    horizontals: list[Box] = field(default_factory=list)  # rules, and the edges of shaded areas
    verticals: list[Box] = field(default_factory=list)
    strokes: list[Box] = field(default_factory=list)  # those of the horizontals that are lines
    shapes: list[Box] = field(default_factory=list)  # curves and slanted lines
    dots: list[Box] = field(default_factory=list)  # small enough to be a bullet


@dataclass
class Sheet:
    """The part of a page that is written in one direction."""

    frame: Frame
    words: list[Word] = field(default_factory=list)  # in the file's order
    drawings: Drawings = field(default_factory=Drawings)
    lines: list[Line] = field(default_factory=list)
    text_layer: list[Word] = field(default_factory=list)  # those that spell out a picture
