"""Reads the question and the earlier turns out of a thread's messages."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage

from guidegraph.graph.answer import Answer
from guidegraph.graph.state import Exchange, Question
from guidegraph.graph.triage import is_courtesy
from guidegraph.kg.errors import InputError

_TURNS_REMEMBERED = 6
_CARRIED = ("question", "subject", "topic", "patient")


def last_question(messages: Sequence[AnyMessage]) -> HumanMessage:
    if not messages or not isinstance(messages[-1], HumanMessage):
        raise InputError("There is no question: the last message must be the user's.")
    return messages[-1]


def has_attachment(message: HumanMessage) -> bool:
    return any(block["type"] != "text" for block in message.content_blocks)


def earlier_turns(messages: Sequence[AnyMessage]) -> list[Exchange]:
    """Replies from elsewhere count too, so a caller may bring a conversation of its own."""
    turns, asked = [], ""
    for message in messages:
        if isinstance(message, HumanMessage):
            asked = message.text
        elif isinstance(message, AIMessage) and asked:
            noted = message.response_metadata
            carried = {name: noted[name] for name in _CARRIED if name in noted}
            turn = Exchange(**{"question": asked, **carried}, asked=asked, answer=message.text)
            turns += [] if is_courtesy(asked) else [turn]
    return turns[-_TURNS_REMEMBERED:]


def reply(answer: Answer, question: Question, subject: str) -> AIMessage:
    """With its sources, since a chat view shows nothing else."""
    from guidegraph.graph.render import with_sources

    noted = {"question": question.text, "subject": subject}
    noted |= question.model_dump(include={"topic", "patient"})
    return AIMessage(with_sources(answer), response_metadata=noted)
