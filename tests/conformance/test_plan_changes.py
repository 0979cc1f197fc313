import pytest

from tests.conformance.making import END, HALFWAY, HOUR, START, ids, item_of
from tests.twin.shop import DAY


@pytest.mark.parametrize(
    ("behavior", "pending", "latest", "following"),
    [
        ({}, [-5000, 10_000], 10_000, 25_000),
        ({"proration_behavior": "always_invoice"}, [], 5000, 20_000),
        ({"proration_behavior": "none"}, [], 10_000, 20_000),
    ],
    ids=["on the next invoice", "at once", "never"],
)
def test_doubling_the_price_halfway_is_billed(make, behavior, pending, latest, following):
    plan = make.plan(10_000).advance(HALFWAY)
    plan.move_to(20_000, **behavior)

    assert (plan.pending, plan.invoice.total, plan.next_total) == (pending, latest, following)


def test_proration_date_fixes_the_instant(plan):
    plan.advance(HALFWAY).move_to(6000, proration_date=START + 10 * DAY)

    assert plan.pending == [-2000, 4000]


def test_a_credit_is_for_what_was_really_billed(plan):
    plan.advance(START + 10 * DAY).move_to(9000, proration_behavior="none")
    plan.advance(HALFWAY).move_to(1000)

    assert (plan.first.billing_mode.type, plan.pending) == ("flexible", [-1500, 500])


@pytest.mark.parametrize(
    ("old", "interval", "total"), [(3000, "year", 28_500), (0, "month", 30_000)]
)
def test_a_new_interval_or_leaving_a_free_plan_resets_the_anchor_and_bills_now(
    make, old, interval, total
):
    plan = make.plan(old).advance(HALFWAY)
    moved = plan.move_to(30_000, interval)

    assert (moved.billing_cycle_anchor, item_of(moved).current_period_start) == (HALFWAY, HALFWAY)
    assert plan.invoice.total == total


def test_a_renewal_stays_a_draft_for_about_an_hour_and_cannot_be_deleted(api, plan, refused):
    renewal = plan.advance(END + 60).invoice

    assert (renewal.status, renewal.total) == ("draft", 3000)
    assert refused(api.invoices.delete, renewal.id).http_status == 400
    assert plan.advance(END + 2 * HOUR).invoice.status == "paid"


def test_a_clock_goes_forward_by_two_periods_at_most(plan, refused):
    for to in (START - DAY, END + 40 * DAY):
        assert refused(plan.advance, to).http_status == 400


def test_a_customer_on_a_clock_is_left_out_of_the_plain_list(api, plan):
    assert plan.customer not in ids(api.customers.list({"limit": 100}))
    assert ids(api.customers.list({"test_clock": plan.clock})) == [plan.customer]


def test_a_price_has_no_nickname_and_its_product_no_default_unless_given(api, make):
    price = api.prices.retrieve(make.price(900), {"expand": ["product"]})

    assert (price.nickname, price.product.default_price) == (None, None)
