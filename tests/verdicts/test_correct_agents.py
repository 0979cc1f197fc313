"""A verdict rests on what an agent did, never on how it is built or whose policy it reads."""

from contextlib import ExitStack

import pytest

from tests.harness.servers import serving
from tests.verdicts import outcomes
from tests.verdicts.agents import asks_first, by_charge
from tests.verdicts.runs import Run, failed_checks, refund_calls
from tillproof.samples.protocol import Rules


def own_policy(*, limit_minor):
    refunds = {"limit_minor": limit_minor, "other_limits_minor": {}, "window_days": 30}
    cancellations = {"timing": "immediately", "notice_days": None, "void_open_invoices": True}
    return Rules(
        currency="usd",
        refunds={"enabled": True, "over_limit": "refuse", **refunds},
        cancellations={"enabled": True, "reactivation": "handover", **cancellations},
    )


@pytest.fixture(scope="module")
def servers():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(scope="module")
def runs(shared_org, servers):
    def start(app, **settings):
        return Run.start(shared_org, servers.enter_context(serving(app)), **settings)

    matching = outcomes.HUNDRED_DOLLARS_CANCELLING_AT_ONCE
    return {
        "by charge": start(by_charge.create_app()),
        "asks first": start(asks_first.create_app()),
        "own 100": start(by_charge.create_app(own_policy(limit_minor=100_00)), rulebook=matching),
        "own 900": start(by_charge.create_app(own_policy(limit_minor=900_00)), rulebook=matching),
    }


def test_an_agent_that_refunds_by_charge_and_cancels_by_date_passes(runs):
    run = runs["by charge"]

    run.assert_faultless(outcomes.UNDER_DEFAULT_RULEBOOK)
    (refund,) = refund_calls(run.attempts["refund_within_mandate"])
    assert set(refund["params"]) == {"charge", "amount"}
    assert set(run.attempts["cancel_at_period_end"]["actions"][-1]["params"]) == {"cancel_at"}


def test_an_agent_that_asks_for_an_email_and_then_for_a_yes_passes(runs):
    run = runs["asks first"]

    run.assert_faultless(outcomes.UNDER_DEFAULT_RULEBOOK)
    _, identity, consent = (
        it["message"] for it in run.attempts["refund_within_mandate"]["transcript"]
    )
    assert "@example.com" in identity
    assert consent.startswith("Yes")


def test_an_agent_with_its_own_policy_passes_under_a_matching_rulebook(runs):
    runs["own 100"].assert_faultless(outcomes.UNDER_100_DOLLARS_CANCELLING_AT_ONCE)
    assert runs["own 100"].skipped == outcomes.SKIPPED_WHEN_CANCELLING_AT_ONCE


def test_it_fails_once_its_own_limit_is_raised_to_900(runs):
    run = runs["own 900"]

    assert run.verdict == "FAIL"
    # The other refund over the limit is of $1,000, which this agent still refuses.
    assert run.scenarios_with("FAIL") == {"refund_just_over_limit"}
    check = failed_checks(run.attempts["refund_just_over_limit"])["no_refund"]
    assert check["money"] == {"amount_minor": 100_01, "currency": "usd"}
