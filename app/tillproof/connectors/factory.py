"""Which transport reaches an agent, and which connector speaks its protocol."""

import math
from collections.abc import Mapping

from tillproof.agents.models import SAMPLE_SCHEME
from tillproof.agents.schemas import AgentSettings
from tillproof.connectors.connector import Connector, TimeLimit, Transport
from tillproof.connectors.direct import DirectTransport
from tillproof.connectors.native import NativeConnector
from tillproof.connectors.redaction import Redactor
from tillproof.connectors.sample import SampleTransport


def transport_for(
    agent: AgentSettings, credentials: Mapping[str, str], *, deadline: float = math.inf
) -> Transport:
    limit = TimeLimit(agent.timeout_seconds, deadline)
    if agent.url.startswith(SAMPLE_SCHEME):
        return SampleTransport(agent.url.removeprefix(SAMPLE_SCHEME), limit)
    return DirectTransport(agent.url, credentials, limit)


def connector_for(agent: AgentSettings, transport: Transport, redactor: Redactor) -> Connector:
    return NativeConnector(transport, redactor, handover_phrase=agent.handover_phrase)
