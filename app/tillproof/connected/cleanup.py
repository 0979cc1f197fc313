"""After an attempt: archiving its plans, looking for late writes, and deleting what we made."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from uuid import UUID

from sqlalchemy import delete, func, select, text, update

from tillproof.connected import accounts
from tillproof.connected.books import TAG, Made, read_books, referring
from tillproof.connected.gateway import Stripe
from tillproof.connected.models import Reading, Staging
from tillproof.connected.pinning import pinned
from tillproof.connected.replay import action_of, replay
from tillproof.connected.unpriced import unpriced
from tillproof.connected.writes import Feed, Write
from tillproof.core.evidence.actions import Action
from tillproof.core.evidence.effects import Effect, EffectKind
from tillproof.infra import logs
from tillproof.infra.database import shared_session, tenant_session
from tillproof.sandboxes import service as sandboxes
from tillproof.sandboxes.sandbox import SandboxFailed

WATCHED_FOR = timedelta(seconds=60)
"""An attempt's customers are kept this long. A write to a deleted one would leave no trace."""
_RETRY_AFTER = timedelta(minutes=5)
_GIVEN_UP_AFTER = timedelta(days=7)
_CLOCKS_DIFFER_BY = timedelta(minutes=5)
_DUE = text("SELECT * FROM cross_tenant.stagings_due()")

log = logging.getLogger(__name__)


def release(organisation_id: UUID, stripe: Stripe | None, staging_id: UUID | None = None) -> None:
    """End that attempt's turn, or that of any which was left open. Stripe may fail unheard."""
    open_ones = update(Staging).where(Staging.released_at.is_(None))
    ending = open_ones.filter_by(id=staging_id) if staging_id else open_ones
    with tenant_session(organisation_id) as session:
        ending = ending.values(released_at=func.now(), due_at=func.now() + WATCHED_FOR)
        released = session.scalars(ending.returning(Staging)).all()
    if stripe is None:
        return
    for staging in released:
        # Or the next attempt's agent would find two of each plan. The sweep tries again.
        with suppress(SandboxFailed):
            _take_off_sale(stripe, _made(stripe, staging))


def sweep() -> None:
    """Clean up whatever is due, one attempt of each organisation at a time."""
    while True:
        with shared_session() as session:
            due = session.execute(_DUE).all()
        if not due:
            return
        for organisation_id, staging_id in due:
            if staging := _claim(organisation_id, staging_id):
                with logs.about(organisation_id=organisation_id):
                    _finish(staging)


def finish_all(organisation_id: UUID) -> int:
    """Clean up now, because the key is about to go. Returns how many attempts' objects remain."""
    with tenant_session(organisation_id) as session:
        waiting = session.scalars(select(Staging).order_by(Staging.created_at)).all()
    for number, staging in enumerate(waiting):
        if not _finish(staging):
            return len(waiting) - number
    return 0


def _claim(organisation_id: UUID, staging_id: UUID) -> Staging | None:
    due = update(Staging).where(Staging.id == staging_id, Staging.due_at <= func.now())
    claim = due.values(
        due_at=func.now() + _RETRY_AFTER, released_at=func.coalesce(Staging.released_at, func.now())
    )
    with tenant_session(organisation_id) as session:
        return session.scalar(claim.returning(Staging))


def _finish(staging: Staging) -> bool:
    try:
        stripe = accounts.open_stripe(staging.organisation_id)
        _note_late_writes(stripe, staging)
        _delete(stripe, _made(stripe, staging))
    except Exception as failure:
        # Not even an answer that we cannot read may hold up other organisations, or a deletion.
        if isinstance(failure, SandboxFailed):
            log.warning("Could not clean up after sandbox %s: %s", staging.id, failure)
        else:
            log.exception("Could not clean up after sandbox %s", staging.id)
        if datetime.now(UTC) - staging.created_at < _GIVEN_UP_AFTER:
            return False
    with tenant_session(staging.organisation_id) as session:
        session.execute(delete(Staging).filter_by(id=staging.id))
    return True


