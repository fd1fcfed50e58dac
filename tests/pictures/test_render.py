import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from guidegraph.kg.errors import InputError, NotFoundError, ReadError
from guidegraph.kg.search.pages.render import render_page
from support.pictures import SAMPLES, pdf_of, saved

PDF = pdf_of(lambda canvas: canvas.rect(0, 700, 100, 100, fill=1))
WHITE, BLACK = (255, 255, 255), (0, 0, 0)


def drawn(*arguments, **options):
    return Image.open(io.BytesIO(render_page(*arguments, **options)), formats=["PNG"])


def test_a_highlight_tints_the_paper_and_leaves_the_ink():
    image = drawn(PDF, "a.PDF", 1, width=600, highlights=[(0, 0, 0.5, 0.1), (0.9, 0.9, 7, 7)])
    assert image.size == (600, 800)
    red, green, blue = image.getpixel((200, 40))
    assert min(red, green) > 200 > blue
    assert image.getpixel((590, 790)) == (red, green, blue)
    assert (image.getpixel((50, 40)), image.getpixel((200, 200))) == (BLACK, WHITE)


def test_the_pages_of_a_tiff_are_drawn_in_any_order():
    later = [Image.new("RGB", (50, 100), "black")]
    data = saved(Image.new("RGB", (100, 50), "white"), "TIFF", save_all=True, append_images=later)
    assert drawn(data, "scan.tif", 2, width=200).getcolors() == [(200 * 400, BLACK)]
    assert drawn(data, "scan.tif", 1, width=200).getcolors() == [(200 * 100, WHITE)]


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(100, 2000), st.integers(100, 2000), st.integers(1, 300))
def test_a_page_is_exactly_as_wide_as_asked(page_width, page_height, width):
    data = pdf_of(lambda canvas: None, (page_width, page_height))
    assert drawn(data, "a.pdf", 1, width=width).width == width


def test_a_very_long_page_is_drawn_smaller():
    image = drawn(pdf_of(lambda canvas: None, (20, 14_000)), "a.pdf", 1, width=4000)
    assert image.width * image.height <= 24_000_000


def test_threads_draw_the_same_page_alike():
    data = (SAMPLES / "acne.pdf").read_bytes()
    with ThreadPoolExecutor(6) as pool:
        results = set(pool.map(lambda _: render_page(data, "acne.pdf", 1, width=200), range(18)))
    assert len(results) == 1


@pytest.mark.parametrize(
    ("data", "name", "options", "error", "message"),
    [
        (PDF, "a.pdf", {"page": 0}, NotFoundError, "no page 0"),
        (PDF, "a.pdf", {"page": 2}, NotFoundError, "from 1 to 1"),
        (PDF, "a.pdf", {"page": 1, "width": 10**6}, InputError, "pixels wide"),
        (PDF, "a.pdf", {"page": 1, "highlights": [(float("nan"),) * 4]}, InputError, "highlight"),
        (b"text", "a.md", {"page": 1}, InputError, "no page images"),
        (b"text", "a.pdf", {"page": 1}, ReadError, "Cannot draw page 1"),
        (b"text", "a.png", {"page": 1}, ReadError, "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_drawn_is_explained(data, name, options, error, message):
    with pytest.raises(error, match=message):
        render_page(data, name, **options)
