"""Coupons, promotion codes, and the discounts that they give on a subscription."""

import re

from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.account import by_id
from tillproof.core.twin.errors import Gap, Refusal, missing_param, only_one_of
from tillproof.core.twin.ids import token
from tillproof.core.twin.ledger import draw_up
from tillproof.core.twin.listing import CREATED, Filter, belonging_to, listing
from tillproof.core.twin.plan_records import Subscription
from tillproof.core.twin.records import Coupon, Discount, PromotionCode
from tillproof.core.twin.resources.customers import OF_CUSTOMER
from tillproof.core.twin.routes import Call, Deleted, Route, annotate, retrieval

DISCOUNTS = p.Clearable(
    p.Many(p.Group({"coupon": p.text, "promotion_code": p.text, "discount": p.text}))
)


def replace_discounts(call: Call, subscription: Subscription, wanted: list[p.Params]) -> None:
    """Make `wanted` the subscription's only discounts. One that it has already stays as it is."""
    account = call.account
    chosen = [
        _discount(call, subscription, given, f"discounts[{index}]")
        for index, given in enumerate(wanted)
    ]
    if len({discount.coupon for discount in chosen}) < len(chosen):
        raise Refusal("A coupon can only be applied once.", param="discounts")
    others = [each for each in account.discounts if each.subscription != subscription.id]
    account.discounts = others + chosen


def _discount(call: Call, subscription: Subscription, given: p.Params, name: str) -> Discount:
    account = call.account
    if len(given) > 1:
        raise only_one_of(*[f"{name}[{key}]" for key in given][:2])
    [(key, object_id)] = given.items()
    param = f"{name}[{key}]"
    for held in account.discounts:
        ids = {"discount": held.id, "coupon": held.coupon, "promotion_code": held.promotion_code}
        if held.subscription == subscription.id and ids[key] == object_id:
            return held
    if key == "discount":
        raise kinds.DISCOUNT.missing(object_id, param)
    code = kinds.PROMOTION_CODE.get(account, object_id, param) if key == "promotion_code" else None
    coupon = kinds.COUPON.get(account, code.coupon if code else object_id, param)
    if not account.redeemable(code or coupon, call.now):
        raise Refusal(f"This {key} can no longer be redeemed.", code="coupon_expired", param=param)
    if code and (code.first_time_only or code.customer not in (None, subscription.customer)):
        raise Refusal("This customer cannot redeem this promotion code.", param=param)
    if coupon.currency not in (None, account.price_of(subscription).currency):
        raise Refusal("The coupon's currency must be that of the subscription.", param=param)
    coupon.times_redeemed += 1
    if code:
        code.times_redeemed += 1
    return Discount(
        id=account.new_id("di"),
        created=call.now,
        subscription=subscription.id,
        coupon=coupon.id,
        promotion_code=code.id if code else None,
    )


def _create_coupon(call: Call) -> Coupon:
    params = call.params
    _check_terms(params)
    coupon = Coupon(
        id=_coupon_id(call),
        created=call.now,
        amount_minor=params.get("amount_off"),
        currency=params.get("currency") if "amount_off" in params else None,
        percent_off=params.get("percent_off"),
        duration=params.get("duration", "once"),
        duration_in_months=params.get("duration_in_months"),
        max_redemptions=params.get("max_redemptions"),
        expires_at=_future(call, "redeem_by"),
    )
    call.account.coupons.append(coupon)
    return _rename(call, coupon)


def _check_terms(params: p.Params) -> None:
    if "amount_off" in params:
        if "percent_off" in params:
            raise only_one_of("amount_off", "percent_off")
        if "currency" not in params:
            raise missing_param("currency")
        p.check_step(params["amount_off"], params["currency"], "amount_off")
    elif "percent_off" not in params:
        raise Refusal("Must provide percent_off or amount_off.", code="parameter_missing")
    if (params.get("duration") == "repeating") != ("duration_in_months" in params):
        message = "duration_in_months is needed with duration=repeating, and only then."
        raise Refusal(message, param="duration_in_months")


def _coupon_id(call: Call) -> str:
    account = call.account
    coupon_id: str = call.params.get("id") or token(account.new_id("coupon"), 8)
    if kinds.COUPON.find(account, coupon_id):
        raise Refusal("Coupon already exists.", code="resource_already_exists", param="id")
    if kinds.ANY_COUPON.find(account, coupon_id) or coupon_id in draw_up(account).adjustments:
        raise Gap("giving a coupon an id that has been used before", param="id")
    return coupon_id


def _future(call: Call, param: str) -> int | None:
    moment: int | None = call.params.get(param)
    if moment is not None and moment <= call.now:
        raise Refusal(f"{param} must be in the future.", param=param)
    return moment


def _rename(call: Call, coupon: Coupon) -> Coupon:
    coupon.name = call.params.get("name", coupon.name)
    annotate(coupon, call.params)
    return coupon


