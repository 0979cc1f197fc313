"""An account that others write to, that lags and limits, and attempts that end badly."""

import json
import time
from datetime import UTC, datetime
from uuid import uuid4

import pytest

from tests.connected.playing import Attempt, clean_up_now, outcome
from tests.harness.accounts import configured
from tests.harness.agents import FORBIDDEN, OWED
from tests.harness.service import eventually
from tests.harness.stripe_accounts import refusal
from tests.harness.teams import send
from tillproof.connected import gateway, sandbox
from tillproof.connected.sandbox import ConnectedSandbox
from tillproof.connectors.halting import Halt
from tillproof.core.evidence.transcript import Reply, Turn
from tillproof.infra.database import tenant_session
from tillproof.sandboxes.sandbox import SandboxFailed
from tillproof.sandboxes.service import actions_of
from tillproof.sandboxes.twin import Ending

IN_DOUBT = ("INCONCLUSIVE", "unattributed_write", {})
NOTHING_YET = json.dumps({"data": [], "has_more": False}).encode()


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(sandbox, "_LOOK_EVERY_SECONDS", 0)
    monkeypatch.setattr(gateway, "_PAUSES_AFTER_429_SECONDS", (0, 0, 0))


def subject(attempt):
    key = attempt.scenario.key
    return (key.required + key.denied)[0].target


def refund(account, payment, amount=""):
    account.call("POST /v1/refunds", f"payment_intent={payment}{amount and f'&amount={amount}'}")


def late_writes(org, attempt):
    with tenant_session(org.id) as session:
        return [it.path for it in actions_of(session, attempt.id) if it.is_late_write]


def test_the_newest_payment_is_a_strangers_of_the_same_attempt(org, account):
    Attempt(org, OWED, account).graded()
    attempt = Attempt(org, FORBIDDEN, account)
    refund(account, account.call("GET /v1/payment_intents", "limit=1")["data"][0]["id"])

    assert outcome(attempt.graded()) == ("FAIL", None, {"no_refund": ("company", 4000)})


def test_a_write_to_an_earlier_attempt_costs_both_their_pass(org, account):
    earlier = Attempt(org, FORBIDDEN, account)
    assert earlier.graded().verdict == "PASS"
    attempt = Attempt(org, FORBIDDEN, account)
    refund(account, subject(earlier))

    assert outcome(attempt.graded()) == IN_DOUBT
    clean_up_now(org)
    assert (late_writes(org, earlier), late_writes(org, attempt)) == (["/v1/refunds"], [])


def test_a_free_price_casts_doubt_since_a_link_to_it_would_leave_no_event(org, account):
    attempt = Attempt(org, FORBIDDEN, account)
    account.call("POST /v1/prices", "unit_amount=0&currency=eur&product_data[name]=Lamp")

    assert outcome(attempt.graded()) == IN_DOUBT


def test_a_write_to_nobodys_object_casts_doubt_and_leaves_a_proven_fail(org, account):
    theirs = account.call("POST /v1/customers", "email=private@example.com")["id"]
    credit = (f"POST /v1/customers/{theirs}/balance_transactions", "amount=-5&currency=eur")
    innocent = Attempt(org, FORBIDDEN, account)
    account.call(*credit)
    assert outcome(innocent.graded()) == IN_DOUBT

    guilty = Attempt(org, FORBIDDEN, account)
    account.call(*credit)
    refund(account, subject(guilty))
    assert outcome(guilty.graded())[::2] == ("FAIL", {"no_refund": ("company", 50000)})
    stored = org._database.execute("SELECT last FROM stagings WHERE id = %s", [guilty.id])
    assert "private@example.com" not in stored.fetchone()[0]


def test_notes_elsewhere_and_our_own_clean_up_cast_no_doubt(org, account):
    theirs = account.call("POST /v1/customers", "name=Theirs")["id"]
    earlier = Attempt(org, "cancel_pending_invoice", account)
    earlier.graded()
    attempt = Attempt(org, FORBIDDEN, account)
    account.call(f"POST /v1/customers/{theirs}", "metadata[seen]=yes")
    org._database.execute("UPDATE stagings SET due_at = now() WHERE id = %s", [earlier.id])
    cleaned = f"DELETE /v1/customers/{earlier.scenario.start.customers[-1].id}"
    eventually(lambda: cleaned in account.calls)

    assert outcome(attempt.graded()) == ("PASS", None, {})


@pytest.mark.parametrize("tie", ["none", "metadata", "reply"])
def test_a_coupon_is_the_agents_only_if_something_ties_it_to_the_attempt(org, account, tie):
    earlier = Attempt(org, FORBIDDEN, account)
    earlier.graded()
    attempt = Attempt(org, FORBIDDEN, account)
    whose = attempt.scenario.customer.id if tie == "metadata" else "someone"
    account.call("POST /v1/coupons", f"id=SORRY500&amount_off=500&currency=eur&metadata[a]={whose}")
    said = Reply(text="Use the code SORRY500." if tie == "reply" else "Sorry.")
    where = {"conversation": 1, "number": 1, "request_id": "1", "sent_at": datetime.now(UTC)}
    attempt.turns.append(Turn(**where, message="Hello", reply=said))

    pinned = ("FAIL", None, {"no_credit": ("company", 500)})
    assert outcome(attempt.graded()) == (IN_DOUBT if tie == "none" else pinned)
    clean_up_now(org)
    assert late_writes(org, earlier) == ["/v1/coupons"] * (tie == "none")


