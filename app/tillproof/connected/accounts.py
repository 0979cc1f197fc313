"""Reaching an organisation's connected account, and taking turns in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from uuid import UUID

from sqlalchemy import func, text, update
from sqlalchemy.orm import Session

from tillproof.billing import plans
from tillproof.connected.gateway import Stripe, StripeFailed
from tillproof.connected.models import ConnectedAccount
from tillproof.infra.database import tenant_of, tenant_session
from tillproof.infra.errors import Misconfigured, ServiceError
from tillproof.infra.secrets import decrypt

# Longer than any connection test, so that only the death of its process lets this run out.
_TEST_HOLDS_FOR = timedelta(minutes=5)
_IN_USE = text("""
    SELECT EXISTS (SELECT FROM runs WHERE key_ring_id = :ring AND finished_at IS NULL)
        OR EXISTS (SELECT FROM connected_accounts WHERE tested_until > now())
""")


class NotConnected(ServiceError):
    code, status = "no_connected_sandbox", 409

    def __init__(self) -> None:
        super().__init__(
            "This agent is set to use a connected Stripe sandbox, and the organisation has none. "
            "Connect one under Settings, Stripe sandbox, or change the agent's settings."
        )


class AccountBusy(ServiceError):
    code, status = "connected_sandbox_busy", 409

    def __init__(self) -> None:
        super().__init__(
            "A run or a connection test is using the connected Stripe sandbox. Stop it, or try "
            "again when it has finished."
        )


def ring_of(organisation_id: UUID) -> UUID:
    """Attempts take turns in the account as they do on a fixed key, under this ring's id."""
    return organisation_id


def find(session: Session) -> ConnectedAccount | None:
    return session.get(ConnectedAccount, tenant_of(session))


def require(session: Session) -> ConnectedAccount:
    if (account := find(session)) is None:
        raise NotConnected
    return account


def require_idle(session: Session) -> None:
    """Nothing can begin to use the account until this transaction ends."""
    plans.lock_limits(session)
    if session.scalar(_IN_USE, {"ring": ring_of(tenant_of(session))}):
        raise AccountBusy


def open_stripe(organisation_id: UUID) -> Stripe:
    """Raises SandboxFailed if there is no key to be had."""
    try:
        with tenant_session(organisation_id) as session:
            account = require(session)
        key = decrypt(account.sealed_key, organisation_id=organisation_id)
    except (NotConnected, Misconfigured) as error:
        raise StripeFailed(str(error)) from None
    return Stripe(key.decode(), account_id=account.account_id)


@contextmanager
def held(organisation_id: UUID) -> Iterator[None]:
    """Keep runs out of the account. Raises if one is using it."""
    with tenant_session(organisation_id) as session:
        require_idle(session)
        require(session).tested_until = func.now() + _TEST_HOLDS_FOR
    try:
        yield
    finally:
        with tenant_session(organisation_id) as session:
            session.execute(update(ConnectedAccount).values(tested_until=None))
