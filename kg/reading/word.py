"""DOCX, read as it would print with every tracked change accepted, by way of HTML."""

import io
import re
from collections.abc import Iterator

import docx
from docx.opc.part import Part
from lxml import etree
from lxml.etree import SubElement
from lxml.etree import _Element as Element

from guidegraph.kg.reading.archives import damaged, open_office_file, parse_xml
from guidegraph.kg.reading.content import Block, Content
from guidegraph.kg.reading.decoding import one_line
from guidegraph.kg.reading.markup import FURNITURE, LEVEL, NOTE, is_citation, markup_blocks
from guidegraph.kg.reading.symbol_fonts import from_symbol_font
from guidegraph.kg.reading.word_numbering import Numbering, W, value

_MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_CHARACTERS = {"tab": " ", "ptab": " ", "noBreakHyphen": "-"}
_OFF = ("0", "false", "off", None)


def read_docx(data: bytes) -> Content:
    open_office_file(data, "DOCX")
    try:
        document = docx.Document(io.BytesIO(data))
        parts: dict[str, list[Element]] = {"document": [_accepted(document.part)]}
        for link in document.part.rels.values():
            kind = link.reltype.rpartition("/")[2]
            if kind in ("styles", "numbering", "footnotes", "endnotes", "header", "footer"):
                parts.setdefault(kind, []).append(_accepted(link.target_part))
        title = one_line(document.core_properties.title or "")
        converter = _Converter(parts)
        page = converter.page()
    except Exception as error:  # python-docx lets through whatever its parsers raise
        raise damaged("DOCX") from error
    blocks = markup_blocks(page)
    blocks += [Block("furniture", citation) for citation in converter.citations]
    return Content(blocks, title=converter.title or title)


def _accepted(part: Part) -> Element:
    root = parse_xml(part.blob)
    for row in root.findall(f".//{W}tr/{W}trPr/{W}del/../.."):
        row.getparent().remove(row)
    changes = ("del", "moveFrom", "pPrChange", "rPrChange", "tcPrChange", "trPrChange")
    for mark in root.findall(f".//{W}pPr/{W}rPr/{W}del/../../.."):
        mark.set("joins-next", "")
    etree.strip_elements(root, *(W + tag for tag in changes), "{*}Fallback", with_tail=False)
    for paragraph in root.xpath(".//*[@joins-next]"):
        following = paragraph.getnext()
        if following is not None and following.tag == W + "p":
            start = int(following.find(W + "pPr") is not None)
            following[start:start] = paragraph[1:]
            paragraph.getparent().remove(paragraph)
    return root


def _within(element: Element, *tags: str) -> Iterator[Element]:
    """The outermost descendants with these tags, through content controls, links and the like."""
    for child in element.iterchildren("*"):
        if child.tag.rpartition("}")[2] in tags:
            yield child
        else:
            yield from _within(child, *tags)


