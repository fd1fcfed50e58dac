"""Makes a follow-up stand alone, from the turn before it."""

import re

from guidegraph.graph.state import Exchange
from guidegraph.kg.search.query import Concept, parse_query
from guidegraph.kg.snapshot import Snapshot
from guidegraph.kg.text import is_latin

_OPENER = re.compile(
    r"^(?:(?:ok(?:ay)?|thanks|so|and|or|but|also|then|same|(?:what|how) about|what(?= if))\b\W*)+",
    re.IGNORECASE,
)
_CONTINUES = re.compile(r"\b(?:and|or|but|also|same|about|what)\b", re.IGNORECASE)
_ASKS = re.compile(
    r"(?:\w+ )?(?:what|which|who|when|where|why|how)\b"
    r"|(?:is|are|was|can|could|should|do|does|did|will|would|must|may|any)\b",
    re.IGNORECASE,
)
_PRONOUN = re.compile(
    r"\b(?:its?|they|them|their|(?:this|that|these|those)(?: (?:drugs?|medicines?|ones?|treatment"
    r"|test|condition))?(?=\W*$| (?:is|are|be|safe|ok|work|cause|in|for|with|given|taken)\b))\b"
    r"(?! (?:is )?(?:safe|ok|okay|true|possible|necessary|better|best|worth) (?:to|that)\b)",
    re.IGNORECASE,
)
_QUALIFIES = re.compile(r"(?:in|for|if|with|without|during|at|on|after|before|when)\b", re.I)
_CHINESE_FOLLOW_UP = re.compile(r"^那|^如果|呢[？?]?$|它|这[个种]|该药")
_GROUP = re.compile(
    r"\b(?:healthy )?(?:adults?|child(?:ren)?|infants?|men|women|the elderly)\b", re.I
)
_FIGURE = re.compile(r"(?<![\w.-])(?<!type )(?<!stage )\d+(?:\.\d+)?(?![\w-])")
_REMEDIES = ("drug", "treatment", "substance")
_SUBJECTS = (*_REMEDIES, "disease", "examination")
_SHORT_WORDS = 10
_LONGEST = 400  # characters; a run of follow-ups must not grow without end


def stand_alone(snapshot: Snapshot, asked: str, earlier: Exchange) -> str:
    """A message on a new subject comes back as it is."""
    before = earlier.question[-_LONGEST:]
    if not is_latin(asked):
        return f"{before} {asked}" if _CHINESE_FOLLOW_UP.search(asked) else asked
    opener = _OPENER.match(asked)
    rest = asked[opener.end() :] if opener else asked
    now, then = parse_query(snapshot, rest).concepts, parse_query(snapshot, before).concepts
    own = [concept for concept in now if concept.type in _SUBJECTS]
    is_short = len(rest.split()) <= _SHORT_WORDS
    continues = bool(opener and _CONTINUES.search(opener[0]))
    if is_short and not _ASKS.match(rest) and (continues or _QUALIFIES.match(rest)):
        return _changed(before, then, rest.rstrip("?. "), now, earlier.subject)

    pronoun = _PRONOUN.search(rest)
    if pronoun and any(0 <= rest.find(concept.words) < pronoun.start() for concept in own):
        pronoun = None  # it stands for something in this message
    names_nothing = not own and all(c.is_known for c in now) and not re.search(r" [A-Z]\w", rest)
    if not (pronoun or (is_short and (names_nothing or (continues and not own)))):
        return asked
    topics = [c for kind in _SUBJECTS for c in then if c.type == kind]
    subject = earlier.subject or (topics[0].words if topics else "")
    if not subject:
        return f"{before} {asked}"
    context = [c.words for c in topics if c.type == "disease" and c.words != subject]
    knowledge = snapshot.knowledge  # a disease that a drug was a danger in is not what it is for
    warned = any(knowledge.ontology.relations[r].warning for r in knowledge.relations_asked(before))
    context = [] if warned or any(concept.type == "disease" for concept in own) else context[:2]
    if pronoun:
        rest = rest[: pronoun.start()] + subject + rest[pronoun.end() :]
    else:
        context.insert(0, subject)
    return f"{rest.rstrip('?. ')} ({', '.join(context)})?" if context else rest


def _changed(before: str, then: list[Concept], part: str, now: list[Concept], subject: str) -> str:
    """The earlier question, with this part in the place of the one that it rivals."""
    bare = re.sub(rf"^{_QUALIFIES.pattern} (?:an? |the )?", "", part, flags=re.IGNORECASE)
    qualifies = bare != part
    figures, new_figures = list(_FIGURE.finditer(before)), _FIGURE.findall(part)
    if figures and new_figures and not any(concept.type for concept in now):
        return before[: figures[-1].start()] + str(new_figures[0]) + before[figures[-1].end() :]
    if (group := _GROUP.search(before)) and (
        _GROUP.search(part) or any("old" in c.words for c in now if c.type == "population")
    ):
        return before[: group.start()] + bare + before[group.end() :]
    kinds = {concept.type for concept in now if concept.type}
    if kinds & set(_REMEDIES) or not (kinds or qualifies):
        kinds |= set(_REMEDIES)
    # "And with asthma?" adds a disease to the question; "and asthma?" asks about another.
    if qualifies and not part.lower().startswith("for"):
        kinds.discard("disease")
    if rival := next((concept for concept in then if concept.type in kinds), None):
        return before.replace(rival.words, bare, 1)
    if subject and qualifies and any(concept.type in ("population", "disease") for concept in now):
        return f"{before.rstrip('?. ')} ({subject}) {part}?"
    return f"{before.rstrip('?. ')} {part}?"
