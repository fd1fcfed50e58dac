"""The reasoner behind a chat model. A step that fails is done by the extractive one."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from langchain_core.messages import ToolCall

from guidegraph.graph.chat import Chat
from guidegraph.graph.reasoners.extractive import lists
from guidegraph.graph.reasoners.extractive.reasoner import ExtractiveReasoner
from guidegraph.graph.reasoners.model import prompts
from guidegraph.graph.reasoners.model.guards import (
    describes_someone,
    stated_in,
    unanswered_part,
    without_figures,
)
from guidegraph.graph.reasoners.model.linking import linked
from guidegraph.graph.reasoners.model.steps import Steps, numbered
from guidegraph.graph.reasoners.protocol import Assessment, Selection
from guidegraph.graph.state import (
    Draft,
    Exchange,
    Finding,
    Plan,
    Question,
    Quote,
    Sentence,
    SubQuery,
    Triple,
)
from guidegraph.graph.work import Work
from guidegraph.kg.records import Evidence
from guidegraph.kg.text import terms
from guidegraph.tools.registry import GRAPH_PROBES, TEXT_PROBES

_SEEK_CARE = (
    "This may be an emergency. Call your local emergency number or go to an emergency "
    "department now."
)
_PASSAGES_GRADED = 7
_PASSAGES_TO_WRITE_FROM = 10
_CALLS_PER_HOP = 3


class ModelReasoner:
    def __init__(self, work: Work, chat: Chat) -> None:
        self._work, self._steps = work, Steps(work, chat)
        self._extractive = ExtractiveReasoner(work)

    def understand(self, asked: str, history: Sequence[Exchange]) -> Question:
        question = self._extractive.understand(asked, history)
        turns = [{"question": turn.question, "answer": turn.answer[:500]} for turn in history]
        data = {"earlier_turns": turns, "message": asked}
        read = self._steps.structured(
            prompts.UNDERSTAND, data, prompts.Understanding, 200 + len(asked)
        )
        if read:
            question.text = (read.question.strip() or question.text) if history else asked
            question.route = "slow" if read.needs_several_lookups else question.route
            question.audience = read.asker
            if describes_someone(asked) and stated_in(read.emergency_words, asked):
                question.emergency = _SEEK_CARE
        return question

    def plan(self) -> Plan:
        relations = self._work.snapshot.knowledge.ontology.relations
        described = {
            name: r.sentence.format(subject="S", object="O") for name, r in relations.items()
        }
        data = {"relations": described, "question": self._work.question.text}
        planned = self._steps.structured(prompts.PLAN, data, prompts.Planned, 500)
        if planned is None:
            return self._extractive.plan()
        plan, subs = Plan(), planned.sub_questions
        referred = {int(n) for sub in subs for n in re.findall(r"#(\d)", sub.question)}
        place: dict[str, str] = {}
        for number, sub in enumerate(subs, 1):
            text = re.sub(r"#\d", lambda match: place.get(match[0], "it"), sub.question.strip())
            # What a later search builds on has to come from the library.
            if text and sub.source == "DIRECT" and number not in referred and "#" not in text:
                plan.direct.append(text)
            elif text:
                plan.semantic.append(SubQuery(text=text))
                place[f"#{number}"] = f"#{len(plan.semantic)}"
        for step in planned.triples:
            known = [step.relation] if step.relation in relations else []
            triple = Triple(subjects=[step.subject], relations=known, objects=[step.object])
            text = f"({step.subject}, {step.relation if known else '?'}, {step.object})"
            plan.relational.append(SubQuery(text=text, triple=triple, optional=True))
        plan.relational = self._extractive.list_chain() or plan.relational
        return plan

    def choose_probes(self, finding: Finding) -> list[ToolCall]:
        """The sub-query as it stands is always looked up, and the model adds its own calls."""
        relational = finding.channel == "relational"
        if finding.query.triple and not finding.tried:
            finding = finding.model_copy(deep=True)
            assert finding.query.triple
            finding.query.triple = linked(self._work, self._steps, finding.query.triple)
        calls = self._extractive.choose_probes(finding)
        if not (self._work.options.rewrite or relational or finding.tried):
            return calls
        closest = self._work.evidence(finding.quotes[:3])
        data = {
            "question": self._work.question.text,
            "sub_question": finding.query.text,
            "already_tried": [*finding.tried, *(f"{c['name']} {c['args']}" for c in calls)],
            "best_so_far": [{"document": item.document, "page": item.page} for item in closest],
        }
        tools = [p.tool(self._work.scope) for p in (GRAPH_PROBES if relational else TEXT_PROBES)]
        reply = self._steps.with_tools(prompts.ORCHESTRATE, data, tools)
        made = [(call["name"], call["args"]) for call in calls]
        added = [c for c in reply.tool_calls if (c["name"], c["args"]) not in made] if reply else []
        return [*calls, *added[:_CALLS_PER_HOP]]

    def select(self, finding: Finding, candidates: Sequence[Evidence]) -> Selection:
        if finding.query.triple and not finding.query.optional:
            return self._extractive.select(finding, candidates)  # a list must stay complete
        earlier = self._work.evidence(finding.quotes)
        kept = {item.key for item in earlier}
        fresh = [item for item in candidates if item.key not in kept]
        shown = [*earlier, *fresh[:_PASSAGES_GRADED]]
        if shown and self._work.options.rerank:
            data = {**self._asking(finding), "passages": numbered(shown)}
            graded = self._steps.structured(prompts.GRADE, data, prompts.Graded, 100, shown)
            if graded is None:
                return self._extractive.select(finding, candidates)
            # A small model passes over plain answers. It still decides what to write from them.
            sure = self._extractive.answering(finding.query.text, shown, surely=True)
            plain = [n for n, item in enumerate(shown, 1) if sure and item.key == sure[0].key]
            helpful = dict.fromkeys([*plain, *graded.helpful] if graded.helpful else [])
            shown = [shown[n - 1] for n in helpful if 0 < n <= len(shown)]
        if triple := finding.query.triple:  # a later "Entity#N" stands for every match
            shown += [
                e
                for e in fresh
                if e.fact and e.fact.relation in triple.relations and e not in shown
            ]
        return Selection([_whole(item) for item in shown], [item.key for item in shown])

    def assess(self, finding: Finding) -> Assessment:
        if finding.query.triple:
            return self._extractive.assess(finding)
        evidence = self._work.evidence(finding.quotes)
        data = {**self._asking(finding), "passages": numbered(evidence)}
        assessed = self._steps.structured(prompts.ASSESS, data, prompts.Assessed, 400)
        if assessed is None:
            return self._extractive.assess(finding)
        printed = " ".join(f"{item.title} {item.heading} {item.text}" for item in evidence)
        answers = [answer for answer in assessed.answers if stated_in(answer, printed)]
        follow = assessed.next_search.strip()
        is_new = follow and not any(repr(follow) in call for call in finding.tried)
        enough = assessed.enough and bool(evidence)
        return Assessment(enough, answers, [follow] if is_new and not enough else [])

    def recall(self, questions: Sequence[str]) -> str:
        return without_figures(self._steps.text(prompts.DIRECT, {"questions": questions}) or "")

    def write(self, findings: Sequence[Finding]) -> Draft:
        question = self._work.question
        listing = lists.listing(self._work, findings)
        listed = [sentence.quotes[0] for sentence in listing.sentences] if listing else []
        in_turn = zip_longest(*(finding.quotes for finding in findings))
        others = {quote.key: quote for turn in in_turn for quote in turn if quote}
        quotes = [*listed, *list(others.values())[:_PASSAGES_TO_WRITE_FROM]]
        evidence = self._work.evidence(quotes)
        if not evidence:
            return Draft()
        data = {
            "question": question.text,
            "reader": question.audience,
            "passages": numbered(evidence),
        }
        written = self._steps.structured(prompts.WRITE, data, prompts.Written, 1200, evidence)
        if written is None:
            return self._extractive.write(findings)
        draft = Draft(
            missing=[unanswered_part(part, question.text) for part in written.unanswered if part],
            silent=listing.silent if listing else [],
        )
        for sentence in (sentence for sentence in written.sentences if sentence.text.strip()):
            cited = [evidence[n - 1] for n in set(sentence.passages) if 0 < n <= len(evidence)]
            seen = any((item.document, item.page) in self._steps.pages_seen for item in cited)
            draft.sentences.append(
                Sentence(
                    text=sentence.text,
                    quotes=[_whole(item) for item in cited],
                    from_image=sentence.from_image and seen,
                )
            )
        if overlooked := self._overlooked(draft, evidence):
            draft.sentences.insert(0, Sentence(quotes=overlooked))
            draft.missing = [part for part in draft.missing if not stated_in(question.text, part)]
        return draft

    def _asking(self, finding: Finding) -> dict[str, str]:
        whole, part = self._work.question.text, finding.query.text
        return {"question": whole if whole != part else "", "sub_question": part}

    def _overlooked(self, draft: Draft, evidence: Sequence[Evidence]) -> list[Quote]:
        """A passage that plainly answers, if the model wrote of other things. A refusal stands."""
        question = self._work.question.text
        sure = (
            self._extractive.answering(question, evidence, surely=True) if draft.sentences else []
        )
        written = set(terms(" ".join(sentence.text for sentence in draft.sentences)))
        for quote, item in zip(sure, self._work.evidence(sure), strict=True):
            start, end = quote.bold or quote.ranges[0]
            pointed = terms(item.text[start:end])
            key = {term for term in pointed if term[0].isdigit()} or set(pointed)
            if len(key & written) <= len(key) / 2:
                return sure
        return []


def _whole(item: Evidence) -> Quote:
    span = (item.fact.start, item.fact.end) if item.fact else (0, len(item.text))
    return Quote(key=item.key, ranges=[span], score=item.score, fact=item.fact)
