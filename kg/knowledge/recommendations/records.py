"""What lists of recommendations, comparisons and changes hand to their callers."""

from typing import Literal, get_args

from pydantic import BaseModel, Field

from guidegraph.kg.records import Box, Key, Source

Aspect = Literal["direction", "dose", "threshold", "drug", "strength", "wording"]
Direction = Literal["for", "against", "neither"]  # the last, where evidence is said to be lacking
ASPECTS: tuple[Aspect, ...] = get_args(Aspect)  # the gravest first


class Mark(BaseModel):
    """text[start:end] differs from the other source's, or the other edition's."""

    start: int
    end: int
    aspect: Aspect


class Recommendation(Source):
    """In a change or a remark it may be any sentence, and then `is_advice` can be false."""

    number: str = ""
    text: str
    direction: Direction = "for"
    strength: str = ""  # as printed, such as "Strong" or "IIa"
    grade: str = ""  # of the evidence, as printed
    patients: str = ""  # in its own words
    dated: int | None = None  # the last year printed on it; `year` is its document's
    is_advice: bool = True
    marks: list[Mark] = Field(default_factory=list)
    boxes: list[Box] = Field(default_factory=list)
    key: Key
    ranges: list[tuple[int, int]]  # of the passage's text
    continues_in: list[Key] = Field(default_factory=list)


class Position(BaseModel):
    """What one source says on a topic."""

    source: str  # a publisher, or a document's title
    publisher: str
    documents: list[str]
    recommendations: list[Recommendation]  # the closest to the topic first
    remarks: list[Recommendation]  # its other words on the topic, if they come closer than those
    silent: bool  # nothing on the topic was found in it
    conflicts: list[str]  # the sources that advise otherwise for the same patients


class Change(BaseModel):
    kind: Literal["added", "removed", "changed"]
    before: Recommendation | None
    after: Recommendation | None
    aspects: list[Aspect]  # what a changed statement changes, the gravest first
