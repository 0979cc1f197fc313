"""Keeps an organisation's plan in step with its subscription in Stripe.

Whatever prompts it, a sync fetches how things stand now. The functions that take an
organisation's id wait on Stripe, so they open their own short transactions.
"""

import logging
from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import update
from sqlalchemy.orm import Session

from tillproof.accounts import audit
from tillproof.accounts.models import Organisation
from tillproof.billing import owners, plans, stripe_gateway
from tillproof.billing.models import BillingAccount, Plan, Standing
from tillproof.billing.stripe_gateway import Subscription
from tillproof.infra.database import tenant_of, tenant_session

_ACTOR = "Stripe"
# One whose first payment is `incomplete` counts for nothing yet.
_STANDING_OF = {
    "active": Standing.PAID,
    "trialing": Standing.PAID,
    "past_due": Standing.PAST_DUE,
    "unpaid": Standing.UNPAID,
    "paused": Standing.UNPAID,
}
_KEEPS_THE_PLAN = (Standing.PAID, Standing.PAST_DUE)

log = logging.getLogger(__name__)


def account_of(session: Session) -> BillingAccount | None:
    """None for an organisation that has never been to Checkout."""
    return session.get(BillingAccount, tenant_of(session))


def is_billed(session: Session) -> bool:
    """Whether the organisation has a subscription in Stripe that has not ended."""
    account = account_of(session)
    return account is not None and account.standing is not Standing.NONE


def sync(organisation_id: UUID) -> None:
    """Fetch the organisation's subscriptions, and act on what has changed since the last time."""
    with tenant_session(organisation_id) as session:
        begun = session.execute(
            update(BillingAccount)
            .filter_by(organisation_id=organisation_id)
            .values(fetches_begun=BillingAccount.fetches_begun + 1)
            .returning(BillingAccount.customer_id, BillingAccount.fetches_begun)
        ).first()
    if begun is None:
        return
    customer_id, fetch = begun
    live = stripe_gateway.subscriptions_of(customer_id)
    duplicates = [it for it in live if it.sold_plan and _keeps_the_plan(it)][1:]
    with tenant_session(organisation_id, actor=_ACTOR) as session:
        if lock_if_not_deleted(session):
            _apply(session, [it for it in live if it not in duplicates], fetch=fetch)
    for duplicate in duplicates:
        _undo(organisation_id, duplicate)


def end_for_deletion(organisation_id: UUID) -> None:
    """See that Stripe charges the organisation no more, or raise a ServiceError."""
    with tenant_session(organisation_id) as session:
        account = account_of(session)
        if account is None or not (stripe_gateway.is_set_up() or is_billed(session)):
            return
    stripe_gateway.expire_checkouts(account.customer_id)
    if live := stripe_gateway.subscriptions_of(account.customer_id):
        for subscription in live:
            stripe_gateway.cancel(subscription.id)
        # The deletion may yet fail.
        sync(organisation_id)


def lock_if_not_deleted(session: Session) -> Organisation | None:
    """Make all that is written for one Stripe customer take turns, until the commit."""
    return session.get(Organisation, tenant_of(session), with_for_update={"key_share": True})


def _keeps_the_plan(subscription: Subscription) -> bool:
    return _STANDING_OF.get(subscription.status) in _KEEPS_THE_PLAN


def _apply(session: Session, live: Sequence[Subscription], *, fetch: int) -> None:
    account = session.get_one(BillingAccount, tenant_of(session))
    if fetch < account.fetch_applied:
        return
    was, earlier_id, paid_for = account.standing, account.subscription_id, _paid_for(account)
    ended_at = account.ends_at
    _record(account, live, plans.all_plans(session))
    account.fetch_applied = fetch
    if (account.standing, account.subscription_id, account.ends_at) != (was, earlier_id, ended_at):
        subject = account.subscription_id or earlier_id or account.customer_id
        audit.record(
            session,
            "subscription.changed",
            subject,
            standing=account.standing,
            ends=account.ends_at,
        )
    # Only a change moves the plan, and an ending takes away only what was paid for. That way a
    # plan that staff have assigned survives every renewal.
    if now := _paid_for(account):
        if (now, account.subscription_id) != (paid_for, earlier_id):
            plans.assign(session, now)
    elif paid_for == plans.terms(session).plan.slug:
        plans.assign(session, plans.FREE_PLAN)
    if account.standing is not was:
        _tell_of_failed_payment(session, was=was, now=account.standing)


