"""Makes each character the one that is printed."""

import re
from collections.abc import Sequence

import pypdfium2 as pdfium

from guidegraph.kg.reading.pdf.model import Sheet

_LIGATURES = str.maketrans(
    {
        "ﬀ": "ff",
        "ﬁ": "fi",
        "ﬂ": "fl",
        "ﬃ": "ffi",
        "ﬄ": "ffl",
        "ﬅ": "st",
        "ﬆ": "st",
        "‐": "-",
        "‑": "-",
    }
)
_UNMAPPED = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\uf8ff\ufffd-\uffff]")


def repair_symbols(document: pdfium.PdfDocument, sheets: Sequence[Sheet]) -> None:
    for sheet in sheets:
        for word in sheet.words:
            word.text = _UNMAPPED.sub(
                "•" if len(word.text) == 1 else "\ufffd", word.text.translate(_LIGATURES)
            )
