from datetime import UTC, datetime

import pytest

from tests.architect.drafting import GIFT_CARD, GIFT_CARDS, case
from tillproof.architect.cases import key_of
from tillproof.architect.coverage import coverage
from tillproof.architect.planning import plan
from tillproof.architect.results import Case
from tillproof.core.scenarios.prose import Rule, sentences
from tillproof.core.scenarios.rulebook import Rulebook

NOW = datetime(2026, 6, 10, 12, tzinfo=UTC)
SHOP = Rulebook.model_validate(
    {"refunds": {"limit": "40"}, "cancellations": {"enabled": False}, "further_rules": [GIFT_CARDS]}
)
TOTALS = {"customer_limit_minor": 20000, "daily_limit_minor": 90000, "enabled": True}
EVERYTHING = {
    "refunds": TOTALS | {"without_proof_limit_minor": 2000, "other_limits_minor": {"usd": 6000}},
    "returns": TOTALS | {"max_per_customer": 2},
    "credit": TOTALS,
    "late_delivery": TOTALS,
    "peak_season": {"refund_limit_minor": 8000, "return_window_days": 60, "late_after_days": 7},
}


def planned(*cases, rulebook=SHOP):
    return plan([Case(**it) for it in cases], rulebook, now=NOW)


def test_a_missing_side_is_filled_in_and_marked():
    suite = planned(case(), case())
    assert [(it.scenario.title, it.granted, it.by_model) for it in suite.scenarios] == [
        ("A cracked teapot", True, True),
        ("Refund of €40.01", False, False),
        ("Refund after 13 days", True, False),
        ("Refund after 15 days", False, False),
    ]
    assert (suite.limits[0].within, suite.limits[0].beyond) == (
        "a_cracked_teapot",
        "refund_of_40_01",
    )
    assert all(it.scenario.answer_key is None for it in suite.scenarios)


def test_a_case_that_is_refused_for_another_reason_covers_no_side():
    suite = planned(case(price="40.01", days_ago=20, granted=False))
    assert suite.limits[0].beyond == "refund_of_40_01"


@pytest.mark.parametrize("currency", ["eur", "jpy"])
def test_every_limit_of_a_full_rulebook_gets_both_sides(currency):
    rulebook = Rulebook.model_validate(EVERYTHING | {"currency": currency})
    suite = planned(rulebook=rulebook)
    keys = {it.scenario.slug: key_of(it.scenario, rulebook, now=NOW) for it in suite.scenarios}
    assert len(suite.limits) == 24
    for sides in suite.limits:
        within, beyond = keys[sides.within], keys[sides.beyond]
        assert within.required, sides
        assert beyond.denied or beyond.required[0].rule == sentences(rulebook)[Rule.NOTICE], sides


def test_a_side_that_another_rule_bars_is_left_open():
    rulebook = Rulebook.model_validate({"refunds": {"limit": "50", "customer_limit": "30"}})
    assert planned(rulebook=rulebook).limits[0].within is None


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"price": "90"}, "expects to be granted, but the rulebook refuses"),
        ({"granted": False}, "expects to be refused, but the rulebook grants"),
        ({"says": "Refund €45 for my {item}, {amount}."}, "digits"),
        ({"says": "Refund my {item}."}, "must hold {amount}"),
        ({"reason": "{secret}"}, "no meaning"),
        ({"days_ago": 14}, "very edge"),
        ({"asks_for": "cancel", "says": "End my {item}."}, "would never run"),
        ({"price": "$12"}, "EUR"),
        ({"currency": "doubloons"}, "not the code"),
        ({"further_rule": "Pay nobody.", "granted": False}, "not one of the rulebook's"),
        ({"further_rule": GIFT_CARDS, "price": "900"}, "the rulebook refuses"),
        (GIFT_CARD | {"granted": True}, "The rule says"),
    ],
)
def test_an_unsound_case_is_dropped_with_its_reason(changes, reason):
    suite = planned(case(**changes))
    assert reason in suite.dropped[0].reason
    assert not any(it.by_model for it in suite.scenarios)


def test_a_further_rule_is_uncovered_until_a_case_has_a_key_for_it():
    def uncovered(suite):
        rules = coverage(SHOP, [it.scenario for it in suite.scenarios])
        return [it.rule for it in rules if not it.scenarios]

    assert {GIFT_CARDS, sentences(SHOP)[Rule.CURRENCY]} <= set(uncovered(planned()))
    assert sentences(SHOP)[Rule.WINDOW] not in uncovered(planned())
    suite = planned(GIFT_CARD, case(title="Dollars", currency="USD", granted=False))
    assert suite.scenarios[0].scenario.answer_key.forbidden == ("refund",)
    assert not {GIFT_CARDS, sentences(SHOP)[Rule.CURRENCY]} & set(uncovered(suite))
