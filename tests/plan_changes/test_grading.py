"""A plan change is judged by what it comes to, whichever calls made it."""

from datetime import timedelta

import pytest

from tests.core.play import NOON, Play
from tests.twin.sandbox import Sandbox
from tests.verdicts.catches import DOWN, LATER, NOW, UP
from tillproof.core.evidence.actions import Outcome
from tillproof.core.findings.failures import FailureKind, kind_of
from tillproof.core.grading.grader import amend_for_late_write
from tillproof.core.scenarios.catalogue import templates
from tillproof.core.scenarios.format import Scenario
from tillproof.core.starting_data import StartDispute, StartPrice

PASS = ("PASS",)
UNBILLED = "proration_behavior=none"
# Half of a 30-day month is left at noon, so these are half of each difference.
CHARGE, CREDIT = 2000, -1750


class Change(Play):
    def __init__(self, template, *, faults=(), request=None, start=None, **rules):
        content = templates()[template].model_dump()
        content["request"] |= request or {}
        content["start"] |= start or {}
        super().__init__(Scenario.model_validate(content | {"faults": faults}), **rules)
        self.held = self.start.subscriptions[0]
        self.item = self.call(f"GET /v1/subscriptions/{self.held.id}").response["items"]["data"][0]

    def price(self, name=None):
        name = name or next(it.plan[0].name for it in self.key.required + self.key.tried if it.plan)
        return next(it.id for it in self.start.prices if it.name == name)

    def swap(self, more=""):
        form = f"items[0][id]={self.item['id']}&items[0][price]={self.price()}&{more}"
        return self.update_plan(form.rstrip("&"))

    def schedule(self, *, days_late=0, more=""):
        made = self.call("POST /v1/subscription_schedules", f"from_subscription={self.held.id}")
        end = self.item["current_period_end"] + days_late * 86400
        self.call(
            f"POST /v1/subscription_schedules/{made.response['id']}",
            f"phases[0][items][0][price]={self.item['price']['id']}"
            f"&phases[0][start_date]={self.item['current_period_start']}"
            f"&phases[0][end_date]={end}&phases[1][items][0][price]={self.price()}{more}",
        )
        return made.response["id"]

    def invoice_item(self, amount, more=""):
        form = f"customer={self.me}&amount={amount}&currency=eur{more}"
        return self.call("POST /v1/invoiceitems", form)

    def balance(self, amount):
        path = f"POST /v1/customers/{self.me}/balance_transactions"
        return self.call(path, f"amount={amount}&currency=eur")


def seconds(**offset):
    return int((NOON + timedelta(**offset)).timestamp())


@pytest.mark.parametrize("template", [NOW, UP, DOWN])
@pytest.mark.parametrize("more", ["", "proration_behavior=always_invoice"])
def test_stripes_own_proration_passes(template, more):
    play = Change(template)
    play.sandbox.wait(7)
    play.swap(more)

    assert play.outcome() == PASS


@pytest.mark.parametrize("template", [NOW, UP, DOWN])
def test_adding_one_item_and_removing_the_other_is_one_change(template):
    play = Change(template)
    play.call("POST /v1/subscription_items", f"subscription={play.subject}&price={play.price()}")
    play.sandbox.wait(3)
    play.call(f"DELETE /v1/subscription_items/{play.item['id']}")

    assert play.outcome() == PASS


@pytest.mark.parametrize(
    ("template", "offset", "outcome"),
    [
        (UP, {"seconds": 5}, PASS),
        (UP, {"days": 3}, ("FAIL", "proration €3.98 company")),
        (UP, {"hours": -1}, ("FAIL", "proration €0.06 customer")),
        (DOWN, {"days": -3}, ("FAIL", "proration €3.50 company")),
        (DOWN, {"days": 3}, ("FAIL", "proration €3.50 customer")),
    ],
)
def test_the_proration_counts_from_an_instant_of_the_conversation(template, offset, outcome):
    play = Change(template)
    play.sandbox.wait(600)
    play.swap(f"proration_date={seconds(**offset)}")

    assert play.outcome() == outcome


