"""Answers one row of a spreadsheet, and lays the answers out beside their questions."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from guidegraph.graph.agent import Agent
from guidegraph.graph.answer import Answer
from guidegraph.kg.errors import NotFoundError
from guidegraph.reports.answer_tree import answer_tree, plain_text
from guidegraph.reports.questions import QuestionSheet
from guidegraph.reports.report import as_understood
from guidegraph.reports.sheets import Rows


class Outcome(BaseModel):
    """The cells that a row gains. They are empty until it has been asked."""

    status: str = ""  # an answer's, or "error" or "skipped"
    answer: str = ""
    sources: str = ""
    pages: str = ""


def outcomes_unasked(sheet: QuestionSheet) -> list[Outcome]:
    """Rows that cannot be asked say why."""
    outcomes = [
        Outcome() if question else Outcome(status="skipped", answer="This row has no question.")
        for question in sheet.questions
    ]
    for row in sheet.overlong:
        outcomes[row] = Outcome(
            status="error",
            answer="This row has more cells than the heading. "
            "Put quotation marks around any value that holds the separator.",
        )
    return outcomes


def ask_alone(agent: Agent, question: str, thread: str, **options: Any) -> Answer:
    """In a conversation of its own, of which nothing is kept."""

    def forget() -> None:
        with suppress(NotFoundError):
            agent.threads.delete(thread)

    forget()  # a run that was killed leaves it
    try:
        *_, answer = agent.stream(question, thread=thread, **options)
    finally:
        forget()
    assert isinstance(answer, Answer)
    return answer


def outcome_of(answer: Answer, asked: str) -> Outcome:
    text = plain_text(answer_tree(answer), bullet="•")  # a spreadsheet reads "-" as a formula
    understood = [f"{name}: {words}" for name, words in as_understood(answer, asked).items()]
    closest = answer.closest and "\n• ".join(
        ["Closest sources:", *(source.reference for source in answer.closest)]
    )
    notes = [f"Note: {warning}" for warning in answer.warnings if warning not in text]
    pages = dict.fromkeys((c.document, c.page) for c in answer.citations if c.page)
    return Outcome(
        status=answer.status,
        answer="\n\n".join(part for part in (text, *understood, closest, *notes) if part),
        sources="\n".join(f"[{c.number}] {c.reference} · {c.document}" for c in answer.citations),
        pages="\n".join(f"{document} p. {page}" for document, page in pages),
    )


def added_headings(sheet: QuestionSheet) -> list[str]:
    """A column of the user's own, such as the expected "answer", keeps its name."""
    taken = {heading.strip().casefold() for heading in sheet.heading}
    headings = []
    for name in Outcome.model_fields:
        while name in taken:
            name += " (guidegraph)"
        headings.append(name)
    return headings


def answered_rows(sheet: QuestionSheet, outcomes: Sequence[Outcome]) -> Rows:
    rows = zip(sheet.rows, outcomes, strict=True)
    return [
        [*sheet.heading, *added_headings(sheet)],
        *([*row, *outcome.model_dump().values()] for row, outcome in rows),
    ]