def _paid_for(account: BillingAccount) -> str | None:
    return account.plan_slug if account.standing in _KEEPS_THE_PLAN else None


def _record(account: BillingAccount, live: Sequence[Subscription], known: Sequence[Plan]) -> None:
    """Keep the one that counts: one that is paid up, then one for a plan, then the oldest."""
    slugs = {it.id: _plan_of(it, account, known) for it in live if it.status in _STANDING_OF}
    chosen = max(
        (it for it in live if it.id in slugs),
        key=lambda it: (_keeps_the_plan(it), slugs[it.id] is not None),
        default=None,
    )
    account.subscription_id = chosen.id if chosen else None
    account.standing = _STANDING_OF[chosen.status] if chosen else Standing.NONE
    account.plan_slug = slugs[chosen.id] if chosen else None
    account.renews_at = chosen.renews_at if chosen else None
    account.ends_at = chosen.ends_at if chosen else None


def _plan_of(
    subscription: Subscription, account: BillingAccount, known: Sequence[Plan]
) -> str | None:
    for plan in known:
        if plan.stripe_price_id in subscription.price_ids:
            return plan.slug
    # Staff may have given the plan a new price since this one was agreed.
    if subscription.id == account.subscription_id and account.plan_slug:
        return account.plan_slug
    for plan in known:
        if (
            plan.slug == subscription.sold_plan
            and subscription.sold_price_id in subscription.price_ids
        ):
            return plan.slug
    log.warning("No plan has a price of subscription %s, so it grants none", subscription.id)
    return None


def _tell_of_failed_payment(session: Session, *, was: Standing, now: Standing) -> None:
    plan = plans.terms(session).plan.name
    if now is Standing.PAST_DUE:
        owners.tell(
            session,
            subject="A payment for Tillproof failed",
            text=f"We could not take the latest payment. You keep the {plan} plan while Stripe "
            'tries again. To pay now or change your card, choose "Manage billing".',
        )
    elif now is Standing.UNPAID or (was, now) == (Standing.PAST_DUE, Standing.NONE):
        owners.tell(
            session,
            subject="Your Tillproof subscription has stopped",
            text=f"The subscription was not paid, and you are now on the {plan} plan. Nothing has "
            "been removed: your agents, suites, runs and members are all still there.",
        )


def _undo(organisation_id: UUID, duplicate: Subscription) -> None:
    """Take back the later of two Checkouts that were both paid."""
    # Refunded first: once it is cancelled, no later sync would come back to it.
    invoice_id = duplicate.latest_invoice_id
    refunded = invoice_id is not None and stripe_gateway.refund(invoice_id)
    if not stripe_gateway.cancel(duplicate.id):
        return
    if not refunded:
        log.error(
            "Cancelled the duplicate subscription %s; refund any payment by hand", duplicate.id
        )
    money = (
        "Its payment has been refunded."
        if refunded
        else "If you are charged for it, ask the operator of this service for a refund."
    )
    with tenant_session(organisation_id, actor=_ACTOR) as session:
        if lock_if_not_deleted(session):
            audit.record(
                session, "subscription.duplicate_cancelled", duplicate.id, refunded=refunded
            )
            owners.tell(
                session,
                subject="We cancelled a second Tillproof subscription",
                text="Two subscriptions were bought, and an organisation needs only one. We kept "
                f"the first and cancelled the second. {money}",
            )
