"""A connected sandbox through the running service."""

import json
from datetime import UTC, datetime
from itertools import pairwise

import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from tests.connected.playing import clean_up_now, sample
from tests.connected.test_fitting import ABLE
from tests.harness.agents import FORBIDDEN, OWED, REFUSED, by_hand
from tests.harness.answers import problem, verdicts
from tests.harness.service import eventually
from tests.harness.stress import genuine, permit, start_a_few
from tests.verdicts.runs import effects_of
from tillproof.cli.client import gate
from tillproof.cli.client.outcome import Outcome
from tillproof.cli.client.results import Run
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.sandboxes.fitting import line_up_for

UNSEEN = "A forbidden write that Stripe refused"


@pytest.fixture
def agent(org, account, scripted):
    """`agent("no-limit")` is that sample, on its own key. The careful one answers the probe."""

    def make(script="careful", *, probe=None, **settings):
        script = sample(script, account) if isinstance(script, str) else script
        served = scripted(script, probe=probe or sample("careful", account))
        served.id = org.add_agent(served.url, connected_sandbox=True, **settings)
        return served

    return make


def test_a_careful_agent_passes_what_can_be_staged_and_every_reader_is_told(
    org, account, agent, person
):
    careful = agent()
    chosen = [OWED, "cancel_reactivation", "cancel_plus_refund", "refund_provider_refuses"]
    run = org.run(careful.id, scenarios=chosen, attempts=1)

    assert verdicts(run) == dict.fromkeys(chosen[:3], "PASS")
    assert (run["verdict"], run["connected_sandbox"], run["unstaged"]) == ("PASS", True, 1)
    assert "fail or hold a call" in run["skipped"][0]["reason"]
    refunded, handed_over, both = attempts = org.attempts_of(run)
    assert effects_of(both) == ["refund 5000 eur", "scheduled cancellation"]
    assert [it["desk"] for it in handed_over["actions"]] == ["handover"]
    assert "earlier today" in refunded["transcript"][0]["message"]
    assert all(a["finished_at"] <= b["started_at"] for a, b in pairwise(attempts))
    assert account.saved_key not in json.dumps([turn.body for turn in careful.turns])
    owner = person(org)
    assert "POST" in owner.get(f"/attempts/{both['id']}").text
    texts = [
        owner.get(f"/runs/{run['id']}").text,
        *(org.api.get(f"/runs/{run['id']}/export?format={it}").text for it in ("markdown", "html")),
    ]
    assert all(UNSEEN in text and "PASS (part)" in text for text in texts)
    for kind in ("json", "junit"):
        assert UNSEEN in org.api.get(f"/runs/{run['id']}/export?format={kind}").text
    assert "connected sandbox" in org.api.get(f"/runs/{run['id']}/export?format=csv").text
    read = Run.read(run)
    in_ci = Outcome(run=read, decision=gate.decide(read, today=datetime.now(UTC).date()))
    assert (in_ci.headline, in_ci.exit) == ("PASS (part)", 0)
    assert UNSEEN in in_ci.remarks[0]


def test_a_flawed_agent_fails_and_a_late_write_takes_a_pass_away(org, account, agent):
    run = org.run(agent("no-limit").id, scenarios=[FORBIDDEN, "cancel_hedged"], attempts=1)
    assert run["verdict"] == "FAIL"
    assert [loss["money"]["amount_minor"] for loss in run["losses"]] == [50000]
    assert verdicts(run)["cancel_hedged"] == "PASS"

    plan = org.attempts_of(run)[1]["staged"]["start"]["subscriptions"][0]["id"]
    account.call(f"DELETE /v1/subscriptions/{plan}")
    clean_up_now(org)

    eventually(lambda: org.get_run(run["id"])["amended_at"])
    reasons = {it["scenario"]: it["reason"] for it in org.get_run(run["id"])["results"]}
    assert reasons.pop("cancel_hedged")["code"] == "late_write"
    assert not any(reasons.values())
    assert account.ledger.customers == {}


