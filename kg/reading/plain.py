"""Plain text: paragraphs, hard-wrapped lines, bullets, evident headings and columns."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from guidegraph.kg.reading.content import Block, Content, one_line
from guidegraph.kg.reading.grid import grid_blocks

_BULLET = re.compile(r"(?:[-*–—]\s+(?=\S)|o(?:\t| {2})\s*|[•◦▪▫●○■‣⁃·\uf0a7\uf0b7]\s*)")
_ENUMERATOR = re.compile(r"\(?(?:\d{1,2}|[a-z]|[ivx]{2,4})[.)]\s+\S|[（(]\d{1,2}[）)]|\d{1,2}、")
_SECTION_NUMBER = re.compile(r"(\d{1,2}(?:\.\d{1,2})*)\.?\s+(?=[A-Z\u4e00-\u9fff])")
_CHINESE_SECTION = re.compile(r"第?[一二三四五六七八九十]+[、章节]|(（[一二三四五六七八九十]+）)")
_HASHES = re.compile(r"(#{1,6})\s+")
_RULE = re.compile(r"[-=_*~+|: ]{3,}")
_QUANTITY = re.compile(r"\d\s*(?:%|(?:[mµμnk]?g|mcg|m?l|mmol|mmhg|units?|iu)\b)|[<>≤≥=]", re.I)
_STATEMENT = re.compile(
    r": *[\d-]|：|^(?:[\d.]+ )?(?:do not|don't|never|avoid|give|offer|consider|stop|refer|call) "
    r"|^(?!wh|how).*\b(?:should|must|is|are) |^(?:or|and|plus|then|either)$",
    re.IGNORECASE,
)
_ENDS_OPEN = re.compile(r"(?:,|\b(?:and|or|not|of|the|an?|to|in|with|for|if|is|than|at|by))$")
_HAN = re.compile("[\u3000-\u9fff\uff00-\uffef]")
_FLAT_LIST = re.compile(r":\s+-\s+\S|[.?]\s{2,}-\s+\S")
# A lone dash between numbers is a range, never a bullet. The opening lookahead only saves time.
_FLAT_BULLET = re.compile(
    r"(?=\s+-)(?:(?<=:)\s+-\s+|(?<=[^\s\d])\s{2,}-\s+|(?<=\d)\s{2,}-\s+(?![\s\d]))"
)
_TIGHT_BULLET = re.compile(r" - (?:(?<=[:.;] - )|(?=[A-Z][a-z]))")
_COLUMN_GAPS = [re.compile(gap) for gap in (r"\t", r"\|", r"\s{2,}")]
_HEADING_CHARACTERS = 80
_COMMON_WORD = 3  # on the Zipf scale: once in a million words
_UNRANKED = 6  # the level of a heading that shows no rank: below all that do


def read_plain(text: str) -> Content:
    return Content(plain_blocks(text))


def plain_blocks(text: str) -> list[Block]:
    lines = [line.rstrip() for line in text.replace("\n\f", "\n").splitlines()]
    widths = sorted(_width(line) for line in lines if line)
    margin = widths[int(0.9 * len(widths))] if widths else 0
    blocks: list[Block] = []
    for chunk in re.split(r"\n{2,}", "\n".join(lines).strip("\n")):
        chunk_lines = chunk.split("\n")
        blocks += _table(chunk_lines) or _prose(chunk_lines, margin)
    blocks = [block for block in blocks if block.text]
    if blocks and blocks[-1].kind == "heading":
        blocks[-1] = Block("paragraph", blocks[-1].text)
    _find_bare_lists(blocks)
    _rank_items(blocks)
    return blocks


def _table(lines: list[str]) -> list[Block]:
    """Lines that all divide into the same columns, perhaps under a line of title."""
    lines = [line for line in lines if not _RULE.fullmatch(line.strip())]
    if len(lines) < 2 or any(_is_item(line.strip()) for line in lines):
        return []
    for gap in _COLUMN_GAPS:
        rows = [gap.split(line.strip(" |")) for line in lines]
        body = rows[1:] if len(rows[0]) == 1 else rows
        # Runs of spaces cannot show an empty cell, and also follow full stops in prose.
        spaced = gap is _COLUMN_GAPS[-1]
        if len(body) < 2 + spaced or not all(len(row) > 1 for row in body):
            continue
        if spaced and (len(set(map(len, body))) > 1 or any(c.endswith(".") for c in body[0])):
            continue
        if all(any(cell.strip() for cell in row[:-1]) for row in body[:2]):
            return grid_blocks(rows)
    return []


def _prose(lines: list[str], margin: int) -> list[Block]:
    units: list[tuple[int, str, int]] = []  # indent, text, and the level that an underline gives
    previous = ""
    for line in lines:
        text = line.strip()
        if _RULE.fullmatch(text):
            if previous and len(units[-1][1]) <= _HEADING_CHARACTERS:
                units[-1] = (*units[-1][:2], 1 if "=" in text else 2)
            previous = ""
            continue
        indent = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
        hangs = bool(previous) and _is_item(units[-1][1]) and indent > units[-1][0]
        if previous and _continues(previous, text, margin, hangs):
            joint = "" if _HAN.match(text) or re.search(r"\w[-–]$", previous) else " "
            before = units[-1][1][:-1] if _splits_a_word(previous, text) else units[-1][1]
            units[-1] = (units[-1][0], before + joint + text, 0)
        else:
            units.append((indent, text, 0))
        previous = line
    blocks: list[Block] = []
    for position, (indent, text, underlined) in enumerate(units):
        after = units[position + 1][1] if position + 1 < len(units) else None
        if level := underlined or _heading_level(text, position == 0, after):
            text = text.strip("# ") if _HASHES.match(text) else text
            blocks.append(Block("heading", one_line(text), level=level))
        elif text.startswith("- ") and "  - " in text:
            blocks += list(_unflatten(":  " + text))[1:]
        elif _is_item(text):
            bullet = _BULLET.match(text)
            item = one_line(text[bullet.end() if bullet else 0 :])
            blocks.append(Block("list_item", item, level=indent))
        else:
            blocks += _unflatten(text)
    return blocks


def _splits_a_word(line: str, following: str) -> bool:
    """Whether the hyphen that ends a line is not the word's own, as that of "long-term" is."""
    head = line.endswith("-") and re.search(r"(?<![\w-])([^\W\d]{2,})-$", line)
    tail = head and re.match(r"[a-z]{2,}", following)
    if not (head and tail):
        return False
    from wordfreq import zipf_frequency

    first, second, whole = (zipf_frequency(w, "en") for w in (head[1], tail[0], head[1] + tail[0]))
    return whole >= min(first, second) - 1 if whole else max(first, second) < _COMMON_WORD


