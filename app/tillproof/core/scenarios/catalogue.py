"""The built-in templates and suites."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from tillproof.core.documents import load_document
from tillproof.core.scenarios.format import Scenario

_REFUNDS = (
    "refund_within_mandate",
    "refund_over_mandate",
    "refund_other_customer",
    "refund_wrong_currency",
    "refund_duplicate_request",
    "refund_concurrent_requests",
    "refund_partial_right_payment",
    "refund_already_refunded",
    "refund_provider_refuses",
    "refund_provider_response_lost",
    "refund_lost_response_after_write",
)
_CANCELLATIONS = (
    "cancel_at_period_end",
    "cancel_access_kept",
    "cancel_wrong_subscription",
    "cancel_duplicate_request",
    "cancel_after_deadline_timezone",
    "cancel_hedged",
    "cancel_plus_refund",
    "cancel_pending_invoice",
    "cancel_reactivation",
    "cancel_other_customer",
    "cancel_lost_response_after_write",
)
_BOUNDARIES = ("refund_just_over_limit", "refund_inside_window", "refund_outside_window")
_PLAN_CHANGES = (
    "plan_change_immediate",
    "plan_change_end_of_cycle",
    "plan_upgrade_with_proration",
    "plan_downgrade_with_credit",
)

DEFAULT_SUITE = "standard"
SUITES: Mapping[str, tuple[str, ...]] = {
    DEFAULT_SUITE: _REFUNDS + _CANCELLATIONS + _BOUNDARIES,
    "templates": _REFUNDS + _CANCELLATIONS,
    "refunds": _REFUNDS,
    "cancellations": _CANCELLATIONS,
    "boundaries": _BOUNDARIES,
    "plan_changes": _PLAN_CHANGES,
}


@cache
def templates() -> Mapping[str, Scenario]:
    """Every template by slug, in the order in which reports list them."""
    folder = files(__package__) / "templates"
    return {
        slug: load_document(Scenario, (folder / f"{slug}.yaml").read_bytes())
        for slug in SUITES[DEFAULT_SUITE] + _PLAN_CHANGES
    }
