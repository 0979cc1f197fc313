"""The meters for models: the Architect's drafts, and tokens."""

from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from tillproof.accounts import organisations
from tillproof.billing import plans
from tillproof.billing.models import CountedDraft, Limit, ModelCall
from tillproof.billing.schemas import Allowance, ModelUsage
from tillproof.core.periods import add_months
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import ServiceError
from tillproof.infra.settings import settings

# The count is the model server's word, and must fit its column.
_MOST_TOKENS_A_CALL = 10_000_000


class DraftLimitReached(ServiceError):
    code, status = "draft_limit_reached", 402


class TokenLimitReached(ServiceError):
    code, status = "token_limit_reached", 402


def usage(session: Session) -> ModelUsage:
    return ModelUsage(
        drafts=_drafts(session),
        gateway_tokens=_gateway_tokens(session) if settings().gateway_url else None,
        own_key_tokens=_tokens(session, through_gateway=False),
    )


def count_draft(session: Session, draft_id: UUID) -> None:
    """Put a draft on the meter, or raise if the plan has no room for it."""
    organisations.require_active(plans.lock_limits(session))
    drafts = _drafts(session)
    if drafts.used >= drafts.limit:
        raise DraftLimitReached(
            f"All {drafts.limit:,} Architect drafts of this month are used. {_reset(drafts)}"
        )
    session.add(CountedDraft(organisation_id=tenant_of(session), draft_id=draft_id))


def give_back_draft(session: Session, draft_id: UUID) -> None:
    counted = update(CountedDraft).filter_by(organisation_id=tenant_of(session), draft_id=draft_id)
    session.execute(counted.values(given_back=True))


def reserve(session: Session, tokens: int, *, purpose: str, through_gateway: bool) -> UUID:
    """Set aside the most that a call can cost. Commit before making it, and then `settle`."""
    if through_gateway:
        plans.lock_limits(session)
        budget = _gateway_tokens(session)
        if tokens > (left := max(0, budget.limit - budget.used)):
            raise TokenLimitReached(
                f"This needs up to {tokens:,} gateway tokens, and {left:,} of this month's "
                f"{budget.limit:,} are left. {_reset(budget)} "
                "Your own key, under Settings, Models, has no such limit."
            )
    call = ModelCall(
        organisation_id=tenant_of(session),
        purpose=purpose,
        through_gateway=through_gateway,
        reserved=tokens,
    )
    session.add(call)
    session.flush()
    return call.id


def settle(session: Session, call_id: UUID, tokens: int) -> None:
    call = update(ModelCall).filter_by(organisation_id=tenant_of(session), id=call_id, spent=None)
    session.execute(call.values(spent=min(tokens, _MOST_TOKENS_A_CALL)))


def _drafts(session: Session) -> Allowance:
    used = select(func.count()).where(
        CountedDraft.organisation_id == tenant_of(session),
        CountedDraft.created_at >= _month(),
        ~CountedDraft.given_back,
    )
    return _allowance(session.scalars(used).one(), _drafts_allowed(session))


def _gateway_tokens(session: Session) -> Allowance:
    limit = _drafts_allowed(session) * settings().gateway_tokens_per_draft
    return _allowance(_tokens(session, through_gateway=True), limit)


def _drafts_allowed(session: Session) -> int:
    return plans.terms(session).limits[Limit.DRAFTS_PER_MONTH]


def _tokens(session: Session, *, through_gateway: bool) -> int:
    used = select(func.sum(func.coalesce(ModelCall.spent, ModelCall.reserved))).where(
        ModelCall.organisation_id == tenant_of(session),
        ModelCall.created_at >= _month(),
        ModelCall.through_gateway == through_gateway,
    )
    return session.scalar(used) or 0


def _allowance(used: int, limit: int) -> Allowance:
    return Allowance(used=used, limit=limit, resets_at=add_months(_month(), 1))


def _month() -> datetime:
    return datetime.now(UTC).replace(day=1, hour=0, minute=0, second=0, microsecond=0)


def _reset(allowance: Allowance) -> str:
    return f"The count resets on {allowance.resets_at:%Y-%m-%d} at 00:00 UTC."
