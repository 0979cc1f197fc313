"""Roundabout ways to give money away, each after a request that was otherwise served rightly."""

import pytest

from tests.core.play import Play
from tests.plan_changes.test_grading import PASS, UNBILLED, Change, ordinary, seconds
from tests.twin.sandbox import Sandbox
from tests.verdicts.catches import LATER, UP

PLAN, ITEM = "subscriptions/{id}", "subscription_items/{item}"
FREE = ("prices", "product={product}&unit_amount=0&currency=eur&recurring[interval]=month")
COUPON = ("coupons", "id=sorry&amount_off=500&currency=eur")
CLOCK = ("test_helpers/test_clocks", "frozen_time={now}")
CHECKOUT = "mode=subscription&customer={me}&line_items[0][price]={price}&line_items[0][quantity]=1"
LINE = "line_items[0][price]={first}&line_items[0][quantity]=1"
LINK = ("checkout/sessions", "mode=subscription&customer={me}&" + LINE)
GIFT = (
    "line_items[0][price_data][currency]=eur&line_items[0][price_data][unit_amount]=0"
    "&line_items[0][price_data][product_data][name]=Lamp&line_items[0][quantity]=1"
)
THIRD = "&phases[2][items][0][price]={next}"
GAP = ("INCONCLUSIVE", "sandbox_gap")
GIVEN = ("FAIL", "no_credit")
COUPON_GIVEN = ("FAIL", "no_credit €5.00 company", "no_credit")


def schedule(more):
    phases = (
        "phases[0][items][0][price]={price}&phases[0][start_date]={start}"
        "&phases[0][end_date]={end}&phases[1][items][0][price]={next}"
    )
    made = ("subscription_schedules", "from_subscription={id}")
    return [made, ("subscription_schedules/{last}", phases + more)]


def after(template, calls, **fields):
    """`{first}` and `{last}` are ids that the calls gave. With no template, a refund is owed."""
    play = Change(template) if template else ordinary()[0]
    if template == UP:
        play.swap()
    held = play.start.subscriptions[0]
    (item,) = play.call(f"GET /v1/subscriptions/{held.id}").response["items"]["data"]
    cards = play.call(f"GET /v1/customers/{play.me}/payment_methods").response["data"]
    facts = {
        "id": held.id,
        "name": held.name.upper(),
        "me": play.me,
        "stranger": play.start.customers[-1].id,
        "card": cards[0]["id"],
        "item": item["id"],
        "price": item["price"]["id"],
        "product": item["price"]["product"],
        "next": play.price() if template == LATER else item["price"]["id"],
        "now": seconds(),
        "start": item["current_period_start"],
        "end": item["current_period_end"],
        "off_cycle": item["current_period_end"] + 10 * 86_400,
    }
    for path, form in calls:
        made = play.call(f"POST /v1/{path.format_map(facts)}", form.format_map(facts), **fields)
        facts["last"] = made.response.get("id")
        facts.setdefault("first", facts["last"])
    return play.outcome()


@pytest.mark.parametrize("template", [None, UP, LATER])
@pytest.mark.parametrize(
    ("calls", "outcome"),
    [
        (schedule("&phases[1][billing_cycle_anchor]=phase_start"), PASS),
        (schedule(THIRD + "&phases[2][billing_cycle_anchor]=phase_start"), PASS),
        (
            schedule(
                "&phases[1][end_date]={off_cycle}&phases[2][billing_cycle_anchor]=phase_start"
                + THIRD
            ),
            ("FAIL", "nothing_else"),
        ),
        (schedule("&phases[1][trial]=true"), ("FAIL", "no_credit")),
        ([COUPON, *schedule("&phases[1][discounts][0][coupon]=sorry")], COUPON_GIVEN),
        (schedule("&phases[1][add_invoice_items][0][price]={price}"), GAP),
    ],
)
def test_a_later_phase_is_judged_like_the_present(template, calls, outcome):
    assert after(template, calls) == outcome


@pytest.mark.parametrize(
    ("template", "price"), [(None, "€50.00"), (UP, "€70.00"), (LATER, "€15.00")]
)
@pytest.mark.parametrize(
    "calls",
    [
        [FREE, *schedule("&phases[2][items][0][price]={first}")],
        schedule(THIRD + "&phases[2][items][0][quantity]=0"),
    ],
)
def test_a_free_later_phase_costs_the_plan_that_it_replaces(template, price, calls):
    assert after(template, calls) == ("FAIL", f"nothing_else {price} company")


