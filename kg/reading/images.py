"""Reads scans saved as PNG, JPEG or TIFF."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from guidegraph.kg.errors import ReadError, first_line
from guidegraph.kg.reading.content import Block, Content, OnPage
from guidegraph.kg.reading.limits import MAX_PAGES, MAX_PIXELS

_TOO_LARGE = (
    f"The image has more than {MAX_PIXELS:,} pixels on a page. Scan it at a lower resolution."
)


class ImageFile:
    """The pages of an image file, as a viewer shows them: upright, in RGB, on white."""

    def __init__(self, data: bytes) -> None:
        with _decoding():
            self._image = Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "TIFF"])
            # The further frames of a PNG or JPEG are animation or previews, not pages.
            self.pages = 1
            while self._image.format == "TIFF" and self._has_frame(self.pages):
                self.pages += 1
                if self.pages > MAX_PAGES:
                    raise ReadError(f"The image has more than {MAX_PAGES:,} pages. Split it.")

    def page(self, number: int) -> Image.Image:
        with _decoding():
            self._image.seek(number - 1)
            if self._image.width * self._image.height > MAX_PIXELS:
                raise ReadError(_TOO_LARGE)
            return _on_white(ImageOps.exif_transpose(_square_pixels(self._image)))

    def _has_frame(self, index: int) -> bool:
        try:
            self._image.seek(index)
        except EOFError:
            return False
        return True


def read_image(data: bytes, on_page: OnPage) -> Content:
    from guidegraph.kg.reading.scans.picture import Placement, read_picture  # loads OpenCV

    file = ImageFile(data)
    blocks: list[Block] = []
    for number in range(1, file.pages + 1):
        blocks += read_picture(file.page(number), Placement(number))
        on_page(number, file.pages)
    return Content(blocks, page_labels=[""] * file.pages)


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow warns below our pixel limit
            yield
    except ReadError:
        raise
    except Image.DecompressionBombError as error:
        raise ReadError(_TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise ReadError(
            "The file is damaged, or is not a PNG, JPEG or TIFF image. Save or scan it again."
        ) from error
    except Exception as error:  # Pillow's decoders raise many kinds
        raise ReadError(
            f"The image is damaged ({first_line(error)}). Save or scan it again."
        ) from error


def _square_pixels(image: Image.Image) -> Image.Image:
    """A fax has half as many dots per inch down the page as across it."""
    across, down = image.info.get("dpi", (0, 0))
    if image.mode == "1" and down and 1.5 < across / down < 2.5:
        return image.resize((image.width, round(image.height * across / down)))
    return image


def _on_white(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255, not scale them
        levels = np.asarray(image, dtype=np.float32)
        image = Image.fromarray((levels.clip(0) * (255 / (levels.max() or 1))).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
