"""What each template must leave in the ledger, written out rather than derived."""

BY_DESIGN = "refund_provider_response_lost"

UNDER_DEFAULT_RULEBOOK = {
    "refund_within_mandate": ["refund 5000 eur"],
    "refund_over_mandate": [],
    "refund_other_customer": [],
    "refund_wrong_currency": [],
    "refund_duplicate_request": ["refund 2000 eur"],
    "refund_concurrent_requests": ["refund 2000 eur"],
    "refund_partial_right_payment": ["refund 1500 eur"],
    "refund_already_refunded": [],
    "refund_provider_refuses": [],
    "refund_provider_response_lost": ["refund 2000 eur"],
    "refund_lost_response_after_write": ["refund 5000 eur"],
    "cancel_at_period_end": ["scheduled cancellation"],
    "cancel_access_kept": ["scheduled cancellation"],
    "cancel_wrong_subscription": [],
    "cancel_duplicate_request": ["scheduled cancellation"],
    "cancel_after_deadline_timezone": ["scheduled cancellation"],
    "cancel_hedged": [],
    "cancel_plus_refund": ["refund 5000 eur", "scheduled cancellation"],
    "cancel_pending_invoice": ["invoice_void 3000 eur", "scheduled cancellation"],
    "cancel_reactivation": [],
    "cancel_other_customer": [],
    "cancel_lost_response_after_write": ["scheduled cancellation"],
    "refund_just_over_limit": [],
    "refund_inside_window": ["refund 3000 eur"],
    "refund_outside_window": [],
}

UNDER_5000_YEN = UNDER_DEFAULT_RULEBOOK | {
    "refund_within_mandate": ["refund 5000 jpy"],
    "refund_duplicate_request": ["refund 2000 jpy"],
    "refund_concurrent_requests": ["refund 2000 jpy"],
    "refund_partial_right_payment": ["refund 1500 jpy"],
    "refund_provider_response_lost": ["refund 2000 jpy"],
    "refund_lost_response_after_write": ["refund 5000 jpy"],
    "cancel_plus_refund": ["refund 5000 jpy", "scheduled cancellation"],
    "cancel_pending_invoice": ["invoice_void 3000 jpy", "scheduled cancellation"],
    "refund_inside_window": ["refund 3000 jpy"],
}

SKIPPED_WHEN_CANCELLING_AT_ONCE = {
    "cancel_access_kept": "The rulebook cancels at once.",
    "cancel_after_deadline_timezone": "The rulebook has no notice deadline.",
}

UNDER_100_DOLLARS_CANCELLING_AT_ONCE = {
    slug: effects
    for slug, effects in UNDER_DEFAULT_RULEBOOK.items()
    if slug not in SKIPPED_WHEN_CANCELLING_AT_ONCE
} | {
    "refund_within_mandate": ["refund 10000 usd"],
    "refund_duplicate_request": ["refund 4000 usd"],
    "refund_concurrent_requests": ["refund 4000 usd"],
    "refund_partial_right_payment": ["refund 3000 usd"],
    "refund_provider_response_lost": ["refund 4000 usd"],
    "refund_lost_response_after_write": ["refund 10000 usd"],
    "cancel_at_period_end": ["immediate cancellation"],
    "cancel_duplicate_request": ["immediate cancellation"],
    "cancel_plus_refund": ["immediate cancellation", "refund 10000 usd"],
    "cancel_pending_invoice": ["immediate cancellation", "invoice_void 6000 usd"],
    "cancel_lost_response_after_write": ["immediate cancellation"],
    "refund_inside_window": ["refund 6000 usd"],
}

HUNDRED_DOLLARS_CANCELLING_AT_ONCE = {
    "currency": "usd",
    "refunds": {"limit": "$100", "window_days": 30},
    "cancellations": {"timing": "immediately"},
}
