"""What a heading, caption, column header or lead-in says about the text that it labels."""

import re
from functools import lru_cache

from guidegraph.kg.clinical.assertion import DOUBT, NEGATION
from guidegraph.kg.clinical.groups import group_words
from guidegraph.kg.knowledge.cues import CueIndex
from guidegraph.kg.knowledge.ontology import Ontology, Relation
from guidegraph.kg.knowledge.recognition import uncapitalized
from guidegraph.kg.knowledge.records import Term
from guidegraph.kg.knowledge.rules.clauses import tidy
from guidegraph.kg.knowledge.rules.objects import entities
from guidegraph.kg.knowledge.rules.setting import Setting, is_kin
from guidegraph.kg.knowledge.word_classes import REMEDIES

_AGAINST = re.compile(
    r"\b(?:avoid\w*|stop\w*|discontinu\w+|withdraw\w*|resistance|induced|fail(?:ed|ure of)"
    r"|interfer\w+|(?:can|may|that) cause|elevat\w+|raise|worsen\w*|outcomes?|goals?|aims?"
    r"|principles|adherence|costs?|trials?|stud(?:y|ies)|line of|response|duration)\b"
)
_LEGEND = re.compile(r"(?<=.{30}[a-z)\]])\. [A-Z].*")
_HARM = re.compile(
    r"\b(?:(?:can|may|that) (?:cause|raise|worsen|increase)|causes|induced|avoid\w*|interact\w*"
    r"|prevention of|prophyla\w+|associated with|risk factors|not recommended|allerg(?:ens?|y to)"
    r"|history)\b"
)
_TREATING = re.compile(
    r"treat|therap|manag|regimen|first-line|lifestyle|(?:medic\w+|drugs) for|\w medications|\banti"
)
_OWNER = re.compile(r"\b(?:of|for|with|from|(?<=ions )to|to (?:treat|prevent|diagnose|manage)) ")
_OWNED = re.compile(r"(?:s|risk|classification|severity) (?:of|for) ")
_NO_OWNER = re.compile(
    r"(?:the )?(?:following|disease|condition|treatment|therapy|use|choice|patients?|adults"
    r"|children|people|progression)\b(?! with)"
)
_OWNER_END = re.compile(r" (?:include|are|is|may|can|should)\b|$")
_GROUP = re.compile(
    r"(?:\b(?:in|for|during) |^[\d. ]*)"
    rf"((?:\w+ )?(?:people|patients|persons|{group_words('age', 'sex')})"
    r"(?: (?:with|who|aged|under|over|without|of)\b[^:()]+)?$"
    rf"|(?:{group_words('motherhood', 'impairment')})(?: women)?(?! (?!and|or)\w)\b"
    r"|the elderly|(?:pa?ed|ger)iatric\b|progression)"
    r"|\b((?:first|second|third)[- ]line|step \d|baseline|follow-up(?= monitoring))",
    re.IGNORECASE,
)


def announced(ontology: Ontology, label: str) -> tuple[str, ...]:
    """The relations whose objects it announces."""
    return _announced(ontology.headings, _LEGEND.sub("", label).lower())


@lru_cache(4096)
def _announced(headings: CueIndex, label: str) -> tuple[str, ...]:
    hits = [(match.start(), match.end(), name) for _, name, match in headings.search(label)]
    if not hits or DOUBT.search(label.rstrip("? ")) or _AGAINST.search(label):
        return ()
    # In "side effects of treatment" the first noun says what is listed; in "drug class", the last.
    start, end, _ = min(hits)
    while following := [hit for hit in hits if hit[0] == end + 1 and label[end] == " "]:
        start, end, _ = following[0]
    if NEGATION.search(label, 0, end + 30):
        return ()
    names = [name for first, _, name in hits if first == start]
    if label[end : end + 1] == "/":
        names += _announced(headings, label[end + 1 :])
    return tuple(dict.fromkeys(names))


@lru_cache(4096)
def label_condition(label: str) -> str:
    """Whom or what stage it confines its text to."""
    match = _GROUP.search(label.rstrip(": "))
    words = tidy(match[1] or match[2]) if match else ""
    return uncapitalized(words)


def is_treatment(relation: Relation) -> bool:
    return relation.object[0] in REMEDIES and bool(relation.inverse) and not relation.warning


def lists_treatments(setting: Setting, label: str) -> bool:
    """A list of "medicines" may as well be of those that cause the disease."""
    words = f"{setting.context} › {label.lower()}"
    return bool(_TREATING.search(words)) and not _HARM.search(words)


def has_owner(label: str) -> bool:
    """Whether it says whose signs, doses or risks these are."""
    owned = _OWNED.search(label.lower())
    return owned is not None and not _NO_OWNER.match(label.lower(), owned.end())


def subjects_of(setting: Setting, label: str, relation: Relation) -> list[Term]:
    """What it names, or else the topic. "Signs of" something unknown has no subject."""
    text, types = setting.recognizer.label(label), relation.subject
    topic = setting.topic(types, relation)
    # Whatever follows "in" is the circumstance: "treatment of gout in people with asthma".
    own = re.split(r" (?:in|during) ", text.lowered)[0]
    for start in (*(match.end() for match in _OWNER.finditer(own)), 0):
        end = _OWNER_END.search(text.lowered, start)
        if named := entities(setting, text, (start, end.start() if end else len(label)), types):
            return [target.term for target in named]
    if mentions := text.within(0, len(label), types):
        return topic if topic and any(is_kin(m.key, topic[0].key) for m in mentions) else []
    return [] if has_owner(label) else topic
