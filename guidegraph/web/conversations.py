"""Asking, searching, and each caller's own conversations."""

import hashlib
import uuid
from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import APIRouter, Path, Response
from pydantic import BaseModel, ConfigDict, Field

from guidegraph.graph.agent import Agent
from guidegraph.graph.answer import Answer, Step
from guidegraph.graph.context import Mode
from guidegraph.graph.render import CLOSEST
from guidegraph.graph.threads import Complaint, Thread, Turn
from guidegraph.kg.errors import NotFoundError
from guidegraph.kg.records import Hit
from guidegraph.reports.answer_tree import Node, answer_tree, plain_text
from guidegraph.reports.report import changes_since, of_answer
from guidegraph.web import audit
from guidegraph.web.access import Caller, Reader
from guidegraph.web.downloads import FILE, download
from guidegraph.web.routing import api_router
from guidegraph.web.starters import starter_questions
from guidegraph.web.streaming import Emit, EventStream, streamed

_SAID_CHARACTERS = 120
_PRINTABLE = r"^[^\x00-\x1f]+$"
_Names = Annotated[list[str], Field(max_length=1000)]
_ThreadId = Annotated[str, Path(pattern=_PRINTABLE)]


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid")

    question: str
    thread: str | None = Field(default=None, max_length=128, pattern=_PRINTABLE)
    mode: Mode | None = None
    documents: _Names | None = None
    publishers: _Names | None = None


class Search(BaseModel):
    model_config = ConfigDict(extra="forbid")

    query: str
    k: int = Field(default=10, ge=1, le=100)
    documents: _Names = []
    publishers: _Names = []
    year: int | None = None


class StepEvent(BaseModel):
    type: Literal["step"] = "step"
    step: Step


class AnswerEvent(BaseModel):
    """An answer, with what the page needs to show it."""

    type: Literal["answer"] = "answer"
    answer: Answer
    body: list[Node]
    changes: list[str]  # what has happened to its sources since it was given
    plain: str  # with its references, for pasting
    patient: str = ""  # in words
    digest: str = ""  # tells it from the other answers of its conversation


class GivenAnswer(BaseModel):
    model_config = ConfigDict(extra="forbid")

    thread: str = Field(max_length=128, pattern=_PRINTABLE)
    digest: str


class WrongAnswer(GivenAnswer):
    note: str = Field(default="", max_length=1000)
    should_say: str = Field(default="", max_length=200)
    document: str | None = Field(default=None, max_length=1000)
    unanswerable: bool = False


class Words(BaseModel):
    model_config = ConfigDict(extra="forbid")

    words: str = Field(max_length=200, pattern=r"^[^\x00-\x1f]*$")


class ShownTurn(BaseModel):
    question: str
    reply: AnswerEvent | None  # none if it was interrupted


