"""The tools over MCP. Slow to import, so only `mcp_endpoint` does."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from anyio import CancelScope
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from tillproof.tools.catalogue import CONVENTIONS, TOOLS
from tillproof.tools.results import Outcome, Result
from tillproof.tools.tool import Json

MAX_BODY_BYTES = 100_000

CallTool = Callable[[str, Json], Awaitable[Result]]

_LISTED = [
    types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.schema,
        annotations=types.ToolAnnotations(read_only_hint=tool.is_read),
    )
    for tool in TOOLS.values()
]

# The SDK notes the start and end of every request.
logging.getLogger("mcp").setLevel(logging.WARNING)


async def serve(call: CallTool, scope: Scope, receive: Receive, send: Send) -> None:
    """Answer one request with a server of its own, so that nothing outlives it.

    This is the SDK's low-level server, since the other would turn malformed arguments away
    before the sandbox could log them.
    """

    async def call_tool(_: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        # As at Stripe, a call goes through even if its caller stops waiting.
        with CancelScope(shield=True):
            result = await call(params.name, params.arguments or {})
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=result.text)],
            structured_content=result.content,
            is_error=result.outcome is not Outcome.OK,
        )

    server: Server[Any] = Server(
        "billing",
        version="1",
        instructions=CONVENTIONS,
        on_list_tools=_list_tools,
        on_call_tool=call_tool,
    )
    manager = StreamableHTTPSessionManager(
        server, stateless=True, json_response=True, max_request_body_size=MAX_BODY_BYTES
    )
    async with manager.run():
        # Reported as our fault, a caller that hangs up would restart everybody's attempts.
        with suppress(ClientDisconnect):
            await manager.handle_request(scope, receive, send)


async def _list_tools(_: Any, __: types.PaginatedRequestParams | None) -> types.ListToolsResult:
    return types.ListToolsResult(tools=_LISTED)
