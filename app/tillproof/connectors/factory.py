"""Which transport reaches an agent, and which connector speaks its protocol."""

from collections.abc import Iterable

from tillproof.agents.models import SAMPLE_SCHEME, Protocol
from tillproof.connectors.connector import Connector
from tillproof.connectors.direct import DirectTransport
from tillproof.connectors.line import Line
from tillproof.connectors.native import NativeConnector
from tillproof.connectors.prompt import PromptConnector
from tillproof.connectors.redaction import Redactor
from tillproof.connectors.relay import RelayTransport
from tillproof.connectors.sample import SampleTransport
from tillproof.connectors.target import Target
from tillproof.connectors.transport import Transport


def line_to(target: Target, *, hiding: Iterable[str] = ()) -> Line:
    """`hiding` holds secrets, beside the target's credentials, to keep out of what is stored."""
    return Line(target, _transport(target), Redactor([*target.credentials.values(), *hiding]))


def connector_for(line: Line) -> Connector:
    if line.target.agent.protocol is Protocol.PROMPT:
        return PromptConnector(line)
    return NativeConnector(line)


def _transport(target: Target) -> Transport:
    if target.agent.url.startswith(SAMPLE_SCHEME):
        return SampleTransport(target.agent.url.removeprefix(SAMPLE_SCHEME))
    return RelayTransport(target) if target.relayed_run_id else DirectTransport()
