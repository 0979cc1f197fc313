"""An agent as one attempt reaches it."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self
from uuid import UUID

from tillproof.agents.schemas import AgentSettings
from tillproof.agents.service import open_headers
from tillproof.connectors.halting import Halt
from tillproof.infra.secrets import decrypt

_WITHHELD = (
    "A relay is not given the agent's stored headers or signature. Pass the headers with "
    "`--relay-header`, or make the agent `relay_only`."
)


@dataclass(frozen=True, kw_only=True)
class Target:
    organisation_id: UUID
    agent: AgentSettings
    credentials: Mapping[str, str]
    """Headers for the agent's own host, and no other."""
    signing_secret: str | None
    relayed_run_id: UUID | None = None
    """The run whose relay carries the calls, if they do not go directly."""
    secrets_withheld: bool = False
    """Whether the agent has headers or a signature that this relay is not given."""
    deadline: float = math.inf
    """On the monotonic clock. No call may go on past it."""
    halt: Halt = field(default_factory=Halt)
    """Once it is called, no call begins and those under way are broken off."""

    @classmethod
    def unsealed(
        cls,
        organisation_id: UUID,
        agent: AgentSettings,
        *,
        headers: bytes | None,
        signing_secret: bytes | None,
        relayed_run_id: UUID | None = None,
    ) -> Self:
        """Raises Misconfigured if the encryption key has changed."""
        withheld = bool(relayed_run_id and not agent.relay_only and (headers or signing_secret))
        if withheld:
            # Whoever runs a relay reads its calls. These are the secrets of a server elsewhere.
            headers = signing_secret = None
        secret = signing_secret and decrypt(signing_secret, organisation_id=organisation_id)
        return cls(
            organisation_id=organisation_id,
            agent=agent,
            credentials=open_headers(headers, organisation_id=organisation_id),
            signing_secret=secret.decode() if secret else None,
            relayed_run_id=relayed_run_id,
            secrets_withheld=withheld,
        )

    def why_shut_out(self, status: int) -> str:
        """Empty unless what we left out explains the status."""
        return _WITHHELD if self.secrets_withheld and status in (401, 403) else ""

    def turn_deadline(self) -> float:
        """When a turn that starts now must be over, with all of its requests."""
        return min(time.monotonic() + self.agent.timeout_seconds, self.deadline)
