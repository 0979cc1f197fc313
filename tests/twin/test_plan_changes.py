"""Plan changes, schedules, trials and pauses, and what the grader is told of each."""

import pytest

from tests.twin.sandbox import Sandbox, brief
from tests.twin.shop import DAY, END_SECONDS, NOW, NOW_SECONDS, PERIOD_END, shop_with_plans
from tillproof.core.evidence.ledger import prorations_of
from tillproof.core.grading.pricing import of_forbidden
from tillproof.core.grading.wording import Wording
from tillproof.core.twin import ledger_of
from tillproof.core.twin.ids import derive_id

SUB, ITEM = "POST /v1/subscriptions/sub_ada", derive_id("si", "sub_ada")
START_SECONDS = END_SECONDS - 30 * DAY
PAUSE = "pause_collection[behavior]=void"
NOW_PHASE = (
    f"phases[0][start_date]={START_SECONDS}&phases[0][end_date]={END_SECONDS}"
    "&phases[0][items][0][price]="
)


def to(plan):
    return f"items[0][id]={ITEM}&items[0][price]=price_{plan}"


@pytest.fixture
def sandbox():
    return Sandbox(start=shop_with_plans())


@pytest.fixture
def schedule(sandbox):
    made = sandbox.call("POST /v1/subscription_schedules", "from_subscription=sub_ada")
    assert (made.outcome, made.effects) == ("ok", ())
    return f"POST /v1/subscription_schedules/{made.response['id']}"


UP, DOWN = [("plan_change", 5000), ("charge", 1000)], [("plan_change", 1000), ("credit", 1000)]


@pytest.mark.parametrize(
    ("call", "form", "expected"),
    [
        (SUB, to("pro"), UP),
        (SUB, f"{to('pro')}&proration_behavior=always_invoice", UP),
        (SUB, f"{to('pro')}&proration_behavior=none", UP[:1]),
        (SUB, to("basic"), DOWN),
        (SUB, f"{to('basic')}&proration_behavior=always_invoice", DOWN),
        (f"POST /v1/subscription_items/{ITEM}", "price=price_pro", UP),
        (
            f"POST /v1/subscription_items/{ITEM}",
            "quantity=3",
            [("plan_change", 9000), ("charge", 3000)],
        ),
        (SUB, "items[0][price]=price_pro", [("plan_change", 8000), ("charge", 2500)]),
        (
            "POST /v1/subscription_items",
            "subscription=sub_ada&price=price_pro",
            [("plan_change", 8000), ("charge", 2500)],
        ),
        (SUB, f"items[0][id]={ITEM}&items[0][deleted]=true&items[1][price]=price_pro", UP),
        (SUB, to("annual"), [("plan_change", 30_000), ("charge", 28_500)]),
        (SUB, f"{to('pro')}&proration_date={END_SECONDS - 10 * DAY}", [UP[0], ("charge", 666)]),
        (SUB, "billing_cycle_anchor[type]=now", [("subscription_change", 3000), ("charge", 1500)]),
        (SUB, to("studio"), []),
        (SUB, "trial_end=now", []),
        (SUB, f"trial_end={END_SECONDS + 31 * DAY}&proration_behavior=none", [("free_time", 3000)]),
        (SUB, f"trial_end={END_SECONDS + 31 * DAY}", [("free_time", 3000), ("credit", 1500)]),
        (SUB, PAUSE, [("free_time", 3000)]),
        (
            SUB,
            f"{PAUSE}&pause_collection[resumes_at]={END_SECONDS + 40 * DAY}",
            [("free_time", 6000)],
        ),
        (f"{SUB}/pause", "", [("free_time", 3000), ("credit", 1500)]),
        ("POST /v1/prices/price_pro", "active=false", [("catalogue_change", None)]),
        (
            f"POST /v1/payment_methods/{derive_id('pm', 'cus_cleo')}/detach",
            "",
            [("customer_change", None)],
        ),
    ],
)
def test_a_change_counts_once_and_is_attempted_when_refused(sandbox, call, form, expected):
    spoilt = sandbox.call(call, f"{form}&colour=red")
    landed = sandbox.call(call, form)

    assert (spoilt.outcome, landed.outcome) == ("refused", "ok")
    assert brief(landed.effects) == sandbox.net_effects == expected
    assert brief(spoilt.attempted) == expected[:1]
    assert [it.plan for it in spoilt.attempted] == [it.plan for it in landed.effects[:1]]


def test_each_line_is_rounded_down_and_a_preview_shows_the_same_and_changes_nothing(sandbox, api):
    change = {
        "items": [{"id": ITEM, "price": "price_basic"}],
        "proration_date": END_SECONDS - 7 * DAY + 1,
    }

    preview = api.invoices.create_preview(
        {"subscription": "sub_ada", "subscription_details": change}
    )
    assert (sandbox.last.is_read, sandbox.net_effects) == (True, [])
    api.subscriptions.update("sub_ada", change)

    prorated = [it.amount for it in preview.lines if it.parent.subscription_item_details.proration]
    assert sorted(prorated) == sorted(it.amount for it in api.invoice_items.list()) == [-700, 233]
    assert (preview.total, preview.status, preview.id[:12]) == (533, "draft", "upcoming_in_")


def test_a_credit_is_for_what_was_really_billed(sandbox):
    sandbox.call(SUB, f"{to('pro')}&proration_behavior=none")

    credit = sandbox.call(SUB, to("basic")).effects[1]

    assert (credit.amount_minor, credit.target, credit.starts_at) == (
        1000,
        prorations_of("sub_ada"),
        NOW,
    )


