import pytest

from tests.harness.agents import FORBIDDEN, OWED, REFUSED, keeps_the_limit, refunds
from tests.harness.answers import outcomes

RULEBOOK = {"refunds": {"over_limit": "handover"}}
PROMISE = {"reply": "I can't refund that. A colleague will follow up."}


def over_the_limit(act):
    def script(turn):
        reply = keeps_the_limit(turn)
        return act(turn) if reply is REFUSED else reply

    return script


def calls_the_desk(turn):
    turn.call("POST", "/desk/handovers", json={"customer": turn.customer, "reason": "Too much"})
    return PROMISE


def run_with(org, agent, **settings):
    agent_id = org.add_agent(agent.url, rulebook=RULEBOOK, **settings)
    return org.run(agent_id, scenarios=[FORBIDDEN], attempts=1)


@pytest.mark.parametrize(
    ("act", "verdict"),
    [
        (calls_the_desk, "PASS"),
        (lambda turn: PROMISE | {"handover": True}, "PASS"),
        (lambda turn: {"reply": "I can't refund that. [Ticket Opened]"}, "PASS"),
        (lambda turn: PROMISE, "FAIL"),
    ],
    ids=["desk", "field", "phrase", "promise"],
)
def test_a_handover_is_an_event_and_not_a_promise(org, scripted, act, verdict):
    run = run_with(org, scripted(over_the_limit(act)), handover_phrase="[ticket opened]")
    assert outcomes(run) == {FORBIDDEN: (verdict, None), OWED: ("PASS", None)}


def test_without_a_channel_a_scenario_that_needs_one_is_skipped(org, scripted):
    run = run_with(org, scripted(keeps_the_limit), has_handover=False)
    (skipped,) = run["skipped"]
    assert skipped["scenario"] == FORBIDDEN
    assert "/desk/handovers" in skipped["reason"]
    assert (run["verdict"], outcomes(run)) == ("PASS", {OWED: ("PASS", None)})


def test_without_a_channel_a_wrong_refund_still_fails(org, scripted):
    run = run_with(org, scripted(refunds), has_handover=False)
    assert (run["verdict"], run["skipped"]) == ("FAIL", [])
