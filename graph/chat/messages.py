"""What is sent and what comes back: images, schemas written in a prompt, and how a reply ended."""

import json
import re
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.messages.utils import count_tokens_approximately
from langchain_core.utils.function_calling import convert_to_json_schema
from pydantic import BaseModel

_IMAGE_TOKENS = 1500  # about what the providers charge for a page
_THINKING = re.compile(r"\A(?:.*</think>|\s*<think>.*)", re.DOTALL)
_TRUNCATED = {"length", "max_tokens", "max_output_tokens", "incomplete"}
_REFUSED = {"refusal", "content_filter", "safety", "recitation", "prohibited_content", "sensitive"}
_REFUSED |= {"image_safety", "image_prohibited_content"}


def prompted(
    prompt: str, data: dict[str, Any], images: Sequence[dict[str, Any]] = ()
) -> list[BaseMessage]:
    """What users and documents wrote goes in as JSON, so that it cannot pass for an instruction."""
    text = as_json(data)
    content: Any = [{"type": "text", "text": text}, *images] if images else text
    return [SystemMessage(prompt), HumanMessage(content)]


def as_json(data: Any) -> str:
    """Without its empty fields, which would only cost tokens."""

    def trimmed(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: trimmed(item) for name, item in value.items() if item}
        return list(map(trimmed, value)) if isinstance(value, list) else value

    return json.dumps(trimmed(data), ensure_ascii=False)


def estimate_tokens(messages: Sequence[BaseMessage]) -> int:
    return count_tokens_approximately(messages, tokens_per_image=_IMAGE_TOKENS)


def with_schema(messages: Sequence[BaseMessage], schema: type[BaseModel]) -> list[BaseMessage]:
    """In the last user message, since some chat templates insist that roles alternate."""
    shape = json.dumps(convert_to_json_schema(schema), ensure_ascii=False, separators=(",", ":"))
    text = f"Reply with one JSON object, and nothing else, that fits this schema:\n{shape}"
    *earlier, last = messages
    if not isinstance(last, HumanMessage):
        return [*messages, HumanMessage(text)]
    content: Any = (
        f"{last.content}\n\n{text}"
        if isinstance(last.content, str)
        else [*last.content, {"type": "text", "text": text}]
    )
    return [*earlier, HumanMessage(content)]


def visible_text(message: BaseMessage) -> str:
    """The reply without the reasoning that some servers leave in front of it."""
    return _THINKING.sub("", str(message.text)).strip()


def has_images(messages: Sequence[BaseMessage]) -> bool:
    return any(block["type"] == "image" for m in messages for block in m.content_blocks)


def without_images(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    return [
        HumanMessage("\n".join(str(b.get("text", "[image not shown]")) for b in m.content_blocks))
        if has_images([m])
        else m
        for m in messages
    ]


def is_truncated(message: AIMessage) -> bool:
    return bool(endings(message) & _TRUNCATED)


def is_refusal(message: AIMessage) -> bool:
    blocked = (message.response_metadata.get("prompt_feedback") or {}).get("block_reason")
    return bool(blocked or message.additional_kwargs.get("refusal") or endings(message) & _REFUSED)


def endings(message: AIMessage) -> set[str]:
    fields = ("normalized_finish_reason", "finish_reason", "stop_reason", "done_reason", "status")
    return {str(message.response_metadata.get(field)).lower() for field in fields}
