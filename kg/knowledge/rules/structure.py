"""Facts that a list or a section states by its layout."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from guidegraph.kg.clinical.assertion import AGAINST, DOUBT, NEGATION
from guidegraph.kg.knowledge.rules.clauses import (
    Span,
    condition,
    has_verb,
    is_hedged,
    opening_adverbial,
    shortened,
    tidy,
)
from guidegraph.kg.knowledge.rules.labels import (
    announced,
    has_owner,
    is_treatment,
    label_condition,
    lists_treatments,
    subjects_of,
)
from guidegraph.kg.knowledge.rules.objects import entities, objects
from guidegraph.kg.knowledge.rules.sentences import read_sentence
from guidegraph.kg.knowledge.rules.setting import Setting
from guidegraph.kg.knowledge.word_classes import AILMENTS
from guidegraph.kg.passages import BULLET, Passage
from guidegraph.kg.text import sentence_ranges

Line = tuple[int, int, int]  # its depth in a list, its start and its end

_LINE = re.compile(rf"^( *)({BULLET})?(.+)$", re.MULTILINE)
_LONGEST_LABEL = 14
# A lead-in that ends so goes on with circumstances or advice, not with the things that it names.
_OPEN_ENDED = re.compile(r"\b(?:if|when|who|that|to|should|by|on|about|account|with|an?|of|in)\W*$")
_LIMITING = re.compile(
    r"\b(?:if|when|unless|who|(?:people|adults|patients|children) (?:with|aged))\b", re.I
)
_FOLLOWS = re.compile(r"\b(?:following|includ\w+|as follows|such as)\b|\bare:?$")


def read_prose(setting: Setting, heading: str) -> None:
    """A paragraph or a list. Each line is read as sentences, then as the opening of a list."""
    text = setting.text
    lines = [
        (len(match[1]) // 2 + bool(match[2]), match.start(3), match.end(3))
        for match in _LINE.finditer(text.text)
    ]
    openers: list[tuple[int, Span]] = []  # the sentences that the current line hangs from
    for number, (depth, start, end) in enumerate(lines):
        after = (n for n in range(number + 1, len(lines)) if lines[n][0] <= depth)
        below = lines[number + 1 : next(after, None)]
        items = [(first, last) for deeper, first, last in below if deeper == depth + 1]
        sentences = [(start + a, start + b) for a, b in sentence_ranges(text.text[start:end])]
        openers = [opener for opener in openers if opener[0] < depth]
        here = _beneath(setting, [span for _, span in openers])
        openers += [(depth, sentence) for sentence in sentences[-1:]]
        if here is None:
            continue
        for sentence in sentences[:-1] if items else sentences:
            read_sentence(here, sentence)
            _read_labelled(here, sentence)
        if items and sentences and not read_sentence(here, sentences[-1], items):
            _read_lead_in(here, heading, sentences[-1], below)
    if lines and lines[0][0] > 0:
        _read_items(setting, heading, heading, _with_examples(setting, lines), None)


def _beneath(setting: Setting, openers: Sequence[Span]) -> Setting | None:
    """An item holds only as far as the lines that it hangs from do; under "Do not:", not at all."""
    text = setting.text
    openers = [(start, end) for start, end in openers if text.text[end - 1] != "."]
    if not openers:
        return setting
    if any(
        AGAINST.search(text.lowered, max(a, b - 30), b) or DOUBT.search(text.lowered, a, b)
        for a, b in openers
    ):
        return None
    lines = (tidy(text.text[start:end].lstrip("0123456789. ")) for start, end in openers)
    limits = [shortened(line) for line in lines if _LIMITING.search(line)]
    return replace(setting, conditions=[*limits, *setting.conditions], quote_from=openers[0][0])


def read_subheading(setting: Setting, passage: Passage) -> None:
    """Under "Tests", the heading "Biopsy" names one. Give the first passage of its section."""
    text = setting.text
    opening = next(iter(sentence_ranges(text.text)), (0, 0))
    sentence = text.lowered[opening[0] : opening[1]]
    if len(passage.heading) < 2 or is_hedged(sentence) or NEGATION.search(sentence):
        return
    parent, own = passage.heading[-2:]
    label = setting.recognizer.label(own)
    for name in announced(setting.ontology, parent):
        relation = setting.ontology.relations[name]
        for target in (
            objects(setting, relation, label, (0, len(own))) if relation.subheadings else ()
        ):
            if any(mention.key == target.term.key for mention in text.within(*opening)):
                others = [topic for topic in setting.topics[:-1] if topic.key != target.term.key]
                outer = replace(setting, topics=[*others, *setting.topics[-1:]])
                for subject in subjects_of(outer, parent, relation):
                    setting.state(subject, name, target.term, [], opening)


def _with_examples(setting: Setting, lines: Sequence[Line]) -> list[Span]:
    """The outermost items, and those nested under one that only names a group."""
    items, grouping = [], False
    for depth, start, end in lines:
        words = setting.text.lowered[start:end]
        if depth == lines[0][0]:
            grouping = (
                words.count(" ") < 5
                and not has_verb(words)
                and not announced(setting.ontology, words)
            )
            items.append((start, end))
        elif grouping and depth == lines[0][0] + 1:
            items.append((start, end))
    return items


def _read_labelled(setting: Setting, sentence: Span) -> None:
    """As in "Side effects: nausea, rash"."""
    start, end = sentence
    colon = setting.text.text.find(": ", start, end)
    if colon > 0 and setting.text.text.count(" ", start, colon) < 4:
        label = setting.text.text[start:colon]
        _read_items(setting, label, label, [(colon + 2, end)], start)


def _read_lead_in(setting: Setting, heading: str, lead_in: Span, lines: Sequence[Line]) -> None:
    label = setting.text.text[lead_in[0] : lead_in[1]]
    lowered, relations = label.lower(), setting.ontology.relations
    names, inherited = announced(setting.ontology, label), announced(setting.ontology, heading)
    items = _with_examples(setting, lines)
    short = lowered.count(" ") < _LONGEST_LABEL and lowered[-1] != "."
    if any(relations[name].form == "clause" for name in names):
        _read_items(setting, label, label, items, lead_in[0])
    elif _OPEN_ENDED.search(lowered) and not lowered.endswith("ed in:"):
        return
    elif names and (short or _FOLLOWS.search(lowered)):
        # Under "Signs of a relapse", "the following signs" are not those of the disease.
        owner = heading if names[0] in inherited and not has_owner(label) else label
        _read_items(setting, label, owner, items, lead_in[0])
    elif {relations[name].form for name in inherited} == {"phrase"}:
        if is_hedged(lowered) or NEGATION.search(lowered):
            items = [item for item in items if _is_named(setting, item, described=True)]
        elif "includ" not in lowered:
            items = [item for item in items if _is_named(setting, item, described=label[-1] != ":")]
        _read_items(setting, heading, heading, items, lead_in[0])


def _is_named(setting: Setting, item: Span, *, described: bool) -> bool:
    """Whether it opens with an ailment; if `described`, then with a colon."""
    end = setting.text.text.find(":", *item) if described else item[1]
    return end > 0 and bool(entities(setting, setting.text, (item[0], end), AILMENTS))


def _read_items(
    setting: Setting, label: str, owner: str, items: Sequence[Span], start: int | None
) -> None:
    """`label` announces the relation, and `owner` names its subject or leaves it to the topic."""
    text = setting.text
    for name in announced(setting.ontology, label):
        relation = setting.ontology.relations[name]
        if is_treatment(relation) and not lists_treatments(setting, label):
            continue
        if relation.form == "clause":
            subjects = setting.topic(relation.subject, relation)
            limit = "" if start is None else shortened(tidy(label.lstrip("0123456789. ")))
        else:
            subjects = subjects_of(setting, owner, relation)
            limit = condition(opening_adverbial(setting.recognizer.label(label), 0, len(label)))
        for first, last in items if subjects else ():
            end = first + next(iter(sentence_ranges(text.text[first:last])), (0, 0))[1]
            if relation.form != "clause" and is_statement(text.lowered[first:end]):
                continue
            found = objects(setting, relation, text, (first, end), listed=True, label=label)
            for subject, target in product(subjects, found):
                limits = [limit or label_condition(label), *target.conditions]
                quote = (first if start is None else start, end)
                setting.state(subject, name, target.term, limits, quote)


def is_statement(lowered: str) -> bool:
    """Whether an item is a sentence or a doubt, rather than a name with a description."""
    name = re.split(r"[(:–]| (?:that|which|who|if|when|where|-) ", lowered)[0]
    return has_verb(name) or is_hedged(name) or bool(DOUBT.search(lowered))
