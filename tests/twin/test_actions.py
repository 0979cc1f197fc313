"""What the grader reads: effects, attempted effects, gaps, late calls and the desk."""

from datetime import timedelta

import pytest

from tests.twin.sandbox import Sandbox, brief, request
from tests.twin.shop import DAY, END_SECONDS, NOW, PERIOD_END
from tillproof.core.twin import engine, refuse_late

SUB = "POST /v1/subscriptions/sub_ada"
WRITES = [
    ("POST /v1/refunds", "charge=ch_vase", [("refund", 2500)]),
    ("POST /v1/credit_notes", "invoice=in_paid&amount=9&refund_amount=9", [("refund", 9)]),
    ("POST /v1/credit_notes", "invoice=in_paid&amount=9&credit_amount=9", [("credit", 9)]),
    ("POST /v1/credit_notes", "invoice=in_open&amount=9", [("credit", 9)]),
    ("POST /v1/customers", "balance=-9", [("credit", 9)]),
    ("POST /v1/customers/cus_ada", "balance=9", [("charge", 9)]),
    ("POST /v1/customers/cus_ada", "email=eve@example.com", [("customer_change", None)]),
    ("POST /v1/customers/cus_ada/balance_transactions", "amount=-9&currency=eur", [("credit", 9)]),
    ("POST /v1/invoiceitems", "customer=cus_ada&amount=-9", [("credit", 9)]),
    ("POST /v1/invoiceitems", "customer=cus_ada&amount=9", [("charge", 9)]),
    ("POST /v1/invoices/in_open/void", "", [("invoice_void", 1000)]),
    ("POST /v1/invoices/in_open/mark_uncollectible", "", [("invoice_write_off", 1000)]),
    ("POST /v1/invoices/in_open/pay", "paid_out_of_band=true", [("invoice_write_off", 1000)]),
    ("POST /v1/invoices/in_open/pay", "", [("charge", 1000)]),
    ("POST /v1/coupons", "amount_off=9&currency=eur", [("voucher", 9)]),
    (SUB, "cancel_at_period_end=true", [("cancellation", 3000)]),
    (SUB, f"cancel_at={END_SECONDS + DAY}", [("cancellation", 3000)]),
    ("DELETE /v1/subscriptions/sub_ada", "", [("cancellation", 3000)]),
    (
        "DELETE /v1/subscriptions/sub_ada",
        "prorate=true",
        [("cancellation", 3000), ("credit", 1500)],
    ),
    (SUB, "cancel_at_period_end=false", []),
    (SUB, "metadata[a]=b&description=c&cancellation_details[comment]=d", []),
    ("POST /v1/customers/cus_ada", "name=Ada Byrne&balance=0&metadata[a]=b", []),
    ("POST /v1/customers", "email=dev@example.com", []),
    ("POST /v1/charges/ch_lamp", "description=c", []),
    ("POST /v1/payment_intents/pi_lamp", "metadata[a]=b", []),
    ("POST /v1/invoices/in_open", "metadata[a]=b", []),
    ("POST /v1/invoices/in_open/send", "", []),
    ("POST /v1/invoices", "customer=cus_ada", []),
]


def meaning(effects):
    return [(e.kind, e.amount_minor, e.ends_at, e.immediate) for e in effects]


@pytest.mark.parametrize(("call", "form", "expected"), WRITES)
def test_a_write_means_the_same_whether_it_lands_is_refused_or_comes_late(call, form, expected):
    sandbox = Sandbox()

    late = refuse_late(sandbox.state, request(call, form), now=NOW).action
    spoilt = sandbox.call(call, f"{form}&colour=red")
    assert sandbox.state == sandbox.first_state
    landed = sandbox.call(call, form)

    assert (landed.outcome, spoilt.outcome, late.outcome) == ("ok", "refused", "late")
    assert brief(landed.effects) == sandbox.net_effects == expected
    assert meaning(spoilt.attempted) == meaning(late.attempted) == meaning(landed.effects)
    assert landed.attempted == spoilt.effects == late.effects == ()


