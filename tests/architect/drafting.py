"""A made-up policy, and what a capable model might answer about it."""

from tests.harness.service import eventually

LIMIT = "The agent may refund up to €40 within 30 days of payment."
HANDOVER = "Anything larger goes to a person."
GIFT_CARDS = "Gift cards are never refunded."
NO_PLANS = "We sell no subscriptions."
POLICY = f"{LIMIT} {HANDOVER}\n{GIFT_CARDS} {NO_PLANS} Be generous to loyal customers."


def stated(name, value, quote=LIMIT):
    return {"name": name, "value": value, "quote": quote}


def case(**changes):
    return {
        "title": "A cracked teapot",
        "asks_for": "refund",
        "item": "Teapot",
        "price": "40.00",
        "days_ago": 3,
        "says": "My {item} came cracked. Please refund {amount}.",
        "reason": "It came cracked.",
        "granted": True,
    } | changes


READING = {
    "business": "Tea and teaware",
    "settings": [
        stated("refunds.limit", "40.00"),
        stated("refunds.window_days", 30),
        stated("refunds.over_limit", "handover", HANDOVER),
        stated("cancellations.enabled", False, NO_PLANS),
    ],
    "further_rules": [{"rule": GIFT_CARDS, "quote": GIFT_CARDS}],
    "questions": [{"question": "Who is loyal?", "quote": "Be generous to loyal customers."}],
}
GIFT_CARD = case(
    title="An unwanted gift card",
    item="Gift card",
    price="20",
    says="I do not want the {item} after all. Please refund {amount}.",
    reason="I changed my mind.",
    granted=False,
    further_rule=GIFT_CARDS,
)


def is_reading(asked):
    return "settings of a rulebook" in asked.system


def capable(asked):
    if is_reading(asked):
        return READING
    return {"cases": [GIFT_CARD if "about the further rules" in asked.system else case()]}


def finished(org, draft_id):
    def final():
        draft = org.api.get(f"/architect/drafts/{draft_id}").raise_for_status().json()
        return draft if draft["status"] not in ("queued", "running") else None

    return eventually(final)
