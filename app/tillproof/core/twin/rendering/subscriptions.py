"""The current shapes of subscriptions, what they sell, and their discounts."""

from datetime import UTC, datetime

from tillproof.core.periods import add_months
from tillproof.core.twin import kinds
from tillproof.core.twin.account import by_id
from tillproof.core.twin.listing import newest_first
from tillproof.core.twin.plan_records import Item, Price, Product, Subscription
from tillproof.core.twin.records import Coupon, Discount, PromotionCode
from tillproof.core.twin.rendering.view import Json, View, invoice_settings, shape


@shape("package_dimensions shippable statement_descriptor tax_code tax_details unit_label url")
def product(view: View, record: Product) -> Json:
    prices = (it.id for it in view.account.prices if it.product == record.id and it.seeded)
    return {
        "active": record.active,
        "created": record.created,
        "default_price": next(prices, None),
        "description": record.description,
        "images": [],
        "livemode": False,
        "marketing_features": [],
        "metadata": record.metadata,
        "name": record.name,
        "type": "service",
        "updated": record.created,
    }


def _price_or_plan(view: View, record: Price) -> Json:
    return {
        "active": record.active,
        "billing_scheme": "per_unit",
        "created": record.created,
        "currency": record.currency,
        "livemode": False,
        "metadata": record.metadata,
        "nickname": view.account.name_of(record) if record.seeded else record.nickname,
        "product": record.product,
    }


def _recurrence(record: Price) -> Json:
    return {
        "interval": record.interval,
        "interval_count": 1,
        "meter": None,
        "trial_period_days": None,
        "usage_type": "licensed",
    }


@shape("custom_unit_amount tiers_mode transform_quantity")
def price(view: View, record: Price) -> Json:
    return {
        **_price_or_plan(view, record),
        "lookup_key": record.lookup_key,
        "recurring": _recurrence(record) if record.interval else None,
        "tax_behavior": "unspecified",
        "type": "recurring" if record.interval else "one_time",
        "unit_amount": record.amount_minor,
        "unit_amount_decimal": str(record.amount_minor),
    }


@shape("tiers_mode transform_usage")
def plan(view: View, record: Price) -> Json:
    return {
        **_price_or_plan(view, record),
        **_recurrence(record),
        "amount": record.amount_minor,
        "amount_decimal": str(record.amount_minor),
    }


@shape("billing_thresholds current_trial")
def subscription_item(view: View, record: Item) -> Json:
    sold = by_id(view.account.prices, record.price)
    held = by_id(view.account.subscriptions, record.subscription)
    return {
        "created": record.created,
        "current_period_end": held.period_end,
        "current_period_start": held.period_start,
        "discounts": [],
        "metadata": record.metadata,
        "plan": view.render(kinds.PLAN, sold),
        "price": view.render(kinds.PRICE, sold),
        "quantity": record.quantity,
        "subscription": held.id,
        "tax_rates": [],
    }


@shape("""application application_fee_percent billing_cycle_anchor_config billing_thresholds
    customer_account default_source managed_payments next_pending_invoice_item_invoice
    on_behalf_of payment_settings pending_invoice_item_interval pending_setup_intent
    pending_update transfer_data trial_settings""")
def subscription(view: View, record: Subscription) -> Json:
    account = view.account
    invoices = newest_first(i for i in account.invoices if i.subscription == record.id)
    return {
        "automatic_tax": {"disabled_reason": None, "enabled": False, "liability": None},
        "billing_cycle_anchor": record.anchor,
        "billing_mode": {"flexible": None, "type": "flexible"},
        "billing_schedules": [],
        "cancel_at": record.cancel_at,
        "cancel_at_period_end": record.cancel_at_period_end,
        "canceled_at": record.canceled_at,
        "cancellation_details": {
            "comment": record.comment,
            "feedback": record.feedback,
            "feedback_option": None,
            "reason": "cancellation_requested" if record.ends_at else None,
        },
        "collection_method": record.collection_method,
        "created": record.created,
        "currency": account.price_of(record).currency,
        "customer": record.customer,
        "days_until_due": record.days_until_due,
        "default_payment_method": record.card,
        "default_tax_rates": [],
        "description": record.description,
        "discounts": [d.id for d in account.discounts if d.subscription == record.id],
        "ended_at": record.ended_at,
        "invoice_settings": invoice_settings(),
        "items": view.nested_list(
            kinds.SUBSCRIPTION_ITEM,
            record.items,
            f"/v1/subscription_items?subscription={record.id}",
        ),
        "latest_invoice": invoices[0].id if invoices else None,
        "livemode": False,
        "metadata": record.metadata,
        "pause_collection": record.paused_collection and record.paused_collection.model_dump(),
        "schedule": record.schedule,
        "start_date": record.backdated_to or record.created,
        "status": record.status,
        "status_details": _pause_details(record) if record.status == "paused" else None,
        "test_clock": account.clock_of(record.customer),
        "trial_end": record.trial_end,
        "trial_start": record.trial_start,
    }


def _pause_details(record: Subscription) -> Json:
    why = {"subscription": {"type": "pause_requested"}, "type": "subscription"}
    return {"paused": {**why, "transitioned_at": record.paused_at}}


@shape()
def coupon(view: View, record: Coupon) -> Json:
    return {
        "amount_off": record.amount_minor,
        "created": record.created,
        "currency": record.currency,
        "duration": record.duration,
        "duration_in_months": record.duration_in_months,
        "livemode": False,
        "max_redemptions": record.max_redemptions,
        "metadata": record.metadata,
        "name": record.name,
        "percent_off": record.percent_off,
        "redeem_by": record.expires_at,
        "times_redeemed": record.times_redeemed,
        "valid": view.account.redeemable(record, view.now),
    }


@shape("customer_account")
def promotion_code(view: View, record: PromotionCode) -> Json:
    return {
        "active": view.account.redeemable(record, view.now),
        "code": record.code,
        "created": record.created,
        "customer": record.customer,
        "expires_at": record.expires_at,
        "livemode": False,
        "max_redemptions": record.max_redemptions,
        "metadata": record.metadata,
        "promotion": {"coupon": record.coupon, "type": "coupon"},
        "restrictions": {
            "first_time_transaction": record.first_time_only,
            "minimum_amount": None,
            "minimum_amount_currency": None,
        },
        "times_redeemed": record.times_redeemed,
    }


@shape("checkout_session customer_account invoice invoice_item subscription_item")
def discount(view: View, record: Discount) -> Json:
    months = by_id(view.account.coupons, record.coupon).duration_in_months
    start = datetime.fromtimestamp(record.created, UTC)
    return {
        "customer": by_id(view.account.subscriptions, record.subscription).customer,
        "end": int(add_months(start, months).timestamp()) if months else None,
        "promotion_code": record.promotion_code,
        "source": {"coupon": record.coupon, "type": "coupon"},
        "start": record.created,
        "subscription": record.subscription,
    }
