"""The numbers that Word prints before paragraphs, which its files do not hold as text."""

import re

from lxml.etree import _Element as Element

from guidegraph.kg.reading.markup import ordinal

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_STYLES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}


def value(element: Element | None, path: str) -> str | None:
    """The w:val of a descendant, named as "pPr/pStyle"; "" if it is there without one."""
    found = None if element is None else element.find(W + path.replace("/", "/" + W))
    return None if found is None else str(found.get(W + "val", ""))


class Numbering:
    """Counts as the document is read, so each numbered paragraph is asked for once, in order."""

    def __init__(self, root: Element) -> None:
        self._lists = {n.get(W + "numId"): n for n in root.iterfind(W + "num")}
        self._kinds = {a.get(W + "abstractNumId"): a for a in root.iterfind(W + "abstractNum")}
        self._counts: dict[str | None, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def next_label(self, list_id: str, depth: int) -> str | None:
        """The next item's number; "" for a bullet, and None if there is no such list."""
        level = self._level(list_id, depth)
        if level is None:
            return None
        # Lists of one kind count on from each other, unless one says where it starts.
        counts = self._counts.setdefault(value(self._lists[list_id], "abstractNumId"), {})
        restart = value(self._override(list_id, depth), "startOverride")
        if restart and (list_id, depth) not in self._begun:
            counts[depth] = int(restart)
        else:
            counts[depth] = counts.get(depth, self._start(list_id, depth) - 1) + 1
        self._begun.add((list_id, depth))
        for deeper in [other for other in counts if other > depth]:
            del counts[deeper]
        if value(level, "numFmt") in ("bullet", "none"):
            return ""

        def number(match: re.Match[str]) -> str:
            shown = int(match[1]) - 1
            style = value(self._level(list_id, shown), "numFmt") or ""
            style = "" if value(level, "isLgl") is not None else style
            count = counts.setdefault(shown, self._start(list_id, shown))
            return ordinal(count, _STYLES.get(style, "1"))

        return re.sub(r"%([1-9])", number, value(level, "lvlText") or "")

    def _start(self, list_id: str, depth: int) -> int:
        return int(value(self._level(list_id, depth), "start") or 1)

    def _override(self, list_id: str, depth: int) -> Element | None:
        return self._lists[list_id].find(f"{W}lvlOverride[@{W}ilvl='{depth}']")

    def _level(self, list_id: str, depth: int) -> Element | None:
        if list_id not in self._lists:
            return None
        kind = self._kinds.get(value(self._lists[list_id], "abstractNumId"))
        if linked := value(kind, "numStyleLink"):
            kind = next((k for k in self._kinds.values() if value(k, "styleLink") == linked), None)
        holders = [h for h in (self._override(list_id, depth), kind) if h is not None]
        levels = (holder.find(f"{W}lvl[@{W}ilvl='{depth}']") for holder in holders)
        return next((level for level in levels if level is not None), None)
