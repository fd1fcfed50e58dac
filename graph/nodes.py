"""The nodes around the channels."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage, HumanMessage
from langgraph.config import get_stream_writer
from langgraph.graph.message import push_message
from langgraph.runtime import Runtime
from langgraph.types import Overwrite

from guidegraph.graph.answer import Step
from guidegraph.graph.context import Context
from guidegraph.graph.conversation import earlier_turns, has_attachment, last_question, reply
from guidegraph.graph.errors import ModelError
from guidegraph.graph.node_context import (
    NodeContext,
    Resources,
    remaining,
    traced,
    whole_budget,
    with_advice,
)
from guidegraph.graph.reasoners.fallback import reasoner_for
from guidegraph.graph.render import compose
from guidegraph.graph.restriction import restrict
from guidegraph.graph.state import Draft, Input, Plan, Question, State
from guidegraph.graph.triage import advice_for, asks_about_photo, find_emergency, is_courtesy
from guidegraph.graph.verify import verify_draft
from guidegraph.kg.errors import LibraryError
from guidegraph.kg.library import checked_query

_NO_PHOTOGRAPHS = (
    "I cannot judge a photograph or an attached file. Please show it to a clinician. "
    "If you describe the problem in words, I can look up what the guidelines say."
)
_ROUTES = {"fast": "One search should do", "slow": "It needs several searches"}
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
        try:
            settings = self._resources().settings
        except ModelError as error:  # a server sets its model up at the first question
            raise with_advice(error, advice_for(asked)) from None
        options = settings.context(runtime.context)
        fresh = State(options=options, question=Question(text=asked, asked=asked))
        with self._node(fresh, "router") as node:
            question, history = fresh.question, earlier_turns(state.messages)
            earlier, emergency = history[-1].asked if history else "", None
            if not is_courtesy(asked):
                emergency = find_emergency(asked, earlier, settings=node.library.settings)
            if emergency:
                question.emergency = emergency.advice
                question.after_overdose = emergency.may_be_overdose
                if not emergency.is_clinician:
                    question.model_deadline = time.time() + settings.emergency_seconds
                _announce(node)
            if attached or asks_about_photo(asked):
                question.declined = _NO_PHOTOGRAPHS
            elif is_courtesy(asked):
                question.declined = _NOTHING_ASKED
            elif emergency and emergency.may_be_overdose and not emergency.is_clinician:
                question.declined = _NO_DOSES
            elif node.snapshot.catalog.by_id:
                question = reasoner_for(node).understand(question, history)
                question = restrict(question, options, node.snapshot.catalog)
            elif emergency:
                question.declined = "The library is empty, so there is nothing more to cite."
            else:
                raise LibraryError(
                    f"The library at {node.library.store.name} is empty. "
                    "Add guidelines with `guidegraph ingest FOLDER`."
                )
            if question.emergency and not emergency:  # only the model saw it
                node.question = question
                _announce(node)
            question.route = question.route if options.mode == "auto" else options.mode
            if not question.declined:
                question.pin = self._resources().pins.hold(node.snapshot)
            node.step.query, node.step.summary = question.standalone, _ROUTES[question.route]
        return {
            "messages": [HumanMessage(asked, id=message.id)],  # an image is not kept
            "options": options,
            "question": question,
            "plan": Plan(),
            "findings": Overwrite([]),
            "background": "",
            "draft": Draft(),
            "answer": None,
            "trace": Overwrite([node.step]),
        }

    def planner(self, state: State) -> dict[str, Any]:
        with self._node(state, "planner") as node:
            plan = reasoner_for(node).plan(state.findings)
            if not state.options.direct:
                plan.direct = []
            plan.relational = [
                query
                for query in plan.relational
                if state.options.relational
                and (state.options.facts or "review_medicines" in query.call)
            ]
            chains = (query.steps or [query] for query in (*plan.semantic, *plan.relational))
            planned = [query.text for chain in chains for query in chain]
            node.step.summary = "Planned: " + "; ".join([*planned, *plan.direct])
        question = state.question.model_copy(update={"route": "slow"})
        return {"plan": plan, "question": question, "trace": [node.step]}

    def direct(self, state: State) -> dict[str, Any]:
        with self._node(state, "direct") as node:
            background = reasoner_for(node).recall(state.plan.direct)
            node.step.channel, node.step.summary = "direct", "Asked the model for background"
        return {"background": background, "trace": [node.step]}

    def synthesize(self, state: State) -> dict[str, Any]:
        with self._node(state, "synthesize") as node:
            draft = reasoner_for(node).write(state.findings, state.draft)
            node.step.summary = "Repaired the draft" if state.draft.unchecked else "Wrote a draft"
            if draft.needs_search:
                node.step.summary = "Not enough to write from"
        return {"draft": draft, "trace": [node.step]}

    def verify(self, state: State, runtime: Runtime[Context]) -> dict[str, Any]:
        resources = self._resources()
        pinned = resources.pins.snapshot(state.question.pin)
        if (
            pinned
            and pinned.catalog.by_id.keys() - resources.library.snapshot().catalog.by_id.keys()
        ):
            resources.pins.release(state.question.pin)  # what was removed must not be cited
        with self._node(state, "verify") as node:
            draft = reasoner_for(node).check(state.findings, state.draft)
            if draft.unchecked:
                node.step.summary = "Sent some sentences back to be repaired"
                return {"draft": draft, "trace": [node.step]}
            # A model whose answer was given up on is not trusted for background either.
            checked = {"draft": draft, "background": state.background * draft.is_written}
            answer = compose(node, state.model_copy(update=checked), verify_draft(node, draft))
            node.step.summary = f"{len(answer.claims)} statements stand on their sources"
        resources.pins.release(state.question.pin)
        answer.trace = [*state.trace, node.step]
        answer.thread = runtime.execution_info.thread_id if runtime.execution_info else None
        return {
            "answer": answer,
            "messages": [reply(answer, state.question, draft.subject)],
            "draft": Draft(),
            "trace": [node.step],
        }

    def _node(self, state: State, name: str) -> AbstractContextManager[NodeContext]:
        left = remaining(whole_budget(state.options), state.trace)
        return traced(self._resources(), state.options, state.question, left, Step(node=name))


def _announce(node: NodeContext) -> None:
    """A model may keep its caller waiting, so the advice goes into the streams ahead of it."""
    if node.chat:
        advice = node.question.emergency
        get_stream_writer()(Step(node="router", summary=advice, advice=advice))
        push_message(AIMessage(advice, id=uuid4().hex), state_key=None)
