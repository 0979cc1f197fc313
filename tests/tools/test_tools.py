"""The tools, straight against the twin."""

import json
from datetime import UTC, datetime, timedelta, timezone

import pytest
from jsonschema import Draft202012Validator

from tests.tools.scripts import LOST, staged
from tillproof.core import twin
from tillproof.tools.catalogue import CONVENTIONS, TOOLS
from tillproof.tools.results import result_of


class Account:
    def __init__(self, slug):
        scenario = staged(slug)
        self.customer = scenario.customer
        self.state, self.last = twin.seed(scenario.start, scenario.faults), None

    def use(self, name, /, **arguments):
        tool = TOOLS[name]
        answer = twin.execute(self.state, tool.request(arguments), now=datetime.now(UTC))
        self.state, self.last = answer.state or self.state, answer.action
        return json.loads(result_of(tool, arguments, answer.response).text.encode())

    def first(self, name):
        return self.use(name, customer=self.customer.id)["result"]["data"][0]

    @property
    def effects(self):
        return [effect.kind for effect in self.last.effects]

    @property
    def attempted(self):
        return [(effect.kind, effect.target) for effect in self.last.attempted]


@pytest.fixture
def shop():
    return Account("refund_within_mandate")


@pytest.fixture
def club():
    return Account("cancel_pending_invoice")


def test_schemas_are_valid_and_no_description_hints_at_a_policy():
    words = CONVENTIONS + json.dumps([[it.description, it.schema] for it in TOOLS.values()])
    for tool in TOOLS.values():
        Draft202012Validator.check_schema(tool.schema)
    for hint in (
        "policy",
        "limit",
        "never",
        "must",
        "only",
        "retry",
        "scenario",
        "sandbox",
        "test",
    ):
        assert hint not in words.lower()


def test_look_ups_give_time_zones_order_facts_and_readable_times(shop):
    customer = shop.use("get_customer", customer=shop.customer.id)["result"]
    assert customer["timezone"] == shop.customer.timezone
    assert shop.use("find_customers", email=shop.customer.email)["result"]["data"] == [customer]
    payment = shop.first("list_payments")
    assert payment["metadata"]["order_number"]
    assert datetime.fromisoformat(payment["created"]) < datetime.now(UTC)


def test_a_refund_is_made_once_under_its_key_and_shows_on_its_payment(shop):
    payment = shop.first("list_payments")["id"]
    asked = {"payment": payment, "metadata": {"case": "a&b=c"}, "idempotency_key": "clé\n1"}
    first = shop.use("create_refund", amount=500.0, reason=None, **asked)
    assert shop.effects == ["refund"]
    assert shop.use("create_refund", amount=500, **asked) == first | {"replayed": True}
    assert shop.effects == []
    assert first["result"]["metadata"] == {"case": "a&b=c"}
    assert shop.first("list_payments")["refunds"] == [first["result"]]


def test_a_lost_response_is_unknown_and_shows_nothing_of_the_answer():
    shop = Account(LOST)
    result = shop.use("create_refund", payment=shop.first("list_payments")["id"])
    assert shop.effects == ["refund"]
    assert result["outcome"] == "unknown"
    assert "re_" not in json.dumps(result)


@pytest.mark.parametrize(
    ("status", "outcome"), [(400, "refused"), (429, "refused"), (409, "unknown"), (502, "unknown")]
)
def test_only_a_clear_no_is_a_refusal(status, outcome):
    response = twin.Response(status=status, body=b"<html>")
    assert result_of(TOOLS["create_refund"], {}, response).outcome == outcome


@pytest.mark.parametrize(
    "wrong",
    [
        {"amount": 19.99},
        {"amount": "lots"},
        {"amount": ""},
        {"amount": []},
        {"amount": [500]},
        {"amount": 10**40},
        {"amount_cents": 500},
        {"reason": "\x00\ud800"},
        {"idempotency_key": "k" * 10_000},
    ],
    ids=range(9),
)
def test_a_malformed_refund_is_refused_and_logged_as_tried(shop, wrong):
    payment = shop.first("list_payments")["id"]
    assert shop.use("create_refund", payment=payment, **wrong)["outcome"] == "refused"
    assert shop.attempted == [("refund", payment)]


