"""Chooses a file's reader by its suffix."""

from collections.abc import Iterator
from importlib import import_module

from guidegraph.kg.errors import ReadError
from guidegraph.kg.reading.archives import GZIP_START, gunzip
from guidegraph.kg.reading.caveats import add_caveats
from guidegraph.kg.reading.content import Caveat, Content, OnPage
from guidegraph.kg.reading.encoding import decode
from guidegraph.kg.reading.jsonl import BadRow, read_jsonl
from guidegraph.kg.reading.limits import MAX_FILE_BYTES

__all__ = ["PRINTED_TO_PDF", "SUPPORTED", "BadRow", "is_supported", "read"]

SUPPORTED = (
    "PDF, DOCX, HTML, JATS XML, Markdown, text, CSV, TSV, XLSX, JSONL (also gzipped), "
    "PNG, JPEG, TIFF and, with LibreOffice, DOC, RTF, ODT, PPTX, PPT, ODP, XLS and ODS"
)

PRINTED_TO_PDF = (".doc", ".rtf", ".odt", ".pptx", ".ppt", ".odp")
_SAVED_AS_XLSX = (".xls", ".ods")
_ROWS = (".jsonl", ".ndjson", ".jsonl.gz", ".ndjson.gz")
# Suffixes -> "module:function". A reader is imported only when a file needs it.
_Readers = dict[tuple[str, ...], str]
_PAGED: _Readers = {
    (".pdf",): "pdf.reader:read_pdf",
    (".png", ".jpg", ".jpeg", ".tif", ".tiff"): "images:read_image",
}
_BINARY: _Readers = {(".docx",): "word:read_docx", (".xlsx", ".xlsm"): "workbook:read_xlsx"}
_TEXT: _Readers = {
    (".txt", ".text"): "plain:read_plain",
    (".md", ".markdown"): "markdown:read_markdown",
    (".html", ".htm", ".xhtml"): "html:read_html",
    (".xml", ".nxml"): "jats:read_jats",
    (".csv", ".tsv"): "delimited:read_delimited",
}
_SUFFIXES = (_ROWS, PRINTED_TO_PDF, _SAVED_AS_XLSX, *_PAGED, *_BINARY, *_TEXT)
_BEYOND_ASCII = "\x80-\U0010ffff"


def is_supported(name: str) -> bool:
    return any(name.lower().endswith(suffixes) for suffixes in _SUFFIXES)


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
    name, warning = name.lower(), ""
    items: Iterator[Content | BadRow] | list[Content]
    if name.endswith(_ROWS):
        text, warning = decode(gunzip(data) if data.startswith(GZIP_START) else data)
        items = read_jsonl(text)
    elif reader := _reader(name, _TEXT):
        text, warning = decode(data)
        items = [_run(reader, text)]
    else:
        items = [_read_binary(name, data, on_page)]
    for item in items:
        if isinstance(item, Content):
            if not item.blocks and not item.page_labels:
                raise ReadError("The file holds no text. Check that it is the right file.")
            if warning and not all(block.text.isascii() for block in item.blocks):
                item.caveats.append(Caveat(warning, signs=_BEYOND_ASCII))
            add_caveats(item)
        yield item


def _read_binary(name: str, data: bytes, on_page: OnPage) -> Content:
    if reader := _reader(name, _PAGED):
        return _run(reader, data, on_page)
    if reader := _reader(name, _BINARY):
        return _run(reader, data)
    from guidegraph.kg.reading.converted import convert

    suffix, target = name[name.rindex(".") :], "pdf" if name.endswith(PRINTED_TO_PDF) else "xlsx"
    converted = convert(data, suffix, target)
    content = _read_binary(f".{target}", converted, on_page)
    if target == "pdf":
        content.printed, content.year = converted, None  # the PDF's own date is today's
    return content


def _reader(name: str, readers: _Readers) -> str | None:
    return next((reader for suffixes, reader in readers.items() if name.endswith(suffixes)), None)


def _run(reader: str, *arguments: object) -> Content:
    module, _, function = reader.partition(":")
    found = getattr(import_module(f"guidegraph.kg.reading.{module}"), function)
    content: Content = found(*arguments)
    return content
