"""Running heads and feet, and the page numbers printed in them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from guidegraph.kg.reading.boxes import Box
from guidegraph.kg.reading.pdf.model import Line, Sheet
from guidegraph.kg.reading.pdf.paragraphs import CAPTION

_MARGIN = 0.13  # of the page
_ROMAN = re.compile(r"(?=[ivxl])(?:xl|l?x{0,3})(?:ix|iv|v?i{0,3})")
_ROMAN_VALUES = {"i": 1, "v": 5, "x": 10, "l": 50}
_PAGE_NUMBER = re.compile(r"(?<![\w.,/])([A-Za-z]?)(\d{1,4})(?![\w,/]|\.\d)|\b([ivxl]{1,6})\b")
_ONLY_A_NUMBER = re.compile(r"\W*(?:page )?[a-z]?#(?: of #)?\W*")


def take_running_lines(sheets: Sequence[Sheet], body_size: float) -> dict[int, list[Line]]:
    """Removes them from the sheets, and returns them by page."""
    pages = len({sheet.frame.page for sheet in sheets})
    candidates = [(sheet, line) for sheet in sheets for line in _in_margins(sheet)]
    places: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
    for sheet, line in candidates:
        places[_pattern(line)].append((sheet.frame.page, _depth(sheet, line)))
    numbered = _page_numbers([(sheet.frame.page, line) for sheet, line in candidates])
    running: dict[Line, bool] = {}  # whether it is beyond doubt
    for sheet, line in candidates:
        page, depth, pattern = sheet.frame.page, _depth(sheet, line), _pattern(line)
        near = {p for p, d in places[pattern] if abs(d - depth) < 4 and abs(p - page) <= 12}
        if not any(character.isalpha() for character in pattern) or _ONLY_A_NUMBER.fullmatch(
            pattern
        ):
            repeats = line in numbered or (
                len(near) > 9 and len(pattern) < 3 and _is_alone(line, sheet)
            )
        else:
            repeats = len(near) >= (3 if pages > 4 else 2) or (line in numbered and len(near) > 1)
        if repeats and line.size < 1.6 * body_size and not CAPTION.match(line.text):
            running[line] = line in numbered or len(near) >= min(7, 0.4 * pages)
    found: defaultdict[int, list[Line]] = defaultdict(list)
    for sheet in sheets:
        taken = _outermost(sheet, running)
        if sheet.frame.page in found and len(sheet.lines) <= 3:  # a tab or stamp along the edge
            taken.update(line for line in _in_margins(sheet) if abs(_depth(sheet, line)) < 45)
        found[sheet.frame.page] += [line for line in sheet.lines if line in taken]
        sheet.lines = [line for line in sheet.lines if line not in taken]
    return found


def _in_margins(sheet: Sheet) -> list[Line]:
    return [line for line in sheet.lines if abs(_depth(sheet, line)) < _MARGIN * sheet.frame.height]


def _is_alone(line: Line, sheet: Sheet) -> bool:
    return all(o is line or abs(o.y - line.y) > 1.5 * line.size for o in sheet.lines)


def _depth(sheet: Sheet, line: Line) -> float:
    """The distance from the top edge, or, as a negative number, from the bottom."""
    return line.y if line.y < sheet.frame.height / 2 else line.y - sheet.frame.height


def _pattern(line: Line) -> str:
    text = line.text.lower()
    return "#" if _ROMAN.fullmatch(text) else re.sub(r"\d+", "#", text)


def _outermost(sheet: Sheet, running: dict[Line, bool]) -> set[Line]:
    """A repeated line is furniture only outside the text, and if it does not head a table."""
    taken: set[Line] = set()
    margins = _in_margins(sheet)
    for side in (1, -1):
        lines = sorted(
            (line for line in margins if _depth(sheet, line) * side > 0),
            key=lambda line: line.y * side,
        )
        while lines:
            row = [line for line in lines if line.shared_height(lines[0]) > 0.3 * line.height]
            lines = [line for line in lines if line not in row]
            repeated = [line for line in row if line in running]
            if not repeated or len(row) > 4 or _in_a_grid(row, sheet):
                break
            apart = not any(
                0 < (other.y - row[0].y) * side < 1.9 * row[0].size and other not in running
                for other in sheet.lines
                if other not in row
            )
            taken.update(row if apart else filter(running.get, repeated))
    return taken


def _in_a_grid(row: list[Line], sheet: Sheet) -> bool:
    line: Box = row[0]
    crossing = [
        rule
        for rule in sheet.drawings.verticals
        if rule.top < line.y < rule.bottom
        and 5 * line.height < rule.height < 0.9 * sheet.frame.height
    ]
    return len(row) > 1 and any(rule.left > line.right for rule in crossing) and len(crossing) > 1


def _page_numbers(lines: Sequence[tuple[int, Line]]) -> dict[Line, str]:
    """The lines with a number that counts up with the pages around it, and that number."""
    found = []
    pages: defaultdict[tuple[str, int], set[int]] = defaultdict(set)
    for page, line in lines:
        matches = list(_PAGE_NUMBER.finditer(line.text))
        for match in matches:
            if match[3] and not _ROMAN.fullmatch(match[3]):
                continue
            series = ("roman", _roman(match[3])) if match[3] else (match[1], int(match[2]))
            key = series[0], series[1] - page
            pages[key].add(page)
            found.append((page, line, key, match[0]))
    support = Counter({key: len(numbers) for key, numbers in pages.items()})
    return {
        line: label
        for page, line, key, label in sorted(found, key=lambda each: support[each[2]])
        if sum(page + step in pages[key] for step in range(-4, 5))
        >= (2 if line.text == label else 3)
        or (key == ("", 0) and _ONLY_A_NUMBER.fullmatch(_pattern(line)))
    }


def _roman(numeral: str) -> int:
    values = [_ROMAN_VALUES[letter] for letter in numeral]
    return sum(-v if v < after else v for v, after in zip(values, [*values[1:], 0], strict=True))


def printed_labels(running: dict[int, list[Line]], pages: int) -> list[str]:
    lines = [(page, line) for page, lines in running.items() for line in lines]
    numbers = _page_numbers(lines)
    labels = [""] * pages
    for page, line in sorted(lines, key=lambda each: -len(each[1].text)):
        labels[page - 1] = numbers.get(line, labels[page - 1])
    return labels
