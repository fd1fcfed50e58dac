"""The page, mounted on the LangGraph server. That server runs its middleware on every route."""

import json
import re
import threading
from contextvars import ContextVar
from functools import cache
from typing import Any
from uuid import UUID

from fastapi import HTTPException
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.tracers.context import register_configure_hook
from starlette.types import ASGIApp, Receive, Scope, Send

from guidegraph.graph.agent import Agent, served_resources
from guidegraph.web import audit
from guidegraph.web.access import Caller
from guidegraph.web.admission import read_ahead
from guidegraph.web.app import create_app
from guidegraph.web.guard import protect
from guidegraph.web.server_settings import ServerSettings

STUDIO = ("https://smith.langchain.com", "https://eu.smith.langchain.com")

# `langgraph dev` checks no owner on these: they erase or show anyone's threads, or upload the code.
_CLOSED = re.compile(r"/(internal|deploy)(/.*)?", re.DOTALL)
_WRITES_STATE = re.compile(r"/threads(/[^/]+/state)?/?\s*")

_opening = threading.Lock()


@cache
def _open_agent() -> Agent:
    resources = served_resources()
    return Agent(resources.library, resources.settings.model, settings=resources.settings)


def _agent() -> Agent:
    with _opening:
        return _open_agent()


class _CloseSideDoors:
    """Refuses what the handlers of `auth` are never shown."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and _CLOSED.fullmatch(scope["path"]):
            raise HTTPException(404, "guidegraph does not serve this route.")
        if scope.get("method") == "POST" and _WRITES_STATE.fullmatch(scope["path"]):
            body, receive = await read_ahead(receive)
            if not _writes_only_messages(body):
                raise HTTPException(403, "Of the agent's state, only `messages` may be written.")
        await self._app(scope, receive, send)


def _writes_only_messages(body: bytes) -> bool:
    """Studio edits a question this way. Any other key could put a citation into an answer."""
    try:
        request = json.loads(body or b"{}")
        steps = request.get("supersteps") or []
        updates = [request, *(update for step in steps for update in step["updates"])]
        return all(
            not update.get("command") and (update.get("values") or {}).keys() <= {"messages"}
            for update in updates
        )
    except (ValueError, AttributeError, KeyError, TypeError, RecursionError):
        return False


class _AuditRuns(BaseCallbackHandler):
    """The page's routes keep the audit log themselves; this keeps it for the graph's runs."""

    raise_error = True

    def __init__(self) -> None:
        self._callers: dict[UUID, Caller] = {}

    def on_chain_start(self, *_: Any, run_id: UUID, **details: Any) -> None:
        identity = (details.get("metadata") or {}).get("owner")  # as `auth` stamped it
        if identity and details.get("name") == "verify":
            self._callers[run_id] = Caller(identity.removesuffix(":"), False, identity)

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **_: Any) -> None:
        if (caller := self._callers.pop(run_id, None)) and "answer" in outputs:
            audit.record(caller, [*outputs["answer"].citations, *outputs["answer"].evidence])

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        self._callers.pop(run_id, None)


if ServerSettings().audit_log:
    register_configure_hook(ContextVar("audit", default=_AuditRuns()), inheritable=True)  # noqa: B039

app = create_app(_agent)
app.add_middleware(_CloseSideDoors)
protect(app, _agent, origins=STUDIO)