def routes(agent: Callable[[], Agent]) -> APIRouter:
    router = api_router("conversations")

    def shown(answer: Answer, caller: Caller) -> AnswerEvent:
        audit.record(caller, [*answer.citations, *answer.evidence])
        catalog = agent().library.snapshot().catalog
        changes = [note for cited in answer.citations for note in changes_since(cited, catalog)]
        body = answer_tree(answer)
        references = "\n".join(f"[{c.number}] {c.reference}" for c in answer.citations)
        if answer.closest:
            references = "\n- ".join([CLOSEST, *(source.reference for source in answer.closest)])
        patient = answer.patient.describe() if answer.patient else ""
        parts = [
            answer.question,
            patient and f"Patient: {patient}",
            plain_text(body),
            "\n".join(changes),
            references,
        ]
        answer.thread = answer.thread and caller.own_id(answer.thread)
        plain = "\n\n".join(filter(None, parts))
        return AnswerEvent(
            answer=answer,
            body=body,
            changes=changes,
            plain=plain,
            patient=patient,
            digest=_digest(answer),
        )

    def own_turns(thread: str, caller: Caller) -> list[Turn]:
        try:
            return agent().threads.turns(caller.stored_id(thread))
        except NotFoundError:
            raise NotFoundError("There is no such conversation. Start a new one.") from None

    def up_to(given: GivenAnswer, caller: Caller) -> tuple[list[Turn], Answer]:
        """The conversation as far as that answer."""
        turns = own_turns(given.thread, caller)
        for end in range(len(turns), 0, -1):
            if (answer := turns[end - 1].answer) and _digest(answer) == given.digest:
                return turns[:end], answer
        raise NotFoundError("The conversation has no such answer. Open it again.")

    def own_threads(caller: Caller, words: str = "") -> list[Thread]:
        return [
            thread.model_copy(update={"id": own})
            for thread in agent().threads.list(caller.thread_prefix, words)
            if (own := caller.own_id(thread.id))
        ]

    @router.post("/ask", **streamed(StepEvent | AnswerEvent))
    def ask(asked: Question, caller: Reader) -> EventStream:
        """Each step as it ends, then the answer. Hanging up stops the run at its next step."""
        thread = caller.stored_id(asked.thread or uuid.uuid4().hex[:16])
        options = asked.model_dump(include={"documents", "publishers"}, exclude_none=True)
        events = agent().stream(asked.question, asked.mode, thread, **options)

        def work(emit: Emit) -> None:
            for event in events:
                if isinstance(event, Answer):
                    emit(shown(event, caller))
                    continue
                audit.record(caller, [*event.kept, *event.rejected])
                if not emit(StepEvent(step=event)):
                    return

        return EventStream(work)

    @router.post("/ask/file", **FILE)
    def answer_record(given: GivenAnswer, caller: Reader) -> Response:
        """A record of an answer in one of the caller's conversations."""
        library, (turns, answer) = agent().library, up_to(given, caller)
        return download(library, of_answer(library, answer, turns[-1].question), "html", caller)

    @router.post("/ask/wrong", status_code=204)
    def complain(wrong: WrongAnswer, caller: Reader) -> None:
        """Kept with the conversation, for `guidegraph eval reported`."""
        (*earlier, turn), answer = up_to(wrong, caller)
        complaint = Complaint(
            question=turn.question,
            history=[each.question for each in earlier if each.answer],
            said=answer.claims[0].text[:_SAID_CHARACTERS].rpartition(" ")[0]
            if answer.claims
            else "",
            **wrong.model_dump(exclude={"thread", "digest"}),
        )
        agent().threads.complain(caller.stored_id(wrong.thread), len(earlier), complaint)

    @router.get("/starters")
    def starters(caller: Reader) -> list[str]:
        return starter_questions(agent().library.snapshot())

    @router.post("/search")
    def search(wanted: Search, caller: Reader) -> list[Hit]:
        hits = agent().library.search(**wanted.model_dump())
        audit.record(caller, hits)
        return hits

    @router.get("/threads")
    def threads(caller: Reader) -> list[Thread]:
        return own_threads(caller)

    @router.post("/conversations")
    def threads_with(wanted: Words, caller: Reader) -> list[Thread]:
        """The caller's own, that have every word in a question or an answer."""
        return own_threads(caller, wanted.words)

    @router.get("/threads/{thread:path}")
    def turns(thread: _ThreadId, caller: Reader) -> list[ShownTurn]:
        return [
            ShownTurn(question=turn.question, reply=turn.answer and shown(turn.answer, caller))
            for turn in own_turns(thread, caller)
        ]

    @router.delete("/threads/{thread:path}", status_code=204)
    def delete_thread(thread: _ThreadId, caller: Reader) -> None:
        """A read-only token may delete its own conversations: they are no part of the library."""
        own_turns(thread, caller)
        agent().threads.delete(caller.stored_id(thread))

    return router


def _digest(answer: Answer) -> str:
    said = answer.model_dump_json(include={"question", "text", "citations"})
    return hashlib.sha256(said.encode()).hexdigest()[:16]
