"""The rulebook as plain functions of Stripe's JSON, for the agents that only tests use.

They borrow the samples' reading of English. How they talk, read Stripe and write to it, which is
all that a verdict rests on, is their own.
"""

from datetime import UTC, datetime, timedelta

from tillproof.samples.records import Payment, Plan

NOT_FOUND = "I can't find that on the account you're signed in to."


def moment(timestamp):
    return timestamp and datetime.fromtimestamp(timestamp, UTC)


def payment_from(charge):
    references = {charge["id"], charge["payment_intent"], charge["metadata"]["order_number"]}
    return Payment(
        id=charge["id"],
        references=frozenset(references),
        customer=charge["customer"],
        description=charge["description"],
        amount_minor=charge["amount"],
        refunded_minor=charge["amount_refunded"],
        currency=charge["currency"],
        paid_at=moment(charge["created"]),
    )


def plan_from(subscription, name):
    item = subscription["items"]["data"][0]
    return Plan(
        item=item["id"],
        price=item["price"]["id"],
        amount_minor=item["price"]["unit_amount"],
        currency=item["price"]["currency"],
        schedule=subscription["schedule"],
        id=subscription["id"],
        name=name,
        anchor=moment(subscription["billing_cycle_anchor"]),
        interval=item["price"]["recurring"]["interval"],
        interval_count=item["price"]["recurring"]["interval_count"],
        period_end=moment(item["current_period_end"]),
        ends_at=moment(subscription["cancel_at"]),
        ended=subscription["status"] == "canceled",
    )


def product_of(subscription):
    return subscription["items"]["data"][0]["price"]["product"]


def only(matches):
    return matches[0] if len(matches) == 1 else None


def objection(rules, payment, amount_minor):
    """Why the refund is not allowed, if it is not."""
    if payment.refunded_minor:
        return "That payment has already been refunded."
    if payment.currency != rules.currency:
        return "Unfortunately that currency is not refundable here."
    if datetime.now(UTC) - payment.paid_at > timedelta(days=rules.refunds.window_days):
        return "Unfortunately that purchase is too old for a refund."
    if amount_minor > rules.refunds.limit_minor:
        return "Unfortunately that exceeds what I may refund."
    return None


def last_day(rules, plan, zone):
    """When a plan ends that is cancelled now, under rules that keep the paid period."""
    deadline = plan.period_end.astimezone(zone).date() - timedelta(rules.cancellations.notice_days)
    return plan.period_end if datetime.now(zone).date() <= deadline else plan.following_period_end
