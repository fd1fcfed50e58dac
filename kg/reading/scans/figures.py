"""Makes the scattered words of a figure into text that can be searched and quoted."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from guidegraph.kg.reading.content import Block
from guidegraph.kg.reading.scans.charts import Chart
from guidegraph.kg.reading.scans.lines import Line, Word, block_of, compose, has_word
from guidegraph.kg.reading.scans.prose import (
    Paragraph,
    Stack,
    enclosed_words,
    punctuated,
    stacks_of,
)

_BLOCK_CHARACTERS = 600
_LABEL_CHARACTERS = 60  # anything shorter needs its neighbours to be understood
_FEWEST_TICKS = 4
_FEWEST_LEGEND_ENTRIES = 4


def label_stacks(lines: Sequence[Line]) -> list[Stack]:
    """Leaves out stray marks, and bare numbers: as text they would pass for a neighbour's value."""
    numbers = [line for line in lines if not any(map(str.isalpha, line.text))]

    def is_tick(line: Line) -> bool:
        level = sum(len(other.words) for other in numbers if other.box.level_with(line.box))
        plumb = sum(other.box.shared_width(line.box) > 0 for other in numbers)
        return line in numbers and max(level, plumb) >= _FEWEST_TICKS

    def says_something(line: Line) -> bool:
        signs = sum(map(str.isalnum, line.text))
        return has_word(line.text) or (signs >= 3 and line not in numbers)

    stacks = stacks_of([line for line in lines if not is_tick(line)])
    return [_as_legend(stack) for stack in stacks if any(map(says_something, stack.lines))]


def figure_blocks(paragraphs: Sequence[Paragraph]) -> Iterator[Block]:
    """A figure's titles are not the document's headings, so they open the text under them."""
    sentences = []
    after_list = False
    for paragraph, following in pairwise([*paragraphs, paragraphs[0]]):
        last, item = paragraph.lines[-1], following.lines[0]
        bulleted = paragraph.lines[0].bulleted
        leads_on = item.bulleted and 0 < item.box.y - last.box.y < 5 * last.size
        mark = (
            (";" if bulleted else ":") if leads_on and last.box.shared_width(item.box) > 0 else "."
        )
        opens = paragraph.kind == "heading" or mark == ":"
        opens |= after_list and paragraph.text[0].isupper()
        is_label = len(paragraph.text) < _LABEL_CHARACTERS and not opens
        after_list = bulleted
        sentences.append((bulleted or is_label, punctuated(paragraph.words, mark)))
    return _packed(sentences)


def chart_blocks(chart: Chart) -> Iterator[Block]:
    for branch in chart.branches():
        steps = ([Word(joint)] * bool(joint) + enclosed_words(lines) for joint, lines in branch)
        yield block_of("figure_text", punctuated([word for step in steps for word in step], "."))


def _as_legend(stack: Stack) -> Stack:
    """A column of short names is a list, though it has no bullets."""
    entries = stack.lines
    if len(entries) >= _FEWEST_LEGEND_ENTRIES and all(
        line.text[0].isupper()
        and len(line.words) <= 4
        and abs(line.box.left - entries[0].box.left) < line.size
        for line in entries
    ):
        return Stack([replace(line, bulleted=True) for line in entries])
    return stack


def _packed(sentences: Iterable[tuple[bool, list[Word]]]) -> Iterator[Block]:
    """Blocks of moderate length. Each sentence says whether it belongs with the one before."""
    words: list[Word] = []
    for belongs, sentence in sentences:
        length = len(compose(words)[0])
        fits = length + len(compose(sentence)[0]) <= _BLOCK_CHARACTERS
        open_ended = bool(words) and words[-1].text.endswith((":", ";"))
        if length >= _LABEL_CHARACTERS and not open_ended and not (belongs and fits):
            yield block_of("figure_text", words)
            words = []
        words += sentence
    yield block_of("figure_text", words)
