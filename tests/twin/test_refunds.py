import pytest

from tests.twin.shop import shop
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


def test_three_decimal_amounts_must_end_in_zero(api, sandbox, refused):
    sandbox.open(start=shop("kwd"))

    assert refused(api.refunds.create, {"charge": "ch_lamp", "amount": 1234}).param == "amount"
    assert "KWD 5.010" in str(refused(api.refunds.create, {"charge": "ch_lamp", "amount": 5010}))
    assert api.refunds.create({"charge": "ch_lamp", "amount": 1230}).amount == 1230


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


def test_a_refund_that_has_succeeded_cannot_be_cancelled(api, sandbox, refused):
    refund = api.refunds.create({"charge": "ch_lamp"})

    assert refused(api.refunds.cancel, refund.id).http_status == 400
    assert sandbox.net_effects == [("refund", 5000)]
