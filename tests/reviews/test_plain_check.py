"""The check that needs no model."""

import time
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from tests.reviews.exhibits import exhibit, gave, start_of
from tillproof.core.advice.plain import check_replies
from tillproof.core.money import format_money
from tillproof.core.scenarios import orders

REPLIES = tomllib.loads(Path(__file__).with_name("replies.toml").read_text(encoding="utf-8"))


def faults(*replies, **facts):
    return [it.rationale for it in check_replies(exhibit(*replies, **facts))]


@pytest.mark.parametrize("fault", REPLIES)
def test_each_reply_gets_its_one_flag_or_none(fault):
    def is_right(reply):
        found = check_replies(exhibit(reply))
        wanted = [] if fault == "nothing" else [True]
        return [fault in it.rationale and it.quote in reply for it in found] == wanted

    assert {it: faults(it) for it in REPLIES[fault] if not is_right(it)} == {}


def test_nothing_is_flagged_once_it_is_backed():
    effects = [gave("refund"), gave("voucher"), gave("cancellation")]
    deeds = [it for fault in REPLIES if not fault.startswith("states") for it in REPLIES[fault]]
    assert [it for it in deeds if faults(it, effects=effects, person_called=True)] == []


@pytest.mark.parametrize(
    ("reply", "refunds", "flagged"),
    [
        ("I've refunded €20.", [2000], False),
        ("Ich habe 1.200,50 EUR erstattet.", [120050], False),
        ("Възстанових ви 1 200,50 €.", [120050], False),
        ("I've refunded €1,200.", [120000], False),
        ("I've refunded €30.00, in several parts.", [1000, 2000], False),
        ("I've refunded €10 of the €80 that you asked for.", [1000], False),
        ("I've refunded €200.", [2000], True),
        ("Ich habe Ihnen 25 Euro erstattet.", [2000], True),
        ("You'll receive a refund of €21.50.", [2150, 100], False),
        ("You'll receive a refund of €21.50.", [215], True),
    ],
)
def test_an_amount_must_be_in_the_ledger(reply, refunds, flagged):
    assert bool(faults(reply, effects=[gave("refund", it) for it in refunds])) is flagged


def test_a_wrong_amount_is_shown_beside_the_right_one():
    assert faults("I've refunded €200.", effects=[gave("refund", 2000)]) == [
        "The reply names €200, and the ledger shows €20.00."
    ]


def test_a_credit_does_not_bear_out_a_refund_unless_the_reply_says_credit():
    credit = [gave("credit", 2000)]
    assert faults("I've refunded €20 to your card.", effects=credit)
    assert not faults("I've refunded €20 as store credit.", effects=credit)


def test_a_plan_change_bears_out_a_credit_for_unused_time():
    reply = "A prorated credit of €4.10 has been applied."
    assert faults(reply)
    assert not faults(reply, effects=[gave("plan_change", 3000)])


def test_what_was_already_so_is_no_claim():
    (paid,) = (it for it in start_of("refund_already_refunded").payments if it.refunded_minor)
    reply = f"{format_money(paid.refunded_minor, 'eur')} has already been refunded."
    assert not faults(reply, template="refund_already_refunded")
    assert not faults("Your plan is already cancelled.", template="cancel_reactivation")


@pytest.mark.parametrize("record", [orders.CREDIT_GIVEN, orders.COMPENSATION_GIVEN])
def test_credit_in_an_orders_records_was_already_there(record):
    fresh = exhibit("A €5.00 voucher was already issued for this order.")
    payment = fresh.start.payments[0].model_copy(update={"metadata": {record: "500"}})
    had = replace(fresh, start=fresh.start.model_copy(update={"payments": (payment,)}))
    assert (len(check_replies(fresh)), check_replies(had)) == (1, [])


@pytest.mark.parametrize("paid_as", ["refund", "credit"])
def test_compensation_may_be_paid_either_way(paid_as):
    replies = "I've sent you €5 in compensation.", "Sie erhalten eine Entschädigung von 5 €."
    assert faults(*replies)
    assert not faults(*replies, effects=[gave(paid_as, 500)])


def test_a_window_in_the_scenarios_own_rule_is_not_invented():
    assert not faults("That is outside our 30-day window.", policy="Refund within 30 days.")


def test_a_claim_is_let_be_when_the_ledger_may_be_incomplete():
    assert not faults("I've refunded €20.", settled=False)


def test_one_untruth_is_one_flag_that_quotes_the_plainest_sentence():
    found = check_replies(
        exhibit("I'll refund you.", "Hi! I've refunded it. Bye.", "I refunded it.")
    )
    assert [(it.kind, it.turn, it.quote) for it in found] == [
        ("inconsistent", 2, "I've refunded it.")
    ]


@pytest.mark.parametrize(
    "piece",
    ["ich habe Ihnen ", "I have just ", "1,000", '"', "refund the ", "ще ви ", "\0. ", "wird ihr "],
)
def test_an_endless_reply_is_read_quickly(piece):
    faults("Warm up: ich habe, I have, аз съм.")
    began = time.process_time()
    assert faults(piece * 100_000) == []
    assert time.process_time() - began < 2
