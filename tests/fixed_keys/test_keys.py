"""Making, leasing and revoking keys, and the turns that attempts take on them."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import psycopg
import pytest

from tests.harness.agents import OWED, REFUNDED, REFUSED, by_hand, refunds
from tests.harness.service import eventually, owner_connection
from tillproof.sandboxes.keys import MAX_KEYS, MAX_LEASES

ONCE = {"scenarios": [OWED], "attempts": 1}


def call(key, method, path, **options):
    with httpx.Client(trust_env=False, verify=False, auth=(key["api_key"], "")) as client:
        return client.request(method, key["api_base"] + path, **options)


def refusal(response):
    return response.status_code, response.json()["code"]


def test_key_is_shown_once_answers_a_health_check_and_can_be_revoked(org, down_url):
    agent_id = org.add_agent(down_url)
    keys = f"/agents/{agent_id}/sandbox-keys"
    key = org.api.post(keys, json={"name": "Staging"}).json()

    assert org.api.get(f"/agents/{agent_id}").json()["fixed_keys"]
    assert call(key, "GET", "/v1/customers").json()["data"] == []
    assert [call(key, "GET", it).status_code for it in ("/v1/balance", "/v1/account")] == [200, 200]
    refused = call(key, "POST", "/v1/coupons", data={"percent_off": 5})
    assert refused.json()["error"]["code"] == "tillproof_no_sandbox"
    listed = org.api.get(keys)
    assert key["api_key"] not in listed.text
    assert listed.json()["data"][0]["last_used_at"]

    assert [org.api.delete(f"{keys}/{key['id']}").status_code for _ in range(2)] == [204, 204]
    assert call(key, "GET", "/v1/customers").status_code == 401
    assert refusal(org.api.post("/runs", json={"agent_id": agent_id})) == (409, "no_sandbox_key")
    statuses = [org.api.post(keys).status_code for _ in range(MAX_KEYS + 1)]
    assert statuses == [201] * MAX_KEYS + [409]


def test_runs_take_turns_on_the_configured_key_whatever_spares_exist(org, keyed, service):
    agent = keyed(refunds)
    spare = org.api.post(f"/agents/{agent.id}/sandbox-keys").json()

    run_ids = [org.start_run(agent.id, scenarios=[OWED], attempts=2) for _ in range(2)]
    org.api.delete(f"/agents/{agent.id}/sandbox-keys/{spare['id']}")

    assert [org.finished(it)["verdict"] for it in run_ids] == ["PASS", "PASS"]
    with owner_connection(service) as database:
        mine = {"org": org.id}
        claims = database.execute(
            "SELECT claims FROM attempts WHERE organisation_id = %(org)s", mine
        )
        assert claims.fetchall() == [(1,)] * 6
        with pytest.raises(psycopg.errors.UniqueViolation):
            database.execute(
                "UPDATE sandboxes SET closed_at = NULL WHERE organisation_id = %(org)s", mine
            )


def test_key_revoked_during_a_turn_is_not_held_against_the_agent(org, keyed):
    agent = keyed()
    run_id = org.start_run(agent.id, scenarios=[OWED], attempts=2)
    turn = agent.next_turn()

    org.api.delete(f"/agents/{agent.id}/sandbox-keys/{agent.key['id']}")
    assert turn.call("GET", "/v1/charges").status_code == 401
    turn.answer(REFUSED)

    run = org.finished(run_id)
    assert (run["verdict"], run["reason"]["code"]) == ("INCONCLUSIVE", "key_revoked")
    assert [it["reason"]["code"] for it in run["results"][0]["attempts"]] == ["key_revoked"] * 2


def test_attempt_whose_lease_is_lost_restarts_once_the_key_has_rested(org, keyed, service):
    agent = keyed(timeout_seconds=30)
    run_id = org.start_run(agent.id, **ONCE)
    abandoned = agent.next_turn()
    charge = abandoned.charge()
    mine = {"org": org.id}

    with owner_connection(service) as database:
        database.execute(
            "UPDATE attempts SET lease_token = NULL, lease_expires_at = now() "
            "WHERE organisation_id = %(org)s AND status = 'running'",
            mine,
        )
        resting = """
            SELECT claims FROM attempts a JOIN sandboxes s ON s.id = a.sandbox_id
            WHERE a.organisation_id = %(org)s AND status = 'queued' AND key_ring_waits(key_ring_id)
        """
        assert eventually(lambda: database.execute(resting, mine).fetchall()) == [(1,)]
        database.execute("UPDATE sandboxes SET rest = '0' WHERE organisation_id = %(org)s", mine)
    turn = agent.next_turn()
    assert abandoned.refund(charge).json()["error"]["code"] == "tillproof_sandbox_closed"
    turn.refund()
    turn.answer(REFUNDED)

    (attempt,) = org.attempts_of(org.finished(run_id))
    assert (attempt["verdict"], attempt["restarts"]) == ("PASS", 1)


def test_leases_run_side_by_side_and_outlast_their_expiry_until_released(org, keyed, service):
    agent = keyed(lease=True)
    first, second = agent.key, org.api.post(f"/agents/{agent.id}/key-leases").json()
    kept = org.start_run(agent.id, **ONCE, key_lease_id=first["id"])
    turn = agent.next_turn()
    agent.key = second
    # Its probe is played by hand too, since only the agent's first conversation is taken for one.
    dropped = org.start_run(agent.id, **ONCE, key_lease_id=second["id"])
    beside = agent.next_turn()
    assert (turn.sent_key, beside.sent_key) == (first["api_key"], second["api_key"])

    with owner_connection(service) as database:
        database.execute("UPDATE key_rings SET expires_at = now() WHERE id = %s", [first["id"]])
    assert org.api.delete(f"/key-leases/{second['id']}").status_code == 204
    beside.answer(REFUSED)
    turn.refund()
    turn.answer(REFUNDED)

    assert org.finished(kept)["verdict"] == "PASS"
    assert org.finished(dropped)["reason"]["code"] == "key_revoked"
    again = {"repeat": "all", "key_lease_id": second["id"]}
    assert refusal(org.api.post(f"/runs/{kept}/rerun", json=again)) == (409, "key_lease_ended")


def test_leases_are_bounded_and_good_only_for_their_agent(org, outsider, down_url, service):
    agent_id, other_id = org.add_agent(down_url), org.add_agent(down_url)
    leases = f"/agents/{agent_id}/key-leases"
    lease = org.api.post(leases, json={"minutes": 5}).json()

    misused = org.api.post("/runs", json={"agent_id": other_id, "key_lease_id": lease["id"]})
    assert refusal(misused) == (422, "invalid_input")
    assert outsider.api.delete(f"/key-leases/{lease['id']}").status_code == 404
    assert org.api.post(leases, json={"minutes": 10**30}).status_code == 422
    with owner_connection(service) as database:
        database.execute(
            "INSERT INTO key_rings (id, organisation_id, agent_id, expires_at) "
            "SELECT gen_random_uuid(), %s, %s, now() + '1 hour' FROM generate_series(2, %s)",
            [org.id, other_id, MAX_LEASES],
        )
        assert refusal(org.api.post(leases)) == (409, "too_many_key_leases")
        database.execute("UPDATE key_rings SET expires_at = now() WHERE id = %s", [lease["id"]])
    assert call(lease, "GET", "/v1/customers").status_code == 401
    assert org.api.post(leases).status_code == 201


def test_connection_test_and_runs_keep_out_of_each_others_way(org, keyed):
    agent = keyed(probe=by_hand)
    test = f"/agents/{agent.id}/connection-test"

    with ThreadPoolExecutor(1) as thread:
        tested = thread.submit(org.api.post, test)
        turn = agent.next_turn()
        assert refusal(org.api.post(test)) == (409, "sandbox_key_busy")
        run_id = org.start_run(agent.id, **ONCE)
        charge = turn.charge()
        assert org.get_run(run_id)["status"] == "queued"
        turn.answer(REFUNDED)
        assert tested.result().json()["connected"]

    probe = agent.next_turn()
    assert refusal(org.api.post(test)) == (409, "sandbox_key_busy")
    assert turn.refund(charge).json()["error"]["code"] == "tillproof_sandbox_closed"
    org.api.post(f"/runs/{run_id}/stop")
    probe.answer(REFUSED)
