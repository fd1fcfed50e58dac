"""What the agent hands to its callers."""

from typing import Literal

from pydantic import BaseModel, Field

from guidegraph.kg.clinical.patient import Patient
from guidegraph.kg.records import Box, Evidence, Fact, Key, Source

Status = Literal["answered", "partial", "not_found"]
Route = Literal["fast", "slow"]
Verdict = Literal["quoted", "checked", "from_image"]


class Citation(Source):
    number: int
    quote: str
    boxes: list[Box] = Field(default_factory=list)
    fact: Fact | None = None
    key: Key | None = None  # these two give it an address; an older stored answer lacks them
    ranges: list[tuple[int, int]] = Field(default_factory=list)


class Claim(BaseModel):
    text: str
    citations: list[int]
    verdict: Verdict


class Considered(BaseModel):
    """A candidate passage, as the trace remembers it."""

    document: str
    page: int | None
    text: str  # its opening words
    score: float
    key: Key | None = None


class ProbeCall(BaseModel):
    name: str
    arguments: dict[str, object]
    results: int = 0
    error: str = ""


class Step(BaseModel):
    """One run of one node. It never holds text that a model wrote for the answer."""

    node: str
    channel: str = ""
    query: str = ""
    summary: str = ""
    advice: str = ""  # in an emergency: to be shown at once, ahead of the answer
    bridges: list[str] = []  # entities followed from one hop to the next
    probes: list[ProbeCall] = []
    kept: list[Considered] = []
    rejected: list[Considered] = []
    fallback: str = ""  # why the extractive reasoner stood in for the model
    limit: str = ""  # a budget that kept it from its work
    warnings: list[str] = []
    seconds: float = 0
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Answer(BaseModel):
    question: str  # as it was understood: a follow-up is made to stand alone
    status: Status
    text: str
    route: Route
    thread: str | None = None
    urgent: bool = False
    confidence: float | None = None  # how often such an answer is right; none if a model wrote it
    patient: Patient | None = None
    claims: list[Claim] = []
    citations: list[Citation] = []
    closest: list[Citation] = []  # where to look, when nothing was found
    background: str = ""
    missing: list[str] = []
    warnings: list[str] = []
    evidence: list[Evidence] = []
    trace: list[Step] = []
