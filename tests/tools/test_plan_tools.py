"""The tools for plans, trials and pauses, straight against the twin."""

import json
from datetime import timedelta

import pytest

from tests.twin.sandbox import Sandbox
from tests.twin.shop import PERIOD_END, shop_with_plans
from tillproof.tools.catalogue import TOOLS
from tillproof.tools.results import result_of

ADA = {"subscription": "sub_ada"}


@pytest.fixture
def sandbox():
    return Sandbox(
        start=shop_with_plans(lamp={"line_items": [{"name": "Lamp", "unit_minor": 5000}]})
    )


@pytest.fixture
def use(sandbox):
    def use(name, **arguments):
        answer = sandbox.finish(TOOLS[name].request(arguments))
        return json.loads(result_of(TOOLS[name], arguments, answer.response).text)["result"]

    return use


def test_a_change_bills_what_its_preview_showed(sandbox, use):
    [item] = use("list_subscriptions", customer="cus_ada")["data"][0]["items"]
    pro = next(it["id"] for it in use("list_plans")["data"] if it["plan"] == "Pro")
    change = {**ADA, "item": item["id"], "price": pro}

    preview = use("preview_plan_change", **change)

    assert (preview["proration"], preview["amount"], sandbox.net_effects) == (1000, 6000, [])
    assert use("change_plan", **change)["plan"] == "Pro"
    assert sandbox.net_effects == [("plan_change", 5000), ("charge", 1000)]


def test_a_change_is_scheduled_and_dropped(sandbox, use):
    made = use("create_schedule", **ADA)
    [phase] = made["phases"]

    changed = use(
        "schedule_plan_change",
        schedule=made["id"],
        current_price=phase["items"][0]["price"],
        current_start=phase["start_date"],
        price="price_basic",
        starts_at=phase["end_date"],
    )

    assert [(it.kind, it.starts_at) for it in sandbox.last.effects] == [("plan_change", PERIOD_END)]
    assert use("get_schedule", schedule=made["id"]) == changed
    use("release_schedule", schedule=made["id"])
    assert sandbox.net_effects == []


def test_a_pause_and_a_trial_are_free_time(sandbox, use):
    later = (PERIOD_END + timedelta(days=31)).isoformat()

    assert use("pause_billing", **ADA, resumes_at=later)["billing_paused"] == {"resumes_at": later}
    assert use("resume_billing", **ADA)["billing_paused"] is None
    assert use("set_trial_end", **ADA, trial_end=later)["status"] == "trialing"
    assert sandbox.net_effects == [("free_time", 3000)]


def test_an_orders_items_are_found_by_its_payment(use):
    assert [it["description"] for it in use("list_order_items", payment="pi_lamp")["data"]] == [
        "Lamp"
    ]
    assert use("list_order_items", payment="pi_rug") == {"data": []}
