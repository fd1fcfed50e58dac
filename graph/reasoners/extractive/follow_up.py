"""Carries a conversation's topic and patient from one message to the next, as data."""

import re
from collections.abc import Sequence

from guidegraph.graph.state import Exchange, Question, Topic
from guidegraph.kg.clinical.groups import find_groups
from guidegraph.kg.clinical.measures import MEASURES, measures_named
from guidegraph.kg.clinical.patient import Patient
from guidegraph.kg.search.query import Aspect, Query, parse_query
from guidegraph.kg.snapshot import Snapshot

_CONTINUES = re.compile(
    r"(?:(?:ok(?:ay)?|thanks?|thank you|right|so)\b\W*)*"
    r"(?P<link>(?:(?:and|or|but|also|then|same|(?:what|how) about|what(?= if))\b\W*)*)",
    re.IGNORECASE,
)
_QUALIFIES = re.compile(r"(?:in|for|if|with|without|during|at|on|after|before|under|over)\b", re.I)
_ASKS = re.compile(r"\b(?:what|which|who|when|where|why|how)\b", re.IGNORECASE)
_REFERS_BACK = re.compile(
    r"\b(?:its?|they|them|their|s?he|her|his|him|instead|afterwards"
    r"|th(?:is|at|ese|ose)"
    r"(?=\W*$| (?:is|are|be|safe|ok|in|for|with|drug|medicine|dose|one|patient)))\b"
    r"(?! (?:is )?(?:safe|ok|okay|true|possible|necessary|better|best|worth|known|clear)"
    r" (?:to|that|whether|if)\b)",
    re.IGNORECASE,
)
_CHINESE_FOLLOW_UP = re.compile(r"^那|^如果|呢[？?]?$|它|这[个种]|该药")
_REMEDIES = ("drug", "treatment")
_LONGEST_ELLIPSIS = 7  # aspects; a longer question says what it is about
_MOST_CARRIED = 10  # of each kind, so that a run of follow-ups cannot grow without end


def understand(snapshot: Snapshot, asked: str, history: Sequence[Exchange]) -> Question:
    """A follow-up gets what it leaves unsaid in brackets. A new subject starts afresh."""
    query = parse_query(snapshot, asked)
    question = Question(text=asked, asked=asked, topic=_topic(query), patient=query.patient)
    if not history:
        return question
    earlier = history[-1]
    before = parse_query(snapshot, earlier.question)
    topic, patient = earlier.topic or _topic(before), earlier.patient or before.patient
    if not query.is_english:
        if _CHINESE_FOLLOW_UP.search(asked):
            question.text, question.topic = f"{' '.join(topic.asks)} {asked}", topic
        return question
    if not _follows(query, topic):
        return question

    query = _with_measure_named(snapshot, query, before)
    own = _topic(query)
    question.patient = patient.updated(query.patient)
    question.topic = _carried(snapshot, query, own, topic, earlier.subject)
    dropped = {*topic.remedies, *topic.conditions} - set(question.topic.parts)
    if own.conditions:  # what replaces a disease replaces it for the patient too
        gone = {aspect.entity for aspect in before.aspects if aspect.words in dropped}
        question.patient.conditions = [c for c in question.patient.conditions if c not in gone]
    said = {*own.parts, *query.patient.factors().values()}
    unsaid = [*question.topic.parts, *_in_words(question.patient)]
    if unsaid := [part for part in dict.fromkeys(unsaid) if part not in said]:
        question.text = f"{query.text} ({', '.join(unsaid)})"
    return question


def _topic(query: Query) -> Topic:
    if not query.is_english:
        return Topic(asks=[query.text[-200:]])
    topic, about_patient = Topic(sources=query.publishers), query.statement.measurements
    valued = {value.text.split()[0].lower() for value in query.patient.values}
    phrases: list[Aspect] = []
    for aspect in query.aspects:
        if aspect.type in _REMEDIES:
            topic.remedies.append(aspect.words)
        elif find_groups(aspect.words) or aspect.type == "population":
            continue
        elif aspect.type == "disease":
            topic.conditions.append(aspect.words)
        elif not any(m.start <= aspect.start < m.end for m in about_patient):
            phrases += [] if aspect.words.lower() in valued else [aspect]
    needed = sorted(phrases, key=lambda aspect: -aspect.necessity)[:_MOST_CARRIED]
    topic.asks = [" ".join(c.words for c in phrases if c in needed)] if needed else []
    topic.names = [c.words for c in needed if c.is_technical or c.features["capitalised"]]
    return topic


