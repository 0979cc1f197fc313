"""Each dated change, seen from both sides."""

from tests.conformance.making import BY_CARD, END, HALFWAY, START, item_of
from tests.twin.shop import DAY

AUGUST_2022 = {"stripe_version": "2022-08-01"}
BEFORE_BASIL = {"stripe_version": "2025-02-24.acacia"}
BEFORE_CLOVER = {"stripe_version": "2025-08-27.basil"}
BEFORE_ENDIVE = {"stripe_version": "2026-08-26.dahlia"}


def test_a_payment_used_to_list_its_charges_and_their_refunds_unasked(api, make):
    paid = make.payment()
    refund = api.refunds.create({"payment_intent": paid.id})
    [old] = api.payment_intents.retrieve(paid.id, options=AUGUST_2022).charges.data
    asked = api.charges.retrieve(paid.latest_charge, {"expand": ["refunds"]})

    assert old.refunds.data[0].id == asked.refunds.data[0].id == refund.id
    assert "charges" not in paid
    assert "refunds" not in api.charges.retrieve(paid.latest_charge)


def test_the_period_moved_from_the_subscription_to_its_items(api, plan):
    old, new = api.subscriptions.retrieve(plan.id, options=BEFORE_BASIL), item_of(plan.first)

    assert (old.current_period_start, old.current_period_end) == (START, END)
    assert (new.current_period_start, new.current_period_end) == (START, END)
    assert "current_period_end" not in plan.first


def test_an_invoice_now_leads_to_its_payment_and_subscription_by_other_ways(api, plan):
    invoice = api.invoices.retrieve(plan.first.latest_invoice, {"expand": ["payments"]})
    paid = api.payment_intents.retrieve(plan.payment_intent, {"expand": ["latest_charge"]})

    assert not {"charge", "payment_intent", "paid", "subscription"} & invoice.to_dict().keys()
    assert not {"invoice"} & {*paid.to_dict(), *paid.latest_charge.to_dict()}
    assert invoice.parent.subscription_details.subscription == plan.id
    assert invoice.payments.data[0].payment.payment_intent == paid.id
    assert invoice.lines.data[0].pricing.price_details.price == plan.price
    assert "price" not in invoice.lines.data[0]


def test_an_invoice_and_its_payment_used_to_name_each_other(api, plan):
    expand = ["charge.invoice", "payment_intent", "subscription"]
    old = api.invoices.retrieve(plan.first.latest_invoice, {"expand": expand}, BEFORE_BASIL)

    assert old.charge.invoice.id == old.payment_intent.invoice == old.id
    assert (old.paid, old.subscription.id, old.lines.data[0].price.id) == (
        True,
        plan.id,
        plan.price,
    )


def test_a_subscription_used_to_take_a_coupon_or_a_code_by_itself(api, make, plan, refused):
    first, second = make.coupon().id, make.coupon().id
    code = api.promotion_codes.create({"coupon": second}, BEFORE_BASIL).id
    given = [
        api.subscriptions.update(plan.id, params, BEFORE_BASIL).discount
        for params in ({"coupon": first}, {"promotion_code": code})
    ]

    assert [discount.coupon.id for discount in given] == [first, second]
    assert refused(plan.update, coupon=first).http_status == 400


def test_the_upcoming_invoice_became_a_preview(target, session, plan):
    old = session.get(
        f"{target.api_base}/v1/invoices/upcoming?customer={plan.customer}",
        auth=(target.key, ""),
        headers={"Stripe-Version": BEFORE_BASIL["stripe_version"]},
    )

    assert old.json()["total"] == plan.next_total == 3000


def test_a_credit_note_used_to_link_one_refund(api, plan):
    refund = api.refunds.create({"payment_intent": plan.payment_intent, "amount": 500}).id
    asked = {"invoice": plan.first.latest_invoice, "amount": 500, "refund": refund}
    old = api.credit_notes.create(asked, BEFORE_BASIL)

    assert old.refund == api.credit_notes.retrieve(old.id).refunds[0].refund == refund


def test_a_promotion_code_used_to_hold_its_coupon(api, make):
    coupon = make.coupon().id
    old = api.promotion_codes.create({"coupon": coupon}, BEFORE_CLOVER)

    assert old.coupon.id == api.promotion_codes.retrieve(old.id).promotion.coupon == coupon


def test_a_phase_used_to_last_a_number_of_iterations(api, plan, refused):
    phase = {"start_date": START, "iterations": 2, "items": [{"price": plan.price}]}
    asked = plan.schedule().id, {"phases": [phase]}

    assert refused(api.subscription_schedules.update, *asked).http_status == 400
    [old] = api.subscription_schedules.update(*asked, BEFORE_CLOVER).phases
    assert old.end_date == END + 31 * DAY


def test_the_anchor_used_to_be_reset_by_a_word_and_is_now_by_an_object(api, plan, refused):
    plan.advance(HALFWAY)
    assert refused(plan.update, billing_cycle_anchor="now").http_status == 400
    old = api.subscriptions.update(plan.id, {"billing_cycle_anchor": "now"}, BEFORE_ENDIVE)
    new = plan.advance(HALFWAY + DAY).update(billing_cycle_anchor={"type": "now"})

    assert (old.billing_cycle_anchor, new.billing_cycle_anchor) == (HALFWAY, HALFWAY + DAY)


def test_a_payment_used_to_take_payment_method_types(api, make, refused):
    asked = {
        **{name: BY_CARD[name] for name in ("payment_method", "confirm")},
        "amount": 900,
        "currency": "usd",
        "customer": make.customer().id,
        "payment_method_types": ["card"],
    }

    assert api.payment_intents.create(asked, BEFORE_ENDIVE).status == "succeeded"
    assert refused(api.payment_intents.create, asked).http_status == 400


def test_a_subscription_can_now_be_paused_says_why_and_is_resumed(api, plan):
    paused = api.subscriptions.pause(plan.id, {"type": "subscription"})
    resumed = api.subscriptions.resume(plan.id, {"billing_cycle_anchor": {"type": "now"}})

    assert (paused.status, paused.status_details.paused.transitioned_at) == ("paused", START)
    assert resumed.status == "active"
