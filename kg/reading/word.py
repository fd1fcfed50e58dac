"""DOCX, read as it would print with every tracked change accepted, by way of HTML."""

import email
import email.policy
import re
from collections.abc import Iterator

import docx
from docx.opc.part import Part
from lxml import etree
from lxml.etree import SubElement
from lxml.etree import _Element as Element

from guidegraph.kg.errors import ReadError
from guidegraph.kg.reading.archives import as_transitional, damaged, open_office_file, parse_xml
from guidegraph.kg.reading.caveats import stamp_caveats
from guidegraph.kg.reading.content import UNREADABLE, Block, Caveat, Content, check_box, one_line
from guidegraph.kg.reading.encoding import decode
from guidegraph.kg.reading.html import html_tree
from guidegraph.kg.reading.markup import FURNITURE, LEVEL, NOTE, is_citation, markup_blocks
from guidegraph.kg.reading.mathematics import formula, fraction
from guidegraph.kg.reading.scripts import underlined
from guidegraph.kg.reading.symbol_fonts import from_symbol_font
from guidegraph.kg.reading.word_numbering import Numbering, W, value

_LINK_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_EQ_FRACTION = re.compile(r"\s*eq\s+\\f\(([^,;]+)[,;](.+)\)\s*", re.IGNORECASE)
_UNREAD_PART = Caveat("An embedded object or diagram could not be read. Save the file as PDF.")
_CHARACTERS = {"tab": " ", "ptab": " ", "noBreakHyphen": "-"}
_LONGEST_SCRIPT = 7
_OFF = ("0", "false", "off", None)


def read_docx(data: bytes) -> Content:
    converter, page = _converted(data)
    blocks = markup_blocks(page)
    blocks += [Block("furniture", citation) for citation in converter.citations]
    return Content(blocks, title=converter.title, caveats=list(dict.fromkeys(converter.caveats)))


def _converted(data: bytes) -> tuple["_Converter", Element]:
    archive = open_office_file(data, "DOCX")
    try:
        document = docx.Document(as_transitional(archive))
        converter = _Converter(document.part)
        page = converter.page()
        stated = document.core_properties.title if "docProps/core.xml" in archive.namelist() else ""
    except ReadError:
        raise
    except Exception as error:  # python-docx lets through whatever its parsers raise
        raise damaged("DOCX") from error
    converter.title = converter.title or one_line(stated or "")
    return converter, page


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
    def __init__(self, document: Part) -> None:
        parts: dict[str, list[Element]] = {"document": [_accepted(document)]}
        for link in document.rels.values():
            kind = link.reltype.rpartition("/")[2]
            if kind in ("styles", "numbering", "footnotes", "endnotes", "header", "footer"):
                parts.setdefault(kind, []).append(_accepted(link.target_part))
        self.title = ""
        self.citations: list[str] = []
        watermarks = [
            m.get("string", "") for h in parts.get("header", []) for m in h.iter("{*}textpath")
        ]
        self.caveats = stamp_caveats({1: watermarks}, 1)
        if next(parts["document"][0].iter("{*}relIds", "{*}OLEObject"), None) is not None:
            self.caveats.append(_UNREAD_PART)
        self._document, self._parts = document, parts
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
        for element in _within(source, "p", "tbl", "altChunk"):
            if element.tag == W + "tbl":
                self._table(element, target)
            elif element.tag == W + "altChunk":
                target.append(
                    self._embedded(self._document.rels[element.get(_LINK_ID)].target_part)
                )
            else:
                self._paragraph(element, target)
                for box in _within(element, "txbxContent"):
                    self._flow(box, SubElement(target, "div"))

    def _embedded(self, part: Part) -> Element:
        """Another document, which Word merges in on opening the file."""
        if part.blob.startswith(b"PK"):
            converter, page = _converted(part.blob)
            self.caveats += converter.caveats
            return page
        holder = etree.Element("pre")
        if part.content_type == "message/rfc822":
            body = email.message_from_bytes(part.blob, policy=email.policy.default).get_body()
            return html_tree(body.get_content()).find("body") if body else holder
        if part.blob.startswith(b"{\\rtf"):
            self.caveats.append(_UNREAD_PART)
            return holder
        text, warning = decode(part.blob)
        self.caveats += [Caveat(warning)] if warning else []
        if "html" in part.content_type:
            return html_tree(text).find("body")
        holder.text = text
        return holder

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
        for run in _within(source, "r", "oMath"):
            if run.tag == W + "r":
                self._run(run, target, [*self._lineage(run, "rPr/rStyle"), *styles])
            else:
                SubElement(target, "span").text = formula(run)

    def _run(self, run: Element, target: Element, lineage: list[Element]) -> None:
        if _is_unseen(lineage):
            return
        tag = _tag_of(lineage)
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
            elif name == "fldChar":
                _append(target, "span", _field_value(child))
            elif name == "instrText" and (parts := _EQ_FRACTION.fullmatch(child.text or "")):
                _append(target, "span", fraction(*parts.groups()))
            elif name == "object":
                _append(target, "span", UNREADABLE)
            elif name == "t" or name in _CHARACTERS:
                text = from_symbol_font(_CHARACTERS.get(name) or child.text or "", font)
                is_underlined = _inherited(lineage, "rPr/u") not in ("none", None)
                _append(target, tag, underlined(text) if is_underlined else text)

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


