"""Opens packed files and XML, refusing whatever would unpack beyond the limit."""

import gzip
import io
import re
import zipfile
import zlib

from lxml import etree

from guidegraph.kg.errors import ReadError
from guidegraph.kg.reading import limits

GZIP_START = b"\x1f\x8b"
COMPOUND_FILE_START = b"\xd0\xcf\x11\xe0"
_CHUNK = 1 << 24
_STRICT_NAME = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")


def gunzip(data: bytes) -> bytes:
    try:
        # The size that a gzip file states can be false, so count first and keep nothing.
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            while stream.read(_CHUNK):
                _check_size(stream.tell())
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise ReadError("The gzip file is damaged or cut short. Download it again.") from error


def open_office_file(data: bytes, kind: str) -> zipfile.ZipFile:
    """The archive inside a file whose `kind` is DOCX or XLSX."""
    if data.startswith(COMPOUND_FILE_START):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise ReadError("The file needs a password. Save a copy without one.")
        raise ReadError(f"The file is in Office's older binary format. Save it as {kind}.")
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise damaged(kind) from error
    # zipfile never unpacks more of a member than the size stated here.
    _check_size(sum(member.file_size for member in archive.infolist()))
    return archive


def as_transitional(archive: zipfile.ZipFile, leave_out: bytes = b"") -> io.BytesIO:
    """The file in the dialect that libraries read: Strict Open XML differs in its names alone."""
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as written:
        for name in archive.namelist():
            part = archive.read(name)
            if name.endswith((".xml", ".rels")):
                part = _STRICT_NAME.sub(rb"http://schemas.openxmlformats.org/\1/2006/", part)
                part = re.sub(leave_out, b"", part) if leave_out else part
            written.writestr(name, part)
    return copy


def parse_xml(xml: bytes) -> etree._Element:
    """Entities are not expanded, and nothing is fetched."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False)
    return etree.fromstring(xml, parser)


def damaged(kind: str) -> ReadError:
    return ReadError(f"The file is damaged, or is not {kind}. Open it and save it again as {kind}.")


def _check_size(size: int) -> None:
    if size > limits.MAX_UNPACKED_BYTES:
        raise ReadError(
            f"The file unpacks to more than {limits.MAX_UNPACKED_BYTES >> 20} MB. "
            "Split it into parts."
        )