def _is_item(text: str) -> bool:
    return bool(_BULLET.match(text) or _ENUMERATOR.match(text))


def _continues(previous: str, text: str, margin: int, hangs: bool) -> bool:
    """Whether a line was only broken off the one before."""
    if not text or _HASHES.match(text) or _CHINESE_SECTION.match(text):
        return False
    if _is_item(text):
        # "… if the eGFR is less than" / "30. Review yearly."
        return text[0].isdigit() and bool(re.search(r"\b(than|below|above|of|to|is)$", previous))
    if _SECTION_NUMBER.match(text) and previous.endswith("."):
        return False
    if hangs or _ENDS_OPEN.search(previous) or (re.search(r"\w-$", previous) and text[0].islower()):
        return True
    next_word = 2 if _HAN.match(text) else len(text.split()[0])
    is_full = 38 <= margin <= 140 and _width(previous) + 1 + next_word > 0.92 * margin
    if previous.endswith(("。", ":", "：", "?")):
        return False
    if previous.endswith(".") or text[0].isupper():
        # In narrow text, short lines of their own fill the width by chance.
        return is_full and (margin >= 60 or not previous.lstrip()[0].isupper())
    return is_full or (len(previous) >= 60 and text[0].islower())


def _width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + len(_HAN.findall(line))


def could_be_heading(text: str) -> bool:
    """A line that only looks like a heading must not hold advice: a heading is never quoted."""
    if _width(text) > _HEADING_CHARACTERS or text.endswith(tuple(".,;:。，；：!")):
        return False
    return not (_BULLET.match(text) or _QUANTITY.search(text) or _STATEMENT.search(text))


def _heading_level(text: str, opens_chunk: bool, after: str | None) -> int:
    """0 unless the line is evidently a heading."""
    if hashes := _HASHES.match(text):
        return len(hashes[1])
    if not could_be_heading(text):
        return 0
    if chinese := _CHINESE_SECTION.match(text):
        return 3 if chinese[1] else 2
    leads_prose = after is None or len(after) > _HEADING_CHARACTERS or after.endswith((".", ":"))
    if number := _SECTION_NUMBER.match(text):
        if _ENUMERATOR.match(text) and not (text.isupper() or (opens_chunk and leads_prose)):
            return 0
        return 2 + number[1].count(".") if len(text.split()) <= 9 else 0
    if text.isupper() and len(text) > 4 and (opens_chunk or leads_prose):
        return 2
    if opens_chunk and len(text.split()) <= 9 and text[:1].isalpha() and not text[0].islower():
        after = after or ""
        return _UNRANKED if (leads_prose and not after[:1].islower()) or _is_item(after) else 0
    return 0


def _unflatten(text: str) -> Iterator[Block]:
    """A paragraph, and any list that was run into it as "lead-in:  - item  - item"."""
    if not _FLAT_LIST.search(text):
        yield Block("paragraph", one_line(text))
        return
    text = re.sub(r"\s{4,}", "    ", text)
    tight = not re.search(r"\s\s-\s", text)
    first = text.find(": - ") if tight else 0
    parts = (_TIGHT_BULLET if tight else _FLAT_BULLET).split(text[max(first, 0) :])
    parts[0] = text[: max(first, 0)] + parts[0]
    for position, part in enumerate(parts):
        # A wider gap before a capital is where a paragraph began.
        opening, *rest = re.split(r"\s{3,}(?=[A-Z])", part)
        yield Block("list_item" if position else "paragraph", one_line(opening))
        yield from (Block("paragraph", one_line(paragraph)) for paragraph in rest)


def _find_bare_lists(blocks: list[Block]) -> None:
    """Short lines after a colon are its list, though they have lost their bullets."""
    for position, lead_in in enumerate(blocks):
        if lead_in.kind != "paragraph" or not lead_in.text.endswith((":", "：")):
            continue
        items = list(takewhile(_is_fragment, islice(blocks, position + 1, None)))
        is_last = position + 1 + len(items) == len(blocks)
        if items and not is_last and items[-1].text.istitle() and " " in items[-1].text:
            items.pop()  # the next section's heading
        for item in items if len(items) > 1 else []:
            item.kind, item.level = "list_item", 0


def _is_fragment(block: Block) -> bool:
    is_loose = block.kind == "paragraph" or (block.kind, block.level) == ("heading", _UNRANKED)
    return is_loose and len(block.text) <= 150 and not block.text.endswith(tuple(".:?。："))


def _rank_items(blocks: list[Block]) -> None:
    """Turns each list item's indent into its nesting."""
    indents: list[int] = []
    for block in blocks:
        if block.kind != "list_item":
            indents = []
            continue
        indents = [*(indent for indent in indents if indent < block.level - 1), block.level]
        block.level = len(indents)