def _delete_coupon(call: Call) -> Deleted:
    account, coupon = call.account, call.target(kinds.COUPON)
    coupon.deleted = True
    in_use = {code.coupon for code in account.promotion_codes}
    if coupon.id not in in_use | {discount.coupon for discount in account.discounts}:
        account.coupons.remove(coupon)
    return Deleted(coupon.id)


def _create_code(call: Call) -> PromotionCode:
    account, params = call.account, call.params
    coupon = kinds.COUPON.get(account, params["promotion"]["coupon"], "promotion[coupon]")
    code_id = account.new_id("promo")
    code = PromotionCode(
        id=code_id,
        created=call.now,
        code=params.get("code", token(code_id, 8).upper()),
        coupon=coupon.id,
        customer=call.named(kinds.CUSTOMER, "customer").id if "customer" in params else None,
        max_redemptions=params.get("max_redemptions"),
        expires_at=_future(call, "expires_at"),
        first_time_only=params.get("restrictions", {}).get("first_time_transaction", False),
    )
    if not re.fullmatch(r"[\w-]+", code.code, re.ASCII):
        raise Refusal("A code can only have letters, digits and dashes.", param="code")
    account.promotion_codes.append(code)
    return _switch(call, code)


def _switch(call: Call, code: PromotionCode) -> PromotionCode:
    account = call.account
    if call.params.get("active") and by_id(account.coupons, code.coupon).deleted:
        raise Refusal("The coupon of this promotion code has been deleted.", param="active")
    code.active = call.params.get("active", code.active)
    if code.active and any(_clash(code, other) for other in account.promotion_codes):
        raise Refusal(f"An active promotion code `{code.code}` already exists.", param="code")
    annotate(code, call.params)
    return code


def _clash(code: PromotionCode, other: PromotionCode) -> bool:
    """Only codes that are bound to different customers may read the same."""
    apart = code.customer and other.customer and code.customer != other.customer
    same = other.code.lower() == code.code.lower()
    return other is not code and other.active and same and not apart


_COUPON_NOTES = {"name": p.Clearable(p.string(40)), "metadata": p.metadata}
_CODE_SWITCH: dict[str, p.Parser] = {"active": p.boolean, "metadata": p.metadata}

ROUTES = (
    Route(
        "POST /v1/coupons",
        kinds.COUPON,
        _create_coupon,
        p.Group(
            {
                **_COUPON_NOTES,
                "id": p.string(200),
                "amount_off": p.amount,
                "currency": p.currency,
                "percent_off": p.percent,
                "duration": p.choice("forever once repeating"),
                "duration_in_months": p.integer(1, 1200),
                "max_redemptions": p.count,
                "redeem_by": p.timestamp,
            },
            lacks="applies_to currency_options",
        ),
    ),
    listing("/v1/coupons", kinds.COUPON, CREATED),
    retrieval("/v1/coupons/*", kinds.COUPON),
    Route(
        "POST /v1/coupons/*",
        kinds.COUPON,
        lambda call: _rename(call, call.target(kinds.COUPON)),
        p.Group(_COUPON_NOTES, lacks="currency_options"),
    ),
    Route("DELETE /v1/coupons/*", kinds.COUPON, _delete_coupon, p.Group({})),
    Route(
        "POST /v1/promotion_codes",
        kinds.PROMOTION_CODE,
        _create_code,
        p.Group(
            {
                **_CODE_SWITCH,
                "promotion": p.Group(
                    {"type": p.choice("coupon"), "coupon": p.text}, required="type coupon"
                ),
                "code": p.string(500),
                "customer": p.text,
                "expires_at": p.timestamp,
                "max_redemptions": p.count,
                "restrictions": p.Group(
                    {"first_time_transaction": p.boolean},
                    lacks="currency_options minimum_amount minimum_amount_currency",
                ),
            },
            required="promotion",
            lacks="customer_account",
            retired="coupon",
        ),
    ),
    listing(
        "/v1/promotion_codes",
        kinds.PROMOTION_CODE,
        {
            **CREATED,
            **OF_CUSTOMER,
            "active": Filter(
                p.boolean, lambda c, code, on: c.account.redeemable(code, c.now) == on
            ),
            "code": Filter(p.text, lambda _, code, text: code.code.lower() == text.lower()),
            "coupon": belonging_to(kinds.COUPON, lambda _, code: code.coupon),
        },
        lacks="customer_account",
    ),
    retrieval("/v1/promotion_codes/*", kinds.PROMOTION_CODE),
    Route(
        "POST /v1/promotion_codes/*",
        kinds.PROMOTION_CODE,
        lambda call: _switch(call, call.target(kinds.PROMOTION_CODE)),
        p.Group(_CODE_SWITCH, lacks="restrictions"),
    ),
)
