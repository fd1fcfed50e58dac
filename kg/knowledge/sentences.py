"""Facts that a sentence states through one of the ontology's cues."""

import re
from collections.abc import Iterator, Sequence

from guidegraph.kg.knowledge.clauses import (
    Span,
    condition,
    is_hedged,
    opening_adverbial,
    subject_before,
    tidy,
)
from guidegraph.kg.knowledge.cues import Cue
from guidegraph.kg.knowledge.objects import Target, objects, targets
from guidegraph.kg.knowledge.ontology import Relation
from guidegraph.kg.knowledge.recognition import Text
from guidegraph.kg.knowledge.records import Term
from guidegraph.kg.knowledge.setting import Setting, is_kin, mention_term
from guidegraph.kg.knowledge.wording import NEGATION

_ANAPHOR = re.compile(
    r"\W*(?:the|this) (?:disease|condition|disorder|infection|drug|medication)\W*$"
)
_PRONOUN = re.compile(r"\W*(?:it|they)\W*$")
_PURPOSE = re.compile(
    r"\b(?:for|to treat|treating|to manage|managing|to reduce|reducing|(?:treatment|management"
    r"|diagnosis|evaluation|assessment|signs|symptoms|control) of|(?P<patient>with|in|during|have|has|who are))"
    r" (?:(?!with\b|and\b|or\b|who\b|without\b|no\b|risk\b|of\b)[\w-]+ ){0,3}$"
)
_STANCE = re.compile(
    r"\b(?:(?:first|second|third)[- ]line|off-label|adjunct(?:ive)?|short-term|long-term|routinely"
    r"|rarely|consider(?=(?:ed)?\b))"
)
# What may stand in a cue's "...", besides modifiers. Any of these starts another statement.
_OTHER_CLAUSE = re.compile(r"\b(?:but|whereas|although|because|while|who|if|when|than)\b")
_OPENS_LIST = re.compile(r"(?:\b(?:following|these|below|of|either|one)\b[^.:]*|^[\s,]*):?\s*$")
_DENIED_LATER = re.compile(
    r"(?:(?!\b(?:if|when|who|whom|that|which|unless|where|but|and|or|because|as|although|while)\b)[^;(])*"
    r"\b(?:is|are|was|do|does|did|has|have|should|may|can) ?not\b"
)
_PROVISO = re.compile(r"\b(?:if|when|for|(?:to|in) (?:people|adults|patients|children)) [^:]+")
_OTHER_PURPOSE = re.compile(r"\b(?:to prevent|prevention|prophyla\w+|preventive)\b")


def read_sentence(setting: Setting, span: Span, items: Sequence[Span] = ()) -> bool:
    """Records its facts. Returns whether they used up the list `items` that the sentence opens."""
    text, (start, end) = setting.text, span
    lowered = text.lowered[start:end]
    matches = list(setting.ontology.cues.search(lowered))
    for name in setting.section:
        matches += setting.ontology.section_cues[name].search(lowered)
    if not matches or is_hedged(lowered):
        return False
    used = False
    for cue, name, match in matches:
        if not _is_denied(text, cue, match, span):
            used |= _read_match(setting, name, match, span, _slots(text, cue, match, span), items)
    return used


def _slots(text: Text, cue: Cue, match: re.Match[str], span: Span) -> dict[str, Span]:
    start, end = span
    slots = {
        name: (start + match.start(name), start + match.end(name)) for name in match.groupdict()
    }
    if cue.before:
        slots[cue.before] = subject_before(text, start, start + match.start(), loose=cue.loose)
    if cue.after:
        slots[cue.after] = (start + match.end(), end)
    if "object" in slots and "{object=" in cue.source:
        slots["object"] = (slots["object"][0], end)
    return slots


def _is_denied(text: Text, cue: Cue, match: re.Match[str], span: Span) -> bool:
    """Whether the cue is negated, or its gap hides another clause or another subject."""
    first, last = span[0] + match.start(), span[0] + match.end()
    own = match[0]
    for name in match.groupdict():
        own = own.replace(match[name], " ")
    strangers = [*NEGATION.findall(own), *_OTHER_CLAUSE.findall(own)]
    if "{subject}" not in cue.source and cue.after:
        strangers += re.findall(r"\b(?:of|for|from|with)\b", own)
    if not set(re.findall(r"[a-z]+", cue.source)).issuperset(strangers):
        return True
    adverbial = opening_adverbial(text, span[0], first).lower()
    before = re.sub(r"\([^)]*\)", "", text.lowered[span[0] : first].replace(adverbial, ""))
    before = re.split(r"; |\bbut ", before)[-1]
    return bool(NEGATION.search(before) or _DENIED_LATER.match(text.lowered, last, span[1]))


