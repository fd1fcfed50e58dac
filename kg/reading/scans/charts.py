"""Reads a flowchart so that each step keeps the condition that leads to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations

import numpy as np

from guidegraph.kg.reading.boxes import Box, around
from guidegraph.kg.reading.content import UNREADABLE
from guidegraph.kg.reading.ocr import Pixels
from guidegraph.kg.reading.scans.connectors import Connectors, End
from guidegraph.kg.reading.scans.drawing import Drawing, Enclosure
from guidegraph.kg.reading.scans.lines import Line
from guidegraph.kg.reading.scans.order import rows_of

Branch = list[tuple[str, list[Line]]]  # its steps and labels, each with the sign that leads to it

# In words.
_LONGEST_LABEL = 8
_LONGEST_LEAD_UP = 25
_LONGEST_BRANCH = 150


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

    def branches(self) -> Iterator[Branch]:
        """Depth first, each from its conditions to its action: "Is it stable? → No → Refer"."""
        paths = list(self._paths())
        return (_branch(p) for p in paths if not any(set(p) < set(other) for other in paths))

    def _paths(self) -> Iterator[list[Link]]:
        waiting = sorted(self.links, key=lambda link: link.target.box.x)
        from_top = [step for row in rows_of(self.steps) for step in row]
        forks = sorted(from_top, key=lambda step: bool(self._into(step)))[::-1]
        while forks:
            link = next((link for link in waiting if link.source is forks[-1]), None)
            if link is None:
                forks.pop()
                continue
            path = [link]
            waiting.remove(link)
            while len(onward := self._out_of(path[-1].target)) == 1 and onward[0] in waiting:
                if not onward[0].directed and _is_step(path[-1].target):
                    break
                if (
                    _is_step(path[-1].target)
                    and _words(*(k.target for k in path)) > _LONGEST_BRANCH
                ):
                    break
                path += onward
                waiting.remove(onward[0])
            yield [*self._leading_to(link.source, path), *path]
            forks.append(path[-1].target)

    def _leading_to(self, step: Enclosure, path: list[Link]) -> list[Link]:
        """The conditions under which a step is reached, as far back as there is only one way."""
        links: list[Link] = []
        while len(into := self._into(step)) == 1 and into[0] not in (*links, *path):
            earlier = _words(into[0].source, *(link.source for link in links))
            if earlier > _LONGEST_LEAD_UP and (_is_step(step) or not links):
                break
            if not into[0].directed and _is_step(step):
                break
            links.insert(0, into[0])
            step = into[0].source
        return links

    def _into(self, step: Enclosure) -> list[Link]:
        return [link for link in self.links if link.target is step]

    def _out_of(self, step: Enclosure) -> list[Link]:
        return [link for link in self.links if link.source is step]


def _words(*steps: Enclosure) -> int:
    return sum(len(line.words) for step in steps for line in step.lines)


def _is_step(step: Enclosure) -> bool:
    """And not a mere answer, such as "Yes", which means nothing without its question."""
    return _words(step) > 2


def _branch(path: list[Link]) -> Branch:
    branch = [("", path[0].source.lines)]
    for link in path:
        joint = "→" if link.directed else "—"
        unread = f"{joint} {UNREADABLE} " if link.doubtful else ""
        branch += [(unread + joint, lines) for lines in (link.label, link.target.lines) if lines]
    return branch


def find_chart(
    drawing: Drawing, boxes: Sequence[Enclosure], stacks: Sequence[list[Line]]
) -> tuple[Chart | None, list[Line]]:
    """The steps that connectors join, and the lines that are no part of them.

    `stacks` holds the lines that stand in no box, with those under each other together.
    """
    everything = [line for lines in (*stacks, *(box.lines for box in boxes)) for line in lines]
    if len(boxes) < 2:
        return None, everything
    unit = drawing.line_height
    unboxed = [step for stack in stacks if (step := _on_a_connector(stack, drawing))]
    loose = [stack for stack in stacks if all(step.lines is not stack for step in unboxed)]
    boxes = [*_with_titles_joined(boxes, unit), *unboxed]
    labels = [stack for stack in loose if sum(len(line.words) for line in stack) <= _LONGEST_LABEL]
    connectors = Connectors(drawing, boxes, [around(o.box for o in label) for label in labels])
    links = {number: _links(ends, unit) for number, ends in connectors.ends.items()}
    attached = [
        o for label in labels if _attach_label(label, links, connectors, unit) for o in label
    ]
    others = [line for stack in loose for line in stack if line not in attached]
    distinct = {(k.source, k.target, *k.label): k for found in links.values() for k in found}
    joined = _without_strays(list(distinct.values()), unit)
    joined += _short_links(boxes, joined, drawing)
    _settle_directions(joined)
    answers = {k.target for k in joined if _asks(k.source) and _is_answer(k.target.lines[0])}
    joined = [link for link in joined if link.target not in answers or _asks(link.source)]
    for link in joined:
        siblings = [other for other in joined if other.source is link.source]
        answered = any(other.label for other in siblings) or any(map(_is_answer, others))
        link.doubtful = (
            _asks(link.source) and answered and not (link.label or _is_answer(link.target.lines[0]))
        )
    steps = [box for box in boxes if any(box in (link.source, link.target) for link in joined)]
    taken = {*attached, *(line for step in steps for line in step.lines)}
    return (Chart(steps, joined) if joined else None), [o for o in everything if o not in taken]


def _on_a_connector(stack: list[Line], drawing: Drawing) -> Enclosure | None:
    """Words with no box are a step if a stroke comes down to them and another goes on below."""
    box, unit = around(line.box for line in stack), drawing.line_height
    above = drawing.edges[replace(box, top=box.top - 1.6 * unit, bottom=box.top).slices][::-1]
    below = drawing.edges[replace(box, top=box.bottom, bottom=box.bottom + 1.6 * unit).slices]
    gaps = [_gap_to_stroke(strip, unit) for strip in (above, below)]
    if gaps[0] is None or gaps[1] is None:
        return None
    up, down = (max(gap - 0.3 * unit, 0) for gap in (gaps[0], gaps[1]))
    return Enclosure.undrawn(replace(box, top=box.top - up, bottom=box.bottom + down), stack)


def _gap_to_stroke(strip: Pixels, unit: float) -> int | None:
    """How many rows lie before a narrow upright stroke, if that is the first ink."""
    widths = strip.sum(axis=1)
    first, length = int(np.argmax(widths > 0)) if widths.any() else len(widths), round(0.4 * unit)
    start = widths[first : first + length]
    return first if len(start) == length and start.min() > 0 and start.max() < 1.3 * unit else None


def _short_links(boxes: Sequence[Enclosure], known: list[Link], drawing: Drawing) -> Iterator[Link]:
    """Between boxes that nearly touch, a connector is too short to trace, but shows in the gap."""
    unit, pairs = drawing.line_height, [{link.source, link.target} for link in known]
    for upper, lower in permutations(boxes, 2):
        a, b = upper.box, lower.box
        if not (0.3 * unit < b.top - a.bottom < 1.6 * unit) or {upper, lower} in pairs:
            continue
        left, right = max(a.left, b.left) + 0.3 * unit, min(a.right, b.right) - 0.3 * unit
        gap = drawing.edges[Box(left, a.bottom, max(left, right), b.top).slices]
        if gap.shape[1] > unit and 0 < gap.sum(axis=1).min() < min(1.3 * unit, 0.7 * gap.shape[1]):
            yield Link(upper, lower, directed=False)


def _without_strays(links: list[Link], unit: float) -> list[Link]:
    """In a tight grid, the strokes of neighbours run together and seem to join them crosswise."""
    upright = [link for link in links if link.source.box.shared_width(link.target.box) > unit]
    sources, targets = {k.source for k in upright}, {k.target for k in upright}
    return [
        link
        for link in links
        if link in upright
        or not (link.source in sources and link.target in targets)
        or link.source.box.gap(link.target.box) > 2.5 * unit
    ]


def _settle_directions(links: list[Link]) -> None:
    """With no arrowhead, a line leads from a question to its answer, or else straight down."""
    has_arrows = any(link.directed for link in links)
    for link in [link for link in links if not link.directed]:
        answers = [s for s in (link.source, link.target) if _is_answer(s.lines[0])]
        met = [k for k in links if k is not link and {k.source, k.target} & set(answers)]
        if len(answers) == 1 and len(met) < 2:
            (answer,), beyond = answers, {s for k in met for s in (k.source, k.target)}
            other = link.target if answer is link.source else link.source
            is_answered = any(k.directed and k.source is answer for k in met)
            asked_beyond = not is_answered and any(map(_asks, beyond - {answer}))
            if is_answered or _asks(other) != asked_beyond:
                link.source, link.target = (answer, other) if asked_beyond else (other, answer)
                link.directed = True
                continue
        above, below = link.source.box, link.target.box
        link.directed = has_arrows and above.bottom < below.top and not _is_crowded(link, links)


def _is_crowded(link: Link, links: list[Link]) -> bool:
    """A slanting line may as well lead back up, unless it is the only way into its target."""
    is_straight = link.source.box.shared_width(link.target.box) > 0
    return not is_straight and sum(other.target is link.target for other in links) > 1


def _asks(step: Enclosure) -> bool:
    return any("?" in line.text for line in step.lines)


def _with_titles_joined(boxes: Sequence[Enclosure], unit: float) -> list[Enclosure]:
    """A box that stands directly on another of its width is that one's title."""
    joined: list[Enclosure] = []
    for box in sorted(boxes, key=lambda box: box.box.top):
        for index, above in enumerate(joined):
            sides = abs(above.box.left - box.box.left) + abs(above.box.right - box.box.right)
            if sides < unit and abs(box.box.top - above.box.bottom) < 0.5 * unit:
                joined[index] = above.joined_to(box)
                break
        else:
            joined.append(box)
    return joined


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
    label: list[Line], links: dict[int, list[Link]], connectors: Connectors, unit: float
) -> bool:
    """Gives a "Yes" or "No" to the link beside it, if only one can be meant."""
    box = around(line.box for line in label)
    for reach in (0.3, 0.7, 1.2):
        if beside := [links[number] for number in connectors.within(box.grown(reach * unit))]:
            break
    if len(beside) != 1 or not beside[0]:
        return False
    fans_out = len({link.source for link in beside[0]}) == 1

    def distance(link: Link) -> float:
        return max(0.0, box.gap((link.target if fans_out else link.source).box))

    nearest, *others = sorted(beside[0], key=distance)
    if others and distance(nearest) > 0.6 * distance(others[0]):
        return False
    nearest.label += label
    return True
