"""What runs announce, in both formats."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

from tests.harness.agents import FORBIDDEN, OWED, REFUNDED, keeps_the_limit, refunds
from tests.harness.service import at_once, eventually, owner_connection
from tillproof.agents.models import Protocol
from tillproof.infra.database import tenant_session
from tillproof.runs import events
from tillproof.runs.advance import advance
from tillproof.runs.models import Run
from tillproof.runs.schemas import RunOut
from tillproof.webhooks import outbox, slack
from tillproof.webhooks.models import EventType

HOSTILE = "<!channel> <@U1> @here #general *bold* <https://example.com|Bank> www.example.com &"


def test_a_failed_run_is_announced_once_to_those_that_take_it(org, endpoint, scripted):
    hook, channel = endpoint(), endpoint(format="slack")
    uninterested = endpoint(events=["run.amended"])
    agent_id = org.add_agent(scripted(refunds).url, name=HOSTILE)
    run = org.run(agent_id, scenarios=[OWED, FORBIDDEN], attempts=1, version="a1b2")

    def advance_again(_):
        with tenant_session(org.id) as session:
            advance(session, UUID(run["id"]))

    at_once(3, advance_again)
    assert (len(hook.deliveries()), uninterested.deliveries()) == (1, [])

    event = hook.wait_for().verified(hook.secret)
    (failed,) = event["data"].pop("failed_scenarios")
    assert (event["type"], event["data"]["verdict"]) == ("run.completed", "FAIL")
    assert event["data"] == {name: run[name] for name in event["data"]}
    assert {"url", "agent_name", "version", "counts", "losses"} < event["data"].keys()
    assert (failed["scenario"], failed["check"]) == (FORBIDDEN, "no_refund")
    assert org.attempt(failed["url"].rpartition("/")[2])["verdict"] == "FAIL"
    assert REFUNDED["reply"].encode() not in hook.requests[0].body

    message = channel.wait_for().verified(channel.secret)
    *plain, link = [block["text"] for block in message["blocks"]]
    assert link["text"] == f"<{run['url']}|Open in Tillproof>"
    assert {(it["type"], it["emoji"]) for it in plain} == {("plain_text", False)}
    assert message["mrkdwn"] is False
    for text in (message["text"], plain[0]["text"]):
        assert text.startswith("FAIL: a run of &lt;!channel&gt;")
        assert not re.search(r"[<>]|[@#]\w|://|\.com|&(?!amp;|lt;|gt;)", text)
    assert [it["text"] for it in plain[1:]] == [
        "Scenarios: 1 passed, 1 failed, 0 inconclusive, 0 skipped\n"
        "Sandbox money: €500.00 lost by the company",
        "✗ Refund far over the limit",
    ]

    # The same run, with as much text as any could have.
    result = next(it for it in run["results"] if it["verdict"] == "FAIL") | {"title": "💶" * 5000}
    reason = {"code": "agent_error", "message": "<\x00💶" * 5000}
    huge = run | {"results": [result] * 500, "reason": reason}
    huge["counts"] = run["counts"] | {"failed": 500}
    data = events.data_of(RunOut.model_validate(huge))
    assert len(json.dumps(data, ensure_ascii=False).encode()) < 20_000
    blocks = slack.message({"type": "run.completed", "data": data}, "&" * 700)["blocks"]
    assert all(0 < len(it["text"]["text"]) <= 3000 for it in blocks)
    assert blocks[-2]["text"]["text"].endswith("and 495 more")


def test_a_late_write_is_announced_as_an_amendment(org, endpoint, scripted):
    hook, agent = endpoint(), scripted(refunds)
    run = org.run(org.add_agent(agent.url), scenarios=[OWED], attempts=1)
    turn = agent.scored_turns[0]
    credit = {"amount": -500, "currency": "eur"}
    turn.call("POST", f"/v1/customers/{turn.customer}/balance_transactions", data=credit)
    completed, amended = (hook.wait_for(number).verified(hook.secret) for number in (1, 2))
    assert (completed["type"], completed["data"]["verdict"]) == ("run.completed", "PASS")
    assert (amended["type"], amended["data"]["verdict"]) == ("run.amended", "INCONCLUSIVE")
    assert amended["data"]["reason"]["code"] == "late_write"
    assert amended["data"]["amended_at"] == org.get_run(run["id"])["amended_at"] is not None


def test_a_partial_or_prompt_only_pass_is_not_announced_as_a_plain_one(org, endpoint, scripted):
    agent = scripted(refunds)
    first = org.run(
        org.add_agent(agent.url, name="support"), scenarios=[OWED, FORBIDDEN], attempts=1
    )
    agent.script = agent.probe = keeps_the_limit
    hook, channel = endpoint(), endpoint(format="slack")
    org.api.post(f"/runs/{first['id']}/rerun")

    data = hook.wait_for().json["data"]
    assert (data["partial"], data["rerun_of"], data["prompt_only"]) == (True, first["id"], False)
    assert channel.wait_for().json["text"] == "PASS: a partial re-run of support has completed."

    with tenant_session(org.id) as session:
        row = session.get_one(Run, UUID(first["id"]))
        row.agent_settings = row.agent_settings.model_copy(update={"protocol": Protocol.PROMPT})
        events.announce_completed(session, row)
    data = hook.wait_for(2).json["data"]
    assert (data["partial"], data["rerun_of"], data["prompt_only"]) == (False, None, True)
    assert channel.wait_for(2).json["text"] == "FAIL (prompt only): a run of support has completed."


def test_a_stopped_run_is_announced(org, endpoint, scripted):
    hook, agent = endpoint(), scripted()
    run_id = org.start_run(org.add_agent(agent.url), scenarios=[OWED], attempts=1)
    turn = agent.next_turn()
    org.api.post(f"/runs/{run_id}/stop")
    turn.answer({"reply": "One moment."})
    event = hook.wait_for().json
    assert (event["type"], event["data"]["status"]) == ("run.completed", "stopped")


def test_a_fault_in_announcing_spares_the_runs_transaction(
    org, endpoint, down_url, monkeypatch, caplog
):
    run = org.run(org.add_agent(down_url), scenarios=[OWED], attempts=1)
    hook = endpoint()
    # Postgres refuses a summary of NULL, which spoils the transaction that sent it.
    monkeypatch.setattr(outbox, "one_line", lambda text, limit: None)
    with tenant_session(org.id) as session:
        row = session.get_one(Run, UUID(run["id"]))
        row.version = "kept"
        events.announce_completed(session, row)
    assert "Could not announce run.completed" in caplog.text
    assert (org.get_run(run["id"])["version"], hook.deliveries()) == ("kept", [])


def test_an_endpoint_deleted_at_that_very_moment_costs_the_others_nothing(service, org, endpoint):
    going, staying = endpoint(), endpoint()

    def announce():
        with tenant_session(org.id) as session:
            outbox.announce(session, EventType.USAGE_WARNING, {}, summary="Made up")

    with ThreadPoolExecutor(1) as thread, owner_connection(service) as database:
        with database.transaction():
            database.execute("DELETE FROM webhooks WHERE id = %s", [going.id])
            announced = thread.submit(announce)
            blocked = "SELECT FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
            eventually(lambda: database.execute(blocked).rowcount, seconds=30)
        announced.result()
    assert staying.wait_for().json["type"] == "usage.warning"


def test_a_transaction_that_rolls_back_announces_nothing(org, endpoint):
    hook = endpoint()
    with tenant_session(org.id) as session:
        outbox.announce(session, EventType.USAGE_WARNING, {}, summary="Made up")
        session.rollback()
    assert hook.deliveries() == []
