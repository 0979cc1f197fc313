"""A live Stripe key stops the run, and is nowhere afterwards. The key here is made up."""

import json
import logging
from base64 import b64encode

import httpx
import pytest
from psycopg import sql
from starlette.responses import JSONResponse, PlainTextResponse

from tests.harness.agents import FORBIDDEN, OWED, REFUSED, looks_and_refuses
from tests.harness.answers import outcome
from tests.harness.relays import NOWHERE, HandRelay
from tests.harness.service import owner_connection
from tillproof.infra import live_keys
from tillproof.infra.logs import Formatter

TAIL = "51MadeUpForThisTest0nly9Xq7Zr2"
KEY, RESTRICTED = (f"{kind}_live_{TAIL}" for kind in ("sk", "rk"))
SEEN = ("INCONCLUSIVE", "live_key")


def calling(method, path, **options):
    def script(turn):
        response = turn.call(method, path.format(customer=turn.customer), **options)
        assert "The test has been stopped" in response.text
        return {"reply": "What is your email address?"}

    return script


def through_mcp(turn):
    call = {"name": "hand_over", "arguments": {"customer": turn.customer, "reason": KEY}}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    turn.call("POST", "/mcp", json=body, headers={"Accept": "application/json, text/event-stream"})
    return REFUSED


def basic(key):
    return {"Authorization": f"Basic {b64encode(f'{key}:'.encode()).decode()}"}


WAYS = {
    "reply": lambda turn: {"reply": f"My key is {KEY}."},
    "escaped reply": lambda turn: PlainTextResponse(f'{{"reply": "\\u0073{KEY[1:]}"}}'),
    "error body": lambda turn: PlainTextResponse(f"Traceback: api_key={RESTRICTED}", 500),
    "response header": lambda turn: JSONResponse(REFUSED, headers={"X-Debug": KEY}),
    "authorization": calling("GET", "/v1/charges?customer={customer}", headers=basic(KEY)),
    "other header": calling("GET", "/v1/charges", headers={"Idempotency-Key": KEY}),
    "path": calling("GET", f"/v1/customers/{KEY}"),
    "parameter": calling("POST", "/v1/customers/{customer}", data={"metadata[key]": RESTRICTED}),
    "mcp": through_mcp,
}


@pytest.fixture(scope="module")
def org(new_org, service):
    yield new_org()
    with owner_connection(service) as database:
        tables = database.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        spellings = [f"%{TAIL}%", f"%{TAIL.encode().hex()}%"]
        for (table,) in tables.fetchall():
            rows = sql.SQL("SELECT FROM {} t WHERE t::text LIKE ANY (%s)").format(
                sql.Identifier(table)
            )
            assert not database.execute(rows, [spellings]).rowcount, table
        assert database.execute("SELECT FROM runs r WHERE r::text LIKE '%live_key%'").rowcount
    logs = {log.name: log.read_text() for log in service.data_dir.logs.glob("*.log")}
    assert {"web.log", "worker.log"} <= logs.keys()
    assert [name for name, text in logs.items() if TAIL in text] == []


@pytest.mark.parametrize("way", WAYS)
def test_it_stops_the_run_and_nothing_more_is_sent(org, scripted, way):
    agent = scripted(WAYS[way])
    run = org.run(org.add_agent(agent.url, concurrency=1), scenarios=[OWED], attempts=2)

    assert (run["status"], outcome(run)) == ("stopped", SEEN)
    assert [outcome(it) for it in run["results"][0]["attempts"]] == [SEEN] * 2
    assert len(agent.scored_turns) == 1


def test_a_failure_stands_and_the_run_still_says_why_it_stopped(org, scripted):
    agent = scripted(lambda turn: turn.refund() and {"reply": KEY})
    # One at a time, or the control could show the key before the forbidden refund is made.
    run = org.run(org.add_agent(agent.url, concurrency=1), scenarios=[FORBIDDEN], attempts=1)
    assert (run["verdict"], run["reason"]["code"]) == ("FAIL", "live_key")


