"""Chooses a file's reader by its suffix."""

from collections.abc import Iterator
from importlib import import_module

from guidegraph.kg.errors import ReadError
from guidegraph.kg.reading.content import Content, OnPage
from guidegraph.kg.reading.jsonl import BadRow, read_jsonl
from guidegraph.kg.reading.limits import MAX_FILE_BYTES

__all__ = ["SUPPORTED", "BadRow", "is_supported", "read"]

SUPPORTED = (
    "PDF, DOCX, HTML, JATS XML, Markdown, text, CSV, TSV, XLSX, JSONL (also gzipped), "
    "PNG, JPEG and TIFF"
)

_ROWS = (".jsonl", ".ndjson", ".jsonl.gz", ".ndjson.gz")
# Suffixes -> (module, function). A reader is imported only when a file needs it.
_PAGED: dict[tuple[str, ...], tuple[str, str]] = {
    (".pdf",): ("pdf.reader", "read_pdf"),
    (".png", ".jpg", ".jpeg", ".tif", ".tiff"): ("images", "read_image"),
}
_UNPAGED: dict[tuple[str, ...], tuple[str, str]] = {
    (".txt", ".text"): ("plain", "read_plain"),
    (".md", ".markdown"): ("markdown", "read_markdown"),
    (".html", ".htm", ".xhtml"): ("html", "read_html"),
    (".xml", ".nxml"): ("jats", "read_jats"),
    (".docx",): ("word", "read_docx"),
    (".csv", ".tsv"): ("delimited", "read_delimited"),
    (".xlsx", ".xlsm"): ("workbook", "read_xlsx"),
}


def is_supported(name: str) -> bool:
    return any(name.lower().endswith(suffixes) for suffixes in (_ROWS, *_PAGED, *_UNPAGED))


def read(name: str, data: bytes, on_page: OnPage) -> Iterator[Content | BadRow]:
    """The file's one document, or a document for each row of a JSONL file.

    Raises ReadError, once iterated, if the file as a whole cannot be read.
    """
    if not is_supported(name):
        raise ReadError(f"This kind of file is not supported. Save it as one of: {SUPPORTED}.")
    if not data:
        raise ReadError("The file is empty. Copy or download it again.")
    if len(data) > MAX_FILE_BYTES:
        raise ReadError(f"The file is larger than {MAX_FILE_BYTES >> 20} MB. Split it into parts.")
    name = name.lower()
    if name.endswith(_ROWS):
        yield from read_jsonl(data)
    elif paged := next((reader for ends, reader in _PAGED.items() if name.endswith(ends)), None):
        yield _run(*paged, data, on_page)
    else:
        content = _run(*next(r for ends, r in _UNPAGED.items() if name.endswith(ends)), data)
        if not content.blocks:
            raise ReadError("The file holds no text. Check that it is the right file.")
        yield content


def _run(module: str, function: str, *arguments: object) -> Content:
    reader = getattr(import_module(f"guidegraph.kg.reading.{module}"), function)
    content: Content = reader(*arguments)
    return content
