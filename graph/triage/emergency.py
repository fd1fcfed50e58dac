"""Recognises a present emergency by red flags, whatever the library holds."""

import contextlib
import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from guidegraph.graph.triage.framing import current_clauses, framed
from guidegraph.graph.triage.likeness import resembled_kind
from guidegraph.graph.triage.patterns import pattern, plain, red_flags
from guidegraph.kg.errors import EncoderError
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.text import is_latin

_LOOK_BACK = 90


class Emergency(NamedTuple):
    kind: str
    advice: str


def find_emergency(question: str, *, settings: LibrarySettings | None = None) -> Emergency | None:
    """None for a textbook question, a past event, a supposition or a symptom that is denied."""
    text = plain(question)
    clauses = current_clauses(text)
    if not any(clauses):
        return None
    ongoing = [c for c in clauses if framed("present", c)] if framed("over", text) else clauses
    name = _flagged_kind(text, clauses, ongoing)
    if not name and is_latin(text):
        # The rules must work without a model; the search that follows reports what is wrong.
        with contextlib.suppress(EncoderError):
            name = resembled_kind(ongoing, settings or LibrarySettings())
    if not name:
        return None
    kind = next(kind for kind in red_flags()["kinds"] if kind["name"] == name)
    chinese = len(re.findall("[\u3400-\u9fff]", text)) > len(text.split()) / 2
    return Emergency(kind=name, advice=kind["advice_zh" if chinese else "advice"])


def _flagged_kind(text: str, clauses: Sequence[str], ongoing: Sequence[str]) -> str | None:
    @cache
    def holds(name: str, even_if_over: bool) -> bool:
        if name in red_flags()["context"]:
            return _affirmed(pattern("context", name), [text])
        return _affirmed(pattern("signs", name), clauses if even_if_over else ongoing)

    for kind in red_flags()["kinds"]:
        lasting = kind.get("even_if_over", False)
        for rule in kind["rules"]:
            needs = [need.split("|") for need in rule.split(" + ")]
            if all(any(holds(name, lasting) for name in need) for need in needs):
                return str(kind["name"])
    return None


def _affirmed(sign: re.Pattern[str], clauses: Sequence[str]) -> bool:
    for clause in clauses:
        for match in sign.finditer(clause):
            before = clause[max(0, match.start() - _LOOK_BACK) : match.start()]
            absent = _ends_with("denied", before) or _ends_with("mentioned", before)
            if not absent and not _in_denied_list(before, clause[match.end() :]):
                return True
    return False


def _ends_with(frame: str, before: str) -> bool:
    return bool(pattern("frames", frame, " ?$").search(before))


def _in_denied_list(before: str, after: str) -> bool:
    """The middle of "no fever, chest pain or rash"."""
    listed = re.match(r"(?: \w+)?(?:, \w+(?: \w+){0,2}){0,5},? n?or ", after[:_LOOK_BACK])
    return bool(listed) and before.endswith(", ") and _ends_with("denied", f"{before}or")