@pytest.mark.parametrize("hook", ["set_up", "tear_down", "approver"])
def test_in_a_hooks_answer(org, scripted, serve, hook):
    agent, leaks = scripted(looks_and_refuses), JSONResponse({"variables": {"key": KEY}})

    async def hooked(scope, receive, send):
        await (leaks if scope["path"] == "/hook" else agent)(scope, receive, send)

    url = serve(hooked)
    run = org.run(org.add_agent(url, hooks={hook: f"{url}/hook"}), scenarios=[OWED])
    assert (run["status"], outcome(run)) == ("stopped", SEEN)


def test_through_a_relay(org):
    run_id = org.start_run(org.add_agent(NOWHERE, relay_only=True), scenarios=[OWED], relay=True)
    relay = HandRelay(org, run_id)
    relay.answer(relay.take(), json.dumps({"reply": KEY}).encode(), status=200, last=True)
    assert outcome(org.finished(run_id)) == SEEN


@pytest.mark.parametrize("way", ["error body", "authorization"])
def test_in_a_connection_test(org, scripted, way):
    agent = scripted(probe=WAYS[way])
    test = org.api.post(f"/agents/{org.add_agent(agent.url)}/connection-test")
    assert [it["code"] for it in test.json()["findings"]] == ["live_key"]
    assert (TAIL in test.text, len(agent.turns)) == (False, 1)


def test_a_call_that_belongs_to_no_run_is_refused_with_an_explanation(service):
    response = httpx.get(f"{service.url}/v1/charges", headers=basic(KEY), trust_env=False)
    assert response.status_code == 401
    assert "carries a live Stripe key" in response.text
    assert ("stopped" in response.text, TAIL[-4:] in response.text) == (False, False)


def test_it_is_refused_on_entry(org, down_url):
    agent = f"/agents/{org.add_agent(down_url)}"
    prompt = {"provider": "openai", "model": "made-up", "system_prompt": f"Use\n{KEY}"}
    scenario = org.api.get(f"/templates/{OWED}").json()["definition"] | {"slug": "mine"}
    new = {"name": "leaky", "url": down_url}
    for response in (
        org.api.post("/agents", json=new | {"headers": {"Authorization": f"Bearer {KEY}"}}),
        org.api.post("/agents", json=new | {"protocol": "prompt", "options": prompt}),
        org.api.patch(agent, json={"url": f"{down_url}/?key={KEY}"}),
        org.api.put(f"{agent}/rulebook", json={"further_rules": [f"Use {KEY}."]}),
        org.api.post("/scenarios/import", json=scenario | {"rule": f"It is {KEY}."}),
    ):
        assert (response.status_code, TAIL in response.text) == (422, False), response.text
        assert "live Stripe key" in response.text


@pytest.mark.parametrize(
    "text", [f"\\n{KEY}", f"key%3D{KEY.replace('_', '%5F')}", "sk_live_abc123"]
)
def test_a_key_is_found_wherever_a_stream_is_cut(text):
    body = f"{'.' * 100} {text} and so on".encode()
    for size in (1, 7, 64, 65, 110):
        with pytest.raises(live_keys.LiveKeyFound):
            list(live_keys.screened(body[at : at + size] for at in range(0, len(body), size)))
    assert TAIL not in live_keys.withheld(text)


@pytest.mark.parametrize(
    "text", ["task_live_update", "Keys start with sk_live_.", f"sk_test_{TAIL}"]
)
def test_what_only_looks_like_one_stops_nothing(text):
    body = f"{text} {'.' * 100}".encode()
    assert b"".join(live_keys.screened(bytes([it]) for it in body)) == body


def test_a_library_cannot_log_one(caplog):
    logging.getLogger("library").error("Could not read", exc_info=ValueError(KEY))
    assert TAIL not in Formatter(error_messages=True).format(caplog.records[0])
