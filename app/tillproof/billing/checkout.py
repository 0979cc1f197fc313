"""Sending an owner to Stripe, to buy a plan or to manage the one that they have."""

from dataclasses import dataclass

from sqlalchemy.dialects.postgresql import insert

from tillproof.accounts import audit, organisations
from tillproof.accounts.access import Caller
from tillproof.billing import owners, plans, stripe_gateway, subscriptions
from tillproof.billing.models import BillingAccount
from tillproof.infra import rate_limits
from tillproof.infra.errors import ServiceError

_RATE = "20/minute"


class NotForSale(ServiceError):
    code, status = "plan_not_for_sale", 409


class AlreadySubscribed(ServiceError):
    code, status = "already_subscribed", 409


class NeverBilled(ServiceError):
    code, status = "never_billed", 409


@dataclass(frozen=True)
class _Offer:
    name: str
    price_id: str


def start(caller: Caller, slug: str) -> str:
    """The address of a Checkout page for the plan. Any earlier one can no longer be paid."""
    _admit(caller)
    offer = _offer(caller, slug)
    customer_id = _customer_of(caller) or _new_customer(caller)
    # In this order, a Checkout that is being paid just now is either stopped or seen.
    stripe_gateway.expire_checkouts(customer_id)
    subscriptions.sync(caller.organisation_id)
    with caller.session() as session:
        if subscriptions.is_billed(session):
            raise AlreadySubscribed(
                "This organisation already has a subscription, so no second one was started. "
                'Choose "Manage billing" to pay, change or cancel it.'
            )
    try:
        url = _open(customer_id, slug, offer)
    except stripe_gateway.UnknownCustomer:
        url = _open(_new_customer(caller, in_place_of=customer_id), slug, offer)
    with caller.session() as session:
        audit.record(session, "checkout.started", offer.name)
    return url


def open_portal(caller: Caller) -> str:
    """The address of Stripe's page for cards, invoices, changing plan and cancelling."""
    _admit(caller)
    if (customer_id := _customer_of(caller)) is None:
        raise NeverBilled("This organisation has never been billed. Choose a plan first.")
    url = stripe_gateway.open_portal(customer_id, back_url=_return_url())
    with caller.session() as session:
        audit.record(session, "billing_portal.opened", customer_id)
    return url


def come_back(caller: Caller) -> None:
    """Catch up with what was done at Stripe, whose event may be some time yet."""
    _admit(caller)
    subscriptions.sync(caller.organisation_id)


def _admit(caller: Caller) -> None:
    if not stripe_gateway.is_set_up():
        raise stripe_gateway.NoBilling
    # All organisations share the operator's rate limit at Stripe.
    rate_limits.spend("billing requests", str(caller.organisation_id), _RATE)


def _offer(caller: Caller, slug: str) -> _Offer:
    with caller.session() as session:
        for plan in plans.public_plans(session):
            if plan.slug == slug and plan.stripe_price_id:
                return _Offer(plan.name, plan.stripe_price_id)
    raise NotForSale("That plan cannot be bought here. Ask the operator of this service about it.")


def _customer_of(caller: Caller) -> str | None:
    with caller.session() as session:
        account = subscriptions.account_of(session)
        return account.customer_id if account else None


def _new_customer(caller: Caller, *, in_place_of: str | None = None) -> str:
    """Of two that are made at once, both callers get the first. The other is never used."""
    organisation_id = caller.organisation_id
    with caller.session() as session:
        name = organisations.current(session).name
    made = stripe_gateway.create_customer(
        organisation_id=str(organisation_id), name=name, email=caller.name
    )
    with caller.session() as session:
        session.execute(
            insert(BillingAccount)
            .values(organisation_id=organisation_id, customer_id=made)
            .on_conflict_do_update(
                index_elements=[BillingAccount.organisation_id],
                set_={"customer_id": made},
                where=BillingAccount.customer_id == in_place_of,
            )
        )
        return session.get_one(BillingAccount, organisation_id).customer_id


def _open(customer_id: str, slug: str, offer: _Offer) -> str:
    return stripe_gateway.open_checkout(
        customer_id,
        plan=slug,
        price_id=offer.price_id,
        paid_url=f"{_return_url()}?paid=true",
        back_url=owners.plan_url(),
    )


def _return_url() -> str:
    return f"{owners.plan_url()}/return"
