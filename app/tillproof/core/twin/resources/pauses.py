"""The status `paused`, in which a subscription neither bills nor renews."""

from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.billing.changes import prorated_from
from tillproof.core.twin.billing.cycles import restart_cycle
from tillproof.core.twin.billing.invoicing import invoice_now
from tillproof.core.twin.billing.prorating import charge_remaining, credit_unused
from tillproof.core.twin.errors import Gap, Refusal
from tillproof.core.twin.plan_records import Subscription
from tillproof.core.twin.resources.subscription_params import ANCHOR, PRORATING
from tillproof.core.twin.routes import Call, Route


def _pause(call: Call) -> Subscription:
    held = call.target(kinds.SUBSCRIPTION)
    if held.status != "active":
        raise Refusal("You can only pause a subscription if it is `active`.")
    if held.schedule:
        raise Refusal("You cannot pause a subscription that has a schedule attached.")
    since = call.params.get("bill_for", {}).get("unused_time_from", {}).get("type", "now")
    if since != "none":
        for item in held.items:
            credit_unused(call, held, item, call.now if since == "now" else held.period_start)
        held.prorated_minor = 0
    if call.params.get("invoicing_behavior") == "invoice":
        invoice_now(call, held)
    held.paused_at = call.now
    return held


def _resume(call: Call) -> Subscription:
    held, params = call.target(kinds.SUBSCRIPTION), call.params
    if held.status != "paused":
        raise Refusal("You can only resume a subscription if it is `paused`.")
    if held.days_until_due is not None:
        raise Refusal("You can only resume a subscription that is charged automatically.")
    held.paused_at = None
    if params.get("billing_cycle_anchor", {}).get("type") != "unchanged":
        restart_cycle(call, held)
        return held
    if held.billed_until <= call.now:
        raise Gap("resuming on the old anchor in a later period", param="billing_cycle_anchor")
    if params.get("proration_behavior") != "none":
        at = prorated_from(call, held, params.get("proration_date"))
        for item in held.items:
            if not item.billed_minor:
                charge_remaining(call, held, item, at)
    if params.get("proration_behavior") == "always_invoice":
        invoice_now(call, held)
    return held


def _typed(options: str) -> p.Group:
    return p.Group({"type": p.choice(options)}, required="type")


_BILL_FOR = p.Group(
    {
        "outstanding_usage_through": _typed("none now"),
        "unused_time_from": _typed("item_current_period_start none now"),
    }
)

ROUTES = (
    Route(
        "POST /v1/subscriptions/*/pause",
        kinds.SUBSCRIPTION,
        _pause,
        p.Group(
            {
                "bill_for": _BILL_FOR,
                "invoicing_behavior": p.choice("invoice pending_invoice_item"),
                "type": p.choice("subscription"),
            }
        ),
    ),
    Route(
        "POST /v1/subscriptions/*/resume",
        kinds.SUBSCRIPTION,
        _resume,
        p.Group(
            {
                **PRORATING,
                "billing_cycle_anchor": ANCHOR,
                "payment_behavior": p.choice("resume_on_payment_attempt resume_on_payment_success"),
            }
        ),
    ),
)
