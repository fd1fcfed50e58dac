"""The page's own files: all that is served without a token."""

import hashlib
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response

from guidegraph.web.routing import Route

_STATIC = Path(__file__).parent / "static"
_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_PAGE_POLICY = "; ".join(
    [
        "default-src 'none'",
        "script-src 'self'",
        "style-src 'self'",
        "connect-src 'self'",
        "img-src 'self' blob:",
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'none'",
        "require-trusted-types-for 'script'",  # the browser refuses any string used as HTML
    ]
)


def routes() -> APIRouter:
    router = APIRouter(route_class=Route, include_in_schema=False)

    @router.get("/")
    def page(request: Request) -> Response:
        response = _send(_STATIC / "index.html", request)
        response.headers["Content-Security-Policy"] = _PAGE_POLICY
        return response

    @router.get("/static/{name:path}")
    def static(name: str, request: Request) -> Response:
        if name not in _files():
            raise HTTPException(404, "There is no such file. Reload the page.")
        return _send(_files()[name], request)

    return router


@cache
def _files() -> dict[str, Path]:
    own = (path for path in _STATIC.rglob("*") if path.suffix in _TYPES)
    # Located and not imported, because importing pyvis loads IPython.
    drawing = distribution("pyvis").locate_file("pyvis/lib/vis-9.1.2/vis-network.min.js")
    return {
        **{path.relative_to(_STATIC).as_posix(): path for path in own},
        "vis-network.js": Path(str(drawing)),
    }


def _send(path: Path, request: Request) -> Response:
    data = path.read_bytes()
    headers = {"Cache-Control": "no-cache", "ETag": f'"{hashlib.sha256(data).hexdigest()[:32]}"'}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Response(data, media_type=_TYPES[path.suffix], headers=headers)
