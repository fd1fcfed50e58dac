"""Puts a set of questions to the agent and to the baseline, and marks the answers."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from guidegraph.evals.baseline import Baseline
from guidegraph.evals.questions import (
    BROAD_KINDS,
    ExamQuestion,
    Place,
    faults,
    parts_found,
    recall_at_5,
)
from guidegraph.evals.results import (
    BASELINE,
    OURS,
    Case,
    Figure,
    Result,
    Row,
    mean,
    measured,
    median,
)
from guidegraph.evals.workspace import MissingExtra, Workspace, progress
from guidegraph.graph.agent import Agent
from guidegraph.graph.answer import Answer, Status, Step
from guidegraph.kg.errors import NotFoundError
from guidegraph.kg.library import Library
from guidegraph.kg.text import word_count

_REFUSED_BY_THRESHOLD = 0.1


@dataclass(frozen=True)
class Attempt:
    """One system's answer to one question."""

    question: ExamQuestion
    text: str
    cited: list[Place]
    evidence: list[Place]
    status: Status = "answered"
    older_first: bool = False
    confidence: float = 0
    trace: Sequence[Step] = ()

    @property
    def refused(self) -> bool:
        return self.status == "not_found"

    @property
    def recall(self) -> float:
        return recall_at_5(self.question, self.evidence)

    @property
    def right(self) -> bool:
        wrong = faults(self.question, self.text, self.cited, self.refused)
        return bool(self.question.hops) and not wrong

    @property
    def parts(self) -> float:
        return parts_found(self.question, self.text, self.cited, self.refused)

    @property
    def fell_back(self) -> bool:
        return any(step.fallback for step in self.trace)


def ask(agent: Agent, question: str, history: Sequence[str] = (), **options: Any) -> Answer:
    """In a thread of its own, which is then deleted."""
    thread = f"eval-{uuid.uuid4().hex}"
    try:
        for earlier in history:
            agent.ask(earlier, thread=thread, **options)
        return agent.ask(question, thread=thread, **options)
    finally:
        with suppress(NotFoundError):
            agent.threads.delete(thread)


def attempt(agent: Agent, question: ExamQuestion, **options: Any) -> Attempt:
    answer = ask(agent, question.question, question.history, **options)
    return Attempt(
        question,
        answer.text,
        _places(answer.citations),
        _places(answer.evidence),
        status=answer.status,
        confidence=answer.confidence or 0,
        older_first=any(first.edition != "current" for first in answer.citations[:1]),
        trace=answer.trace,
    )


def sit_baseline(
    library: Library, questions: Sequence[ExamQuestion], work: Workspace
) -> list[Attempt]:
    baseline, attempts = Baseline(library, work), []
    older = {each.document for each in library.documents() if each.edition != "current"}
    for question in progress(questions, "Asking plain RAG"):
        text, found = baseline.answer(question.question, question.history)
        attempts.append(
            Attempt(
                question,
                text,
                _places(found[:2]),
                _places(found),
                status="answered" if found else "not_found",
                older_first=bool(found) and found[0].document in older,
                confidence=found[0].score if found else 0,
            )
        )
    return attempts


def examine(
    name: str, agent: Agent, questions: Sequence[ExamQuestion], baseline: Workspace | None
) -> Result:
    """`baseline` is where plain RAG keeps its cache; None leaves it out."""
    result = Result(name=name, notes=stale_places(agent.library, questions))
    systems = {OURS: [attempt(agent, each) for each in progress(questions, "Asking")]}
    if baseline:
        try:
            systems[BASELINE] = sit_baseline(agent.library, questions, baseline)
            result.notes += _threshold_note(systems[BASELINE])
        except MissingExtra as error:
            result.notes.append(str(error))
    result.rows = tabulate(systems)
    result.cases = [marked(each) for each in systems[OURS]]
    result.notes += model_notes(agent, [each.fell_back for each in systems[OURS]])
    return result


def tabulate(systems: Mapping[str, Sequence[Attempt]]) -> list[Row]:
    """Each system has attempted the same questions, in the same order."""
    questions = [each.question for each in systems[OURS]]
    answerable = [index for index, each in enumerate(questions) if each.hops]
    kinds = sorted({questions[index].kind for index in answerable} - {""})
    by_kind = {kind: [i for i in answerable if questions[i].kind == kind] for kind in kinds}
    groups = [
        ("answerable", [index for index in answerable if questions[index].is_direct]),
        *((f"· {kind}", at) for kind, at in by_kind.items() if kind not in BROAD_KINDS),
        ("unanswerable", [index for index, each in enumerate(questions) if not each.hops]),
        *((f"broad: {kind}", at) for kind, at in by_kind.items() if kind in BROAD_KINDS),
    ]
    rows = [
        Row(label=label, system=system, n=len(at), figures=figures([attempts[i] for i in at]))
        for label, at in groups
        for system, attempts in systems.items()
        if at
    ]
    return rows + _by_status([each for each in systems[OURS] if each.question.is_direct])


