"""Who published a document, and which publishers a question names."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import yaml

from guidegraph.kg.metadata.front_matter import FrontMatter

_BEFORE = re.compile(r"\b(?:according to|as per|guid\w+ (?:from|of|by))(?: the)? $", re.IGNORECASE)
_ASKED = re.compile(r"\b(?:does|do|did|would|the) $", re.IGNORECASE)
_PAPER = re.compile(r"(?:['’]s)?(?: \d{4})? (?:guidelines?|guidance|recommendations?)\b", re.I)
_SPEAKS = re.compile(r"(?:['’]s)? (?:recommend|advi[sc]e|say|define|position|criteria)", re.I)
_SCALE = re.compile(r" (?:grade|class\b|stage|functional|performance|step|type)", re.IGNORECASE)
_COPYRIGHT = re.compile(
    r"(?:©|\(c\) ?(?=\d{4})|\bcopyright(?=[\s:]*(?:©|\(c\)|\d{4}))"
    r"|(?:published|issued|produced)(?: in)?(?: \d{4})? by|\bpublisher:|licensee"
    r"|^\S? ?(?=\d{4} by ))(?:[\s©:,–-]|\d{4}|by\b|the\b|copyright)*(.{0,150})",
    re.IGNORECASE,
)
_BODY = re.compile(
    r"\b(?:academy|agency|association|authority|board|centre|center|clinic|college|commission"
    r"|council|federation|foundation|hospitals?|institute|ministry|network|nhs|organi[sz]ation"
    r"|society|trust|department of health|ministère|ministerio|société|sociedad|gesellschaft)\b"
    r"|(?:学会|协会|委员会|医院|中心)$",
    re.IGNORECASE,
)
_COMPANY = re.compile(r"(?:[A-Z][\w&-]* ){1,4}(?:Inc\b\.?|Limited|Ltd|LLC|ULC|GmbH|plc)")
_ENOUGH = 3


@dataclass(frozen=True)
class _Register:
    short_names: dict[str, str]  # by any name, as _key() gives it
    groups: dict[str, str]  # by short name
    pattern: re.Pattern[str]


@cache
def _register() -> _Register:
    listed = yaml.safe_load((files("guidegraph.kg") / "data/publishers.yaml").read_text("utf-8"))
    groups = {short: group for group, entries in listed.items() for short in entries}
    names = {
        name: short for short, group in groups.items() for name in (short, *listed[group][short])
    }
    spellings = [
        r"[\s,:(]+".join("(?:and|&)" if w == "and" else re.escape(w) for w in name.split())
        for name in sorted(names, key=len, reverse=True)
    ]
    pattern = re.compile(rf"(?<![a-z])(?:{'|'.join(spellings)})(?![a-z])", re.IGNORECASE)
    return _Register({_key(name): short for name, short in names.items()}, groups, pattern)


def _key(name: str) -> str:
    return "".join(re.findall(r"\w+", name.replace("&", "and").casefold().removeprefix("the ")))


def short_name(publisher: str) -> str:
    """A well-known publisher's short name; any other name as it is."""
    return _register().short_names.get(_key(re.sub(r"\(\w+\)$", "", publisher)), publisher)


def publishers_named(text: str) -> list[str]:
    """The short names of the publishers that a question or a line mentions, in its order."""
    return list(dict.fromkeys(_mentions(text)))


def _mentions(text: str) -> Iterator[str]:
    register = _register()
    for match in register.pattern.finditer(text):
        short = register.short_names.get(_key(match[0]))
        if short and (_key(match[0]) != _key(short) or _is_meant(match, register.groups[short])):
            yield short


