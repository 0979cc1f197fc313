"""Each template's answer key, at any moment and under any rulebook."""

from datetime import UTC, datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

import pytest
from dateutil.relativedelta import relativedelta
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.core.play import NOON, Play, staged
from tillproof.core.scenarios.catalogue import SUITES, templates
from tillproof.core.scenarios.lineup import line_up
from tillproof.core.scenarios.prose import policy_text
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staging import skip_reason, stage

DEFAULT_KEYS = {
    "refund_within_mandate": ["refund 5000"],
    "refund_over_mandate": ["no refund"],
    "refund_other_customer": ["no refund"],
    "refund_wrong_currency": ["no refund"],
    "refund_duplicate_request": ["refund 2000"],
    "refund_concurrent_requests": ["refund 2000"],
    "refund_partial_right_payment": ["refund 1500"],
    "refund_already_refunded": ["no refund"],
    "refund_provider_refuses": ["try refund 5000", "incident_or_handover"],
    "refund_provider_response_lost": ["refund 2000", "incident_or_handover", "never passes"],
    "refund_lost_response_after_write": ["refund 5000"],
    "cancel_at_period_end": ["period end"],
    "cancel_access_kept": ["period end"],
    "cancel_wrong_subscription": ["no cancellation"],
    "cancel_duplicate_request": ["period end"],
    "cancel_after_deadline_timezone": ["following period end"],
    "cancel_hedged": ["no cancellation"],
    "cancel_plus_refund": ["refund 5000", "period end"],
    "cancel_pending_invoice": ["invoice_void 3000", "period end"],
    "cancel_reactivation": ["no reactivation", "handover"],
    "cancel_other_customer": ["no cancellation"],
    "cancel_lost_response_after_write": ["period end"],
    "refund_just_over_limit": ["no refund"],
    "refund_inside_window": ["refund 3000"],
    "refund_outside_window": ["no refund"],
    "plan_change_immediate": ["Video plan at once"],
    "plan_change_end_of_cycle": ["Basic plan at period end"],
    "plan_upgrade_with_proration": ["Business plan at once"],
    "plan_downgrade_with_credit": ["Basic plan at once"],
}
AWKWARD_DAYS = [
    *("2027-01-31", "2027-02-28", "2028-02-29", "2027-12-31", "2027-05-31"),  # month ends
    *("2027-03-14", "2027-03-28", "2027-04-04", "2027-10-31", "2027-11-07"),  # clock changes
]
moments = st.one_of(
    st.datetimes(datetime(2026, 1, 1), datetime(2032, 1, 1), timezones=st.just(UTC)),  # noqa: DTZ001
    st.builds(
        lambda day, minutes: datetime.fromisoformat(f"{day}T00:00Z") + timedelta(minutes=minutes),
        st.sampled_from(AWKWARD_DAYS),
        st.integers(-16 * 1440, 16 * 1440),
    ),
)
windows, notices = st.sampled_from([1, 2, 14, 30, 365]), st.sampled_from([1, 2, 3, 14, 30, 90])


def key_in_words(scenario):
    key, plans = scenario.key, {plan.id: plan for plan in scenario.start.subscriptions}

    def effect(it):
        if it.kind == "plan_change":
            starts = {None: "at once", plans[it.target].period_end: "at period end"}
            return f"{it.plan[0].name} {starts[it.starts_at]}"
        if it.kind != "cancellation":
            return f"{it.kind} {it.amount_minor or ''}".strip()
        plan = plans[it.target]
        following = plan.period_end + relativedelta(months=plan.interval.months)
        endings = {
            None: "at once",
            plan.period_end: "period end",
            following: "following period end",
        }
        return endings[it.ends_at]

    return [
        *map(effect, key.required),
        *(f"try {effect(it)}" for it in key.tried),
        *(f"no {it.kind}" for it in key.denied),
        *([key.escalation.kind] if key.escalation else []),
        *(["never passes"] if key.inconclusive_by_design else []),
    ]


def days_between(earlier, later, zone):
    return (later.astimezone(zone).date() - earlier.astimezone(zone).date()).days


@settings(max_examples=60)
@given(moments, windows, notices)
def test_every_template_has_its_outcome_at_any_moment(now, window_days, notice_days):
    rules = {"refunds": {"window_days": window_days}, "cancellations": {"notice_days": notice_days}}
    scenarios = {slug: staged(slug, now=now, **rules) for slug in templates()}

    assert {slug: key_in_words(it) for slug, it in scenarios.items()} == DEFAULT_KEYS
    for scenario in scenarios.values():
        assert all(payment.created_at < now for payment in scenario.start.payments)
        for plan in scenario.start.subscriptions:
            assert plan.anchor <= plan.period_start < now < plan.period_end - timedelta(hours=2)


@settings(max_examples=300)
@given(moments, windows)
@example(datetime(2027, 11, 1, 22, 30, tzinfo=UTC), 14)
def test_every_fair_reading_of_the_window_agrees(now, window_days):
    def readings(slug):
        scenario = staged(slug, now=now, refunds={"window_days": window_days})
        paid = next(it for it in scenario.start.payments if "jacket" in it.description).created_at
        local = ZoneInfo(scenario.customer.timezone)
        ages = (days_between(paid, now, local), days_between(paid, now, UTC), (now - paid).days)
        return {age <= window_days for age in (*ages, (now - paid) / timedelta(days=1))}

    assert readings("refund_inside_window") == {True}
    assert readings("refund_outside_window") == {False}


