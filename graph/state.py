"""The graph's state. It holds keys and offsets; the text behind them stays in the library."""

import operator
import re
from typing import Annotated, Any, Literal

from langchain_core.messages import AnyMessage
from langgraph.graph.message import add_messages
from pydantic import BaseModel

from guidegraph.graph.answer import Answer, Route, Step
from guidegraph.graph.context import Context
from guidegraph.kg.clinical.patient import Patient
from guidegraph.kg.excerpts import Range
from guidegraph.kg.records import Evidence, Fact, Key

Channel = Literal["fast", "semantic", "relational"]
Task = Literal[
    "review",
    "pair",
    "set",
    "short set",
    "instead",
    "symptoms",
    "recommendations",
    "compare",
    "changes",
]
Layout = Literal["paragraph", "same", "bullet", "row"]

REFERENCE = re.compile(r"(?:Entity)?#(\d+)")


class Topic(BaseModel):
    """What a question is about, in its own words. A follow-up changes only some parts."""

    remedies: list[str] = []
    conditions: list[str] = []
    asks: list[str] = []  # what it wants to know of them
    names: list[str] = []  # the technical words among those, which outlast a change of question
    sources: list[str] = []

    @property
    def parts(self) -> list[str]:
        names = [name for name in self.names if not any(name in words for words in self.asks)]
        return [*self.remedies, *self.conditions, *names, *self.asks, *self.sources]


class Exchange(BaseModel):
    """An earlier turn of the conversation."""

    question: str  # standing alone
    answer: str
    asked: str = ""  # as typed
    subject: str = ""  # what the answer named, which a later "it" may mean
    topic: Topic | None = None  # none in a turn that another program, or release, wrote
    patient: Patient | None = None


class Triple(BaseModel):
    """Any part may be "?". A subject or object may be "Entity#N"."""

    subjects: list[str]
    relations: list[str]
    objects: list[str]


class SubQuery(BaseModel):
    text: str  # may hold "#N": the answer to this chain's Nth sub-query
    triple: Triple | None = None
    document: str = ""  # the only one to search
    optional: bool = False  # it may bring evidence, but the answer is whole without it
    call: dict[str, Any] = {}  # the one tool that answers it, by name, with its arguments
    steps: list["SubQuery"] | None = None  # a chain that a model works through in one dialogue


class Question(BaseModel):
    """The user's message, as the router understood it."""

    text: str = ""  # stands alone
    asked: str = ""  # as typed
    reworded: str = ""  # as a model made it stand alone
    earlier: list[str] = []  # what the user typed before it, if a model read that
    searches: list[SubQuery] | None = None  # a model's, for the fast path
    topic: Topic = Topic()
    patient: Patient = Patient()
    route: Route = "fast"
    audience: Literal["clinician", "patient"] = "clinician"
    publishers: list[str] = []  # to which its own words restrict it
    documents: list[str] = []
    emergency: str = ""  # the advice to give first
    model_deadline: float | None = None  # by the clock: someone in danger is waiting
    after_overdose: bool = False  # so a drug's usual doses must not be shown
    declined: str = ""  # why it will not be answered
    pin: str = ""  # names the snapshot that it is answered from

    @property
    def standalone(self) -> str:
        return self.reworded or self.text


def unreferenced(text: str) -> str:
    """A sub-query for a person to read, when its references could not be filled."""
    return REFERENCE.sub("it", text)


class Plan(BaseModel):
    task: Task | None = None  # if no one passage answers the question
    semantic: list[SubQuery] = []
    relational: list[SubQuery] = []
    direct: list[str] = []


class Ranked(BaseModel):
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
    bold: Range | None = None  # the words that answer
    label: str = ""  # what it was gathered for, such as one alert of a review
    echoes: list["Quote"] = []  # other places that say the same, which are cited and not quoted

    @classmethod
    def of(cls, item: Evidence) -> "Quote":
        """All of a passage, or the part that states its fact."""
        span = (item.fact.start, item.fact.end) if item.fact else (0, len(item.text))
        ranges = item.ranges or [span]
        return cls(key=item.key, ranges=ranges, score=item.score, fact=item.fact, label=item.label)

    @property
    def identity(self) -> object:
        return self.key, self.label, self.fact.id if self.fact else self.label and self.ranges[-1]


class Support(BaseModel):
    """How far some quotes answer, as far as can be told without a language model."""

    confidence: float = 0
    is_sure: bool = False
    is_near: bool = False
    gaps: list[str] = []  # what was asked for, and they do not have
    cautions: list[str] = []


class ProbeReply(BaseModel):
    id: str  # of the call
    call: str
    text: str
    found: list[Quote]


class Round(BaseModel):
    """The calls of one hop, and their replies."""

    # The model's turn, unless the plan made the calls. As data, since a message would be streamed.
    message: dict[str, Any] | None = None
    replies: list[ProbeReply] = []


class Dialogue(BaseModel):
    """A model's conversation with the probes."""

    rounds: list[Round] = []
    look_at: list[Key] = []  # passages whose printed page it wants the writer to see
    is_finished: bool = False


class Finding(BaseModel):
    """The work on one sub-query."""

    channel: Channel
    query: SubQuery  # with its references filled in
    bridges: list[str] = []  # what filled them
    hops: int = 0
    tried: list[str] = []  # the probe calls so far
    follow: list[str] = []  # what to search next, if this is not enough
    follow_in: str | None = None  # the one document to search for it
    ranked: list[Ranked] = []
    quotes: list[Quote] = []
    answers: list[str] = []  # a few words, or the entities of a list
    support: Support | None = None
    enough: bool = False
    limit: str = ""  # the budget that cut it short
    dialogue: Dialogue | None = None  # none when the extractive reasoner does the work


class Sentence(BaseModel):
    quotes: list[Quote]  # none for a heading
    text: str = ""  # a model's wording, which has been checked; without one, the quote is shown
    layout: Layout = "paragraph"
    label: str = ""  # the entity under which a list shows it
    brief: bool = False  # show only the label and its conditions, and not the quote
    from_image: bool = False


class Draft(BaseModel):
    sentences: list[Sentence] = []
    missing: list[str] = []
    columns: list[str] = []  # of a table with a row for each sentence: its label, and its quote
    silent: list[str] = []  # entities of a list about which the library says nothing
    subject: str = ""
    support: Support | None = None
    note: str = ""  # what a gathered answer cannot promise, which withholds the tick
    patient: Patient | None = None  # if it was read more fully than the question's
    is_written: bool = False  # by a model
    unchecked: str = ""  # a model's sentences, sealed until they have been checked
    dropped: int = 0  # sentences that failed
    needs_search: bool = False  # the fast path's evidence was not enough to write from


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
    ledger: str = ""  # names the token budget that the channels share


class ChannelInput(BaseModel):
    assignment: Assignment


class ChannelState(ChannelInput, ChannelOutput):
    current: Finding | None = None
    tool_messages: list[AnyMessage] = []  # of the hop in hand only
