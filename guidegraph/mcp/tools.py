"""The LangChain toolkit as MCP tools, with the two that need the agent."""

import base64
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.tools import BaseTool
from mcp import types
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from guidegraph.graph.agent import Agent
from guidegraph.graph.claims.check import check_claim
from guidegraph.kg.errors import InputError, invalid
from guidegraph.kg.records import Evidence, Key, PageEvidence, Source
from guidegraph.mcp.links import quote_link
from guidegraph.reports.answering import ask_alone
from guidegraph.tools.probe import Scope, quoted
from guidegraph.tools.registry import TOOLKIT

_MOST_CHARACTERS = 24_000  # clients cut or refuse a much longer result
_READ_ONLY = types.ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)
_IMAGE = {"type": "boolean", "default": False, "description": "Also give the page as a picture"}
_STATUSES = {
    "answered": "answered",
    "partial": "partial: something is missing, or these passages may not answer",
    "not_found": "not found in the library, which does not mean safe",
}


class Ask(BaseModel):
    """Get guidegraph's own cited answer to one question that stands alone. It is a quick first
    look: read the quotes, and search further if they do not fit the question or the patient."""

    model_config = ConfigDict(extra="forbid")

    question: str
    documents: list[str] = Field(default=[], description="Only these, by file name")
    publishers: list[str] = Field(default=[], description="Only these, such as NICE")


class CheckClaim(BaseModel):
    """Check that one sentence of yours follows from a quote: its numbers, units, drugs and
    negations. It may reject a faithful paraphrase, and it misses about one false sentence in
    ten, such as a dose that the quote gives for other patients."""

    model_config = ConfigDict(extra="forbid")

    claim: str = Field(description="One sentence")
    evidence: str = Field(description="The quoted passage, with its heading")
    question: str = Field(default="", description="If the claim uses its facts, such as a weight")


_OF_THE_AGENT: dict[str, type[BaseModel]] = {"ask": Ask, "check_claim": CheckClaim}


@dataclass(frozen=True)
class Tools:
    agent: Agent
    page_url: str | None  # of the web page, if it is being served
    audit: Callable[[Sequence[Source]], None]  # called before any source is shown
    thread_prefix: str = ""

    def listed(self) -> list[types.Tool]:
        described: list[tuple[str, str, type[BaseModel]]] = [
            (tool.name, tool.description(Scope(self.agent.library)), tool) for tool in TOOLKIT
        ]
        described += [(n, " ".join(str(m.__doc__).split()), m) for n, m in _OF_THE_AGENT.items()]
        return [
            types.Tool(
                name=name,
                description=text,
                input_schema=_schema(name, model),
                annotations=_READ_ONLY,
            )
            for name, text, model in described
        ]

    def call(self, name: str, arguments: dict[str, Any]) -> list[types.ContentBlock]:
        try:
            if name == "ask":
                return [types.TextContent(text=self._ask(Ask(**arguments)))]
            if name == "check_claim":
                return [types.TextContent(text=self._check(CheckClaim(**arguments)))]
            return self._probe(name, dict(arguments))
        except ValidationError as error:
            raise invalid(error) from None

    def _probe(self, name: str, arguments: dict[str, Any]) -> list[types.ContentBlock]:
        wants_image = name == "read_page" and arguments.pop("image", False) is True
        scope = Scope(self.agent.library, images=wants_image, lists_evidence=False)
        tool = _tool(name, scope, arguments)
        reply = tool.invoke({"type": "tool_call", "id": "call", "name": name, "args": arguments})
        if reply.status == "error":
            raise InputError(reply.text)
        evidence: list[Evidence] = reply.artifact
        self.audit(evidence)
        untold = dict.fromkeys(warning for warning in scope.warnings if warning not in reply.text)
        parts = [reply.text, *untold, *self._listing(evidence)]
        content: list[types.ContentBlock] = [
            types.TextContent(text="\n\n".join(filter(None, parts)))
        ]
        for page in (item for item in evidence[:1] if isinstance(item, PageEvidence)):
            png = base64.b64encode(page.image).decode()
            content.append(types.ImageContent(data=png, mime_type="image/png"))
        return content

    def _listing(self, evidence: Sequence[Evidence]) -> list[str]:
        entries, room = list[str](), _MOST_CHARACTERS
        for number, item in enumerate(evidence, 1):
            ranges = item.ranges or ([(item.fact.start, item.fact.end)] if item.fact else [])
            said = {"about": item.label, "fact": item.fact.sentence if item.fact else ""}
            quote = " … ".join(item.text[a:b] for a, b in item.ranges) or item.text
            said |= {"quote": quote, "footnotes": " ".join(item.notes)}
            entry = self._entry(number, item, said, item.key, ranges)
            if (room := room - len(entry)) < 0 and entries:
                return [*entries, f"[{len(evidence) - len(entries)} more. Ask more narrowly.]"]
            entries.append(entry)
        return entries

    def _entry(
        self,
        number: int,
        source: Source,
        said: dict[str, str],
        key: Key | None,
        ranges: Sequence[tuple[int, int]],
    ) -> str:
        lines = [f"[{number}] {quoted(source.reference)}, document {quoted(source.document)}"]
        lines += [f"{k}: {quoted(v)}" for k, v in {"under": source.heading, **said}.items() if v]
        if self.page_url:
            lines.append(f"link: {quote_link(self.page_url, source, key, ranges)}")
        return "\n".join(lines)

    def _ask(self, asked: Ask) -> str:
        thread, options = (
            self.thread_prefix + uuid.uuid4().hex,
            asked.model_dump(exclude_unset=True),
        )
        answer = ask_alone(self.agent, options.pop("question"), thread, **options)
        sources = [*answer.citations, *answer.closest]
        self.audit(sources)
        parts = [
            f"Status: {_STATUSES[answer.status]}.",
            answer.patient and f"Patient, as understood: {quoted(answer.patient.describe())}",
            f"Answer: {quoted(answer.text)}",
            *(f"Warning: {quoted(warning)}" for warning in answer.warnings),
            *(self._entry(c.number, c, {"quote": c.quote}, c.key, c.ranges) for c in sources),
        ]
        return "\n\n".join(part for part in parts if isinstance(part, str))

    def _check(self, given: CheckClaim) -> str:
        settings = self.agent.library.settings
        found = check_claim(given.claim, given.evidence, question=given.question, settings=settings)
        return (
            "Supported." if found.supported else f"Not supported: {quoted(' '.join(found.reasons))}"
        )


def _schema(name: str, model: type[BaseModel]) -> dict[str, Any]:
    schema = model.model_json_schema()
    del schema["description"]
    schema["properties"] |= {"image": _IMAGE} if name == "read_page" else {}
    return schema


def _tool(name: str, scope: Scope, arguments: dict[str, Any]) -> BaseTool:
    probe = next((probe for probe in TOOLKIT if probe.name == name), None)
    if probe is None:
        raise InputError(f"There is no tool {name[:60]!r}. List the tools for their names.")
    known = ", ".join(probe.model_fields)
    if unknown := arguments.keys() - probe.model_fields.keys():  # or a filter would be ignored
        raise InputError(f"{name} has no argument {min(unknown)[:60]!r}. It takes: {known}.")
    return probe.tool(scope)
