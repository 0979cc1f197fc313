"""Finding an agent's endpoint and version from its card."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

from pydantic import JsonValue

from tillproof.agents.protocols.a2a import Version
from tillproof.connectors import answers, sending, values
from tillproof.connectors.connector import AgentFailed
from tillproof.connectors.line import Call, Line
from tillproof.core.grading.result import ReasonCode

CHECK_THE_URL = "Give the address of the agent's card, or of its JSON-RPC endpoint, as its URL."
_WELL_KNOWN = "/.well-known/agent-card.json"


@dataclass(frozen=True)
class Endpoint:
    url: str
    version: Version | None
    """None until the agent's first answer shows it."""
    tenant: str = ""


def locate(line: Line, version: Version | None, until: float) -> Endpoint:
    """The agent's URL is its card, a bare host that may have one, or the endpoint itself."""
    own = line.target.agent.url
    path = urlsplit(own).path
    is_card = path.endswith(".json")
    if not is_card and path.strip("/"):
        return Endpoint(own, version)
    call = Call(until=until, method="GET", url="" if is_card else _WELL_KNOWN, headers={})
    response = sending.ask(line, call)
    if not is_card and (response.status != 200 or answers.is_html(response.body)):
        return Endpoint(own, version)
    answers.require_success(
        response, line.redactor, of="the request for its card", fix=CHECK_THE_URL
    )
    card = answers.json_of(response, line.redactor)
    offered = [it for it in _endpoints(card) if version in (None, it.version)]
    if not offered and not is_card:
        return Endpoint(own, version)
    if not offered:
        seen = f"The agent's card offers no JSON-RPC endpoint for A2A {version or '1.0 or 0.3'}."
        raise AgentFailed(ReasonCode.AGENT_BAD_REPLY, seen, fix=CHECK_THE_URL)
    best = max(offered, key=lambda it: it.version or "")
    url = values.on_own_host(own, best.url)
    # The query of the URL as it was given may be what lets us in.
    if not urlsplit(url).query:
        url = urlsplit(url)._replace(query=urlsplit(own).query).geturl()
    return Endpoint(url, best.version, best.tenant)


def _endpoints(card: JsonValue) -> Iterator[Endpoint]:
    def text(document: JsonValue, name: str) -> str:
        return "".join(answers.texts_in(document, name))

    for it in answers.found_in([card], "supportedInterfaces[protocolBinding=JSONRPC]"):
        stated = text(it, "protocolVersion")
        yield Endpoint(
            text(it, "url"), "0.3" if stated.startswith("0.") else "1.0", text(it, "tenant")
        )
    if text(card, "url") and text(card, "preferredTransport").upper() in ("", "JSONRPC"):
        yield Endpoint(text(card, "url"), "0.3")
    for it in answers.found_in([card], "additionalInterfaces[transport=JSONRPC]"):
        yield Endpoint(text(it, "url"), "0.3")
