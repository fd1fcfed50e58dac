"""Recognises a present emergency by red flags, whatever the library holds."""

import re
from collections.abc import Sequence
from functools import cache

from pydantic import BaseModel

from guidegraph.graph.triage.framing import current_clauses, framed
from guidegraph.graph.triage.patterns import pattern, plain, red_flags

_LOOK_BACK = 90


class Emergency(BaseModel):
    kind: str
    advice: str


def find_emergency(question: str) -> Emergency | None:
    """None for a textbook question, a past event, a supposition or a symptom that is denied."""
    text = plain(question)
    clauses = current_clauses(text)
    if not clauses:
        return None
    ongoing = [c for c in clauses if framed("present", c)] if framed("over", text) else clauses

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
                chinese = len(re.findall("[\u3400-\u9fff]", text)) > len(text.split()) / 2
                advice = kind["advice_zh" if chinese else "advice"]
                return Emergency(kind=kind["name"], advice=advice)
    return None


def _affirmed(sign: re.Pattern[str], clauses: Sequence[str]) -> bool:
    for clause in clauses:
        for match in sign.finditer(clause):
            before = clause[max(0, match.start() - _LOOK_BACK) : match.start()]
            if not (_ends_with("denied", before) or _ends_with("mentioned", before)):
                if not _in_denied_list(before, clause[match.end() :]):
                    return True
    return False


def _ends_with(frame: str, before: str) -> bool:
    return bool(pattern("frames", frame, " ?$").search(before))


def _in_denied_list(before: str, after: str) -> bool:
    """The middle of "no fever, chest pain or rash"."""
    listed = re.match(r"(?: \w+)?(?:, \w+(?: \w+){0,2}){0,5},? n?or ", after[:_LOOK_BACK])
    return bool(listed) and before.endswith(", ") and _ends_with("denied", f"{before}or")