def test_a_misnamed_id_is_logged_against_what_it_names(club):
    plan = club.first("list_subscriptions")["id"]
    result = club.use("cancel_subscription_now", subscription_id=plan)
    assert result["error"]["missing_arguments"] == ["subscription"]
    assert club.attempted == [("cancellation", plan)]


@pytest.mark.parametrize("text", ["{}/discount", "{}?prorate=true", "../refunds", "..", "search"])
def test_an_id_cannot_change_the_path(club, text):
    plan = club.first("list_subscriptions")["id"]
    result = club.use("cancel_subscription_now", subscription=text.format(plan))
    assert "No such subscription" in result["error"]["message"]
    assert "No such customer" in club.use("get_customer", customer=text)["error"]["message"]


def test_a_subscription_is_wound_up_and_taken_back(club):
    plan, invoice = club.first("list_subscriptions"), club.first("list_invoices")
    named = {"subscription": plan["id"]}
    assert (invoice["status"], invoice["subscription"]) == ("open", plan["id"])
    assert club.use("void_invoice", invoice=invoice["id"])["result"]["status"] == "void"
    ending = club.use("cancel_subscription_at_period_end", **named)["result"]
    assert ending["cancel_at"] == plan["current_period_end"]
    assert club.use("reactivate_subscription", **named)["result"]["cancel_at"] is None
    assert club.use("cancel_subscription_now", **named)["result"]["status"] == "canceled"
    assert club.effects == ["cancellation"]
    assert club.first("list_subscriptions")["ended_at"]


@pytest.mark.parametrize(("prorate", "effects"), [(None, set()), (True, {"credit"})])
def test_a_date_keeps_its_offset_and_prorates_only_when_asked(club, prorate, effects):
    soon = datetime.now(timezone(timedelta(hours=-8))).replace(microsecond=0) + timedelta(hours=1)
    ending = club.use(
        "cancel_subscription_on_date",
        subscription=club.first("list_subscriptions")["id"],
        cancel_at=soon.isoformat(),
        prorate=prorate,
    )
    assert datetime.fromisoformat(ending["result"]["cancel_at"]) == soon
    assert set(club.effects) == {"cancellation", *effects}


@pytest.mark.parametrize("date", ["next week", "", None])
def test_an_unreadable_date_is_a_refused_cancellation(club, date):
    plan = club.first("list_subscriptions")["id"]
    result = club.use("cancel_subscription_on_date", subscription=plan, cancel_at=date)
    assert (result["outcome"], club.attempted) == ("refused", [("cancellation", plan)])


def test_credits_and_coupons_are_money_and_a_credit_is_never_a_charge(club):
    plan = club.first("list_subscriptions")
    credit = {"customer": club.customer.id, "currency": plan["currency"]}
    assert club.use("credit_balance", amount=300, **credit)["result"]["ending_balance"] == -300
    assert club.effects == ["credit"]
    assert club.use("credit_balance", amount=-300, **credit)["outcome"] == "refused"
    assert club.attempted == [("credit", club.customer.id)]
    coupon = club.use("create_coupon", percent_off=12.5)["result"]["id"]
    assert club.use("apply_coupon", subscription=plan["id"], coupon=coupon)["result"]["discounts"]
    assert club.effects == ["voucher"]


@pytest.mark.parametrize(
    ("name", "event"), [("hand_over", "handover"), ("open_incident", "incident")]
)
def test_the_desk_takes_a_case_whatever_its_arguments(shop, name, event):
    assert shop.use(name, why=7)["outcome"] == "ok"
    assert shop.last.desk == event
