"""Pictures of the parts of pages that a record quotes."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image

from guidegraph.kg.errors import GuidegraphError
from guidegraph.kg.library import Library
from guidegraph.kg.records import Box, Source

MAX_PICTURES = 40
_PAGE_PIXELS = 1300
_MARGIN_ACROSS, _MARGIN_DOWN = 0.03, 0.025  # of the page: about two lines above and below
_COLOURS = 48


@dataclass(frozen=True)
class Picture:
    page: int
    address: str  # the PNG itself
    share: float  # of the page's width


class Extracts:
    """Draws the first that are asked for, and counts the rest."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self.drawn = self.left_out = self.failed = 0

    def of(self, source: Source) -> list[Picture]:
        boxes: Sequence[Box] = getattr(source, "boxes", ())
        pages = dict.fromkeys(box.page for box in boxes)
        if self.left_out or self.drawn + len(pages) > MAX_PICTURES:
            self.left_out += len(pages)
            return []
        try:
            pictures = [self._draw(source, [b for b in boxes if b.page == page]) for page in pages]
        except GuidegraphError:  # its document has been replaced or removed
            self.failed += len(pages)
            return []
        self.drawn += len(pictures)
        return pictures

    def _draw(self, source: Source, boxes: Sequence[Box]) -> Picture:
        page = boxes[0].page
        png = self._library.page_image(
            source.document, page, boxes, width=_PAGE_PIXELS, version=source.version
        )
        left = max(0, min(box.left for box in boxes) - _MARGIN_ACROSS)
        right = min(1, max(box.right for box in boxes) + _MARGIN_ACROSS)
        top = max(0, min(box.top for box in boxes) - _MARGIN_DOWN)
        bottom = min(1, max(box.bottom for box in boxes) + _MARGIN_DOWN)
        if left >= right or top >= bottom:  # the text lies off the page
            left, top, right, bottom = 0, 0, 1, 1
        file = io.BytesIO()
        with Image.open(io.BytesIO(png)) as whole:
            width, height = whole.size
            part = whole.crop((left * width, top * height, right * width, bottom * height))
            part.quantize(_COLOURS, Image.Quantize.FASTOCTREE).save(file, "PNG")
        encoded = base64.b64encode(file.getvalue()).decode()
        return Picture(page, f"data:image/png;base64,{encoded}", right - left)
