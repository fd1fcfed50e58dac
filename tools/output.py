"""What every probe shares: its scope, and how evidence is shown to a model."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, ToolException
from pydantic import BaseModel

from guidegraph.kg.errors import InputError, NotFoundError
from guidegraph.kg.library import Library
from guidegraph.kg.records import Evidence
from guidegraph.kg.search.options import SearchOptions
from guidegraph.kg.snapshot import Snapshot

# Short text for a model, and the evidence behind it.
Output = tuple[str, list[Evidence]]

MAX_OUTPUT_CHARACTERS = 6000


@dataclass(frozen=True)
class Scope:
    """The part of a library that probes may see. No argument of a probe can widen it."""

    library: Library
    documents: Sequence[str] = ()
    publishers: Sequence[str] = ()
    options: SearchOptions = field(default_factory=SearchOptions)
    images: bool = True  # whether read_page renders the page too
    warnings: list[str] = field(default_factory=list)  # probes add what the user should know

    def document_ids(self, snapshot: Snapshot) -> set[int]:
        return snapshot.catalog.select(self.documents, self.publishers, None)


def probe(function: Callable[..., Output], schema: type[BaseModel]) -> BaseTool:
    """A tool named after the function. A caller's mistake comes back as text it can act on."""

    @wraps(function)
    def run(**arguments: Any) -> Output:
        try:
            text, evidence = function(**arguments)
        except (InputError, NotFoundError) as error:
            raise ToolException(str(error)) from error
        if len(text) > MAX_OUTPUT_CHARACTERS:
            text = f"{text[:MAX_OUTPUT_CHARACTERS]}\n[Cut here. Ask more narrowly for the rest.]"
        return text, evidence

    return StructuredTool.from_function(
        run,
        description=" ".join((function.__doc__ or "").split()),
        args_schema=schema,
        response_format="content_and_artifact",
        handle_tool_error=True,
    )


def quoted(text: str) -> str:
    """As a JSON string, so that nothing in a document can pass for the probe's own words."""
    return json.dumps(text, ensure_ascii=False)


def listing(evidence: Sequence[Evidence], characters: int) -> str:
    lines = []
    for item in evidence:
        text = item.text if len(item.text) <= characters else f"{item.text[:characters]}…"
        page = f", page {item.page}" if item.page else ""
        lines.append(f"- {quoted(item.document)}{page} ({quoted(item.origin)}): {quoted(text)}")
    return "\n".join(lines)