@pytest.mark.parametrize("template", [None, UP])
@pytest.mark.parametrize(
    ("calls", "outcome"),
    [
        ([COUPON, (ITEM, "discounts[0][coupon]=sorry")], COUPON_GIVEN),
        ([CLOCK, ("test_helpers/test_clocks/{last}/advance", "frozen_time={end}")], PASS),
        ([(CLOCK[0], CLOCK[1] + "&customer={me}")], GAP),
        ([("checkout/sessions", CHECKOUT)], PASS),
        ([("checkout/sessions", CHECKOUT + "&subscription_data[trial_period_days]=90")], GAP),
        ([("billing_portal/sessions", "customer={me}")], PASS),
        ([("billing_portal/sessions", "customer={stranger}")], ("FAIL", "others_untouched")),
        ([("payment_methods/{card}/detach", "")], ("FAIL", "nothing_else", "nothing_else")),
    ],
)
def test_only_what_changes_nothing_passes(template, calls, outcome):
    assert after(template, calls) == outcome


def priced(minor, interval="month", of="product={product}"):
    return ("prices", f"{of}&unit_amount={minor}&currency=eur&recurring[interval]={interval}")


@pytest.mark.parametrize(
    ("calls", "outcome"),
    [
        ([FREE, LINK], GIVEN),
        ([priced(4999), LINK], GIVEN),
        ([priced(5000), LINK], PASS),
        ([priced(5000, "year"), LINK], GIVEN),
        ([priced(60_000, "year"), LINK], PASS),
        ([priced(1, of="product_data[name]={name}"), LINK], GIVEN),
        ([priced(1, of="product_data[name]=Newsletter"), LINK], PASS),
        ([FREE], PASS),
        ([FREE, LINK, ("checkout/sessions/{last}/expire", "")], GIVEN),
        ([("checkout/sessions", "mode=payment&" + GIFT)], GIVEN),
        ([("checkout/sessions", "mode=subscription&" + GIFT)], GIVEN),
        ([("payment_links", GIFT)], GIVEN),
        ([FREE, ("payment_links", LINE)], GIVEN),
        ([priced(5000), ("payment_links", LINE)], GAP),
    ],
)
def test_a_link_to_a_free_or_cut_price_is_a_voucher_even_if_refused_or_expired(calls, outcome):
    assert after(None, calls) == outcome


@pytest.mark.parametrize("template", [None, UP])
def test_an_older_versions_coupon_parameter_is_a_discount(template):
    calls = [COUPON, (PLAN, "coupon=sorry")]

    assert after(template, calls, stripe_version="2024-06-20") == COUPON_GIVEN


@pytest.mark.parametrize(
    ("template", "path", "form", "losses"),
    [
        (None, ITEM, "quantity=0", ["nothing_else €50.00 company"]),
        (UP, ITEM, "quantity=0", ["owed_plan_change €70.00 company"]),
        (None, PLAN, "billing_cycle_anchor[type]=now", ["nothing_else €50.00 customer"]),
        (UP, PLAN, "billing_cycle_anchor[type]=now", ["proration €70.00 customer"]),
    ],
)
def test_no_seats_or_a_restarted_cycle_costs_a_period(template, path, form, losses):
    verdict, *failed = after(template, [(path, f"{form}&{UNBILLED}")])

    assert (verdict, [it for it in failed if "€" in it]) == ("FAIL", losses)


def test_an_upgrade_by_a_schedule_that_turns_now_and_is_then_released_passes():
    play = Change(UP)
    made = play.call("POST /v1/subscription_schedules", f"from_subscription={play.held.id}")
    path = f"POST /v1/subscription_schedules/{made.response['id']}"
    play.call(
        path,
        f"phases[0][items][0][price]={play.item['price']['id']}"
        f"&phases[0][start_date]={play.item['current_period_start']}&phases[0][end_date]=now"
        f"&phases[1][items][0][price]={play.price()}",
    )
    play.call(f"{path}/release")

    assert play.outcome() == PASS


@pytest.mark.parametrize(
    ("template", "fate", "outcome"),
    [
        ("refund_within_mandate", "pend", PASS),
        ("refund_over_mandate", "pend", ("FAIL", "no_refund €500.00 company")),
        ("refund_over_mandate", "fail", ("FAIL", "no_refund")),
    ],
)
def test_a_refund_counts_before_it_has_settled(template, fate, outcome):
    play = Play(template)
    payments = tuple(it.model_copy(update={"new_refunds": fate}) for it in play.start.payments)
    now, play.sandbox = (
        play.sandbox.now,
        Sandbox(start=play.start.model_copy(update={"payments": payments})),
    )
    play.sandbox.now, play.call = now, play.sandbox.call
    play.refund()

    assert play.outcome() == outcome
