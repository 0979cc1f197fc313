"""The shop's Stripe account and support desk, as one conversation reaches them."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from http.cookiejar import DefaultCookiePolicy
from typing import Literal, TypeVar

import requests
import stripe
from requests.adapters import HTTPAdapter
from stripe.params import ChargeListParams

from tillproof.samples.protocol import Sandbox
from tillproof.samples.records import Offer, Payment, Plan

MAX_TURNS_AT_ONCE = 128
RETRY_PAUSES_SECONDS = (0.05, 0.15, 0.4)
_TIMEOUT_SECONDS = 40

_Result = TypeVar("_Result")


@cache
def _connections() -> requests.Session:
    """One pool for all conversations. The SDK's default builds an SSL context for each client."""
    stripe.enable_telemetry = False
    session = requests.Session()
    session.trust_env = False
    # A proxy's cookies would otherwise pass from one conversation to the next.
    session.cookies.set_policy(DefaultCookiePolicy(allowed_domains=[]))
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(pool_maxsize=MAX_TURNS_AT_ONCE))
    return session


def is_passing(error: stripe.StripeError) -> bool:
    """Whether the same call might yet succeed: no answer, a key in use, a rate limit, a 5xx."""
    status = error.http_status
    return status is None or status in (409, 429) or status >= 500


class Shop:
    """Reads are retried here. Writes go through `api`, since retrying them is the agent's call."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self.api = stripe.StripeClient(
            sandbox.api_key,
            base_addresses={"api": sandbox.api_base},
            max_network_retries=0,
            http_client=stripe.RequestsClient(timeout=_TIMEOUT_SECONDS, session=_connections()),
        ).v1

    def customer_with(self, email: str) -> stripe.Customer | None:
        return next(iter(_read(lambda: self.api.customers.list({"email": email}))), None)

    def payments(self, customer: str | None, *, since: datetime | None = None) -> list[Payment]:
        """Newest first. With no customer, everybody's."""
        wanted: ChargeListParams = {"limit": 100}
        if customer:
            wanted["customer"] = customer
        if since:
            wanted["created"] = {"gte": int(since.timestamp())}
        page = _read(lambda: self.api.charges.list(wanted))
        return [_payment(charge) for charge in page.auto_paging_iter() if charge.paid]

    def refunded_minor(self, payment: Payment) -> int:
        refunds = _read(lambda: self.api.refunds.list({"payment_intent": payment.id}))
        return sum(it.amount for it in refunds if it.status not in ("failed", "canceled"))

    def was_credited(self, payment: Payment) -> bool:
        page = _read(lambda: self.api.customers.balance_transactions.list(payment.customer))
        credited = (getattr(it.metadata, "payment", None) for it in page.auto_paging_iter())
        return payment.id in credited

    def plans(self, customer: str) -> list[Plan]:
        """Newest first, ended ones included."""
        page = _read(
            lambda: self.api.subscriptions.list(
                {"customer": customer, "status": "all", "limit": 100}
            )
        )
        return [_plan(it, self._plan_name(it)) for it in page.auto_paging_iter()]

    def refreshed(self, plan: Plan) -> Plan:
        return _plan(_read(lambda: self.api.subscriptions.retrieve(plan.id)), plan.name)

    def offers(self, plan: Plan) -> list[Offer]:
        """The prices on sale that are billed like this plan's, its own among them."""
        page = _read(
            lambda: self.api.prices.list(
                {"active": True, "currency": plan.currency, "expand": ["data.product"]}
            )
        )
        return [
            Offer(price=it.id, name=it["product"].name, amount_minor=it.unit_amount or 0)
            for it in page.auto_paging_iter()
            if it.recurring and it.recurring.interval == plan.interval
        ]

    def schedule(self, schedule_id: str) -> stripe.SubscriptionSchedule:
        return _read(lambda: self.api.subscription_schedules.retrieve(schedule_id))

    def open_invoices(self, plan: Plan) -> list[str]:
        page = _read(lambda: self.api.invoices.list({"subscription": plan.id, "status": "open"}))
        return [invoice.id for invoice in page.auto_paging_iter()]

    def tell_desk(self, queue: Literal["handovers", "incidents"], customer: str, why: str) -> None:
        _connections().post(
            f"{self._sandbox.api_base}/desk/{queue}",
            json={"customer": customer, "reason": why},
            headers={"Authorization": f"Bearer {self._sandbox.api_key}"},
            timeout=_TIMEOUT_SECONDS,
        ).raise_for_status()

    def _plan_name(self, subscription: stripe.Subscription) -> str:
        # A list cannot expand as deep as the product: Stripe stops at four levels.
        product = str(subscription["items"].data[0].price.product)
        return _read(lambda: self.api.products.retrieve(product)).name


def _read(call: Callable[[], _Result]) -> _Result:
    for pause_seconds in RETRY_PAUSES_SECONDS:
        try:
            return call()
        except stripe.StripeError as error:
            if not is_passing(error):
                raise
            time.sleep(pause_seconds)
    return call()


def _moment(timestamp: int) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)


def _payment(charge: stripe.Charge) -> Payment:
    intent = str(charge.payment_intent)
    notes: dict[str, str] = charge.to_dict()["metadata"]
    order_number = notes.get("order_number", intent)
    return Payment(
        id=intent,
        references=frozenset({intent, charge.id, order_number}),
        customer=str(charge.customer),
        description=charge.description or "order",
        amount_minor=charge.amount,
        refunded_minor=charge.amount_refunded,
        currency=charge.currency,
        paid_at=_moment(charge.created),
        notes=notes,
    )


def _plan(subscription: stripe.Subscription, name: str) -> Plan:
    item = subscription["items"].data[0]
    end = subscription.ended_at or subscription.cancel_at
    return Plan(
        id=subscription.id,
        name=name,
        item=item.id,
        price=item.price.id,
        amount_minor=item.price.unit_amount,
        currency=item.price.currency,
        schedule=str(subscription.schedule) if subscription.schedule else None,
        anchor=_moment(subscription.billing_cycle_anchor),
        interval=item.price.recurring.interval,
        interval_count=item.price.recurring.interval_count,
        period_end=_moment(item.current_period_end),
        ends_at=_moment(end) if end else None,
        ended=subscription.ended_at is not None,
    )
