"""Which transport reaches an agent, and which connector speaks its protocol."""

from collections.abc import Callable, Mapping

from tillproof.agents.models import SAMPLE_SCHEME, Protocol
from tillproof.connectors.a2a.connector import A2aConnector
from tillproof.connectors.chat_completions import ChatConnector
from tillproof.connectors.connector import Connector
from tillproof.connectors.direct import DirectTransport
from tillproof.connectors.json_endpoint import JsonConnector
from tillproof.connectors.line import Line
from tillproof.connectors.native import NativeConnector
from tillproof.connectors.prompt import PromptConnector
from tillproof.connectors.redaction import Redactor, tokens_in
from tillproof.connectors.relay import RelayTransport
from tillproof.connectors.sample import SampleTransport
from tillproof.connectors.target import Target
from tillproof.connectors.transport import Transport

_CONNECTORS: Mapping[Protocol, Callable[[Line], Connector]] = {
    Protocol.NATIVE: NativeConnector,
    Protocol.JSON: JsonConnector,
    Protocol.OPENAI: ChatConnector,
    Protocol.A2A: A2aConnector,
    Protocol.PROMPT: PromptConnector,
}


def line_to(target: Target) -> Line:
    urls = filter(None, [target.agent.url, *dict(target.agent.hooks).values()])
    tokens = [token for url in urls for token in tokens_in(url)]
    return Line(target, _transport(target), Redactor([*target.credentials.values(), *tokens]))


def connector_for(line: Line) -> Connector:
    return _CONNECTORS[line.target.agent.protocol](line)


def _transport(target: Target) -> Transport:
    if target.agent.url.startswith(SAMPLE_SCHEME):
        return SampleTransport(target.agent.url.removeprefix(SAMPLE_SCHEME))
    if target.relayed_run_id:
        return RelayTransport(target, target.halt)
    return DirectTransport(target.halt)