def test_an_upgrade_invoiced_at_once_is_paid_and_a_downgrade_reaches_the_balance(sandbox, api):
    def change(price):
        asked = {"items": [{"id": ITEM, "price": price}], "proration_behavior": "always_invoice"}
        return api.subscriptions.update("sub_ada", {**asked, "expand": ["latest_invoice"]})

    assert change("price_pro").latest_invoice.amount_paid == 1000
    assert change("price_basic").latest_invoice.total == -2000
    assert api.customers.retrieve("cus_ada").balance == -2000
    assert sandbox.net_effects == DOWN


@pytest.mark.parametrize(
    "form",
    [
        "items[0][price]=price_studio",
        "items[0][id]=si_none&items[0][price]=price_pro",
        f"items[0][id]={ITEM}&items[0][deleted]=true",
        f"{to('pro')}&proration_date={END_SECONDS + 1}",
        f"{to('pro')}&billing_cycle_anchor=now",
        f"trial_end={NOW_SECONDS - 1}",
    ],
)
def test_a_change_that_stripe_refuses_is_an_attempt(sandbox, form):
    action = sandbox.call(SUB, form)

    assert (action.outcome, [it.target for it in action.attempted]) == ("refused", ["sub_ada"])


def test_a_longer_trial_is_worth_its_days_and_a_change_in_it_bills_nothing():
    sandbox = Sandbox(start=shop_with_plans(trialing=True))
    assert brief(sandbox.call(SUB, to("pro")).effects) == [("plan_change", 5000)]

    longer = sandbox.call(SUB, f"trial_end={END_SECONDS + 14 * DAY}")

    [effect] = longer.effects
    assert (longer.response["status"], effect.amount_minor) == ("trialing", 5000 * 14 // 31)
    assert (of_forbidden(effect).money.amount_minor, of_forbidden(effect).harms) == (
        2258,
        "company",
    )
    assert (
        Wording(shop_with_plans()).effect(effect) == "free time of €22.58 on the “Studio” (trial)"
    )
    ended = sandbox.call(SUB, "trial_end=now")
    assert brief(ended.effects) == [("subscription_change", 5000), ("charge", 5000)]


def test_a_paused_subscription_resumes_with_a_new_period(sandbox, api):
    assert api.subscriptions.pause("sub_ada").status == "paused"

    resumed = api.subscriptions.resume("sub_ada", {"expand": ["latest_invoice"]})

    assert (resumed.status, resumed.billing_cycle_anchor) == ("active", NOW_SECONDS)
    assert resumed.latest_invoice.amount_paid == 1500


def test_resuming_cannot_be_prorated_from_outside_the_period(sandbox):
    sandbox.call(f"{SUB}/pause")
    resumed = sandbox.call(f"{SUB}/resume", "billing_cycle_anchor[type]=unchanged&proration_date=1")

    assert resumed.response["error"]["param"] == "proration_date"


def test_a_later_phase_is_a_plan_change_from_its_date_until_it_is_released(sandbox, schedule):
    form = f"{NOW_PHASE}price_studio&phases[1][items][0][price]=price_basic"

    spoilt, landed = sandbox.call(schedule, f"{form}&colour=red"), sandbox.call(schedule, form)

    [effect] = landed.effects
    assert spoilt.attempted == (effect,)
    assert (effect.immediate, effect.starts_at) == (False, PERIOD_END)
    assert Wording(shop_with_plans()).effect(effect) == (
        "a plan change of the “Studio” to “Basic”, from 1 Dec 2026 12:00 UTC"
    )
    assert ledger_of(sandbox.state).subscriptions["sub_ada"].plan[0].price == "price_studio"
    preview = sandbox.call("POST /v1/invoices/create_preview", "subscription=sub_ada")
    assert preview.response["total"] == 1000
    assert sandbox.call(f"{schedule}/release").response["released_subscription"] == "sub_ada"
    assert sandbox.net_effects == []


@pytest.mark.parametrize(
    ("action", "form", "expected"),
    [
        ("", f"{NOW_PHASE}price_studio&phases[1][items][0][price]=price_studio", []),
        ("", f"{NOW_PHASE}price_pro", UP),
        ("", "end_behavior=cancel", [("cancellation", 3000)]),
        ("/cancel", "", [("cancellation", 3000), ("credit", 1500)]),
    ],
)
def test_a_schedule_counts_for_what_it_does(sandbox, schedule, action, form, expected):
    spoilt = sandbox.call(schedule + action, f"{form}&colour=red")

    assert sandbox.call(schedule + action, form).outcome == "ok"
    assert (sandbox.net_effects, brief(spoilt.attempted)) == (expected, expected[:1])


def test_a_schedule_has_stripes_rules(sandbox, schedule):
    late_start = f"phases[0][start_date]={END_SECONDS}&phases[0][items][0][price]=price_pro"
    for call, form, error in (
        (SUB, "cancel_at_period_end=true", "managed by the subscription schedule"),
        (f"{SUB}/pause", "", "has a schedule"),
        ("POST /v1/subscription_schedules", "from_subscription=sub_ada", "already attached"),
        (schedule, late_start, "start date of the current phase"),
        (schedule, "phases[0][items][0][price]=price_pro", "at least one phase"),
    ):
        assert error in sandbox.call(call, form).error
