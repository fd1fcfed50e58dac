"""Reads any client's exception as one of a few kinds of failure."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Literal

from langchain_core import exceptions

from guidegraph.graph.errors import ModelError

Kind = Literal[
    "key", "permission", "region", "model", "quota", "unreachable",
    "timeout", "busy", "too_long", "refused", "rejected", "broken",
]  # fmt: skip

_STATUS_OF = {
    exceptions.ModelAuthenticationError: 401,
    exceptions.ModelPermissionDeniedError: 403,
    exceptions.ModelNotFoundError: 404,
    exceptions.ModelRateLimitError: 429,
    exceptions.ModelInvalidRequestError: 400,
    exceptions.ModelAPIError: 500,
}
_BAD_KEY = re.compile(r"api.key.(?:invalid|not valid|expired)|(?:invalid|incorrect).api.key")
_BAD_MODEL = re.compile(
    r"model_not_found|(?:invalid|unknown|no such) model|not a (?:valid|chat) model|模型不存在"
    r"|\bmodels?\b.{0,80}(?:not found|not exist)|unexpected model name"
)
_NO_QUOTA = re.compile(
    r"insufficient.(?:quota|balance|credit)|credit balance|credits are depleted|billing_"
    r"|spend(?:ing)?.(?:cap|limit)|usage.limit|quotaid\W+\w*perday|limit: 0\b|余额不足"
)
_REGION = re.compile(
    r"location is not supported|not available in your (?:country|region)|unsupported_country"
    r"|region, or territory not supported"
)
_FILTERED = re.compile(r"content.(?:filter|policy|management)|contentfilter|safety system")
_FORMAT = re.compile(r"schema|structured|response_format|json|tool|function")
_TOO_LONG = re.compile(
    r"context.(?:length|window|size)|too long|request too large|maximum number of tokens"
)
_UNSUPPORTED = re.compile(r"image|vision|multi-?modal|support tool|tool use|tools param")
_SECRET = re.compile(r"\b(?:sk-|AIza)[\w*.-]{6,}|(?<=://)[^/\s@]+(?=@)|(?<=key=)[^\s&'\"]+")


@dataclass(frozen=True)
class Failure:
    kind: Kind
    said: str  # one line that is safe to show
    retry_after: float = 0
    is_about_format: bool = False


def diagnose(error: BaseException, key: str) -> Failure:
    chain = list(_causes(error))
    texts = [f"{cause} {getattr(cause, 'body', None) or ''}"[:4000] for cause in chain]
    complaint = " ".join(texts).lower()
    kind = _kind(chain, complaint)
    is_about_format = isinstance(error, NotImplementedError) or bool(_FORMAT.search(complaint))
    return Failure(kind, _said(chain, key), _retry_after(chain, complaint), is_about_format)


def explain(failure: Failure, name: str, variables: tuple[str, str] | None) -> ModelError | str:
    """An error that ends the question, or why one step failed. `variables` hold key and address."""
    said, (key, address) = failure.said, variables or ("the model's key", "its address")
    match failure.kind:
        case "key":
            return ModelError(f"{name} did not accept the key ({said}). Set {key} to a valid one.")
        case "permission":
            return ModelError(
                f"The account may not use {name} ({said}). Check its permissions with the provider."
            )
        case "region":
            return ModelError(
                f"{name} is not offered in this region ({said}). Use another provider, "
                "or a local model."
            )
        case "model":
            return ModelError(f"The model {name} was not found ({said}). Check it and {address}.")
        case "quota":
            return ModelError(
                f"The account has no quota for {name} ({said}). Check its plan, its billing "
                "and any spending cap."
            )
        case "unreachable":
            return ModelError(
                f"{name} cannot be reached ({said}). Check {address}, the network, and that the "
                "server is running."
            )
        case "timeout":
            return f"{name} timed out."
        case "busy":
            return f"{name} is busy or failing, and retries ran out ({said})."
        case "too_long":
            return f"The prompt is too long for {name} ({said}). Set GUIDEGRAPH_MODEL_CONTEXT."
        case "refused":
            return f"{name} refused to reply."
        case "rejected":
            return f"{name} rejected the request ({said})."
        case "broken":
            return f"The reply of {name} is malformed ({said})."


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(8):
        if error is None:
            return
        yield error
        error = error.__cause__


def _kind(chain: list[BaseException], complaint: str) -> Kind:
    # By name, since the clients use different HTTP packages with the same exception classes.
    names = {cls.__name__ for cause in chain for cls in type(cause).__mro__}
    if names & {"ConnectError", "ConnectTimeout", "ConnectionRefusedError", "ProxyError"}:
        return "unreachable"
    if names & {"TimeoutError", "TimeoutException", "ModelTimeoutError"}:
        return "timeout"
    if names & {"TransportError", "ConnectionError", "ModelConnectionError"}:
        return "busy"
    if "ContextOverflowError" in names:
        return "too_long"
    if "NotImplementedError" in names:
        return "rejected"
    if names & {"ModelRefusalError", "ContentFilterFinishReasonError"}:
        return "refused"
    status = _status(chain)
    if status is None:
        return "broken"
    if _REGION.search(complaint):
        return "region"
    if status in (400, 403) and _FILTERED.search(complaint):
        return "refused"
    if status == 402 or _NO_QUOTA.search(complaint):
        return "quota"
    if status == 401 or _BAD_KEY.search(complaint):
        return "key"
    if status == 403:
        return "permission"
    if status == 413 or _TOO_LONG.search(complaint):
        return "too_long"
    if _BAD_MODEL.search(complaint):
        return "model"
    # Some servers report a feature that they lack as a missing route or as their own fault.
    if status in (404, 500) and _UNSUPPORTED.search(complaint):
        return "rejected"
    if status in (404, 405):
        return "model"
    return "busy" if status in (408, 409, 429) or status >= 500 else "rejected"


def _status(chain: list[BaseException]) -> int | None:
    for cause in chain:
        for attribute in ("status_code", "code"):
            if isinstance(status := getattr(cause, attribute, None), int) and status >= 400:
                return status
    return next((code for cls, code in _STATUS_OF.items() if isinstance(chain[0], cls)), None)


def _retry_after(chain: list[BaseException], complaint: str) -> float:
    for cause in chain:
        headers = getattr(getattr(cause, "response", None), "headers", None) or {}
        if re.fullmatch(r"\d+(?:\.\d+)?", milliseconds := headers.get("retry-after-ms", "")):
            return float(milliseconds) / 1000
        if re.fullmatch(r"\d+(?:\.\d+)?", value := headers.get("retry-after", "")):
            return float(value)
        try:
            return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
        except ValueError:
            continue
    delay = re.search(r"retrydelay\W+(\d+(?:\.\d+)?)s", complaint)  # Gemini's RetryInfo
    return float(delay[1]) if delay else 0


def _said(chain: list[BaseException], key: str) -> str:
    text = str(chain[0]) or type(chain[0]).__name__
    for cause in chain:
        body = getattr(cause, "body", None)
        message = body.get("message") if isinstance(body, dict) else getattr(cause, "message", None)
        if isinstance(message, str) and message:
            text = message
            break
    if len(key) >= 4:
        text = text.replace(key, "***")
    return " ".join(_SECRET.sub("***", text[:2000]).split())[:160].rstrip(".")
