"""Gathers lines into paragraphs and list items, across columns and pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from guidegraph.kg.reading.content import UNREADABLE, Block, BlockKind
from guidegraph.kg.reading.pdf.lines import BULLETS, NUMBER, is_han
from guidegraph.kg.reading.pdf.model import Line, Style, Word, main_style

CAPTION = re.compile(
    r"(?:(?:appendix|annex|supplementa\w+|web) )?"
    r"(?:(?P<table>e?table|tab\.|box|panel|附?表)|(?P<figure>e?figure|fig\.?|algorithm|chart|附?图))"
    r"(?:\s*(?:[A-Z]{0,2}[-.]?\d+(?:[.–-]\d+)*(?-i:[a-zA-Z]\b)?|(?-i:[IVX]+|[A-Z])\b)|(?=[.:] ))"
    r"(?:\s*[.:：|–—-](?!\d)|\s*$|\s+(?-i:(?=[^a-z\s(]))|\s*(?=\(?cont|[\u4e00-\u9fff]))",
    re.IGNORECASE,
)
CONTINUED = re.compile(
    r"\W*\bcont(?:inued|'d|’d|d|(?=\.))\b[^)]{0,25}\W*$|[（(]?续表?[)）]?$", re.I
)
GRADE = re.compile(
    r"\W*(?:(?:strong|conditional|weak|discretionary) recommendation\b.{0,70}|"
    r"(?:level|quality|certainty|strength|grade) of (?:evidence|recommendation)\s*[:=].{1,60})$",
    re.IGNORECASE,
)
# "Duration: 6 months" completes the regimen above it, and must not pass to the next one.
REGIMEN_DETAIL = re.compile(
    r"(?:(?:total|maximum|daily|usual) )*(?:duration|dose|dosage|frequency|maximum)"
    r"(?:(?: of \w+)?: ?| (?=\d+ ?(?:[mµμ]?g|hours|days|weeks|months)\b))\d",
    re.IGNORECASE,
)
SENTENCE_END = re.compile(r"[.!?:。！？：][\"'”’)\]）]*$")
_ENUMERATED = re.compile(
    rf"(?:{NUMBER})(?= )|[（(][\d一二三四五六七八九十]+[)）]|\d+[.、．](?=[^\x00-\xff])"
)
_LABEL = re.compile(r"[A-Z][^\W\d]+(?:[ /-][^\W\d]{2,}){0,3}")
# A sentence seldom ends in these, and a figure on the next line would change meaning without them.
_OPEN_ENDED = re.compile(
    r"\b(?:of|the|to|in|a|an|with|for|by|than|from|at|see|on|is|are|into|per|every|within|until"
    r"|between|after|before|during|at (?:least|most)|exceed(?:s|ing)?|approximately)$"
)


@dataclass(eq=False)
class Paragraph:
    lines: list[Line]
    kind: BlockKind = "paragraph"
    level: int = 0
    caption: str = ""
    opens_column: bool = False
    fills_last_line: bool = False
    is_note: bool = False  # under a table
    closes: int = 0  # the level of a heading whose section ends before it
    entries: set[Line] = field(default_factory=set)  # lines that do not read on from the last

    @property
    def words(self) -> list[Word]:
        return [word for line in self.lines for word in line.words]

    @property
    def text(self) -> str:
        """Good enough to match patterns against; the Speller writes the final text."""
        return " ".join(line.text for line in self.lines)

    @property
    def style(self) -> Style:
        return main_style(self.words)

    @property
    def page(self) -> int:
        return self.lines[0].words[0].frame.page


# Tables and pictures arrive as finished blocks.
Part = Paragraph | Block


def is_bulleted(line: Line) -> bool:
    first = line.words[0]
    if first.text[0] == UNREADABLE:
        return (
            len(first.text) == 1
            and len(line.words) > 1
            and line.text[1] == " "
            and line.text[2].isalpha()
        )
    if first.text[0] in BULLETS:
        return len(line.text) > 1
    if len(line.words) < 2 or first.text not in ("o", "-", "–", "—", "−"):
        return False
    second = line.words[1]
    apart = second.left - first.right > 0.45 * line.size or first.style.font != second.style.font
    return second.spaced and (apart or (first.text != "o" and second.text[0].isalpha()))


def is_enumerated(line: Line) -> bool:
    return bool(_ENUMERATED.match(line.text))


def text_left(line: Line) -> float:
    """Where the text starts, after any bullet or number."""
    if is_bulleted(line) or is_enumerated(line):
        return next((word.left for word in line.words[1:] if word.spaced), line.left)
    return line.left


def usual_leadings(stacks: Iterable[Sequence[Line]]) -> dict[float, float]:
    """By font size, the distance between the lines of a paragraph."""
    found: defaultdict[float, Counter[float]] = defaultdict(Counter)
    for stack in stacks:
        for a, b in pairwise(stack):
            runs_on = b.text[0].islower() or (is_han(b.text[0]) and len(a.text) > 20)
            if a.size == b.size and runs_on and 0.8 < (b.baseline - a.baseline) / a.size < 2.6:
                found[a.size][round(b.baseline - a.baseline, 1)] += 1
    return {size: steps.most_common(1)[0][0] for size, steps in found.items() if steps.total() > 2}


def gather(stack: Sequence[Line], leadings: dict[float, float]) -> list[Paragraph]:
    """The paragraphs of one column."""
    paragraphs: list[Paragraph] = []
    for index, line in enumerate(stack):
        near = stack[max(index - 5, 0) : index + 4]
        above = stack[index - 1]
        margin = max(
            (o.right for o in near if abs(o.size - above.size) < 1 and o.left < above.right),
            default=above.right,
        )
        below = stack[index + 1] if index + 1 < len(stack) else None
        if (
            not paragraphs
            or _breaks(paragraphs[-1].lines, line, margin, leadings)
            or (below and _is_label(above, line, below))
        ):
            paragraphs.append(Paragraph([], opens_column=not paragraphs))
        paragraphs[-1].lines.append(line)
        paragraphs[-1].fills_last_line = line.right > max(o.right for o in near) - 4 * line.size
    return paragraphs


def _is_label(above: Line, line: Line, below: Line) -> bool:
    """A name alone between a full stop and more text, with no space to part it from either.

    It heads what follows, as a drug does in a table that was flattened into one column.
    """
    return (
        above.text.endswith(".")
        and bool(_LABEL.fullmatch(line.text))
        and below.text[0].isupper()
        and line.width < 0.5 * above.width
        and abs(below.left - line.left) < 1
        and abs((below.baseline - line.baseline) - (line.baseline - above.baseline)) < 1
    )


def _breaks(lines: list[Line], line: Line, margin: float, leadings: dict[float, float]) -> bool:
    last, size = lines[-1], line.size
    step = line.baseline - last.baseline
    if line.is_title or last.is_title:
        return True
    if is_bulleted(line) or abs(last.size - size) > 0.09 * size + (line.text[0].islower()):
        return True
    if step < 0.5 * size:
        return line.left - last.right > 4 * size or line.left < last.left
    if last.shared_width(line) < -2 * size:
        return True
    ended = bool(SENTENCE_END.search(last.text))
    room = margin - last.right - first_word_width(line)
    runs_on = not ended and (line.text[0].islower() or bool(_OPEN_ENDED.search(last.text)))
    leading = leadings.get(size, 1.35 * size)
    if len(lines) > 1:
        leading = max(last.baseline - lines[-2].baseline, 1.05 * size)
    if step > (max(leading, leadings.get(size, 0), 1.5 * size) if runs_on else leading) * 1.2:
        return True
    if is_enumerated(line) and _opens_item(lines, line, ended or room > size):
        return True
    if all(re.match(r"\d{1,2} [A-Z]{3}", o.text) for o in (last, line)):
        return True
    if CAPTION.match(lines[0].text) and len(lines) == 1 and len(last.text) < 12:
        return False
    if runs_on:
        return room > 0.55 * (margin - last.left) + 4 * size and abs(last.left - line.left) < 1
    may_be_title = len(lines) < 4 and line.text[0] not in "(["
    if ((ended or may_be_title) and _changes_voice(last, line)) or (
        ended and line.words[0].opening_mark
    ):
        return True
    if CAPTION.match(line.text) and (ended or room > 0) and len(line.text) > 14:
        return True
    if abs(last.x - line.x) < 1.5 and abs(last.left - line.left) > 2 and not ended:
        return False  # centred
    if room > (1.2 if ended else 3) * size:
        return not (last.bold and line.bold and size > 12 and not ended and last.width > line.width)
    indent = line.left - last.left
    if len(lines) == 1:
        hangs = text_left(last) > last.left
        return ended and (indent > 0.7 * size and not hangs)
    return abs(indent) > 0.7 * size and (ended or indent < 0 or is_han(line.text[0]))


def first_word_width(line: Line) -> float:
    if is_han(line.text[0]):
        return line.size
    after = next((word for word in line.words[1:] if word.spaced), None)
    return (after.left if after else line.right) - line.left


def _opens_item(lines: list[Line], line: Line, after_a_stop: bool) -> bool:
    """A number at the start of a line may also just continue the sentence above."""
    last = lines[-1]
    if line.left < text_left(last) - 0.6 * line.size and (len(lines) > 1 or is_enumerated(last)):
        return not _OPEN_ENDED.search(last.text) or is_enumerated(lines[0])
    if re.match(r"\d+\.\d+ [a-zµμ%]", line.text):
        return False
    return after_a_stop or (line.bold and not last.bold)


def _changes_voice(last: Line, line: Line) -> bool:
    """Whether one of the two is wholly in a style that the other does not share."""
    above = [word.style for word in last.words if word.text[0].isalpha()]
    below = [word.style for word in line.words if word.text[0].isalpha()]
    if (
        not above
        or not below
        or above[-1] == below[0]
        or is_han(line.text[0]) != is_han(last.text[-1])
    ):
        return False
    return (len(set(above)) == 1 and above[0] != line.style) or (
        len(set(below)) == 1 and below[0] != last.style and bool(SENTENCE_END.search(last.text))
    )


def join_across_columns(parts: list[Part]) -> list[Part]:
    """A paragraph's rest rejoins it, past any furniture, table or footnote between them."""
    joined: list[Part] = []
    recent: list[Paragraph] = []
    waiting = False
    for part in parts:
        if isinstance(part, Block) or part.kind in ("furniture", "figure_text"):
            waiting = True
        elif part.kind == "heading":
            recent.clear()
        elif part.is_note or CAPTION.match(part.text):
            waiting = True
        else:
            size = part.style.size
            start = next((p for p in reversed(recent) if abs(p.style.size - size) < 0.35), None)
            displaced = part.opens_column or waiting or (recent and start is not recent[-1])
            waiting = False
            if start and displaced and _continues(start, part):
                start.lines += part.lines
                start.fills_last_line = part.fills_last_line
                recent = [start]
                continue
            recent = [*recent[-12:], part]
        joined.append(part)
    return joined


def _continues(start: Paragraph, rest: Paragraph) -> bool:
    last, first = start.lines[-1], rest.lines[0]
    if rest.page - last.words[0].frame.page > 6 or is_bulleted(first):
        return False
    if is_enumerated(first) and not _OPEN_ENDED.search(last.text):
        return False
    if not SENTENCE_END.search(last.text):
        if first.text[0].islower() or _OPEN_ENDED.search(last.text) or last.text[-1] in ",-":
            return len(start.text) > 25
        same_voice = last.style == first.style and len(last.text) > 20
        in_brackets = start.text.count("(") > start.text.count(")")
        is_cut = start.fills_last_line or (len(last.text) > 55 and last.text[-1].isalpha())
        return in_brackets or (is_cut and same_voice and rest.opens_column)
    # After a full stop, only a hanging indent shows that an item goes on.
    opening = start.lines[0]
    hangs = text_left(opening) > opening.left + 4 and abs(text_left(opening) - first.left) < 1.5
    return hangs and start.fills_last_line and rest.opens_column and last.style == first.style
