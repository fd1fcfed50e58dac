"""What is sent and what comes back: JSON schemas, images, and tool calls written as text."""

import base64
import io
import json
import re
import uuid
from collections.abc import Sequence
from typing import Any, TypeVar

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langchain_core.utils.json_schema import dereference_refs
from pydantic import BaseModel, ValidationError

M = TypeVar("M", bound=BaseModel)

SIGHT_TEST = "Reply with a full stop."

# What OpenAI's strict mode, Gemini and grammar-based servers all accept. Pydantic checks the rest.
_PORTABLE = ("type", "description", "enum", "minimum", "maximum", "minItems", "maxItems")
_THINKING = re.compile(r"\A(?:.*</think>|\s*<think>.*)", re.DOTALL)


def portable_schema(schema: type[BaseModel]) -> dict[str, Any]:
    """The schema without references or defaults, every object closed and every field required."""
    return _portable(dereference_refs(schema.model_json_schema()))


def _portable(node: dict[str, Any]) -> dict[str, Any]:
    kept = {key: node[key] for key in _PORTABLE if key in node}
    if "const" in node:
        kept["enum"] = [node["const"]]
    if options := node.get("anyOf") or node.get("oneOf"):
        kept["anyOf"] = [_portable(option) for option in options]
    if "items" in node:
        kept["items"] = _portable(node["items"])
    if "prefixItems" in node:
        kept["items"] = {"anyOf": [_portable(item) for item in node["prefixItems"]]}
    if "properties" in node:
        fields = {name: _portable(value) for name, value in node["properties"].items()}
        kept |= {"properties": fields, "required": list(fields), "additionalProperties": False}
    elif isinstance(node.get("additionalProperties"), dict):
        kept["additionalProperties"] = _portable(node["additionalProperties"])
    return kept


def ask_for_json(messages: Sequence[BaseMessage], schema: type[BaseModel]) -> list[BaseMessage]:
    shape = _compact(_outline(portable_schema(schema)))
    return _append(messages, f"Reply with one JSON object and nothing else, shaped like:\n{shape}")


def _outline(node: dict[str, Any]) -> Any:
    """The reply's shape with a hint for each value: shorter than a schema, and harder to echo."""
    if "properties" in node:
        return {name: _outline(value) for name, value in node["properties"].items()}
    if "items" in node:
        item = _outline(node["items"])
        note = node.get("description")
        if not note:
            return [item]
        return [f"{item[:-1]}: {note}>"] if isinstance(item, str) else [item, f"<...: {note}>"]
    if "anyOf" in node:
        options = [_outline(option) for option in node["anyOf"]]
        kind = " or ".join(o.strip("<>") if isinstance(o, str) else _compact(o) for o in options)
    else:
        kind = " | ".join(map(str, node.get("enum", [node.get("type", "any")])))
    return f"<{kind}: {node['description']}>" if "description" in node else f"<{kind}>"


def visible_text(message: BaseMessage) -> str:
    """The reply without the reasoning that some servers leave in front of it."""
    return _THINKING.sub("", str(message.text)).strip()


def parse_json(text: str, schema: type[M]) -> M:
    """The reply's outermost JSON object, whatever prose or code fence surrounds it."""
    start = re.search(r'\{\s*["}]', text)
    if not start:
        raise ValueError("it holds no JSON object")
    try:
        value, _ = json.JSONDecoder(strict=False).raw_decode(text, start.start())
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError("its JSON is broken") from error
    # Otherwise any object at all would pass for a schema whose fields all have defaults.
    if value and not value.keys() & schema.model_json_schema().get("properties", {}):
        raise ValueError("it has none of the fields asked for")
    try:
        return schema.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error


def sight_test() -> tuple[HumanMessage, HumanMessage]:
    """One short message twice: with a blank image, and without."""
    from PIL import Image

    png = io.BytesIO()
    Image.new("L", (224, 224), 255).save(png, "PNG")
    data = base64.b64encode(png.getvalue()).decode()
    image = {"type": "image", "base64": data, "mime_type": "image/png"}
    return HumanMessage([{"type": "text", "text": SIGHT_TEST}, image]), HumanMessage(SIGHT_TEST)


def has_images(messages: Sequence[BaseMessage]) -> bool:
    return any(_is_image(part) for message in messages for part in _parts(message))


def without_images(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    return [_text_only(m) if has_images([m]) else m for m in messages]


def _text_only(message: BaseMessage) -> BaseMessage:
    lines = [
        "[image not shown]" if _is_image(part) else part.get("text", "") for part in _parts(message)
    ]
    return message.model_copy(update={"content": "\n".join(lines)})


def _parts(message: BaseMessage) -> list[dict[str, Any]]:
    content = [message.content] if isinstance(message.content, str) else message.content
    return [{"type": "text", "text": part} if isinstance(part, str) else part for part in content]


def _is_image(part: dict[str, Any]) -> bool:
    return part.get("type") in ("image", "image_url")


class _Call(BaseModel):
    name: str
    arguments: dict[str, Any] = {}


class _Calls(BaseModel):
    calls: list[_Call]


def ask_for_calls(messages: Sequence[BaseMessage], tools: Sequence[BaseTool]) -> list[BaseMessage]:
    """The same conversation for a model that has no tool calling."""
    plain: list[BaseMessage] = []
    for message in messages:
        if isinstance(message, ToolMessage):
            plain = _append(plain, f"Result of {message.name or 'the tool'}:\n{message.text}")
        elif isinstance(message, AIMessage) and message.tool_calls:
            calls = [_Call(name=c["name"], arguments=c["args"]) for c in message.tool_calls]
            plain.append(AIMessage(_Calls(calls=calls).model_dump_json()))
        else:
            plain.append(message)
    catalogue = "\n".join(_compact(convert_to_openai_tool(tool)["function"]) for tool in tools)
    return _append(
        plain,
        f"These tools are available:\n{catalogue}\n\nReply with one JSON object and nothing else, "
        'shaped like {"calls":[{"name":"<tool>","arguments":{"<parameter>":"<value>"}}]}. '
        "Leave the list empty if no tool is needed.",
    )


def parse_calls(text: str) -> AIMessage:
    calls = [
        {"name": call.name, "args": call.arguments, "id": new_call_id()}
        for call in parse_json(text, _Calls).calls
    ]
    return AIMessage("", tool_calls=calls)


def new_call_id() -> str:
    return f"call_{uuid.uuid4().hex[:24]}"


def _append(messages: Sequence[BaseMessage], text: str) -> list[BaseMessage]:
    """Joins the last user message, since some chat templates insist that roles alternate."""
    if not messages or not isinstance(last := messages[-1], HumanMessage):
        return [*messages, HumanMessage(text)]
    content: Any = (
        f"{last.content}\n\n{text}"
        if isinstance(last.content, str)
        else [*last.content, {"type": "text", "text": text}]
    )
    return [*messages[:-1], last.model_copy(update={"content": content})]


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
