"""Calls PDFium for a whole page at once.

It answers for one letter or object at a time, and some files make each letter an object of its
own. Most of a call's cost lies in its typed pointers, so here they are plain addresses.
"""

import ctypes
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from numpy.typing import NDArray


def address(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


def direct(function: Any) -> Callable[..., Any]:
    """One of `pypdfium2.raw`, taking and returning addresses in place of pointers."""
    return _direct(address(function), function.restype, tuple(function.argtypes))


def ask(function: Any, *arguments: Iterable[int]) -> NDArray[np.int64]:
    """The number or address that a function returns for each set of arguments."""
    return np.fromiter(map(direct(function), *arguments), np.int64)


def outputs(
    function: Any, arguments: Sequence[Any], kind: type[np.generic], width: int
) -> NDArray[Any]:
    """A row for each call: the numbers that a function writes through its last arguments.

    `arguments` holds an iterable for each of the others, and the last of them is a list.
    """
    rows = np.zeros((len(arguments[-1]), width), kind)
    start, step = rows.ctypes.data, rows.itemsize
    addresses = [
        range(start + column * step, start + rows.nbytes, width * step)
        for column in range(len(function.argtypes) - len(arguments))
    ]
    ask(function, *arguments, *addresses)
    return rows


def graphics(
    holder: pdfium.PdfPage | raw.FPDF_PAGEOBJECT,
) -> Iterator[tuple[int, raw.FPDF_PAGEOBJECT]]:
    """What a page or a form holds besides text: the kind of each object, and the object."""
    if isinstance(holder, pdfium.PdfPage):
        handle, get, count = holder.raw, raw.FPDFPage_GetObject, raw.FPDFPage_CountObjects
    else:
        handle, get, count = holder, raw.FPDFFormObj_GetObject, raw.FPDFFormObj_CountObjects
    objects = map(direct(get), repeat(address(handle)), range(count(handle)))
    for index, kind in enumerate(map(direct(raw.FPDFPageObj_GetType), objects)):
        if kind != raw.FPDF_PAGEOBJ_TEXT:
            yield kind, get(handle, index)


@cache
def _direct(function: int, result: Any, arguments: tuple[Any, ...]) -> Callable[..., Any]:
    def plain(kind: Any, instead: Any) -> Any:
        return instead if hasattr(kind, "contents") else kind

    prototype = ctypes.PYFUNCTYPE(
        plain(result, ctypes.c_ssize_t), *(plain(kind, ctypes.c_void_p) for kind in arguments)
    )
    return prototype(function)