def _follows(query: Query, earlier: Topic) -> bool:
    opening = _CONTINUES.match(query.text)
    assert opening
    rest, subjects = query.text[opening.end() :], _subjects(query)
    if opening["link"] or (_QUALIFIES.match(rest) and not _ASKS.search(rest)):
        return True
    pronoun = _REFERS_BACK.search(query.text)
    if not subjects:
        return bool(pronoun) or len(query.aspects) <= _LONGEST_ELLIPSIS
    if pronoun and pronoun.start() < subjects[0].start and not query.patient.age:
        return True
    is_bare_name = len(query.aspects) == 1 and query.text.endswith("?") and not _ASKS.search(rest)
    is_same = {subject.words.lower() for subject in subjects} <= set(map(str.lower, earlier.parts))
    return is_bare_name or (is_same and not query.patient.age)


def _subjects(query: Query) -> list[Aspect]:
    """What could be a subject by itself. A name that the library lacks could."""
    return [
        aspect
        for aspect in query.aspects
        if aspect.type in (*_REMEDIES, "disease", "organism")
        or (not aspect.type and aspect.features["capitalised"])
        or (aspect.is_technical and not aspect.is_known and aspect.type != "population")
    ]


def _with_measure_named(snapshot: Snapshot, query: Query, before: Query) -> Query:
    """The number of "what about 38?" is of the measure that was named last."""
    measured = {found.start for found in query.statement.measurements if found.measure in MEASURES}
    bare = [
        q for q in query.statement.quantities if not (q.unit or q.optional or q.start in measured)
    ]
    named = [before.text[start:end] for start, end, _ in measures_named(before.text.lower())]
    named = named or ["age"] * (before.patient.age is not None)
    if not (bare and named) or query.patient.values:
        return query
    start = bare[0].start
    return parse_query(snapshot, f"{query.text[:start]}{named[-1]} {query.text[start:]}")


def _carried(snapshot: Snapshot, query: Query, own: Topic, earlier: Topic, answer: str) -> Topic:
    """Each part of the message takes the place of the earlier part of its kind."""
    opening = _CONTINUES.match(query.text)
    assert opening
    rest = query.text[opening.end() :]
    qualifies = bool(_QUALIFIES.match(rest)) and not _ASKS.search(rest)
    asks_anew = bool(own.asks) and not qualifies
    asks_anew &= bool(_ASKS.search(rest)) or not (own.remedies or own.conditions or query.patient)
    points_back = bool(_REFERS_BACK.search(rest))
    adds = rest.lower().startswith(("with ", "if "))

    remedies = earlier.remedies
    if answer and (points_back or asks_anew) and "instead" not in rest:
        remedies = [answer]
    elif own.remedies and asks_anew and not points_back:
        remedies = []
    elif own.remedies and not (points_back or (adds and len(remedies) == 1)):
        remedies = _without_rival(snapshot, remedies, own.remedies[0])
    is_another_use = own.conditions or (own.remedies and qualifies and not adds)
    conditions = [] if is_another_use and (remedies or not qualifies) else earlier.conditions
    has_subject = remedies or conditions or earlier.names or own.remedies or own.conditions
    return Topic(
        remedies=[*remedies, *own.remedies][-_MOST_CARRIED:],
        conditions=[*conditions, *own.conditions][-_MOST_CARRIED:],
        asks=own.asks if asks_anew and has_subject else earlier.asks,
        names=[*([] if remedies else earlier.names), *own.names][-_MOST_CARRIED:],
        sources=own.sources or earlier.sources,
    )


def _without_rival(snapshot: Snapshot, remedies: list[str], newcomer: str) -> list[str]:
    """A new drug takes the place of the one nearest to it in class, or else of the last."""
    classes_of = snapshot.knowledge.classes_of
    kin = set(classes_of(newcomer))
    rival = max(reversed(remedies), key=lambda name: len(kin & set(classes_of(name))), default="")
    return [name for name in remedies if name != rival]


def _in_words(patient: Patient) -> list[str]:
    factors = patient.factors()
    implied = {"sex", *(["kidney impairment"] if "eGFR" in factors else [])}
    return [words for factor, words in factors.items() if factor not in implied]
