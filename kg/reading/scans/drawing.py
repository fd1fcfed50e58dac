"""What is drawn around the text: rules, the boxes and cells they enclose, and connectors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from guidegraph.kg.reading.boxes import Box, around
from guidegraph.kg.reading.ocr import Pixels, Quad
from guidegraph.kg.reading.scans.lines import Line, part_of, quad_box

_EDGE_CONTRAST = 28
_MOST_ENCLOSURES = 1500


@dataclass(eq=False)
class Enclosure:
    """A convex area with an outline or a colour of its own: a chart's box, or a table's cell."""

    box: Box
    hull: NDArray[np.int32]
    rectangular: bool
    colour: NDArray[np.float64]
    lines: list[Line] = field(default_factory=list)

    @classmethod
    def undrawn(cls, box: Box, lines: list[Line]) -> "Enclosure":
        """For words that have no box drawn round them."""
        left, top, right, bottom = box.edges
        hull = np.array(
            [[(left, top)], [(right, top)], [(right, bottom)], [(left, bottom)]], np.int32
        )
        return cls(box, hull, True, np.zeros(3), lines)

    def joined_to(self, other: "Enclosure") -> "Enclosure":
        hull = np.asarray(cv2.convexHull(np.concatenate([self.hull, other.hull])), np.int32)
        box = around([self.box, other.box])
        return replace(self, box=box, hull=hull, lines=self.lines + other.lines)


class Drawing:
    def __init__(
        self, image: Pixels, quads: Sequence[Quad], contrast: int = _EDGE_CONTRAST
    ) -> None:
        boxes = [quad_box(quad) for quad in quads]
        self.image = image
        self.line_height = float(np.median([min(box.width, box.height) for box in boxes]))
        self.edges = self._edges_without_letters(boxes, contrast)

    def cut_at_rules(self, quad: Quad) -> Iterator[Quad]:
        """Keeps the texts of two cells from being read as one word or number."""
        box = quad_box(quad)
        crossed = _crossed_columns(self.edges, box)
        if box.width < box.height or not crossed.size:
            yield quad
            return
        ruled = np.concatenate([[True], crossed, [True]])
        changes = np.flatnonzero(np.diff(ruled)).tolist()
        for start, end in list(pairwise(changes))[::2]:
            if end - start > 0.4 * box.height:
                yield part_of(quad, start / len(crossed), end / len(crossed))

    def enclose(self, lines: Sequence[Line]) -> tuple[list[Enclosure], list[Line]]:
        """The innermost enclosures, each with its lines, and the lines that lie in none."""
        lines = self._detach(lines)
        open_space = (self.edges == 0).astype(np.uint8)
        _, labels, stats, _ = cv2.connectedComponentsWithStats(open_space, connectivity=4)
        roomy = np.flatnonzero(stats[1:, 2:4].min(axis=1) > 0.6 * self.line_height) + 1
        found = {
            label: enclosure
            for label in roomy[:_MOST_ENCLOSURES].tolist()
            if (enclosure := self._enclosure(labels, label, stats[label].tolist()))
        }
        loose: list[Line] = []
        for line in lines:
            votes = np.bincount(labels[line.box.slices].ravel(), minlength=2)
            home = found.get(int(votes[1:].argmax()) + 1)
            (home.lines if home else loose).append(line)
        filled = [enclosure for enclosure in found.values() if enclosure.lines]
        innermost = []
        for outer in found.values():
            if any(e.box.area < outer.box.area and outer.box.holds(e.box) for e in filled):
                loose += outer.lines
            else:
                innermost.append(outer)
        return innermost, loose

    def _enclosure(
        self, labels: NDArray[np.generic], label: int, stats: list[int]
    ) -> Enclosure | None:
        left, top, width, height, area = stats
        box = Box(left, top, left + width, top + height)
        if area > 0.6 * labels.size:
            return None
        inside = (labels[box.slices] == label).astype(np.uint8)
        outline = cv2.findContours(
            inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=(left, top)
        )[0][0]
        hull = np.asarray(cv2.convexHull(outline), dtype=np.int32)
        hull_area = cv2.contourArea(hull)
        at_border = (left == 0) + (top == 0) + sum(np.equal((box.bottom, box.right), labels.shape))
        if at_border > 2 or cv2.contourArea(outline) < 0.8 * hull_area:
            return None
        # Every shape that a chart uses looks much the same upside down; a map's districts do not.
        turned = np.array([2 * left + width - 1, 2 * top + height - 1], np.int32) - hull
        if cv2.intersectConvexConvex(hull, turned)[0] < 0.88 * hull_area:
            return None
        colour = np.array(cv2.mean(self.image[box.slices], inside)[:3])
        return Enclosure(box, hull, hull_area > 0.9 * (width - 1) * (height - 1), colour)

    def _edges_without_letters(self, text_boxes: Sequence[Box], contrast: int) -> Pixels:
        smooth = cv2.GaussianBlur(self.image, (3, 3), 0)
        gradient = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        red, green, blue = cv2.split(gradient)
        edges = (np.maximum(np.maximum(red, green), blue) > contrast).astype(np.uint8)
        _erase_within(edges, text_boxes)
        return edges

    def _detach(self, lines: Sequence[Line]) -> list[Line]:
        """Clears letters that touch a rule, and drops arrowheads that were read as letters."""
        kept = []
        for line in lines:
            box = line.box
            core = replace(
                box, top=box.top + 0.2 * box.height, bottom=box.bottom - 0.2 * box.height
            )
            pixels = self.edges[core.slices]
            if len(line.text) > 1 or line.text.isdigit():
                pixels &= _crossed_columns(self.edges, box)
            elif pixels.sum() > 0.2 * pixels.size:
                continue
            kept.append(line)
        _erase_within(self.edges, [line.box.grown(0.2 * line.size) for line in kept])
        return kept


def _erase_within(edges: Pixels, boxes: Sequence[Box]) -> None:
    """Clears each piece that lies mostly in the boxes."""
    inside = np.zeros(edges.shape, bool)
    for box in boxes:
        inside[box.slices] = True
    count, labels, stats, _ = cv2.connectedComponentsWithStats(edges)
    letters = np.bincount(labels[inside], minlength=count) > 0.8 * stats[:, 4]
    edges[letters[np.asarray(labels, np.int32)]] = 0


def _crossed_columns(edges: Pixels, line: Box) -> NDArray[np.bool_]:
    """Where a rule runs down through the line, and on beyond its top or its bottom."""
    windows = (
        edges[replace(line, top=line.top + up, bottom=line.bottom + down).slices]
        for up, down in np.array([(-0.4, -0.15), (0.15, 0.4)]) * line.height
    )
    return np.asarray(np.any([w.sum(axis=0) > 0.95 * len(w) for w in windows], axis=0))
