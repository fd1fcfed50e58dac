import pypdfium2 as pdfium
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from reportlab.lib.pdfencrypt import StandardEncryption

from guidegraph.kg.errors import ReadError
from guidegraph.kg.reading.pdf import reader
from support.pdfs import BOLD, HEIGHT, ITALIC, PLAIN, PROSE, WIDTH, Pdf, read, texts


def test_a_file_that_needs_a_password_says_so():
    pdf = Pdf(StandardEncryption("secret"))
    pdf.paragraph(60, 100)
    with pytest.raises(ReadError, match="password"):
        pdf.read()


def test_a_file_that_only_restricts_copying_is_read():
    pdf = Pdf(StandardEncryption("", "owner", canCopy=0))
    pdf.paragraph(60, 100)
    assert texts(pdf.read()) == [PROSE]


@pytest.mark.parametrize("data", [b"", b"%PDF-1.7\nnothing follows", b"<html></html>"])
def test_a_damaged_file_is_refused(data):
    with pytest.raises(ReadError, match="damaged"):
        read(data)


def test_too_many_pages_are_refused_before_any_is_read():
    pdf = Pdf()
    for _ in range(reader.MAX_PAGES + 1):
        pdf.next_page()
    done = []
    with pytest.raises(ReadError, match="limit is 5,000"):
        reader.read_pdf(pdf.data(), lambda page, total: done.append(page))
    assert done == []


def test_progress_and_metadata_are_reported():
    pdf = Pdf()
    pdf.canvas.setTitle("Gout&nbsp;in adults")
    pdf.canvas.setAuthor("Joint Society")
    for _ in range(2):
        pdf.paragraph(60, 300)
        pdf.next_page()
    done = []
    content = reader.read_pdf(pdf.data(), lambda *progress: done.append(progress))
    assert done == [(1, 2), (2, 2)]
    assert (content.title, content.publisher) == ("Gout in adults", "Joint Society")
    assert content.year == 2000


def test_failed_ocr_is_recorded_and_the_text_is_kept(monkeypatch):
    def fail(*arguments):
        raise RuntimeError("no model")

    monkeypatch.setattr(reader, "picture_blocks", fail)
    pdf = Pdf()
    pdf.paragraph(60, 100)
    content = pdf.read()
    assert texts(content) == [PROSE]
    assert content.failed_steps == ["OCR of page 1 failed: no model"]


def test_text_outside_the_visible_page_is_dropped():
    pdf = Pdf()
    pdf.canvas.setCropBox((0, 0, 300, HEIGHT))
    pdf.text(60, 300, "This half is shown.")
    pdf.text(350, 300, "This half is cut off.")
    assert texts(pdf.read()) == ["This half is shown."]


@pytest.mark.parametrize("page_rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("text_rotation", [0, 90, 180, 270])
def test_a_span_covers_its_word_on_the_displayed_page(page_rotation, text_rotation):
    pdf = Pdf()
    pdf.canvas.setPageRotation(page_rotation)
    pdf.canvas.translate(200, 260)
    pdf.canvas.rotate(text_rotation)
    pdf.text(0, HEIGHT, "Allopurinol", 14)
    data = pdf.data()
    ((span,),) = [block.spans for block in read(data).blocks]
    image = pdfium.PdfDocument(data)[0].render().to_pil().convert("L")
    ink = image.point(lambda value: value < 128).getbbox()
    box = [edge * size for edge, size in zip(span[3:], image.size * 2, strict=True)]
    assert box == pytest.approx(ink, abs=3)


LINES = st.tuples(
    st.sampled_from([40, 60, 75, 200, 310, 420]),
    st.sampled_from(["", "", "• ", "1. ", "Table 1. ", "Figure 2. ", "5 mg ", "* ", "2.1 ", "("]),
    st.sampled_from(["", "", ":", ".", " of", " ...... 4", " and some more words"]),
    st.sampled_from([PLAIN, PLAIN, BOLD, ITALIC]),
    st.sampled_from([8, 10, 10, 10, 11]),
)
PAGES = st.tuples(
    st.lists(st.tuples(st.lists(LINES, max_size=4), st.booleans()), max_size=14),
    st.lists(st.sampled_from([36, 196, 306, 416, 590]), max_size=5),
)


@settings(max_examples=60, derandomize=True, deadline=None, phases=[Phase.generate])
@given(st.lists(PAGES, min_size=1, max_size=2))
def test_no_layout_loses_a_word_or_misplaces_a_span(pages):
    pdf, names = Pdf(), []
    for rows, walls in pages:
        for index, (lines, ruled) in enumerate(rows):
            y, reach = 150 + 15 * index, 0.0
            for x, opening, ending, font, size in sorted(lines):
                if x > reach + 8:
                    names.append(f"Name{len(names)}x")
                    reach = pdf.text(x, y, opening + names[-1] + ending, size, font)
            if ruled:
                pdf.rule(36, y + 4, WIDTH - 5)
        for x in walls:
            pdf.rule(x, 138, x, 139 + 15 * len(rows))
        pdf.next_page()
    blocks = pdf.read().blocks
    found = " ".join(f"{block.caption} {block.text}" for block in blocks)
    assert [name for name in names if name not in found] == []
    for block in blocks:
        for span in block.spans:
            assert 0 <= span.start <= span.end <= len(block.text)
            assert " " not in block.text[span.start : span.end]
            assert 0 <= span.left <= span.right <= 1 and 0 <= span.top < span.bottom <= 1
