"""Reads a relation's objects from a stretch of text, in the form that the ontology gives it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from guidegraph.kg.clinical.assertion import AGAINST
from guidegraph.kg.clinical.figures import first_amount
from guidegraph.kg.knowledge.ontology import Relation
from guidegraph.kg.knowledge.recognition import Text
from guidegraph.kg.knowledge.records import Term
from guidegraph.kg.knowledge.rules.clauses import (
    Span,
    condition,
    has_verb,
    shortened,
    tidy,
    unsentenced,
    untitled,
)
from guidegraph.kg.knowledge.rules.phrases import Item, names, phrases
from guidegraph.kg.knowledge.rules.setting import Setting
from guidegraph.kg.knowledge.word_classes import AILMENTS, FUNCTION_WORDS, REMEDIES

_CLAUSE_END = re.compile(
    r"[;:] |, (?:which|and (?:is|it|can|may)|but|although|with|while|whereas|often|usually)\b"
    r"| (?:that|which|and is|characteri[sz]ed by|in which)\b"
)
_FIGURE_END = re.compile(r",? (?:whereas|and is|resulting in|which)\b")
_GRADE = re.compile(
    r"\b(?:mild|moderate|severe|early|intermediate|advanced|(?:stage|grade|class) [\divx]+[a-c]?)\b"
)
_GRADE_END = re.compile(r"[:(,–—]| (?:is|are|this) ")
_LIST_MARKS = re.compile(r"(?:,? (?:and|or))+$|^(?:[a-z]|[ivx]+|\d{1,2})[.)] ")
_EMPTY_CLAUSE = re.compile(
    r"an? (?:(?:very|un|relatively|common|rare|major|serious|important|frequent|medical|chronic"
    r"|complex|known|potential),? ?)*(?:disease|disorder|condition|complication|illness|infection)"
    r"(?: (?:in(?! which)|among|worldwide)\b|$)"
    r"|(?:these|this|such|required|necessary|needed|appropriate|indicated"
    r"|possible)\b"
)
_COMBINATION = re.compile(r"\bcombination of [^,;:]+")
_REGIMEN = re.compile(r"\b(?:monotherapy|(?:high|low|large) doses|(?:\S+ )?course)\b")
_WITH_ANOTHER = re.compile(
    r"\b(?:together with|plus|with either|(?:combined|in combination) with)\b"
)
_PROVISO = re.compile(r"\b(?:unless|except|only if)\b")
_NEXT_CLAUSE = re.compile(r"; (?![^(]*\))")
_LONGEST_CLAUSE = 40
_SHORTEST_CLAUSE = 5


class Target(NamedTuple):
    """A subject or an object, and what qualifies it alone."""

    term: Term
    conditions: list[str]


def objects(
    setting: Setting,
    relation: Relation,
    text: Text,
    span: Span,
    *,
    listed: bool = False,
    label: str = "",
) -> list[Target]:
    """A list item or a cell is `listed`. A figure goes by its `label`, such as "daily dose"."""
    if relation.form == "phrase":
        return _phrases(setting, relation, text, span, listed)
    if relation.form in ("name", "kind"):
        advised_against = listed and AGAINST.search(text.lowered, *span)
        if advised_against and not relation.warning:
            return []
        return entities(setting, text, span, relation.object)
    words, conditions = text.text[span[0] : span[1]], []
    if relation.form == "clause":
        cuts = (cut.start() for cut in _CLAUSE_END.finditer(words) if not listed)
        words = words[: next((n for n in cuts if len(words[:n].split()) >= _SHORTEST_CLAUSE), None)]
    elif relation.form == "figure":
        if not _has_figure(words, label, listed):
            return []
        words = f"{untitled(tidy(label))}: {tidy(_FIGURE_END.split(words)[0])}"
    else:
        grade = _GRADE_END.split(words)[0]
        if not _GRADE.search(grade.lower()) or grade.count(" ") > _SHORTEST_CLAUSE:
            return []
        words, conditions = grade, [shortened(tidy(words[len(grade) :].lstrip(",:–— ")))]
    wording = _LIST_MARKS.sub("", tidy(words))
    if not _is_whole(wording.lower()):
        return []
    return [Target(Term(unsentenced(wording), "", relation.object[0]), conditions)]


def _has_figure(words: str, label: str, listed: bool) -> bool:
    if listed and any(first_amount(f"1 {word}") for word in re.findall(r"\w+|%", label)):
        return bool(re.match(r"\W*\d", words))  # the unit stands in the header
    figure = first_amount(words)
    return figure is not None and (listed or words.count(" ", 0, figure.start) <= 5)


def _is_whole(wording: str) -> bool:
    return (
        len(wording) > 2
        and wording.count(" ") <= _LONGEST_CLAUSE
        and wording.rpartition(" ")[2] not in (*FUNCTION_WORDS, "have", "has", "are", "is")
        and wording.count("(") == wording.count(")")
        and not _EMPTY_CLAUSE.match(wording)
    )


def entities(setting: Setting, text: Text, span: Span, types: Sequence[str]) -> list[Target]:
    """Only known entities: that is how subjects are read too."""

    def is_known(item: Item) -> bool:
        name = setting.recognizer.label(f"{text.text[item.start : item.end]} {item.noun}")
        return any(m.end - m.start == len(name.text) and m.type in types for m in name.mentions)

    items = [item for item in names(text, *span, types) if item.head or is_known(item)]
    return _qualified(setting, text, span, items, types)


def _phrases(
    setting: Setting, relation: Relation, text: Text, span: Span, listed: bool
) -> list[Target]:
    start, end = span
    # As in "Skin: rash, itching". Elsewhere a colon comes between a thing and its description.
    group = re.match(r"([^:(]{2,45}?)(?::| [-–]) ", text.text[start:end])
    if group and listed and relation.warning and not has_verb(text.lowered[start:end]):
        found = _phrases(setting, relation, text, (start + group.end(), end), listed)
        return [
            target._replace(conditions=[tidy(group[1]), *target.conditions]) for target in found
        ]
    items = [item for item in phrases(text, *span, listed=listed) if _fits(item, relation.object)]
    return _qualified(setting, text, span, items, relation.object)


def _fits(item: Item, types: Sequence[str]) -> bool:
    """A drug is no symptom, but "elevated" and the name of a test can be a sign."""
    if item.head is None or item.head.type in (*types, *AILMENTS) or "risk_factor" in types:
        return True
    return item.start < item.head.start and item.head.type != "drug"


def _qualified(
    setting: Setting, text: Text, span: Span, items: Sequence[Item], types: Sequence[str]
) -> list[Target]:
    found = []
    last = max((item.stop for item in items), default=0)
    for item in items:
        tail = text.text[item.end : span[1] if item.stop == last else item.stop]
        conditions = [condition(_NEXT_CLAUSE.split(tail)[0])]
        if item.head and item.head.type in REMEDIES:
            conditions += _regimen(text, span, item)
        found.append(Target(setting.term(text, item, types), conditions))
    # What follows the last of a series of treatments or tests qualifies them all.
    shared = found[-1].conditions[0] if found else ""
    if _PROVISO.search(shared) or (
        types[0] in (*REMEDIES, "examination")
        and shared[:1].isalpha()
        and all(i.head or i.noun for i in items)
    ):
        return [target._replace(conditions=[*target.conditions, shared]) for target in found]
    return found


def _regimen(text: Text, span: Span, item: Item) -> list[str]:
    """That it is meant in a combination, alone, or as a course."""
    found = [
        m for m in _COMBINATION.finditer(text.lowered, *span) if m.start() < item.start < m.end()
    ]
    found += _REGIMEN.finditer(text.lowered, span[0], item.start)
    regimens = [tidy(text.text[slice(*match.span())]).removeprefix("a ") for match in found]
    is_part = _WITH_ANOTHER.search(text.lowered, *span)
    return [shortened(tidy(text.text[slice(*span)]))] if is_part else regimens
