import pytest

from tests.twin.sandbox import brief
from tests.twin.shop import NOW_SECONDS


def draft_with(api, amount):
    api.invoice_items.create({"customer": "cus_cleo", "amount": amount})
    return api.invoices.create(
        {"customer": "cus_cleo", "pending_invoice_items_behavior": "include"}
    )


def test_an_invoice_leads_to_its_payment_and_subscription_in_the_current_way(api):
    invoice = api.invoices.retrieve("in_paid", {"expand": ["payments"]})
    [payment] = api.invoice_payments.list({"invoice": "in_paid"})
    [by_intent] = api.invoice_payments.list(
        {"payment": {"type": "payment_intent", "payment_intent": "pi_plan"}}
    )

    assert not {"charge", "payment_intent", "paid", "subscription"} & invoice.to_dict().keys()
    assert invoice.parent.subscription_details.subscription == "sub_ada"
    assert invoice.payments.data[0].id == payment.id == by_intent.id
    assert payment.payment.payment_intent == "pi_plan"
    assert invoice.lines.data[0].pricing.price_details.price.startswith("price_")


def test_an_open_invoice_is_sent_not_yet_due_and_leaves_the_subscription_active(api):
    [invoice] = api.invoices.list({"customer": "cus_ben", "status": "open"})

    assert (invoice.collection_method, invoice.amount_remaining) == ("send_invoice", 1000)
    assert invoice.due_date > NOW_SECONDS
    assert api.subscriptions.retrieve("sub_ben").status == "active"


def test_void_is_final(api, sandbox, refused):
    assert api.invoices.void_invoice("in_open").status == "void"

    for method in (api.invoices.pay, api.invoices.mark_uncollectible, api.invoices.void_invoice):
        assert refused(method, "in_open").http_status == 400
    assert sandbox.net_effects == [("invoice_void", 1000)]


def test_only_drafts_can_be_deleted(api, sandbox, refused):
    assert api.invoices.delete(draft_with(api, 700).id).deleted
    assert refused(api.invoices.delete, "in_open").http_status == 400
    assert sandbox.net_effects == []


def test_paying_makes_one_new_payment(api, sandbox, refused):
    paid = api.invoices.pay("in_open", {"expand": ["payments"]})

    assert (paid.status, paid.amount_paid, paid.amount_remaining) == ("paid", 1000, 0)
    assert sandbox.last.effects[0].target == paid.payments.data[0].payment.payment_intent
    assert refused(api.invoices.pay, "in_open").user_message == "Invoice is already paid"
    assert sandbox.net_effects == [("charge", 1000)]


def test_a_credit_counts_once_on_its_way_from_item_to_balance(api, sandbox):
    assert api.invoices.finalize_invoice(draft_with(api, -700).id).status == "paid"

    assert api.customers.retrieve("cus_cleo").balance == -700
    assert sandbox.net_effects == [("credit", 700)]


def test_a_balance_is_spent_on_the_next_invoice_and_returned_by_a_void(api, sandbox):
    api.customers.update("cus_cleo", {"balance": -200})

    invoice = api.invoices.finalize_invoice(draft_with(api, 700).id)

    assert (invoice.amount_due, sandbox.last.effects) == (500, ())
    assert api.customers.retrieve("cus_cleo").balance == 0
    api.invoices.void_invoice(invoice.id)
    assert brief(sandbox.last.effects) == [("invoice_void", 500)]
    assert api.customers.retrieve("cus_cleo").balance == -200


def test_changing_or_deleting_an_item_shows_the_difference(api, sandbox):
    item = api.invoice_items.create({"customer": "cus_ada", "amount": -500, "currency": "eur"})
    api.invoice_items.update(item.id, {"amount": -800})
    api.invoice_items.delete(item.id)

    assert [brief(action.effects) for action in sandbox.actions] == [
        [("credit", 500)],
        [("credit", 300)],
        [("charge", 800)],
    ]
    assert sandbox.net_effects == []


def test_the_items_of_a_finalized_invoice_are_fixed(api, refused):
    invoice = api.invoices.finalize_invoice(draft_with(api, 700).id)
    [item] = api.invoice_items.list({"invoice": invoice.id})

    assert refused(api.invoice_items.update, item.id, {"amount": 1}).code == "invoice_not_editable"
    assert refused(api.invoice_items.delete, item.id).code == "invoice_not_editable"


def test_a_credit_note_lowers_what_is_due_until_it_is_voided(api, sandbox):
    note = api.credit_notes.create({"invoice": "in_open", "amount": 400})

    assert (note.status, note.type) == ("issued", "pre_payment")
    assert api.invoices.retrieve("in_open").amount_remaining == 600
    assert api.credit_notes.void_credit_note(note.id).status == "void"
    assert api.invoices.retrieve("in_open").amount_remaining == 1000
    assert sandbox.net_effects == []


def test_a_credit_note_for_all_that_is_due_settles_the_invoice(api, sandbox):
    [line] = api.invoices.line_items.list("in_open")

    api.credit_notes.create(
        {
            "invoice": "in_open",
            "lines": [{"type": "invoice_line_item", "invoice_line_item": line.id}],
        }
    )

    assert api.invoices.retrieve("in_open").status == "paid"
    assert sandbox.net_effects == [("credit", 1000)]


def test_each_part_of_a_credit_note_counts_once(api, sandbox):
    parts = {"refund_amount": 1000, "credit_amount": 500, "out_of_band_amount": 200}

    note = api.credit_notes.create({"invoice": "in_paid", "amount": 1700, **parts})

    assert sandbox.net_effects == [("refund", 1000), ("credit", 500), ("credit", 200)]
    assert api.refunds.retrieve(note.refunds[0].refund).payment_intent == "pi_plan"
    assert api.customers.retrieve("cus_ada").balance == -500


def test_a_credit_note_that_only_links_a_refund_is_nothing(api, sandbox, refused):
    refund = api.refunds.create({"payment_intent": "pi_plan"})
    params = {"invoice": "in_paid", "amount": 3000, "refunds": [{"refund": refund.id}]}

    api.credit_notes.create(params)
    refused(api.credit_notes.create, params)

    assert sandbox.net_effects == [("refund", 3000)]
    assert sandbox.last.attempted == ()


@pytest.mark.parametrize(
    ("params", "reason"),
    [
        ({"amount": 500}, "must equal"),
        ({"amount": 500, "refund_amount": 400}, "must equal"),
        ({"amount": 1001, "credit_amount": 1001}, "can still be credited on the invoice (€10.00)"),
    ],
)
def test_a_credit_note_must_add_up_and_earlier_refunds_lower_its_cap(api, refused, params, reason):
    api.refunds.create({"payment_intent": "pi_plan", "amount": 2000})

    assert reason in refused(api.credit_notes.create, {"invoice": "in_paid", **params}).user_message
