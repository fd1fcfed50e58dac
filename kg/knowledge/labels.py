"""What a heading, caption, column header or lead-in says about the text that it labels."""

import re
from functools import lru_cache

from guidegraph.kg.knowledge.clauses import tidy
from guidegraph.kg.knowledge.cues import CueIndex
from guidegraph.kg.knowledge.objects import targets
from guidegraph.kg.knowledge.ontology import Ontology, Relation
from guidegraph.kg.knowledge.records import Term
from guidegraph.kg.knowledge.setting import Setting, is_kin
from guidegraph.kg.knowledge.wording import DOUBT, NEGATION

_AGAINST = re.compile(
    r"\b(?:avoid\w*|stop\w*|discontinu\w+|withdraw\w*|resistance|induced|fail(?:ed|ure of)|interfer\w+"
    r"|(?:can|may|that) cause|elevat\w+|raise|worsen\w*|outcomes?|goals?|aims?|principles|adherence|costs?|trials?|stud(?:y|ies))\b"
)
_OWNER = re.compile(r"\b(?:of|for|to|with|from) (?:the development of |developing )?")
_NO_OWNER = re.compile(
    r"(?:the )?(?:following|disease|condition|treatment|therapy|use|choice|patients?|adults|children|people)\b(?! with)"
)
_GROUP = re.compile(
    r"(?:\b(?:in|for|during) |^[\d. ]*)((?:\w+ )?(?:people|patients|adults|children|women|men|persons|infants)"
    r"(?: (?:with|who|aged|under|over|without|of)\b[^:()]+)?$|pregnan\w+(?: women)?|lactation|breastfeeding"
    r"|the elderly|(?:renal|hepatic) impairment|p(?:a)?ediatric\b|geriatric\b)"
    r"|\b((?:first|second|third)[- ]line|step \d)",
    re.IGNORECASE,
)


def announced(ontology: Ontology, label: str) -> tuple[str, ...]:
    """The relations whose objects it announces."""
    return _announced(ontology.headings, label.lower())


@lru_cache(4096)
def _announced(headings: CueIndex[str], label: str) -> tuple[str, ...]:
    hits = [(match.start(), match.end(), name) for _, name, match in headings.search(label)]
    if not hits or DOUBT.search(label.rstrip("? ")) or _AGAINST.search(label):
        return ()
    # In "side effects of treatment" the first noun says what is listed; in "drug class", the last.
    start, end, _ = min(hits)
    while following := [hit for hit in hits if hit[0] == end + 1]:
        start, end, _ = following[0]
    if NEGATION.search(label, 0, end + 30):
        return ()
    return tuple(dict.fromkeys(name for first, _, name in hits if first == start))


@lru_cache(4096)
def label_condition(label: str) -> str:
    """Whom or what stage it confines its text to."""
    match = _GROUP.search(label.rstrip(": "))
    return tidy(match[1] or match[2]) if match else ""


def subjects_of(setting: Setting, label: str, relation: Relation) -> list[Term]:
    """What it names, or else the topic. "Signs of" something unknown has no subject."""
    text, types = setting.recognizer.label(label), relation.subject
    owners = [match.end() for match in _OWNER.finditer(text.lowered)]
    for start in (
        (*owners, 0)
        if not re.search(r"\b(?:in|during) ", text.lowered[: (owners or [0])[0]])
        else (0,)
    ):
        verb = re.search(r" (?:include|are|is|may|can|should)\b", text.lowered[start:])
        end = start + verb.start() if verb else len(label)
        if named := targets(setting, None, text, start, end, types):
            return [target.term for target in named]
    topic = setting.topic(types, relation)
    mentions = text.within(0, len(label), types)
    if mentions:
        return topic if topic and any(is_kin(m.key, topic[0].key) for m in mentions) else []
    owned = re.search(r"(?:s|risk|classification) (?:of|for) ", text.lowered)
    return [] if owned and not _NO_OWNER.match(text.lowered, owned.end()) else topic