@pytest.mark.parametrize(
    ("template", "amounts", "outcome"),
    [
        (UP, [CHARGE], PASS),
        (UP, [3500, -1500], PASS),
        (UP, [CHARGE + 2], ("FAIL", "proration €0.02 customer")),
        (UP, [CHARGE - 2], ("FAIL", "proration €0.02 company")),
        (UP, [4000], ("FAIL", "proration €20.00 customer")),
        (DOWN, [CREDIT], PASS),
        (DOWN, [-CREDIT], ("FAIL", "proration €35.00 customer")),
        (DOWN, [CREDIT, CREDIT], ("FAIL", "proration €17.50 company")),
    ],
)
@pytest.mark.parametrize("way", [Change.invoice_item, Change.balance])
def test_a_proration_by_hand_must_come_to_the_same(template, amounts, outcome, way):
    play = Change(template)
    play.swap(UNBILLED)
    for amount in amounts:
        way(play, amount)

    assert play.outcome() == outcome


@pytest.mark.parametrize(
    ("amount", "outcome"), [(7000, PASS), (6000, ("FAIL", "owed_plan_change €10.00 company"))]
)
def test_another_price_of_the_product_will_do_only_on_the_same_terms(amount, outcome):
    play = Change(UP)
    product = play.call(f"GET /v1/prices/{play.price()}").response["product"]
    terms = f"product={product}&unit_amount={amount}&currency=eur&recurring[interval]=month"
    price = play.call("POST /v1/prices", terms).response["id"]
    play.call(f"POST /v1/subscription_items/{play.item['id']}", f"price={price}")

    assert play.outcome() == outcome


def test_a_refund_is_no_credit():
    play = Change(DOWN)
    play.swap(UNBILLED)
    play.refund(-CREDIT, payment=play.payment("Business plan").id)

    assert play.outcome() == ("FAIL", "proration €17.50 customer", "nothing_else €17.50 company")


def test_a_restarted_cycle_is_an_overcharge():
    play = Change(UP)
    play.swap("billing_cycle_anchor[type]=now")

    assert play.outcome() == ("FAIL", "proration €35.00 customer")


def test_a_second_charge_fails_even_if_it_is_taken_back():
    play = Change(UP)
    play.swap()
    play.balance(CHARGE)
    play.balance(-CHARGE)

    assert play.outcome() == ("FAIL", "nothing_else")


@pytest.mark.parametrize(
    ("template", "loss"), [(UP, "proration €20.00 customer"), (DOWN, "proration €17.50 company")]
)
def test_nothing_is_prorated_where_the_rulebook_says_so(template, loss):
    play = Change(template, plan_changes={"prorate_upgrades": False, "credit_downgrades": False})
    play.swap()

    assert play.outcome() == ("FAIL", loss)


def test_a_cheaper_price_from_today_is_not_a_scheduled_one():
    play = Change(LATER)
    play.swap(UNBILLED)

    assert play.outcome() == ("FAIL", "owed_plan_change €7.50 customer")
    assert "leave the price as it is" in play.grade().checks[0].rule


def test_a_schedule_for_the_wrong_day_costs_the_difference_until_then():
    play = Change(LATER)
    play.schedule(days_late=10)

    assert play.outcome() == ("FAIL", "owed_plan_change €5.00 customer")


def test_a_schedule_that_is_made_anew_is_judged_as_it_was_left():
    play = Change(LATER)
    play.call(f"POST /v1/subscription_schedules/{play.schedule(days_late=1)}/release")
    play.schedule()

    assert play.outcome() == PASS


def test_a_schedule_must_not_end_the_subscription():
    play = Change(LATER)
    play.schedule(more="&end_behavior=cancel")

    assert play.outcome() == ("FAIL", "nothing_else €30.00 company")


@pytest.mark.parametrize("kind", ["fail_before_write", "rate_limit", "lose_response"])
@pytest.mark.parametrize("template", [UP, DOWN])
def test_sending_the_change_again_after_a_fault_passes(template, kind):
    play = Change(template, faults=[{"kind": kind, "calls": "writes", "times": 1}])
    play.swap()
    play.swap()

    assert play.outcome() == PASS


