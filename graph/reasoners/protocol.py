"""The judgement that the nodes ask for. Control flow stays with them."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from langchain_core.messages import ToolCall

from guidegraph.graph.state import Draft, Exchange, Finding, Plan, Question, Quote, Support
from guidegraph.kg.records import Evidence, Key


class Selection(NamedTuple):
    quotes: list[Quote]
    order: list[Key]  # of the candidates, best first, whether quoted or not
    support: Support | None = None
    answers: Sequence[str] = ()


class Assessment(NamedTuple):
    enough: bool
    answers: list[str]  # what a later "#N" stands for
    follow: list[str]  # what to search next, if more should be sought
    follow_in: str | None = None  # the one document to search for it


class Reasoner(Protocol):
    """Made for one run of one node, from that node's `NodeContext`.

    A finding that it is given is that node's own copy, in whose dialogue it may keep notes.
    """

    def understand(self, question: Question, history: Sequence[Exchange]) -> Question:
        """Makes a follow-up stand alone, flags an emergency, and picks fast or slow."""

    def plan(self, findings: Sequence[Finding]) -> Plan:
        """The two chains of sub-queries, and what needs no retrieval."""

    def choose_probes(self, finding: Finding) -> list[ToolCall]:
        """The calls for this sub-query's next hop."""

    def select(self, finding: Finding, candidates: Sequence[Evidence]) -> Selection:
        """Verbatim evidence, best first, from the candidates and from what was kept before."""

    def assess(self, finding: Finding) -> Assessment: ...

    def recall(self, questions: Sequence[str]) -> str:
        """Background from outside the library, if this reasoner has any."""

    def write(self, findings: Sequence[Finding], draft: Draft) -> Draft:
        """A new draft, or a repair of one that `check` has sent back."""

    def check(self, findings: Sequence[Finding], draft: Draft) -> Draft:
        """The draft with only what stands, or still `unchecked` if it is to be repaired."""
