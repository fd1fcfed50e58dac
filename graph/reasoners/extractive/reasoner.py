"""The reasoner that needs no key."""

import uuid
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import ToolCall

from guidegraph.graph.reasoners.extractive import lists
from guidegraph.graph.reasoners.extractive.bridges import kind_sought, sub_answer
from guidegraph.graph.reasoners.extractive.candidate import Inquiry
from guidegraph.graph.reasoners.extractive.decomposition import decompose, is_nested
from guidegraph.graph.reasoners.extractive.follow_up import understand
from guidegraph.graph.reasoners.extractive.hopping import Hops, may_need_hops
from guidegraph.graph.reasoners.extractive.quoting import LONG, SHORT, STEP, choose
from guidegraph.graph.reasoners.extractive.ranking import CONSIDERED, describe, rank
from guidegraph.graph.reasoners.extractive.selection import as_quotes, with_warning_first
from guidegraph.graph.reasoners.extractive.support import assess_support, cautions
from guidegraph.graph.reasoners.extractive.warnings import warnings_among
from guidegraph.graph.reasoners.extractive.writing import write
from guidegraph.graph.reasoners.protocol import Assessment, Selection
from guidegraph.graph.state import Draft, Exchange, Finding, Plan, Question, Quote, SubQuery, Triple
from guidegraph.graph.work import Work
from guidegraph.kg.records import Evidence
from guidegraph.kg.search.query import Query, parse_query
from guidegraph.kg.text import terms

_FACTS_IN_A_LIST, _FACTS_AS_EVIDENCE = 200, 25
_FACTS_KEPT = 4
_NAMES_PER_CALL = 25


class ExtractiveReasoner:
    def __init__(self, work: Work) -> None:
        self._work = work

    def understand(self, asked: str, history: Sequence[Exchange]) -> Question:
        question = understand(self._work.snapshot, asked, history)
        query = self._parse(question.text)
        has_steps = decompose(query) or is_nested(query.text) or lists.list_chain(self._work, query)
        question.route = "slow" if has_steps else "fast"
        return question

    def plan(self) -> Plan:
        query = self._parse(self._work.question.text)
        steps = decompose(query)
        return Plan(
            semantic=[*steps, SubQuery(text=self._work.question.text, optional=bool(steps))],
            relational=self.list_chain() or self._neighbourhood(query),
        )

    def choose_probes(self, finding: Finding) -> list[ToolCall]:
        triple = finding.query.triple
        if finding.tried or not triple:
            queries = finding.follow if finding.tried else [finding.query.text]
            where = {"document": finding.follow_in} if self._hops_by_itself(finding) else {}
            return [_call("search_passages", query=q, k=CONSIDERED, **where) for q in queries]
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
        inquiry = self._inquiry(finding.query.text)
        if finding.quotes and self._hops_by_itself(finding):
            return Hops(self._work, inquiry.query, finding).follow(candidates)
        ranked = rank(inquiry, describe(inquiry, candidates))
        support = assess_support(inquiry, ranked)
        if not ranked:
            return Selection([], [], support)
        is_whole = finding.query.text == self._work.question.text
        length = (SHORT if support.is_sure else LONG) if is_whole else STEP
        documents = self._work.scope.document_ids(inquiry.snapshot)
        quoted = with_warning_first(inquiry, ranked, length, documents)
        support.cautions = cautions(inquiry, quoted) if support.is_sure else []
        # A warning that applies to the patient is never withheld.
        support.is_near |= bool(warnings_among(*next(iter(quoted.items()))))
        answers = []
        if support.is_near and (kind_sought(inquiry.query) or not is_whole):
            answers = sub_answer(inquiry, ranked, self._parse(self._work.question.text))
        quotes = as_quotes(quoted, ranked[0] if support.is_sure else None)
        return Selection(quotes, [candidate.key for candidate in ranked], support, answers)

    def assess(self, finding: Finding) -> Assessment:
        if finding.query.triple:
            found = list(lists.entities_found(self._work, finding))
            return Assessment(bool(found), found, [])
        query, support, answers = self._parse(finding.query.text), finding.support, finding.answers
        if support is None:  # a model chose the quotes
            *_, support, found_now = self.select(finding, self._work.evidence(finding.quotes))
            answers = list(found_now)
        enough = bool(support and support.is_sure)
        is_whole = finding.query.text == self._work.question.text and not finding.query.optional
        may_hop = is_whole and finding.ranked and self._work.options.expansion
        if may_hop and may_need_hops(query) and (not enough or is_nested(query.text)):
            return Assessment(enough, answers, *Hops(self._work, query, finding).onward())
        return Assessment(enough, answers, [])

    def recall(self, questions: Sequence[str]) -> str:
        return ""

    def write(self, findings: Sequence[Finding]) -> Draft:
        judged = [finding.model_copy() for finding in findings]
        for finding in judged:
            if finding.support is None and not finding.query.triple:  # a model chose the quotes
                selection = self.select(finding, self._work.evidence(finding.quotes))
                finding.quotes, finding.support = selection.quotes, selection.support
        return write(self._work, judged)

    def list_chain(self) -> list[SubQuery]:
        return lists.list_chain(self._work, self._parse(self._work.question.text))

    def answering(
        self, question: str, passages: Sequence[Evidence], *, surely: bool
    ) -> list[Quote]:
        """The excerpt of those passages that answers the question, if one does."""
        inquiry = self._inquiry(question)
        ranked = rank(inquiry, describe(inquiry, passages))
        support = assess_support(inquiry, ranked)
        if not (support.is_sure or (support.is_near and not support.gaps and not surely)):
            return []
        return as_quotes(choose(ranked[:1], SHORT), ranked[0])

    def _inquiry(self, text: str) -> Inquiry:
        work = self._work
        return Inquiry(work.snapshot, self._parse(text), work.question.patient, work.scope.options)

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

        return sorted(candidates, key=fit, reverse=True)[:_FACTS_KEPT]

    def _parse(self, text: str) -> Query:
        return parse_query(self._work.snapshot, text, widen=self._work.options.rewrite)


def _call(name: str, **arguments: Any) -> ToolCall:
    return ToolCall(name=name, args=arguments, id=uuid.uuid4().hex)
