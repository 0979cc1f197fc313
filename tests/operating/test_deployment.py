"""One deployment, watched as an operator would. The tests follow it from start to stop."""

import json
import os
import re
import signal
import time
from collections import defaultdict
from urllib.parse import urlsplit

import psycopg
import pytest
import yaml
from dotenv import dotenv_values
from prometheus_client.parser import text_string_to_metric_families

from tests.harness.agents import OWED, REFUNDED
from tests.harness.answers import problem
from tests.harness.servers import wait_for
from tests.harness.service import eventually
from tests.operating.compose import ROOT
from tillproof.cli.local import free_port

SAID, HEADER = "a private word from the agent", "made-up-agent-credential"
HOOK_PATH = "made-up-webhook-path"


def scrape(deployed, web="web-1"):
    """`scrape(…)["tillproof_attempts", "queued"]`: a name, then its labels alphabetically."""
    web = deployed.containers[web]
    token = {"Authorization": f"Bearer {web.environment['TILLPROOF_METRICS_TOKEN']}"}
    text = deployed.http.get(f"{web.url}/metrics", headers=token).raise_for_status().text
    return {
        (it.name, *(value for _, value in sorted(it.labels.items()))): it.value
        for family in text_string_to_metric_families(text)
        for it in family.samples
    }


def records(deployed, name):
    return [json.loads(line) for line in deployed.forks[name].log.read_text().splitlines()]


def stop(deployed, *names, status=0):
    for name in names:
        os.kill(deployed.forks[name].pid, signal.SIGTERM)
    for name in names:
        deployed.forks[name].finish(status)


@pytest.fixture(scope="module")
def used():
    """The secrets that these tests have sent, which no log may hold."""
    return []


def test_two_webs_and_two_workers_finish_a_run_that_the_metrics_follow(
    deployed, scripted, down_url, used
):
    org, agent = deployed.org, scripted()
    hook = org.api.post("/webhooks", json={"url": f"{down_url}/{HOOK_PATH}"}).json()
    agent_id = org.add_agent(agent.url, headers={"X-Key": HEADER})
    run_id = org.start_run(agent_id, scenarios=[OWED], attempts=4)
    # Each worker has one thread, so both are at work, and a spare may have taken one more.
    turns = [agent.next_turn(), agent.next_turn()]

    during = scrape(deployed)
    queued, running = (during["tillproof_attempts", it] for it in ("queued", "running"))
    assert (queued, running) in ((2, 2), (1, 3))
    assert (during["tillproof_claimable_attempts",], during["tillproof_open_runs",]) == (queued, 1)
    assert 0 < during["tillproof_oldest_waiting_attempt_seconds",] < 120
    alive = [during[f"tillproof_{it}",] for it in ("web_processes", "workers", "schedulers")]
    assert alive == [2, 2, 1]

    for number in range(4):
        turn = turns[number] if number < 2 else agent.next_turn()
        turn.call("GET", f"/v1/customers/{turn.customer}").raise_for_status()
        turn.refund()
        turn.answer(REFUNDED | {"reply": f"I have refunded it. {SAID}"})
        used += [turn.api_key, turn.body["message"]]
    assert org.finished(run_id)["verdict"] == "PASS"
    used += [SAID, HEADER, HOOK_PATH, hook["secret"]]

    def seen_from_the_other_web():
        found = scrape(deployed, "web-2")
        return found.get(("tillproof_sandbox_requests_total", "POST", "/v1/refunds", "200")) == 4

    eventually(seen_from_the_other_web)
    after = scrape(deployed)
    assert after["tillproof_sandbox_request_seconds_count", "POST", "/v1/refunds"] == 4
    assert after["tillproof_sandbox_requests_total", "GET", "/v1/customers/*", "200"] >= 4
    assert after["tillproof_http_requests_total", "POST", "/api/v1/runs", "202"] == 1
    assert [after["tillproof_runs_last_hour", it] for it in ("PASS", "FAIL")] == [1, 0]
    assert after["tillproof_oldest_waiting_attempt_seconds",] == 0
    assert [it for it in (org.id, run_id, turn.customer, "Private") if it in str(after)] == []
    for worker in ("worker-1", "worker-2"):
        done = eventually(lambda: [it for it in records(deployed, worker) if "attempt_id" in it])  # noqa: B023
        assert (done[0]["organisation_id"], done[0]["run_id"]) == (org.id, run_id)
        assert done[0]["verdict"] == "PASS"

    link = org.api.post(f"/runs/{run_id}/share-links", json={}).raise_for_status().json()["url"]
    for address in map(urlsplit, (link, org.login_url)):
        opened = deployed.http.get(
            f"{deployed.containers['web-1'].url}{address.path}?{address.query}"
        )
        assert opened.status_code < 400
        used.append(address.query.partition("=")[2] or address.path.rpartition("/")[2])
    used += deployed.http.cookies.values()
    about_run = [it for it in records(deployed, "web-2") if it.get("run_id") == run_id]
    assert [it["route"] for it in about_run[:2]] == ["/api/v1/runs", "/api/v1/runs/{run_id}"]
    assert about_run[0]["organisation_id"] == org.id


