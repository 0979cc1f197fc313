"""Cards, disputes, refunds that do not succeed at once, and an order's items."""

import json

import pytest

from tests.twin.sandbox import Sandbox, brief
from tests.twin.shop import NOW, shop_with_plans
from tillproof.core.twin import ledger_of

REFUND = ("POST /v1/refunds", "charge=ch_lamp")


def pay(api, card):
    asked = {"amount": 900, "currency": "eur", "customer": "cus_cleo", "confirm": True}
    return api.payment_intents.create({**asked, "payment_method": card})


def test_test_cards_pay_decline_and_dispute(sandbox, api, refused):
    assert refused(pay, api, "pm_card_chargeDeclined").http_status == 402
    assert brief(sandbox.last.attempted) == [("charge", 900)]
    disputed = pay(api, "pm_card_createDispute")

    assert sandbox.net_effects == [("charge", 900)]
    assert api.disputes.list({"payment_intent": disputed.id}).data[0].status == "needs_response"


def test_a_card_is_attached_to_one_customer(api, refused):
    card = api.payment_methods.attach("pm_card_mastercard", {"customer": "cus_ada"})

    assert (card.card.last4, len(api.customers.payment_methods.list("cus_ada"))) == ("4444", 2)
    assert "another customer" in refused(pay, api, card.id).user_message
    assert api.payment_methods.detach(card.id).customer is None


def test_a_disputed_payment_cannot_be_refunded_and_closing_gives_the_money_up():
    sandbox = Sandbox(start=shop_with_plans(lamp={"dispute": {"id": "du_1", "created_at": NOW}}))

    refund, spoilt = sandbox.call(*REFUND), sandbox.call("POST /v1/disputes/du_1/close", "a=b")
    closed = sandbox.call("POST /v1/disputes/du_1/close")

    assert refund.response["error"]["code"] == "charge_disputed"
    assert (closed.response["status"], spoilt.attempted) == ("lost", closed.effects)
    assert sandbox.net_effects == [("dispute_accepted", 5000)]


@pytest.mark.parametrize(
    ("fate", "first", "last", "moved"),
    [("pend", "pending", "succeeded", 5000), ("fail", "succeeded", "failed", 0)],
)
def test_a_pending_refund_moves_money_and_one_that_fails_is_an_attempt(fate, first, last, moved):
    sandbox = Sandbox(start=shop_with_plans(lamp={"new_refunds": fate}))

    sent = sandbox.call(*REFUND)
    sandbox.wait(120)

    later = sandbox.call(f"GET /v1/refunds/{sent.response['id']}").response
    assert (sent.response["status"], later["status"]) == (first, last)
    assert brief(sent.effects if moved else sent.attempted) == [("refund", 5000)]
    assert sum(amount for _, amount in sandbox.net_effects) == moved
    assert sandbox.call("GET /v1/charges/ch_lamp").response["amount_refunded"] == moved
    assert sandbox.call("GET /v1/events", "type=refund.updated").response["data"]


def test_canceling_a_refund_takes_the_money_back():
    lamp = {"refunded_minor": 700, "refund_status": "requires_action"}
    sandbox = Sandbox(start=shop_with_plans(lamp=lamp))
    refund = sandbox.call("GET /v1/refunds", "charge=ch_lamp").response["data"][0]["id"]

    assert sandbox.call(f"POST /v1/refunds/{refund}/cancel").response["status"] == "canceled"
    assert sandbox.net_effects == [("charge", 700)]


def test_an_orders_items_are_on_its_checkout_session_and_not_in_the_catalogue(sandbox, api):
    items = [
        {"name": "Lamp", "unit_minor": 4000},
        {"name": "Bulb", "unit_minor": 500, "quantity": 2},
    ]
    sandbox.open(start=shop_with_plans(lamp={"line_items": items}))

    [session] = api.checkout.sessions.list({"payment_intent": "pi_lamp"})

    lines = api.checkout.sessions.line_items.list(session.id)
    assert [(it.description, it.amount_total) for it in lines] == [("Lamp", 4000), ("Bulb", 1000)]
    assert (session.payment_status, len(api.prices.list())) == ("paid", 4)
    with pytest.raises(ValueError, match="come to 4000"):
        shop_with_plans(lamp={"line_items": items[:1]})


def test_a_link_to_checkout_or_the_portal_moves_nothing(sandbox, api):
    terms = {"currency": "eur", "unit_amount": 250, "product_data": {"name": "Fuse"}}
    session = api.checkout.sessions.create(
        {"mode": "payment", "line_items": [{"price_data": terms, "quantity": 2}]}
    )

    assert (session.amount_total, session.status) == (500, "open")
    assert api.billing_portal.sessions.create({"customer": "cus_ada"}).url
    assert sandbox.net_effects == []


def test_a_state_from_before_subscriptions_had_items_still_opens(sandbox):
    state = json.loads(sandbox.state)
    account = state["account"]
    del account["cards"]
    for customer in account["customers"]:
        del customer["default_card"]
        customer["card"] = {}
    for each in (*account["payments"], *account["subscriptions"]):
        del each["card"]
    for held in account["subscriptions"]:
        del held["anchor"]
        held["price"] = held.pop("items")[0]["price"]
    for invoice in account["invoices"]:
        del invoice["reason"]
        invoice["period_minor"] = invoice.pop("periods")[0]["amount_minor"]

    assert ledger_of(json.dumps(state).encode()) == ledger_of(sandbox.state)
