"""mcp."""

import sys
import threading
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from guidegraph.cli.common import LibraryOption, open_library, print_json

if TYPE_CHECKING:
    from guidegraph.graph.agent import Agent
    from guidegraph.mcp.tools import Tools


def mcp(
    library: LibraryOption = None,
    config: Annotated[
        bool, typer.Option("--config", help="Print the lines for a client's configuration.")
    ] = False,
) -> None:
    """Lend the library to the model in Claude Desktop, an editor or any other MCP client."""
    if config:
        print_json({"mcpServers": {"guidegraph": _command(library)}})
        return
    from guidegraph.mcp.server import serve_stdio

    opening, opened = threading.Lock(), ExitStack()

    @cache
    def agent() -> "Agent":
        from guidegraph.graph.agent import Agent

        return opened.enter_context(Agent(opened.enter_context(open_library(library))))

    def tools() -> "Tools":
        with opening:
            from guidegraph.mcp.links import served_at
            from guidegraph.mcp.tools import Tools
            from guidegraph.web import audit
            from guidegraph.web.access import LOCAL_USER
            from guidegraph.web.server_settings import ServerSettings

            url = ServerSettings().page_url or served_at(agent().library.store)
            return Tools(agent(), url, partial(audit.record, LOCAL_USER))

    with opened:
        serve_stdio(tools)


def _command(library: str | None) -> dict[str, object]:
    """A client starts it with another PATH, folder and environment than this shell's."""
    from guidegraph.kg.settings import LibrarySettings

    where = library or LibrarySettings().library
    where = where if "://" in where else str(Path(where).expanduser().resolve())
    return {
        "command": sys.executable,
        "args": ["-P", "-m", "guidegraph", "mcp", "--library", where],
    }
