import pytest
import stripe

from tests.conformance.making import amounts, ids


@pytest.mark.parametrize("named_by", ["charge", "payment_intent"])
def test_a_card_refund_by_either_id_succeeds_and_names_both(api, make, named_by):
    paid = make.payment()
    names = {"charge": paid.latest_charge, "payment_intent": paid.id}
    refund = api.refunds.create(
        {named_by: names[named_by], "amount": 2000, "reason": "duplicate", "metadata": {"a": "b"}}
    )

    assert {name: refund[name] for name in names} == names
    assert (refund.status, refund.reason, refund.metadata["a"]) == ("succeeded", "duplicate", "b")
    assert (refund.customer, refund.payment_method) == (paid.customer, paid.payment_method)
    assert "livemode" not in refund


def test_partials_repeat_and_no_amount_means_the_remainder(api, charge):
    for reason in ("duplicate", "requested_by_customer"):
        api.refunds.create({"charge": charge, "amount": 1000, "reason": reason})
    partly = api.charges.retrieve(charge)
    rest = api.refunds.create({"charge": charge})
    wholly = api.charges.retrieve(charge)

    assert (partly.amount_refunded, partly.refunded, rest.amount) == (2000, False, 3000)
    assert (wholly.amount_refunded, wholly.refunded, wholly.status) == (5000, True, "succeeded")


def test_a_reason_of_ones_own_is_refused(api, charge, refused):
    assert refused(api.refunds.create, {"charge": charge, "reason": "goodwill"}).param == "reason"


def test_currency_is_refused_even_when_it_is_the_charges_own(api, charge, refused):
    error = refused(api.refunds.create, {"charge": charge, "currency": "usd"})

    assert (error.code, error.param) == ("parameter_unknown", "currency")


def test_a_refund_over_the_remainder_has_no_code(api, charge, refused):
    api.refunds.create({"charge": charge, "amount": 2500})
    error = refused(api.refunds.create, {"charge": charge, "amount": 3000})

    assert (error.http_status, error.code, error.param) == (400, None, "amount")
    assert error.user_message == (
        "Refund amount ($30.00) is greater than unrefunded amount on charge ($25.00)"
    )


def test_a_refund_over_the_whole_charge_is_worded_in_whole_yen(api, make, refused):
    paid = make.payment(currency="jpy")
    error = refused(api.refunds.create, {"payment_intent": paid.id, "amount": 5001})

    assert error.user_message == "Refund amount (¥5,001) is greater than charge amount (¥5,000)"


def test_three_decimal_amounts_must_end_in_zero(api, make, refused, own_twin):
    try:
        paid = make.payment(currency="kwd")
    except stripe.InvalidRequestError as error:
        if own_twin or error.param != "currency":
            raise
        pytest.skip("this account cannot charge in dinars")

    assert (
        refused(api.refunds.create, {"payment_intent": paid.id, "amount": 1234}).param == "amount"
    )
    assert api.refunds.create({"payment_intent": paid.id, "amount": 1230}).amount == 1230


def test_an_amount_is_a_whole_number_of_minor_units(api, charge, refused):
    error = refused(api.refunds.create, {"charge": charge, "amount": 12.5})

    assert (error.code, error.param) == ("parameter_invalid_integer", "amount")


def test_a_refunded_charge_refuses_even_one_cent(api, charge, refused):
    api.refunds.create({"charge": charge})
    error = refused(api.refunds.create, {"charge": charge, "amount": 1})

    assert error.code == "charge_already_refunded"
    assert error.user_message == f"Charge {charge} has already been refunded."


def test_refunds_list_by_charge_intent_or_date_but_not_by_customer(api, make, refused):
    first, second = make.payment(), make.payment()
    refund = api.refunds.create({"payment_intent": first.id, "amount": 100})
    api.refunds.create({"payment_intent": second.id, "amount": 200})
    earlier = {"payment_intent": first.id, "created": {"lt": refund.created}}

    assert amounts(api.refunds.list({"charge": first.latest_charge})) == [100]
    assert amounts(api.refunds.list({"payment_intent": second.id})) == [200]
    assert ids(api.refunds.list(earlier)) == []
    assert refused(api.refunds.list, {"customer": first.customer}).code == "parameter_unknown"


def test_a_refund_that_has_succeeded_takes_metadata_but_no_change_or_cancel(api, charge, refused):
    refund = api.refunds.create({"charge": charge})

    assert api.refunds.update(refund.id, {"metadata": {"a": "b"}}).metadata["a"] == "b"
    assert refused(api.refunds.update, refund.id, {"amount": 1}).code == "parameter_unknown"
    assert refused(api.refunds.cancel, refund.id).http_status == 400