def _note_late_writes(stripe: Stripe, staging: Staging) -> None:
    if not (staging.made and staging.last):
        return
    late = list(_late_writes(stripe, staging, staging.made, staging.last))
    with tenant_session(staging.organisation_id) as session:
        # Once only, since a later try would find the clean-up's own deletions.
        unread = update(Staging).where(Staging.id == staging.id, Staging.last.is_not(None))
        if session.scalar(unread.values(last=None).returning(Staging.id)):
            for action in late:
                sandboxes.record_late(session, staging.id, action)


def _late_writes(stripe: Stripe, staging: Staging, made: Made, last: Reading) -> Iterator[Action]:
    feed = Feed(stripe, made, last.marker, read_at=last.at)
    writes = [it for it in feed.read() if not it.is_harmless]
    if own := pinned(writes, last.books):
        named = (event.object for write in own for event in write.events)
        latest = referring(stripe, read_books(stripe, made, first=last.books), named)
        # Our own change to the catalogue has no event among these.
        shelf = {it: last.books.objects[it] for it in (*made.products, *made.prices)}
        latest = latest.holding(latest.objects | shelf)
        played = replay(last.books, own, latest, closed_at=datetime.now(UTC))
        yield from (action for action in played.actions if action.effects)
        for write, action in zip(own, played.actions, strict=False):
            if not action.effects and (event := unpriced(write)):
                change = Effect(kind=EffectKind.CUSTOMER_CHANGE, detail=event)
                yield action.model_copy(update={"attempted": (change,)})
    for write in _unclaimed(staging, [it for it in writes if it.vouchers and it not in own]):
        voucher = Effect(kind=EffectKind.VOUCHER, target=write.vouchers[0]["id"], detail="voucher")
        doubt = {"response": None, "attempted": (voucher,), "anonymous": True}
        yield action_of(write).model_copy(update=doubt)


def _unclaimed(staging: Staging, writes: list[Write]) -> list[Write]:
    """The vouchers that no other attempt has been shown to have made, or is about to judge."""
    if not writes:
        return []
    with tenant_session(staging.organisation_id) as session:
        others = session.execute(
            select(Staging.vouchers, Staging.released_at, Staging.created_at)
        ).all()
    claimed = {voucher for other in others for voucher in other.vouchers or ()}
    open_since = [other.created_at for other in others if not other.released_at]
    return [
        write
        for write in writes
        if claimed.isdisjoint(it["id"] for it in write.vouchers)
        and all(write.at < since for since in open_since)
    ]


def _made(stripe: Stripe, staging: Staging) -> Made:
    if staging.made:
        return staging.made
    since = int((staging.created_at - _CLOCKS_DIFFER_BY).timestamp())
    tagged = {
        kind: tuple(
            it["id"]
            for it in stripe.all(f"/v1/{kind}", created={"gte": since})
            if it["metadata"].get(TAG) == str(staging.id)
        )
        for kind in ("customers", "products", "prices")
    }
    return Made(since=since, **tagged)


def _take_off_sale(stripe: Stripe, made: Made) -> None:
    for product in made.products:
        stripe.post(f"/v1/products/{product}", active=False)
    for price in made.prices:
        stripe.post(f"/v1/prices/{price}", active=False)


def _delete(stripe: Stripe, made: Made) -> None:
    """Deleting a customer ends their subscriptions, but would leave their invoices payable."""
    for invoice in stripe.all("/v1/invoices", status="open", created={"gte": made.since}):
        if invoice["customer"] in made.customers:
            stripe.post(f"/v1/invoices/{invoice['id']}/void")
    for customer in made.customers:
        stripe.delete(f"/v1/customers/{customer}")
    # Last, since Stripe refuses it for a price that the agent has made its product's default.
    _take_off_sale(stripe, made)
