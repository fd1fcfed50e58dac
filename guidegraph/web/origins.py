"""Keeps other web sites, and other machines, from a server that trusts its own user."""

from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from fastapi import HTTPException
from starlette.requests import HTTPConnection

from guidegraph.web.server_settings import ServerSettings


def is_loopback(host: str) -> bool:
    address = _as_address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def check_host(request: HTTPConnection, settings: ServerSettings) -> None:
    """A site can point its own name at this machine, so names are listed. Addresses need not be."""
    reached = _as_address((request.scope.get("server") or [""])[0])
    if settings.tokens_file is None and reached and not reached.is_loopback:
        raise HTTPException(
            403, "Without tokens this server answers only on loopback. Set GUIDEGRAPH_TOKENS_FILE."
        )
    try:
        host = urlsplit("//" + request.headers.get("host", "")).hostname or ""
    except ValueError:
        host = ""
    by_address = settings.tokens_file is not None and _as_address(host)
    if not (is_loopback(host) or by_address or host in settings.host_names):
        raise HTTPException(
            400, "This server does not answer to that name. Add it to GUIDEGRAPH_ALLOWED_HOSTS."
        )


def check_origin(request: HTTPConnection, settings: ServerSettings, also: Collection[str]) -> None:
    origin = request.headers.get("origin")
    if origin is None:
        # A browser sends no Origin for another site's <img> or <script>.
        welcome = request.headers.get("sec-fetch-site") not in ("cross-site", "same-site")
    else:
        own = {request.headers.get("host", "").lower(), *settings.host_names}
        welcome = origin in also or origin.lower().partition("://")[2] in own
    if not welcome:
        raise HTTPException(403, "Another web site may not call this server. Open its own page.")


def _as_address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