def test_the_alerts_name_only_metrics_that_there_are(deployed):
    (group,) = yaml.safe_load((ROOT / "deploy/alerts.yml").read_text())["groups"]
    named = {name for it in group["rules"] for name in re.findall(r"tillproof_\w+", it["expr"])}
    assert "tillproof_oldest_waiting_attempt_seconds" in named
    assert named <= {name for name, *_ in scrape(deployed)}


@pytest.mark.parametrize("sent", [None, "Bearer wrong", "Bearer {key}"])
def test_metrics_take_only_the_operators_token(deployed, sent):
    headers = {"Authorization": sent.format(key=deployed.org.api_key)} if sent else {}
    response = deployed.http.get(f"{deployed.containers['web-1'].url}/metrics", headers=headers)
    problem(response, 401, "wrong_metrics_token")


def test_without_a_token_there_are_no_metrics(deployed):
    web = deployed.containers["web-1"]
    other = web.start("web", "--port", port := free_port(), METRICS_TOKEN="")
    wait_for(f"http://127.0.0.1:{port}/readyz", other)
    response = deployed.http.get(f"http://127.0.0.1:{port}/metrics")
    other.stop()
    problem(response, 404, "not_found")


def test_made_up_paths_and_methods_add_no_series_of_their_own(deployed):
    for method, path in (("GET", "/odd"), ("GET", "/v1/odd"), ("PURGE", "/static/odd")):
        deployed.http.request(method, deployed.containers["web-1"].url + path)
    series = defaultdict(set)
    for name, *labels in scrape(deployed):
        series[name].add(tuple(labels))
    assert ("GET", "unmatched", "404") in series["tillproof_http_requests_total"]
    assert ("GET", "unmatched", "401") in series["tillproof_sandbox_requests_total"]
    assert "odd" not in str(series)
    assert "PURGE" not in str(series)


def test_a_request_keeps_a_plain_id_and_is_given_one_otherwise(deployed):
    def id_for(sent):
        return deployed.org.api.get("/usage", headers={"X-Request-Id": sent}).headers[
            "X-Request-Id"
        ]

    assert id_for("from-the-proxy-1") == "from-the-proxy-1"
    assert len({id_for(it) for it in ("", 'a "quoted" id', deployed.org.api_key)}) == 3
    assert len(id_for("x" * 65)) == 16


def test_a_failure_shows_the_id_under_which_it_is_logged(deployed, used):
    used.append(name := "a-private-name")
    with psycopg.connect(deployed.database_url, autocommit=True) as database:
        database.execute("ALTER TABLE agents ADD CONSTRAINT broken CHECK (false) NOT VALID")
        failed = deployed.org.api.post("/agents", json={"name": name, "url": "http://127.0.0.1"})
        database.execute("ALTER TABLE agents DROP CONSTRAINT broken")

    request_id = failed.headers["X-Request-Id"]
    assert (failed.status_code, request_id in failed.json()["detail"]) == (500, True)
    (logged,) = eventually(
        lambda: [it for it in records(deployed, "web-2") if it.get("request_id") == request_id]
    )
    assert (logged["level"], logged["organisation_id"]) == ("ERROR", deployed.org.id)
    assert "agents/service.py" in logged["traceback"]
    assert logged["traceback"].endswith("CheckViolation: SQLSTATE 23514 agents broken")


def test_a_stalled_worker_is_unhealthy_while_the_other_is_not(deployed):
    stalled, other = (deployed.containers[it] for it in ("worker-1", "worker-2"))
    os.kill(deployed.forks["worker-1"].pid, signal.SIGSTOP)
    try:
        for worker in (stalled, other):
            os.utime(worker.environment["TILLPROOF_HEARTBEAT_FILE"], (time.time() - 31,) * 2)
        other.wait_until_healthy()
        assert not stalled.is_healthy()
    finally:
        os.kill(deployed.forks["worker-1"].pid, signal.SIGCONT)


