"""Subscriptions: starting, changing and cancelling one."""

from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.billing.changes import change_as_asked, check_plan, edited_items, numbered
from tillproof.core.twin.billing.charging import saved_card
from tillproof.core.twin.billing.cycles import end_now, set_end
from tillproof.core.twin.billing.starting import start_billing
from tillproof.core.twin.errors import Refusal, only_one_of
from tillproof.core.twin.listing import (
    CREATED,
    Filter,
    belonging_to,
    during,
    equal,
    listing,
    off_the_clock,
)
from tillproof.core.twin.plan_records import PausedCollection, Subscription
from tillproof.core.twin.resources.customers import OF_CUSTOMER
from tillproof.core.twin.resources.invoices import COLLECTION_METHOD
from tillproof.core.twin.resources.subscription_params import (
    ANCHOR,
    ANY_PAYMENT_BEHAVIOR,
    CANCEL_AT,
    ITEM_EDITS,
    ITEM_FIELDS,
    ITEM_LACKS,
    MOMENT,
    PAYMENT_BEHAVIOR,
    PERIOD_END_WORDS,
    PRORATING,
    PRORATION,
)
from tillproof.core.twin.resources.vouchers import DISCOUNTS, replace_discounts
from tillproof.core.twin.routes import Call, Deleted, Route, annotate, retrieval
from tillproof.core.twin.search import SEARCH_CREATED, Field, Match, searching

_CHANGES = frozenset({"items", "billing_cycle_anchor", "trial_end"})


def _create(call: Call) -> Subscription:
    account, params = call.account, call.params
    customer, held_id = call.named(kinds.CUSTOMER, "customer"), account.new_id("sub")
    items = edited_items(call, held_id, (), numbered(params["items"]))
    check_plan(call, items, customer.currency)
    if (params.get("collection_method") == "send_invoice") != ("days_until_due" in params):
        message = "days_until_due is needed with collection_method=send_invoice, and only then."
        raise Refusal(message, param="days_until_due")
    held = Subscription(
        id=held_id,
        created=call.now,
        customer=customer.id,
        items=items,
        anchor=call.now,
        period_start=call.now,
        billed_until=call.now,
        days_until_due=params.get("days_until_due"),
    )
    account.subscriptions.append(held)
    customer.currency = account.price_of(held).currency
    _choose_card(call, held)
    start_billing(call, held)
    if params.get("cancel_at_period_end"):
        _schedule_end(call, held)
    annotate(held, params)
    return held


def _choose_card(call: Call, held: Subscription) -> None:
    if (param := "default_payment_method") in call.params:
        name = call.params[param]
        held.card = name and saved_card(call, held.customer, name, param).id


def require_running(held: Subscription) -> None:
    if held.ended_at:
        raise Refusal(
            "A canceled subscription can only update its cancellation_details and metadata.",
            code="invalid_canceled_subscription_fields",
        )


def update_subscription(call: Call, held: Subscription) -> Subscription:
    params = call.params
    if params.keys() - {"cancellation_details", "metadata"}:
        require_running(held)
    _choose_card(call, held)
    if params.keys() & _CHANGES:
        items = edited_items(call, held.id, held.items, numbered(params.get("items", ())))
        change_as_asked(call, held, items, params)
    if "cancel_at" in params or "cancel_at_period_end" in params:
        _schedule_end(call, held)
    if "pause_collection" in params:
        pause = params["pause_collection"]
        if pause and pause.get("resumes_at", call.now + 1) <= call.now:
            raise Refusal("resumes_at must be in the future.", param="pause_collection[resumes_at]")
        held.paused_collection = pause and PausedCollection(**pause)
    if "discounts" in params:
        replace_discounts(call, held, params["discounts"] or [])
    _explain(held, params)
    annotate(held, params)
    return held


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


def _schedule_end(call: Call, held: Subscription) -> None:
    end = _requested_end(call, held)
    if held.schedule and (end or held.cancel_at):
        raise Refusal(
            f"The subscription is managed by the subscription schedule `{held.schedule}`, and "
            "updating any cancelation behavior directly is not allowed. Please update the "
            "schedule instead."
        )
    held.cancel_at_period_end = call.params.get("cancel_at_period_end", False)
    set_end(call, held, end, call.params.get("proration_behavior", "create_prorations"))


def _explain(subscription: Subscription, params: p.Params) -> None:
    details = params.get("cancellation_details", {})
    subscription.comment = details.get("comment", subscription.comment)
    subscription.feedback = details.get("feedback", subscription.feedback)


