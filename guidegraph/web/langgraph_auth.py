"""Who owns what on the LangGraph server. langgraph.json names `auth`."""

from typing import Any, cast

from fastapi import HTTPException
from langgraph_sdk import Auth
from starlette.concurrency import run_in_threadpool

from guidegraph.web.access import identify

auth = Auth()

_READS = ("read", "search", "get", "list_namespaces")


@auth.authenticate
async def authenticate(authorization: str | None) -> Auth.types.MinimalUserDict:
    try:
        caller = await run_in_threadpool(identify, authorization)
    except HTTPException as error:
        raise Auth.exceptions.HTTPException(error.status_code, error.detail) from None
    permissions = ["write"] if caller.can_write else []
    # The thread prefix tells the user of a server without tokens from a token of the same name.
    identity = caller.thread_prefix or caller.name
    return {"identity": identity, "display_name": caller.name, "permissions": permissions}


@auth.on
async def own_things_only(ctx: Auth.types.AuthContext, value: Any) -> Auth.types.HandlerResult:
    """Any token may ask questions in its threads. Assistants, crons and the store need `write`."""
    if ctx.resource != "threads" and ctx.action not in _READS and "write" not in ctx.permissions:
        raise Auth.exceptions.HTTPException(403, "This token is read-only.")
    run = value.get("kwargs") or value.get("payload") or {}
    command = run.get("command") or {}
    if command.get("update") or command.get("goto"):
        raise Auth.exceptions.HTTPException(
            403, "A run may not write the agent's state or skip its steps. Send `messages`."
        )
    if ctx.resource == "store":
        label = ctx.user.identity.replace(".", "%2E")  # a label may not hold a full stop
        namespace = tuple(value.get("namespace") or ())
        value["namespace"] = namespace if namespace[:1] == (label,) else (label, *namespace)
        return None
    owned = {"owner": ctx.user.identity}
    if ctx.action in ("create", "create_run", "update"):
        if value.get("metadata") is None:
            value["metadata"] = {}
        value["metadata"].update(owned)
        if ctx.resource == "assistants":
            value["metadata"].pop("created_by", None)  # or it could pass for the shared one
    if ctx.resource == "assistants" and ctx.action in _READS:
        # The server takes "$or", though the SDK's type leaves it out.
        return cast("Auth.types.FilterType", {"$or": [owned, {"created_by": "system"}]})
    return owned