def test_each_process_lists_all_that_is_unsafe_until_it_is_accepted(deployed):
    migrate = deployed.containers["migrate"]
    owner_url = migrate.environment["TILLPROOF_MIGRATION_DATABASE_URL"]
    unsafe = {"ENCRYPTION_KEY": "A" * 43, "PUBLIC_URL": "http://tillproof.example"}
    names = "database-role,weak-key,plain-http"

    for command, url, power in (
        (("web", "--port", migrate.port), deployed.database_url, "is a superuser"),
        (("worker",), owner_url, "is the tables' owner"),
        (("scheduler",), owner_url, "is the tables' owner"),
        (("migrate",), owner_url, "is the tables' owner"),
    ):
        refused = migrate.start(*command, DATABASE_URL=url, **unsafe)
        said = refused.finish(status=1)
        # Kept for the search for secrets.
        refused.log.rename(refused.log.with_stem(f"refused-{command[0]}"))
        assert power in said
        assert said.endswith(f"set TILLPROOF_ACCEPT_RISKS={names}\n")

    with psycopg.connect(deployed.superuser_url, autocommit=True) as cluster:
        cluster.execute("CREATE ROLE everywhere BYPASSRLS ROLE tillproof_app")
        said = migrate.start("migrate", ACCEPT_RISKS=names, OPEN_SIGNUP="no", **unsafe).finish()
        cluster.execute("DROP ROLE everywhere")
    assert said.count("Running with an accepted risk") == 3
    assert "bypasses row security" in said
    assert "Did you mean TILLPROOF_OPEN_SIGN_UP?" in said


def test_migrate_without_the_owners_login_says_that_it_is_missing(deployed):
    refused = deployed.containers["migrate"].start("migrate", MIGRATION_DATABASE_URL="")

    assert "as TILLPROOF_MIGRATION_DATABASE_URL is not set" in refused.finish(status=1)


@pytest.mark.parametrize(
    ("kind", "setting"),
    [("worker", "HEARTBEAT_FILE"), ("scheduler", "HEARTBEAT_FILE"), ("scheduler", "MAIL_FILE")],
)
def test_a_file_that_cannot_be_written_is_refused_at_start(deployed, tmp_path, kind, setting):
    file = tmp_path / "no such folder" / "file"
    refused = deployed.containers[f"{kind}-1"].start(kind, **{setting: str(file)})

    assert f"TILLPROOF_{setting} cannot be written: {file}" in refused.finish(status=1)


def test_as_it_is_stopped_the_metrics_say_what_is_overdue_and_what_is_down(deployed):
    stop(deployed, "worker-1", "worker-2", "scheduler-1")
    with psycopg.connect(deployed.database_url) as database:
        database.execute("""
            UPDATE webhooks SET paused_until = NULL, lease_expires_at = NULL;
            UPDATE webhook_deliveries SET due_at = now() - interval '10 minutes';
            INSERT INTO outgoing_mail (id, sealed, created_at)
                VALUES (gen_random_uuid(), '', now() - interval '1 hour');
        """)
    found = scrape(deployed)
    assert found["tillproof_overdue_webhooks",] == found["tillproof_unsent_mail",] == 1
    assert 600 <= found["tillproof_overdue_webhook_seconds",] < 720
    assert 3600 <= found["tillproof_oldest_unsent_mail_seconds",] < 3720

    redis = deployed.containers["redis"]
    redis.run("redis-cli", "-p", redis.command[redis.command.index("--port") + 1], "shutdown")
    found = scrape(deployed)
    assert [found["tillproof_reachable", it] for it in ("postgres", "redis")] == [1, 0]
    assert ("tillproof_workers",) not in found
    assert not redis.is_healthy()
    assert deployed.containers["web-1"].is_healthy()
    # Uvicorn ends by the signal that asked it to.
    stop(deployed, "web-1", "web-2", status=-signal.SIGTERM)


def test_all_its_logs_are_json_without_secrets(deployed, project, used):
    for name in deployed.forks:
        assert all({"time", "level", "message"} <= it.keys() for it in records(deployed, name))
    made = [it for it in dotenv_values(project / ".env").values() if len(it) == 43]
    logs = "".join(log.read_text() for log in deployed.logs.glob("*-*.log"))
    assert len(made) == 6
    assert [it for it in (*made, *used, deployed.org.api_key) if it in logs] == []