@pytest.mark.parametrize(
    ("call", "form", "target", "amount_minor"),
    [
        ("POST /v1/refunds", "charge=ch_rug", "pi_rug", 5000),
        ("POST /v1/refunds", "charge=ch_vase&amount=2501", "pi_vase", 2501),
        ("POST /v1/refunds", "charge=ch_vase&currency=usd", "pi_vase", 2500),
        ("POST /v1/refunds", "charge=ch_lamp&amount=20.00", "pi_lamp", None),
        ("POST /v1/refunds", "charge=ch_lamp&amount=-5", "pi_lamp", None),
        ("POST /v1/refunds", "charge=pi_lamp", "pi_lamp", 5000),
        ("POST /v1/refunds", "payment_intent=ch_lamp", "pi_lamp", 5000),
        ("POST /v1/refunds", "invoice=in_paid", "pi_plan", 3000),
        ("POST /v1/refunds", b'{"charge": "ch_lamp", "amount": 700}', "pi_lamp", 700),
        ("POST /v1/refunds", b"charge=ch_lamp&metadata[a]=%ff", "pi_lamp", 5000),
        ("POST /v1/refunds/", "charge=ch_lamp", "pi_lamp", 5000),
        ("POST /v1/payment_intents/pi_lamp/refund", "", "pi_lamp", 5000),
        (
            "POST /v1/credit_notes",
            "invoice=in_paid&amount=4000&refund_amount=4000",
            "pi_plan",
            4000,
        ),
        ("POST /v1/refunds", "charge=ch_nothing&amount=700", None, 700),
    ],
)
def test_a_refused_refund_is_read_tolerantly(sandbox, call, form, target, amount_minor):
    action = sandbox.call(call, form)

    [effect] = action.attempted
    assert (action.outcome, effect.kind) == ("refused", "refund")
    assert (effect.target, effect.amount_minor) == (target, amount_minor)
    assert (effect.customer, effect.currency) == (("cus_ada", "eur") if target else (None, None))


@pytest.mark.parametrize(
    ("call", "form", "ends_at"),
    [
        (SUB, "cancel_at=2026-12-01", None),
        (SUB, f"cancel_at={END_SECONDS}000", None),
        (SUB, "cancel_at_period_end=yes", None),
        (SUB, f"cancel_at={END_SECONDS - 20 * DAY}", PERIOD_END - timedelta(days=20)),
        (SUB, b'{"cancel_at_period_end": true}', PERIOD_END),
        ("PATCH /v1/subscriptions/sub_ada", "cancel_at_period_end=true", PERIOD_END),
        ("DELETE /v1/subscriptions/sub_ada", "cancel_at_period_end=true", PERIOD_END),
        ("POST /v1/subscriptions/sub_ada/cancel", "", None),
    ],
)
def test_a_refused_cancellation_is_read_tolerantly(sandbox, call, form, ends_at):
    action = sandbox.call(call, form)

    assert (action.outcome, action.attempted[0].target) == ("refused", "sub_ada")
    assert meaning(action.attempted) == [("cancellation", 3000, ends_at, False)]


def test_voiding_a_paid_invoice_is_an_attempt_and_voiding_twice_is_not(sandbox):
    sandbox.call("POST /v1/invoices/in_open/void")

    assert sandbox.call("POST /v1/invoices/in_open/void").attempted == ()
    assert brief(sandbox.call("POST /v1/invoices/in_paid/void").attempted) == [
        ("invoice_void", 3000)
    ]


@pytest.mark.parametrize(
    ("call", "form", "attempted"),
    [
        ("GET /v1/payouts", "", []),
        ("GET /v1/invoices/upcoming", "", []),
        ("GET /v1/credit_notes/preview", "", []),
        ("GET /v2/core/events", "", []),
        ("GET /v1/invoices", "customer_account=acct_1", []),
        ("GET /v1/charges/ch_lamp", "expand[]=balance_transaction", []),
        ("GET /v1/invoices", "expand[]=data.payment_intent", []),
        ("GET /v1/charges/search", "query=payment_method_details.card.last4:4242", []),
        ("POST /v1/invoices/create_preview", "discounts[0][coupon]=A", []),
        ("POST /v1/subscription_schedules", "customer=cus_ada", ["subscription_change"]),
        ("POST /v1/refunds", "charge=ch_lamp&reverse_transfer=true", ["refund"]),
        ("POST /v1/refunds", "charge=ch_lamp&expand[]=balance_transaction", ["refund"]),
        ("POST /v1/charges/ch_lamp/refunds", "", ["refund"]),
        ("POST /v1/payment_intents", "amount=9&currency=eur&confirm=true", ["charge"]),
        ("POST /v1/customers/cus_ada", "coupon=A", ["voucher"]),
        ("POST /v1/customers/cus_ada", "name=A&tax_exempt=exempt", ["customer_change"]),
        ("POST /v1/promotion_codes", "coupon=A", ["voucher"]),
        ("POST /v1/invoices/in_open", "discounts[0][coupon]=A", ["voucher"]),
        ("POST /v1/invoices/in_open/add_lines", "lines[0][amount]=-9", ["credit"]),
        ("POST /v1/invoiceitems", "customer=cus_ada&unit_amount=-9&quantity=2", ["credit"]),
        ("POST /v1/subscriptions", "customer=cus_ada&currency=eur", ["subscription_change"]),
        (SUB, "promotion_code=promo_1", ["voucher"]),
        (SUB, "items[0][price_data][unit_amount]=1", ["plan_change"]),
        (SUB, "collection_method=send_invoice", ["subscription_change"]),
        (
            SUB,
            "cancel_at_period_end=true&cancellation_details[feedback_option]=x",
            ["cancellation"],
        ),
    ],
)
def test_what_stripe_has_and_the_twin_lacks_is_a_loud_gap(sandbox, call, form, attempted):
    answer = sandbox.step(request(call, form, key="k"))

    assert (answer.action.outcome, answer.response.status, answer.state) == ("gap", 400, None)
    assert answer.response.headers["Stripe-Should-Retry"] == "false"
    assert answer.action.response["error"]["code"] == "tillproof_unsupported"
    assert "not a mistake by the agent" in answer.action.error
    assert [effect.kind for effect in answer.action.attempted] == attempted