def figures(attempts: Sequence[Attempt]) -> dict[str, Figure]:
    answerable = [each for each in attempts if each.question.hops]
    answered = [each for each in answerable if not each.refused]
    older = Figure(value=sum(each.older_first for each in answered), unit="count")
    return measured(
        {
            "recall@5": mean(each.recall for each in answerable),
            "right": mean(each.right for each in answerable if each.question.answer_terms),
            "parts found": mean(each.parts for each in answerable if not each.question.is_direct),
            "answered": mean(each.status == "answered" for each in attempts),
            "refused": mean(each.refused for each in attempts),
            "median words": median((word_count(each.text) for each in answered), "count"),
            "older edition first": older if answered else None,
        }
    )


def _by_status(attempts: Sequence[Attempt]) -> list[Row]:
    """How far each status can be trusted. An unanswerable question is never answered rightly."""
    rows = []
    for status in ("answered", "partial"):
        markable = (
            each for each in attempts if each.question.answer_terms or not each.question.hops
        )
        if given := [each for each in markable if each.status == status]:
            scores = {
                "right": mean(each.right for each in given),
                "median words": median((word_count(each.text) for each in given), "count"),
                "confidence": mean(each.confidence for each in given if each.confidence),
            }
            rows.append(Row(label=f"marked {status}", n=len(given), figures=measured(scores)))
    return rows


def marked(attempt: Attempt) -> Case:
    question = attempt.question
    if not question.hops:
        found = ["answered, though the library does not say"] * (attempt.status == "answered")
    else:
        found = faults(question, attempt.text, attempt.cited, attempt.refused)
        found += [f"recall@5 is {attempt.recall:.2f}"] if attempt.recall < 1 else []
    return Case(
        id=question.id,
        kind=question.kind,
        question=" → ".join([*question.history, question.question]),
        faults=found,
        answer=attempt.text,
        status=attempt.status,
        expected=[
            *(" or ".join(_named(hop)) for hop in question.hops),
            *(" or ".join(map(repr, group)) for group in question.answer_terms),
        ],
        cited=_named(attempt.cited),
        evidence=_named(attempt.evidence)[:5],
        trace=list(attempt.trace) if found else [],
    )


def model_notes(agent: Agent, fell_back: Sequence[bool]) -> list[str]:
    """A figure must not pass for a model's when the extractive reasoner earned it."""
    if not agent.resources.chat:
        return []
    return [
        f"Model: {agent.resources.chat.name}. In {sum(fell_back)} of {len(fell_back)} answers "
        "a step fell back to the extractive reasoner."
    ]


def stale_places(library: Library, questions: Sequence[ExamQuestion]) -> list[str]:
    pages = {each.document: each.pages for each in library.documents()}
    listed = (place for question in questions for hop in question.hops for place in hop)
    absent = _named(p for p in listed if (p.page or 0) > pages.get(p.document, -1))
    if not absent:
        return []
    return [
        f"The library lacks {len(absent)} of the listed places, such as {absent[0]}, so they "
        "cannot be found. `guidegraph list` shows its documents."
    ]


def _threshold_note(attempts: Sequence[Attempt]) -> list[str]:
    answerable = [each.confidence for each in attempts if each.question.hops]
    others = [each.confidence for each in attempts if not each.question.hops]
    if len(answerable) * _REFUSED_BY_THRESHOLD < 1 or not others:
        return []
    caught = np.mean(np.array(others) < np.quantile(answerable, _REFUSED_BY_THRESHOLD))
    return [
        f"Plain RAG always answers. A threshold on its score that refuses "
        f"{_REFUSED_BY_THRESHOLD:.2f} of the answerable questions refuses {caught:.2f} of the rest."
    ]


def _places(sources: Iterable[Any]) -> list[Place]:
    return [Place(document=source.document, page=source.page) for source in sources]


def _named(places: Iterable[Place]) -> list[str]:
    return [p.document + (f" p. {p.page}" if p.page else "") for p in dict.fromkeys(places)]
