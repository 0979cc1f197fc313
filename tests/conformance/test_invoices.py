"""Invoices, and the credit notes, items, balances and coupons that lower them."""

from tests.conformance.making import END, HOUR, unique


def test_an_open_invoice_is_paid_voided_or_written_off(api, make):
    paid, voided, written_off = (make.open_invoice() for _ in range(3))

    assert paid.status == "open"
    assert api.invoices.pay(paid.id, {"paid_out_of_band": True}).status == "paid"
    assert api.invoices.void_invoice(voided.id).status == "void"
    assert api.invoices.mark_uncollectible(written_off.id).status == "uncollectible"


def test_void_needs_a_finalized_invoice_and_is_final(api, make, refused):
    draft = make.draft()
    assert (draft.status, refused(api.invoices.void_invoice, draft.id).http_status) == (
        "draft",
        400,
    )
    api.invoices.void_invoice(api.invoices.finalize_invoice(draft.id).id)

    for method in (api.invoices.pay, api.invoices.mark_uncollectible, api.invoices.void_invoice):
        assert refused(method, draft.id).http_status == 400


def test_only_a_draft_can_be_deleted(api, make, refused):
    assert api.invoices.delete(make.draft().id).deleted
    assert refused(api.invoices.delete, make.open_invoice().id).http_status == 400


def test_a_manual_invoice_takes_pending_items_only_when_told_to(api, make):
    payer = {"customer": make.customer().id, "currency": "usd"}
    api.invoice_items.create({**payer, "amount": 700})

    assert api.invoices.create(payer).total == 0
    assert api.invoices.create({**payer, "pending_invoice_items_behavior": "include"}).total == 700


def test_a_negative_item_lowers_the_next_renewal(api, plan):
    api.invoice_items.create({"customer": plan.customer, "amount": -500, "currency": "usd"})

    assert plan.advance(END + 2 * HOUR).invoice.total == 2500


def test_a_negative_balance_is_a_credit_towards_the_next_invoice(api, plan):
    entries = [
        api.customers.balance_transactions.create(plan.customer, {"amount": it, "currency": "usd"})
        for it in (-500, 200)
    ]

    assert [entry.ending_balance for entry in entries] == [-500, -300]
    assert plan.advance(END + 2 * HOUR).invoice.amount_paid == 2700


def test_a_credit_note_lowers_what_remains_until_it_is_voided(api, make):
    invoice = make.open_invoice(1000).id
    note = api.credit_notes.create({"invoice": invoice, "amount": 400})

    assert (note.status, api.invoices.retrieve(invoice).amount_remaining) == ("issued", 600)
    assert api.credit_notes.void_credit_note(note.id).status == "void"
    assert api.invoices.retrieve(invoice).amount_remaining == 1000


def test_a_credit_note_can_be_given_as_lines(api, make):
    line = {"type": "custom_line_item", "description": "Sorry", "unit_amount": 150, "quantity": 2}

    assert (
        api.credit_notes.create({"invoice": make.open_invoice().id, "lines": [line]}).amount == 300
    )


def test_a_credit_note_needs_a_finalized_invoice(api, make, refused):
    params = {"invoice": make.draft().id, "amount": 100}

    assert refused(api.credit_notes.create, params).http_status == 400


def test_a_credit_note_on_a_paid_invoice_must_add_up_and_makes_its_refund(api, plan, refused):
    whole = {"invoice": plan.first.latest_invoice, "amount": 1700}
    parts = {"refund_amount": 1000, "credit_amount": 500}

    assert refused(api.credit_notes.create, whole | parts).http_status == 400
    note = api.credit_notes.create(whole | parts | {"out_of_band_amount": 200})
    refund = api.refunds.retrieve(note.refunds[0].refund)
    assert (refund.amount, refund.payment_intent) == (1000, plan.payment_intent)
    assert api.customers.retrieve(plan.customer).balance == -500


def test_an_earlier_refund_lowers_a_credit_notes_cap_unless_it_is_linked(api, plan, refused):
    refund = api.refunds.create({"payment_intent": plan.payment_intent, "amount": 2000})
    note = {"invoice": plan.first.latest_invoice, "amount": 2000}

    assert refused(api.credit_notes.create, {**note, "credit_amount": 2000}).http_status == 400
    assert api.credit_notes.create({**note, "refunds": [{"refund": refund.id}]}).amount == 2000


def test_a_coupon_lasts_once_unless_it_says_otherwise(make, refused):
    once = make.coupon(percent_off=12.5)
    months = make.coupon(amount_off=500, currency="usd", duration="repeating", duration_in_months=3)

    assert (once.duration, once.percent_off, once.valid) == ("once", 12.5, True)
    assert (months.amount_off, months.duration_in_months) == (500, 3)
    assert refused(make.coupon, amount_off=500).http_status == 400
    assert refused(make.coupon, percent_off=10, duration="repeating").http_status == 400


def test_discounts_are_replaced_whole_and_cleared_by_an_empty_string(make, plan):
    first, second = make.coupon().id, make.coupon().id
    plan.update(discounts=[{"coupon": first}])
    replaced = plan.update(discounts=[{"coupon": second}], expand=["discounts"])

    assert [discount.source.coupon for discount in replaced.discounts] == [second]
    assert plan.update(discounts="").discounts == []


def test_a_promotion_code_hands_a_coupon_to_one_customer(api, make, plan):
    asked = {
        "promotion": {"type": "coupon", "coupon": make.coupon().id},
        "code": unique(),
        "customer": plan.customer,
    }
    code = api.promotion_codes.create(asked)
    [discount] = plan.update(
        discounts=[{"promotion_code": code.id}], expand=["discounts"]
    ).discounts

    assert {name: code.to_dict()[name] for name in asked} == asked
    assert discount.promotion_code == code.id
