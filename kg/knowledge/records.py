"""What extraction hands to the store, and what the graph hands to its callers."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from guidegraph.kg.records import Key

Via = Literal["name", "alias", "abbreviation", "everyday", "typo"]


class Term(NamedTuple):
    """One end of a fact: the document's words for it, and the entity that they name."""

    wording: str
    key: str  # empty for a clause or a figure, which names no entity
    type: str


class StatedFact(NamedTuple):
    """A fact that passage number `ordinal` states in its text[start:end]."""

    subject: Term
    relation: str
    object: Term
    conditions: tuple[str, ...]
    ordinal: int
    start: int
    end: int


class Named(NamedTuple):
    """An entity that a document mentions, and how often it calls it what."""

    key: str  # the same in every document
    name: str
    type: str
    wordings: dict[str, int]


@dataclass
class Extraction:
    entities: list[Named]
    aliases: dict[str, str]  # from the key of a name that the document defines to its entity's
    abbreviations: dict[str, str]  # likewise
    mentions: list[list[str]]  # for each passage, the entities that it or its heading names
    facts: list[StatedFact]


class Mention(NamedTuple):
    """text[start:end] names this entity. The vocabulary knows more than the library mentions."""

    start: int
    end: int
    text: str
    entity: str
    type: str
    via: Via
    in_library: bool


class Candidate(NamedTuple):
    entity: str
    type: str
    score: float  # 1 for a certain link


class GraphFact(NamedTuple):
    """`subject` and `object` are the document's words; "severe asthma" has the entity "asthma"."""

    id: str
    claim: str  # the same wherever the same is stated
    subject: str
    relation: str
    object: str
    conditions: tuple[str, ...]
    sentence: str
    subject_entity: str
    object_entity: str  # empty for a clause or a figure
    subject_type: str
    object_type: str
    origin: str  # "rules", or the name of a model
    key: Key
    start: int
    end: int


class Diagnosis(NamedTuple):
    """A disease, with each given finding that bears on it and the fact that says so."""

    disease: str
    score: float
    supporting: dict[str, GraphFact]
    opposing: dict[str, GraphFact]
