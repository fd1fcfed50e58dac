"""Recognises questions on what is recommended, where sources differ and what an edition changed."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

from guidegraph.graph.state import Plan, SubQuery
from guidegraph.kg.knowledge.recommendations.naming import (
    YEAR,
    Named,
    editions_meant,
    likeliest,
    sources_named,
)
from guidegraph.kg.snapshot import Snapshot

ANY_SOURCE = "Compare the sources"

_AND = re.compile(r"(?:['’]s)?(?: \w+)?(?:,|,? (?:and|or|with|versus|vs\.?)) (?:the )?(?:\d{4} )?")
_SOURCES = r"(?:guidelines?|guidance|labels?|monographs?|sources?|documents?|editions?|updates?)"
_NUMBER = re.compile(
    r"(?i)\b(?:recommendation|rec|statement)\.? (?:no\.? |number )?(\d+(?:\.\d+)*[a-z]?)\b"
)
_ASKS_FOR_LIST = re.compile(
    r"(?i)^(?:please )?(?:list|show|give me|what are all)\b(?: \S+){0,7}? recommendations\b"
)
_QUOTED = re.compile(r"(?<!\w)['\"‘“]([^'\"’”]{3,40})['\"’”](?!\w)")
_CHANGES = re.compile(
    r"(?i)\b(?:chang\w+|differ\w*|new|add(?:s|ed)?|moved?|shift\w*|remov\w+|updat\w+|compared?"
    r"|(?:did|were|was) not|versus|vs)\b"
)
_NEW_EDITION = re.compile(
    r"(?i)\b(?:new(?:er|est)?|latest|previous|old(?:er)?) (?:edition|version)|\beditions\b"
)
_COMPARES = re.compile(
    r"(?i)\b(?:compar\w+|differ(?:s|ent|ences?)?|(?:dis)?agree\w*|contradict\w*|conflict\w*|versus"
    r"|vs|each (?:say|recommend|advise))\b"
)
_SEVERAL = re.compile(rf"(?i)(?<!to the )(?<!in the )(?<!per the )\b{_SOURCES}(?<=s)\b")
_OF_SOURCES = re.compile(rf"(?i)\b{_SOURCES}\b|^what(?: has| is|['’]s)? (?:changed|new)")
_FRAMING = re.compile(
    rf"(?i)\b(?:{_SOURCES}|versions?|compar\w+(?: with| to)?|differ\w*(?: from)?|(?:dis)?agree\w*"
    r"|contradict\w*|each(?: other)?|conflict\w*|versus|vs|says?|according to|between|position"
    r"|advice|recommend\w*|(?:in )?(?:my|our|the|this) library|list(?: all)?|show"
    r"|with (?:their )?(?:strength|grade).*)\b|['’]s\b"
)
_OF_CHANGE = re.compile(
    r"(?i)\b(?:chang\w+|new|add(?:s|ed)?|moved?|shift\w*|updat\w+|any|latest)\b"
)
_EDGE = (
    r"(?:\W|\b(?:what|how|do|does|did|has|is|are|the|and|on|about|in|of|from|to|for|than|where"
    r"|all|by|that|one|with|but|were|not|its)\b)+"
)


def plan_advice(snapshot: Snapshot, question: str, documents: Collection[int]) -> Plan | None:
    """None for any other question."""
    number, quoted = _NUMBER.search(question), _QUOTED.search(question)
    named = sources_named(snapshot, question, documents)
    is_of_editions = len(set(YEAR.findall(question))) > 1 or _NEW_EDITION.search(question)
    is_of_sources = named or _OF_SOURCES.search(question)
    asks_for_changes = is_of_editions and is_of_sources and _CHANGES.search(question)
    if asks_for_changes and (
        plan := _changes(snapshot, question, _topic(question, named), documents)
    ):
        return plan
    if number or _ASKS_FOR_LIST.search(question):
        names = _files(snapshot, [n for source in named for n in source.documents])
        asked = (
            {"number": number[1]}
            if number
            else {"topic": "" if quoted else _topic(question, named)}
        )
        asked |= {"containing": quoted[1]} if quoted else {}
        step = _step("List the recommendations", "list_recommendations", documents=names, **asked)
        is_bounded = names or any(asked.values())
        return Plan(task="recommendations", semantic=[step]) if is_bounded else None
    # Two sources may also be two steps of one question: "the drug that NICE offers, in its label".
    are_listed = any(_AND.fullmatch(question, a.end, b.start) for a, b in pairwise(named))
    is_asked = _COMPARES.search(question) and (named[1:] or _SEVERAL.search(question))
    topic = _topic(question, named) if are_listed or is_asked else ""
    if not topic:
        return None
    steps = [
        step
        for source in named
        for step in _asking(snapshot, topic, source.words, source.documents)
    ]
    if not named[1:]:
        others = [n for n in documents if all(n not in source.documents for source in named)]
        among = {"documents": _files(snapshot, others), "by_publisher": True} if named else {}
        steps.append(_step(ANY_SOURCE, "compare_sources", topic=topic, **among))
    # The searches come last, since the budget may not reach them all.
    return Plan(task="compare", semantic=sorted(steps, key=lambda step: not step.call))


def _asking(snapshot: Snapshot, topic: str, name: str, documents: Sequence[int]) -> list[SubQuery]:
    """A source's recommendations on the topic, and the passage of it that answers best."""
    files = _files(snapshot, documents)
    best = snapshot.catalog.by_id[likeliest(snapshot, topic, documents)].name
    return [
        _step(name, "compare_sources", topic=topic, documents=files, by_publisher=bool(files[1:])),
        SubQuery(text=topic, document=best, optional=True),
    ]


def _files(snapshot: Snapshot, documents: Sequence[int]) -> list[str]:
    return [snapshot.catalog.by_id[document].name for document in documents]


def _changes(
    snapshot: Snapshot, question: str, topic: str, documents: Collection[int]
) -> Plan | None:
    topic = _trimmed(_OF_CHANGE.sub(" ", topic))
    if not (pair := editions_meant(snapshot, question, topic, documents)):
        return None
    older, newer = (snapshot.catalog.by_id[n] for n in pair)
    titled = set(re.findall(r"\w+", f"{older.title} {newer.title}".lower()))
    topic = "" if set(re.findall(r"\w+", topic.lower())) <= titled else topic
    steps = [
        _step("List the changes", "list_changes", older=older.name, newer=newer.name, topic=topic)
    ]
    for entry in (older, newer) if topic else ():
        steps += _asking(snapshot, topic, str(entry.year), [entry.id])
    return Plan(task="changes", semantic=steps)


def _step(text: str, tool: str, **arguments: object) -> SubQuery:
    return SubQuery(text=text, call={tool: arguments}, optional=True)


def _topic(question: str, named: Sequence[Named]) -> str:
    """What is left without the sources, the years and the words that ask."""
    for source in reversed(named):
        question = f"{question[: source.start]} {question[source.end :]}"
    return _trimmed(_FRAMING.sub(" ", YEAR.sub(" ", question)))


def _trimmed(text: str) -> str:
    inner = re.sub(rf"(?i)(?<=\w) (?={_EDGE} {{2}}){_EDGE}(?<= )", " ", text)
    return " ".join(
        re.sub(rf"(?i)^{_EDGE}|(?<![\w)]){_EDGE}$|[?.]$", "", f"{inner} ").split()
    ).rstrip("?.")
