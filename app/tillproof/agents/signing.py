"""The secret that signs the requests to an agent and its hooks, as Standard Webhooks sets out.

It is sealed as text: the newest secret, then each earlier one as `secret@expiry`.
"""

from contextlib import suppress
from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.agents.models import Protocol
from tillproof.agents.service import get_agent
from tillproof.core.documents import Mistake
from tillproof.infra import signatures
from tillproof.infra.errors import InvalidInput, Misconfigured
from tillproof.infra.secrets import decrypt, encrypt


def make_secret(session: Session, agent_id: UUID) -> str:
    """Sign with a new secret, which is returned. One that it replaces also signs for 24 hours."""
    agent = get_agent(session, agent_id, lock=True)
    if agent.sample or agent.protocol is Protocol.PROMPT:
        raise InvalidInput(Mistake("", "This agent has no server of yours to check a signature"))
    secret, kept = signatures.new_secret(), ""
    if sealed := agent.sealed_signing_secret:
        # A new secret is the way out when the old one no longer opens.
        with suppress(Misconfigured):
            kept = decrypt(sealed, organisation_id=agent.organisation_id).decode()
    plain = rotated(kept, secret, datetime.now(UTC)).encode()
    agent.sealed_signing_secret = encrypt(plain, organisation_id=agent.organisation_id)
    audit.record(
        session,
        "agent.secret_rotated" if sealed else "agent.secret_made",
        agent.name,
        agent_id=agent.id,
    )
    return secret


def remove_secret(session: Session, agent_id: UUID) -> None:
    agent = get_agent(session, agent_id, lock=True)
    if agent.signed:
        agent.sealed_signing_secret = agent.connected_at = None
        audit.record(session, "agent.secret_removed", agent.name, agent_id=agent.id)


def rotated(kept: str, new: str, now: datetime) -> str:
    """`new`, with the secrets in `kept`, which go on signing for 24 hours at most."""
    expiry = int((now + signatures.OVERLAP).timestamp())
    old = [f"{secret}@{until or expiry}" for secret, until in _in_use(kept, now)]
    return " ".join([new, *old[: signatures.MAX_OLD_SECRETS]])


def headers(kept: str, message_id: str, body: bytes, now: datetime) -> dict[str, str]:
    return signatures.headers([secret for secret, _ in _in_use(kept, now)], message_id, body, now)


def _in_use(kept: str, now: datetime) -> list[tuple[str, str]]:
    parts = (it.partition("@") for it in kept.split())
    return [(it, until) for it, _, until in parts if not until or int(until) > now.timestamp()]
