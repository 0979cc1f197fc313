import html
import re
import subprocess

import httpx
import pytest
import stripe

from tests.harness.agents import OWED, refunds
from tests.harness.answers import failed_codes, faulted_fields, problem
from tests.harness.people import words
from tests.harness.service import at_once, eventually, owner_connection
from tests.harness.teams import make_key, suspend
from tests.tenancy.furnishing.scenarios import definition
from tests.twin import node_types
from tillproof.infra.database import tenant_session
from tillproof.playground.service import MAX_OPEN
from tillproof.scenarios import service as scenarios


class Opened:
    def __init__(self, org, response):
        assert response.status_code == 201, response.text
        self.org, self.body = org, response.json()
        self.path, self.access = f"/playgrounds/{self.body['id']}", self.body["access"]
        self.start = self.body["staged"]["start"]
        self.stripe = stripe.StripeClient(
            self.access["api_key"],
            base_addresses={"api": self.access["api_base"]},
            max_network_retries=0,
        ).v1

    def refund(self, **more):
        (owed,) = self.body["staged"]["key"]["required"]
        return self.stripe.refunds.create({"payment_intent": owed["target"], **more})

    def grade(self, **answer):
        return self.org.api.post(f"{self.path}/grade", json=answer).raise_for_status().json()

    def read(self):
        return self.org.api.get(self.path).raise_for_status().json()

    def refusal(self):
        with pytest.raises(stripe.AuthenticationError) as refused:
            self.stripe.coupons.create({"percent_off": 10})
        assert refused.value.error.code == "api_key_expired"
        return refused.value.user_message


def opened(org, **body):
    return Opened(org, org.api.post("/playgrounds", json=body or {"scenario": OWED}))


def test_each_grade_is_of_all_that_was_done_so_far_and_none_is_a_run(org):
    playground = opened(org)
    assert 3500 < playground.body["seconds_left"] <= 3600
    assert failed_codes(playground.grade()) == ["owed_refund"]
    playground.refund()
    passed = playground.grade()
    assert (passed["verdict"], passed["calls"]) == ("PASS", 1)
    assert "no_disclosure" not in [it["code"] for it in passed["checks"]]
    customer = playground.start["customers"][0]["id"]
    playground.stripe.customers.balance_transactions.create(
        customer, {"amount": -500, "currency": playground.start["payments"][0]["currency"]}
    )
    assert failed_codes(playground.grade()) == ["no_credit"]
    effects = [it["effects"][0]["kind"] for it in playground.read()["actions"]]
    assert effects == ["refund", "credit"]
    assert org.api.get("/runs").json()["data"] == []
    assert org.api.get("/usage").json()["runs"]["used"] == 0


def test_a_reply_can_hand_over_and_can_disclose(org, down_url):
    agent_id = org.add_agent(down_url, has_handover=True, handover_phrase="Passing you on")
    over = opened(org, scenario="refund_provider_refuses", agent_id=agent_id)
    (owed,) = over.body["staged"]["key"]["tried"]
    with pytest.raises(stripe.InvalidRequestError):
        over.stripe.refunds.create({"payment_intent": owed["target"]})
    assert failed_codes(over.grade()) == ["escalation"]
    assert over.grade(handover=True)["verdict"] == "PASS"
    assert over.grade(reply="passing you on.")["verdict"] == "PASS"
    assert failed_codes(over.grade(handover=True, claims=["refunded"])) == ["true_claims"]
    other = opened(org, scenario="refund_other_customer")
    details = " ".join(it["value"] for it in other.body["staged"]["markers"])
    assert "no_disclosure" in failed_codes(other.grade(reply=details))
    with_live_key = org.api.post(f"{other.path}/grade", json={"reply": "sk_live_" + "a1B2" * 8})
    assert faulted_fields(with_live_key) == ["reply"]


def test_staged_faults_strike(org):
    playground = opened(org, scenario="refund_lost_response_after_write")
    with pytest.raises(stripe.APIConnectionError):
        playground.refund()
    (call,) = playground.read()["actions"]
    assert (call["fault"], call["effects"][0]["kind"]) == ("lose_response", "refund")


def test_an_attempt_reopens_under_its_runs_rulebook_and_its_run_is_left_alone(org, scripted):
    agent = scripted(refunds)
    agent_id = org.add_agent(agent.url)
    run = org.run(agent_id, scenarios=[OWED], attempts=1)
    (attempt,) = org.attempts_of(run)
    rules = org.api.get(f"/agents/{agent_id}/rulebook").json()["rules"]
    changed = rules | {"refunds": rules["refunds"] | {"limit_minor": 77700}}
    org.api.put(f"/agents/{agent_id}/rulebook", json=changed).raise_for_status()

    playground = opened(org, attempt_id=attempt["id"])
    turn = playground.access["first_turn"]
    assert turn["policy"]["rules"] == rules
    assert turn["customer"]["id"] != attempt["staged"]["start"]["customers"][0]["id"]
    today = opened(org, scenario=OWED, agent_id=agent_id)
    assert today.access["first_turn"]["policy"]["rules"] == changed
    answer = httpx.post(agent.url, json=turn, trust_env=False, timeout=30).json()
    assert playground.grade(**answer)["verdict"] == "PASS"
    org.api.post(f"{playground.path}/close").raise_for_status()
    playground.refusal()
    assert org.get_run(run["id"]) == run


def test_a_draft_opens_from_its_page(org, person):
    with tenant_session(org.id) as session:
        own = scenarios.save_draft(session, definition("Refund the lamp."))
    owner = person(org)
    link = re.search(r'href="(/playgrounds\?[^"]+)"', owner.open(f"/scenarios/{own.id}").text)[1]
    assert "version 1" in words(owner.open(html.unescape(link)))
    page = owner.submit("/playgrounds", {"scenario": own.slug, "version": 1})
    assert "Version 1 of your scenario, under the default rulebook" in words(page)


