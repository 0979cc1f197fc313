"""The options of each protocol, one module a protocol."""

from collections.abc import Mapping

from pydantic import JsonValue

from tillproof.agents.models import Protocol


def sends_request_id(protocol: Protocol, options: Mapping[str, JsonValue]) -> bool:
    """Whether the agent can tell a turn that is delivered again from a new one."""
    return protocol is Protocol.NATIVE
