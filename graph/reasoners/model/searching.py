"""A channel as one conversation, in which the model calls probes and reads their replies."""

import uuid
from collections.abc import Iterator, Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage
from langchain_core.tools import StructuredTool
from pydantic import ValidationError

from guidegraph.graph.chat import as_json, estimate_tokens, prompted
from guidegraph.graph.errors import StepFailed
from guidegraph.graph.node_context import NodeContext
from guidegraph.graph.reasoners.model import prompts, showing
from guidegraph.graph.reasoners.model.calls import Calls
from guidegraph.graph.state import REFERENCE, Finding, ProbeReply, Quote, Round
from guidegraph.kg.records import Evidence
from guidegraph.tools.registry import GATHERERS, GRAPH_PROBES, TEXT_PROBES

_FINISH = "finish"
_PASSAGES_PER_SEARCH = 8
_FACTS_PER_TRIPLE = 40
_LARGEST_CONTEXT = 24_000  # tokens: a longer one costs more on every turn than compressing it does
_WINDOW_SHARE = 0.6  # the rest is for the tools, the instructions and the reply


class Conversation:
    """Works on the finding in place. Its `quotes` are the passages that are still in play."""

    def __init__(self, node: NodeContext, calls: Calls, finding: Finding) -> None:
        assert finding.dialogue
        self._node, self._calls = node, calls
        self._finding, self._dialogue = finding, finding.dialogue

    def next_calls(self) -> list[ToolCall]:
        """The plan's own look-ups need no turn of the model. None are left once it has finished."""
        if not self._dialogue.rounds and (planned := list(self._planned_calls())):
            self._dialogue.rounds.append(Round())
            return planned
        probes = (
            (*GRAPH_PROBES, *GATHERERS) if self._finding.channel == "relational" else TEXT_PROBES
        )
        about = prompts.Finish.__doc__ or ""
        tools = [probe.tool(self._node.scope) for probe in probes]
        tools.append(StructuredTool(name=_FINISH, description=about, args_schema=prompts.Finish))
        message = self._calls.with_tools(tools, self._messages(), later=1)
        if calls := [call for call in message.tool_calls if call["name"] != _FINISH]:
            self._dialogue.rounds.append(Round(message=message.model_dump()))
            return calls
        try:
            self._finish(prompts.Finish.model_validate(message.tool_calls[0]["args"]))
        except (IndexError, ValidationError):
            raise StepFailed("The model neither called a probe nor chose passages.") from None
        return []

    def take_in(self, candidates: Sequence[Evidence]) -> None:
        """Adds them to what is in play, and compresses that if it has outgrown its budget."""
        finding = self._finding
        found = {quote.identity: quote for quote in [*finding.quotes, *map(Quote.of, candidates)]}
        finding.quotes = list(found.values())
        room = min(_LARGEST_CONTEXT, _WINDOW_SHARE * self._calls.chat.context_tokens)
        if finding.channel == "fast":  # nothing is chosen here, so the lowest ranked give way
            finding.quotes = next(self._portions(room), [])
        elif estimate_tokens(self._messages()) > room:
            self.choose()
            self._dialogue.is_finished = False

    def choose(self) -> None:
        """Asks for the choice outright, from as many passages at a time as the model can read."""
        chosen = prompts.Finish(passages=[])
        for portion in self._portions(_WINDOW_SHARE * self._calls.chat.context_tokens):
            data = {"question": self._node.question.standalone, "passages": self._shown(portion)}
            part = self._calls.structured(prompts.Finish, prompted(prompts.CHOOSE, data), 1).value
            chosen.passages += part.passages
            chosen.look_at += part.look_at
        self._finish(chosen)

    def _finish(self, chosen: prompts.Finish) -> None:
        by_id: dict[str, list[Quote]] = {}
        for quote in self._finding.quotes:
            by_id.setdefault(showing.passage_id(quote.key), []).append(quote)
        wanted = dict.fromkeys(name.strip() for name in [*chosen.passages, *chosen.look_at])
        if wanted and not wanted.keys() & by_id.keys():
            raise StepFailed("The model chose only passages that it was not shown.")
        self._finding.quotes = [quote for name in wanted for quote in by_id.get(name, [])]
        self._dialogue.look_at += [by_id[name][0].key for name in chosen.look_at if name in by_id]
        self._dialogue.is_finished = True

    def _planned_calls(self) -> Iterator[ToolCall]:
        names = self._node.snapshot.catalog.by_name
        for step in self._finding.query.steps or []:
            arguments: dict[str, Any] = {"query": step.text, "k": _PASSAGES_PER_SEARCH}
            arguments |= {"document": step.document} if step.document in names else {}
            if triple := step.triple:
                arguments = {"subject": triple.subjects, "object": triple.objects}
                arguments |= {"predicate": triple.relations or "?", "limit": _FACTS_PER_TRIPLE}
            if step.call:
                [(name, arguments)] = step.call.items()
                yield ToolCall(name=name, args=arguments, id=uuid.uuid4().hex)
            elif self._finding.channel == "fast" or not REFERENCE.search(step.text):
                name = "match_triples" if triple else "search_passages"
                yield ToolCall(name=name, args=arguments, id=uuid.uuid4().hex)

    def _messages(self) -> list[BaseMessage]:
        """Written afresh from the library on each turn, without the passages that were let go."""
        finding, rounds = self._finding, self._dialogue.rounds
        unshown = {quote.identity: quote for quote in finding.quotes}

        def reply(given: ProbeReply) -> dict[str, Any]:
            fresh = [unshown.pop(i) for i in (q.identity for q in given.found) if i in unshown]
            others = len(given.found) - len(fresh)
            note = f"{others} more were shown before, or were let go." if others else ""
            return {"reply": given.text, "passages": self._shown(fresh), "note": note}

        data = {
            "question": self._node.question.standalone,
            "note": prompts.GRAPH_ONLY if finding.channel == "relational" else "",
            "documents": showing.documents(self._node),
            "plan": [step.text for step in finding.query.steps or []],
            "found_so_far": [
                {"call": given.call, **reply(given)}
                for each in rounds
                if not each.message
                for given in each.replies
            ],
        }
        replied = {q.identity for each in rounds for given in each.replies for q in given.found}
        data["found_before"] = self._shown([q for i, q in unshown.items() if i not in replied])
        messages = prompted(prompts.ORCHESTRATE, data)
        for each in (each for each in rounds if each.message):
            # As it came, since a provider may have signed it.
            messages.append(turn := AIMessage.model_validate(each.message))
            replies = {given.id: reply(given) for given in each.replies}
            for call in turn.tool_calls:
                text = as_json(replies.get(call["id"] or "", {"reply": "This was not run."}))
                messages.append(ToolMessage(text, tool_call_id=call["id"], name=call["name"]))
        return messages

    def _shown(self, quotes: Sequence[Quote]) -> list[dict[str, Any]]:
        """A fact is shown with the words that state it, and not with its whole passage."""
        return [
            showing.passage(item)
            | ({"fact": item.fact.sentence, "text": item.fact.quote} if item.fact else {})
            | (
                {"alert": item.label, "text": " … ".join(item.text[slice(*r)] for r in item.ranges)}
                if item.label
                else {}
            )
            for item in self._node.evidence(quotes)
        ]

    def _portions(self, tokens: float) -> Iterator[list[Quote]]:
        portion, size = list[Quote](), 0
        for quote in self._finding.quotes:
            cost = estimate_tokens([HumanMessage(as_json(self._shown([quote])))])
            if portion and size + cost > tokens:
                yield portion
                portion, size = [], 0
            portion.append(quote)
            size += cost
        yield from [portion] if portion else []
