"""HTML and XHTML: a page's own content, without the site around it."""

import re

from lxml.etree import _Element as Element

from guidegraph.kg.reading.content import Content, one_line, year_in
from guidegraph.kg.reading.html_styles import styled_tree
from guidegraph.kg.reading.html_widgets import settle_widgets
from guidegraph.kg.reading.markup import FURNITURE, NOTE, is_citation, markup_blocks

_UNSEEN = {
    *("title", "script", "style", "noscript", "template", "iframe", "object", "svg"),
    *("video", "audio", "canvas", "del", "s", "strike", "dialog"),
    *("annotation", "annotation-xml"),
}
_SITE_ROLES = {"navigation", "navbar", "banner", "contentinfo", "search", "header", "footer"}
_SITE_NAME = re.compile(
    r"(?:^|[\s_-])(?:breadcrumbs?|navbar|skip-?link|toc|site-(?:header|footer)|references|ref-list)"
    r"(?:$|\s)|cookie|gdpr|onetrust|newsletter|advert"
)
_SIDE_NAME = re.compile(r"side-?(?:bar|nav)|related|share|social|menu|promo|complementary")
_ABOUT_COOKIES = re.compile(r"\b(?:uses?|accept|allow|reject)(?: \w+){0,2} cookies\b", re.I)
_SIGN_NAME = re.compile(r"headerlink|footnote-back|mw-editsection")


def read_html(text: str) -> Content:
    root = html_tree(text)
    content = _described(root)
    content.blocks = markup_blocks(root.find("body")) if root.find("body") is not None else []
    return content


def html_tree(text: str) -> Element:
    """The page, with its body made ready for `markup_blocks`."""
    root = styled_tree(text)
    settle_widgets(root)
    _drop_unseen(root)
    _attach_footnotes(root)
    _mark_furniture(root)
    return root


def _described(root: Element) -> Content:
    meta = {
        (tag.get("name") or tag.get("property") or "").lower(): one_line(tag.get("content", ""))
        for tag in root.iter("meta")
    }

    def first(*names: str) -> str:
        return next((meta[name] for name in names if meta.get(name)), "")

    title = first("citation_title", "dc.title", "og:title")
    date = first("citation_publication_date", "citation_date", "dc.date", "article:published_time")
    return Content(
        [],
        title=title or one_line(root.findtext("head/title") or ""),
        publisher=first("citation_publisher", "dc.publisher", "og:site_name"),
        year=year_in(date),
    )


def _drop_unseen(root: Element) -> None:
    for element in root.findall("body//*"):
        is_sign = element.tag in ("a", "span") and _SIGN_NAME.search(element.get("class", ""))
        # A button in a heading is the title of a folded section; folded sections are kept.
        is_control = element.tag == "button" and element.get("aria-expanded") is None
        is_control &= not element.xpath("ancestor::h2|ancestor::h3|ancestor::h4")
        if element.tag in _UNSEEN or is_sign or is_control:
            element.clear(keep_tail=True)


def _attach_footnotes(root: Element) -> None:
    """A footnote goes with the text that points at it, unless it is only a citation."""
    targets = {element.get("id"): element for element in root.xpath("//*[@id]")}
    for link in root.xpath("//a[starts-with(@href, '#')]"):
        mark = link.xpath("string()").strip()
        is_raised = bool(link.xpath("parent::sup|sup"))
        is_mark = is_raised or mark.startswith("[") or "noteref" in str(link.attrib)
        if not is_mark or not re.fullmatch(r"\[?(?:\d{1,3}|[a-z]|[*†‡§¶]+)\]?", mark):
            continue
        target = targets.get(link.get("href")[1:])
        if target is None or target.tag not in ("li", "p", "div", "aside"):
            continue
        note = one_line(" ".join(block.text for block in markup_blocks(target))).strip("↩︎ ")
        if len(note) > 1000:
            continue
        link.clear(keep_tail=True)
        if is_citation(note):
            target.set(FURNITURE, "")
        elif note:
            holder = link.getparent() if link.getparent().tag == "sup" else link
            holder.set(NOTE, f"{holder.get(NOTE, '')} {note}".strip())


def _mark_furniture(root: Element) -> None:
    """Menus and footers never answer, but they may name the publisher and the year."""
    length = len(root.xpath("normalize-space(body)"))
    for element in root.iterfind("body//*"):
        role = element.get("role") or element.get("data-role")
        names = f"{element.get('class', '')} {element.get('id', '')}".lower()
        is_frame = element.tag in ("header", "footer") and not element.xpath(
            "ancestor::article|ancestor::main|ancestor::section|ancestor::blockquote|.//h1"
        )
        is_site = (
            element.tag == "nav" or is_frame or role in _SITE_ROLES or _SITE_NAME.search(names)
        )
        is_aside = element.tag == "aside" or _SIDE_NAME.search(f"{names} {role}")
        if is_site or is_aside:
            own = len(element.xpath("normalize-space()"))
            linked = sum(len(link.xpath("normalize-space()")) for link in element.iter("a"))
            # An unclosed tag or a loose class name can put the whole page inside a "menu".
            is_part = own - linked < 0.6 * length and not element.xpath(".//main|.//article")
            if is_part and (is_site or linked > own / 2):  # an aside may also be a box of advice
                element.set(FURNITURE, "")
        elif element.tag in ("p", "div") and _ABOUT_COOKIES.search(element.text or ""):
            element.set(FURNITURE, "")
