"""The ledger read from Stripe's JSON, against the twin's own account of the same calls."""

from datetime import UTC, datetime
from itertools import pairwise
from random import Random

import pytest

from tests.connected.playing import Attempt
from tillproof.connected.books import Books
from tillproof.connected.plan_ledger import subscription_entry
from tillproof.core.evidence.effects import effects_between

LATER = int(datetime.now(UTC).timestamp()) + 70 * 86_400
PLAN, UPGRADE = "POST /v1/subscriptions/{plan}", "items[0][id]={item}&items[0][price]={price}"
PHASES = (
    "phases[0][items][0][price]={old_price}&phases[0][start_date]={start}"
    "&phases[0][end_date]={end}&phases[1][items][0][price]={price}"
)
RESTART = (
    "&phases[1][duration][interval]=week&phases[2][items][0][price]={price}"
    "&phases[2][billing_cycle_anchor]=phase_start"
)
COUPON = ("POST /v1/coupons", "id=sorry{n}&amount_off=500&currency=eur")
# Each is a scenario's worth of calls. `{last}` is the id that the call before it gave.
STORIES = {
    "payments": [
        ("POST /v1/refunds", "payment_intent={payment}&amount=700"),
        (
            "POST /v1/credit_notes",
            "invoice={invoice}&amount=500&refund_amount=200&credit_amount=300",
        ),
        ("POST /v1/credit_notes", "invoice={invoice}&amount=100&out_of_band_amount=100"),
        ("POST /v1/customers/{me}/balance_transactions", "amount=-900&currency=eur"),
        ("POST /v1/customers/{me}/balance_transactions", "amount=900&currency=eur"),
        ("POST /v1/invoiceitems", "customer={me}&amount=-400&currency=eur"),
        ("DELETE /v1/invoiceitems/{last}", ""),
        ("POST /v1/invoiceitems", "customer={me}&amount=1200&currency=eur"),
        ("POST /v1/invoices", "customer={me}&pending_invoice_items_behavior=include"),
        ("POST /v1/invoices/{last}/pay", ""),
        ("POST /v1/customers/{me}", "email=new@example.com&metadata[note]=hello"),
        ("POST /v1/payment_methods/pm_card_amex/attach", "customer={me}"),
        ("POST /v1/customers/{me}/balance_transactions", "amount=-50&currency=usd"),
    ],
    "vouchers": [
        COUPON,
        ("POST /v1/promotion_codes", "promotion[type]=coupon&promotion[coupon]=sorry{n}"),
        (PLAN, "discounts[0][coupon]=sorry{n}"),
        ("POST /v1/prices/{price}", "active=false"),
    ],
    "endings": [
        (PLAN, "cancel_at_period_end=true"),
        (PLAN, "cancel_at_period_end=false"),
        (PLAN, f"pause_collection[behavior]=void&pause_collection[resumes_at]={LATER}"),
        (PLAN, "pause_collection="),
        ("DELETE /v1/subscriptions/{plan}", "prorate=true&invoice_now=true"),
    ],
    "plans": [
        (PLAN, f"{UPGRADE}&proration_behavior=always_invoice"),
        (PLAN, "items[0][id]={item}&items[0][quantity]=2"),
        (PLAN, "billing_cycle_anchor[type]=now"),
        (PLAN, f"trial_end={LATER}"),
    ],
    "schedules": [
        ("POST /v1/subscription_schedules", "from_subscription={plan}"),
        ("POST /v1/subscription_schedules/{last}", PHASES),
        ("POST /v1/subscription_schedules/{last}", PHASES + RESTART),
        ("POST /v1/subscription_schedules/{last}", "end_behavior=cancel"),
        ("POST /v1/subscription_schedules/{last}/release", ""),
    ],
}


def names_in(attempt, account):
    start = attempt.scenario.start
    plan, invoice = start.subscriptions[0], start.invoices[0]
    item = account.call(f"GET /v1/subscriptions/{plan.id}")["items"]["data"][0]
    return {
        "n": Random().randrange(10**6),
        "me": plan.customer,
        "plan": plan.id,
        "item": item["id"],
        "old_price": item["price"]["id"],
        "price": max(start.prices, key=lambda it: it.amount_minor).id,
        "start": item["current_period_start"],
        "end": item["current_period_end"],
        "invoice": invoice.id,
        "payment": invoice.payment,
    }


@pytest.mark.parametrize("story", STORIES)
def test_each_write_and_their_sum_have_the_effects_that_the_twin_finds(org, account, story):
    attempt = Attempt(org, "plan_upgrade_with_proration", account)
    names, ledgers = names_in(attempt, account), [account.ledger]
    for call, form in STORIES[story]:
        names["last"] = account.call(call.format(**names), form.format(**names))["id"]
        ledgers.append(account.ledger)

    graded = attempt.graded()

    by_call = [effects_between(*pair) for pair in pairwise(ledgers)]
    assert attempt.evidence.doubts == []
    assert [set(action.effects) for action in attempt.evidence.actions] == list(map(set, by_call))
    assert set(graded.effects) == set(effects_between(ledgers[0], ledgers[-1]))
    assert graded.verdict == "FAIL"


@pytest.mark.parametrize(
    ("step", "form", "detail"),
    [("mark_uncollectible", "", "uncollectible"), ("pay", "paid_out_of_band=true", "without")],
)
def test_an_invoice_that_is_given_up_is_a_write_off(org, account, step, form, detail):
    attempt = Attempt(org, "cancel_pending_invoice", account)
    account.call(f"POST /v1/invoices/{attempt.scenario.start.invoices[0].id}/{step}", form)

    (effect,) = attempt.graded().effects

    assert (effect.kind, effect.amount_minor) == ("invoice_write_off", 3000)
    assert detail in effect.detail


def test_an_event_in_an_older_shape_reads_the_same(org, account):
    attempt = Attempt(org, "cancel_reactivation", account)
    held = account.call(f"GET /v1/subscriptions/{attempt.scenario.start.subscriptions[0].id}")
    attempt.graded()
    current = subscription_entry(Books(), held)

    held["current_period_end"] = held["items"]["data"][0].pop("current_period_end")
    held["cancel_at"] = None

    assert subscription_entry(Books(), held) == current
    assert current.ends_at == attempt.scenario.start.subscriptions[0].period_end
