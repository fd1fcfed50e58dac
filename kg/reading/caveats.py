"""What a person must be told of a document: its stamps, and what could not be read faithfully."""

import re
from collections.abc import Iterable, Mapping

from guidegraph.kg.reading.content import UNREADABLE, Caveat, Content

RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_STATUS = (
    r"draft|withdrawn|superseded|obsolete|expired|archived|retracted|retired|rescinded|revoked"
    r"|cancell?ed|void|out of date|under review|do not use|not (?:approved|for (?:clinical )?use)"
)
STAMP = re.compile(_STATUS.replace(" ", " ?"), re.IGNORECASE)  # a stamp's letters stand apart
_STAMP_ALONE = re.compile(
    r"\W*(?:(?:final|consultation|working|confidential) )?(?:draft|withdrawn|superseded|obsolete)"
    r"(?: (?:for (?:\w+ )?(?:consultation|comment|review)|copy|version))?\W*",
    re.IGNORECASE,
)
_OPENING_BLOCKS = 4
_TRACED = "A flowchart's arrows were traced by machine. Check a branch against its page."
_DOUBTFUL_SIGNS = {
    UNREADABLE: f"Some signs could not be made out, and are shown as {UNREADABLE}.",
    RIGHT_TO_LEFT: "Right-to-left text may have been read in the wrong order.",
}


def stamp_caveats(marks: Mapping[int, Iterable[str]], pages: int) -> list[Caveat]:
    """From the watermarks of each page. One on the first page, or on most, is the document's."""
    stamped: dict[str, set[int]] = {}
    for page, texts in marks.items():
        for found in filter(None, map(STAMP.search, texts)):
            stamped.setdefault(found[0].upper(), set()).add(page)
    return [
        Caveat(
            f"It is stamped {word}.", () if 1 in on or len(on) > pages / 2 else tuple(sorted(on))
        )
        for word, on in stamped.items()
    ]


def add_caveats(content: Content) -> None:
    """Those that show in the blocks, whatever their format."""
    marks: dict[int, list[str]] = {}
    for position, block in enumerate(content.blocks):
        opens = position < _OPENING_BLOCKS or block.page == 1
        could_be_stamp = block.kind == "furniture" or (opens and block.kind != "table_row")
        if could_be_stamp and block.text.isupper() and _STAMP_ALONE.fullmatch(block.text):
            block.kind = "furniture"
            marks.setdefault(block.page or 1, []).append(block.text)
    known = {caveat.text for caveat in content.caveats}
    stamps = stamp_caveats(marks, len(content.page_labels))
    content.caveats += [caveat for caveat in stamps if caveat.text not in known]
    charts = {b.page or 0 for b in content.blocks if b.kind == "figure_text" and " → " in b.text}
    if charts:
        content.caveats.append(Caveat(_TRACED, tuple(sorted(charts)), "→"))
    unusual = [b for b in content.blocks if b.kind != "furniture" and not b.text.isascii()]
    for signs, text in _DOUBTFUL_SIGNS.items():
        found = [block for block in unusual if re.search(f"[{signs}]", block.text)]
        pages = {span.page for block in found for span in block.spans}
        if pages or (found and signs == UNREADABLE):  # only a page stores text in printed order
            content.caveats.append(Caveat(text, tuple(sorted(pages)), signs))
