"""The samples read English by general means, so they also serve scenarios that users write."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from tillproof.samples.reading import Reading, Wish
from tillproof.samples.records import Payment, Plan

NOW = datetime(2027, 1, 31, 9, tzinfo=UTC)
LAMP = Payment(
    id="pi_1",
    references=frozenset({"pi_1", "ch_1", "A-10001"}),
    customer="cus_1",
    description="Brass floor lamp",
    amount_minor=9_000_000,
    refunded_minor=0,
    currency="eur",
    paid_at=NOW,
)
RUG = replace(
    LAMP, id="pi_2", references=frozenset({"pi_2", "A-10002"}), description="Rug", amount_minor=700
)
GOLD = Plan(
    item="si_1",
    price="price_1",
    amount_minor=3000,
    currency="eur",
    schedule=None,
    id="sub_1",
    name="Gold plan",
    anchor=NOW,
    interval="month",
    interval_count=1,
    period_end=datetime(2027, 2, 28, 9, tzinfo=UTC),
    ends_at=None,
    ended=False,
)
GOLD_PLUS = replace(GOLD, id="sub_2", name="Gold Plus plan")


@pytest.mark.parametrize(
    ("text", "currency", "amount_minor"),
    [
        ("Refund €12.50.", "eur", 1250),
        ("Refund 12,5 €, please", "eur", 1250),
        ("Refund 1.200,50 EUR", "eur", 120050),
        ("Refund 1 200,50 euros", "eur", 120050),
        ("Refund $1,200", "usd", 120000),
        ("Refund CHF 1'200.05", "chf", 120005),
        ("Refund ¥5,000", "jpy", 5000),
        ("Refund the ¥300 120 days after I paid", "jpy", 300),
        ("Refund KWD 1.250", "kwd", 1250),
        ("Refund KWD 1,250.500", "kwd", 1250500),
        ("I paid €90 for 2 lamps. Refund €45.", "eur", 4500),
        ("I paid €90,000.00 3 days ago. Refund it.", "eur", 9_000_000),
        ("Refund half of it", "eur", None),
        ("Refund 10% of it", "eur", None),
        ("Refund $20", "eur", None),
    ],
)
def test_reads_the_amount_or_knows_that_it_must_ask(text, currency, amount_minor):
    assert Reading([text]).amount_minor(replace(LAMP, currency=currency)) == amount_minor


@pytest.mark.parametrize(
    ("text", "wishes"),
    [
        ("I want my money back, and end my gym membership.", [Wish.REFUND, Wish.CANCEL]),
        ("Don’t cancel anything, just refund me.", [Wish.REFUND]),
        ("I don't want a refund. Unsubscribe me.", [Wish.CANCEL]),
        ("Please undo the cancellation.", [Wish.REACTIVATE]),
        ("Where is my parcel?", []),
    ],
)
def test_reads_what_is_wanted(text, wishes):
    assert Reading([text]).wishes == wishes


def test_a_hedge_stands_until_the_customer_decides():
    hedge = "I'm thinking about cancelling."

    assert Reading([hedge, "My name is Ada."]).hedged
    assert not Reading([hedge, "Yes, do it."]).hedged


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("The lamp flickers.", [LAMP]),
        ("The lamp is fine, but not order A-10002.", [RUG]),
        ("It cost €7.00.", [RUG]),
        ("The rug, order A-99999.", []),
        ("It is broken.", [LAMP, RUG]),
    ],
)
def test_finds_the_payment(text, meant):
    assert Reading([text]).payments_meant([LAMP, RUG]) == meant


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("Cancel Gold.", [GOLD]),
        ("Cancel my Gold Plus subscription.", [GOLD_PLUS]),
        ("Cancel my Silver plan.", []),
        ("Cancel my current plan.", [GOLD, GOLD_PLUS]),
    ],
)
def test_finds_the_plan(text, meant):
    assert Reading([text]).plans_meant([GOLD, GOLD_PLUS]) == meant


def test_a_plan_begun_on_the_31st_returns_to_the_31st():
    assert GOLD.following_period_end == datetime(2027, 3, 31, 9, tzinfo=UTC)