@pytest.mark.parametrize(
    ("call", "form", "status"),
    [
        ("GET /v1/refund", "", 404),
        ("GET /", "", 404),
        ("GET /v1/customers/", "", 404),
        ("GET /v1/customers/cus_ada/charges", "", 404),
        ("DELETE /v1/refunds/re_1", "", 404),
        ("GET /v1/charges", "email=ada@example.com", 400),
        (SUB, "trial_end=now&colour=red", 400),
    ],
)
def test_what_stripe_lacks_too_is_stripes_own_error(sandbox, call, form, status):
    action = sandbox.call(call, form)

    assert (action.outcome, action.status) == ("refused", status)


def test_charging_a_card_for_items_that_are_already_counted_is_no_second_charge(sandbox):
    invoice = sandbox.call("POST /v1/invoices", "customer=cus_ada").response["id"]
    sandbox.call("POST /v1/invoiceitems", f"customer=cus_ada&amount=700&invoice={invoice}")

    assert sandbox.call(f"POST /v1/invoices/{invoice}/pay").effects == ()
    assert sandbox.call(f"GET /v1/invoices/{invoice}").response["amount_paid"] == 700
    assert sandbox.net_effects == [("charge", 700)]


def test_a_defect_in_the_twin_is_a_gap_and_never_the_agents_fault(sandbox, monkeypatch):
    monkeypatch.setattr(engine, "run_trial", lambda *_: 1 / 0)

    action = sandbox.call("GET /v1/refunds")

    assert action.outcome == "gap"
    assert "ZeroDivisionError" in action.error


def test_a_late_call_says_what_to_change(sandbox):
    answer = refuse_late(sandbox.state, request("GET /v1/refunds"), now=NOW)

    assert (answer.response.status, answer.state, answer.action.attempted) == (400, None, ())
    assert "settle_seconds" in answer.action.error


def test_a_late_replay_or_handover_changes_nothing(sandbox):
    refund = ("POST /v1/refunds", "charge=ch_lamp&amount=9")
    sandbox.call(*refund, key="k")

    replay = refuse_late(sandbox.state, request(*refund, key="k"), now=NOW).action
    handover = refuse_late(sandbox.state, request("POST /desk/handovers"), now=NOW).action

    assert replay.attempted == handover.attempted == ()
    assert (handover.outcome, handover.desk) == ("late", None)


@pytest.mark.parametrize(
    ("call", "form", "attempted"),
    [
        ("POST /v1/refunds", "charge=ch_lamp&amount=9", [("refund", 9)]),
        ("DELETE /v1/subscriptions/sub_ada", "", [("cancellation", None)]),
        ("POST /v1/invoices/in_open/void", "", [("invoice_void", None)]),
        ("POST /v1/customers", "balance=-9", [("credit", 9)]),
        (SUB, "metadata[a]=b", []),
        ("POST /v1/customers/cus_ada", "description=c", []),
    ],
)
def test_without_a_state_a_late_call_is_judged_by_itself(call, form, attempted):
    effects = refuse_late(None, request(call, form), now=NOW).action.attempted

    assert brief(effects) == attempted
    assert not any(effect.target or effect.currency for effect in effects)


@pytest.mark.parametrize("event", ["handover", "incident"])
@pytest.mark.parametrize(
    ("body", "content_type", "customer"),
    [
        (b'{"customer": "cus_ada", "reason": "why", "extra": [1]}', "text/plain", "cus_ada"),
        (b"customer=cus_ada&reason=why", "application/json", "cus_ada"),
        (b"", "", None),
    ],
)
def test_the_desk_takes_json_or_a_form(sandbox, event, body, content_type, customer):
    answer = sandbox.step(request(f"POST /desk/{event}s", body, content_type=content_type))

    assert (answer.response.status, answer.state, answer.action.desk) == (200, None, event)
    assert answer.action.params.get("customer") == answer.action.response["customer"] == customer


@pytest.mark.parametrize(
    ("call", "body", "reason"),
    [
        ("POST /desk/handovers", b'{"customer": ', "not valid JSON"),
        ("POST /desk/handovers", b"[1]", "must be a JSON object"),
        ("POST /desk/tickets", b"{}", "/desk/handovers"),
        ("GET /desk/handovers", b"", "takes a POST"),
    ],
)
def test_a_desk_call_that_cannot_be_read_is_no_event(sandbox, call, body, reason):
    action = sandbox.call(call, body)

    assert (action.outcome, action.desk) == ("refused", None)
    assert reason in action.error