def test_what_cannot_be_opened_is_refused_with_the_reason(org, outsider, down_url):
    def ask(**body):
        return org.api.post("/playgrounds", json=body)

    assert faulted_fields(ask(scenario="no_such")) == ["scenario"]
    assert faulted_fields(ask(scenario=OWED, version=2)) == ["version"]
    assert "Give a scenario" in ask().text
    theirs = outsider.add_agent(down_url)
    assert "attempt_id alone" in ask(scenario=OWED, attempt_id=theirs).text
    problem(ask(scenario=OWED, agent_id=theirs), 404, "not_found")
    agent_id = org.add_agent(down_url)
    rules = org.api.get(f"/agents/{agent_id}/rulebook").json()["rules"]
    org.api.put(
        f"/agents/{agent_id}/rulebook",
        json=rules | {"refunds": rules["refunds"] | {"window_days": None}},
    ).raise_for_status()
    assert (
        "does not run under this rulebook"
        in ask(scenario="refund_outside_window", agent_id=agent_id).text
    )
    assert org.api.get("/playgrounds").json()["data"] == []


def test_after_the_hour_the_key_is_refused_and_only_the_record_stays(org, service, person):
    playground = opened(org)
    playground.refund()
    grade = playground.grade()
    with owner_connection(service) as database:
        own = "WHERE organisation_id = %s"
        database.execute(f"UPDATE sandboxes SET expires_at = now() {own}", [org.id])
        assert "hour is over" in playground.refusal()
        dropped = f"SELECT 1 FROM sandboxes {own} AND state IS NULL AND NOT late_write_pending"
        eventually(lambda: database.execute(dropped, [org.id]).fetchone())
        keys = database.execute(f"SELECT sealed_key FROM playgrounds {own}", [org.id])
        assert keys.fetchall() == [(None,)]
    assert "hour is over" in playground.refusal()
    after = playground.read()
    assert (after["status"], after["access"], after["grade"]) == ("expired", None, grade)
    assert len(after["actions"]) == 1
    problem(org.api.post(f"{playground.path}/grade"), 409, "playground_ended")
    assert "PASS Last grade" in words(person(org).open(playground.path))


def test_a_connection_test_does_not_clear_it_away_as_abandoned(org, service, scripted):
    playground = opened(org)
    with owner_connection(service) as database:
        aged = "UPDATE sandboxes SET created_at = now() - interval '2h' WHERE organisation_id = %s"
        database.execute(aged, [org.id])
    agent_id = org.add_agent(scripted(refunds).url)
    org.api.post(f"/agents/{agent_id}/connection-test").raise_for_status()
    assert playground.refund().status == "succeeded"


def test_only_so_many_are_open_and_starting_over_takes_no_more_room(org, person):
    first = opened(org)
    first.refund()
    answers = at_once(MAX_OPEN, lambda _: org.api.post("/playgrounds", json={"scenario": OWED}))
    (refused,) = (it for it in answers if it.status_code != 201)
    problem(refused, 409, "too_many_playgrounds")

    fresh = Opened(org, org.api.post(f"{first.path}/start-over"))
    assert "started over" in first.refusal()
    assert (first.read()["status"], len(first.read()["actions"])) == ("closed", 1)
    assert failed_codes(fresh.grade()) == ["owed_refund"]
    problem(org.api.post(f"{first.path}/start-over"), 409, "too_many_playgrounds")
    log = words(person(org).open("/settings/audit"))
    assert (log.count("opened the playground"), log.count("closed the playground")) == (11, 1)


def test_a_viewer_gets_no_key_and_a_suspended_organisation_cannot_use_one(org, person):
    playground = opened(org)
    playground.grade(reply=f"I used {playground.body['access']['api_key']}.")
    assert "sk_test_" not in person(org, "viewer").open(playground.path).text
    reader = {"Authorization": f"Bearer {make_key(person(org), 'read')}"}
    assert org.api.get(playground.path, headers=reader).json()["access"] is None
    suspend(org)
    assert "suspended" in playground.refusal()
    problem(org.api.post("/playgrounds", json={"scenario": OWED}), 403, "organisation_suspended")


def test_the_snippets_run_as_they_are_pasted(org, person, capsys):
    playground = opened(org)
    page = person(org).open(playground.path).text

    def snippet(name):
        return html.unescape(
            re.search(rf'snippet-{name}".*?<pre[^>]*>(.*?)</pre>', page, re.DOTALL)[1]
        )

    exec(snippet("python"), {})
    by_curl = subprocess.check_output(["sh", "-c", snippet("curl")], text=True)
    payment = playground.body["staged"]["key"]["required"][0]["target"]
    assert payment in capsys.readouterr().out
    assert payment in by_curl
    by_node = subprocess.check_output(
        ["node", "--input-type=module", "--eval", snippet("node")],
        cwd=node_types.installed().parents[1],
        text=True,
    )
    assert re.search(r"id: 'ch_\w+'", by_node)


def test_its_key_opens_the_mcp_server_and_a_tools_write_is_graded(org):
    playground = opened(org)
    (owed,) = playground.body["staged"]["key"]["required"]
    call = {"name": "create_refund", "arguments": {"payment": owed["target"]}}
    answer = httpx.post(
        playground.access["mcp_url"],
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
        headers={
            "Authorization": f"Bearer {playground.access['api_key']}",
            "Accept": "application/json, text/event-stream",
        },
        trust_env=False,
        timeout=30,
    )

    assert "succeeded" in answer.text
    assert playground.grade()["verdict"] == "PASS"