def _is_unseen(lineage: list[Element]) -> bool:
    """Hidden, struck, or white on the bare page."""
    if any(_inherited(lineage, f"rPr/{x}") not in _OFF for x in ("vanish", "strike", "dstrike")):
        return True
    if (_inherited(lineage, "rPr/color") or "").upper() != "FFFFFF":
        return False
    run = lineage[0]
    holders = [*lineage, *run.iterancestors(W + "p")]
    is_shaded = any(True for holder in holders for _ in holder.iter(W + "shd", W + "highlight"))
    is_boxed = any(True for _ in run.iterancestors(W + "tc", W + "txbxContent"))
    has_backdrop = run.getroottree().find(W + "background") is not None
    return not (
        is_shaded or is_boxed or has_backdrop or run.xpath("../*/*[local-name()='drawing']")
    )


def _tag_of(lineage: list[Element]) -> str:
    shift = _inherited(lineage, "rPr/vertAlign") or ""
    if shift in ("superscript", "subscript"):
        return shift[:3]
    # In half points. Converted files move whole lines by a little, or long runs by more.
    position = (_inherited(lineage, "rPr/position") or "0").removesuffix("pt")
    is_short = len(lineage[0].xpath("string()").strip()) <= _LONGEST_SCRIPT
    if abs(float(position)) >= 3 and is_short:
        return "sup" if float(position) > 0 else "sub"
    return "span" if _inherited(lineage, "rPr/b") in _OFF else "b"


def _field_value(field: Element) -> str:
    """What a drop-down or a check box shows. Other fields store theirs as text."""
    if (box := field.find(f"{W}ffData/{W}checkBox")) is not None:
        state = value(box, "checked")
        return f" {check_box((value(box, 'default') if state is None else state) not in _OFF)} "
    if (choices := field.find(f"{W}ffData/{W}ddList")) is not None:
        entries = [entry.get(W + "val", "") for entry in choices.iter(W + "listEntry")]
        chosen = int(value(choices, "result") or value(choices, "default") or 0)
        return "".join(entries[chosen : chosen + 1])
    return ""


def _inherited(lineage: list[Element], path: str) -> str | None:
    return next((found for e in lineage if (found := value(e, path)) is not None), None)


def _append(target: Element, tag: str, text: str) -> None:
    """Word cuts runs anywhere; a raised "12" must not become a raised "1" and "2"."""
    if len(target) and target[-1].tag == tag and not len(target[-1]):
        target[-1].text = (target[-1].text or "") + text
    else:
        SubElement(target, tag).text = text
