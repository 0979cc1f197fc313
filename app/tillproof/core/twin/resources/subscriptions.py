"""Subscriptions: cancelling now or later, taking that back, and the prorations that follow."""

from tillproof.core.evidence.ledger import InvoiceStatus
from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.account import Account
from tillproof.core.twin.errors import Refusal, only_one_of
from tillproof.core.twin.forms import Raw
from tillproof.core.twin.listing import CREATED, Filter, belonging_to, during, equal, listing
from tillproof.core.twin.records import InvoiceItem, Subscription
from tillproof.core.twin.resources.customers import OF_CUSTOMER
from tillproof.core.twin.resources.invoices import COLLECTION_METHOD, invoice_now
from tillproof.core.twin.resources.vouchers import DISCOUNTS, replace_discounts
from tillproof.core.twin.routes import Call, Deleted, Route, annotate, annotation, retrieval
from tillproof.core.twin.search import SEARCH_CREATED, Field, Match, searching

PERIOD_END_WORDS = ("min_period_end", "max_period_end", "max_billed_until")


def proration_minor(account: Account, subscription: Subscription, end: int) -> int:
    """What must still be prorated if the period's service stops at `end`. Negative is a credit."""
    length = max(1, subscription.billed_until - subscription.period_start)
    unused = min(length, max(0, subscription.billed_until - end))
    worth = account.price_of(subscription).amount_minor * unused
    # Ending on the period's last second must not be rounded into a credit that fails the agent.
    owed = -worth // length if worth >= length else 0
    return owed - subscription.prorated_minor


def _prorate(call: Call, subscription: Subscription, end: int) -> None:
    account = call.account
    if not (amount_minor := proration_minor(account, subscription, end)):
        return
    subscription.prorated_minor += amount_minor
    price = account.price_of(subscription)
    time = "Unused" if amount_minor < 0 else "Remaining"
    account.invoice_items.append(
        InvoiceItem(
            id=account.new_id("ii"),
            created=call.now,
            description=f"{time} time on {account.name_of(price)}",
            customer=subscription.customer,
            amount_minor=amount_minor,
            currency=price.currency,
            subscription=subscription.id,
            proration=True,
        )
    )


def _update(call: Call) -> Subscription:
    subscription, params = call.target(kinds.SUBSCRIPTION), call.params
    if subscription.ended_at and params.keys() - {"cancellation_details", "metadata"}:
        raise Refusal(
            "A canceled subscription can only update its cancellation_details and metadata.",
            code="invalid_canceled_subscription_fields",
        )
    if "cancel_at" in params or "cancel_at_period_end" in params:
        _schedule_end(call, subscription)
    if "discounts" in params:
        replace_discounts(call, subscription, params["discounts"] or [])
    _explain(subscription, params)
    annotate(subscription, params)
    return subscription


def _requested_end(call: Call, subscription: Subscription) -> int | None:
    if "cancel_at" not in call.params:
        return subscription.period_end if call.params["cancel_at_period_end"] else None
    if "cancel_at_period_end" in call.params:
        raise only_one_of("cancel_at", "cancel_at_period_end")
    if call.params["cancel_at"] in PERIOD_END_WORDS:
        return subscription.period_end
    end: int | None = call.params["cancel_at"]
    if end is not None and end < call.now:
        raise Refusal("cancel_at must be in the future.", param="cancel_at")
    return end


def _schedule_end(call: Call, subscription: Subscription) -> None:
    period_end, end = subscription.period_end, _requested_end(call, subscription)
    subscription.cancel_at_period_end = call.params.get("cancel_at_period_end", False)
    if end == subscription.cancel_at:
        return
    subscription.cancel_at = end
    subscription.canceled_at = call.now if end else None
    if end is None:
        subscription.comment = subscription.feedback = None
    behavior = call.params.get("proration_behavior", "create_prorations")
    if subscription.period_end != period_end and behavior != "none":
        _prorate(call, subscription, subscription.period_end)
        if behavior == "always_invoice":
            invoice_now(call, subscription)


def _explain(subscription: Subscription, params: p.Params) -> None:
    details = params.get("cancellation_details", {})
    subscription.comment = details.get("comment", subscription.comment)
    subscription.feedback = details.get("feedback", subscription.feedback)


def _cancel(call: Call) -> Subscription:
    account, subscription = call.account, call.target(kinds.SUBSCRIPTION)
    if subscription.ended_at:
        raise kinds.SUBSCRIPTION.missing(subscription.id)
    if call.params.get("prorate"):
        _prorate(call, subscription, call.now)
    if call.params.get("invoice_now"):
        invoice_now(call, subscription)
    elif not call.params.get("prorate"):
        account.invoice_items = [
            item
            for item in account.invoice_items
            if item.invoice or not (item.proration and item.subscription == subscription.id)
        ]
    subscription.ended_at = subscription.canceled_at = call.now
    subscription.cancel_at, subscription.cancel_at_period_end = None, False
    _explain(subscription, call.params)
    for invoice in account.invoices:
        if invoice.subscription == subscription.id and invoice.status is InvoiceStatus.OPEN:
            invoice.auto_advance = False
    return subscription


