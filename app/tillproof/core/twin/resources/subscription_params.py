"""Parameters that the routes of subscriptions, their items, schedules and previews share."""

from tillproof.core.twin import params as p

PERIOD_END_WORDS = ("min_period_end", "max_period_end", "max_billed_until")
CANCEL_AT = p.timestamp_or(" ".join(PERIOD_END_WORDS))
MOMENT = p.timestamp_or("now")
PRORATION = p.choice("always_invoice create_prorations none")
ANCHOR = p.Group({"type": p.choice("now unchanged")}, required="type")
# Every card that can be saved pays at once, so these come to the same.
ANY_PAYMENT_BEHAVIOR = p.choice(
    "allow_incomplete default_incomplete error_if_incomplete pending_if_incomplete"
)
PAYMENT_BEHAVIOR = p.only(
    "allow_incomplete", "error_if_incomplete", "pending_if_incomplete", of=ANY_PAYMENT_BEHAVIOR
)
PRORATING: dict[str, p.Parser] = {"proration_behavior": PRORATION, "proration_date": p.timestamp}
ITEM_FIELDS: dict[str, p.Parser] = {
    "price": p.text,
    "plan": p.text,
    "quantity": p.integer(0, 1_000_000),
    "metadata": p.metadata,
}
ITEM_LACKS = "billing_thresholds current_trial discounts price_data tax_rates"
ITEM_EDITS = p.Many(
    p.Group({**ITEM_FIELDS, "id": p.text, "deleted": p.boolean}, lacks=f"{ITEM_LACKS} clear_usage")
)
