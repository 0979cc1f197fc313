"""Which application a request goes to."""

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tillproof.sandboxes.server import PATH_PREFIXES, SandboxServer
from tillproof.tools import mcp_endpoint

MAX_BODY_BYTES = 1_000_000


def combine(api: ASGIApp, sandboxes: SandboxServer, mcp: ASGIApp) -> ASGIApp:
    """Serve sandboxes at the root, since stripe-node takes no path prefix."""

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"].startswith(PATH_PREFIXES):
            await sandboxes(scope, receive, send)
        elif scope["path"] in mcp_endpoint.PATHS:
            await mcp(scope, receive, send)
        else:
            await api(scope, _limited(receive), send)

    return app


def _limited(receive: Receive) -> Receive:
    seen = 0

    async def limited() -> Message:
        nonlocal seen
        message = await receive()
        seen += len(message.get("body", b""))
        if seen > MAX_BODY_BYTES:
            raise HTTPException(413, f"A request body is at most {MAX_BODY_BYTES:,} bytes.")
        return message

    return limited
