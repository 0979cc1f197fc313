"""Which application a request goes to."""

import re

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tillproof.sandboxes.server import PATH_PREFIXES
from tillproof.tools import mcp_endpoint

MAX_BODY_BYTES = 1_000_000
# A policy in PDF or Word is often larger: 10 MB of it, and the rest of its form.
MAX_UPLOAD_BYTES = 10_500_000
_UPLOADS = {("POST", "/architect/drafts"), ("POST", "/api/v1/architect/drafts/upload")}
# Transcripts and an action log, of 5 MB each.
_IMPORTS = re.compile(r"/imports/[^/]+|/api/v1/case-sets/[^/]+/imports")


def combine(api: ASGIApp, sandboxes: ASGIApp, mcp: ASGIApp) -> ASGIApp:
    """Serve sandboxes at the root, since stripe-node takes no path prefix."""

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"].startswith(PATH_PREFIXES):
            await sandboxes(scope, receive, send)
        elif scope["path"] in mcp_endpoint.PATHS:
            await mcp(scope, receive, send)
        else:
            is_upload = (scope["method"], scope["path"]) in _UPLOADS
            is_upload |= bool(_IMPORTS.fullmatch(scope["path"]))
            most_bytes = MAX_UPLOAD_BYTES if is_upload else MAX_BODY_BYTES
            await api(scope, _limited(scope, receive, most_bytes), send)

    return app


def _limited(scope: Scope, receive: Receive, most_bytes: int) -> Receive:
    """A body that is said to be too long is not waited for. A chunked one is counted."""
    seen = 0

    def check(length: int) -> None:
        if length > most_bytes:
            raise HTTPException(413, f"A request body is at most {most_bytes:,} bytes.")

    async def limited() -> Message:
        nonlocal seen
        if not seen:
            check(int(Headers(scope=scope).get("content-length", "").lstrip("0") or 0))
        message = await receive()
        seen += len(message.get("body", b""))
        check(seen)
        return message

    return limited
