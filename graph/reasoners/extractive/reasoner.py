"""The reasoner that needs no key."""

import uuid
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import ToolCall

from guidegraph.graph.advice_questions import plan_advice
from guidegraph.graph.node_context import NodeContext
from guidegraph.graph.reasoners.extractive import gathering, lists, tabulating
from guidegraph.graph.reasoners.extractive.alternatives import write_alternatives
from guidegraph.graph.reasoners.extractive.bridges import kind_sought, sub_answer
from guidegraph.graph.reasoners.extractive.candidate import Inquiry
from guidegraph.graph.reasoners.extractive.decomposition import decompose, is_nested
from guidegraph.graph.reasoners.extractive.follow_up import understand
from guidegraph.graph.reasoners.extractive.hopping import Hops, may_need_hops
from guidegraph.graph.reasoners.extractive.quoting import LONG, SHORT, STEP
from guidegraph.graph.reasoners.extractive.ranking import CONSIDERED, describe, rank
from guidegraph.graph.reasoners.extractive.selection import as_quotes, with_warning_first
from guidegraph.graph.reasoners.extractive.support import assess_support, cautions
from guidegraph.graph.reasoners.extractive.tasks import plan_task
from guidegraph.graph.reasoners.extractive.warnings import warnings_among
from guidegraph.graph.reasoners.extractive.writing import write
from guidegraph.graph.reasoners.protocol import Assessment, Selection
from guidegraph.graph.state import (
    Draft,
    Exchange,
    Finding,
    Plan,
    Question,
    Quote,
    SubQuery,
    Support,
    Triple,
)
from guidegraph.kg.records import Evidence
from guidegraph.kg.search.query import Query, parse_query
from guidegraph.kg.text import terms
from guidegraph.tools.passages import SearchPassages

_FACTS_IN_A_LIST, _FACTS_AS_EVIDENCE = 200, 25
_FACTS_KEPT = 4
_NAMES_PER_CALL = 25


