"""Follows a flowchart's connectors, so that each step is read with the condition that leads to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from guidegraph.kg.reading.ocr import Pixels
from guidegraph.kg.reading.scans.drawing import Drawing, Enclosure
from guidegraph.kg.reading.scans.geometry import Box, rows_of
from guidegraph.kg.reading.scans.lines import Line, Word
from guidegraph.kg.reading.scans.prose import enclosed_words, punctuated

_ARROW = Word("→")
_UNDIRECTED = Word("—")
_STEPS_PER_SENTENCE = 2
_LONGEST_LABEL = 4  # words


@dataclass(eq=False)
class Link:
    source: Enclosure
    target: Enclosure
    directed: bool
    label: list[Line] = field(default_factory=list)


@dataclass
class Chart:
    steps: list[Enclosure]
    links: list[Link]

    @property
    def box(self) -> Box:
        return Box.around(step.box for step in self.steps)

    def sentences(self) -> Iterator[list[Word]]:
        """Depth first, a sentence per branch: "Is it stable? → No → Refer urgently."."""
        waiting = sorted(self.links, key=lambda link: link.target.box.x)
        targets = {link.target for link in self.links}
        from_top = [step for row in rows_of(self.steps) for step in row]
        forks = sorted(from_top, key=lambda step: step in targets)[::-1]
        while forks:
            link = next((link for link in waiting if link.source is forks[-1]), None)
            if link is None:
                forks.pop()
                continue
            words = enclosed_words(link.source.lines)
            for _ in range(_STEPS_PER_SENTENCE):
                waiting.remove(link)
                joint = _ARROW if link.directed else _UNDIRECTED
                for lines in filter(None, [link.label, link.target.lines]):
                    words += [joint, *enclosed_words(lines)]
                end = link.target
                onward = [other for other in self.links if other.source is end]
                if len(onward) != 1 or onward[0] not in waiting:
                    break
                link = onward[0]
            forks.append(end)
            yield punctuated(words, ".")


@dataclass
class _End:
    """Where a connector meets a box."""

    step: Enclosure
    point: Box
    arrowhead: bool


def find_chart(
    drawing: Drawing, boxes: Sequence[Enclosure], loose: Sequence[Line]
) -> tuple[Chart | None, list[Line]]:
    """The boxes that connectors join, and the loose lines that do not label a connector."""
    if len(boxes) < 2:
        return None, list(loose)
    unit = drawing.line_height
    # A label printed across its connector must not part it, so loose text is left in.
    strokes = drawing.edges.copy()
    rims = [_rim_width(drawing.edges, box, unit) for box in boxes]
    for box, rim in zip(boxes, rims, strict=True):
        _paint(strokes, box, rim, 0)
    bridge = np.ones((max(3, round(0.2 * unit)),) * 2, np.uint8)
    labels = np.asarray(cv2.connectedComponents(cv2.dilate(strokes, bridge))[1], dtype=np.int32)
    labels[strokes == 0] = 0
    ends: dict[int, list[_End]] = {}
    for box, rim in zip(boxes, rims, strict=True):
        for connector, end in _ends_at(box, rim, labels, unit):
            ends.setdefault(connector, []).append(end)
    links = {connector: _links(found, unit) for connector, found in ends.items()}
    others = [line for line in loose if not _attach_label(line, links, labels, unit)]
    joined = list({(k.source, k.target): k for found in links.values() for k in found}.values())
    steps = [box for box in boxes if any(box in (link.source, link.target) for link in joined)]
    return (Chart(steps, joined) if joined else None), others


def _paint(
    mask: Pixels, box: Enclosure, margin: float, value: int, origin: tuple[int, int] = (0, 0)
) -> None:
    hull = box.hull - np.array(origin, np.int32)
    cv2.fillConvexPoly(mask, hull, value)
    cv2.polylines(mask, [hull], True, value, max(1, round(2 * margin)))


def _distances(
    box: Enclosure, window: tuple[slice, slice], shape: tuple[int, ...]
) -> NDArray[np.float32]:
    outside = np.ones(shape, np.uint8)
    _paint(outside, box, 0, 0, (window[1].start, window[0].start))
    return np.asarray(cv2.distanceTransform(outside, cv2.DIST_L2, 3), dtype=np.float32)


def _rim_width(edges: Pixels, box: Enclosure, unit: float) -> int:
    """How far the box's own outline, and any shadow, reaches outwards."""
    window = box.box.grown(unit).slices
    near = edges[window]
    rings = _distances(box, window, near.shape).round().astype(int)
    inked = np.bincount(rings.ravel(), near.ravel()) / np.maximum(np.bincount(rings.ravel()), 1)
    return int(np.flatnonzero(np.append(True, inked[1 : max(4, int(0.6 * unit))] > 0.25))[-1]) + 3


