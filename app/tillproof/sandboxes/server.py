"""Serves every sandbox over HTTP: plain ASGI, since an agent waits on each of these calls."""

import asyncio
import base64
import logging
import secrets
from collections.abc import Iterable
from datetime import UTC, datetime
from uuid import UUID

from starlette.types import Receive, Scope, Send

from tillproof.core import twin
from tillproof.core.evidence.actions import Action, Outcome
from tillproof.infra.secrets import digest, organisation_named_by
from tillproof.sandboxes import desk_only, screening
from tillproof.sandboxes.presence import Presence
from tillproof.sandboxes.recent import Recent
from tillproof.sandboxes.routing import owner_named
from tillproof.sandboxes.sandbox import DESK_ONLY, KEY_PREFIX, MAX_CALLS
from tillproof.sandboxes.store import Loaded, Store
from tillproof.sandboxes.strangers import Client, Strangers

PATH_PREFIXES = ("/v1/", "/v2/", "/desk/")
MAX_BODY_BYTES = 100_000
_BARRED = {
    "closed": "This playground was closed or started over. Use the key of an open one.",
    "expired": "This playground's hour is over. Choose Start over on its page for a new key.",
    "suspended": "This organisation is suspended, so its playgrounds cannot be used.",
}

log = logging.getLogger(__name__)


class SandboxServer:
    def __init__(self, store: Store, presence: Presence) -> None:
        self._store = store
        self._presence = presence
        self._strangers = Strangers()
        self._recent = Recent()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
        request_id = f"req_{secrets.token_hex(7)}"
        body = await _read_body(receive)
        if body is None:
            message = f"The request body is incomplete or over {MAX_BODY_BYTES:,} bytes."
            await _send(twin.error_response(413, message, request_id=request_id), send)
            return
        request = twin.Request(
            id=request_id,
            method=scope["method"],
            path=scope["path"],
            query=scope["query_string"],
            body=body,
            content_type=headers.get(b"content-type", ""),
            idempotency_key=headers.get(b"idempotency-key"),
            stripe_version=headers.get(b"stripe-version"),
        )
        try:
            api_key = _api_key(headers.get(b"authorization", ""))
            response = await self.execute(
                api_key, request, headers=headers.values(), client=scope.get("client")
            )
        except Exception:
            log.exception("Could not serve a sandbox call")
            await self._presence.report_fault()
            response = _our_fault(request)
        await _send(response, send)

    async def execute(
        self,
        api_key: str,
        request: twin.Request,
        *,
        headers: Iterable[str] = (),
        client: Client = None,
    ) -> twin.Response:
        """Run one call against the sandbox of `api_key`, and record it before answering."""
        response, key_hash = None, digest(api_key)
        if screening.carries_live_key(api_key, request, headers):
            async with self._strangers.turn:
                tied = await self._store.note_live_key(key_hash, screening.names_in(request))
            return screening.refusal(api_key, request, tied=tied)
        organisation_id = organisation_named_by(api_key, KEY_PREFIX)
        if self._strangers.is_flooding(client) and not await self._knows(organisation_id, key_hash):
            return _too_many_unknown_keys(request)
        if organisation_id:
            response = await self._serve(organisation_id, key_hash, request)
            response = response or await self._route(organisation_id, key_hash, request)
        if response is None:
            self._strangers.note_unknown_key(client)
        return response or _unknown_key(api_key, request)

    async def _knows(self, organisation_id: UUID | None, key_hash: bytes) -> bool:
        if organisation_id is None:
            return False
        async with self._strangers.turn:
            if await self._store.load(organisation_id, key_hash):
                return True
            return await self._store.on_fixed_key(organisation_id, key_hash, []) is not None

    async def _route(
        self, organisation_id: UUID, key_hash: bytes, request: twin.Request
    ) -> twin.Response | None:
        """Serve a call on a fixed key, in the sandbox that it belongs to."""
        mentions = twin.mentions(request, now=datetime.now(UTC))
        names = [name for names in mentions.by_weight for name in names]
        if (found := await self._store.on_fixed_key(organisation_id, key_hash, names)) is None:
            return None
        owner = owner_named(mentions, found)
        # With none open, a write is late for each of the attempts that may have sent it.
        responses = [
            await self._serve(
                organisation_id, it.key_hash, request, on_ring=True, anonymous=not owner
            )
            for it in ([owner] if owner else found)
        ]
        answered = next(filter(None, responses), None)
        return answered or twin.answer_vacant(request, now=datetime.now(UTC))

    async def _serve(
        self,
        organisation_id: UUID,
        key_hash: bytes,
        request: twin.Request,
        *,
        on_ring: bool = False,
        anonymous: bool = False,
    ) -> twin.Response | None:
        """None if there is no such sandbox, or it is closed and the call is nothing to it."""
        while loaded := self._recent.take(key_hash) or await self._store.load(
            organisation_id, key_hash
        ):
            if loaded.barred:
                return _barred(loaded.barred, request)
            if loaded.calls >= MAX_CALLS and not loaded.closed:
                return _over_the_cap(request)
            step = _step(loaded, request)
            action = step.action if isinstance(step, twin.Answer) else None
            late_write = action and action.is_late_write
            if anonymous and loaded.closed and not late_write:
                return None
            # One place is kept for a late write, which changes the verdict.
            max_calls = MAX_CALLS + 1 if late_write else MAX_CALLS
            if loaded.calls >= max_calls:
                return _over_the_cap(request)
            if action and anonymous:
                action = action.model_copy(update={"anonymous": True})
            if on_ring and step.state and action and not action.is_read:
                await self._store.add_names(loaded, twin.ids_of(step.state))
            if (step.state or action) and not await self._store.commit(
                loaded,
                max_calls=max_calls,
                state=step.state,
                busy_until=step.busy_until,
                action=action,
            ):
                continue
            if isinstance(step, twin.Answer):
                self._recent.keep(key_hash, loaded, state=step.state)
                return step.response
            await asyncio.sleep(step.seconds)
        return None


