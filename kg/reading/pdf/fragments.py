"""Short lines that say nothing alone stay with their neighbours."""

from itertools import pairwise

from guidegraph.kg.reading.content import Block
from guidegraph.kg.reading.pdf.paragraphs import (
    CAPTION,
    GRADE,
    REGIMEN_DETAIL,
    SENTENCE_END,
    Paragraph,
    Part,
    is_bulleted,
    is_enumerated,
)

_SHORT = 90
_LONGEST_RUN = 600


def join_fragments(parts: list[Part]) -> list[Part]:
    """A list without bullets, an address, or a label and its text become one paragraph."""
    joined: list[Part] = []
    is_open = False
    for part, following in pairwise([*parts, Block("furniture", "")]):
        if part.kind == "furniture" and joined and is_open:
            joined.insert(-1, part)
            continue
        last = joined[-1] if joined else None
        if not isinstance(part, Paragraph) or not _is_plain(part):
            joined.append(part)
            is_open = False
            continue
        if isinstance(last, Paragraph) and _grades(last, part, following):
            last.lines += part.lines
            is_open = False
            continue
        if isinstance(last, Paragraph) and _completes(last, part):
            last.entries.add(part.lines[0])
            last.lines += part.lines
            is_open = False
            continue
        if is_open and isinstance(last, Paragraph) and _follows(last, part):
            last.entries.add(part.lines[0])
            last.lines += part.lines
        else:
            joined.append(part)
        text = part.text
        is_open = len(text) < _SHORT and (
            text.endswith((":", "：")) or not SENTENCE_END.search(text)
        )
    return joined


def _is_plain(paragraph: Paragraph) -> bool:
    line = paragraph.lines[0]
    is_marked = is_bulleted(line) or is_enumerated(line) or CAPTION.match(line.text)
    return paragraph.kind == "paragraph" and not (
        is_marked or paragraph.is_note or paragraph.closes
    )


def _grades(above: Paragraph, grade: Paragraph, following: Part) -> bool:
    """A recommendation's strength on a line of its own, if it is nearer to the text above."""
    last, line = above.lines[-1], grade.lines[0]
    if above.kind not in ("paragraph", "list_item") or not GRADE.match(grade.text):
        return False
    reach = 2.5 * line.size
    if isinstance(following, Paragraph) and following.kind == "paragraph":
        below = following.lines[0].top - grade.lines[-1].bottom
        reach = min(reach, below + 0.5) if below > -2 else reach
    return last.words[0].frame == line.words[0].frame and -2 < line.top - last.bottom < reach


def _completes(above: Paragraph, detail: Paragraph) -> bool:
    last, line = above.lines[-1], detail.lines[0]
    is_detail = len(detail.text) < _SHORT and REGIMEN_DETAIL.match(detail.text)
    return bool(is_detail) and _is_plain(above) and -2 < line.top - last.bottom < 3 * line.size


def _follows(above: Paragraph, below: Paragraph) -> bool:
    last, first = above.lines[-1], below.lines[0]
    if len(above.text) > _LONGEST_RUN or above.caption != below.caption:
        return False
    if last.words[0].frame != first.words[0].frame:
        return last.style == first.style and abs(last.left - first.left) < 1
    opens_group = first.bold and not last.bold
    near = (
        -first.size < first.top - last.bottom < 1.6 * first.size and last.shared_width(first) > -20
    )
    return near and not opens_group and abs(last.size - first.size) < 0.2 * first.size
