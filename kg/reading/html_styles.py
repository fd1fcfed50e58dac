"""Resolves a page's style sheets into plain elements: the unseen goes, the raised is <sup>."""

import re
from itertools import pairwise

import css_inline
from lxml import etree
from lxml.etree import _Element as Element

from guidegraph.kg.reading.limits import MAX_NESTING, too_deep
from guidegraph.kg.reading.markup import BLOCKS
from guidegraph.kg.reading.symbol_fonts import from_symbol_font, is_symbol_font

Declarations = dict[str, str]

# Linked sheets are never fetched.
_INLINER = css_inline.CSSInliner(
    link_tags="remove", media_type="screen", resolve_css_variables=True, keep_important=False
)
_SELF_CLOSED = re.compile(r"<(title|script|style|iframe|textarea|a|sup|sub)\b([^<>]*)/>", re.I)
_DECLARATION = re.compile(r"([\w-]+)\s*:\s*([^;!]*[^;!\s])")
_ZERO = re.compile(r"0*\.?0+(?:[a-z]+|%)?")
_WHITE = re.compile(r"white|#f{3}|#f{6}|rgb\(255, ?255, ?255\)")
_TAGS_BY_DISPLAY = {"table": "table", "table-row": "tr", "table-cell": "td", "block": "div"}
# Their sheet is linked, and so not at hand, but these names mean the same on every site.
_UNSEEN_CLASS = re.compile(r"\b(?:sr-only|visually-?hidden|screen-reader-text|sortkey)\b")
_FOLDING = re.compile(r"collaps|accordion|tab|panel|expand|toggle|fold|disclos|more|until-found")
_SPACING = ("padding", "margin", "float", "width", "min-width")


def styled_tree(html: str) -> Element:
    """The page as a browser would build and style it."""
    inlined = _INLINER.inline(_SELF_CLOSED.sub(r"<\1\2></\1>", html))
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    root = etree.fromstring(inlined.encode(), parser)
    if root.xpath(f"boolean({'/'.join('*' * MAX_NESTING)})"):
        raise too_deep()
    styles = {element: _declarations(element) for element in root.iterfind("body//*")}
    opened = {
        name
        for value in root.xpath("//@aria-controls|//@onclick|//@*[contains(., '#')]")
        for name in re.findall(r"[\w-]+", value)
    }
    length = len(root.xpath("normalize-space(body)"))
    for element, style in styles.items():
        if not style:
            continue
        is_hidden = _is_hidden(element, style) and not _is_folded(element, opened, length)
        if is_hidden or "line-through" in _decoration(style):
            element.clear(keep_tail=True)
            element.tag = "span"
        else:
            _restyle(element, style, styles)
    return root


def _declarations(element: Element) -> Declarations:
    style = dict(_DECLARATION.findall(element.get("style", "").lower()))
    if element.get("hidden") is not None or _UNSEEN_CLASS.search(element.get("class", "")):
        style.setdefault("display", "none")
    if face := element.get("face"):
        style.setdefault("font-family", face.lower())
    return style


def _decoration(style: Declarations) -> str:
    return style.get("text-decoration", "") + style.get("text-decoration-line", "")


def _is_hidden(element: Element, style: Declarations) -> bool:
    if style.get("display") == "none" or style.get("visibility") in ("hidden", "collapse"):
        return True
    if style.get("position") == "absolute" and (
        "clip" in style or re.match(r"-\d{4}", style.get("left", ""))
    ):
        return True
    if len(element):  # these only hide an element's own text, or are where an animation starts
        return False
    colour = style.get("color", "")
    is_blank = any(_ZERO.fullmatch(style.get(name, "")) for name in ("opacity", "font-size"))
    return (
        is_blank or colour == "transparent" or bool(_WHITE.fullmatch(colour) and _on_paper(element))
    )


def _on_paper(element: Element) -> bool:
    """A class may bring a background from a linked sheet, unless plain text stands beside it."""
    shaded = "ancestor-or-self::*[@bgcolor or @background or contains(@style, 'background')]"
    styled = "ancestor-or-self::*[@class]"
    beside = "../text()[normalize-space()]"
    return not element.xpath(shaded) and bool(element.xpath(beside) or not element.xpath(styled))


def _is_folded(element: Element, opened: set[str], page_length: int) -> bool:
    """A hidden part that a click opens, or a page that a script shows once it has loaded."""
    if element.get("id") in opened or len(element.xpath("normalize-space()")) > page_length / 2:
        return True
    if element.tag not in BLOCKS:
        return False
    names = " ".join(element.xpath("@class|@role|@hidden|../@class")).lower().replace("table", "")
    opener = (
        "preceding-sibling::*[1]/descendant-or-self::*[self::button or self::label or @onclick]"
    )
    return bool(_FOLDING.search(names) or element.xpath(opener))


def _restyle(element: Element, style: Declarations, styles: dict[Element, Declarations]) -> None:
    font = style.get("font-family", "").split(",")[0].strip("'\" ")
    if is_symbol_font(font) and element.text:
        element.text = from_symbol_font(element.text, font)
    display = style.get("display", "")
    if display.endswith(("flex", "grid")):
        for child in element:
            child.tail = " " + (child.tail or "")
    if _is_stacked_fraction(element, style, styles):
        element.tag = "math"
        parts = etree.SubElement(element, "mfrac")
        for part in element[:2]:
            styles[part].clear()
            parts.append(part)
    elif element.tag == "div" and display.startswith("table"):
        element.tag = _TAGS_BY_DISPLAY.get(display, "div")
    elif element.tag in ("span", "font", "a", "small", "i", "em"):
        element.tag = _TAGS_BY_DISPLAY.get(display) or _inline_tag(style) or element.tag
        if element.tag == "span" and any(name.startswith(_SPACING) for name in style):
            _set_apart(element)


def _inline_tag(style: Declarations) -> str | None:
    shift = style.get("vertical-align", "")
    if style.get("position") == "relative":
        top = style.get("top", "")
        shift = style.get("bottom") or (top[1:] if top.startswith("-") else top and f"-{top}")
    is_small = "font-size" in style
    moved = is_small and bool(re.match(r"-?[\d.]*[1-9]", shift))
    if (
        shift == "super"
        or (is_small and shift in ("top", "text-top"))
        or (moved and shift[0] != "-")
    ):
        return "sup"
    if shift == "sub" or moved:
        return "sub"
    if "underline" in _decoration(style) or "solid" in style.get("border-bottom", ""):
        return "u"
    return "b" if re.fullmatch(r"bold\w*|[6-9]00", style.get("font-weight", "")) else None


def _is_stacked_fraction(
    element: Element, style: Declarations, styles: dict[Element, Declarations]
) -> bool:
    if not style.get("display", "").startswith("inline-") or len(element) != 2:
        return False
    above, below = (styles[part] for part in element)
    return "border-bottom" in above or "border-top" in below


def _set_apart(element: Element) -> None:
    """Only a margin parts it from its neighbours, and two numbers must not join."""
    previous, following = element.getprevious(), element.getnext()
    before = element.getparent().text if previous is None else previous.tail or previous.text
    after = element.tail or (following.text if following is not None else "")
    texts = (before or "", element.xpath("string()"), after or "")
    opens, closes = ((a[-1:] + b[:1]).isalnum() and bool(a and b) for a, b in pairwise(texts))
    element.text = " " * opens + (element.text or "")
    element.tail = " " * closes + (element.tail or "")
