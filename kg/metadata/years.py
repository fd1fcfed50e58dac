"""The year of the edition in hand: not of a first edition, a download or the next review."""

import re
from datetime import date

from guidegraph.kg.metadata.front_matter import FrontMatter

YEAR = r"(?<![\d.])(19[5-9]\d|20\d\d)(?![\d])(?! ?(?:[mµμk]?g|mcg|m[lL]|IU|units|patients)\b)"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = rf"(?:{_DAY}[ /.-]+)?(?:{_MONTH}[ /,-]+|\d{{1,2}}[/.-]+)?(?:{_DAY}[, ]+)?{YEAR}"
_LABEL = (
    r"(?:published|updated?|revised|revision|reviewed|amended|modified|issued?|approved|approval"
    r"|publication|effective|released?|ratified|version [\d.]+|edition|dated?|year"
    r"|mise à jour|publié|actualizado|publicado|stand|发布日期|修订日期|更新日期)"
)
_LABELLED = re.compile(
    rf"(?<![a-z]){_LABEL}(?: (?:date|online|on|in|from|of the text))*[\s:：,(–-]*{_DATE}",
    re.IGNORECASE,
)
_NOT_NOW = re.compile(
    r"\b(?:next|due|expir\w+|until|review (?:date|by)|download\w*|accessed|printed|initial"
    r"|original\w*|previous\w*|supersedes|replaces|be)\b[^.\d]*$",
    re.IGNORECASE,
)
_ALONE = re.compile(
    rf"\(?(?:[\w ]{{0,20}}[,|–] |[^;]{{0,60}}; )?{_DATE}\)?(?: *[,|–] [\w .]{{0,20}})?", re.I
)
_ISSUE = re.compile(rf"{_MONTH} (?:{_DAY}, )?{YEAR}|{YEAR}(?:\) \d+[:,]|[,;] ?\d+[,:(])", re.I)
_COPYRIGHT = re.compile(
    rf"(?:©|\(c\)|copyright)[^\d]{{0,70}}(?:\d{{4}}[–-])?{YEAR}(?![–-])", re.IGNORECASE
)
_EDITION = re.compile(rf"\bthis is the \w+ edition\b[^.]{{0,90}}?{YEAR}", re.IGNORECASE)
_SHORT = 120


def printed_year(front: FrontMatter, title: str) -> int | None:
    """The latest date that a document gives itself; failing that, its title's or copyright's."""
    stated = [y for line in (*front.lines, *front.running_heads) for y in _labelled(line)]
    stated += [y for line in front.lines for y in _EDITION.findall(line)]
    for line in front.running_heads:
        stated += [m[1] or m[2] for m in _ISSUE.finditer(line) if _is_now(m)]
    for before, line in zip(["", *front.lines], front.lines, strict=False):
        is_dated = line in front.cover or re.search(_MONTH, line, re.IGNORECASE)
        alone = _ALONE.fullmatch(line) if is_dated and line in front.lines[:60] else None
        if alone and _is_now(alone) and not _NOT_NOW.search(before[-40:]):
            stated.append(alone[1])
    # Years in a range say what period was studied.
    titled = re.findall(YEAR, title) if len(re.findall(YEAR, title)) == 1 else []
    owned = [y for line in front.lines for y in _COPYRIGHT.findall(line)]
    covered = [y for line in front.cover if len(line) <= 60 for y in _cover_years(line)]
    return _latest(stated) or _latest(titled) or _latest(owned) or _latest(covered)


def _labelled(line: str) -> list[str]:
    """In running text, "published in 2004" is about some other work."""
    return [
        match[1]
        for match in _LABELLED.finditer(line)
        if _is_now(match)
        and (
            re.search("[:：]", match[0])
            or (len(line) <= _SHORT and not re.search(r"(?i) in \d", match[0]))
            or re.search(r"(?i)(?:^|[.|] )(?:last )?$", line[: match.start()])
        )
    ]


def _cover_years(line: str) -> list[str]:
    is_subtitle = re.search(r"(?i)guid|edition|version|report|版", line) and not line.endswith(".")
    return [m[1] for m in re.finditer(YEAR, line) if is_subtitle and _is_now(m)]


def _is_now(match: re.Match[str]) -> bool:
    """Whether the words that lead up to a date leave it as this edition's."""
    digit = re.search(r"\d", match[0])
    lead_up = match.string[: match.start() + (digit.start() if digit else 0)][-60:]
    return not _NOT_NOW.search(lead_up.replace("U.S.", "US")) and "ownloaded" not in match.string


def _latest(years: list[str]) -> int | None:
    return max((year for year in map(int, years) if year <= date.today().year + 1), default=None)
