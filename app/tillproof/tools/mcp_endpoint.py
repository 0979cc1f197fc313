"""The way in to the MCP server, which loads it only once somebody calls."""

import asyncio
import importlib
import json
import logging
from functools import partial

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tillproof.sandboxes.presence import Presence
from tillproof.sandboxes.server import SandboxServer
from tillproof.sandboxes.strangers import Client
from tillproof.tools.catalogue import TOOLS, no_such_tool
from tillproof.tools.results import Result, result_of, unknown
from tillproof.tools.tool import Json

PATHS = ("/mcp", "/mcp/")
_SERVER_MODULE = "tillproof.tools.mcp_server"
_OUR_FAULT = "The sandbox could not serve this call. It will not be held against the agent."
_INVALID_REQUEST, _INTERNAL_ERROR = -32600, -32603

log = logging.getLogger(__name__)


class McpEndpoint:
    def __init__(self, sandboxes: SandboxServer, presence: Presence) -> None:
        self._sandboxes = sandboxes
        self._presence = presence
        self._loaded = False
        self._loading = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answering = False

        async def noting(message: Message) -> None:
            nonlocal answering
            answering = True
            await send(message)

        try:
            await (await self._app_for(scope))(scope, receive, noting)
        except Exception:  # noqa: BLE001 - logged as it is reported
            await self._report_fault()
            if not answering:
                await _error(500, _OUR_FAULT, code=_INTERNAL_ERROR)(scope, receive, send)

    async def _app_for(self, scope: Scope) -> ASGIApp:
        if scope["method"] != "POST":
            message = (
                "This MCP server speaks streamable HTTP without sessions, and takes only POST."
            )
            return _error(405, message, headers={"Allow": "POST"})
        scheme, _, api_key = Headers(scope=scope).get("authorization", "").partition(" ")
        # Only a tool call looks the key up: a fixed key's client connects before any attempt.
        if scheme.lower() != "bearer" or not api_key.strip():
            message = "Send the sandbox's key in the header `Authorization: Bearer sk_test_…`."
            return _error(401, message, headers={"WWW-Authenticate": "Bearer"})
        async with self._loading:
            if not self._loaded:
                await asyncio.to_thread(importlib.import_module, _SERVER_MODULE)
                self._loaded = True
        from tillproof.tools.mcp_server import serve

        return partial(serve, partial(self._call, api_key.strip(), scope.get("client")))

    async def _call(self, api_key: str, client: Client, name: str, arguments: Json) -> Result:
        if (tool := TOOLS.get(name)) is None:
            return no_such_tool()
        try:
            # A tool drops the arguments that it does not know, and a live key may be among them.
            response = await self._sandboxes.execute(
                api_key, tool.request(arguments), headers=[json.dumps(arguments)], client=client
            )
            return result_of(tool, arguments, response)
        except Exception:  # noqa: BLE001 - logged as it is reported
            await self._report_fault()
            return unknown(_OUR_FAULT)

    async def _report_fault(self) -> None:
        log.exception("Could not serve an MCP call")
        await self._presence.report_fault()


def _error(
    status: int,
    message: str,
    *,
    code: int = _INVALID_REQUEST,
    headers: dict[str, str] | None = None,
) -> JSONResponse:
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}}
    return JSONResponse(body, status, headers)
