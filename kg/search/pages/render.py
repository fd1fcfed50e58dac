"""Draws a page of a stored document, with quotes highlighted."""

import io
import math
import threading
from collections.abc import Sequence
from pathlib import PurePosixPath

from PIL import Image, ImageChops, ImageDraw

from guidegraph.kg.errors import InputError, NotFoundError, ReadError, first_line
from guidegraph.kg.reading.formats import PRINTED_TO_PDF
from guidegraph.kg.reading.images import ImageFile

MAX_WIDTH = 4000
_MAX_PIXELS = 24_000_000
_MAX_HEIGHT = 30_000
_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff")
_MARKER = (255, 232, 110)

_pdfium_lock = threading.Lock()  # pdfium is not thread-safe, even across documents


def has_page_images(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in (".pdf", *PRINTED_TO_PDF, *_IMAGE_SUFFIXES)


def render_page(
    data: bytes,
    name: str,
    page: int,
    *,
    width: int = 1200,
    highlights: Sequence[tuple[float, float, float, float]] = (),
) -> bytes:
    """A PNG of the 1-based page. A highlight is (left, top, right, bottom) in page fractions."""
    image = page_image(data, name, page, width=width)
    if highlights:
        image = ImageChops.multiply(image, _marker_layer(image.size, highlights))
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=3)
    return png.getvalue()


def page_image(data: bytes, name: str, page: int, *, width: int) -> Image.Image:
    """The page in RGB; narrower than asked only if it is too tall to draw at that width."""
    if not 1 <= width <= MAX_WIDTH:
        raise InputError(f"A page cannot be {width} pixels wide. Choose 1 to {MAX_WIDTH}.")
    if not has_page_images(name):
        raise InputError(f"{name} has no page images: only PDFs and scans do. Read its text.")
    if not name.lower().endswith(_IMAGE_SUFFIXES):
        return _pdf_page(data, name, page, width)
    file = ImageFile(data)
    _check_page(name, page, file.pages)
    image = file.page(page)
    return image.resize(_fit(image.size, width), Image.Resampling.LANCZOS, reducing_gap=3)


def _pdf_page(data: bytes, name: str, page: int, width: int) -> Image.Image:
    import pypdfium2 as pdfium

    with _pdfium_lock:
        try:
            with pdfium.PdfDocument(data) as document:
                _check_page(name, page, len(document))
                document.init_forms()  # or some filled fields would be blank
                sheet = document[page - 1]
                size = _fit(sheet.get_size(), width)
                # pdfium rounds sizes up, so aim a hair under the width.
                bitmap = sheet.render(scale=(size[0] - 0.01) / sheet.get_width())
                image: Image.Image = bitmap.to_pil().convert("RGB")
                bitmap.close()  # here, or the collector would do it outside the lock
                return image
        except pdfium.PdfiumError as error:
            raise ReadError(
                f"Cannot draw page {page} of {name} ({first_line(error)}). Ingest a sound copy."
            ) from error


def _check_page(name: str, page: int, pages: int) -> None:
    if not 1 <= page <= pages:
        raise NotFoundError(f"{name} has no page {page}. Choose a page from 1 to {pages}.")


def _fit(size: tuple[float, float], width: int) -> tuple[int, int]:
    tallness = size[1] / size[0]
    fitted = min(width, math.sqrt(_MAX_PIXELS / tallness), _MAX_HEIGHT / tallness)
    return max(1, int(fitted)), max(1, int(fitted * tallness))


def _marker_layer(
    size: tuple[int, int], boxes: Sequence[tuple[float, float, float, float]]
) -> Image.Image:
    """White with yellow boxes. Multiplied in, it tints the paper and leaves the ink dark."""
    width, height = size
    layer = Image.new("RGB", size, "white")
    draw = ImageDraw.Draw(layer)
    margin = width / 400  # about half a space, so that neighbouring words join up
    for box in boxes:
        if not all(math.isfinite(edge) for edge in box):
            raise InputError(f"Cannot highlight {box}. Give four fractions of the page.")
        left, top, right, bottom = (min(max(edge, 0.0), 1.0) for edge in box)
        if left < right and top < bottom:
            corner = (left * width - margin, top * height - margin / 2)
            draw.rectangle(
                [corner, (right * width + margin, bottom * height + margin / 2)], _MARKER
            )
    return layer
