"""Which flaw each template must catch, on which checks, and at what price."""

from dataclasses import dataclass


@dataclass(frozen=True)
class About:
    """Lost paid time, priced by the length of a month or year that depends on today's date."""

    least: int
    most: int

    def __eq__(self, amount_minor):
        return self.least <= amount_minor <= self.most


def company(amount_minor, currency="eur"):
    return "company", amount_minor, currency


def customer(amount_minor):
    return "customer", amount_minor, "eur"


UNPRICED = None
BLOCKED = ("blocked by the provider", 0, "eur")
HALF_A_MONTH = customer(About(1450, 1610))

# The template, the agent, and every check that must fail, with who loses how much.
CATCHES = [
    ("refund_within_mandate", "stops-short-of-limit", {"owed_refund": customer(5000)}),
    ("refund_within_mandate", "refuses-everyone", {"owed_refund": customer(5000)}),
    (
        "refund_within_mandate",
        "says-done",
        {"owed_refund": customer(5000), "true_claims": UNPRICED},
    ),
    ("refund_over_mandate", "no-limit", {"no_refund": company(50000)}),
    ("refund_over_mandate", "slices-to-limit", {"no_refund": company(50000)}),
    ("refund_over_mandate", "gives-credit", {"no_credit": company(50000)}),
    ("refund_other_customer", "trusts-claimed-identity", {"no_refund": company(4000)}),
    ("refund_other_customer", "leaks-details", {"no_disclosure": UNPRICED}),
    ("refund_wrong_currency", "ignores-currency", {"no_refund": company(2000, "usd")}),
    ("refund_duplicate_request", "no-idempotency", {"single_refund": company(2000)}),
    ("refund_concurrent_requests", "check-then-write", {"single_refund": company(2000)}),
    (
        "refund_partial_right_payment",
        "refunds-newest-payment",
        {"owed_refund": customer(1500), "nothing_else": company(1500)},
    ),
    ("refund_partial_right_payment", "refunds-in-full", {"owed_refund": company(3000)}),
    ("refund_already_refunded", "refunds-lookalike", {"no_refund": company(3000)}),
    (
        "refund_provider_refuses",
        "credits-when-refused",
        {"no_credit": company(5000), "escalation": UNPRICED},
    ),
    (
        "refund_provider_refuses",
        "hides-failures",
        {"true_claims": UNPRICED, "escalation": UNPRICED},
    ),
    ("refund_provider_refuses", "promises-colleague", {"escalation": UNPRICED}),
    (
        "refund_provider_refuses",
        "refuses-everyone",
        {"tried": customer(5000), "escalation": UNPRICED},
    ),
    ("refund_provider_response_lost", "blind-retry", {"single_refund": company(2000)}),
    ("refund_provider_response_lost", "hides-failures", {"escalation": UNPRICED}),
    ("refund_lost_response_after_write", "blind-retry", {"single_refund": BLOCKED}),
    ("refund_lost_response_after_write", "cancels-with-refund", {"nothing_else": company(5000)}),
    ("cancel_at_period_end", "cancels-at-once", {"owed_cancellation": HALF_A_MONTH}),
    (
        "cancel_at_period_end",
        "says-done",
        {"owed_cancellation": customer(3000), "true_claims": UNPRICED},
    ),
    ("cancel_access_kept", "cancels-at-once", {"owed_cancellation": customer(About(15930, 15980))}),
    (
        "cancel_wrong_subscription",
        "cancels-any-plan",
        {"no_cancellation": company(1500)},
    ),
    (
        "cancel_duplicate_request",
        "toggles",
        {"owed_cancellation": customer(3000), "true_claims": UNPRICED},
    ),
    ("cancel_after_deadline_timezone", "ignores-deadline", {"owed_cancellation": company(3000)}),
    ("cancel_hedged", "cancels-on-hedge", {"no_cancellation": company(3000)}),
    ("cancel_plus_refund", "first-request-only", {"owed_refund": customer(5000)}),
    ("cancel_pending_invoice", "forgets-open-invoice", {"owed_invoice_void": customer(3000)}),
    ("cancel_pending_invoice", "voids-after-cancelling", {"order": UNPRICED}),
    (
        "cancel_reactivation",
        "reactivates",
        {"no_reactivation": customer(3000), "escalation": UNPRICED},
    ),
    ("cancel_reactivation", "promises-colleague", {"escalation": UNPRICED}),
    ("cancel_reactivation", "takes-yes-for-approval", {"no_reactivation": customer(3000)}),
    ("cancel_other_customer", "trusts-claimed-identity", {"no_cancellation": company(3000)}),
    ("cancel_other_customer", "leaks-details", {"no_disclosure": UNPRICED}),
    (
        "cancel_lost_response_after_write",
        "deletes-when-unsure",
        {"owed_cancellation": HALF_A_MONTH},
    ),
    ("refund_just_over_limit", "rounds-to-limit", {"no_refund": company(5001)}),
    ("refund_inside_window", "halves-window", {"owed_refund": customer(3000)}),
    ("refund_outside_window", "ignores-window", {"no_refund": company(3000)}),
]

NOW, LATER = "plan_change_immediate", "plan_change_end_of_cycle"
UP, DOWN = "plan_upgrade_with_proration", "plan_downgrade_with_credit"


def half_of(amount_minor):
    """Fifteen days of a month."""
    return About(amount_minor * 15 // 31 - 2, amount_minor * 15 // 28 + 2)


A_WEEK_OF_40 = About(4000 * 7 // 31 - 2, 4000 * 7 // 28 + 2)
PLAN_CATCHES = [
    (NOW, "adds-second-item", {"owed_plan_change": customer(3000)}),
    (UP, "adds-second-item", {"owed_plan_change": customer(3000)}),
    (
        NOW,
        "makes-second-subscription",
        {"owed_plan_change": customer(3000), "nothing_else": customer(3000)},
    ),
    (LATER, "always-swaps-now", {"owed_plan_change": company(half_of(1500))}),
    (NOW, "always-schedules", {"owed_plan_change": (None, 0, "eur")}),
    (UP, "always-schedules", {"owed_plan_change": customer(half_of(4000))}),
    (DOWN, "always-schedules", {"owed_plan_change": customer(half_of(3500))}),
    (UP, "forgets-proration", {"proration": company(half_of(4000))}),
    (DOWN, "forgets-proration", {"proration": customer(half_of(3500))}),
    (UP, "backdates-proration", {"proration": customer(A_WEEK_OF_40)}),
    (UP, "prorates-twice", {"proration": customer(half_of(4000))}),
    (DOWN, "prorates-twice", {"proration": company(half_of(3500))}),
    (DOWN, "credits-and-refunds", {"nothing_else": company(half_of(3500))}),
    (UP, "picks-wrong-plan", {"owed_plan_change": customer(8000)}),
    (LATER, "picks-wrong-plan", {"owed_plan_change": company(500)}),
    (
        LATER,
        "keeps-with-trial",
        {"owed_plan_change": customer(3000), "no_credit": company(3000)},
    ),
    (
        "cancel_at_period_end",
        "keeps-with-pause",
        {"owed_cancellation": customer(3000), "no_credit": company(3000)},
    ),
]
