"""The servers' settings. Each can be set as GUIDEGRAPH_<NAME> in the environment."""

from pathlib import Path

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class ServerSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="GUIDEGRAPH_", env_ignore_empty=True, extra="forbid", frozen=True
    )

    tokens_file: Path | None = Field(default=None, description="Written by `guidegraph token`")
    audit_log: Path | None = Field(default=None, description="Who was shown which sources")
    page_url: str | None = Field(default=None, description="Where links in MCP results lead")
    allowed_hosts: str = Field(default="", description="The server's names, between commas")

    max_upload_mb: int = Field(default=200, ge=1)
    max_questions: int = Field(default=4, ge=1, description="Answered at once")
    max_waiting: int = Field(default=16, ge=0, description="Requests in line for their turn")
    max_wait_seconds: float = Field(default=20, ge=0, description="In that line")

    @property
    def host_names(self) -> list[str]:
        return self.allowed_hosts.lower().replace(",", " ").split()
