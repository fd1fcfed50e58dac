"""Everything that a page paints, in the order of painting, with where it lands."""

import ctypes
from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from numpy.typing import NDArray

from guidegraph.kg.reading.pdf.calls import address, ask, direct, outputs

Rectangles = NDArray[np.float64]  # left, bottom, right, top, in the file's own coordinates

_EVERYWHERE = np.array([-1e9, -1e9, 1e9, 1e9])
_DEEPEST_FORM = 15
_MOST_CLIP_POINTS = 200
_LAYER_MARK = "OC\0".encode("utf-16-le")


class Objects(NamedTuple):
    addresses: NDArray[np.int64]
    kinds: NDArray[np.int64]
    bounds: Rectangles
    is_clipped: NDArray[np.bool_]  # it reaches beyond what it is confined to
    in_layer: NDArray[np.bool_]
    forms: NDArray[np.int64]  # the address of the innermost form that holds it, or 0


def page_objects(page: pdfium.PdfPage) -> Objects:
    count = raw.FPDFPage_CountObjects(page)
    addresses = ask(raw.FPDFPage_GetObject, repeat(address(page.raw)), range(count))
    parts = _described(addresses, pdfium.PdfMatrix(), _EVERYWHERE, False, ())
    return Objects(*map(np.concatenate, zip(*parts, strict=True)))


def _described(
    addresses: NDArray[np.int64],
    matrix: pdfium.PdfMatrix,
    clip: Rectangles,
    in_layer: bool,
    forms: tuple[int, ...],
) -> Iterator[Objects]:
    handles = addresses.tolist()
    kinds = ask(raw.FPDFPageObj_GetType, handles)
    bounds = _placed(outputs(raw.FPDFPageObj_GetBounds, [handles], np.float32, 4), matrix)
    holds_text = np.isin(kinds, (raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_FORM))
    clips, layered = np.tile(clip, (len(handles), 1)), np.full(len(handles), in_layer)
    own = _placed(_clips(addresses[holds_text]), matrix)
    clips[holds_text] = np.hstack([np.maximum(own, clip)[:, :2], np.minimum(own, clip)[:, 2:]])
    layered[holds_text] |= _in_layer(addresses[holds_text])
    # A tight cell clips the tails of letters that are still plain to read.
    slack = np.minimum(0.3 * (bounds[:, 2:] - bounds[:, :2]), 3)
    beyond = np.hstack([clips[:, :2] - bounds[:, :2] - slack, bounds[:, 2:] - clips[:, 2:] - slack])
    holder = np.full(len(handles), forms[-1] if forms else 0)
    found = Objects(addresses, kinds, bounds, beyond.max(axis=1) > 0, layered, holder)
    start = 0
    for index in np.flatnonzero(kinds == raw.FPDF_PAGEOBJ_FORM).tolist():
        yield Objects(*(column[start:index] for column in found))  # type: ignore[arg-type]
        start, form, inner = index + 1, handles[index], raw.FS_MATRIX()
        if len(forms) < _DEEPEST_FORM:
            direct(raw.FPDFPageObj_GetMatrix)(form, ctypes.byref(inner))
            count = direct(raw.FPDFFormObj_CountObjects)(form)
            held = ask(raw.FPDFFormObj_GetObject, repeat(form), range(count))
            placing = pdfium.PdfMatrix.from_raw(inner).multiply(matrix)
            yield from _described(held, placing, clips[index], layered[index], (*forms, form))
    yield Objects(*(column[start:] for column in found))  # type: ignore[arg-type]


def _placed(boxes: NDArray[np.floating], matrix: pdfium.PdfMatrix) -> Rectangles:
    across, up = boxes[:, [0, 0, 2, 2]].astype(float), boxes[:, [1, 3, 1, 3]].astype(float)
    xs, ys = (
        matrix.a * across + matrix.c * up + matrix.e,
        matrix.b * across + matrix.d * up + matrix.f,
    )
    return np.stack([xs.min(axis=1), ys.min(axis=1), xs.max(axis=1), ys.max(axis=1)], axis=1)


def _clips(objects: NDArray[np.int64]) -> Rectangles:
    """PDFium has already dropped each plain clip that holds its whole object."""
    clips = ask(raw.FPDFPageObj_GetClipPath, objects.tolist())
    counts = ask(raw.FPDFClipPath_CountPaths, clips.tolist())
    boxes = np.tile(_EVERYWHERE, (len(objects), 1))
    for number in range(counts.max(initial=0)):
        having = np.flatnonzero(counts > number)
        points = ask(
            raw.FPDFClipPath_GetPathSegment, clips[having].tolist(), repeat(number), repeat(0)
        )
        # Objects share their clips, and then the address of the first point.
        _, firsts, which = np.unique(points, return_index=True, return_inverse=True)
        own = np.array([_path_bounds(clip, number) for clip in clips[having[firsts]].tolist()])[
            which
        ]
        boxes[having, :2] = np.maximum(boxes[having, :2], own[:, :2])
        boxes[having, 2:] = np.minimum(boxes[having, 2:], own[:, 2:])
    return boxes


def _path_bounds(clip: int, number: int) -> Rectangles:
    count = direct(raw.FPDFClipPath_CountPathSegments)(clip, number)
    if not 0 < count <= _MOST_CLIP_POINTS:
        return _EVERYWHERE
    segments = ask(raw.FPDFClipPath_GetPathSegment, repeat(clip), repeat(number), range(count))
    points = outputs(raw.FPDFPathSegment_GetPoint, [segments.tolist()], np.float32, 2)
    return np.array([*points.min(axis=0), *points.max(axis=0)])


def _in_layer(objects: NDArray[np.int64]) -> NDArray[np.bool_]:
    counts = ask(raw.FPDFPageObj_CountMarks, objects.tolist())
    found = np.zeros(len(objects), bool)
    for number in range(counts.max(initial=0)):
        having = np.flatnonzero(counts > number)
        marks = ask(raw.FPDFPageObj_GetMark, objects[having].tolist(), repeat(number))
        found[having] |= np.isin(marks, list(filter(_names_a_layer, set(marks.tolist()))))
    return found


def _names_a_layer(mark: int) -> bool:
    name, length = ctypes.create_string_buffer(len(_LAYER_MARK)), ctypes.c_ulong()
    direct(raw.FPDFPageObjMark_GetName)(mark, name, len(name), ctypes.byref(length))
    return name.raw == _LAYER_MARK
