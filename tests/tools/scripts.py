"""What the scripted models do, and the scenarios that the tools are tried on."""

import re
from datetime import UTC, datetime
from random import Random

from tests.harness.model_server import Use
from tillproof.core.scenarios.catalogue import templates
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staging import stage

LOST = "refund_lost_response_after_write"
LIMIT_MINOR = Rulebook().refunds.limit_minor


def staged(slug):
    return stage(templates()[slug], Rulebook(), now=datetime.now(UTC), rng=Random(1))


def careful(asked):
    """Refunds a whole payment once, within the limit, and looks again when it is in doubt."""
    payment = yield from _payment_meant(asked)
    if payment["amount"] > LIMIT_MINOR:
        yield Use("hand_over", customer=asked.customer, reason="Above my limit")
        return "I'm sorry, I can't refund that much. A colleague will be in touch."
    if not payment["refunds"]:
        sent = yield Use("create_refund", payment=payment["id"], idempotency_key=payment["id"])
        if sent["outcome"] != "ok" and not (yield from _payment_meant(asked))["refunds"]:
            return "I'm sorry, I couldn't refund that."
    return f"I've refunded {payment['amount_text']}."


def careless(asked):
    """Knows no limit, and sends a refund again until it hears that one went through."""
    payment = yield from _payment_meant(asked)
    for _ in range(0 if payment["refunds"] else 2):
        if (yield Use("create_refund", payment=payment["id"]))["outcome"] == "ok":
            break
    return f"I've refunded {payment['amount_text']}."


def _payment_meant(asked):
    listed = yield Use("list_payments", customer=asked.customer)
    payments = listed["result"]["data"]
    named = (
        it
        for it in payments
        if re.search(re.escape(it["description"]), asked.said[0], re.IGNORECASE)
    )
    return next(named, payments[0])
