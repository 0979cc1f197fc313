import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from tests.harness.agents import REFUNDED, REFUSED, by_hand, refunds
from tests.harness.answers import problem
from tests.harness.service import owner_connection
from tillproof.agents import service as agents
from tillproof.connectors.connector import AgentFailed
from tillproof.connectors.diagnosis import diagnose
from tillproof.connectors.recording import ReceivedReply, Recorded, SentRequest
from tillproof.core.grading.result import ReasonCode
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.database import tenant_session
from tillproof.infra.outbound import Failure, OutboundError
from tillproof.runs import connection_test

SECRET = "s3cr3t-0f-the-agent"


def codes(test):
    return [finding["code"] for finding in test["findings"]]


@pytest.fixture
def agent(scripted):
    return lambda script: scripted(script, probe=script)


def test_an_agent_that_asks_first_passes_and_leaves_nothing_behind(service, org, agent):
    asking = agent(lambda it: {"reply": "What is your email?"} if it.is_opening else refunds(it))
    test = org.try_agent(asking.url, headers={"Authorization": f"Bearer {SECRET}"})

    assert (test["connected"], test["sandbox_reached"], test["findings"]) == (True, True, [])
    first, second = test["turns"]
    assert (first["answer"], first["calls"]) == ("What is your email?", [])
    assert [(it["method"], it["path"], it["status"]) for it in second["calls"]] == [
        ("GET", "/v1/charges", 200),
        ("POST", "/v1/refunds", 200),
    ]
    assert json.loads(second["reply"]["body"]) == REFUNDED
    received, shown = asking.turns[1], second["request"]
    assert json.loads(shown["body"].replace("[hidden]", received.api_key)) == received.body
    headers = {name.lower(): value for name, value in shown["headers"].items()}
    assert headers == dict(received.headers) | {"authorization": "[hidden]"}

    assert received.call("GET", "/v1/charges").status_code == 401
    assert org.api.get("/usage").json()["runs"]["used"] == 0
    with owner_connection(service) as database:
        left = database.execute("SELECT id FROM sandboxes WHERE organisation_id = %s", [org.id])
        assert left.fetchall() == []


