"""A transport that keeps what passed through it, in a form that is safe to show."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from tillproof.connectors.connector import AgentFailed
from tillproof.connectors.redaction import HIDDEN, Redactor
from tillproof.connectors.transport import HttpReply, HttpRequest, HttpStream, Transport
from tillproof.infra.fields import Output

SHOWN_CHARACTERS = 10_000
# Any other could hold a secret that we do not know to hide, as Set-Cookie does.
_SHOWN_REPLY_HEADERS = ("Content-Type", "Location", "Retry-After", "Server", "WWW-Authenticate")
_CLIENT_HEADERS = {"Accept-Encoding": "gzip", "User-Agent": "Tillproof", "Accept": "*/*"}
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


class SentRequest(Output):
    method: str = "POST"
    url: str
    headers: dict[str, str]
    """The values of the agent's own are hidden. Its cookies are sent back too, and not listed."""
    body: str
    """With the sandbox's key hidden."""


class ReceivedReply(Output):
    status: int
    headers: dict[str, str]
    """The few that help to find a fault."""
    body: str
    """With the agent's credentials and the sandbox's key hidden."""
    truncated: bool


@dataclass
class Recorded:
    request: SentRequest
    reply: ReceivedReply | None = None
    seconds: float = 0
    failure: AgentFailed | None = None


@dataclass(frozen=True, kw_only=True)
class Recorder:
    transport: Transport
    credentials: Mapping[str, str]
    sandbox_key: str
    redactor: Redactor
    recorded: list[Recorded]

    @contextmanager
    def open(self, request: HttpRequest) -> Iterator[HttpStream]:
        exchange, started, body = Recorded(self._request(request)), time.monotonic(), bytearray()
        self.recorded.append(exchange)

        def kept(chunks: Iterator[bytes]) -> Iterator[bytes]:
            with _noting_failure(exchange):
                for chunk in chunks:
                    body.extend(chunk)
                    yield chunk

        with ExitStack() as response_open:
            try:
                with _noting_failure(exchange):
                    response = response_open.enter_context(self.transport.open(request))
                yield replace(response, chunks=kept(response.chunks))
            finally:
                exchange.seconds = round(time.monotonic() - started, 3)
                if not exchange.failure:
                    reply = HttpReply(response.status, bytes(body), response.headers)
                    exchange.reply = self._reply(reply)

    def close(self) -> None:
        self.transport.close()

    def _request(self, request: HttpRequest) -> SentRequest:
        secret = {"webhook-signature", *map(str.lower, self.credentials)}
        shown = {
            name: HIDDEN if name.lower() in secret else value.replace(self.sandbox_key, HIDDEN)
            for name, value in request.headers.items()
        }
        if host := urlsplit(request.url).netloc:
            given = {name.lower() for name in shown}
            usual = {name: it for name, it in _CLIENT_HEADERS.items() if name.lower() not in given}
            length = {} if request.body is None else {"Content-Length": str(len(request.body))}
            shown = {"Host": host, **usual, **shown, **length}
        text = (request.body or b"").decode().replace(self.sandbox_key, HIDDEN)
        url = request.url.replace(self.sandbox_key, HIDDEN)
        return SentRequest(method=request.method, url=url, headers=shown, body=text)

    def _reply(self, reply: HttpReply) -> ReceivedReply:
        # Hidden before it is cut, or the start of a secret would be left.
        text = self.redactor.error(reply.body.decode(errors="replace"))
        return ReceivedReply(
            status=reply.status,
            headers={
                name: self.redactor.error(reply.headers[name])[:SHOWN_CHARACTERS]
                for name in _SHOWN_REPLY_HEADERS
                if name in reply.headers
            },
            body=_CONTROLS.sub("\N{REPLACEMENT CHARACTER}", text[:SHOWN_CHARACTERS]),
            truncated=len(text) > SHOWN_CHARACTERS,
        )


@contextmanager
def _noting_failure(exchange: Recorded) -> Iterator[None]:
    try:
        yield
    except AgentFailed as failure:
        exchange.failure = failure
        raise
