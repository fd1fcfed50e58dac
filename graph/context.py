"""The agent's settings."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic_settings import BaseSettings, SettingsConfigDict

Mode = Literal["auto", "fast", "slow"]
_Names = Annotated[list[str], Field(max_length=1000)]


class Context(BaseModel):
    """What may change from one question to the next.

    A remote caller can set every field, so none is a path, an address or a key.
    """

    mode: Mode = Field(default="auto", description="fast is one hop; slow plans several")
    documents: _Names = Field(default=[], description="Answer from these documents only")
    publishers: _Names = Field(default=[], description="Answer from these publishers only")
    prefer: _Names = Field(default=[], description="Publishers or documents that come first")

    direct: bool = Field(default=True, description="Let a model add labelled background")
    rewrite: bool = Field(default=True, description="Search in guideline wording too")
    rerank: bool = Field(default=True, description="Rerank and filter the candidates")
    graph_walk: bool = Field(default=True, description="Walk the graph while searching")
    relational: bool = Field(default=True, description="Run the relational channel")
    facts: bool = Field(default=True, description="Use the graph's facts")
    expansion: bool = Field(default=True, description="Search further when evidence is thin")
    page_images: bool = Field(default=True, description="Show pages to a model that sees")

    max_hops: int = Field(default=6, ge=1, le=12, description="Per channel")
    max_tool_calls: int = Field(default=30, ge=1, le=100)
    max_tokens: int = Field(default=250_000, ge=1, le=2_000_000, description="Of the chat model")
    max_seconds: float = Field(default=900, gt=0, le=7200)

    # A LangGraph server may add keys of its own to a run's context.
    model_config = ConfigDict(extra="ignore")


class AgentSettings(BaseSettings, Context):
    """Defaults for the context, and the model. Each can be set as GUIDEGRAPH_<NAME>."""

    model_config = SettingsConfigDict(
        env_prefix="GUIDEGRAPH_", env_ignore_empty=True, extra="forbid", frozen=True
    )

    model: str | None = None
    model_timeout: float = Field(default=240, gt=0, description="Seconds for one call")
    model_retries: int = Field(default=3, ge=0, le=10)
    model_context: int | None = Field(default=None, ge=2048, description="Its window, in tokens")
    reasoning_effort: str | None = Field(default=None, description="In the provider's own word")
    emergency_seconds: float = Field(
        default=20, gt=0, description="How long the model may keep a patient in danger waiting"
    )

    def context(self, chosen: Context | None) -> Context:
        """These defaults, under whatever the caller set."""
        defaults = self.model_dump(include=set(Context.model_fields))
        return Context(**defaults | (chosen.model_dump(exclude_unset=True) if chosen else {}))
