"""An agent as one attempt reaches it."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self
from uuid import UUID

from tillproof.agents.schemas import AgentSettings
from tillproof.agents.service import open_headers
from tillproof.infra.secrets import decrypt


@dataclass(frozen=True, kw_only=True)
class Target:
    organisation_id: UUID
    agent: AgentSettings
    credentials: Mapping[str, str]
    """Headers for the agent's own host, and no other."""
    signing_secret: str | None
    relayed_run_id: UUID | None = None
    """The run whose relay carries the calls, if they do not go directly."""
    deadline: float = math.inf
    """On the monotonic clock. No call may go on past it."""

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
        if relayed_run_id and not agent.relay_only:
            # Whoever runs a relay reads its calls. These are the secrets of a server elsewhere.
            headers = signing_secret = None
        secret = signing_secret and decrypt(signing_secret, organisation_id=organisation_id)
        return cls(
            organisation_id=organisation_id,
            agent=agent,
            credentials=open_headers(headers, organisation_id=organisation_id),
            signing_secret=secret.decode() if secret else None,
            relayed_run_id=relayed_run_id,
        )

    def turn_deadline(self) -> float:
        """When a turn that starts now must be over, with all of its requests."""
        return min(time.monotonic() + self.agent.timeout_seconds, self.deadline)
