"""Gives each request an id, a line in the log and a place in the metrics.

A request is known by its route's template alone, since paths and queries carry tokens.
"""

import logging
import re
import secrets
import time
from http import HTTPMethod

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tillproof.core.twin.router import ROUTES
from tillproof.core.twin.routes import patterns_for
from tillproof.infra import logs
from tillproof.monitoring import api as monitoring_api
from tillproof.monitoring.traffic import Kind, Traffic
from tillproof.sandboxes.server import PATH_PREFIXES
from tillproof.tools import mcp_endpoint

_HEADER = b"x-request-id"
# Room for a UUID or a trace id. None of our keys is short enough, and Stripe's have underscores.
_REQUEST_ID = re.compile(rb"[A-Za-z0-9.:=-]{8,64}")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_METHODS = frozenset(HTTPMethod)
_UNMATCHED, _STATIC = "unmatched", "/static/*"
_ROUTINE = {_STATIC, *monitoring_api.PATHS}
_SANDBOX_PATTERNS = {
    *ROUTES,
    "POST /desk/handovers",
    "POST /desk/incidents",
}

log = logging.getLogger(__name__)


def observed(app: ASGIApp, traffic: Traffic) -> ASGIApp:
    async def observing(scope: Scope, receive: Receive, send: Send) -> None:
        began, request_id, status = time.perf_counter(), _request_id(scope), 500

        async def labelling(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (_HEADER, request_id)]
            await send(message)

        with logs.about(request_id=request_id.decode()):
            failure = None
            try:
                await app(scope, receive, labelling)
            except Exception as error:  # noqa: BLE001 - logged below; uvicorn ends the response
                failure = error
            _report(scope, status, time.perf_counter() - began, traffic, failure)

    return observing


def _request_id(scope: Scope) -> bytes:
    for name, value in scope["headers"]:
        if name == _HEADER and _REQUEST_ID.fullmatch(value):
            return bytes(value)
    return secrets.token_hex(8).encode()


def _report(
    scope: Scope, status: int, seconds: float, traffic: Traffic, failure: Exception | None
) -> None:
    method = scope["method"] if scope["method"] in _METHODS else "OTHER"
    kind, route = _route(scope)
    traffic.record(kind, method, route, status, seconds)
    # A sandbox keeps its own record of calls, and an agent waits on each.
    if not failure and (kind == "sandbox" or route in _ROUTINE):
        return
    named = scope.get("path_params", {})
    logs.note(
        **{it: named[it] for it in ("run_id", "attempt_id") if _UUID.fullmatch(named.get(it, ""))},
        route=route,
        status=status,
        duration_ms=round(seconds * 1000, 1),
    )
    level = logging.ERROR if failure or status == 500 else logging.INFO
    log.log(level, "%s %s %s", method, route, status, exc_info=failure)


def _route(scope: Scope) -> tuple[Kind, str]:
    path = scope["path"]
    if path.startswith(PATH_PREFIXES):
        for pattern, _ in patterns_for(scope["method"], path):
            if pattern in _SANDBOX_PATTERNS:
                return "sandbox", pattern.partition(" ")[2]
        return "sandbox", _UNMATCHED
    if path in mcp_endpoint.PATHS:
        return "sandbox", mcp_endpoint.PATHS[0]
    if path.startswith("/static/"):
        return "http", _STATIC
    # An included route knows its path only within its router.
    route = scope.get("fastapi", {}).get("effective_route_context") or scope.get("route")
    return "http", getattr(route, "path_format", None) or _UNMATCHED
