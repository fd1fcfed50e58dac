"""Reads one detected line: its words, where each is, and how it is set."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from guidegraph.kg.passages import Span
from guidegraph.kg.reading.boxes import Box, around
from guidegraph.kg.reading.content import UNREADABLE, Block, BlockKind
from guidegraph.kg.reading.ocr import Character, Pixels, Quad, read_characters
from guidegraph.kg.reading.scans.order import rows_of

_NUMBERING = re.compile(
    r"\(?(?:\d{1,2}|[A-Ha-z]|[ivx]{1,4}|[IVX]{1,4})[.)]|\d{1,2}(?:\.\d{1,2})+\.?"
)

_BULLETS = "•·●○◦▪■□◆◇►▶➢➤✓✔・。"
_HAN = "\u3000-\u9fff\uff00-\uffef"
_WORD = re.compile(rf"[{_HAN}]|[^\s{_HAN}]+")
_UNSPACED = re.compile(f"[{_HAN}]")
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
# At a line's end, a hyphen between these belongs to the word; any other only broke the line.
_COMPOUND = re.compile(
    r"(?:^|[^a-z])(?:[a-z]?|non|self|well|first|second|third|long|short|high|low|follow|once|twice"
    r"|half|beta|open|broad)-|-(?:based|related|induced|dependent|specific|resistant|free|dose"
    r"|risk|line|term|type|acting|release|quality|only|year|week|day|old)\b"
)
# In a sans-serif face, "IOP" and "III" look just like "lOP" and "IIl".
_MISREAD_CAPITAL = re.compile(
    r"\bl(?=[A-Z]{2,}\b|[IUV]\b)|(?<=\bI)l(?=I?\b)|(?:(?<=\bII)|(?<=[A-Z]{3}))l\b"
)
_LEGIBLE = 0.75
_SURE_DIGIT = 0.5


class Word(NamedTuple):
    text: str
    box: Box | None = None  # none for punctuation that stands for the layout
    glued: bool = False  # no space comes before it


@dataclass(frozen=True, eq=False)
class Line:
    words: list[Word]
    box: Box
    size: float  # the height of its tall letters
    weight: float  # the thickness of its strokes
    bulleted: bool = False

    @cached_property
    def text(self) -> str:
        return compose(self.words)[0]

    @property
    def numbered(self) -> bool:
        """Whether it opens with "3." or "2.1", and not with "2.5 mg" or "E. coli"."""
        first, *rest = self.text.split(maxsplit=1)
        ambiguous = first[-1].isdigit() or first[0].isupper()
        opens_sentence = bool(rest) and rest[0][:2].istitle()
        return bool(_NUMBERING.fullmatch(first)) and (opens_sentence or not ambiguous)


def compose(words: Iterable[Word]) -> tuple[str, list[Span]]:
    """The words as one text. Its spans are in pixels, until the picture is placed on its page."""
    text, spans = "", []
    for word in words:
        text += " " if text and not word.glued else ""
        if word.box:
            spans.append(Span(len(text), len(text) + len(word.text), 0, *word.box.edges))
        text += word.text
    return text, spans


def block_of(kind: BlockKind, words: Iterable[Word]) -> Block:
    text, spans = compose(words)
    return Block(kind, text, spans=spans)


def has_word(text: str) -> bool:
    return bool(re.search(rf"[^\W\d_]{{3}}|[{_HAN}]{{2}}", text))


def run_on(lines: Iterable[Line]) -> list[Word]:
    """The words of consecutive lines, mended where a line's end broke one."""
    words: list[Word] = []
    for line in lines:
        first, *rest = line.words
        last = words[-1].text if words else ""
        broken = len(last) > 1 and last.endswith(("-", "/")) and first.text not in ("and", "or")
        split = broken and last[-1] == "-" and first.text[0].islower()
        if split and not _COMPOUND.search(last.lower() + first.text):
            words[-1] = words[-1]._replace(text=last[:-1])
        unspaced = bool(_UNSPACED.match(last[-1:]) or _UNSPACED.match(first.text))
        words += [first._replace(glued=bool(words) and (broken or unspaced)), *rest]
    return words


def join_pieces(lines: Sequence[Line]) -> list[Line]:
    """The detector cuts a line at wide spaces, and after a list's number."""
    joined: list[Line] = []
    for row in rows_of(lines):
        joined.append(row[0])
        for line in row[1:]:
            before = joined[-1]
            marker = _NUMBERING.fullmatch(before.text) and line.text[0].isalpha()
            upended = any(p.box.height > 4 * p.size and len(p.text) > 2 for p in (before, line))
            if (
                -before.box.shared_width(line.box) < (5 if marker else 1) * line.size
                and not upended
            ):
                longer = max(before, line, key=lambda piece: piece.box.width)
                box = around([before.box, line.box])
                words = before.words + line.words
                joined[-1] = replace(longer, words=words, box=box, bulleted=before.bulleted)
            else:
                joined.append(line)
    return joined