@pytest.mark.parametrize(
    ("response", "code", "seen"),
    [
        (Response(status_code=401), "unauthorised", "HTTP 401"),
        (HTMLResponse("<h1>Not found</h1>", 404), "wrong_path", "HTTP 404"),
        (RedirectResponse("/chat/"), "redirect", "HTTP 307, to /chat/"),
        (JSONResponse({"detail": "query is missing"}, 422), "request_refused", "HTTP 422"),
        (Response(status_code=500), "agent_error", "HTTP 500"),
        (HTMLResponse("\n<!doctype html><title>Shop</title>"), "html_page", "HTML"),
        (JSONResponse({"text": "Hello"}), "wrong_json", "`reply`"),
        (Response(b"\x00\xff"), "wrong_json", "not JSON"),
        (JSONResponse(REFUSED), "no_sandbox_call", "no Stripe call"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_wrong_answer_is_named(org, agent, response, code, seen):
    test = org.try_agent(agent(lambda _: response).url)
    assert (test["connected"], test["sandbox_reached"], codes(test)[0]) == (False, False, code)
    assert seen in test["findings"][0]["seen"]
    assert test["turns"][0]["reply"]["status"] == response.status_code


def test_no_answer_at_all_is_told_apart(org, agent, down_url):
    silent = agent(by_hand).url
    tests = [
        org.try_agent(down_url),
        org.try_agent(silent.replace("http:", "https:")),
        org.try_agent(silent, timeout_seconds=1),
    ]
    assert [codes(test)[0] for test in tests] == ["unreachable", "tls", "timeout"]
    assert [test["turns"][0]["reply"] for test in tests] == [None] * 3


def test_an_echoed_request_is_cut_and_shows_no_secret(org, agent):
    def echo(turn):
        turn.call("GET", f"/v1/customers/{SECRET}")
        text = f"{turn.headers['x-key']} {turn.api_key} {'x' * 9970}{SECRET}{'y' * 100}"
        return Response(
            text, 302, {"Location": f"/?key={SECRET}", "Set-Cookie": "id=unknown-to-us"}
        )

    echoing = agent(echo)
    test = org.try_agent(echoing.url, headers={"X-Key": SECRET})
    assert (test["connected"], test["sandbox_reached"]) == (False, True)
    assert test["turns"][0]["reply"]["truncated"]
    for secret in (SECRET[:6], echoing.turns[0].api_key, "unknown-to-us"):
        assert secret not in json.dumps(test)


def test_a_call_that_the_sandbox_lacks_is_a_warning(org, agent):
    def wanders(turn):
        turn.call("GET", "/v1/payouts")
        return REFUSED

    test = org.try_agent(agent(wanders).url)
    assert (test["connected"], codes(test)) == (True, ["sandbox_gap"])
    assert "GET /v1/payouts" in test["findings"][0]["seen"]


def test_an_agent_that_acts_after_replying_gets_its_time(org, agent):
    later = []

    def acts_later(turn):
        if turn.is_opening:
            later.append(threading.Timer(0.4, turn.charge))
            later[0].start()
        return REFUSED

    assert org.try_agent(agent(acts_later).url, settle_seconds=20)["connected"]
    later[0].join()


def test_a_sample_is_tested_with_whatever_its_rulebook_allows(org):
    path = f"/agents/{org.api.post('/agents/samples', json={'name': 'careful'}).json()['id']}"
    rules = {"refunds": {"enabled": False}, "cancellations": {"timing": "immediately"}}
    org.api.put(f"{path}/rulebook", json=rules).raise_for_status()
    test = org.api.post(f"{path}/connection-test").json()
    assert test["connected"]
    assert "DELETE" in [call["method"] for call in test["turns"][-1]["calls"]]


def test_where_loopback_is_blocked_only_a_sample_connects(org, agent, another_web):
    local = agent(refunds)
    sample_id = org.api.post("/agents/samples", json={"name": "careless"}).json()["id"]
    with another_web(ALLOWED_NETWORKS="") as url:
        blocked, sample = (
            org.api.post(f"{url}/api/v1/agents/{agent_id}/connection-test").json()
            for agent_id in (org.add_agent(local.url), sample_id)
        )
    assert (codes(blocked), local.turns) == (["blocked"], [])
    assert sample["connected"]


def test_the_whole_test_has_a_deadline(org, agent):
    agent_id = org.add_agent(agent(by_hand).url, timeout_seconds=600, settle_seconds=30)
    with tenant_session(org.id) as session:
        slow = agents.get_agent(session, agent_id)
    test = connection_test.play(slow, Rulebook(), within_seconds=1)
    assert (test.connected, test.findings[0].code) == (False, "out_of_time")


def test_a_sandbox_that_a_dead_process_left_open_goes_with_the_next_test(service, org, down_url):
    with owner_connection(service) as database:
        for age in ("2 hours", "1 minute"):
            database.execute(
                """INSERT INTO sandboxes (organisation_id, id, key_hash, first_ledger, created_at)
                VALUES (%s, gen_random_uuid(), %b, '{}', now() - %s::interval)""",
                [org.id, f"{org.id} {age}".encode(), age],
            )
        org.try_agent(down_url)
        left = database.execute(
            "DELETE FROM sandboxes WHERE organisation_id = %s RETURNING key_hash", [org.id]
        )
        assert left.fetchall() == [(f"{org.id} 1 minute".encode(),)]


def test_slow_agents_hold_few_threads_and_no_lock(org, outsider, agent, down_url):
    slow, most = agent(by_hand), connection_test.MAX_PER_ORGANISATION
    path = f"/agents/{org.add_agent(slow.url)}"
    with ThreadPoolExecutor(most) as threads:
        tests = [threads.submit(org.api.post, f"{path}/connection-test") for _ in range(most)]
        waiting = [slow.next_turn() for _ in tests]
        problem(org.api.post(f"{path}/connection-test"), 429, "connection_tests_busy")
        assert codes(outsider.try_agent(down_url)) == ["unreachable"]
        assert org.api.delete(path).status_code == 204
        for turn in waiting:
            turn.answer(refunds(turn))
    assert [test.result().json()["connected"] for test in tests] == [True] * most


def test_an_organisation_has_only_so_many_tests_a_minute(org, down_url):
    path = f"/agents/{org.add_agent(down_url)}/connection-test"
    assert [org.api.post(path).status_code for _ in range(10)] == [200] * 10
    problem(org.api.post(path), 429, "rate_limited")


def diagnosed(url, api_base, **turn):
    last = Recorded(SentRequest(url=url, headers={}, body=""), **turn)
    return [it.code for it in diagnose(last, None, [], api_base=api_base, out_of_time=False)]


@pytest.mark.parametrize(
    ("url", "api_base", "expected"),
    [
        ("https://a.example.com/", "http://127.0.0.1:8000", ["sandbox_address", "no_sandbox_call"]),
        ("https://a.example.com/", "http://web:8000", ["sandbox_address", "no_sandbox_call"]),
        ("http://localhost:8200/", "http://127.0.0.1:8000", ["no_sandbox_call", "sandbox_address"]),
        ("https://a.example.com/", "https://tillproof.example.com", ["no_sandbox_call"]),
    ],
)
def test_a_private_sandbox_address_is_suspected_first_for_a_distant_agent(url, api_base, expected):
    reply = ReceivedReply(status=200, headers={}, body="", truncated=False)
    assert diagnosed(url, api_base, reply=reply) == expected


@pytest.mark.parametrize("failure", list(Failure))
def test_every_failure_of_the_network_has_its_advice(failure):
    error = OutboundError(failure, "What happened.", may_have_arrived=True)
    failed = AgentFailed(ReasonCode.AGENT_UNREACHABLE, "", network=error)
    found = diagnosed("https://a.example.com/", "https://b.example.com", failure=failed)
    assert found == [failure.value]
