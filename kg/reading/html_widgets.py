"""Rewrites a page's fields, tabs and ARIA tables as the plain elements that show the same."""

import re

from lxml.etree import _Element as Element

from guidegraph.kg.reading.content import check_box, one_line
from guidegraph.kg.reading.markup import CAPTION

_TAGS_BY_ROLE = {
    **dict.fromkeys(("table", "grid", "treegrid"), "table"),
    **dict.fromkeys(("columnheader", "rowheader"), "th"),
    **dict.fromkeys(("cell", "gridcell"), "td"),
    "row": "tr",
    "list": "ul",
    "listitem": "li",
}
_SHOWS_NO_VALUE = ("hidden", "password", "submit", "reset", "button", "image", "file", "search")
_TABS = (
    "//*[@role='tab' or @data-toggle='tab' or @data-bs-toggle='tab']"
    "|//*[contains(@class, 'tab')][not(self::table)]/*[self::label or self::button]"
    "|//ul[contains(@class, 'tabs')]/li/a"
)
_PANEL_CLASS = re.compile(r"\btab(?:bed)?[-_]*(?:pane|panel|block|content)\b", re.IGNORECASE)


def settle_widgets(root: Element) -> None:
    _caption_panels(root)
    for field in list(root.iter("input", "select", "textarea")):
        value = _shown_in(field)
        field.clear(keep_tail=True)
        field.tag, field.text = "span", value and f" {value} "
    for element in root.xpath("//*[@role]"):
        role, level = element.get("role"), element.get("aria-level", "2")
        if role == "heading" and re.fullmatch("[1-9]", level):
            element.tag = f"h{level}"
        elif role in _TAGS_BY_ROLE and element.tag not in ("ol", "th"):
            element.tag = _TAGS_BY_ROLE[role]
            for span in ("colspan", "rowspan"):
                element.set(span, element.get(f"aria-{span}") or element.get(span, "1"))


def _shown_in(field: Element) -> str:
    kind = field.get("type", "").lower()
    if field.tag == "select":
        chosen = field.xpath(".//option[@selected]") or field.xpath(".//option")[:1]
        return ", ".join(option.xpath("normalize-space()") for option in chosen)
    if kind in ("checkbox", "radio"):
        return check_box(field.get("checked") is not None)
    return "" if kind in _SHOWS_NO_VALUE else str(field.text or field.get("value", ""))


def _caption_panels(root: Element) -> None:
    """A tab's label, such as "Children", says whom its panel is for."""
    tabs = root.xpath(_TABS)
    if not tabs:
        return
    by_id = {element.get("id"): element for element in root.xpath("//*[@id]")}
    by_label = {e.get("aria-labelledby"): e for e in root.xpath("//*[@aria-labelledby]")}
    panels = [element for element in root.iter("*") if _is_panel(element)]
    panels = [panel for panel in panels if not any(map(_is_panel, panel))]
    in_order = dict(zip(tabs, panels, strict=True)) if len(tabs) == len(panels) else {}
    for tab in tabs:
        targets = tab.xpath("@aria-controls|@href|@data-target|@data-bs-target|@data-tab")
        named = [by_id.get(target.lstrip("#")) for target in targets]
        found = (*named, by_label.get(tab.get("id")), in_order.get(tab))
        panel = next((panel for panel in found if panel is not None), None)
        if panel is not None and (label := one_line(tab.xpath("string()"))):
            panel.tag = "div"
            panel.set(CAPTION, label)
            for switch in (tab, *root.xpath("//input[@id=$id]", id=tab.get("for", ""))):
                switch.clear(keep_tail=True)
                switch.tag = "span"


def _is_panel(element: Element) -> bool:
    return element.get("role") == "tabpanel" or bool(_PANEL_CLASS.search(element.get("class", "")))