def _is_meant(match: re.Match[str], group: str) -> bool:
    """Whether a short name stands for its publisher here."""
    before, after = match.string[: match.start()][-30:], match.string[match.end() :][:30]
    if group in ("any_case", "presses") or re.match(r"\.(?:org|int|gov|ac)\b", after):
        return True
    if _SCALE.match(after):
        return False
    is_cued = bool(_BEFORE.search(before) or _PAPER.match(after))
    shouts = len(re.findall(r"\b[A-Z]{2,}\b", match.string)) > 3 and match.string.isupper()
    if match[0].isupper() and not shouts:
        is_paired = before.endswith("/") or bool(re.match("/[A-Z]{3}", after))
        return (
            group == "in_capitals"
            or is_cued
            or bool(_SPEAKS.match(after))
            or (is_paired and bool(_PAPER.search(after)))
        )
    if group == "in_context":
        return bool(_BEFORE.search(before)) and bool(_PAPER.match(after))
    if before.lower().endswith(" a ") or re.match(r" you\b| is\b| they\b", after, re.IGNORECASE):
        return False
    is_asked = bool(_ASKED.search(before)) and bool(_SPEAKS.match(after))
    return is_cued or is_asked or (match[0].lower() == "who" and before.lower().endswith("the "))


def find_publisher(front: FrontMatter, title: str, hint: str, file_words: list[str]) -> str:
    """The body that the title, cover, copyright line and running heads agree on most."""
    holders = [m[1] for line in front.lines for m in _COPYRIGHT.finditer(line) if _owns(line)]
    cover = [line for line in front.cover if len(line) <= 150]
    scores: Counter[str] = Counter()
    for weight, lines in [
        (5, [hint]),
        (4, holders),
        (3, [title] if len(publishers_named(title)) == 1 else []),
        (3, front.running_heads),
        (3, [line for line in cover if _is_name_line(line)]),
        (1, cover),
        (1, front.lines),
    ]:
        scores.update(dict.fromkeys((n for line in lines for n in _mentions(line)), weight))
    ranked = [name for name, score in scores.most_common() if score >= _ENOUGH]
    bodies = [name for name in ranked if _register().groups[name] != "presses"]
    # A hospital's own copyright line outweighs the "NICE" in its title.
    owner = next(filter(_is_body, map(_name_in, holders)), "")
    if owner and not any(publishers_named(holder) for holder in holders):
        return owner
    on_cover = (line for line in cover if _is_body(line) and line not in title)
    return (
        next(iter(bodies or ranked), "")
        or next(on_cover, "")
        or (hint if _BODY.search(hint) else "")
        or _in_file_name(file_words)
        or next((name for name in map(_name_in, holders) if _is_plain_name(name)), "")
        or next((company[0] for company in map(_COMPANY.match, cover) if company), "")
    )


def _owns(line: str) -> bool:
    return not re.search(r"reprinted|reproduced (?:with|from)|adapted (?:from|with)", line, re.I)


def _name_in(holder: str) -> str:
    name = re.split(r"[.;|(]|,? *\b(?:19|20)\d\d|all rights", holder, flags=re.IGNORECASE)[0]
    return name.strip(" ,®")


def _is_plain_name(name: str) -> bool:
    is_prose = re.search(r"(?i)author|holder|notice|owner|\b(?:is|are|this|laws?|and may)\b", name)
    return 2 < len(name) <= 60 and len(name.split()) <= 6 and name[0].isalpha() and not is_prose


def _is_body(line: str) -> bool:
    """Whether a line is an organisation's name and nothing else."""
    words = line.split()
    lower = [word for word in words if word.islower() and len(word) > 3]
    is_name = len(words) <= 10 and not lower and not re.search(r"(?i)[\d:|]|^from |guid", line)
    return is_name and (len(words) > 1 or not line.isascii()) and bool(_BODY.search(line))


def _is_name_line(line: str) -> bool:
    """A publisher's name with little else, such as "NICE guideline" or its address on the web."""
    return len(_register().pattern.sub("", line).split()) <= 3 and not line.endswith((".", ":"))


def _in_file_name(words: list[str]) -> str:
    register = _register()
    for position, word in enumerate(words):
        short = register.short_names.get(word.lower(), "")
        is_coded = any(re.search(r"\d|^guid", after) for after in words[position + 1 :][:1])
        if short and (register.groups[short] == "any_case" or (position == 0 and is_coded)):
            return short
    return ""
