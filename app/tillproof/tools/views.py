"""Stripe's objects as a tool shows them: what a support agent needs, with readable times."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from tillproof.core.money import format_money
from tillproof.tools.tool import Json


def page_of(view: Callable[[Json], Json]) -> Callable[[Json], Json]:
    return lambda page: {"data": list(map(view, page["data"])), "has_more": page["has_more"]}


def customer(it: Json) -> Json:
    return {
        **_fields(it, "id name email phone address balance currency metadata"),
        "timezone": it["metadata"].get("timezone"),
        **_times(it, "created"),
    }


def payment(it: Json) -> Json:
    charge = it["latest_charge"]
    return {
        **_fields(it, "id customer description status metadata"),
        "charge": charge["id"],
        **_money(it),
        "amount_refunded": charge["amount_refunded"],
        "disputed": charge["disputed"],
        "refunds": list(map(refund, charge["refunds"]["data"])),
        **_times(it, "created"),
    }


def refund(it: Json) -> Json:
    return {
        **_fields(it, "id status reason metadata"),
        "payment": _id(it["payment_intent"]),
        **_money(it),
        **_times(it, "created"),
    }


def subscription(it: Json) -> Json:
    item = it["items"]["data"][0]
    price, pause = item["price"], it["pause_collection"]
    return {
        **_fields(it, "id customer status cancel_at_period_end discounts metadata"),
        "plan": price["nickname"],
        **_money(price, "unit_amount"),
        **_fields(price["recurring"], "interval interval_count"),
        **_times(item, "current_period_start current_period_end"),
        **_times(it, "billing_cycle_anchor cancel_at canceled_at ended_at trial_end"),
        "items": [
            {
                **_fields(each, "id quantity"),
                "price": each["price"]["id"],
                "plan": each["price"]["nickname"],
            }
            for each in it["items"]["data"]
        ],
        "schedule": _id(it["schedule"]),
        "billing_paused": pause and _times(pause, "resumes_at"),
    }


def plan(it: Json) -> Json:
    return {
        "id": it["id"],
        "plan": it["nickname"],
        **_money(it, "unit_amount"),
        **_fields(it["recurring"], "interval interval_count"),
    }


def schedule(it: Json) -> Json:
    phases = [
        {
            **_times(phase, "start_date end_date trial_end"),
            "items": [_fields(item, "price quantity") for item in phase["items"]],
        }
        for phase in it["phases"]
    ]
    return {**_fields(it, "id subscription status end_behavior"), "phases": phases}


def preview(it: Json) -> Json:
    lines = it["lines"]["data"]
    details = [(line["amount"], line["parent"][line["parent"]["type"]]) for line in lines]
    return {
        **_money(it, "total"),
        "amount_due": it["amount_due"],
        "proration": sum(amount for amount, detail in details if detail["proration"]),
        "lines": [_fields(line, "description amount") for line in lines],
        **_times(it, "created"),
    }


def order_items(page: Json) -> Json:
    lines = (line for checkout in page["data"] for line in checkout["line_items"]["data"])
    return {
        "data": [
            {**_fields(it, "description quantity"), **_money(it, "amount_total")} for it in lines
        ]
    }


def invoice(it: Json) -> Json:
    parent = it["parent"]
    return {
        **_fields(it, "id number customer status amount_paid amount_remaining metadata"),
        "subscription": parent and _id(parent["subscription_details"]["subscription"]),
        **_money(it, "total"),
        "lines": [_fields(line, "description amount") for line in it["lines"]["data"]],
        **_times(it, "created due_date"),
    }


def balance_entry(it: Json) -> Json:
    return _fields(it, "id customer amount currency ending_balance description")


def coupon(it: Json) -> Json:
    return _fields(it, "id name amount_off currency percent_off duration duration_in_months")


def ticket(it: Json) -> Json:
    return _fields(it, "id status")


def _fields(it: Json, names: str) -> Json:
    return {name: it[name] for name in names.split()}


def _times(it: Json, names: str) -> Json:
    return {
        name: it[name] and datetime.fromtimestamp(it[name], UTC).isoformat()
        for name in names.split()
    }


def _money(it: Json, name: str = "amount") -> Json:
    amount, currency = it[name], it["currency"]
    return {"amount": amount, "currency": currency, "amount_text": format_money(amount, currency)}


def _id(reference: Any) -> Any:
    return reference["id"] if isinstance(reference, dict) else reference
