"""Walks a tree of HTML elements into blocks. Markdown, JATS and DOCX are read through it too."""

import re
from dataclasses import replace

from lxml.etree import _Element as Element

from guidegraph.kg.reading.cells import GridCell, join_lines, spread
from guidegraph.kg.reading.content import Block, BlockKind, one_line
from guidegraph.kg.reading.grid import grid_blocks
from guidegraph.kg.reading.mathematics import formula, fraction
from guidegraph.kg.reading.plain import could_be_heading, plain_blocks
from guidegraph.kg.reading.scripts import lowered, raised, underlined

# Attributes by which a reader tells the walker what HTML cannot say.
FURNITURE = "data-furniture"
NOTE = "data-note"  # a footnote to the text at this place
LEVEL = "data-list-level"  # of an item that stands in no list
CAPTION = "data-caption"  # of everything in the element

_HEADINGS = {f"h{level}": level for level in range(1, 10)}
_LISTS = {"ul", "ol", "menu"}
BLOCKS = {
    *_HEADINGS,
    *_LISTS,
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details"),
    *("div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr"),
    *("legend", "li", "main", "nav", "p", "pre", "section", "summary", "table", "td", "th", "tr"),
}
_TYPED_BULLET = re.compile(r"[•◦▪●○■]|[-–·] ")
_TABLE_TITLE = re.compile(r"(?:table|box|exhibit|tableau|tabla|tabelle|表)\s*[A-Z]?[\dIVX]", re.I)
_TABLE_NOTE = re.compile(r"[*†‡§¶ᵃᵇᶜᵈᵉᶠᵍʰ⁰¹²³⁴⁵⁶⁷⁸⁹]|notes?\s*:", re.I)
_REFERENCES = re.compile(
    r"[\d.\s]*(?:references?(?: list)?|bibliography|(?:works|literature) cited|参考文献"
    r"|(?:table of )?contents|目录):?",
    re.IGNORECASE,
)
_CITATION = re.compile(r"(?:19|20)\d\d[a-z]?\s*[;:.)]|\bet al\b|\bdoi\b|https?://", re.IGNORECASE)
_ADVICE = re.compile(r"\b(?:should|must|do not|off-label|not licensed|did not have)\b", re.I)
_LONGEST_HEADER = 60
_ROMAN = [(100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv")]


def markup_blocks(root: Element) -> list[Block]:
    walker = _Walker()
    walker.visit(root)
    walker.flush()
    _mark_references(walker.blocks)
    return walker.blocks


def inline_text(element: Element) -> str:
    """All that a cell or a caption holds, on one line."""
    walker = _Walker(in_table=True)
    (walker.visit if element.tag == "sup" else walker.children)(element)
    walker.flush()
    return join_lines(b.text + "".join(f" ({note})" for note in b.notes) for b in walker.blocks)


def is_citation(note: str) -> bool:
    """Whether a footnote only names a source, and so qualifies nothing."""
    return bool(_CITATION.search(note)) and not _ADVICE.search(note)


def ordinal(number: int, style: str) -> str:
    """A list item's number in one of HTML's styles: 1, a, A, i or I."""
    if style not in ("a", "A", "i", "I") or not 0 < number < 400:
        return str(number)
    if style in "aA":
        text = chr(ord("a") + (number - 1) % 26) * (1 + (number - 1) // 26)
    else:
        text = ""
        for value, numeral in [*_ROMAN, (1, "i")]:
            count, number = divmod(number, value)
            text += numeral * count
    return text.upper() if style.isupper() else text


class _Walker:
    def __init__(self, in_table: bool = False) -> None:
        self.blocks: list[Block] = []
        self._in_table = in_table
        self._text = ""
        self._notes: list[str] = []
        self._kind: BlockKind = "paragraph"
        self._level = 0
        self._label = ""  # the number of a list item that has no text yet
        self._consumed: set[Element] = set()

    def flush(self) -> None:
        lines = [line for line in map(one_line, self._text.split("\f")) if line]
        self._text = ""
        if self._kind == "paragraph" and any(_TYPED_BULLET.match(line) for line in lines):
            self.blocks += [replace(b, notes=self._notes) for b in _plain("\n".join(lines))]
            self._notes = []
        elif text := (" ".join(lines) if self._kind == "heading" else join_lines(lines)):
            text = re.sub(r"\s*(?:\[[\s,;–−-]*\]|\([\s,;–]*\))(?=[\s.,;:]|$)", "", text)
            text = re.sub(r"(?<=\w) (?=[.,;](?: |$))", "", text)
            text = f"{self._label} {text}".strip()
            self.blocks.append(Block(self._kind, text, level=self._level, notes=self._notes))
            if self._kind == "heading":  # a heading is in no passage, so its notes stand under it
                self.blocks += [Block("paragraph", note) for note in self._notes]
            self._label, self._notes = "", []

    def visit(self, element: Element) -> None:
        tag = element.tag
        if not isinstance(tag, str) or element in self._consumed:
            return
        if note := element.get(NOTE):
            self._notes.append(note)
        if tag == "br":
            self._line_break()
        elif tag in ("math", "mml:math", "m:math"):
            self._text += formula(element)
        elif tag == "sup" and (below := _denominator(element)) is not None:
            self._text += fraction(_all_text(element), _all_text(below)).rstrip()
            self._consumed.add(below)
            element.tail = ""
        elif tag in ("u", "ins") and not len(element):
            self._text += underlined(element.text or "")
        elif tag == "sup":
            self._text += raised(self._text, _all_text(element), self._in_table)
        elif tag == "sub":
            self._text += lowered(self._text, _all_text(element))
        elif tag == "img":
            # Older pages set signs such as ≥ as small pictures.
            self._text += alt if len(alt := element.get("alt", "")) <= 2 else " "
        elif tag in BLOCKS:
            self._block(element, tag)
        else:
            self.children(element)

    def children(self, element: Element) -> None:
        self._text += element.text or ""
        for child in element:
            self.visit(child)
            self._text += child.tail or ""

    def _line_break(self) -> None:
        """One break keeps the paragraph going; two end it."""
        if self._in_table or re.search(r"\f\s*$", self._text[-200:]):
            self.flush()
        else:
            self._text += "\f"

    def _block(self, element: Element, tag: str) -> None:
        self.flush()
        outer, first = (self._kind, self._level), len(self.blocks)
        if tag in _HEADINGS:
            self._kind, self._level = "heading", _HEADINGS[tag]
        elif tag in ("li", "dd"):
            level = self._level + 1 if self._kind == "list_item" else 1
            self._kind, self._level = "list_item", _integer(element.get(LEVEL), level)
        if tag == "table" and _holds_data(element):
            self._table(element)
        elif tag == "ol":
            self._numbered(element)
        elif tag in _LISTS and self._kind != "list_item" and self._follows_item(element):
            self._kind, self._level = "list_item", self.blocks[-1].level
            self.children(element)
        elif tag == "pre":
            self.blocks += _plain(_all_text(element))
        else:
            self.children(element)
        self.flush()
        self._kind, self._level = outer
        added = self.blocks[first:]
        if tag == "li":
            _join_item(self.blocks, first)
        elif tag == "p" and len(added) == 1 and _is_bold_heading(element, added[0]):
            added[0].kind, added[0].level = "heading", 10
        if element.get(FURNITURE) is not None:
            for block in added:
                block.kind = "furniture"
        if caption := element.get(CAPTION):
            for block in added:
                block.caption = " – ".join(filter(None, (caption, block.caption)))

    def _follows_item(self, element: Element) -> bool:
        """A list set directly in a list, not in its item, is still shown nested."""
        parent = element.getparent()
        return parent is not None and parent.tag in _LISTS and bool(self.blocks)

    def _numbered(self, element: Element) -> None:
        number = _integer(element.get("start"), 1)
        for child in element:
            if child.tag == "li":
                number = _integer(child.get("value"), number)
                self._label = ordinal(number, element.get("type", "1")) + "."
                number += 1
            self.visit(child)
            self._label = ""
            self._text += child.tail or ""

    def _table(self, table: Element) -> None:
        caption = " ".join(inline_text(part) for part in table.iterchildren("caption"))
        last = self.blocks[-1] if self.blocks else None
        if not caption and last and last.kind != "table_row" and _TABLE_TITLE.match(last.text):
            caption = self.blocks.pop().text
        feet = [inline_text(row) for row in table.findall("tfoot/tr") if len(row) == 1]
        for sibling in table.itersiblings("*"):
            if sibling.tag not in ("p", "small", "div") or sibling.find(".//table") is not None:
                break
            if not _TABLE_NOTE.match(note := inline_text(sibling)):
                break
            feet.append(note)
            self._consumed.add(sibling)
        rows = [row for row in _rows(table) if row.getparent().tag != "tfoot" or len(row) > 1]
        rows.sort(key=lambda row: {"thead": 0, "tfoot": 2}.get(row.getparent().tag, 1))
        grid = spread([[_cell(cell) for cell in _cells(row)] for row in rows])
        blocks = grid_blocks(grid, caption, feet)
        if caption and not blocks:
            blocks = [Block("paragraph", caption)]
        self.blocks += map(_within_a_cell, blocks) if self._in_table else blocks


def _denominator(numerator: Element) -> Element | None:
    """Of a fraction that is typed as a superscript, a slash and a subscript."""
    following, between = numerator.getnext(), (numerator.tail or "").strip()
    if following is not None and following.tag not in ("sub", "sup") and not between:
        following, between = following.getnext(), _all_text(following).strip()
        if between in ("/", "⁄") and following is not None and following.tag == "sub":
            numerator.getnext().clear()
    is_fraction = between in ("/", "⁄") and following is not None and following.tag == "sub"
    return following if is_fraction else None


def _rows(table: Element) -> list[Element]:
    return [row for row in table.iter("tr") if next(row.iterancestors("table")) is table]


def _cells(row: Element) -> list[Element]:
    return [cell for cell in row.iter("td", "th") if next(cell.iterancestors("tr")) is row]


def _within_a_cell(row: Block) -> Block:
    """A nested table's row must not read as cells of the outer one."""
    return Block("paragraph", row.text.replace(" | ", ", "), notes=row.notes)


def _cell(cell: Element) -> GridCell:
    text = inline_text(cell)
    is_header = cell.tag == "th" or cell.getparent().getparent().tag == "thead" or _is_bold(cell)
    rows = _integer(cell.get("rowspan"), 1) or 65534  # zero means to the end
    columns = min(_integer(cell.get("colspan"), 1) or 1, 1000)
    return GridCell(text, is_header, rows, columns)


def _holds_data(table: Element) -> bool:
    """Whether a table is one, and not a way to lay out a page or draw a box."""
    if table.get("role") == "presentation":
        return False
    rows = [_cells(row) for row in _rows(table)]
    cells = [cell for row in rows for cell in row]
    if table.xpath("thead|caption") or any(cell.tag == "th" for cell in cells):
        return True
    if len(cells) <= len(rows) or len(rows) < 2 or table.xpath(".//h1|.//h2"):
        return False
    names_columns = len(rows[0]) > 1 and all(
        len(cell.xpath("normalize-space()")) < _LONGEST_HEADER and not cell.xpath(".//table|.//a")
        for cell in rows[0]
    )
    return names_columns or table.find(".//table") is None


def _plain(text: str) -> list[Block]:
    blocks = plain_blocks(text)
    return [Block("paragraph", b.text) if b.kind == "heading" else b for b in blocks]


def _join_item(blocks: list[Block], first: int) -> None:
    """The paragraphs that open a list item are one item."""
    while len(blocks) > first + 1 and all(
        (b.kind, b.level) == ("list_item", blocks[first].level) for b in blocks[first : first + 2]
    ):
        more = blocks.pop(first + 1)
        blocks[first].text += " " + more.text
        blocks[first].notes += more.notes


def _is_bold_heading(element: Element, block: Block) -> bool:
    return block.kind == "paragraph" and could_be_heading(block.text) and _is_bold(element)


def _is_bold(element: Element) -> bool:
    return not element.xpath(".//text()[normalize-space()][not(ancestor::b|ancestor::strong)]")


def _mark_references(blocks: list[Block]) -> None:
    """Whatever stands under a heading such as "References" is furniture, up to the next one."""
    inside = False
    for block in blocks:
        if block.kind == "heading":
            inside = bool(_REFERENCES.fullmatch(block.text))
        # A sentence with no year in it is neither a reference nor an entry of the contents.
        is_prose = block.text.endswith(".") and not re.search(r"(19|20)\d\d|http", block.text)
        if inside and block.kind != "table_row" and not is_prose:
            block.kind = "furniture"


def _all_text(element: Element) -> str:
    return str(element.xpath("string()"))


def _integer(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"\s*[0-9]{1,6}\s*", text) else default
