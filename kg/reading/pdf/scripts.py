"""Decides what raised and lowered text means, so that no mark fuses with a number."""

import re

from guidegraph.kg.reading.boxes import Box
from guidegraph.kg.reading.pdf.model import Line, Word, main_style, plain_text
from guidegraph.kg.reading.scripts import UNDERLINED_SIGNS, exponent, is_power, lowered

SYMBOL_MARKS = "*†‡§¶#‖"
_MARK = re.compile(rf"\d+|[^\W\d_]|[{SYMBOL_MARKS}]+")
_MARKS = re.compile(rf"(?:\d{{1,4}}(?!\d)|[^\W\d_](?![^\W\d_])|[{SYMBOL_MARKS}\s,;.()\[\]–—−-])+")
_ISOTOPE = re.compile(r"(?:I|Tc|F|C|Ga|Lu|Y|Ra)(?:-\w+|[.,;)]|$)")
_TYPED_UNDERLINE = re.compile(r"(?<!_)(?:([<>])_|_([<>]))(?!_)")


def settle_scripts(words: list[Word], rules: list[Box]) -> list[Word]:
    """One line's words: exponents raised, subscripts joined and marks set aside."""
    for word in words:
        if not UNDERLINED_SIGNS.keys().isdisjoint(word.text):
            _read_underline(word, rules)
    if len({word.baseline for word in words}) == 1:
        return words
    size = max(main_style(words).size, 0.8 * max(word.style.size for word in words))
    full = [word for word in words if word.style.size >= 0.88 * size]
    settled: list[Word] = []
    raised: list[Word] = []
    for word in words:
        shift = 0.0
        if word.style.size < 0.88 * size or len(full) < len(words) / 2:
            others = [other for other in full if other.style.size > word.style.size / 0.88]
            if others:
                beside = min(others, key=lambda o: max(o.left - word.right, word.left - o.right))
                shift = (beside.baseline - word.baseline) / beside.style.size
        if shift > 0.17:
            raised.append(word)
            continue
        if raised:
            _settle_raised(raised, settled, word)
            raised = []
        if shift < -0.07 and settled and word.left - settled[-1].right < 0.25 * size:
            word.spaced, word.text = False, lowered(settled[-1].text, word.text)
        settled.append(word)
    if raised:
        _settle_raised(raised, settled, None)
    return settled


def _settle_raised(raised: list[Word], settled: list[Word], following: Word | None) -> None:
    text = plain_text(raised)
    before = plain_text(settled[-12:])
    first = raised[0]
    if following and following.text[0] in "⁄/" and text.isdigit() and not is_power(before, text):
        first.spaced = True  # the numerator of a fraction
        settled += raised
    elif is_power(before, text) or (
        following and not following.spaced and text.isdigit() and _ISOTOPE.fullmatch(following.text)
    ):
        first.text, first.right = exponent(text), raised[-1].right
        first.spaced &= not is_power(before, text)
        settled.append(first)
    elif text in ("o", "O", "0") and following and re.match(r"[CF]\b", following.text):
        first.text = "°"
        settled.append(first)
    elif not _MARKS.fullmatch(text) or not _MARK.search(text):
        first.spaced |= text[0].isdigit()
        settled += raised
    else:
        marks = tuple(_MARK.findall(text))
        opens_next = following and not following.spaced and (first.spaced or not settled)
        if following and (opens_next or not settled):
            following.marks += marks
            following.opening_mark = marks[0]
        elif settled:
            settled[-1].marks += marks
        if following:
            following.spaced |= first.spaced and following.text[0] not in ".,;:)]"
            following.spaced |= following.text[0].isalnum()


def without_wrapped_marks(lines: list[Line]) -> list[Line]:
    """A long citation may wrap onto a line of its own, where it would read as a value."""
    marked = [line for line in lines if line.words[-1].marks]
    return [
        line
        for line in lines
        if not (
            _MARKS.fullmatch(line.text)
            and any(
                line.size < 0.8 * above.size
                and 0 < line.baseline - above.baseline < 1.3 * above.size
                and line.shared_width(above) > 0
                for above in marked
            )
        )
    ]


def _read_underline(word: Word, rules: list[Box]) -> None:
    """Typists make ≥ by underlining >, and some fonts by printing _ under it."""
    word.text = _TYPED_UNDERLINE.sub(lambda pair: UNDERLINED_SIGNS[pair[1] or pair[2]], word.text)
    size = word.style.size
    for rule in rules:
        if rule.width < 1.1 * size and -0.12 * size < rule.top - word.baseline < 0.3 * size:
            for index, sign in enumerate(word.text):
                x = word.left + word.width * (index + 0.5) / len(word.text)
                if abs(x - rule.x) < 0.45 * size and sign in UNDERLINED_SIGNS:
                    word.text = word.text[:index] + UNDERLINED_SIGNS[sign] + word.text[index + 1 :]
