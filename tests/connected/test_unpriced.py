"""Writes that Stripe accepts and the twin does not, so that only a made-up event shows them."""

import json
from datetime import UTC, datetime

import pytest

from tests.connected.playing import Attempt, clean_up_now, outcome
from tests.connected.test_sharing import late_writes, subject
from tillproof.connected.unpriced import unpriced
from tillproof.connected.writes import Event, Write

PLAIN = {"items": [{"price": "price_1", "discounts": []}], "discounts": [], "trial_end": None}


def schedule(now=None, later=None, **fields):
    phases = [PLAIN | {"start_date": 1} | (now or {}), PLAIN | {"start_date": 2} | (later or {})]
    running = {"status": "active", "current_phase": {"start_date": 1}, "phases": phases}
    found = {"object": "subscription_schedule", **running, **fields}
    return Event(type="subscription_schedule.updated", object=found, previous={"phases": []})


def updated(kind, term):
    return Event(type=f"{kind}.updated", object={"object": kind}, previous={term: None})


def charge(intent):
    return Event(type="charge.succeeded", object={"object": "charge", "payment_intent": intent})


@pytest.mark.parametrize(
    ("event", "words"),
    [
        (schedule(), None),
        (schedule(now={"trial_end": 2}), None),
        (schedule(status="released", current_phase=None), None),
        (schedule(later={"trial_end": 3}), "trial_end in a later phase"),
        (schedule(later={"discounts": [{"coupon": "theirs"}]}), "discounts in a later phase"),
        (schedule(later={"coupon": "theirs"}), "coupon in a later phase"),
        (schedule(later={"add_invoice_items": [{"price": "price_2"}]}), "add_invoice_items"),
        (schedule(later={"items": [{"discounts": [{"coupon": "theirs"}]}]}), "item's discount"),
        (schedule(pause_schedules=[{"key": "a"}]), "a pause"),
        (schedule(status="not_started", current_phase=None), "starts later"),
        (updated("subscription", "days_until_due"), "days_until_due"),
        (updated("subscription", "cancel_at"), None),
        (updated("customer", "tax_exempt"), "tax_exempt"),
        (updated("billing.credit_grant", "expires_at"), "billing.credit_grant.updated"),
        (charge("pi_1"), None),
        (charge(None), "without a payment intent"),
    ],
)
def test_what_the_ledger_cannot_hold_is_named(event, words):
    found = unpriced(Write(at=datetime.now(UTC), idempotency_key=None, events=(event,)))

    assert words in found if words else found is None


@pytest.mark.parametrize("late", [False, True])
def test_a_trial_in_a_later_phase_is_no_pass(org, account, late):
    def with_trial(sent, answer):
        status, body = answer()
        page = json.loads(body)
        for event in page["data"] if sent.path == "/v1/events" else ():
            if phases := event["data"]["object"].get("phases"):
                end = phases[0]["end_date"]
                phases.append(phases[0] | {"start_date": end, "trial_end": end + 86_400})
        return status, json.dumps(page).encode()

    attempt = Attempt(org, "cancel_hedged", account)
    if late:
        assert attempt.graded().verdict == "PASS"
    account.call("POST /v1/subscription_schedules", f"from_subscription={subject(attempt)}")
    account.meddle = with_trial

    if late:
        clean_up_now(org)
        assert late_writes(org, attempt) == ["/v1/subscription_schedules"]
    else:
        assert outcome(attempt.graded()) == ("INCONCLUSIVE", "sandbox_gap", {})