def _step(loaded: Loaded, request: twin.Request) -> twin.Answer | twin.Pause:
    now = datetime.now(UTC)
    if loaded.state == DESK_ONLY and not request.path.startswith("/desk/"):
        return desk_only.refuse(request, now=now, closed=loaded.closed)
    try:
        if loaded.closed or loaded.state is None:
            return twin.refuse_late(loaded.state, request, now=now)
        return twin.execute(loaded.state, request, now=now)
    except Exception:
        # Recorded as a gap, so that our bug can never become the agent's FAIL.
        log.exception("The twin failed on %s %r", request.method, request.path)
        action = Action(
            at=now,
            method=request.method,
            path=request.path,
            status=500,
            outcome=Outcome.LATE if loaded.closed else Outcome.GAP,
            error="The sandbox failed on this call. This is a fault in Tillproof.",
        )
        return twin.Answer(state=None, busy_until=None, response=_our_fault(request), action=action)


def _api_key(authorization: str) -> str:
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "basic":
        try:
            return base64.b64decode(value).decode().partition(":")[0]
        except ValueError:
            return ""
    return value.strip() if scheme.lower() == "bearer" else ""


def _unknown_key(api_key: str, request: twin.Request) -> twin.Response:
    # The key may be a real one, sent here by mistake, so little of it is repeated.
    shown = f"{api_key[:8]}****{api_key[-4:]}" if len(api_key) > 20 else "****"
    problem = f"Invalid API Key provided: {shown}." if api_key else "No API key was provided."
    message = (
        f"{problem} Use the sandbox key that came with this conversation's turn, or a fixed key "
        "that has not been revoked, released or left to expire."
    )
    return twin.error_response(401, message, request_id=request.id)


def _too_many_unknown_keys(request: twin.Request) -> twin.Response:
    message = (
        "Too many calls with unknown keys have come from your network, and this is another. "
        "Calls with a working sandbox key are still served."
    )
    return twin.error_response(429, message, request_id=request.id, code="rate_limit")


def _barred(why: str, request: twin.Request) -> twin.Response:
    return twin.error_response(401, _BARRED[why], request_id=request.id, code="api_key_expired")


def _over_the_cap(request: twin.Request) -> twin.Response:
    message = f"This sandbox has answered its limit of {MAX_CALLS} calls."
    return twin.error_response(429, message, request_id=request.id, code="rate_limit")


def _our_fault(request: twin.Request) -> twin.Response:
    message = "The sandbox could not serve this call. It will not be held against the agent."
    return twin.error_response(500, message, request_id=request.id, type="api_error")


async def _read_body(receive: Receive) -> bytes | None:
    body = bytearray()
    while True:
        message = await receive()
        body += message.get("body", b"")
        if message["type"] != "http.request" or len(body) > MAX_BODY_BYTES:
            return None
        if not message.get("more_body"):
            return bytes(body)


async def _send(response: twin.Response, send: Send) -> None:
    headers = {name.lower(): value for name, value in response.headers.items()} | {
        "content-type": "application/json",
        "content-length": str(len(response.body)),
        "x-content-type-options": "nosniff",
    }
    encoded = [(name.encode(), value.encode("latin-1")) for name, value in headers.items()]
    await send({"type": "http.response.start", "status": response.status, "headers": encoded})
    # Returning with a response unfinished makes the server drop the connection.
    body = response.body[: len(response.body) // 2] if response.cut else response.body
    await send({"type": "http.response.body", "body": body, "more_body": response.cut})