def _resume(call: Call) -> Subscription:
    call.target(kinds.SUBSCRIPTION)
    raise Refusal("You can only resume a subscription if it is `paused`.")


def _remove_discount(call: Call) -> Deleted:
    subscription = call.target(kinds.SUBSCRIPTION)
    held = [d for d in call.account.discounts if d.subscription == subscription.id]
    if not held:
        message = f"No active discount for subscription: '{subscription.id}'"
        raise Refusal(message, status=404, code="resource_missing")
    replace_discounts(call, subscription, [])
    return Deleted(held[0].id)


def _cancel_at(value: Raw, name: str) -> object:
    return value if value in PERIOD_END_WORDS else p.timestamp(value, name)


def _has_status(_: Call, subscription: Subscription, status: str) -> bool:
    return status in ("all", subscription.status) or (
        status == "ended" and bool(subscription.ended_at)
    )


_STATUS = p.choice(
    "active all canceled ended incomplete incomplete_expired past_due paused trialing unpaid"
)
_PRORATION = p.choice("always_invoice create_prorations none")
_DETAILS = p.Group(
    {
        "comment": p.note,
        "feedback": p.Clearable(
            p.choice(
                """customer_service low_quality missing_features other switched_service
                too_complex too_expensive unused"""
            )
        ),
    },
    lacks="feedback_option",
)
_OF_PRICE = belonging_to(kinds.PRICE, lambda _, subscription: subscription.price)

ROUTES = (
    listing(
        "/v1/subscriptions",
        kinds.SUBSCRIPTION,
        {
            **CREATED,
            **OF_CUSTOMER,
            "status": Filter(_STATUS, _has_status),
            "price": _OF_PRICE,
            "plan": _OF_PRICE,
            "collection_method": equal(COLLECTION_METHOD, lambda s: s.collection_method),
            "current_period_start": during(lambda subscription: subscription.period_start),
            "current_period_end": during(lambda subscription: subscription.period_end),
        },
        scope=lambda call, subscription: "status" in call.params or not subscription.ended_at,
        lacks="automatic_tax customer_account test_clock",
        retired="billing",
    ),
    searching(
        "/v1/subscriptions/search",
        kinds.SUBSCRIPTION,
        {
            **SEARCH_CREATED,
            "status": Field(Match.TOKEN, lambda _, subscription: subscription.status),
            "canceled_at": Field(Match.NUMBER, lambda _, subscription: subscription.canceled_at),
        },
        lacks="customer",
    ),
    retrieval("/v1/subscriptions/*", kinds.SUBSCRIPTION),
    Route(
        "POST /v1/subscriptions/*",
        kinds.SUBSCRIPTION,
        _update,
        p.Group(
            {
                **p.NOTES,
                "cancel_at": p.Clearable(_cancel_at),
                "cancel_at_period_end": p.boolean,
                "cancellation_details": _DETAILS,
                "discounts": DISCOUNTS,
                "proration_behavior": _PRORATION,
                "pause_collection": p.only(""),
                "off_session": p.boolean,
            },
            lacks="""add_invoice_items application_fee_percent automatic_tax billing_cycle_anchor
                billing_schedules billing_thresholds collection_method days_until_due
                default_payment_method default_source default_tax_rates invoice_settings items
                on_behalf_of payment_behavior payment_settings pending_invoice_item_interval
                proration_date transfer_data trial_end trial_from_plan trial_settings""",
            retired="billing coupon plan promotion_code prorate quantity source tax_percent",
        ),
    ),
    Route(
        "DELETE /v1/subscriptions/*",
        kinds.SUBSCRIPTION,
        _cancel,
        p.Group(
            {"cancellation_details": _DETAILS, "invoice_now": p.boolean, "prorate": p.boolean},
            retired="at_period_end",
        ),
    ),
    Route(
        "POST /v1/subscriptions/*/resume",
        kinds.SUBSCRIPTION,
        _resume,
        p.Group(
            {"proration_behavior": _PRORATION},
            lacks="billing_cycle_anchor payment_behavior proration_date",
        ),
    ),
    Route("DELETE /v1/subscriptions/*/discount", kinds.DISCOUNT, _remove_discount, p.Group({})),
    listing(
        "/v1/subscription_items",
        kinds.SUBSCRIPTION_ITEM,
        {"subscription": belonging_to(kinds.SUBSCRIPTION, lambda _, subscription: subscription.id)},
        required="subscription",
    ),
    retrieval("/v1/subscription_items/*", kinds.SUBSCRIPTION_ITEM),
    annotation(
        "/v1/subscription_items/*",
        kinds.SUBSCRIPTION_ITEM,
        {"metadata": p.metadata},
        lacks="""billing_thresholds current_trial discounts off_session payment_behavior plan price
            price_data proration_behavior proration_date quantity tax_rates""",
        retired="prorate",
        notes_of=lambda subscription: subscription.item_notes,
    ),
)
