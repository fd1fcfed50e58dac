"""The graph's state. It holds keys and offsets; the text behind them stays in the library."""

import operator
import re
from typing import Annotated, Literal

from langchain_core.messages import AnyMessage
from langgraph.graph.message import add_messages
from pydantic import BaseModel

from guidegraph.graph.answer import Answer, Route, Step
from guidegraph.graph.context import Context
from guidegraph.kg.records import Fact, Key

Channel = Literal["fast", "semantic", "relational"]
Range = tuple[int, int]

REFERENCE = re.compile(r"(?:Entity)?#(\d+)")


class Exchange(BaseModel):
    """An earlier turn of the conversation."""

    question: str
    answer: str
    subject: str = ""  # what the answer named, which a later "it" may mean


class Question(BaseModel):
    """The user's message, as the router understood it."""

    text: str = ""  # stands alone
    asked: str = ""  # as typed
    route: Route = "fast"
    audience: Literal["clinician", "patient"] = "clinician"
    publishers: list[str] = []  # to which its own words restrict it
    documents: list[str] = []
    emergency: str = ""  # the advice to give first
    declined: str = ""  # why it will not be answered


class Triple(BaseModel):
    """Any part may be "?". A subject or object may be "Entity#N"."""

    subjects: list[str]
    relations: list[str]
    objects: list[str]


class SubQuery(BaseModel):
    text: str  # may hold "#N": the answer to this chain's Nth sub-query
    triple: Triple | None = None
    optional: bool = False  # it may bring evidence, but the answer is whole without it


def unreferenced(text: str) -> str:
    """A sub-query for a person to read, when its references could not be filled."""
    return REFERENCE.sub("it", text)


class Plan(BaseModel):
    semantic: list[SubQuery] = []
    relational: list[SubQuery] = []
    direct: list[str] = []


class Candidate(BaseModel):
    key: Key
    page: int | None
    score: float
    is_direct: bool = True  # found on the first hop, so scored against the sub-query itself


class Quote(BaseModel):
    """The parts of one passage that were selected."""

    key: Key
    ranges: list[Range]
    score: float = 0
    fact: Fact | None = None
    bridge: str = ""  # the entity through which it was reached,
    source: Key | None = None  # and from which passage
    reading: tuple[int, int, float] | None = None  # where the reader pointed, and how surely


class Finding(BaseModel):
    """The work on one sub-query."""

    channel: Channel
    query: SubQuery  # with its references filled in
    bridges: list[str] = []  # what filled them
    hops: int = 0
    tried: list[str] = []  # the probe calls so far
    follow: list[str] = []  # what to search next, if this is not enough
    follow_in: str | None = None  # the one document to search for it
    ranked: list[Candidate] = []
    quotes: list[Quote] = []
    answers: list[str] = []  # a few words, or the entities of a list
    enough: bool = False
    limit: str = ""  # the budget that cut it short


class Sentence(BaseModel):
    quotes: list[Quote]
    text: str = ""  # a model's wording, not yet checked; without one, the quote is shown
    label: str = ""  # the entity under which a list shows it
    brief: bool = False  # show only the label and its conditions, and not the quote
    from_image: bool = False


class Draft(BaseModel):
    sentences: list[Sentence] = []
    missing: list[str] = []
    silent: list[str] = []  # entities of a list about which the library says nothing
    subject: str = ""


class Budget(BaseModel):
    hops: int = 0
    tool_calls: int = 0
    tokens: int = 0
    seconds: float = 0


class Input(BaseModel):
    messages: Annotated[list[AnyMessage], add_messages] = []


class Output(Input):
    answer: Answer | None = None


class ChannelOutput(BaseModel):
    findings: Annotated[list[Finding], operator.add] = []
    trace: Annotated[list[Step], operator.add] = []


class State(Output, ChannelOutput):
    """Only `messages` outlives a turn: the router resets the rest."""

    options: Context = Context()  # kept here, so that a resumed run keeps its restrictions
    question: Question = Question()
    plan: Plan = Plan()
    background: str = ""
    draft: Draft = Draft()


class Assignment(BaseModel):
    channel: Channel
    options: Context
    question: Question
    chain: list[SubQuery]
    budget: Budget
    begun: Finding | None = None  # the fast path's work, which need not be done twice


class ChannelInput(BaseModel):
    assignment: Assignment


class ChannelState(ChannelInput, ChannelOutput):
    current: Finding | None = None
    tool_messages: list[AnyMessage] = []  # of the hop in hand only