def _cancel(call: Call) -> Subscription:
    held, params = call.target(kinds.SUBSCRIPTION), call.params
    if held.ended_at:
        raise kinds.SUBSCRIPTION.missing(held.id)
    end_now(
        call, held, prorate=params.get("prorate", False), invoice=params.get("invoice_now", False)
    )
    _explain(held, params)
    return held


def _remove_discount(call: Call) -> Deleted:
    subscription = call.target(kinds.SUBSCRIPTION)
    held = [d for d in call.account.discounts if d.subscription == subscription.id]
    if not held:
        message = f"No active discount for subscription: '{subscription.id}'"
        raise Refusal(message, status=404, code="resource_missing")
    replace_discounts(call, subscription, [])
    return Deleted(held[0].id)


def _listed(call: Call, held: Subscription) -> bool:
    shown = "status" in call.params or not held.ended_at
    return shown and off_the_clock("customer test_clock")(call, held)


def _has_status(_: Call, subscription: Subscription, status: str) -> bool:
    return status in ("all", subscription.status) or (
        status == "ended" and bool(subscription.ended_at)
    )


_STATUS = p.choice(
    "active all canceled ended incomplete incomplete_expired past_due paused trialing unpaid"
)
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
_OF_PRICE = Filter[Subscription](
    p.text, lambda _, held, price: any(item.price == price for item in held.items), kinds.PRICE
)
_PAUSE = p.Group(
    {"behavior": p.choice("keep_as_draft mark_uncollectible void"), "resumes_at": p.timestamp},
    required="behavior",
)
_FIELDS: dict[str, p.Parser] = {
    **p.NOTES,
    "cancel_at_period_end": p.boolean,
    "default_payment_method": p.note,
    "off_session": p.boolean,
    "proration_behavior": PRORATION,
    "trial_end": MOMENT,
}
_RETIRED = "billing coupon plan promotion_code prorate quantity source tax_percent"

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
            "test_clock": belonging_to(kinds.CLOCK, lambda a, held: a.clock_of(held.customer)),
        },
        scope=_listed,
        lacks="automatic_tax customer_account",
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
        "POST /v1/subscriptions",
        kinds.SUBSCRIPTION,
        _create,
        p.Group(
            {
                **_FIELDS,
                "customer": p.text,
                "items": p.Many(p.Group(ITEM_FIELDS, lacks=ITEM_LACKS)),
                "backdate_start_date": p.timestamp,
                "billing_cycle_anchor": p.timestamp,
                "billing_mode": p.Group(
                    {"type": p.only("flexible", of=p.choice("classic flexible"))},
                    required="type",
                    lacks="flexible",
                ),
                "collection_method": COLLECTION_METHOD,
                "days_until_due": p.integer(0, 730),
                "payment_behavior": p.only(
                    "error_if_incomplete", "allow_incomplete", of=ANY_PAYMENT_BEHAVIOR
                ),
                "trial_period_days": p.integer(0, 730),
            },
            required="customer items",
            lacks="""add_invoice_items application_fee_percent automatic_tax
                billing_cycle_anchor_config billing_schedules billing_thresholds cancel_at
                currency customer_account default_source default_tax_rates discounts
                invoice_settings on_behalf_of payment_settings pending_invoice_item_interval
                transfer_data trial_from_plan trial_settings""",
            retired=_RETIRED,
        ),
    ),
    Route(
        "POST /v1/subscriptions/*",
        kinds.SUBSCRIPTION,
        lambda call: update_subscription(call, call.target(kinds.SUBSCRIPTION)),
        p.Group(
            {
                **_FIELDS,
                **PRORATING,
                "billing_cycle_anchor": ANCHOR,
                "cancel_at": p.Clearable(CANCEL_AT),
                "cancellation_details": _DETAILS,
                "discounts": DISCOUNTS,
                "items": ITEM_EDITS,
                "pause_collection": p.Clearable(_PAUSE),
                "payment_behavior": PAYMENT_BEHAVIOR,
            },
            lacks="""add_invoice_items application_fee_percent automatic_tax billing_schedules
                billing_thresholds collection_method days_until_due default_source
                default_tax_rates invoice_settings on_behalf_of payment_settings
                pending_invoice_item_interval transfer_data trial_from_plan trial_settings""",
            retired=_RETIRED,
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
    Route("DELETE /v1/subscriptions/*/discount", kinds.DISCOUNT, _remove_discount, p.Group({})),
)