class ExtractiveReasoner:
    def __init__(self, node: NodeContext) -> None:
        self._node = node

    def understand(self, question: Question, history: Sequence[Exchange]) -> Question:
        read = understand(self._node.snapshot, question.asked, history)
        carried = {"text": read.text, "topic": read.topic, "patient": read.patient}
        question = question.model_copy(update=carried)
        query = self._parse(question.text)
        has_steps = decompose(query) or is_nested(query.text) or lists.list_chain(self._node, query)
        question.route = "slow" if has_steps or self._task(query) else "fast"
        return question

    def plan(self, findings: Sequence[Finding]) -> Plan:
        query = self._parse(self._node.question.text)
        if plan := self._task(query):
            if plan.task not in ("compare", "changes"):
                plan.semantic.append(SubQuery(text=self._node.question.text))
            return plan
        steps = decompose(query)
        return Plan(
            semantic=[*steps, SubQuery(text=self._node.question.text, optional=bool(steps))],
            relational=lists.list_chain(self._node, query) or self._neighbourhood(query),
        )

    def choose_probes(self, finding: Finding) -> list[ToolCall]:
        triple = finding.query.triple
        if finding.query.call:
            return [
                _call(name, **given)
                for name, given in finding.query.call.items()
                if not finding.tried
            ]
        if finding.tried or not triple:
            queries = finding.follow if finding.tried else [finding.query.text]
            document = finding.follow_in if finding.follow else finding.query.document
            where = {"document": document} if document else {}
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
        if finding.query.call:
            return Selection(list(map(Quote.of, candidates)), [item.key for item in candidates])
        if finding.query.triple:
            if finding.query.optional:
                candidates = self._bearing_on_question(candidates)
            return Selection(lists.fact_quotes(candidates), [item.key for item in candidates])
        inquiry = self._inquiry(finding.query.text)
        if finding.quotes and finding.follow_in:
            return Hops(self._node, inquiry.query, finding).follow(candidates)
        ranked = rank(inquiry, describe(inquiry, candidates))
        support = assess_support(inquiry, ranked)
        if not ranked:
            return Selection([], [], support)
        is_whole = finding.query.text == self._node.question.text
        length = (SHORT if support.is_sure else LONG) if is_whole else STEP
        documents = self._node.scope.document_ids(inquiry.snapshot)
        quoted = with_warning_first(inquiry, ranked, length, documents)
        support.cautions = cautions(inquiry, quoted) if support.is_sure else []
        # A warning that applies to the patient is never withheld.
        support.is_near |= bool(warnings_among(*next(iter(quoted.items()))))
        answers = []
        if support.is_near and (kind_sought(inquiry.query) or not is_whole):
            answers = sub_answer(inquiry, ranked, self._parse(self._node.question.text))
        quotes = as_quotes(quoted, ranked[0] if support.is_sure else None)
        return Selection(quotes, [candidate.key for candidate in ranked], support, answers)

    def assess(self, finding: Finding) -> Assessment:
        if finding.query.call:
            return Assessment(bool(finding.quotes), [], [])
        if finding.query.triple:
            found = list(lists.entities_found(self._node, finding))
            return Assessment(bool(found), found, [])
        query, support, answers = self._parse(finding.query.text), finding.support, finding.answers
        enough = bool(support and support.is_sure)
        is_whole = finding.query.text == self._node.question.text and not finding.query.optional
        may_hop = is_whole and finding.ranked and self._node.options.expansion
        if may_hop and may_need_hops(query) and (not enough or is_nested(query.text)):
            return Assessment(enough, answers, *Hops(self._node, query, finding).onward())
        return Assessment(enough, answers, [])

    def recall(self, questions: Sequence[str]) -> str:
        return ""

    def write(self, findings: Sequence[Finding], draft: Draft) -> Draft:
        """What a model searched for and chose is set aside: the model may be what has failed."""
        own = [finding for finding in findings if finding.query.steps is None]
        text = self._node.question.text
        if len(own) < len(findings) and all(finding.query.text != text for finding in own):
            whole = Finding(channel="fast", query=SubQuery(text=text))
            _, found = SearchPassages(query=text, k=CONSIDERED).run(self._node.scope)
            whole.quotes, _, whole.support, _ = self.select(whole, found)
            own.append(whole)
        return self._gathered(own) or write(self._node, own)

    def check(self, findings: Sequence[Finding], draft: Draft) -> Draft:
        return draft

    def _task(self, query: Query) -> Plan | None:
        node = self._node
        if plan := plan_advice(node.snapshot, query.text, node.scope.document_ids(node.snapshot)):
            return plan
        plan = None if lists.list_chain(node, query) else plan_task(node.snapshot, query)
        is_plain = plan and (plan.task in ("review", "set") or not decompose(query))
        return plan if is_plain else None

    def _gathered(self, findings: Sequence[Finding]) -> Draft | None:
        """None if the question is an ordinary one, or if one passage will have to do after all."""
        node, query = self._node, self._parse(self._node.question.text)
        plan = self._task(query) if node.question.route == "slow" else None
        whole = next((f.support for f in findings if f.query.text == node.question.text), None)
        support, has_run = whole or Support(), any(f.query.call for f in findings)
        alerts = {quote.label for f in findings if f.query.call for quote in f.quotes}
        match plan and plan.task:
            case "review" if has_run:
                draft = gathering.write_review(node, findings)
            case "pair" if has_run and (len(alerts) > 1 or not support.is_sure):
                draft = gathering.write_review(node, findings)
            case "set" | "short set" if support.is_near or any(
                f.query.call and f.quotes for f in findings
            ):
                draft = gathering.write_set(
                    node, query, findings, is_short=plan is not None and plan.task != "set"
                )
            case "recommendations":
                draft = tabulating.write_recommendations(node, findings)
            case "compare":
                draft = tabulating.write_comparison(node, findings)
            case "changes":
                draft = tabulating.write_changes(node, findings)
            case "symptoms":
                draft = gathering.write_possibilities(node, query, findings)
            case "instead":
                draft = write_alternatives(node, query, findings)
            case _:
                return None
        draft.support = Support(confidence=support.confidence, is_sure=True, is_near=True)
        is_final = plan and plan.task in (
            "review",
            "instead",
            "compare",
            "changes",
        )  # search's own best might mislead
        return draft if draft.sentences or is_final else None

    def _inquiry(self, text: str) -> Inquiry:
        node = self._node
        return Inquiry(node.snapshot, self._parse(text), node.question.patient, node.scope.options)

    def _neighbourhood(self, query: Query) -> list[SubQuery]:
        """The facts around the question's rarest entities, as further evidence."""
        knowledge = self._node.snapshot.knowledge
        named = [aspect for aspect in query.aspects if knowledge.link(aspect.entity)]
        relations = knowledge.relations_asked(query.text)
        return [
            SubQuery(
                text=f"({aspect.entity}, {' | '.join(relations) or '?'}, ?)",
                triple=Triple(subjects=[aspect.entity], relations=relations, objects=["?"]),
                optional=True,
            )
            for aspect in sorted(named, key=lambda aspect: -aspect.weight)[:1]
        ]

    def _bearing_on_question(self, candidates: Sequence[Evidence]) -> list[Evidence]:
        query = self._parse(self._node.question.text)

        def fit(item: Evidence) -> float:
            stated = f"{item.fact.sentence} {item.fact.quote}" if item.fact else item.text
            return query.coverage(set(terms(f"{item.heading} {stated}")))

        return sorted(candidates, key=fit, reverse=True)[:_FACTS_KEPT]

    def _parse(self, text: str) -> Query:
        return parse_query(self._node.snapshot, text, widen=self._node.options.rewrite)


def _call(name: str, **arguments: Any) -> ToolCall:
    return ToolCall(name=name, args=arguments, id=uuid.uuid4().hex)
