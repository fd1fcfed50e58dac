"""The reasoner that needs no key."""

import uuid
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import ToolCall

from guidegraph.graph.reasoners.extractive import lists
from guidegraph.graph.reasoners.extractive.bridges import sub_answers
from guidegraph.graph.reasoners.extractive.decomposition import decompose, is_nested
from guidegraph.graph.reasoners.extractive.excerpting import excerpt
from guidegraph.graph.reasoners.extractive.follow_up import stand_alone
from guidegraph.graph.reasoners.extractive.hopping import Hops
from guidegraph.graph.reasoners.extractive.judging import judge, judged_before
from guidegraph.graph.reasoners.extractive.sufficiency import (
    answers,
    may_answer,
    surely_answers,
    worth_quoting,
)
from guidegraph.graph.reasoners.extractive.writing import write
from guidegraph.graph.reasoners.protocol import Assessment, Selection
from guidegraph.graph.state import Draft, Exchange, Finding, Plan, Question, Quote, SubQuery, Triple
from guidegraph.graph.work import Work
from guidegraph.kg.records import Evidence
from guidegraph.kg.search.query import Query, parse_query
from guidegraph.kg.text import terms

_PASSAGES = 14
_FACTS_IN_A_LIST, _FACTS_AS_EVIDENCE = 200, 25
_FACTS_KEPT, _FACT_COVERAGE = 4, 0.5
_NAMES_PER_CALL = 25
_WORDS_OF_BEST, _WORDS_OF_OTHERS = 60, 36


class ExtractiveReasoner:
    def __init__(self, work: Work) -> None:
        self._work = work

    def understand(self, asked: str, history: Sequence[Exchange]) -> Question:
        text = stand_alone(self._work.snapshot, asked, history[-1]) if history else asked
        query = self._parse(text)
        has_steps = decompose(query) or is_nested(text) or lists.list_chain(self._work, query)
        return Question(text=text, asked=asked, route="slow" if has_steps else "fast")

    def plan(self) -> Plan:
        query = self._parse(self._work.question.text)
        steps = decompose(query)
        return Plan(
            semantic=[*steps, SubQuery(text=query.text, optional=bool(steps))],
            relational=self.list_chain() or self._neighbourhood(query),
        )

    def choose_probes(self, finding: Finding) -> list[ToolCall]:
        triple = finding.query.triple
        if finding.tried or not triple:
            queries = finding.follow if finding.tried else [finding.query.text]
            where = {"document": finding.follow_in} if self._hops_by_itself(finding) else {}
            return [_call("search_passages", query=q, k=_PASSAGES, **where) for q in queries]
        limit = _FACTS_AS_EVIDENCE if finding.query.optional else _FACTS_IN_A_LIST
        subjects, objects = triple.subjects, triple.objects
        if triple.relations or subjects == ["?"]:
            pattern = {"predicate": triple.relations or "?", "object": objects[:_NAMES_PER_CALL]}
            batches = (
                subjects[n:][:_NAMES_PER_CALL] for n in range(0, len(subjects), _NAMES_PER_CALL)
            )
            return [_call("match_triples", subject=b, **pattern, limit=limit) for b in batches]
        if objects != ["?"]:
            return [_call("find_paths", source=subjects[0], target=objects[0])]
        return [_call("expand_neighbors", entity=subjects[0], hops=2, limit=limit)]

    def select(self, finding: Finding, candidates: Sequence[Evidence]) -> Selection:
        if finding.query.triple:
            if finding.query.optional:
                candidates = self._bearing_on_question(candidates)
            return Selection(lists.fact_quotes(candidates), [item.key for item in candidates])
        query = self._parse(finding.query.text)
        if finding.quotes and self._hops_by_itself(finding):
            return Hops(self._work, query, finding).follow(candidates)
        judged = judge(self._work, query, candidates)
        quotes = [
            each.quote(excerpt(query, each, _WORDS_OF_OTHERS if n else _WORDS_OF_BEST))
            for n, each in enumerate(worth_quoting(query, judged, self._work.scope.options))
        ]
        return Selection(quotes, [each.evidence.key for each in judged])

    def assess(self, finding: Finding) -> Assessment:
        if finding.query.triple:
            found = list(lists.entities_found(self._work, finding))
            return Assessment(bool(found), found, [])
        query = self._parse(finding.query.text)
        direct = judged_before(self._work, query, [q for q in finding.quotes if not q.bridge])
        if not direct:
            return Assessment(False, [], [])
        enough = answers(query, direct[0])
        is_whole = finding.query.text == self._work.question.text and not finding.query.optional
        may_hop = is_whole and query.is_english and query.concepts and self._work.options.expansion
        onward, document = list[str](), None
        if may_hop and (not enough or is_nested(query.text)):
            onward, document = Hops(self._work, query, finding).onward()
        found = []
        if may_answer(query, direct[0]):
            whole = self._parse(self._work.question.text)
            found = sub_answers(self._work, query, direct, whole)
        return Assessment(enough, found, onward, document)

    def recall(self, questions: Sequence[str]) -> str:
        return ""

    def write(self, findings: Sequence[Finding]) -> Draft:
        return write(self._work, findings)

    def list_chain(self) -> list[SubQuery]:
        return lists.list_chain(self._work, self._parse(self._work.question.text))

    def answering(
        self, question: str, passages: Sequence[Evidence], *, surely: bool
    ) -> list[Quote]:
        """The excerpt of those passages that answers the question, if one does."""
        query, holds = self._parse(question), surely_answers if surely else answers
        judged = [each for each in judge(self._work, query, passages) if holds(query, each)]
        return [each.quote(excerpt(query, each, _WORDS_OF_BEST)) for each in judged[:1]]

    def _hops_by_itself(self, finding: Finding) -> bool:
        """With a model, what to search next is the model's own wording and not a bridge."""
        return bool(finding.follow) and self._work.chat is None

    def _neighbourhood(self, query: Query) -> list[SubQuery]:
        """The facts around the question's rarest entities, as further evidence."""
        knowledge = self._work.snapshot.knowledge
        named = [concept for concept in query.concepts if knowledge.link(concept.entity)]
        relations = knowledge.relations_asked(query.text)
        return [
            SubQuery(
                text=f"({concept.entity}, {' | '.join(relations) or '?'}, ?)",
                triple=Triple(subjects=[concept.entity], relations=relations, objects=["?"]),
                optional=True,
            )
            for concept in sorted(named, key=lambda concept: -concept.weight)[:1]
        ]

    def _bearing_on_question(self, candidates: Sequence[Evidence]) -> list[Evidence]:
        query = self._parse(self._work.question.text)

        def fit(item: Evidence) -> float:
            stated = f"{item.fact.sentence} {item.fact.quote}" if item.fact else item.text
            return query.coverage(set(terms(f"{item.heading} {stated}")))

        ranked = sorted(candidates, key=fit, reverse=True)
        return [item for item in ranked[:_FACTS_KEPT] if fit(item) >= _FACT_COVERAGE]

    def _parse(self, text: str) -> Query:
        return parse_query(self._work.snapshot, text, widen=self._work.options.rewrite)


def _call(name: str, **arguments: Any) -> ToolCall:
    return ToolCall(name=name, args=arguments, id=uuid.uuid4().hex)
