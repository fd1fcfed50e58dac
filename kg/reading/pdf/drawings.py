"""Takes the rules, shaded areas and other shapes of a page from PDFium."""

import ctypes
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, pairwise

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from guidegraph.kg.reading.boxes import Box
from guidegraph.kg.reading.pdf.calls import graphics
from guidegraph.kg.reading.pdf.model import Drawings, Frame, Matrix

Point = tuple[float, float]
Colour = tuple[int, int, int]

_THIN = 3.2  # a filled rectangle up to this thick is a rule
_MOST_OBJECTS = 20_000  # more than any table needs; maps and traced pictures have millions
_MOST_SEGMENTS = 2_000
_MOST_AREAS = 3_000
_DEEPEST_FORM = 8


def page_drawings(page: pdfium.PdfPage, frame: Frame, into_frame: Matrix) -> Drawings:
    found = Drawings()
    shaded: defaultdict[Colour, list[Box]] = defaultdict(list)
    for path, matrix in islice(_paths(page, into_frame, 0), _MOST_OBJECTS):
        _add_path(found, shaded, path, matrix, frame)
    for areas in shaded.values():
        _add_visible_edges(found, areas)
    found.horizontals, found.strokes = _joined(found.horizontals), _joined(found.strokes)
    found.verticals = [_flipped(r) for r in _joined([_flipped(r) for r in found.verticals])]
    return found


def _paths(
    holder: pdfium.PdfPage | raw.FPDF_PAGEOBJECT, outer: Matrix, depth: int
) -> Iterator[tuple[raw.FPDF_PAGEOBJECT, Matrix]]:
    own = raw.FS_MATRIX()
    a, b, c, d, _, _ = outer
    for kind, item in graphics(holder):
        if not raw.FPDFPageObj_GetMatrix(item, own):
            continue
        matrix = (
            *(own.a * a + own.b * c, own.a * b + own.b * d),
            *(own.c * a + own.d * c, own.c * b + own.d * d),
            *_moved(outer, own.e, own.f),
        )
        if kind == raw.FPDF_PAGEOBJ_FORM and depth < _DEEPEST_FORM:
            yield from _paths(item, matrix, depth + 1)
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            yield item, matrix


def _moved(matrix: Matrix, x: float, y: float) -> Point:
    a, b, c, d, e, f = matrix
    return a * x + c * y + e, b * x + d * y + f


def _bounds(points: list[Point]) -> Box:
    xs, ys = zip(*points, strict=True)
    return Box(min(xs), min(ys), max(xs), max(ys))


def _add_path(
    found: Drawings,
    shaded: defaultdict[Colour, list[Box]],
    path: raw.FPDF_PAGEOBJECT,
    matrix: Matrix,
    frame: Frame,
) -> None:
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, fill, stroke)
    if not (fill.value or stroke.value):
        return
    colour = None if stroke.value else _fill_colour(path)
    white = colour is not None and min(colour) > 252
    for points, curved in _subpaths(path, matrix):
        box = _bounds(points)
        if box.right < 0 or box.left > frame.width or box.bottom < 0 or box.top > frame.height:
            continue
        thin, long = sorted((box.width, box.height))
        sides = list(pairwise([*points, points[0]] if fill.value else points))
        square = not curved and all(
            abs(x0 - x1) < 0.8 or abs(y0 - y1) < 0.8 for (x0, y0), (x1, y1) in sides
        )
        if thin >= 2 and long < min(7.5, 1.3 * thin):
            if not white:
                found.dots.append(box)
            if not square:
                found.shapes.append(box)
        elif thin <= _THIN:
            if box.width > 2 * box.height and not white:
                found.strokes.append(Box(box.left, box.y, box.right, box.y))
            if colour and thin > 0.1:
                shaded[colour].append(box)
                continue
            if box.width >= box.height:
                found.horizontals.append(Box(box.left, box.y, box.right, box.y))
            else:
                found.verticals.append(Box(box.x, box.top, box.x, box.bottom))
        elif white or (box.width > 0.97 * frame.width and box.height > 0.97 * frame.height):
            continue
        elif colour and square and len(points) <= 5:
            shaded[colour].append(box)
        else:
            if not square:
                found.shapes.append(box)
            for start, end in sides:
                side = _bounds([start, end])
                if side.height < 0.8 and side.width > (12 if curved else 2):
                    found.horizontals.append(side)
                elif side.width < 0.8 and side.height > (8 if curved else 2):
                    found.verticals.append(side)


def _fill_colour(path: raw.FPDF_PAGEOBJECT) -> Colour:
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    raw.FPDFPageObj_GetFillColor(path, red, green, blue, alpha)
    return (red.value, green.value, blue.value) if alpha.value else (255, 255, 255)


def _add_visible_edges(found: Drawings, areas: list[Box]) -> None:
    """A cell is often shaded in strips, and where two of one colour meet, nothing shows."""
    wide = [area for area in areas if min(area.width, area.height) > _THIN]
    others = areas if wide and len(areas) <= _MOST_AREAS else []
    lefts, tops, rights, bottoms = np.array([area.edges for area in others]).reshape(-1, 4).T

    def covered(x: float, y: float) -> bool:
        return bool(others) and bool(
            ((lefts <= x) & (x <= rights) & (tops <= y) & (y <= bottoms)).any()
        )

    for area in areas:
        ys = [
            y for y, out in ((area.top, -0.2), (area.bottom, 0.2)) if not covered(area.x, y + out)
        ]
        xs = [
            x for x, out in ((area.left, -0.2), (area.right, 0.2)) if not covered(x + out, area.y)
        ]
        if min(area.width, area.height) <= _THIN:
            flat = area.width >= area.height
            ys, xs = ([area.y] if ys and flat else []), ([area.x] if xs and not flat else [])
        found.horizontals += [Box(area.left, y, area.right, y) for y in ys]
        found.verticals += [Box(x, area.top, x, area.bottom) for x in xs]


def _subpaths(path: raw.FPDF_PAGEOBJECT, matrix: Matrix) -> Iterator[tuple[list[Point], bool]]:
    x, y = ctypes.c_float(), ctypes.c_float()
    points: list[Point] = []
    curved = False
    for index in range(min(raw.FPDFPath_CountSegments(path), _MOST_SEGMENTS)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_MOVETO:
            if len(points) > 1:
                yield points, curved
            points, curved = [], False
        curved |= kind == raw.FPDF_SEGMENT_BEZIERTO
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        points.append(_moved(matrix, x.value, y.value))
    if len(points) > 1:
        yield points, curved


def _flipped(box: Box) -> Box:
    return Box(box.top, box.left, box.bottom, box.right)


def _joined(pieces: list[Box]) -> list[Box]:
    """Horizontal rules, each whole: files draw them cell by cell, doubled or dashed."""
    levels: list[list[Box]] = []
    for piece in sorted(pieces, key=lambda piece: piece.top):
        if levels and piece.top - levels[-1][0].top < 1.7:
            levels[-1].append(piece)
        else:
            levels.append([piece])
    rules: list[Box] = []
    for level in levels:
        rule = None
        for piece in sorted(level, key=lambda piece: piece.left):
            if rule and piece.left <= rule.right + 3:
                rule.right = max(rule.right, piece.right)
            else:
                rule = Box(piece.left, piece.top, piece.right, piece.top)
                rules.append(rule)
    return [rule for rule in rules if rule.width > 3]
