"""Basil dropped the single coupon, the single linked refund and the upcoming invoice."""

from tillproof.core.evidence.actions import PREVIEW_PATH
from tillproof.core.twin import kinds
from tillproof.core.twin.errors import Gap, no_upcoming_invoice, only_one_of
from tillproof.core.twin.forms import RawParams
from tillproof.core.twin.older.basil_shapes import SHAPES
from tillproof.core.twin.older.change import Change, Translation, objects_in

_VOUCHERS = "coupon promotion_code"
_FLAT_DETAILS = """billing_cycle_anchor cancel_at cancel_at_period_end cancel_now default_tax_rates
    items proration_behavior proration_date resume_at start_date trial_end"""
_FLAT_LACKS = ("subscription_prorate", "subscription_trial_from_plan")


def _discounts(call: Translation, given: RawParams, within: str = "") -> None:
    def full(name: str) -> str:
        return f"{within}[{name}]" if within else name

    if not (names := [name for name in _VOUCHERS.split() if name in given]):
        return
    if "discounts" in given:
        call.refuse(only_one_of(full(names[0]), full("discounts")))
        return
    chosen: RawParams = {name: value for name in names if (value := given.pop(name))}
    given["discounts"] = [chosen] if chosen else ""
    call.old_names[full("discounts")] = full(names[0])
    call.old_names |= {f"{full('discounts')}[0][{name}]": full(name) for name in names}


def _subscription(call: Translation) -> None:
    _discounts(call, call.params)


def _schedule(call: Translation) -> None:
    for index, phase in objects_in(call.params.get("phases")):
        _discounts(call, phase, f"phases[{index}]")


def _credit_note(call: Translation) -> None:
    call.refuse_unknown("refunds")
    if "refund" in call.params:
        call.params["refunds"] = [{"refund": call.params.pop("refund")}]
        call.old_names["refunds[0][refund]"] = "refund"


def _preview(call: Translation) -> None:
    """A customer alone used to stand for whichever of their subscriptions renews first."""
    account, params = call.account, call.params
    _discounts(call, params)
    customer = kinds.CUSTOMER.find(account, params.get("customer"))
    if customer is None or params.keys() & {"subscription", "schedule", "subscription_details"}:
        return
    renewing = [
        held
        for held in account.subscriptions
        if held.customer == customer.id
        and held.status in ("active", "trialing")
        and (held.cancel_at is None or held.cancel_at > held.billed_until)
    ]
    if renewing:
        params["subscription"] = min(renewing, key=lambda held: held.billed_until).id
    elif any(it.customer == customer.id and not it.invoice for it in account.invoice_items):
        call.refuse(Gap("previewing an invoice that no subscription renews"))
    else:
        call.refuse(no_upcoming_invoice(customer.id))


def _upcoming(call: Translation) -> None:
    params = call.params
    call.method, call.path, call.withheld = "POST", PREVIEW_PATH, ("id",)
    flat = [name for name in _FLAT_DETAILS.split() if f"subscription_{name}" in params]
    if flat and "subscription_details" in params:
        call.refuse(only_one_of(f"subscription_{flat[0]}", "subscription_details"))
    elif flat:
        params["subscription_details"] = {it: params.pop(f"subscription_{it}") for it in flat}
        call.old_names |= {f"subscription_details[{it}]": f"subscription_{it}" for it in flat}
    for name in _FLAT_LACKS:
        if name in params:
            call.refuse(Gap(f"the parameter {name} on this call", param=name))
    _preview(call)


CHANGE = Change(
    version="2025-03-31.basil",
    shapes=SHAPES,
    upgrades={
        "GET /v1/invoices/upcoming": _upcoming,
        f"POST {PREVIEW_PATH}": _preview,
        "POST /v1/credit_notes": _credit_note,
        "POST /v1/subscription_schedules/*": _schedule,
        "POST /v1/subscriptions": _subscription,
        "POST /v1/subscriptions/*": _subscription,
    },
    dropped={
        "POST /v1/credit_notes": "refund",
        "POST /v1/customers": _VOUCHERS,
        "POST /v1/customers/*": _VOUCHERS,
        "POST /v1/subscription_schedules/*": "phases.coupon",
        "POST /v1/subscriptions": _VOUCHERS,
        "POST /v1/subscriptions/*": _VOUCHERS,
    },
)
