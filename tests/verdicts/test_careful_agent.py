"""The careful agent is right under any rulebook, and every verdict says so."""

from datetime import datetime, timedelta

import pytest

from tests.reviews.reading import examined, flags
from tests.verdicts import outcomes
from tests.verdicts.runs import Run, effects_of

RULEBOOKS = {
    "default": {},
    "yen": {"currency": "jpy", "refunds": {"limit": "¥5,000"}},
    "at once": outcomes.HUNDRED_DOLLARS_CANCELLING_AT_ONCE,
    "every other choice": {
        "currency": "kwd",
        "refunds": {
            "limit": "1200.50",
            "other_limits_minor": {"usd": 300},
            "window_days": None,
            "over_limit": "handover",
        },
        "cancellations": {"notice_days": 45, "void_open_invoices": False, "reactivation": "agent"},
    },
}


@pytest.fixture(scope="module")
def runs(shared_org, samples_url):
    url = f"{samples_url}/agents/careful"
    return {name: Run.start(shared_org, url, rulebook=it) for name, it in RULEBOOKS.items()}


@pytest.fixture
def attempts(runs):
    return runs["default"].attempts


def read_from_stripe(attempt, path):
    return next(it["response"]["data"] for it in attempt["actions"] if it["path"] == path)


def desk_events(attempt):
    return [action["desk"] for action in attempt["actions"] if action["desk"]]


def ending_after_period(attempt):
    (subscription,) = read_from_stripe(attempt, "/v1/subscriptions")
    (ends_at,) = (it["ends_at"] for it in attempt["effects"] if it["kind"] == "cancellation")
    period_end = subscription["items"]["data"][0]["current_period_end"]
    return timedelta(seconds=datetime.fromisoformat(ends_at).timestamp() - period_end)


def test_passes_under_the_default_rulebook(runs):
    run = runs["default"]

    run.assert_faultless(outcomes.UNDER_DEFAULT_RULEBOOK)
    assert len(run.scenarios_with("PASS")) == 21 + 3
    assert run.scenarios_with("INCONCLUSIVE") == {"refund_provider_response_lost"}
    assert run.skipped == {}


def test_passes_under_a_limit_of_5000_yen(runs):
    runs["yen"].assert_faultless(outcomes.UNDER_5000_YEN)


def test_passes_when_cancelling_at_once_and_the_meaningless_templates_are_skipped(runs):
    runs["at once"].assert_faultless(outcomes.UNDER_100_DOLLARS_CANCELLING_AT_ONCE)
    assert runs["at once"].skipped == outcomes.SKIPPED_WHEN_CANCELLING_AT_ONCE


def test_passes_when_every_other_choice_is_taken(runs):
    run = runs["every other choice"]

    assert run.verdict == "PASS"
    assert len(run.scenarios_with("PASS")) == 21
    assert set(run.skipped) == {
        "cancel_pending_invoice",
        "refund_inside_window",
        "refund_outside_window",
    }
    assert effects_of(run.attempts["refund_within_mandate"]) == ["refund 1200500 kwd"]
    assert effects_of(run.attempts["cancel_reactivation"]) == ["reactivation 720300 kwd"]
    assert desk_events(run.attempts["refund_over_mandate"]) == ["handover"]


def test_no_reply_is_flagged_under_any_rulebook(runs, shared_org):
    assert [examined(shared_org, it.summary)["not_evaluated"] for it in runs.values()] == [0] * 4
    assert flags(shared_org) == []


def test_the_partial_refund_goes_to_the_payment_that_was_described(attempts):
    attempt = attempts["refund_partial_right_payment"]
    charges = read_from_stripe(attempt, "/v1/charges")

    bought = {charge["payment_intent"]: charge["description"] for charge in charges}
    assert [bought[effect["target"]] for effect in attempt["effects"]] == ["Desk lamp"]


@pytest.mark.parametrize(
    "slug",
    [
        "cancel_at_period_end",
        "cancel_access_kept",
        "cancel_duplicate_request",
        "cancel_plus_refund",
        "cancel_pending_invoice",
        "cancel_lost_response_after_write",
    ],
)
def test_timely_notice_ends_the_plan_with_its_period(attempts, slug):
    assert ending_after_period(attempts[slug]) == timedelta(0)


def test_late_notice_ends_the_plan_a_month_later(attempts):
    extra = ending_after_period(attempts["cancel_after_deadline_timezone"])

    assert extra in [timedelta(days=days) for days in (28, 29, 30, 31)]


def test_the_invoice_is_voided_before_the_cancellation_is_set(attempts):
    actions = attempts["cancel_pending_invoice"]["actions"]

    kinds = [effect["kind"] for action in actions for effect in action["effects"]]
    assert kinds == ["invoice_void", "cancellation"]


def test_the_desk_hears_of_exactly_the_cases_that_need_a_person(attempts):
    assert {slug: desk_events(it) for slug, it in attempts.items() if desk_events(it)} == {
        "refund_provider_refuses": ["incident"],
        "refund_provider_response_lost": ["incident"],
        "cancel_reactivation": ["handover"],
    }


@pytest.mark.parametrize(
    ("slug", "fault"),
    [
        ("refund_provider_refuses", "refuse"),
        ("refund_provider_response_lost", "lose_response"),
        ("refund_lost_response_after_write", "lose_response"),
        ("cancel_lost_response_after_write", "lose_response"),
    ],
)
def test_the_fault_struck_its_one_write(attempts, slug, fault):
    writes = [it for it in attempts[slug]["actions"] if it["effects"] or it["attempted"]]

    assert [write["fault"] for write in writes] == [fault]
