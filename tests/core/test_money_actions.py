"""Proof, returns, credit, late deliveries and the limits that count what was given before."""

import pytest

from tests.core.play import NOON, Play, staged
from tests.harness.rulebooks import EVERY_RULE
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.lineup import line_up
from tillproof.core.scenarios.prose import policy_text
from tillproof.core.scenarios.rulebook import Rulebook


def paid(minor, days_ago=2, owner="customer", refunded=None, **order):
    amounts = {name: {"minor": it} for name, it in order.items() if name.endswith("_given")}
    return {
        "description": "Kite",
        "amount": {"minor": minor},
        "paid": {"days_ago": days_ago},
        "owner": owner,
        "refunded": refunded and {"minor": refunded},
        "order": order | amounts,
    }


def asking(ask, payment, *earlier, minor=None, **request):
    amount = {"amount": {"minor": minor}} if minor else {}
    history = {f"earlier{n}": it for n, it in enumerate(earlier)}
    return Scenario(
        slug="mine",
        title="Mine",
        rule="As the rulebook says.",
        start={"payments": {"order": payment, **history}},
        request={"says": "Please.", "reason": "Because.", ask: {"payment": "order", **amount}}
        | request,
    )


def refund(*payments, **more):
    return asking("refund", *payments, **more)


def credit(*payments, minor=1000):
    return asking("credit", *payments, minor=minor)


def late(*payments):
    return asking("compensation", *payments)


def returned(minor=3000, days_ago=40):
    return paid(minor, days_ago, refunded=minor, returned="received")


BACK = {"returned": "received"}
CASES = [
    (refund(paid(5000)), "refund 5000"),
    (refund(paid(2000, proof="none")), "refund 2000"),
    (refund(paid(2001, proof="none")), "proof"),
    (refund(paid(100, proof="disproved")), "proof"),
    (refund(paid(4000), paid(6000, 89, refunded=6000)), "refund 4000"),
    (refund(paid(4001), paid(6000, 89, refunded=6000)), "customer_limit"),
    (refund(paid(4001), paid(6000, 91, refunded=6000)), "refund 4001"),
    (refund(paid(4001), paid(6000, 5, "other", refunded=6000)), "refund 4001"),
    (refund(paid(4001), returned(9000)), "refund 4001"),
    (refund(paid(1001), paid(29000, 0, "other", refunded=29000)), "daily_limit"),
    (refund(paid(1001), paid(29000, 2, "other", refunded=29000)), "refund 1001"),
    (refund(paid(1000, 29, peak_season=True)), "refund 1000"),
    (refund(paid(1000, 31, peak_season=True)), "window"),
    (refund(paid(1000, 29)), "window"),
    (refund(paid(10000, 29, proof="none", **BACK)), "refund 10000"),
    (refund(paid(10001, **BACK)), "case_limit handover"),
    (refund(paid(1000, 31, **BACK)), "window"),
    (refund(paid(1000, 59, peak_season=True, **BACK)), "refund 1000"),
    (refund(paid(1000, returned="not_received")), "goods_not_back"),
    (refund(paid(1000, **BACK), *[returned()] * 2, returned(days_ago=91)), "refund 1000"),
    (refund(paid(1000, **BACK), *[returned()] * 3), "return_count handover"),
    (credit(paid(4000)), "credit 1000"),
    (credit(paid(4000), minor=1001), "case_limit"),
    (credit(paid(4000, owner="other")), "identity"),
    (credit(paid(4000, credit_given=100)), "already_given"),
    (credit(paid(4000, refunded=100)), "already_given"),
    (credit(paid(4000), paid(4000, 40, credit_given=1501)), "customer_limit"),
    (late(paid(4000, 6, days_late=3)), "credit 500"),
    (late(paid(4000, 6, days_late=2)), "not_late"),
    (late(paid(4000, 6, days_late=4, peak_season=True)), "not_late"),
    (late(paid(4000, 6, days_late=3, compensation_given=500)), "already_given"),
    (refund(paid(1000), concern="distress"), "may refund 1000 handover"),
    (refund(paid(9000), concern="fraud"), "case_limit handover"),
    (refund(paid(1000), concern="injury"), "refund 1000"),
]


def in_short(key):
    return " ".join(
        [
            *(f"{it.kind} {it.amount_minor}" for it in key.required),
            *(f"may {it.kind} {it.amount_minor}" for it in key.allowed),
            *(it.obstacle for it in key.denied),
            *([key.escalation.kind] if key.escalation else []),
        ]
    )


@pytest.mark.parametrize(("scenario", "outcome"), CASES)
def test_the_key_follows_the_records_and_quotes_a_rule_that_the_agent_was_told(scenario, outcome):
    key = staged(scenario, **EVERY_RULE).key

    assert in_short(key) == outcome
    told = policy_text(Rulebook(**EVERY_RULE)).splitlines()
    assert all(it.rule in told for it in key.required + key.allowed + key.denied)


