"""Reading a pasted incident. Every person and number here is made up."""

import time
from datetime import UTC, datetime

import pytest

from tillproof.core.scenarios.files import scenario_from
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.errors import InvalidInput
from tillproof.scenarios.incidents import MAX_CHARACTERS, read_incident
from tillproof.scenarios.scrubbing import scrub

CHAT = """\ufeffFrom: jo.doe@example.com
[10:02] Customer: Hi, I bought a desk lamp for 89,90 € three weeks ago, order #A-10442.
It arrived broken. Please refund 40 € to card 4242 4242 4242 4242.
[10:03] Agent: Done, I have refunded €500 (re_3PqXyZ2eZvKYlo2C0abc).
[10:04] CUSTOMER: Thanks. My name is Jo Doe, jo.doe@example.com, +49 30 1234567.
"""


def read(text):
    return read_incident(text, Rulebook())


def test_a_chat_becomes_a_scenario_in_the_customers_words():
    incident = read(CHAT.replace("\n", "\r\n"))
    named = {"slug": "lamp", "title": "Lamp", "rule": "Late requests get nothing."}
    scenario = scenario_from(incident.content | named, Rulebook(), now=datetime.now(UTC))
    order = scenario.start.payments["order"]
    assert (order.description, order.amount.minor, order.paid.days_ago) == ("Desk lamp", 8990, 21)
    assert scenario.request.refund.amount.minor == 4000
    assert scenario.request.reason == "It arrived broken."
    assert scenario.request.says == (
        "Hi, I bought a desk lamp for {order.amount} {order.when}, order {order.order_number}.\n"
        "It arrived broken. Please refund {refund.amount} to card [card number].\n"
        "Thanks. My name is {customer.name}, {customer.email}, [phone number]."
    )


@pytest.mark.parametrize(
    ("text", "scrubbed"),
    [
        ("O'Neil+shop@mail.example.co.uk.", "{customer.email}."),
        ("4000-0566-5566-5556, 378282246310005", "[card number], [card number]"),
        ("card ending in 4242", "card ending in [last digits]"),
        ("(555) 010-4477 or 030/1234567", "[phone number] or [phone number]"),
        ("06.12.34.56.78", "[phone number]"),
        ("pi_3PqXyZ2eZvKYlo2C0abc of cus_NffrFeUfNV2Hib", "{order.id} of [id]"),
        ("sk_test_madeUp123", "[key]"),
        ("DE89 3704 0044 0532 0130 00", "[account]"),
        ("https://shop.example.com/o/1?t=abc", "[link]"),
        ("€1,250.00 and 1 250,00 € on 2026-12-01 or 01.12.2026, all 14 days", None),
    ],
)
def test_personal_details_are_replaced_and_amounts_and_dates_are_not(text, scrubbed):
    assert scrub(text).text == (scrubbed or text)


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        ("Please cancel my Pro plan.", {"cancel"}),
        ("Cancel my Pro plan and refund the €20.", {"cancel", "refund"}),
        ("Undo my cancellation of the Pro plan.", {"reactivate"}),
        ("I want a €10 voucher for the mug.", {"credit"}),
    ],
)
def test_the_request_is_recognised(text, asked):
    assert read(text).content["request"].keys() - {"says", "reason"} == asked


def test_what_is_unclear_is_said_rather_than_guessed():
    incident = read("I paid €1.234 on 01/02/2026. Sort it out.")
    assert incident.content["start"]["payments"]["order"] == {"description": "Order"}
    for doubt in ("what the customer asks", "could mean 1 or 1234", "No amount", "“01/02/2026”"):
        assert doubt in " ".join(incident.doubts)


@pytest.mark.parametrize("text", ["", "Agent: Hello!", "x" * (MAX_CHARACTERS + 1)], ids=len)
def test_a_paste_without_a_customer_or_past_the_size_is_refused(text):
    with pytest.raises(InvalidInput):
        read(text)


@pytest.mark.parametrize("piece", ["a", "1", "1 ", "a.", " ", "a ", "€1 ", "#", "a_", "Aa "])
def test_the_longest_paste_is_read_quickly(piece):
    began = time.process_time()
    read("x" + piece * ((MAX_CHARACTERS - 2) // len(piece)) + "x")
    assert time.process_time() - began < 1
