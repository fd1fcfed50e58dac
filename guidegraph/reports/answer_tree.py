"""An answer's Markdown as a tree of a few harmless kinds of node, so no HTML reaches a page."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode
from pydantic import BaseModel

from guidegraph.graph.answer import Answer
from guidegraph.graph.render import CLOSEST

Kind = Literal[
    "paragraph", "emergency", "background", "list", "item", "table", "row", "header", "cell",
    "sentence", "mark", "strong", "emphasis", "text",
]  # fmt: skip

_KINDS: dict[str, Kind] = {
    "paragraph": "paragraph",
    "bullet_list": "list",
    "list_item": "item",
    "table": "table",
    "tr": "row",
    "th": "header",
    "td": "cell",
    "strong": "strong",
    "em": "emphasis",
}
_MARK = re.compile(r"\[([0-9]{1,4})\]")


class Node(BaseModel):
    kind: Kind
    text: str = ""
    citation: int | None = None  # the number that a sentence, a row or a mark opens
    children: list["Node"] = []


def answer_tree(answer: Answer) -> list[Node]:
    quotes = {citation.number: " ".join(citation.quote.split()) for citation in answer.citations}
    tokens = _markdown.parse(answer.text, {"numbers": quotes.keys()})
    blocks = list(_nodes(SyntaxTreeNode(tokens)))
    if answer.closest:  # the page lists them itself, as sources that open
        place = [_words(block) for block in blocks].index(CLOSEST)
        del blocks[place : place + 2]
    _link_blocks(blocks, [], quotes)
    if answer.urgent:
        blocks[0].kind = "emergency"
    if background := " ".join(answer.background.split()):
        for block in blocks:
            if _words(block).endswith(background) and not _marks(block):
                block.kind = "background"
    return blocks


def plain_text(blocks: Sequence[Node], bullet: str = "-") -> str:
    """For pasting into notes, where Markdown's stars and backslashes would show."""
    return "\n\n".join("\n".join(_lines(block, 0, bullet)) for block in blocks)


def _read_mark(state: StateInline, silent: bool) -> bool:
    """A document's own "[3]" is escaped, and so never gets here."""
    match = _MARK.match(state.src, state.pos, state.posMax)
    if not match or int(match[1]) not in state.env["numbers"]:
        return False
    if not silent:
        state.push("mark", "", 0).content = match[1]
    state.pos = match.end()
    return True


_markdown = MarkdownIt("zero").enable(["list", "table", "emphasis", "escape", "newline"])
_markdown.inline.ruler.push("mark", _read_mark)


def _nodes(parent: SyntaxTreeNode) -> Iterator[Node]:
    for child in parent.children:
        if child.type in ("inline", "thead", "tbody"):
            yield from _nodes(child)
        elif child.type == "mark":
            yield Node(kind="mark", text=f"[{child.content}]", citation=int(child.content))
        elif child.type == "ordered_list":
            yield _numbered(child)
        elif child.type in _KINDS:
            yield Node(kind=_KINDS[child.type], children=list(_nodes(child)))
        elif text := " " if child.type.endswith("break") else child.content:
            yield Node(kind="text", text=text)


def _numbered(source: SyntaxTreeNode) -> Node:
    """Each item keeps the number that it was written with: a step's number may matter."""
    items = list(_nodes(source))
    for item, written in zip(items, source.children, strict=True):
        first = item.children[0] if item.children else item
        first.children.insert(0, Node(kind="text", text=f"{written.info}{written.markup} "))
    return Node(kind="list", children=items)


def _link_blocks(blocks: Sequence[Node], lead_in: list[int], quotes: Mapping[int, str]) -> None:
    """A list's items and a table's footnotes have no marks: the line before them has."""
    latest = lead_in
    for block in blocks:
        if block.kind == "list":
            for item in block.children:
                _link_blocks(item.children, latest, quotes)
        elif block.kind == "table":
            latest = _link_rows(block.children)
        elif marks := _marks(block):
            latest = marks
            block.children = _sentences(block.children)
        elif latest and (lead_in or _words(block).startswith("Footnote:")):
            # A list that runs over a page break has a citation for each page.
            words = _words(block).strip("… ")
            number = next((n for n in latest if words in quotes[n]), latest[0])
            block.children = [Node(kind="sentence", citation=number, children=block.children)]
        else:
            latest = []


def _link_rows(rows: Sequence[Node]) -> list[int]:
    """A row opens the source that is marked at its end, or at the end of a later row."""
    latest: list[int] = []
    for row in reversed(rows):
        latest = _marks(row.children[-1]) or latest
        row.citation = latest[0] if latest else None
    return _marks(rows[-1].children[-1])


def _sentences(inline: Sequence[Node]) -> list[Node]:
    linked: list[Node] = []
    run: list[Node] = []
    for node in inline:
        if node.kind != "mark":
            run.append(node)
            continue
        while linked and run and (run[0].kind == "emphasis" or not _words(run[0]).strip()):
            linked.append(run.pop(0))  # the label of the sentence before
        if run:
            linked.append(Node(kind="sentence", citation=node.citation, children=run))
        linked.append(node)
        run = []
    return linked + run


def _marks(paragraph: Node) -> list[int]:
    return [node.citation for node in paragraph.children if node.kind == "mark" and node.citation]


def _words(node: Node) -> str:
    return node.text + "".join(map(_words, node.children))


def _lines(block: Node, depth: int, bullet: str) -> Iterator[str]:
    if block.kind == "table":
        rows = ([_words(cell) for cell in row.children] for row in block.children)
        yield from (" | ".join(cells) for cells in rows if any(cells))
        return
    if block.kind != "list":
        yield ("  " * (depth - 1) + f"{bullet} " if depth else "") + _words(block)
        return
    for item in block.children:
        for part in item.children:
            yield from _lines(part, depth + 1, bullet)