def cut_strip(image: Pixels, quad: Quad) -> Pixels:
    width, height = (max(2, round(float(np.linalg.norm(quad[i] - quad[0])))) for i in (1, 3))
    target = np.array([[0, 0], [width, 0], [0, height]], np.float32)
    transform = cv2.getAffineTransform(np.ascontiguousarray(quad[[0, 1, 3]]), target)
    strip = cv2.warpAffine(
        image, transform, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(strip, dtype=np.uint8)


def confidence(characters: Sequence[Character]) -> float:
    printed = [character.probability for character in characters if character.text not in " .…"]
    return sum(printed) / len(printed) if printed else 0.0


def quad_box(quad: Quad) -> Box:
    return Box(*quad.min(axis=0).tolist(), *quad.max(axis=0).tolist())


def part_of(quad: Quad, start: float, end: float) -> Quad:
    """The stretch of a line between two fractions of its length."""
    along = quad[1] - quad[0]
    return np.asarray(quad[[0, 0, 3, 3]] + np.outer([start, end, end, start], along), np.float32)


def read_line(image: Pixels, quad: Quad) -> Line | None:
    """A line that cannot be read leaves a mark, or its neighbours would seem to say it all."""
    box = quad_box(quad)
    turns = (1, -1, 0) if box.height > 1.8 * box.width else (0,)  # as on the axis of a graph
    quads = [np.roll(quad, turn, axis=0) for turn in turns]
    readings = [(read_characters(strip := cut_strip(image, q)), strip, q) for q in quads]
    # One narrow character is taller than wide too, and must not be read on its side.
    readings = [reading for reading in readings[:-1] if len(reading[0]) > 2] + readings[-1:]
    characters, strip, quad = max(readings, key=lambda r: sum(c.probability**4 for c in r[0]))
    if confidence(characters) < _LEGIBLE:
        gap = Line([Word(UNREADABLE, box)], box, 0.6 * box.height, 0.08 * box.height)
        return gap if box.width > 2 * box.height else None
    ink = _ink(strip)
    marks = np.asarray(cv2.connectedComponentsWithStats(ink)[2][1:], dtype=np.float64)
    # Marks cut off by the strip's edge are mostly rules and the tails of other lines.
    whole = marks[(marks[:, 1] > 0) & (marks[:, 1] + marks[:, 3] < len(ink))]
    marks = whole if 2 * len(whole) > len(marks) else marks
    if not len(marks):
        return None
    size = float(np.percentile(marks[:, 3], 90))
    text = _checked_text(characters, marks, size, ink.shape[1])
    body = re.sub(rf"^\s*(?:[{_BULLETS}]|[-–] (?=[^\W\d]))", lambda m: " " * len(m[0]), text)
    words = _words(body, characters, quad)
    if not words:
        return None
    outline = sum(
        cv2.arcLength(contour, True) + 3
        for contour in cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    )
    box = around(word.box for word in words if word.box)
    bulleted = body != text or _follows_dot(image, box, size)
    return Line(words, box, size, 2 * float(ink.sum()) / outline, bulleted)


def _ink(strip: Pixels) -> Pixels:
    grey = cv2.cvtColor(strip, cv2.COLOR_RGB2GRAY)
    light = np.asarray(cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1], dtype=np.uint8)
    return 1 - light if light.mean() > 0.5 else light


def _checked_text(
    characters: Sequence[Character], marks: NDArray[np.float64], size: float, width: int
) -> str:
    """One letter per character. A doubtful digit says so, and 10⁹ does not become 109."""
    centres, feet = marks[:, 0] + marks[:, 2] / 2, marks[:, 1] + marks[:, 3]
    tall = marks[:, 3] > 0.4 * size
    text = ""
    for character in characters:
        letter = character.text[:1]
        if letter.isdecimal() and character.probability < _SURE_DIGIT:
            letter = UNREADABLE
        elif letter.isdecimal():
            distances = np.where(tall, np.abs(centres - character.centre * width), np.inf)
            mark = distances.argmin()
            baseline = np.median(feet[tall & (distances <= distances[mark] + 15 * size)])
            if baseline - feet[mark] > 0.3 * size and marks[mark, 3] < 0.85 * size:
                letter = letter.translate(_SUPERSCRIPTS)
        text += letter
    return _MISREAD_CAPITAL.sub("I", text)


def _words(text: str, characters: Sequence[Character], quad: Quad) -> list[Word]:
    centres = [character.centre for character in characters]
    half = 0.65 * float(np.median(np.diff(centres))) if len(centres) > 1 else 0.5
    words = []
    for match in _WORD.finditer(text):
        start, end = centres[match.start()] - half, centres[match.end() - 1] + half
        glued = bool(text[match.start() - 1 : match.start()].strip())
        words.append(Word(match[0], quad_box(part_of(quad, max(start, 0), min(end, 1))), glued))
    return words


def _follows_dot(image: Pixels, box: Box, size: float) -> bool:
    """The detector often leaves a bullet out of its line."""
    margin = image[replace(box, left=box.left - 3.5 * size, right=box.left - 0.1 * size).slices]
    if not margin.size or np.ptp(margin) < 60:
        return False
    marks = cv2.connectedComponentsWithStats(_ink(margin))[2][1:]
    if not len(marks):
        return False
    left, top, width, height, area = marks[marks[:, 0].argmax()].tolist()
    return bool(
        left > 0
        and 0.2 * size <= min(width, height) <= max(width, height) <= 0.75 * size
        and abs(width - height) <= 0.3 * height
        and area > 0.65 * width * height
        and abs(top + height / 2 - len(margin) / 2) < 0.35 * size
    )