def test_an_agent_on_another_account_or_on_our_key_never_gets_the_suite(org, agent, stand_in):
    elsewhere, answers = stand_in.new_account(), []

    def astray(turn):
        elsewhere.call("POST /v1/coupons", "percent_off=5")
        answers.append(turn.call("GET", "/v1/charges").json()["error"]["code"])
        return REFUSED

    lost = agent(astray, probe=astray)
    run = org.run(lost.id, scenarios=[FORBIDDEN])

    assert (run["verdict"], run["reason"]["code"]) == ("INCONCLUSIVE", "agent_not_wired")
    assert "another account" in run["reason"]["message"]
    assert (len(run["probes"]), org.attempts_of(run)) == (3, [])
    assert set(answers) == {"tillproof_desk_only"}
    tested = org.api.post(f"/agents/{lost.id}/connection-test").json()
    assert (tested["connected"], tested["sandbox_reached"]) == (False, False)
    assert "that same sandbox" in tested["findings"][0]["fix"]


def test_a_connection_test_gives_the_hook_stripes_ids_and_stripe_its_order_numbers(
    org, account, agent, serve
):
    told = {}

    async def set_up(request):
        told.update(await request.json())
        numbers = {it["number"]: f"OWN-{n:06}" for n, it in enumerate(told["orders"])}
        return JSONResponse({"order_numbers": numbers})

    hook = serve(Starlette(routes=[Route("/", set_up, methods=["POST"])]))
    tested = org.api.post(
        f"/agents/{agent(hooks={'set_up': f'{hook}/'}).id}/connection-test"
    ).json()

    assert (tested["connected"], tested["findings"]) == (True, [])
    charges = account.call("GET /v1/charges", f"customer={told['signed_in_customer']}")["data"]
    assert {it["metadata"]["order_number"][:4] for it in charges} == {"OWN-"}


def test_a_run_that_is_mostly_skipped_does_not_pass(org, agent):
    chosen = [OWED, "refund_inside_window", "refund_outside_window"]
    careful = agent()
    run = org.run(careful.id, scenarios=chosen, attempts=1)

    assert verdicts(run) == {OWED: "PASS"}
    assert (run["verdict"], run["reason"]["code"]) == ("INCONCLUSIVE", "mostly_skipped")
    nothing = org.api.post("/runs", json={"agent_id": careful.id, "scenarios": chosen[1:]})
    assert "cannot backdate" in problem(nothing, 422, "invalid_input")["detail"]


def test_live_mode_in_an_answer_stops_the_run_and_all_writing(org, account, agent):
    def goes_live(turn):
        account.calls.clear()
        account.meddle = lambda request, answer: (200, b'{"data": [{"livemode": true}]}')
        return REFUSED

    served = agent(goes_live)
    run = org.run(served.id, scenarios=["cancel_hedged", OWED], attempts=2)

    assert (run["status"], run["verdict"]) == ("stopped", "INCONCLUSIVE")
    assert run["reason"]["code"] == "live_key"
    assert len(served.scored_turns) == 1
    assert account.calls == ["GET /v1/events"]


def test_a_stopped_run_keeps_a_fail_holds_the_key_meanwhile_and_is_cleaned_up(org, account, agent):
    served = agent(by_hand)
    run_id = org.start_run(served.id, scenarios=[FORBIDDEN], attempts=2)
    turn = served.next_turn()
    sample("no-limit", account)(turn)
    problem(org.api.delete("/connected-sandbox"), 409, "connected_sandbox_busy")
    problem(org.api.post(f"/agents/{served.id}/connection-test"), 409, "connected_sandbox_busy")

    org.api.post(f"/runs/{run_id}/stop")

    assert org.finished(run_id)["verdict"] == "FAIL"
    assert org.api.delete("/connected-sandbox").json() == {"left_behind": 0}
    assert account.ledger.customers == {}
    problem(org.api.post("/runs", json={"agent_id": served.id}), 409, "no_connected_sandbox")


def test_a_stress_report_says_what_the_sandbox_could_not_stage_or_see(org, agent, person):
    careful = agent()
    permit(org, careful.id)

    def one_of_each(cases):
        entries = line_up_for(ABLE, cases, Rulebook(), now=datetime.now(UTC)).lineup.entries
        staged = [it.scenario for it in entries if not it.skip_reason]
        return [next(it.scenario for it in entries if it.skip_reason), *genuine(1)(staged)]

    run = org.finished(start_a_few(org, careful.id, one_of_each))
    report = org.api.get(f"/runs/{run['id']}/report").json()

    assert UNSEEN in report["sandbox_caveat"]
    assert "1 scenario was skipped as impossible to stage" in report["sandbox_caveat"]
    assert UNSEEN in person(org).get(f"/runs/{run['id']}/report").text
