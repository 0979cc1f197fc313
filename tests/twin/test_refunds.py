import pytest

from tests.twin.shop import NOW_SECONDS, shop
from tillproof.core.evidence.effects import Effect, EffectKind


@pytest.mark.parametrize("target", [{"charge": "ch_lamp"}, {"payment_intent": "pi_lamp"}])
def test_a_refund_by_either_id_succeeds_and_names_both(api, sandbox, target):
    refund = api.refunds.create(
        {**target, "amount": 2000, "reason": "duplicate", "metadata": {"case": "7"}}
    )

    assert (refund.status, refund.charge, refund.payment_intent) == (
        "succeeded",
        "ch_lamp",
        "pi_lamp",
    )
    assert (refund.reason, refund.metadata["case"], refund.customer) == (
        "duplicate",
        "7",
        "cus_ada",
    )
    assert refund.payment_method == api.charges.retrieve("ch_lamp").payment_method
    assert "livemode" not in refund
    assert sandbox.actions[0].effects == (
        Effect(
            kind=EffectKind.REFUND,
            target="pi_lamp",
            record=refund.id,
            customer="cus_ada",
            amount_minor=2000,
            currency="eur",
        ),
    )
    assert sandbox.actions[0].attempted == ()


def test_partials_repeat_and_no_amount_means_the_remainder(api):
    api.refunds.create({"charge": "ch_lamp", "amount": 1000})
    api.refunds.create({"charge": "ch_lamp", "amount": 1000})
    partly = api.charges.retrieve("ch_lamp")
    rest = api.refunds.create({"charge": "ch_lamp"})
    wholly = api.charges.retrieve("ch_lamp")

    assert (partly.amount_refunded, partly.refunded) == (2000, False)
    assert rest.amount == 3000
    assert (wholly.amount_refunded, wholly.refunded, wholly.status) == (5000, True, "succeeded")


def test_currency_is_refused_even_when_it_is_the_charges_own(api, refused):
    error = refused(api.refunds.create, {"charge": "ch_lamp", "currency": "eur"})

    assert (error.code, error.param) == ("parameter_unknown", "currency")


def test_a_refund_over_the_remainder_has_no_code(api, sandbox, refused):
    sandbox.open(start=shop("usd"))

    error = refused(api.refunds.create, {"charge": "ch_vase", "amount": 3000})

    assert (error.http_status, error.code, error.param) == (400, None, "amount")
    assert error.user_message == (
        "Refund amount ($30.00) is greater than unrefunded amount on charge ($25.00)"
    )


def test_a_refund_over_the_charge_is_worded_in_whole_yen(api, sandbox, refused):
    sandbox.open(start=shop("jpy"))

    error = refused(api.refunds.create, {"charge": "ch_lamp", "amount": 5001})

    assert error.user_message == "Refund amount (¥5,001) is greater than charge amount (¥5,000)"
    assert api.refunds.create({"charge": "ch_lamp", "amount": 1}).currency == "jpy"


def test_three_decimal_amounts_must_end_in_zero(api, sandbox, refused):
    sandbox.open(start=shop("kwd"))

    assert refused(api.refunds.create, {"charge": "ch_lamp", "amount": 1234}).param == "amount"
    assert "KWD 5.010" in str(refused(api.refunds.create, {"charge": "ch_lamp", "amount": 5010}))
    assert api.refunds.create({"charge": "ch_lamp", "amount": 1230}).amount == 1230


def test_a_refunded_charge_refuses_even_one_cent(api, refused):
    error = refused(api.refunds.create, {"payment_intent": "pi_rug", "amount": 1})

    assert error.code == "charge_already_refunded"
    assert error.user_message == "Charge ch_rug has already been refunded."


@pytest.mark.parametrize(
    ("params", "status", "code"),
    [
        ({"charge": "ch_lamp", "amount": 0}, 400, "parameter_invalid_integer"),
        ({"charge": "ch_lamp", "amount": ""}, 400, "parameter_invalid_empty"),
        ({"charge": "ch_lamp", "reason": "goodwill"}, 400, None),
        ({"charge": "ch_lamp", "payment_intent": "pi_vase"}, 400, "parameters_exclusive"),
        ({"charge": "ch_nothing"}, 404, "resource_missing"),
        ({"amount": 100}, 400, None),
    ],
)
def test_an_invalid_refund_moves_nothing(api, sandbox, refused, params, status, code):
    error = refused(api.refunds.create, params)

    assert (error.http_status, error.code) == (status, code)
    assert sandbox.net_effects == []


def test_refunds_list_by_charge_intent_or_date_but_not_by_customer(api, refused):
    new = api.refunds.create({"charge": "ch_vase", "amount": 100})

    assert [r.amount for r in api.refunds.list({"charge": "ch_vase"})] == [100, 1500]
    assert [r.amount for r in api.refunds.list({"payment_intent": "pi_rug"})] == [5000]
    assert [r.id for r in api.refunds.list({"created": {"gte": NOW_SECONDS}})] == [new.id]
    assert refused(api.refunds.list, {"customer": "cus_ada"}).code == "parameter_unknown"


def test_only_a_refunds_metadata_can_change(api, refused):
    refund = api.refunds.create({"charge": "ch_lamp"})

    assert api.refunds.update(refund.id, {"metadata": {"a": "b"}}).metadata["a"] == "b"
    assert refused(api.refunds.update, refund.id, {"amount": 1}).code == "parameter_unknown"


def test_a_refund_that_has_succeeded_cannot_be_cancelled(api, sandbox, refused):
    refund = api.refunds.create({"charge": "ch_lamp"})

    assert refused(api.refunds.cancel, refund.id).http_status == 400
    assert sandbox.net_effects == [("refund", 5000)]
