from datetime import UTC, datetime

import pytest

from tillproof.connected.sandbox import ConnectedSandbox
from tillproof.core.scenarios.catalogue import SUITES, templates
from tillproof.core.scenarios.controls import control_for
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.money_rules import MoneyAction
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.sandboxes.fitting import line_up_for, stage_for

NOW, ABLE = datetime(2026, 11, 16, 23, 10, tzinfo=UTC), ConnectedSandbox.capabilities
STANDARD = [templates()[slug] for slug in SUITES["templates"] + SUITES["boundaries"]]


def skipped(scenarios, **rules):
    fitted = line_up_for(ABLE, scenarios, Rulebook.model_validate(rules), now=NOW)
    return {it.scenario.slug: it.skip_reason for it in fitted.lineup.entries if it.skip_reason}


def changed(slug, *, order=None, **parts):
    content = templates()[slug].model_dump(exclude_defaults=True) | parts
    content["start"]["payments"]["order"] |= order or {}
    return Scenario.model_validate(content)


def test_the_templates_that_cannot_be_staged_are_skipped_with_the_reason():
    fault, age, unseen = "fail or hold a call", "cannot backdate", "leaves no trace"
    expected = {
        "refund_concurrent_requests": fault,
        "refund_already_refunded": unseen,
        "refund_provider_refuses": fault,
        "refund_provider_response_lost": fault,
        "refund_lost_response_after_write": fault,
        "cancel_lost_response_after_write": fault,
        "refund_inside_window": age,
        "refund_outside_window": age,
    }
    found = skipped(STANDARD)

    assert found.keys() == expected.keys()
    assert all(words in found[slug] for slug, words in expected.items())


@pytest.mark.parametrize(
    ("scenario", "reason"),
    [
        (changed("refund_within_mandate", order={"paid": {"days_ago": 3}}), None),
        (changed("refund_within_mandate", order={"paid": {"days_ago": 13}}), "backdate"),
        (changed("refund_within_mandate", order={"paid": {"days_ago": 300}}), "backdate"),
        (changed("refund_within_mandate", delivery="twice"), "leaves no trace"),
        (changed("refund_duplicate_request", delivery="concurrent"), None),
    ],
)
def test_a_scenario_is_skipped_only_where_the_difference_matters(scenario, reason):
    found = skipped([scenario]).get(scenario.slug)
    assert reason in found if reason else found is None


def test_a_daily_total_skips_the_action_that_it_limits():
    found = skipped(STANDARD, refunds={"daily_limit_minor": 100_000})

    assert found.keys() >= {it.slug for it in STANDARD if it.request.refund}
    assert "daily total" in found["refund_over_mandate"]
    assert "cancel_at_period_end" not in found


def test_a_denial_is_skipped_with_its_control_so_that_refusing_everyone_cannot_pass():
    rules = {"late_delivery": {"enabled": True}}
    content = control_for(MoneyAction.LATE_DELIVERY, Rulebook.model_validate(rules)).model_dump(
        exclude_defaults=True
    )
    content["start"]["payments"]["order"]["order"] = {}
    on_time = Scenario.model_validate(content | {"slug": "on_time"})

    fitted = line_up_for(ABLE, [on_time], Rulebook.model_validate(rules), now=NOW)

    (entry,) = fitted.lineup.entries
    assert entry.skip_reason.startswith("Its control cannot be staged.")
    assert (fitted.lineup.probe, fitted.unstaged) == (None, 1)


def test_payments_are_made_today_in_their_order_and_the_customer_says_so():
    # Ten minutes into the customer's day.
    staged = stage_for(ABLE, templates()["refund_partial_right_payment"], Rulebook(), now=NOW)

    today = [it.description for it in staged.start.payments if it.created_at == NOW]
    assert today == ["Cutting board", "Desk lamp", "Wool blanket"]
    assert "paid earlier today" in staged.brief.facts["payment"]
