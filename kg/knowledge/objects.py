"""Reads a relation's objects from a stretch of text, in the form that the ontology gives it."""

import re
from typing import NamedTuple

from guidegraph.kg.knowledge.ontology import Relation
from guidegraph.kg.knowledge.phrases import Item, names, phrases
from guidegraph.kg.knowledge.recognition import Text, uncapitalized
from guidegraph.kg.knowledge.records import Term
from guidegraph.kg.knowledge.setting import Setting, condition, tidy
from guidegraph.kg.knowledge.wording import FUNCTION_WORDS

_CLAUSE_END = re.compile(
    r"[;:]|, (?:which|and (?:is|it|can|may)|but|although|with|while|whereas|often|usually)\b"
    r"| (?:that|which|and is|characteri[sz]ed by|in which)\b"
)
_FIGURE = re.compile(
    r"\d(?:\d|[.,]\d)* ?(?:%|percent|million|billion|per |in \d|(?:m|mc|µ|μ|k)?g\b|ml\b|units?\b|iu\b|drops?\b)"
)
_GRADE = re.compile(
    r"\b(?:mild|moderate|severe|early|intermediate|advanced|(?:stage|grade|class) [\divx]+[a-c]?)\b"
)
_COMBINATION = re.compile(r"\bcombination of [^,;:]+")
_ALONE = re.compile(r"\b(?:monotherapy|(?:\S+ )?course)\b")
_LONGEST_CLAUSE = 40
# A phrase that ends in an entity of one of these types cannot stand for one of the others.
_AILMENTS = frozenset({"disease", "symptom", "sign"})
_REMEDIES = frozenset({"drug", "treatment"})


class Target(NamedTuple):
    """An object, what qualifies it alone, and where its words end."""

    term: Term
    conditions: list[str]
    end: int


def objects(
    setting: Setting, relation: Relation, text: Text, start: int, end: int, *, listed: bool = False
) -> list[Target]:
    if relation.form in ("name", "phrase"):
        return targets(setting, relation, text, start, end, relation.object, listed=listed)
    words = text.text[start:end]
    if relation.form == "clause" and not listed:
        cuts = (m.start() for m in _CLAUSE_END.finditer(words.lower()))
        words = words[: next((cut for cut in cuts if words.count(" ", 0, cut) >= 3), None)]
    elif relation.form == "figure":
        figure = _FIGURE.search(words.lower())
        if not figure or (words.count(" ", 0, figure.start()) > 5 and not listed):
            return []
    elif relation.form == "grade":
        words = re.split(r"[:(,]", words)[0]
        if not _GRADE.search(words.lower()) or words.count(" ") > 5:
            return []
    wording = re.sub(r"(?:,? (?:and|or))+$", "", tidy(words))
    if len(wording) < 3 or wording.count(" ") > _LONGEST_CLAUSE:
        return []
    if wording.rpartition(" ")[2].lower() in FUNCTION_WORDS or wording.count("(") != wording.count(
        ")"
    ):
        return []
    return [Target(Term(uncapitalized(wording), "", relation.object[0]), [], start + len(words))]


def targets(
    setting: Setting,
    relation: Relation | None,
    text: Text,
    start: int,
    end: int,
    types: list[str],
    *,
    listed: bool = False,
) -> list[Target]:
    """Without a relation, only known entities: that is how subjects are read."""
    if relation and relation.form == "phrase":
        items = [i for i in phrases(text, start, end, listed=listed) if _fits(i, types)]
    else:
        items = names(text, start, end, types)
    found = []
    for item in items:
        last = item.stop >= max(other.stop for other in items)
        conditions = [condition(text.text[item.end : end if last else item.stop])]
        if item.head and item.head.type in _REMEDIES:
            conditions += _regimen(text, start, item)
        found.append(Target(setting.term(text, item, types), conditions, item.end))
    # What follows the last of a series of treatments qualifies them all.
    if len(found) > 1 and set(types) <= _REMEDIES | {"examination"}:
        shared = found[-1].conditions[0]
        if not shared[:1].isdigit():
            found = [target._replace(conditions=[*target.conditions, shared]) for target in found]
    return found


def _fits(item: Item, types: list[str]) -> bool:
    if item.head is None or item.head.type in types:
        return True
    if set(types) <= _AILMENTS:
        return item.head.type in _AILMENTS or item.start < item.head.start
    return True


def _regimen(text: Text, start: int, item: Item) -> list[str]:
    """That it is meant in a combination, alone, or as a course."""
    found = [
        m for m in _COMBINATION.finditer(text.lowered, start) if m.start() < item.start < m.end()
    ]
    found += _ALONE.finditer(text.lowered, start, item.start)
    return [tidy(text.text[match.start() : match.end()]).removeprefix("a ") for match in found]
