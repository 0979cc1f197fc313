"""A transport that keeps what passed through it, in a form that is safe to show."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from tillproof.connectors.connector import AgentFailed, HttpReply, Transport
from tillproof.connectors.redaction import HIDDEN, Redactor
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
    url: str
    credentials: Mapping[str, str]
    sandbox_key: str
    redactor: Redactor
    recorded: list[Recorded]

    def post(self, body: bytes, headers: Mapping[str, str]) -> HttpReply:
        turn, started = Recorded(self._request(body, headers)), time.monotonic()
        self.recorded.append(turn)
        try:
            reply = self.transport.post(body, headers)
        except AgentFailed as failure:
            turn.failure = failure
            raise
        finally:
            turn.seconds = round(time.monotonic() - started, 3)
        turn.reply = self._reply(reply)
        return reply

    def close(self) -> None:
        self.transport.close()

    def _request(self, body: bytes, headers: Mapping[str, str]) -> SentRequest:
        shown = dict.fromkeys(self.credentials, HIDDEN) | dict(headers)
        if host := urlsplit(self.url).netloc:
            given = {name.lower() for name in shown}
            usual = {name: it for name, it in _CLIENT_HEADERS.items() if name.lower() not in given}
            shown = {"Host": host, **usual, **shown, "Content-Length": str(len(body))}
        text = body.decode().replace(self.sandbox_key, HIDDEN)
        return SentRequest(url=self.url, headers=shown, body=text)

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
