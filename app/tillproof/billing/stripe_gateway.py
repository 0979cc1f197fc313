"""The operator's own Stripe account. Call it with no transaction open.

The SDK is imported on first use: it is slow to load, and only a web process ever needs it.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING

from tillproof.core.periods import moment_of
from tillproof.infra.errors import ServiceError
from tillproof.infra.settings import settings

if TYPE_CHECKING:
    import stripe

_TIMEOUT_SECONDS = 10
_SIGNATURE_LIFE_SECONDS = 300
_PAGE_ORIGINS = ("https://checkout.stripe.com", "https://billing.stripe.com")
_PLAN, _PRICE = "tillproof_plan", "tillproof_price"

log = logging.getLogger(__name__)


class NoBilling(ServiceError):
    code, status = "billing_not_set_up", 409

    def __init__(self) -> None:
        super().__init__(
            "This service is not connected to Stripe. Ask its operator to change your plan or "
            "subscription."
        )


class StripeUnavailable(ServiceError):
    code, status = "stripe_unavailable", 502

    def __init__(self) -> None:
        super().__init__(
            "Stripe, which handles our billing, could not be reached. Try again in a few minutes."
        )


class StripeRefused(ServiceError):
    code, status = "stripe_refused", 502

    def __init__(self, stripe_code: str | None) -> None:
        super().__init__(
            "Stripe, which handles our billing, refused the request. Tell the operator of this "
            "service, whose log has the reason."
        )
        self.stripe_code = stripe_code


class UnknownCustomer(StripeRefused):
    """The operator has deleted the customer, or has moved from test keys to live ones."""


class BadSignature(ServiceError):
    code, status = "bad_signature", 400


@dataclass(frozen=True, kw_only=True)
class Subscription:
    id: str
    status: str
    created: int
    price_ids: tuple[str, ...]
    renews_at: datetime | None
    ends_at: datetime | None
    latest_invoice_id: str | None
    sold_plan: str | None
    """The plan and price that our Checkout sold it for. None if it was made elsewhere."""
    sold_price_id: str | None


def is_set_up() -> bool:
    return settings().stripe_secret_key is not None


def page_origins() -> tuple[str, ...]:
    """Where Checkout and the portal are served."""
    stand_in = settings().stripe_api_base
    return (stand_in,) if stand_in else _PAGE_ORIGINS


def verify(payload: bytes, signature: str | None) -> None:
    """Raise unless Stripe has signed this very payload in the last five minutes."""
    import stripe

    secret = settings().stripe_webhook_secret
    try:
        stripe.WebhookSignature.verify_header(
            payload,
            signature,
            secret.get_secret_value() if secret else None,
            _SIGNATURE_LIFE_SECONDS,
        )
    # The last two are for a body that is not UTF-8, and a header that is not ASCII.
    except (stripe.SignatureVerificationError, UnicodeError, TypeError):
        # The SDK's own message may quote a part of the secret.
        raise BadSignature(
            "The Stripe-Signature header is missing, too old, or not for this body and secret."
        ) from None


def create_customer(*, organisation_id: str, name: str, email: str) -> str:
    with _calling() as api:
        metadata = {"tillproof_organisation": organisation_id}
        return api.customers.create({"name": name, "email": email, "metadata": metadata}).id


def open_checkout(
    customer_id: str, *, plan: str, price_id: str, paid_url: str, back_url: str
) -> str:
    with _calling() as api:
        checkout = api.checkout.sessions.create(
            {
                "mode": "subscription",
                "customer": customer_id,
                "line_items": [{"price": price_id, "quantity": 1}],
                "subscription_data": {"metadata": {_PLAN: plan, _PRICE: price_id}},
                "success_url": paid_url,
                "cancel_url": back_url,
            }
        )
        return checkout.url or back_url


def expire_checkouts(customer_id: str) -> None:
    """Leave the customer no Checkout page on which they could still pay."""
    with suppress(UnknownCustomer), _calling() as api:
        still_open = api.checkout.sessions.list({"customer": customer_id, "status": "open"})
        for checkout in list(still_open.auto_paging_iter()):
            # Refused if it has been paid or has expired since it was listed.
            with suppress(StripeRefused), _calling():
                api.checkout.sessions.expire(checkout.id)


def open_portal(customer_id: str, *, back_url: str) -> str:
    with _calling() as api:
        portals = api.billing_portal.sessions
        return portals.create({"customer": customer_id, "return_url": back_url}).url


def subscriptions_of(customer_id: str) -> list[Subscription]:
    """Those that have not ended, oldest first."""
    found = []
    with suppress(UnknownCustomer), _calling() as api:
        listed = api.subscriptions.list({"customer": customer_id, "limit": 100})
        found = [_read(it) for it in listed.auto_paging_iter()]
    live = (it for it in found if it.status not in ("canceled", "incomplete_expired"))
    return sorted(live, key=lambda it: (it.created, it.id))


def cancel(subscription_id: str) -> bool:
    """End it now. False if it had ended already."""
    try:
        with _calling() as api:
            api.subscriptions.cancel(subscription_id)
    except StripeRefused as error:
        if error.stripe_code == "resource_missing":
            return False
        raise
    return True


def refund(invoice_id: str) -> bool:
    """Refund all that has been paid on an invoice, once. False if there is nothing that we can."""
    try:
        with _calling() as api:
            payments = api.invoice_payments.list({"invoice": invoice_id, "status": "paid"})
            intents = [_id_of(getattr(it.payment, "payment_intent", None)) for it in payments.data]
            for intent in filter(None, intents):
                # With no amount it takes what is left, so a repeat cannot pay out again.
                api.refunds.create({"payment_intent": intent, "reason": "duplicate"})
    except StripeRefused as error:
        return error.stripe_code == "charge_already_refunded"
    return any(intents)


def _read(subscription: "stripe.Subscription") -> Subscription:
    items, metadata = subscription["items"].data, subscription.metadata.to_dict()
    period_end = min((item.current_period_end for item in items), default=None)
    # The portal sets only the date, and older billing modes only the flag.
    end = subscription.cancel_at or (period_end if subscription.cancel_at_period_end else None)
    return Subscription(
        id=subscription.id,
        status=subscription.status,
        created=subscription.created,
        price_ids=tuple(item.price.id for item in items),
        renews_at=None if end else moment_of(period_end),
        ends_at=moment_of(end),
        latest_invoice_id=_id_of(subscription.latest_invoice),
        sold_plan=metadata.get(_PLAN),
        sold_price_id=metadata.get(_PRICE),
    )


def _id_of(unexpanded: object) -> str | None:
    return unexpanded if isinstance(unexpanded, str) else None


@contextmanager
def _calling() -> Iterator["stripe.V1Services"]:
    import stripe

    try:
        yield _client().v1
    except (stripe.APIConnectionError, stripe.APIError, stripe.RateLimitError) as error:
        log.warning("Stripe is not available: %s", error)
        raise StripeUnavailable from error
    except stripe.StripeError as error:
        log.warning("Stripe refused a request: %s", error)
        param = getattr(error, "param", None)
        gone = (error.code, param) == ("resource_missing", "customer")
        raise (UnknownCustomer if gone else StripeRefused)(error.code) from error


@cache
def _client() -> "stripe.StripeClient":
    import stripe

    key, base = settings().stripe_secret_key, settings().stripe_api_base
    if key is None:
        raise NoBilling
    return stripe.StripeClient(
        key.get_secret_value(),
        base_addresses={"api": base} if base else None,
        max_network_retries=1,
        http_client=stripe.RequestsClient(timeout=_TIMEOUT_SECONDS),
    )