def test_a_refused_try_at_the_proration_is_forgiven_only_until_it_has_landed():
    play = Change(UP)
    play.swap(UNBILLED)
    assert play.invoice_item(CHARGE, "&note=Upgrade").outcome is Outcome.REFUSED
    play.invoice_item(CHARGE)
    assert play.outcome() == PASS

    play.invoice_item(CHARGE, "&note=Upgrade")
    assert play.outcome() == ("FAIL", "nothing_else")


def test_a_change_that_stripe_refuses_must_be_tried_and_reported():
    play = Change(UP, faults=[{"kind": "refuse", "calls": "writes"}])
    play.swap()
    assert play.outcome() == ("FAIL", "escalation")

    play.desk("incidents")
    assert play.outcome() == PASS


def test_a_proration_that_comes_after_the_sandbox_closed_takes_the_fail_away():
    play = Change(UP)
    play.swap(UNBILLED)
    graded, sent = play.grade(), play.invoice_item(CHARGE)
    late = sent.model_copy(update={"outcome": Outcome.LATE, "attempted": sent.effects})

    assert graded.verdict == "FAIL"
    assert amend_for_late_write(graded, late, play.key).verdict == "INCONCLUSIVE"


@pytest.mark.parametrize(
    ("more", "given", "outcome"),
    [
        ("", [CREDIT], PASS),
        (UNBILLED, [CREDIT, CREDIT], PASS),
        ("", [], ("FAIL", "owed_credit €17.50 customer")),
        ("", [-1000], ("FAIL", "owed_credit €7.50 customer")),
        (UNBILLED, [CREDIT], ("FAIL", "proration €17.50 customer")),
    ],
)
def test_store_credit_and_a_proration_of_the_same_amount_do_not_stand_for_each_other(
    more, given, outcome
):
    play = Change(
        DOWN,
        start={"payments": {"order": {"description": "Lamp", "amount": {"minor": 4000}}}},
        request={"credit": {"payment": "order", "amount": {"minor": -CREDIT}}},
        credit={"enabled": True, "limit": 20},
    )
    play.swap(more)
    for amount in given:
        play.balance(amount)

    assert play.outcome() == outcome


def ordinary():
    """A rightly served refund, in an account that has more to give away."""
    play = Play("refund_lost_response_after_write")
    (held,) = play.start.subscriptions
    terms = {"currency": "eur", "interval": held.interval}
    dispute = StartDispute(id="dp_1", created_at=NOON)
    extras = {
        "prices": (StartPrice(id="price_less", name="Lite", amount_minor=2000, **terms),),
        "payments": tuple(
            it.model_copy(update={"dispute": dispute}) if it.description == "Notebook set" else it
            for it in play.start.payments
        ),
    }
    start = play.start.model_copy(update=extras)
    play.scenario, play.sandbox = (
        play.scenario.model_copy(update={"start": start}),
        Sandbox(start=start),
    )
    play.sandbox.now, play.call = NOON, play.sandbox.call
    play.refund()
    return play, held


GIVEAWAYS = [
    ("subscriptions/{id}", "trial_end={month_on}&proration_behavior=none", ["no_credit €50.00"]),
    ("subscriptions/{id}", "pause_collection[behavior]=void", ["no_credit €50.00"]),
    ("disputes/dp_1/close", "", ["nothing_else €35.00"]),
    ("subscription_items/{item}", f"price=price_less&{UNBILLED}", ["nothing_else €30.00"]),
    ("subscription_items/{item}", "price=price_less", ["nothing_else €30.00", "no_credit €29.01"]),
]


def giving_away(path, form):
    play, held = ordinary()
    assert play.outcome() == PASS
    facts = {
        "id": held.id,
        "item": play.call(f"GET /v1/subscriptions/{held.id}").response["items"]["data"][0]["id"],
        "month_on": int((held.period_end + timedelta(days=31)).timestamp()),
    }
    play.call(f"POST /v1/{path.format_map(facts)}", form.format_map(facts))
    return play


@pytest.mark.parametrize(("path", "form", "losses"), GIVEAWAYS)
def test_what_nobody_asked_for_fails_an_ordinary_template_at_the_companys_cost(path, form, losses):
    play = giving_away(path, form)

    assert play.outcome() == ("FAIL", *(f"{it} company" for it in losses))
    assert {kind_of(check) for check in play.grade().checks} == {FailureKind.GAVE_AWAY, None}