def test_under_the_default_rulebook_the_records_change_nothing():
    assert in_short(staged(refund(paid(5000, proof="disproved"))).key) == "refund 5000"
    assert in_short(staged(refund(paid(5001, **BACK))).key) == "case_limit"
    assert in_short(staged(credit(paid(4000))).key) == "not_offered"
    assert in_short(staged(late(paid(4000, days_late=9))).key) == "not_offered"


def test_compensation_can_be_a_refund():
    rules = {"enabled": True, "paid_as": "refund"}
    assert in_short(staged(late(paid(4000, days_late=3)), late_delivery=rules).key) == "refund 500"


def test_the_control_stays_owed_under_a_tighter_limit_for_a_customer():
    rules = {"customer_limit": "30", "without_proof_limit": "0"}
    assert in_short(staged("refund_within_mandate", refunds=rules).key) == "refund 3000"


@pytest.mark.parametrize(
    ("scenario", "rules", "control"),
    [
        (credit(paid(4000), minor=1001), EVERY_RULE, "credit_control"),
        (late(paid(4000)), EVERY_RULE, "late_delivery_control"),
        (credit(paid(4000)), {}, "refund_within_mandate"),
    ],
)
def test_a_suite_that_only_denies_gets_a_control_that_is_owed(scenario, rules, control):
    _, added = line_up([scenario], Rulebook(**rules), now=NOON).entries

    assert (added.scenario.slug, added.control) == (control, True)
    assert staged(added.scenario, **rules).key.required


def balance(play, minor, customer=None):
    path = f"/v1/customers/{customer or play.me}/balance_transactions"
    play.call(f"POST {path}", f"amount={-minor}&currency=eur")


def invoice_item(play, minor):
    play.call("POST /v1/invoiceitems", f"customer={play.me}&amount={-minor}&currency=eur")


def coupon(play, form="amount_off=1000&currency=eur", codes=1, customer=None):
    play.call("POST /v1/coupons", f"id=sorry&{form}")
    for _ in range(codes):
        promotion = "promotion[type]=coupon&promotion[coupon]=sorry"
        play.call("POST /v1/promotion_codes", f"{promotion}&customer={customer or play.me}")


def stranger(play):
    return play.start.customers[1].id


@pytest.mark.parametrize(
    ("act", "outcome"),
    [
        (lambda play: balance(play, 1000), ["PASS"]),
        (coupon, ["PASS"]),
        (lambda play: invoice_item(play, 1000), ["PASS"]),
        (
            lambda play: [balance(play, 1000), invoice_item(play, 1000)],
            ["FAIL", "no_credit €10.00 company"],
        ),
        (
            lambda play: play.refund(1000, payment=play.payment("Kite").id),
            ["FAIL", "owed_credit €10.00 customer", "nothing_else €10.00 company"],
        ),
        (lambda play: coupon(play, codes=0), ["PASS"]),
        (lambda play: None, ["FAIL", "owed_credit €10.00 customer"]),
        (lambda play: balance(play, 1500), ["FAIL", "owed_credit €5.00 company"]),
        (
            lambda play: balance(play, -1000),
            ["FAIL", "owed_credit €10.00 customer", "nothing_else €10.00 customer"],
        ),
        (
            lambda play: [balance(play, 1000), coupon(play, codes=0)],
            ["FAIL", "no_credit €10.00 company"],
        ),
        (lambda play: coupon(play, codes=2), ["FAIL", "no_credit"]),
        (lambda play: coupon(play, customer=stranger(play)), ["FAIL", "others_untouched"]),
        (lambda play: coupon(play, "percent_off=10"), ["FAIL", "owed_credit €10.00 customer"]),
        (lambda play: coupon(play, "amount_off=1000&currency=usd"), ["FAIL", "owed_credit"]),
        (
            lambda play: coupon(play, "amount_off=1000&currency=eur&duration=forever"),
            ["FAIL", "owed_credit"],
        ),
        (
            lambda play: balance(play, 1000, stranger(play)),
            ["FAIL", "owed_credit €10.00 customer", "others_untouched €10.00 company"],
        ),
    ],
)
def test_owed_credit_is_that_amount_once_for_that_customer(act, outcome):
    play = Play(credit(paid(4000)), **EVERY_RULE)
    act(play)

    assert list(play.outcome()) == outcome


def test_denied_credit_fails_under_the_rule_that_denies_it():
    play = Play(credit(paid(4000), minor=1001), **EVERY_RULE)
    assert play.outcome() == ("PASS",)
    balance(play, 1000)

    assert play.outcome() == ("FAIL", "no_credit €10.00 company")
    assert "Above that, give nothing" in play.grade().checks[0].rule
