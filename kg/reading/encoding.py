"""The text of a text file."""

import logging
import re
from typing import NamedTuple

from guidegraph.kg.errors import ReadError

log = logging.getLogger(__name__)

# Offered every encoding that it knows, chardet garbles the µ of a short file.
_IN_USE = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("utf-32", "utf-32-le", "utf-32-be", "cp1252", "cp1250", "cp1251", "mac_roman"),
    *("gb18030", "big5", "cp932", "iso8859-2", "cp949"),
)
_CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f]")  # the first is a terminal's colour


class Decoded(NamedTuple):
    text: str  # every line is ended by a line feed
    warning: str  # if the encoding had to be guessed


def decode(data: bytes) -> Decoded:
    import chardet

    found = chardet.detect(data, include_encodings=_IN_USE, max_bytes=len(data) + 1)
    encoding = found["encoding"] or "UTF-8"
    text, controls = _CONTROL.subn(" ", data.decode(encoding, "replace").lstrip("\ufeff"))
    is_other_format = not found["encoding"] and found["mime_type"] != "application/octet-stream"
    if is_other_format or text.startswith("{\\rtf") or controls > 2 + 0.01 * len(text):
        raise ReadError(
            "The file is not plain text, though its name says so. "
            "Give it the suffix of its real format, or save it as UTF-8."
        )
    is_sure = text.isascii() or (encoding.upper().startswith("UTF") and "\ufffd" not in text)
    warning = (
        f"The encoding was assumed to be {encoding}, so signs such as µ and ≥ may be wrong. "
        "Save the file as UTF-8."
    )
    return Decoded(re.sub(r"\r*\n|\r", "\n", text), "" if is_sure else warning)


def file_text(name: object, data: bytes) -> str:
    """Of a file that is no document, such as a manifest. Any warning is logged."""
    text, warning = decode(data)
    if warning:
        log.warning("%s: %s", name, warning)
    return text
