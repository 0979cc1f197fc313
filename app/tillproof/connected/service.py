"""Connecting an organisation's Stripe sandbox, and letting go of it."""

from datetime import UTC, datetime

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.accounts.access import Caller
from tillproof.billing import plans
from tillproof.connected import accounts, cleanup
from tillproof.connected.gateway import Json, Stripe, StripeFailed
from tillproof.connected.models import ConnectedAccount, Staging
from tillproof.connected.schemas import ConnectionOut, NewConnection, Removed
from tillproof.core.documents import Mistake
from tillproof.infra import rate_limits
from tillproof.infra.errors import InvalidInput, ServiceError
from tillproof.infra.secrets import encrypt
from tillproof.sandboxes.sandbox import SandboxFailed

_CHECKS = "20/hour"


class StripeUnavailable(ServiceError):
    code, status = "stripe_unavailable", 502


def describe(session: Session) -> ConnectionOut:
    if (account := accounts.find(session)) is None:
        return ConnectionOut(connected=False)
    return ConnectionOut(
        connected=True,
        account_id=account.account_id,
        name=account.name,
        last_four=account.last_four,
        saved_at=account.saved_at,
        awaiting_clean_up=session.scalars(select(func.count(Staging.id))).one(),
    )


def connect(caller: Caller, new: NewConnection) -> ConnectionOut:
    """Check the key at Stripe, outside any transaction. It may replace one of the same account."""
    organisation_id = caller.organisation_id
    rate_limits.spend("Stripe keys", str(organisation_id), _CHECKS)
    found = _checked(Stripe(new.key, account_id=str(organisation_id)))
    with caller.session() as session:
        plans.lock_limits(session)
        account = accounts.find(session) or ConnectedAccount(
            organisation_id=organisation_id, account_id=found["id"]
        )
        if account.account_id != found["id"]:
            message = "This key is for another Stripe account. Remove the connected one first"
            raise InvalidInput(Mistake("key", message))
        account.name = _name_of(found)
        account.sealed_key = encrypt(new.key.encode(), organisation_id=organisation_id)
        account.last_four, account.saved_at = new.key[-4:], datetime.now(UTC)
        session.add(account)
        session.flush()
        audit.record(session, "stripe_sandbox.connected", found["id"], ending=account.last_four)
        return describe(session)


def remove(caller: Caller) -> Removed:
    """Clean up what is still there, then forget the key, even if Stripe no longer takes it."""
    with caller.session() as session:
        if accounts.find(session) is None:
            return Removed(left_behind=0)
    with accounts.held(caller.organisation_id):
        left_behind = cleanup.finish_all(caller.organisation_id)
        with caller.session() as session:
            account = accounts.require(session)
            audit.record(session, "stripe_sandbox.removed", account.account_id)
            session.execute(delete(Staging))
            session.delete(account)
    return Removed(left_behind=left_behind)


def _checked(stripe: Stripe) -> Json:
    """The key's account. Only reads are sent, the second for its `livemode` and its permission."""
    try:
        account = stripe.get("/v1/account")
        stripe.get("/v1/events", limit=1)
    except StripeFailed as failure:
        if failure.status not in (401, 403):
            raise StripeUnavailable(f"{failure.problem} The key was not saved.") from None
        problem = failure.problem.replace("connected sandbox's ", "").removesuffix(".")
        raise InvalidInput(Mistake("key", problem)) from None
    except SandboxFailed:
        message = "Stripe answered this key in live mode, so it was not saved"
        raise InvalidInput(Mistake("key", message)) from None
    return account


def _name_of(account: Json) -> str | None:
    dashboard = (account.get("settings") or {}).get("dashboard") or {}
    name = dashboard.get("display_name") or (account.get("business_profile") or {}).get("name")
    return str(name) if name else None
