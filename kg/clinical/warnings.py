"""How gravely a sentence warns, and of whom. Each function takes lower-case text."""

import re
from collections.abc import Iterator
from typing import Literal, get_args

from guidegraph.kg.clinical.rules import read_rules, whole_words

Severity = Literal["contraindicated", "avoid", "change the dose", "caution"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # the gravest first

_RULES = {name: whole_words(rule) for name, rule in read_rules("warnings").items()}
TOGETHER, EFFECT, HARMLESS = _RULES["together"], _RULES["effect"], _RULES["harmless"]
REFERS_BACK = _RULES["refers_back"]

_ASIDE = re.compile(r"\[see [^\]]*\]?|\(see [^)]*\)?")
# "If metformin is contraindicated, offer another" warns of nothing.
_SUPPOSED = re.compile(
    r"\b(?:if|when|where|unless|for whom|in whom|who have)\b"
    r"[^,;:]*?\b(?:contra-?indicat\w+|stopped)"
)
_CLASS_FIRST = re.compile(r"(inhibitor|inducer)s? of (.*)")
_STRENGTHS = {"potent": "strong", "p-glycoprotein": "p-gp"}
_REACH = 220  # characters


def severity_of(text: str) -> Severity | None:
    """Of "no change is needed in mild disease; avoid it in severe", that of the second half."""
    clauses = re.split(r";|\bbut\b|\bhowever\b", _SUPPOSED.sub(" ", _ASIDE.sub("", text)))
    warning = " ".join(clause for clause in clauses if not HARMLESS.search(clause))
    return next((name for name in SEVERITIES if _RULES[name].search(warning)), None)


def is_had_already(text: str, start: int, end: int) -> bool:
    """Whether text[start:end] describes the patient, and is not a harm that might come."""
    window = max(0, start - _REACH), start
    had, feared = (
        max((found.end() for found in _RULES[name].finditer(text, *window)), default=-1)
        for name in ("has_already", "may_get")
    )
    return had > feared and not _RULES["not_yet"].match(text, end + 1)


def enzyme_classes(text: str) -> Iterator[tuple[int, int, str]]:
    """Where each is named, and one name for every way of writing it."""
    for found in _RULES["enzyme_class"].finditer(text) if "cyp" in text or "p-g" in text else ():
        plain = re.sub(r" \([^)]*\)|\bcombined |^and |s$", "", found[0])
        plain = _CLASS_FIRST.sub(r"\2 \1", plain)
        plain = plain.replace("cytochrome p450 ", "cyp").replace("cyp ", "cyp")
        name = " ".join(_STRENGTHS.get(word, word) for word in plain.split())
        name = re.sub(r"cyp\w+|oatp\w*|bcrp", lambda m: m[0].upper(), name).replace("p-gp", "P-gp")
        yield *found.span(), name
