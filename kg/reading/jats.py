"""JATS and BITS XML, as PubMed Central and its Bookshelf publish them, read as HTML."""

import re
from html.entities import html5

from lxml import etree
from lxml.etree import _Element as Element

from guidegraph.kg.errors import ReadError, first_line
from guidegraph.kg.reading.archives import parse_xml
from guidegraph.kg.reading.content import Block, Content
from guidegraph.kg.reading.html import read_html
from guidegraph.kg.reading.markup import FURNITURE, NOTE, inline_text, markup_blocks

_ROOTS = ("article", "book", "book-part", "book-part-wrapper")
_SECTIONS = {"sec", "app", "abstract", "trans-abstract", "ack", "book-part", "glossary", "ref-list"}
_DIVISIONS = {
    *("body", "back", "boxed-text", "def-list", "disp-formula", "disp-quote", "fig", "fn", "ref"),
    *("fn-group", "statement", "table-wrap", "table-wrap-foot", "caption", "def-item", "notes"),
}
_RENAMED = {
    "underline": "u",
    "break": "br",
    "list-item": "li",
    "preformat": "pre",
    "term": "dt",
    "def": "dd",
}
_LIST_STYLES = {
    "order": "1",
    "alpha-lower": "a",
    "alpha-upper": "A",
    "roman-lower": "i",
    "roman-upper": "I",
}
_UNREAD = ("journal-meta", "object-id", "tex-math", "annotation", "strike", "sub-article")
_KEPT_META = ("abstract", "trans-abstract", "title-group", "permissions")


def read_jats(text: str) -> Content:
    if re.search(r"<html[\s>]", text[:2000], re.IGNORECASE):
        return read_html(text)
    root = _parse(text)
    content = Content(
        [],
        title=_first(
            root,
            "front//title-group/article-title",
            "book-part/book-part-meta/title-group/title",
            "book-part-meta/title-group/title",
            ".//book-title",
        ),
        publisher=_first(root, "front//journal-title", "*//publisher/publisher-name"),
    )
    year = _first(root, ".//pub-date/year", ".//copyright-year")
    content.year = int(year) if re.fullmatch("[0-9]{4}", year) else None
    _keep_readable(root)
    _attach_footnotes(root)
    for wrap in list(root.iter("table-wrap")):
        _fold_into_table(wrap)
    _rename(root)
    content.blocks = markup_blocks(root)
    if content.title and not content.blocks:
        content.blocks = [Block("paragraph", content.title)]
    return content


def _parse(text: str) -> Element:
    try:
        root = parse_xml(re.sub(r"^\s*<\?xml[^>]*>", "", _named_characters(text)).encode())
    except etree.XMLSyntaxError as error:
        raise ReadError(f"The XML is damaged ({first_line(error)}). Download it again.") from error
    if (entity := next(root.iter(etree.Entity), None)) is not None:
        raise ReadError(
            f"The XML uses the entity {entity.text} on line {entity.sourceline}, and entities "
            "are not expanded. Write its text in its place."
        )
    etree.strip_tags(root, etree.Comment, etree.ProcessingInstruction)
    for element in root.iter("*"):
        element.tag = element.tag.rpartition("}")[2]
    works = [e for e in root.iter(*_ROOTS) if next(e.iterancestors(*_ROOTS), None) is None]
    if len(works) != 1 or not works[0].xpath("front|body|book-body|book-part"):
        raise ReadError(
            "The XML is not one JATS article or book. Save each document as JATS, HTML or PDF."
        )
    return works[0]


def _named_characters(text: str) -> str:
    """Names such as &ge; are defined in the DTD, which is never fetched."""

    def numbered(name: re.Match[str]) -> str:
        return "".join(f"&#{ord(c)};" for c in html5.get(name[1], "")) or name[0]

    return re.sub(r"&(\w+;)", numbered, text)


def _first(root: Element, *paths: str) -> str:
    found = (element for path in paths for element in root.iterfind(path))
    return next((text for element in found if (text := inline_text(element))), "")


