"""The reasoner that needs no key."""

import uuid
from collections.abc import Sequence

from langchain_core.messages import ToolCall

from guidegraph.graph.excerpts import units
from guidegraph.graph.reasoners.protocol import Assessment
from guidegraph.graph.state import (
    Draft,
    Exchange,
    Finding,
    Plan,
    Question,
    Quote,
    Sentence,
    SubQuery,
)
from guidegraph.graph.work import Work
from guidegraph.kg.records import Evidence


class ExtractiveReasoner:
    def __init__(self, work: Work) -> None:
        self._work = work

    def understand(self, asked: str, history: Sequence[Exchange]) -> Question:
        follows = history and len(asked.split()) < 9
        return Question(text=f"{history[-1].question} {asked}" if follows else asked, asked=asked)

    def plan(self, earlier: Sequence[Finding]) -> Plan:
        return Plan(semantic=[SubQuery(text=self._work.question.text)])

    def choose_probes(self, finding: Finding) -> list[ToolCall]:
        arguments = {"query": finding.query.text, "k": 15}
        return [ToolCall(name="search_passages", args=arguments, id=uuid.uuid4().hex)]

    def select(self, finding: Finding, candidates: Sequence[Evidence], notes: str) -> list[Quote]:
        best = {item.key: item.score for item in candidates[:2] if item.score > 2}
        passages = self._work.passages(best)
        return [Quote(key=k, ranges=units(p), score=best[k]) for k, p in passages.items()]

    def assess(self, finding: Finding) -> Assessment:
        return Assessment(bool(finding.quotes), [], [])

    def recall(self, questions: Sequence[str]) -> str:
        return ""

    def write(self, findings: Sequence[Finding]) -> Draft:
        quotes = {quote.key: quote for finding in findings for quote in finding.quotes}
        return Draft(sentences=[Sentence(quotes=[quote]) for quote in quotes.values()])

    def answering(self, quotes: Sequence[Quote]) -> list[Quote]:
        return list(quotes)