class _Converter:
    def __init__(self, parts: dict[str, list[Element]]) -> None:
        self.title = ""
        self.citations: list[str] = []
        self._parts = parts
        self._numbering = Numbering(parts.get("numbering", [etree.Element("none")])[0])
        self._styles = {s.get(W + "styleId"): s for r in parts.get("styles", []) for s in r}
        self._notes = {
            (kind, note.get(W + "id")): note
            for kind in ("footnote", "endnote")
            for root in parts.get(kind + "s", [])
            for note in root
        }

    def page(self) -> Element:
        page = etree.Element("body")
        self._flow(self._parts["document"][0], page)
        for margin in (*self._parts.get("header", []), *self._parts.get("footer", [])):
            self._flow(margin, SubElement(page, "div", {FURNITURE: ""}))
        return page

    def _flow(self, source: Element, target: Element) -> None:
        for element in _within(source, "p", "tbl"):
            if element.tag == W + "tbl":
                self._table(element, target)
            else:
                self._paragraph(element, target)
                for box in _within(element, "txbxContent"):
                    self._flow(box, SubElement(target, "div"))

    def _lineage(self, element: Element, style_path: str) -> list[Element]:
        """An element and the styles that it inherits from, nearest first."""
        lineage = [element]
        style_id = value(element, style_path)
        while style_id and style_id in self._styles and len(lineage) < 20:
            lineage.append(self._styles[style_id])
            style_id = value(lineage[-1], "basedOn")
        return lineage

    def _paragraph(self, source: Element, target: Element) -> None:
        lineage = self._lineage(source, "pPr/pStyle")
        style = (value(lineage[1], "name") or "").lower() if len(lineage) > 1 else ""
        depth = int(_inherited(lineage, "pPr/numPr/ilvl") or 0)
        label = self._numbering.next_label(_inherited(lineage, "pPr/numPr/numId") or "", depth)
        paragraph = SubElement(target, "p")
        self._runs(source, paragraph, lineage[1:])
        text = one_line(paragraph.xpath("string()"))
        if not text and not paragraph.xpath(f"*[@{NOTE}]"):
            target.remove(paragraph)
            return
        paragraph.text = f"{label} " if label else None
        named = re.fullmatch(r"heading ([1-9])", style)
        outline = int(named[1]) if named else int(_inherited(lineage, "pPr/outlineLvl") or 9) + 1
        if style.startswith(("toc", "table of figures", "bibliography", "endnote bibliography")):
            paragraph.set(FURNITURE, "")
        elif style == "title":
            self.title = self.title or text
            paragraph.tag = "h1"
        elif outline <= 9 and len(text) <= 200:
            paragraph.tag = f"h{outline}"
        elif label is not None and not re.fullmatch(r"\d+(\.\d+)+\.?", label):
            # "List Bullet 2" is a list of its own, at its first level, but is set further in.
            nested = re.fullmatch(r"list \w+ ([2-5])", style)
            paragraph.tag = "li"
            paragraph.set(LEVEL, nested[1] if nested and not depth else str(depth + 1))

    def _runs(self, source: Element, target: Element, styles: list[Element]) -> None:
        for run in _within(source, "r", "sup", "sub", "f"):
            if run.tag in (_MATH + "sup", _MATH + "sub"):
                self._runs(run, SubElement(target, run.tag[-3:]), styles)
            elif run.tag == _MATH + "f":
                for part, opening in zip(_within(run, "num", "den"), ("(", ")/("), strict=False):
                    SubElement(target, "span").text = opening
                    self._runs(part, target, styles)
                SubElement(target, "span").text = ")"
            else:
                self._run(run, target, [*self._lineage(run, "rPr/rStyle"), *styles])

    def _run(self, run: Element, target: Element, lineage: list[Element]) -> None:
        if any(
            _inherited(lineage, f"rPr/{x}") not in _OFF for x in ("vanish", "strike", "dstrike")
        ):
            return
        tag = "span" if _inherited(lineage, "rPr/b") in _OFF else "b"
        shift = _inherited(lineage, "rPr/vertAlign") or ""
        tag = shift[:3] if shift in ("superscript", "subscript") else tag
        fonts = (element.find(f"{W}rPr/{W}rFonts") for element in lineage)
        font = next((f.get(W + "ascii") for f in fonts if f is not None and f.get(W + "ascii")), "")
        for child in run.iterchildren("*"):
            name = child.tag.rpartition("}")[2]
            if name in ("br", "cr"):
                SubElement(target, "br")
            elif name in ("footnoteReference", "endnoteReference"):
                self._note(name.removesuffix("Reference"), child.get(W + "id"), target)
            elif name == "sym":
                symbol = chr(0xF000 | int(child.get(W + "char", "20"), 16) & 0xFF)
                _append(target, tag, from_symbol_font(symbol, child.get(W + "font", "")))
            elif name == "t" or name in _CHARACTERS:
                text = from_symbol_font(_CHARACTERS.get(name) or child.text or "", font)
                if _inherited(lineage, "rPr/u") == "single" and text.strip() in ("<", ">", "+"):
                    text = text.translate(str.maketrans("<>+", "≤≥±"))  # a typist's habit
                _append(target, tag, text)

    def _note(self, kind: str, note_id: str, target: Element) -> None:
        note = self._notes.get((kind, note_id))
        if note is None:
            return
        holder = etree.Element("div")
        self._flow(note, holder)
        text = " ".join(block.text for block in markup_blocks(holder))
        if is_citation(text):
            self.citations.append(text)
        elif text:
            SubElement(target, "a", {NOTE: text})

    def _table(self, source: Element, target: Element) -> None:
        table = SubElement(target, "table")
        above: dict[int, Element] = {}
        for source_row in _within(source, "tr"):
            row = SubElement(table, "tr")
            tag = "td" if value(source_row, "trPr/tblHeader") in _OFF else "th"
            if column := int(value(source_row, "trPr/gridBefore") or 0):
                SubElement(row, tag, colspan=str(column))
            for source_cell in _within(source_row, "tc"):
                width = int(value(source_cell, "tcPr/gridSpan") or 1)
                if value(source_cell, "tcPr/vMerge") in ("", "continue") and column in above:
                    above[column].set("rowspan", str(int(above[column].get("rowspan", 1)) + 1))
                elif value(source_cell, "tcPr/hMerge") in ("", "continue") and len(row):
                    row[-1].set("colspan", str(int(row[-1].get("colspan")) + width))
                else:
                    above[column] = SubElement(row, tag, colspan=str(width))
                    self._flow(source_cell, above[column])
                column += width


def _inherited(lineage: list[Element], path: str) -> str | None:
    return next((found for e in lineage if (found := value(e, path)) is not None), None)


def _append(target: Element, tag: str, text: str) -> None:
    """Word cuts runs anywhere; a raised "12" must not become a raised "1" and "2"."""
    if len(target) and target[-1].tag == tag and not len(target[-1]):
        target[-1].text = (target[-1].text or "") + text
    else:
        SubElement(target, tag).text = text