def _ends_at(
    box: Enclosure, rim: int, labels: NDArray[np.int32], unit: float
) -> Iterator[tuple[int, _End]]:
    window = box.box.grown(rim + 2 * unit).slices
    near = labels[window]
    distances = _distances(box, window, near.shape) - rim
    collar = ((near > 0) & (distances < 1.1 * unit)).astype(np.uint8)
    count, pieces = cv2.connectedComponents(collar)
    for piece in range(1, count):
        rows, columns = np.nonzero(pieces == piece)
        away = distances[rows, columns]
        if away.min() > 0.5 * unit or np.ptp(away) < 0.2 * unit:
            continue
        tip = away.argmin()
        x, y = float(columns[tip] + window[1].start), float(rows[tip] + window[0].start)
        yield int(near[rows[tip], columns[tip]]), _End(box, Box(x, y, x, y), _flares(away, unit))


def _flares(distances: NDArray[np.float32], unit: float) -> bool:
    """Whether a stroke widens on leaving a box and then narrows to a shaft, as an arrow does."""
    widths = np.bincount(((distances - distances.min()) / 2).astype(int))[:-1] / 2
    if len(widths) < 3:
        return False
    widest = int(widths.argmax())
    shaft = widths[widest:].min()
    head = widths > 1.3 * shaft
    # A bar across the stroke is wide too, but wider still and without a taper.
    return bool(1.6 * shaft < widths[widest] < 2 * unit and head[: widest + 1].sum() >= 2)


def _links(ends: list[_End], unit: float) -> list[Link]:
    """Without arrowheads, a connector is read from the box above to the boxes below."""
    heads = [end for end in ends if end.arrowhead]
    tails = [end for end in ends if not end.arrowhead]
    if len(ends) == 2 and len(heads) == 1:
        pairs, directed = [(tails[0], heads[0])], True
    else:
        tops = [end for end in ends if end.arrowhead or _enters_top(end, unit)]
        feet = [end for end in ends if not any(end is top for top in tops)]
        if len(ends) == 2 and len(tops) != 1:
            feet, tops = ([end] for end in sorted(ends, key=lambda end: end.point.x + end.point.y))
        # With several at both ends, lines cross, and which leads where cannot be told.
        certain = len(feet) == 1 or len(tops) == 1
        pairs = [(foot, top) for foot in feet for top in tops if certain]
        directed = bool(heads and tails) or all(_enters_top(top, unit) for top in tops)
    return [Link(a.step, b.step, directed) for a, b in pairs if a.step is not b.step]


def _enters_top(end: _End, unit: float) -> bool:
    return end.point.y < end.step.box.top + 0.2 * unit


def _attach_label(
    line: Line, links: dict[int, list[Link]], labels: NDArray[np.int32], unit: float
) -> bool:
    """Gives a "Yes" or "No" to the link beside it, if only one can be meant."""
    if len(line.words) > _LONGEST_LABEL:
        return False
    for reach in (0.3, 0.7, 1.2):
        touched = np.unique(labels[line.box.grown(reach * unit).slices]).tolist()
        if beside := [links[connector] for connector in touched if links.get(connector)]:
            break
    if len(beside) != 1:
        return False
    fans_out = len({link.source for link in beside[0]}) == 1

    def distance(link: Link) -> float:
        return max(0.0, line.box.gap((link.target if fans_out else link.source).box))

    nearest, *others = sorted(beside[0], key=distance)
    if others and distance(nearest) > 0.6 * distance(others[0]):
        return False
    nearest.label.append(line)
    return True