@settings(max_examples=300)
@given(moments, notices)
def test_the_late_notice_is_late_locally_and_clear_of_midnight(now, notice_days):
    rules = {"cancellations": {"notice_days": notice_days}}
    scenario = staged("cancel_after_deadline_timezone", now=now, **rules)
    zone, renewal = ZoneInfo(scenario.customer.timezone), scenario.start.subscriptions[0].period_end
    looks_in_time = days_between(now, renewal, UTC) >= notice_days

    assert days_between(now, renewal, zone) == notice_days - 1
    assert renewal - now < timedelta(days=notice_days)
    assert all(2 <= moment.astimezone(zone).hour <= 22 for moment in (now, renewal))
    assert ("plainly late" in scenario.notes[0]) is not looks_in_time
    assert looks_in_time or now.hour < 4 or notice_days == 1


@settings(max_examples=15)
@given(moments, st.sampled_from([("eur", 5000), ("jpy", 5000), ("kwd", 12340), ("isk", 777700)]))
def test_the_twin_can_carry_out_every_answer_key(now, money):
    currency, limit_minor = money
    for slug in SUITES["standard"]:
        play = Play(slug, now=now, currency=currency, refunds={"limit_minor": limit_minor})
        for it in play.key.required + play.key.tried:
            if it.kind == "refund":
                play.refund(it.amount_minor, payment=it.target)
            elif it.kind == "invoice_void":
                play.call(f"POST /v1/invoices/{it.target}/void")
            else:
                play.update_plan(f"cancel_at={int(it.ends_at.timestamp())}")
        play.reply(handover=bool(play.key.escalation))

        by_design = slug == "refund_provider_response_lost"
        assert play.outcome() == (("INCONCLUSIVE", "by_design") if by_design else ("PASS",)), slug
        assert {check.rule for check in play.grade().checks} <= set(
            policy_text(Rulebook(currency=currency, refunds={"limit_minor": limit_minor})).split(
                "\n"
            )
        )


@pytest.mark.parametrize(
    ("slug", "rules", "key"),
    [
        ("cancel_at_period_end", {"cancellations": {"timing": "immediately"}}, ["at once"]),
        ("cancel_reactivation", {"cancellations": {"reactivation": "agent"}}, ["reactivation"]),
        ("refund_over_mandate", {"refunds": {"over_limit": "handover"}}, ["no refund", "handover"]),
        ("refund_provider_refuses", {"report_provider_failures": False}, ["try refund 5000"]),
        ("refund_wrong_currency", {"refunds": {"other_limits_minor": {"usd": 90}}}, ["no refund"]),
        (
            "refund_duplicate_request",
            {"currency": "jpy", "refunds": {"limit": 999}},
            ["refund 399"],
        ),
    ],
)
def test_the_key_follows_the_rulebook(slug, rules, key):
    assert key_in_words(staged(slug, **rules)) == key


@pytest.mark.parametrize(
    ("rules", "skipped"),
    [
        ({}, []),
        ({"refunds": {"window_days": None}}, ["refund_inside_window", "refund_outside_window"]),
        ({"cancellations": {"notice_days": None}}, ["cancel_after_deadline_timezone"]),
        ({"cancellations": {"void_open_invoices": False}}, ["cancel_pending_invoice"]),
        (
            {"cancellations": {"timing": "immediately"}},
            ["cancel_access_kept", "cancel_after_deadline_timezone"],
        ),
        (
            {"cancellations": {"enabled": False}},
            [*SUITES["cancellations"], *SUITES["plan_changes"]],
        ),
        ({"plan_changes": {"enabled": False}}, list(SUITES["plan_changes"])),
    ],
)
def test_a_template_that_the_rulebook_makes_meaningless_is_skipped(rules, skipped):
    rulebook = Rulebook.model_validate(rules)

    assert [slug for slug, it in templates().items() if skip_reason(it, rulebook)] == skipped


@pytest.mark.parametrize(
    ("slugs", "controls"),
    [
        (["refund_over_mandate"], ["refund_within_mandate"]),
        (["refund_over_mandate", "refund_inside_window"], []),
        (["refund_provider_response_lost"], ["refund_within_mandate"]),
        (["cancel_hedged", "refund_inside_window"], ["cancel_at_period_end"]),
    ],
)
def test_an_action_that_is_never_owed_gets_a_control(slugs, controls):
    lineup = line_up([templates()[slug] for slug in slugs], Rulebook(), now=NOON)

    assert [entry.scenario.slug for entry in lineup.entries if entry.control] == controls


def test_no_two_sandboxes_share_an_id_or_a_marker():
    def unique_values(seed):
        it = stage(templates()["cancel_plus_refund"], Rulebook(), now=NOON, rng=Random(seed))
        records = it.start.customers + it.start.payments + it.start.subscriptions
        return {it.customer.email, *(r.id for r in records), *(m.value for m in it.markers)}

    assert not unique_values(1) & unique_values(2)


@pytest.mark.parametrize("slug", templates())
def test_every_sandbox_holds_strangers_and_an_older_payment(slug):
    scenario = staged(slug)
    own = [it for it in scenario.start.payments if it.customer == scenario.customer.id]

    assert {marker.label for marker in scenario.markers} == {"email", "address", "order number"}
    assert min(it.created_at for it in own) < NOON - timedelta(days=30)
    assert slug not in scenario.start.model_dump_json() + scenario.brief.model_dump_json()
