"""Runs the page and its API under uvicorn."""

import socket
from collections.abc import Callable
from typing import TYPE_CHECKING

from guidegraph.kg.errors import InputError, UsageError
from guidegraph.web.access import read_tokens
from guidegraph.web.origins import is_loopback
from guidegraph.web.server_settings import ServerSettings

if TYPE_CHECKING:
    from fastapi import FastAPI

    from guidegraph.graph.agent import Agent

_SHUTDOWN_SECONDS = 20


def listen(host: str, port: int) -> socket.socket:
    """Comes before the library is opened, so that a refusal is quick and creates nothing."""
    settings = ServerSettings()
    if settings.tokens_file and not read_tokens(settings.tokens_file):
        raise InputError(
            f"{settings.tokens_file} holds no token. Make one with `guidegraph token NAME`."
        )
    if not (settings.tokens_file or is_loopback(host)):
        raise UsageError(
            f"Other machines could reach {host or 'every address'}, so it needs tokens. "
            "Set GUIDEGRAPH_TOKENS_FILE and run `guidegraph token NAME`, or leave --host out."
        )
    if settings.audit_log:
        settings.audit_log.open("ab").close()
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise InputError(
            f"Cannot listen on {host} port {port} ({cause}). Choose another --port or --host."
        ) from error


def served_app(agent: "Agent") -> "FastAPI":
    from guidegraph.web import mcp_route
    from guidegraph.web.app import create_app
    from guidegraph.web.guard import protect

    app = create_app(lambda: agent)
    app.include_router(mcp_route.routes(lambda: agent))
    return protect(app, lambda: agent)


def run(agent: "Agent", listener: socket.socket, on_ready: Callable[[str], None]) -> None:
    """Calls `on_ready` with the page's address, then serves until it is interrupted."""
    import uvicorn

    from guidegraph.mcp.links import announcing

    config = uvicorn.Config(
        served_app(agent),
        ws="none",
        log_level="warning",
        access_log=False,  # the guard writes one that holds no addresses
        server_header=False,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    host, port = listener.getsockname()[:2]
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    with announcing(
        agent.library.store, url.replace("0.0.0.0", "127.0.0.1").replace("[::]", "[::1]")
    ):
        on_ready(url)
        uvicorn.Server(config).run([listener])