def _keep_readable(root: Element) -> None:
    etree.strip_elements(root, *_UNREAD, with_tail=False)
    for meta in list(root.iter("article-meta", "book-meta", "book-part-meta", "collection-meta")):
        for child in list(meta):
            if child.tag not in _KEPT_META or child.find("article-title") is not None:
                meta.remove(child)
    for citation in root.xpath(".//xref[@ref-type='bibr']"):
        # "Smith et al." may be the subject of its sentence; a number never is.
        if not re.search(r"[^\W\d]", citation.xpath("string()")):
            citation.clear(keep_tail=True)
            following = citation.getnext()
            is_run = following is not None and following.get("ref-type") == "bibr"
            if is_run and re.fullmatch(r"[\s,;–−-]*", citation.tail or ""):
                citation.tail = ""


def _attach_footnotes(root: Element) -> None:
    notes = {note.get("id"): note for note in root.iter("fn")}
    for mark in root.xpath(".//xref[@ref-type='fn' or @ref-type='table-fn']"):
        note = notes.get(mark.get("rid"))
        if mark.get("ref-type") == "fn" and note is not None:
            mark.clear(keep_tail=True)
            mark.set(NOTE, " ".join(inline_text(part) for part in note.iter("p")))
        elif not mark.xpath("sup|parent::sup"):
            mark.tag = "sup"
    for note in root.xpath(".//p/fn"):
        text = " ".join(inline_text(part) for part in note.iter("p"))
        note.clear(keep_tail=True)
        note.tag = "span"
        note.set(NOTE, text)


def _fold_into_table(wrap: Element) -> None:
    """Gives the table the caption and footnotes that JATS sets beside it."""
    table = wrap.find(".//table")
    if table is None:
        return
    parts = wrap.xpath("label|caption/*")
    etree.SubElement(table, "caption").text = " ".join(inline_text(part) for part in parts)
    foot = etree.SubElement(table, "tfoot")
    for note in wrap.xpath("table-wrap-foot//fn|table-wrap-foot/p"):
        for label in note.iterchildren("label"):
            label.tag = "span" if label.find("sup") is not None else "sup"
        text = " ".join(filter(None, map(inline_text, [note] if note.tag == "p" else note)))
        etree.SubElement(etree.SubElement(foot, "tr"), "td").text = text
    for part in wrap.xpath("label|caption|table-wrap-foot"):
        wrap.remove(part)


def _rename(root: Element) -> None:
    for label in list(root.iter("label")):
        _join_label(label)
    for title in root.iter("title"):
        depth = sum(section.tag in _SECTIONS for section in title.iterancestors())
        heads_section = title.getparent().tag in (*_SECTIONS, "title-group")
        title.tag = f"h{min(max(depth, 1), 9)}" if heads_section else "p"
    for element in list(root.iter("*")):
        tag = element.tag
        if tag in ("ref-list", "ack", "permissions"):
            element.set(FURNITURE, "")
        if tag == "abstract" and element.find("h1") is None:
            element.insert(0, etree.Element("h1"))
            element[0].text = "Abstract"
        if tag == "body" and len(element) and element[0].tag != "sec":
            element.insert(0, etree.Element("h1"))
            element[0].text = "Main text"
        if tag in ("element-citation", "name", "permissions"):
            for part in element:
                part.tail = part.tail or " "
        if tag == "list":
            style = _LIST_STYLES.get(element.get("list-type"))
            element.tag = "ol" if style and element.find("list-item/label") is None else "ul"
            element.set("type", style or "")
        elif tag in (*_SECTIONS, *_DIVISIONS, "permissions") and element.getparent().tag != "table":
            element.tag = "div"
        else:
            element.tag = _RENAMED.get(tag, tag)


def _join_label(label: Element) -> None:
    """A label such as "2.1" or "Figure 3" opens the text that follows it."""
    following = label.xpath("following-sibling::*[1]/descendant-or-self::*[self::title or self::p]")
    if following:
        following[0].text = f"{inline_text(label)} {following[0].text or ''}"
        label.clear(keep_tail=True)
    label.tail = " " + (label.tail or "")
