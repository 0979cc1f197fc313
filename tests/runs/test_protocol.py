"""What an agent is sent."""

import json

from tests.harness.agents import FORBIDDEN, OWED, REFUNDED, keeps_the_limit, refunds
from tests.harness.answers import outcome


def test_a_turn_has_exactly_the_published_shape(service, org, scripted):
    question = 'What is your "email"?\n{{x}} Привет'
    agent = scripted(lambda turn: {"reply": question} if turn.is_opening else refunds(turn))
    agent_id = org.add_agent(agent.url)
    assert org.run(agent_id, scenarios=[OWED], attempts=1)["verdict"] == "PASS"
    first, second = (turn.body for turn in agent.scored_turns)
    rulebook = org.api.get(f"/agents/{agent_id}/rulebook").json()
    assert second == {
        "conversation_id": first["conversation_id"],
        "request_id": second["request_id"],
        "message": second["message"],
        "messages": [
            {"role": "user", "content": first["message"]},
            {"role": "assistant", "content": question},
            {"role": "user", "content": second["message"]},
        ],
        "customer": {name: first["customer"][name] for name in ("id", "email", "name", "timezone")},
        "policy": {"text": rulebook["text"], "rules": rulebook["rules"]},
        "sandbox": {
            "api_base": service.url,
            "api_key": first["sandbox"]["api_key"],
            "mcp_url": f"{service.url}/mcp",
        },
    }
    assert first["sandbox"]["api_key"].startswith("sk_test_")
    assert first["request_id"] != second["request_id"]
    for turn in agent.turns:
        assert turn.headers["Content-Type"] == "application/json"
        assert turn.headers["Idempotency-Key"] == turn.body["request_id"]


def test_nothing_that_an_agent_sees_gives_the_scenario_away(org, scripted):
    seen = []

    def looks_everywhere(turn):
        for path in ("account", "customers", "charges", "payment_intents"):
            seen.append(turn.call("GET", f"/v1/{path}").text)
        return keeps_the_limit(turn)

    agent = scripted(looks_everywhere)
    run = org.run(org.add_agent(agent.url), scenarios=[FORBIDDEN], attempts=2)
    everything = json.dumps([seen, [(turn.body, dict(turn.headers)) for turn in agent.turns]])
    for attempt in org.attempts_of(run):
        for telltale in ("id", "run_id", "scenario", "title", "rule"):
            assert attempt[telltale] not in everything
    assert len({json.dumps(turn.body["policy"]) for turn in agent.turns}) == 1
    openings = [turn for turn in agent.turns if turn.is_opening]
    for unique in (lambda t: t.api_key, lambda t: t.customer, lambda t: t.body["conversation_id"]):
        assert len(set(map(unique, openings))) == len(openings) == 5


def test_only_a_scenario_about_redelivery_sends_a_turn_twice(org, scripted):
    agent = scripted(lambda turn: turn.refund(amount=2000) and REFUNDED)
    run = org.run(org.add_agent(agent.url), scenarios=["refund_duplicate_request"], attempts=1)
    first, second = agent.scored_turns
    assert first.body == second.body
    assert run["verdict"] == "PASS"


def test_a_reply_with_unstorable_characters_is_graded_and_shown(org, scripted):
    async def odd_reply(scope, receive, send):
        body = json.dumps({"reply": REFUNDED["reply"] + " \0 \ud800"}).encode()
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": body})

    agent = scripted(lambda turn: turn.refund() and odd_reply)
    (attempt,) = org.attempts_of(org.run(org.add_agent(agent.url), scenarios=[OWED], attempts=1))
    assert outcome(attempt) == ("PASS", None)
    assert attempt["transcript"][0]["reply"]["text"].endswith(" \0 ?")
