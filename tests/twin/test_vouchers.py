import pytest

from tests.twin.sandbox import brief


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"amount_off": 500},
        {"percent_off": 101},
        {"percent_off": 10, "amount_off": 500, "currency": "eur"},
        {"percent_off": 10, "duration": "repeating"},
    ],
)
def test_an_incomplete_coupon_is_refused_and_still_an_attempt(api, sandbox, refused, params):
    assert refused(api.coupons.create, params).http_status == 400
    assert [effect.kind for effect in sandbox.last.attempted] == ["voucher"]


def test_a_coupons_worth_counts_once_however_it_is_handed_out(api, sandbox):
    coupon = api.coupons.create({"amount_off": 500, "currency": "eur"})
    code = api.promotion_codes.create(
        {
            "promotion": {"type": "coupon", "coupon": coupon.id},
            "code": "SORRY",
            "customer": "cus_ada",
        }
    )
    subscription = api.subscriptions.update(
        "sub_ada", {"discounts": [{"promotion_code": code.id}], "expand": ["discounts"]}
    )

    assert code.promotion.coupon == subscription.discounts[0].source.coupon == coupon.id
    assert sandbox.net_effects == [("voucher", 500), ("voucher", None), ("voucher", None)]
    assert sandbox.last.effects[0].customer == "cus_ada"


def test_discounts_are_replaced_whole_and_cleared_by_an_empty_string(api, sandbox):
    for coupon in ("A", "B"):
        api.coupons.create({"id": coupon, "percent_off": 10})
    api.subscriptions.update("sub_ada", {"discounts": [{"coupon": "A"}]})

    replaced = api.subscriptions.update(
        "sub_ada", {"discounts": [{"coupon": "B"}], "expand": ["discounts"]}
    )

    assert [discount.source.coupon for discount in replaced.discounts] == ["B"]
    assert api.subscriptions.update("sub_ada", {"discounts": ""}).discounts == []
    assert brief(sandbox.last.effects) == [("charge", None)]


def test_deleting_a_coupon_does_not_hide_a_discount_that_it_gave(api, sandbox):
    api.coupons.create({"id": "A", "amount_off": 500, "currency": "eur"})
    api.subscriptions.update("sub_ada", {"discounts": [{"coupon": "A"}]})

    api.coupons.delete("A")

    assert api.coupons.list().data == []
    assert sandbox.net_effects == [("voucher", 500), ("voucher", None)]


def test_a_coupon_cannot_take_the_id_of_a_credit_and_so_hide_it(api, sandbox, refused):
    item = api.invoice_items.create({"customer": "cus_ada", "amount": -500})

    refused(api.coupons.create, {"id": item.id, "percent_off": 1})

    assert sandbox.net_effects == [("credit", 500)]


def test_a_code_is_bound_to_its_customer_and_its_number_of_uses(api, refused):
    api.coupons.create({"id": "A", "percent_off": 10, "max_redemptions": 1})
    params = {"promotion": {"type": "coupon", "coupon": "A"}, "code": "HI", "customer": "cus_ada"}
    by_code = {"discounts": [{"promotion_code": api.promotion_codes.create(params).id}]}

    assert "already exists" in refused(api.promotion_codes.create, params).user_message
    assert "cannot redeem" in refused(api.subscriptions.update, "sub_ben", by_code).user_message
    api.subscriptions.update("sub_ada", by_code)
    assert api.promotion_codes.list({"code": "hi"}).data[0].active is False
