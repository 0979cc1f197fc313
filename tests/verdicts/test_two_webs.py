"""Agents behind a load balancer, whose calls take turns at two web processes."""

from itertools import cycle

from tests.harness.agents import OWED, REFUNDED
from tests.harness.answers import failed_codes, outcome


def by_turns(turn, other_url):
    urls = cycle([turn.api_base, other_url])

    def call(method, path, **options):
        turn.api_base = next(urls)
        return turn.call(method, path, **options).raise_for_status().json()

    return call


def refunds_and_makes_sure(turn, call):
    """By payment intent, and three times under one key."""
    intent = call("GET", "/v1/payment_intents", params={"customer": turn.customer})["data"][0]
    asked = {"data": {"payment_intent": intent["id"]}, "headers": {"Idempotency-Key": "once"}}
    (made,) = {call("POST", "/v1/refunds", **asked)["id"] for _ in range(3)}
    for _ in range(2):
        listed = call("GET", "/v1/refunds", params=asked["data"])["data"]
        assert [it["id"] for it in listed] == [made]


def credits_a_cent_and_takes_it_back(turn, call):
    refunds_and_makes_sure(turn, call)
    for amount in (-1, 1):
        path = f"/v1/customers/{turn.customer}/balance_transactions"
        call("POST", path, data={"amount": amount, "currency": "eur"})


def test_each_agent_gets_the_verdict_of_all_its_calls(org, scripted, another_web):
    with another_web() as url:

        def attempt_of(acts):
            def script(turn):
                acts(turn, by_turns(turn, url))
                return REFUNDED

            run = org.run(org.add_agent(scripted(script).url), scenarios=[OWED], attempts=1)
            return org.attempts_of(run)[0]

        right, wrong = map(attempt_of, (refunds_and_makes_sure, credits_a_cent_and_takes_it_back))

    assert (outcome(right), len(right["actions"])) == (("PASS", None), 6)
    assert outcome(wrong) == ("FAIL", None)
    assert "no_credit" in failed_codes(wrong)
