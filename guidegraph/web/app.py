"""The web page and its JSON routes."""

from collections.abc import Callable

from fastapi import FastAPI

from guidegraph.graph.agent import Agent
from guidegraph.web import (
    advice,
    assets,
    conversations,
    documents,
    facts,
    pages,
    reviews,
    session,
    spreadsheets,
)


def create_app(agent: Callable[[], Agent]) -> FastAPI:
    """`agent` may block, and gives the same agent every time.

    The app has no middleware and no exception handlers of its own: inside the LangGraph server
    they would apply to that server's routes too.
    """
    app = FastAPI(
        title="guidegraph",
        summary="Cited answers to medical questions from a library of guidelines",
        openapi_url=None,
    )
    app.include_router(assets.routes())
    app.include_router(session.routes(agent, app.openapi))
    for area in (conversations, spreadsheets, reviews, advice, documents, pages, facts):
        app.include_router(area.routes(agent))
    return app
