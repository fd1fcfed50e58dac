"""What the extractor needs from a model, and what it tells its caller."""

from typing import Literal, NamedTuple, Protocol

from pydantic import BaseModel

from guidegraph.kg.knowledge.model.prompts import Prompt, Triples

# Why a triple was dropped. docs/extraction.md explains each.
Fault = Literal["quote", "types", "names", "conditions", "stance"]


class Response(NamedTuple):
    value: Triples | str  # or why this one call gave nothing usable
    input_tokens: int
    output_tokens: int


class Model(Protocol):
    @property
    def name(self) -> str: ...

    def ask(self, prompt: Prompt, data: str, max_tokens: int | None) -> Response:
        """Called from several threads. Raises only what would fail every other call too."""


class Estimate(BaseModel):
    model: str
    passages: int
    calls: int
    input_tokens: int
    output_tokens: int
    cached_calls: int  # answered in an earlier run
    postponed_calls: int  # beyond the limit on passages


class FailedCall(BaseModel):
    document: str
    page: int | None
    relation: str
    reason: str


class ExtractionReport(BaseModel):
    estimate: Estimate
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    kept: int = 0
    known: int = 0  # sound, but the graph had them from that passage already
    dropped: dict[Fault, int] = {}
    failed: list[FailedCall] = []