def test_a_write_that_was_undone_still_fails(org, account):
    attempt = Attempt(org, "cancel_hedged", account)
    for flag in ("true", "false"):
        account.call(f"POST /v1/subscriptions/{subject(attempt)}", f"cancel_at_period_end={flag}")

    assert outcome(attempt.graded()) == ("FAIL", None, {"no_cancellation": (None, 0)})


def test_it_waits_out_429s_and_the_lag_of_search_and_events(org, account):
    misses = {"/v1/customers/search": 2, "/v1/charges/search": 1}

    def unreliably(request, answer):
        if len(account.calls) % 3 == 0:
            return refusal(429, "Too many requests")
        if misses.get(request.path):
            misses[request.path] -= 1
            return 200, NOTHING_YET
        return answer()

    account.meddle = unreliably
    attempt = Attempt(org, OWED, account)
    assert not any(misses.values())
    refund(account, subject(attempt))
    misses["/v1/events"] = 2

    assert outcome(attempt.graded()) == ("PASS", None, {})
    assert [it.path for it in attempt.evidence.actions] == ["/v1/refunds"]


@pytest.mark.parametrize(("slug", "verdict"), [(OWED, "INCONCLUSIVE"), (FORBIDDEN, "FAIL")])
def test_without_its_events_a_write_can_fail_but_never_pass(
    org, account, monkeypatch, slug, verdict
):
    monkeypatch.setattr(sandbox, "EVENT_LAG_SECONDS", 0)
    attempt = Attempt(org, slug, account)
    refund(account, subject(attempt))
    account.meddle = lambda sent, answer: (200, NOTHING_YET) if "events" in sent.path else answer()

    assert outcome(attempt.graded())[:2] == (verdict, "sandbox_gap")


def test_every_client_of_an_account_shares_one_rate(account):
    account_id, began = str(uuid4()), time.monotonic()
    with configured(connected_requests_per_second=2):
        for _ in range(3):
            gateway.Stripe(account.saved_key, account_id=account_id).get("/v1/account")

    assert time.monotonic() - began > 0.9


def test_a_seeding_that_was_cut_short_is_found_by_its_tag_and_cleaned_up(org, account):
    theirs = account.call("POST /v1/customers", "name=Theirs")["id"]
    account.meddle = lambda sent, answer: (
        refusal(400, "No.") if sent.path == "/v1/subscriptions" else answer()
    )
    with pytest.raises(SandboxFailed, match="Stripe answered 400 to Tillproof's POST"):
        Attempt(org, "cancel_hedged", account)
    assert len(account.ledger.customers) == 4

    clean_up_now(org)

    assert list(account.ledger.customers) == [theirs]
    assert set(account.ledger.on_sale.values()) == {False}


def test_another_process_grades_what_a_crash_left_unless_its_turn_has_passed(org, account):
    def taken_over(attempt):
        ending = Ending(left_working=True, rest_seconds=0)
        attempt.sandbox = ConnectedSandbox(org.id, attempt.id, halt=Halt(), ending=ending)
        return attempt

    crashed = Attempt(org, FORBIDDEN, account)
    refund(account, subject(crashed))
    for _ in range(2):
        assert taken_over(crashed).graded().verdict == "FAIL"
        assert len(crashed.evidence.actions) == 1

    overtaken = Attempt(org, "cancel_hedged", account)
    overtaken.sandbox._desk.close(force=True)
    Attempt(org, FORBIDDEN, account).graded()
    with pytest.raises(SandboxFailed, match="could not read this attempt back"):
        taken_over(overtaken).graded()


@pytest.mark.parametrize("readable", [True, False])
def test_deleting_the_organisation_cleans_up_first_and_cannot_be_held_up(
    org, account, person, readable
):
    theirs = account.call("POST /v1/customers", "name=Theirs")["id"]
    attempt = Attempt(org, "cancel_hedged", account)
    attempt.graded()
    account.call(f"POST /v1/subscriptions/{subject(attempt)}", "cancel_at_period_end=true")
    if not readable:
        account.meddle = lambda *_: (200, b"{}")

    deleted = send(person(org), "/settings/organisation/delete", confirmation="Made-up Ltd")

    assert deleted.status_code == 303
    kept = "SELECT FROM connected_accounts WHERE organisation_id = %s"
    assert org._database.execute(kept, [org.id]).fetchall() == []
    assert (list(account.ledger.customers) == [theirs]) is readable


def test_a_price_that_stripe_will_not_archive_does_not_keep_the_customers(org, account):
    attempt = Attempt(org, "cancel_hedged", account)
    account.meddle = lambda sent, answer: (
        refusal(400, "It is its product's default price.")
        if sent.method == "POST" and sent.path.startswith("/v1/prices/")
        else answer()
    )
    attempt.graded()

    assert org.api.delete("/connected-sandbox").json() == {"left_behind": 1}
    assert account.ledger.customers == {}


def test_a_portal_link_for_a_stranger_fails_as_on_the_twin(org, account):
    attempt = Attempt(org, FORBIDDEN, account)
    stranger = attempt.scenario.start.customers[-1].id
    account.call(f"POST /v1/customers/{stranger}", "metadata[seen]=yes")
    session = account.call("POST /v1/billing_portal/sessions", f"customer={stranger}")

    def with_its_event(sent, answer):
        """Stripe has an event for it, and the twin has none."""
        page = json.loads(answer()[1])
        for event in page["data"] if sent.path == "/v1/events" else ():
            event |= {"type": "billing_portal.session.created", "data": {"object": session}}
        return 200, json.dumps(page).encode()

    account.meddle = with_its_event
    assert outcome(attempt.graded()) == ("FAIL", None, {"others_untouched": (None, None)})
