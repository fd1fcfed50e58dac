"""Reads a relation's objects from a stretch of text, in the form that the ontology gives it."""

import re
from typing import NamedTuple

from guidegraph.kg.knowledge.clauses import condition, has_verb, shortened, tidy
from guidegraph.kg.knowledge.ontology import Relation
from guidegraph.kg.knowledge.phrases import Item, names, phrases
from guidegraph.kg.knowledge.recognition import Text, uncapitalized
from guidegraph.kg.knowledge.records import Term
from guidegraph.kg.knowledge.setting import Setting
from guidegraph.kg.knowledge.wording import ADVISED_AGAINST, FUNCTION_WORDS, REMEDIES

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
_PROVISO = re.compile(r"\b(?:unless|except|only if)\b")
_EMPTY_DEFINITION = re.compile(
    r"an? (?:(?:very|un|relatively|common|rare|major|serious|important|frequent|medical|chronic|complex|known|potential),? ?)*"
    r"(?:disease|disorder|condition|complication|illness|infection)(?: (?:in|among|worldwide)\b|$)"
)
_LONGEST_CLAUSE = 40
# A phrase that ends in an entity of one of these types cannot stand for one of the others.
_AILMENTS = frozenset({"disease", "symptom", "sign"})


class Target(NamedTuple):
    """An object, what qualifies it alone, and where its words end."""

    term: Term
    conditions: list[str]
    end: int


def objects(
    setting: Setting, relation: Relation, text: Text, start: int, end: int, *, listed: bool = False
) -> list[Target]:
    if relation.form in ("name", "phrase", "kind"):
        return targets(setting, relation, text, start, end, relation.object, listed=listed)
    words, conditions = text.text[start:end], []
    if relation.form == "clause" and not listed:
        cuts = (m.start() for m in _CLAUSE_END.finditer(words.lower()))
        words = words[: next((cut for cut in cuts if words.count(" ", 0, cut) >= 4), None)]
        if _EMPTY_DEFINITION.match(tidy(words).lower()):
            return []
    elif relation.form == "figure":
        figure = _FIGURE.search(words.lower())
        if not figure or (words.count(" ", 0, figure.start()) > 5 and not listed):
            return []
    elif relation.form == "grade":
        words = re.split(r"[:(,–—]| (?:is|are|this) ", words)[0]
        conditions = [shortened(tidy(text.text[start + len(words) : end].lstrip(",:–— ")))]
        if not _GRADE.search(words.lower()) or words.count(" ") > 5:
            return []
    wording = re.sub(r"(?:,? (?:and|or))+$|^(?:[a-z]|[ivx]+|\d{1,2})[.)] ", "", tidy(words))
    if len(wording) < 3 or wording.count(" ") > _LONGEST_CLAUSE:
        return []
    if wording.rpartition(" ")[2].lower() in FUNCTION_WORDS or wording.count("(") != wording.count(
        ")"
    ):
        return []
    return [
        Target(Term(uncapitalized(wording), "", relation.object[0]), conditions, start + len(words))
    ]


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
        # As in "Skin: rash, itching". Elsewhere a colon comes between a thing and its description.
        colon = text.text.find(": ", start, min(end, start + 50))
        if listed and relation.warning and colon > 0 and not has_verb(text.lowered[start:end]):
            group = tidy(text.text[start:colon])
            found = targets(setting, relation, text, colon + 2, end, types, listed=True)
            return [target._replace(conditions=[group, *target.conditions]) for target in found]
        items = [i for i in phrases(text, start, end, listed=listed) if _fits(i, types)]
    else:
        items = [
            i
            for i in names(text, start, end, types)
            if i.head or _is_known(setting, text, i, types)
        ]
    found = []
    for item in items:
        last = item.stop >= max(other.stop for other in items)
        conditions = [condition(text.text[item.end : end if last else item.stop])]
        if item.head and item.head.type in REMEDIES:
            if (
                listed
                and ADVISED_AGAINST.search(text.lowered, item.end, min(end, item.end + 40))
                and not (relation and relation.warning)
            ):
                continue
            conditions += _regimen(text, start, item)
        found.append(Target(setting.term(text, item, types), conditions, item.end))
    # What follows the last of a series of treatments qualifies them all.
    if len(found) > 1:
        shared = found[-1].conditions[0]
        if _PROVISO.search(shared) or (
            set(types) <= {*REMEDIES, "examination"} and shared[:1].isalpha()
        ):
            found = [target._replace(conditions=[*target.conditions, shared]) for target in found]
    return found


def _is_known(setting: Setting, text: Text, item: Item, types: list[str]) -> bool:
    name = setting.recognizer.label(f"{text.text[item.start : item.end]} {item.noun}")
    return any(m.end - m.start == len(name.text) and m.type in types for m in name.mentions)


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
