"""Reads a flowchart so that each step keeps the condition that leads to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from guidegraph.kg.reading.boxes import Box, around
from guidegraph.kg.reading.content import UNREADABLE
from guidegraph.kg.reading.scans.connectors import Connectors, End
from guidegraph.kg.reading.scans.drawing import Drawing, Enclosure
from guidegraph.kg.reading.scans.lines import Line, Word
from guidegraph.kg.reading.scans.order import rows_of
from guidegraph.kg.reading.scans.prose import enclosed_words, punctuated

_ARROW = Word("→")
_UNDIRECTED = Word("—")
_STEPS_PER_SENTENCE = 2
_LONGEST_LABEL = 4  # words


@dataclass(eq=False)
class Link:
    source: Enclosure
    target: Enclosure
    directed: bool
    label: list[Line] = field(default_factory=list)
    doubtful: bool = False  # it answers a question, but which answer was not made out


@dataclass(eq=False)
class Chart:
    steps: list[Enclosure]
    links: list[Link]

    @property
    def box(self) -> Box:
        return around(step.box for step in self.steps)

    def sentences(self) -> Iterator[tuple[bool, list[Word]]]:
        """Depth first, a sentence per branch: "Is it stable? → No → Refer urgently."

        Each comes with whether it goes on from the one before, or from the same fork.
        """
        waiting = sorted(self.links, key=lambda link: link.target.box.x)
        targets = {link.target for link in self.links}
        from_top = [step for row in rows_of(self.steps) for step in row]
        forks = sorted(from_top, key=lambda step: step in targets)[::-1]
        just_read: list[Enclosure] = []
        while forks:
            link = next((link for link in waiting if link.source is forks[-1]), None)
            if link is None:
                forks.pop()
                continue
            words = enclosed_words(link.source.lines)
            for _ in range(_STEPS_PER_SENTENCE):
                waiting.remove(link)
                joint = _ARROW if link.directed else _UNDIRECTED
                words += [joint, Word(UNREADABLE)] if link.doubtful else []
                for lines in filter(None, [link.label, link.target.lines]):
                    words += [joint, *enclosed_words(lines)]
                end = link.target
                onward = [other for other in self.links if other.source is end]
                if len(onward) != 1 or onward[0] not in waiting:
                    break
                link = onward[0]
            yield forks[-1] in just_read, punctuated(words, ".")
            just_read = [forks[-1], end]
            forks.append(end)


def find_chart(
    drawing: Drawing, boxes: Sequence[Enclosure], loose: Sequence[Line]
) -> tuple[Chart | None, list[Line]]:
    """The boxes that connectors join, and the loose lines that do not label a connector."""
    if len(boxes) < 2:
        return None, list(loose)
    unit = drawing.line_height
    labels = [line for line in loose if len(line.words) <= _LONGEST_LABEL]
    connectors = Connectors(drawing, boxes, [line.box for line in labels])
    links = {number: _links(ends, unit) for number, ends in connectors.ends.items()}
    attached = [line for line in labels if _attach_label(line, links, connectors, unit)]
    others = [line for line in loose if line not in attached]
    distinct = {(k.source, k.target, *k.label): k for found in links.values() for k in found}
    joined = list(distinct.values())
    for link in joined:
        siblings = [other for other in joined if other.source is link.source]
        asks = any("?" in line.text for line in link.source.lines)
        answered = any(other.label for other in siblings) or any(map(_is_answer, others))
        link.doubtful = asks and answered and not (link.label or _is_answer(link.target.lines[0]))
    steps = [box for box in boxes if any(box in (link.source, link.target) for link in joined)]
    return (Chart(steps, joined) if joined else None), others


def _is_answer(line: Line) -> bool:
    return line.text.lower() in ("yes", "no", "是", "否")


def _links(ends: list[End], unit: float) -> list[Link]:
    """Without an arrowhead, a connector is read downwards, but claims no direction."""
    if all(_at_corner(end, unit) for end in ends):
        return []  # the rules of a table
    heads = [end for end in ends if end.arrowhead]
    targets = [end for end in ends if end.arrowhead or end.point.y < end.box.top + 0.2 * unit]
    if len(ends) == 2 and len(heads) == 1:
        targets = heads
    sources = [end for end in ends if end not in targets]
    directed = bool(heads)
    if len(ends) == 2 and len(targets) != 1:
        first, second = (end for row in rows_of(ends) for end in row)
        sources, targets, directed = [first], [second], False
    elif len(sources) > 1:
        # A box met at its side may as well be a side branch, unless it is a decision's diamond.
        sources = [e for e in sources if e.point.y > e.box.bottom or not e.step.rectangular]
    if len(sources) > 1 and len(targets) > 1:
        return []  # lines cross, and which leads where cannot be told
    pairs = {(a.step, b.step): a.box.gap(b.box) for a in sources for b in targets}
    return [Link(*pair, directed) for pair, gap in pairs.items() if gap > 0.4 * unit]


def _at_corner(end: End, unit: float) -> bool:
    box, point = end.box, end.point
    inset = max(box.width / 2 - abs(point.x - box.x), box.height / 2 - abs(point.y - box.y))
    return end.step.rectangular and inset < 0.2 * unit


def _attach_label(
    line: Line, links: dict[int, list[Link]], connectors: Connectors, unit: float
) -> bool:
    """Gives a "Yes" or "No" to the link beside it, if only one can be meant."""
    for reach in (0.3, 0.7, 1.2):
        if beside := [links[number] for number in connectors.within(line.box.grown(reach * unit))]:
            break
    if len(beside) != 1 or not beside[0]:
        return False
    fans_out = len({link.source for link in beside[0]}) == 1

    def distance(link: Link) -> float:
        return max(0.0, line.box.gap((link.target if fans_out else link.source).box))

    nearest, *others = sorted(beside[0], key=distance)
    if others and distance(nearest) > 0.6 * distance(others[0]):
        return False
    nearest.label.append(line)
    return True
