"""The options of the `a2a` protocol: Agent2Agent 1.0 and 0.3, over JSON-RPC."""

from typing import Annotated, Literal

from pydantic import JsonValue

from tillproof.agents.headers import HeaderTemplates
from tillproof.agents.protocols.paths import Path
from tillproof.agents.protocols.placeholders import OF_A_TURN
from tillproof.agents.protocols.templates import NO_CREDENTIALS, with_placeholders
from tillproof.infra.fields import Input

Version = Literal["1.0", "0.3"]
_FILLED = with_placeholders(OF_A_TURN)


class A2aOptions(Input):
    version: Version | None = None
    """Without it, the agent's card or its first answer decides."""
    delivery: Literal["whole", "stream", "poll"] = "whole"
    """A task that is still working is polled for in any case."""
    metadata: Annotated[dict[str, JsonValue], _FILLED] = {}
    """Further metadata for each message, beside `customer`, `policy` and `sandbox`."""
    headers: Annotated[HeaderTemplates, _FILLED, NO_CREDENTIALS] = {}
    """Further headers, which may hold placeholders. They are not secret."""
    handover_path: Path = "handover"
    """Where the reply's metadata, or a data part, has `true` when the agent hands over."""
    claims_path: Path = "claims"
