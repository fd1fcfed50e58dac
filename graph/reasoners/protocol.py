"""The judgement that the nodes ask for. Control flow stays with them."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from langchain_core.messages import ToolCall

from guidegraph.graph.state import Draft, Exchange, Finding, Plan, Question, Quote
from guidegraph.kg.records import Evidence


class Assessment(NamedTuple):
    enough: bool
    answers: list[str]  # what a later "#N" stands for
    follow: list[str]  # what to search next, if it is not enough


class Reasoner(Protocol):
    """Made for one run of one node, from that node's `Work`."""

    def understand(self, asked: str, history: Sequence[Exchange]) -> Question:
        """Makes a follow-up stand alone, flags an emergency, and picks fast or slow."""

    def plan(self, earlier: Sequence[Finding]) -> Plan:
        """The two chains of sub-queries, given what the fast path found, if it ran."""

    def choose_probes(self, finding: Finding) -> list[ToolCall]:
        """The calls for this sub-query's next hop."""

    def select(self, finding: Finding, candidates: Sequence[Evidence], notes: str) -> list[Quote]:
        """Verbatim evidence, best first. `notes` is what probes said besides their evidence."""

    def assess(self, finding: Finding) -> Assessment: ...

    def recall(self, questions: Sequence[str]) -> str:
        """Background from outside the library, if this reasoner has any."""

    def write(self, findings: Sequence[Finding]) -> Draft: ...
