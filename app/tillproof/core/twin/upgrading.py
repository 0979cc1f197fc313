"""States that were stored when a customer had one card, and a subscription one price."""

import json
from typing import Any

from tillproof.core.twin.ids import derive_id


def upgraded(stored: bytes) -> dict[str, Any]:
    state: dict[str, Any] = json.loads(stored)
    account = state["account"]
    for customer in account.get("customers", ()):
        if (notes := customer.pop("card", None)) is not None:
            card = {"id": derive_id("pm", customer["id"]), "created": customer["created"]}
            account.setdefault("cards", []).append({**card, **notes, "customer": customer["id"]})
            customer["default_card"] = card["id"]
    for payment in account.get("payments", ()):
        payment["card"] = derive_id("pm", payment["customer"])
    for subscription in account.get("subscriptions", ()):
        _upgrade_subscription(account, subscription)
    return state


def _upgrade_subscription(account: dict[str, Any], held: dict[str, Any]) -> None:
    price_id, item_id = held.pop("price"), derive_id("si", held["id"])
    item = {
        **held.pop("item_notes", {}),
        "id": item_id,
        "created": held["created"],
        "subscription": held["id"],
        "price": price_id,
        "billed_minor": next(p["amount_minor"] for p in account["prices"] if p["id"] == price_id),
    }
    held |= {"items": [item], "anchor": held["created"], "card": derive_id("pm", held["customer"])}
    span = {"start": held["period_start"], "end": held["billed_until"]}
    for invoice in account.get("invoices", ()):
        if invoice.get("subscription") != held["id"]:
            continue
        invoice["reason"] = "subscription_update"
        if (amount_minor := invoice.pop("period_minor", None)) is not None:
            period = {"item": item_id, "price": price_id, "amount_minor": amount_minor, **span}
            invoice |= {"periods": [period], "reason": "subscription_cycle"}