def _read_match(
    setting: Setting,
    name: str,
    match: re.Match[str],
    span: Span,
    slots: dict[str, Span],
    items: Sequence[Span],
) -> bool:
    text, relation = setting.text, setting.ontology.relations[name]
    first, last = span[0] + match.start(), span[0] + match.end()
    sentence = text.lowered[span[0] : span[1]]
    if "disease" in relation.subject and relation.inverse and _OTHER_PURPOSE.search(sentence):
        return False
    conditions = [condition(opening_adverbial(text, span[0], first)), *_STANCE.findall(sentence)]
    if all(end <= last for _, end in slots.values()):
        conditions.append(condition(text.text[last : span[1]]))
    sides: dict[str, list[tuple[Target, int]]] = {}
    used = False
    for side in ("object", "subject"):
        found = _side(setting, relation, side, span, slots.get(side), first)
        sides[side] = [(target, span[1]) for target in found]
        if not found and items and side in slots and slots[side][1] == span[1]:
            rest = text.lowered[slots[side][0] : span[1]]
            if _OPENS_LIST.search(rest):
                used = True
                conditions += _PROVISO.findall(text.text, *slots[side])
                sides[side] = list(_listed(setting, relation, side, items))
        if not sides[side]:
            return False
    quote_end = span[1]
    if items and not used and text.text[span[1] - 1] == ":":
        # The list says when the sentence applies.
        quote_end = items[-1][1]
        clause = re.split(r" (?=if\b|when\b|who\b|with\b)", text.text[last : span[1]])[-1]
        lines = "; ".join(tidy(text.text[a:b]) for a, b in items)
        conditions.append(condition(f"{clause} {lines}"))
    for subject, subject_end in sides["subject"]:
        for target, target_end in sides["object"]:
            term = target.term
            if relation.form == "figure":
                term = term._replace(
                    wording=f"{_label(text, span[0], first, match)}: {term.wording}"
                )
            limits = [*conditions, *subject.conditions, *target.conditions]
            quote = (span[0], max(quote_end, subject_end, target_end))
            setting.state(subject.term, name, term, limits, quote)
    return used


def _side(
    setting: Setting, relation: Relation, side: str, span: Span, slot: Span | None, cue_start: int
) -> list[Target]:
    text = setting.text
    types = relation.subject if side == "subject" else relation.object
    if slot is None:
        return [
            Target(term, [], span[1])
            for term in _implied(setting, relation, types, span, cue_start)
        ]
    if side == "object":
        return objects(setting, relation, text, *slot)
    words = text.lowered[slot[0] : slot[1]]
    if _ANAPHOR.match(words):
        return [Target(term, [], slot[1]) for term in setting.topic(types, relation)]
    if _PRONOUN.match(words):
        previous = text.text.rfind(". ", 0, max(0, span[0] - 2))
        opening = previous + 2 if previous >= 0 else 0
        named = [m for m in text.within(opening, span[0], types) if m.start == opening]
        return [Target(mention_term(setting.recognizer, text, m), [], slot[1]) for m in named]
    found = targets(setting, None, text, *slot, types)
    if relation.warning and re.search(r"combin|together|\bboth\b|concurrent| with ", words):
        return found if len(found) == 1 else []  # a warning on a pair is none on either alone
    return found


def _listed(
    setting: Setting, relation: Relation, side: str, items: Sequence[Span]
) -> Iterator[tuple[Target, int]]:
    text = setting.text
    for start, end in items:
        if is_hedged(text.lowered[start:end]):
            continue
        if side == "object":
            found = objects(setting, relation, text, start, end, listed=True)
        else:
            found = _side(setting, relation, side, (start, end), (start, end), start)
        yield from ((target, end) for target in found)


def _implied(
    setting: Setting, relation: Relation, types: list[str], span: Span, cue_start: int
) -> list[Term]:
    """What a sentence is about when its cue has no place for it: named nearby, or the topic."""
    text, topic = setting.text, setting.topic(types, relation)
    purposes, patients, others = [], [], []
    for mention in text.within(*span, types):
        term = mention_term(setting.recognizer, text, mention)
        if lead := _PURPOSE.search(text.lowered, max(span[0], mention.start - 70), mention.start):
            (patients if lead["patient"] else purposes).append(term)
        elif mention.start < cue_start:
            others.append(term)
    if purposes:
        return purposes[:1]
    if "disease" not in types:
        named = [*patients, *others]
        return topic if not named else named[:1] if len({t.key for t in named}) == 1 else []
    kin = [term for term in patients if topic and is_kin(term.key, topic[0].key)]
    if relation.warning:  # "avoid in asthma" is about asthma, whatever the document is about
        return (kin or [term for term in patients if term.type == "disease"] or patients or topic)[
            :1
        ]
    return kin[:1] or topic


def _label(text: Text, start: int, first: int, match: re.Match[str]) -> str:
    """What a figure measures: the cue's noun with its modifiers, such as "usual starting dose"."""
    noun = next(
        (w for w in re.finditer(r"\w+", match[0]) if len(w[0]) > 3 and w[0] != "with"), match
    )
    for name in ("prevalence", "incidence"):
        noun = re.search(name, match[0]) or noun
    words = text.lowered[start : first + noun.end() - (match.start() if noun is match else 0)]
    if words.endswith(("s", "ing")):  # a verb, as in "affects"
        return noun[0]
    return " ".join(re.split(r"[,;:.(]|\b(?:the|a|an|and|with|has)\b", words)[-1].split()[-5:])
