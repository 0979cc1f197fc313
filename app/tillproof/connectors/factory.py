"""Which transport reaches an agent, and which connector speaks its protocol."""

from collections.abc import Mapping

from tillproof.agents.models import SAMPLE_SCHEME
from tillproof.agents.schemas import AgentSettings
from tillproof.connectors.connector import Connector, Transport
from tillproof.connectors.direct import DirectTransport
from tillproof.connectors.native import NativeConnector
from tillproof.connectors.redaction import Redactor
from tillproof.connectors.sample import SampleTransport


def transport_for(agent: AgentSettings, credentials: Mapping[str, str]) -> Transport:
    if agent.url.startswith(SAMPLE_SCHEME):
        name = agent.url.removeprefix(SAMPLE_SCHEME)
        return SampleTransport(name, timeout_seconds=agent.timeout_seconds)
    return DirectTransport(agent, credentials)


def connector_for(agent: AgentSettings, transport: Transport, redactor: Redactor) -> Connector:
    return NativeConnector(transport, redactor, handover_phrase=agent.handover_phrase)
