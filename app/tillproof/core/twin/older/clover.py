"""Clover moved the coupon of a discount and of a promotion code, and dropped `iterations`."""

from tillproof.core.twin import kinds
from tillproof.core.twin.account import by_id
from tillproof.core.twin.errors import missing_param, only_one_of
from tillproof.core.twin.older.change import Before, Change, Translation, objects_in
from tillproof.core.twin.records import Discount, PromotionCode
from tillproof.core.twin.rendering.view import Json, View


def _with_coupon(view: View, record: Discount | PromotionCode, _: Json) -> Json:
    return {"coupon": view.render(kinds.ANY_COUPON, by_id(view.account.coupons, record.coupon))}


def _promotion_code(call: Translation) -> None:
    call.refuse_unknown("promotion")
    if "coupon" not in call.params:
        call.refuse(missing_param("coupon"))
        return
    call.params["promotion"] = {"type": "coupon", "coupon": call.params.pop("coupon")}
    call.old_names["promotion[coupon]"] = "coupon"


def _schedule(call: Translation) -> None:
    """A phase of n iterations lasts n intervals of its price."""
    for index, phase in objects_in(call.params.get("phases")):
        if "iterations" not in phase:
            continue
        old, new = f"phases[{index}][iterations]", f"phases[{index}][duration]"
        if "duration" in phase:
            call.refuse(only_one_of(old, new))
        named = (item.get("price", item.get("plan")) for _, item in objects_in(phase.get("items")))
        price = kinds.PLAN.find(call.account, next(named, None))
        # A phase without a recurring price is refused for that, whatever its duration.
        interval = price.interval.value if price and price.interval else "month"
        phase["duration"] = {"interval": interval, "interval_count": phase.pop("iterations")}
        call.old_names |= {new: old, f"{new}[interval_count]": old}


_COUPON = {"coupon": kinds.ANY_COUPON}

CHANGE = Change(
    version="2025-09-30.clover",
    shapes={
        "discount": Before(had=_with_coupon, links=_COUPON, lacked="source"),
        "promotion_code": Before(had=_with_coupon, links=_COUPON, lacked="promotion"),
    },
    upgrades={
        "POST /v1/promotion_codes": _promotion_code,
        "POST /v1/subscription_schedules/*": _schedule,
    },
    dropped={
        "POST /v1/promotion_codes": "coupon",
        "POST /v1/subscription_schedules/*": "phases.iterations",
    },
)
