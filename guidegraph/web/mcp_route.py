"""MCP over HTTP, for `guidegraph serve`. The guard checks its callers as it does the page's."""

from collections.abc import Callable
from functools import partial

from fastapi import APIRouter, Request, Response
from starlette.types import Receive, Scope, Send

from guidegraph.graph.agent import Agent
from guidegraph.web import audit
from guidegraph.web.access import Caller, Reader
from guidegraph.web.routing import Route
from guidegraph.web.server_settings import ServerSettings


class _Exchange(Response):
    """Leaves the request's body and the reply to the SDK."""

    def __init__(self, agent: Agent, caller: Caller, url: str) -> None:
        super().__init__()
        from guidegraph.mcp.tools import Tools

        self._tools = Tools(agent, url, partial(audit.record, caller), caller.thread_prefix)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        from guidegraph.mcp.server import answer_request

        await answer_request(lambda: self._tools, scope, receive, send)


def routes(agent: Callable[[], Agent]) -> APIRouter:
    router = APIRouter(route_class=Route, include_in_schema=False)

    @router.post("/mcp")
    def exchange(request: Request, caller: Reader) -> Response:
        return _Exchange(agent(), caller, ServerSettings().page_url or str(request.base_url))

    return router
