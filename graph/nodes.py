"""The nodes around the channels."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from langchain_core.messages import HumanMessage
from langgraph.runtime import Runtime
from langgraph.types import Overwrite

from guidegraph.graph.answer import Step
from guidegraph.graph.context import Context
from guidegraph.graph.conversation import earlier_turns, has_attachment, last_question, reply
from guidegraph.graph.reasoners.choice import reasoner_for
from guidegraph.graph.render import compose
from guidegraph.graph.restriction import restrict
from guidegraph.graph.state import Draft, Input, Plan, Question, State, SubQuery
from guidegraph.graph.triage import asks_about_photo, find_emergency, is_courtesy
from guidegraph.graph.verify import verify_draft
from guidegraph.graph.work import Resources, Work, remaining, traced, whole_budget
from guidegraph.kg.errors import LibraryError
from guidegraph.kg.library import checked_query

_NO_PHOTOGRAPHS = (
    "I cannot judge a photograph or an attached file. Please show it to a clinician. "
    "If you describe the problem in words, I can look up what the guidelines say."
)
_NOTHING_ASKED = "Ask a question whenever you are ready."
_NO_DOSES = "I have not searched the library: its usual doses say nothing about what is safe now."


class Nodes:
    def __init__(self, resources: Callable[[], Resources]) -> None:
        self._resources = resources

    def router(self, state: Input, runtime: Runtime[Context]) -> dict[str, Any]:
        """Reads only the messages, so a stored thread outlives any change to the other state."""
        message = last_question(state.messages)
        attached = has_attachment(message)
        asked = checked_query(message.text or ("(an attachment)" if attached else ""))
        options = self._resources().settings.context(runtime.context)
        fresh = State(options=options, question=Question(text=asked, asked=asked))
        with self._work(fresh, "router") as work:
            question, history = fresh.question, earlier_turns(state.messages)
            earlier, emergency = history[-1].asked if history else "", None
            if not is_courtesy(asked):
                emergency = find_emergency(asked, earlier, settings=work.library.settings)
            if attached or asks_about_photo(asked):
                question.declined = _NO_PHOTOGRAPHS
            elif is_courtesy(asked):
                question.declined = _NOTHING_ASKED
            elif emergency and emergency.may_be_overdose and not emergency.is_clinician:
                question.declined = _NO_DOSES
            elif work.snapshot.catalog.by_id:
                question = reasoner_for(work).understand(asked, history)
                question = restrict(question, options, work.snapshot.catalog)
            elif emergency:
                question.declined = "The library is empty, so there is nothing more to cite."
            else:
                raise LibraryError(
                    f"The library at {work.library.store.name} is empty. "
                    "Add guidelines with `guidegraph ingest FOLDER`."
                )
            question.emergency = emergency.advice if emergency else question.emergency
            question.after_overdose = bool(emergency and emergency.may_be_overdose)
            question.route = question.route if options.mode == "auto" else options.mode
            work.step.query, work.step.summary = question.text, f"Taking the {question.route} path"
        return {
            "messages": [HumanMessage(asked, id=message.id)],  # an image is not kept
            "options": options,
            "question": question,
            "plan": Plan(),
            "findings": Overwrite([]),
            "background": "",
            "draft": Draft(),
            "answer": None,
            "trace": Overwrite([work.step]),
        }

    def planner(self, state: State) -> dict[str, Any]:
        with self._work(state, "planner") as work:
            plan = reasoner_for(work).plan()
            if not state.options.direct:
                plan.semantic += [SubQuery(text=text) for text in plan.direct]
                plan.direct = []
            # The library is always asked, even if the model thinks that it knows.
            plan.semantic = plan.semantic or [SubQuery(text=state.question.text)]
            plan.relational = plan.relational if state.options.relational else []
            planned = [query.text for query in (*plan.semantic, *plan.relational)]
            work.step.summary = "Planned: " + "; ".join([*planned, *plan.direct])
        question = state.question.model_copy(update={"route": "slow"})
        return {"plan": plan, "question": question, "trace": [work.step]}

    def direct(self, state: State) -> dict[str, Any]:
        with self._work(state, "direct") as work:
            background = reasoner_for(work).recall(state.plan.direct)
            work.step.channel, work.step.summary = "direct", "Asked the model for background"
        return {"background": background, "trace": [work.step]}

    def synthesize(self, state: State) -> dict[str, Any]:
        with self._work(state, "synthesize") as work:
            reasoner, background = reasoner_for(work), state.background
            draft = reasoner.write(state.findings)
            if state.options.direct and not (draft.sentences or background):
                background = reasoner.recall([state.question.text])
            work.step.summary = f"Drafted {len(draft.sentences)} statements"
        return {"draft": draft, "background": background, "trace": [work.step]}

    def verify(self, state: State, runtime: Runtime[Context]) -> dict[str, Any]:
        with self._work(state, "verify") as work:
            verified = verify_draft(work, state.draft)
            answer = compose(work, state, verified)
            work.step.summary = f"{len(answer.claims)} statements stand on their sources"
        answer.trace = [*state.trace, work.step]
        answer.thread = runtime.execution_info.thread_id if runtime.execution_info else None
        return {
            "answer": answer,
            "messages": [reply(answer, state.question, state.draft.subject)],
            "draft": Draft(),
            "trace": [work.step],
        }

    def _work(self, state: State, node: str) -> AbstractContextManager[Work]:
        left = remaining(whole_budget(state.options), state.trace)
        return traced(self._resources(), state.options, state.question, left, Step(node=node))
