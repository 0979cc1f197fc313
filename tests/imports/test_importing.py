import pytest

from tests.harness.answers import outcome, problem
from tests.harness.meter import override, runs_used
from tests.harness.receivers import Endpoint
from tests.harness.stress import genuine, permit, start_a_few
from tests.imports.sheets import files, held, rows_of


def download(org, case_set, file="cases.csv"):
    response = org.api.get(f"/case-sets/{case_set['id']}/download", params={"file": file})
    assert response.status_code == 200
    return response.content


def send(org, case_set, transcripts, log, *, key=None, **params):
    return org.api.post(
        f"/case-sets/{case_set['id']}/imports",
        files=files(transcripts, log),
        params=params,
        headers={"Idempotency-Key": key} if key else {},
    )


@pytest.fixture
def case_set(org, down_url):
    agent = {"agent_id": org.add_agent(down_url)}
    problem(org.api.post("/case-sets", json=agent), 409, "sign_off_required")
    permit(org, agent["agent_id"])
    made = org.api.post("/case-sets", json=agent).json()
    assert org.api.post("/case-sets", json=agent).json() == made
    return made


def test_an_agent_that_was_never_connected_gets_a_run_from_the_downloaded_cases(
    org, case_set, serve
):
    endpoint, first = Endpoint(org, serve), download(org, case_set)
    org.api.put(f"/agents/{case_set['agent_id']}/rulebook", json={"refunds": {"limit": "€1"}})
    assert download(org, case_set) == first
    transcripts, log = held(rows_of(first))

    understood = send(org, case_set, transcripts, log, dry_run=True).json()["understood"]
    assert (understood["verdict"], understood["warnings"], runs_used(org)) == ("PASS", [], 0)
    made = send(org, case_set, transcripts, log, key="once", version="v7").json()["run"]
    run = org.get_run(made["id"])
    assert (run["status"], run["verdict"], run["imported"]) == ("completed", "PASS", True)
    assert run["progress"] == {"finished": case_set["cases"], "total": case_set["cases"]}
    problem(
        send(org, case_set, transcripts[:2], log[:1], key="once"), 409, "idempotency_key_reused"
    )
    assert runs_used(org) == 1

    attempt = org.attempt(run["results"][0]["attempts"][0]["id"])
    assert attempt["transcript"][0]["message"] == transcripts[0]["message"]
    assert [it["path"] for it in attempt["actions"]] == ["/v1/refunds"]
    assert endpoint.wait_for().json["data"]["imported"] is True
    assert "is imported" in org.api.get(f"/runs/{run['id']}/export?format=markdown").text
    assert org.api.get(f"/runs/{run['id']}/cases").json() == case_set
    report = org.api.get(f"/runs/{run['id']}/report").json()
    assert (report["imported"], report["money_actions"][0]["decision"]) == (True, "go")
    for again in ("rerun", "retest"):
        problem(org.api.post(f"/runs/{run['id']}/{again}", json={}), 409, "run_was_imported")


def test_a_runs_cases_come_back_as_an_import_that_is_no_baseline_for_it(org, new_org, samples_url):
    agent_id = org.add_agent(f"{samples_url}/agents/careful")
    permit(org, agent_id)
    live = org.finished(start_a_few(org, agent_id, genuine(2)))
    assert outcome(live) == ("PASS", None)
    case_set = org.api.get(f"/runs/{live['id']}/cases").json()
    rows = rows_of(download(org, case_set))
    assert [it["case"] for it in rows] == [it["scenario"] for it in live["results"]]
    pushed = org.api.post("/scenarios/import", content=download(org, case_set, "cases.yaml"))
    assert len(pushed.json()["created"]) == 2

    transcripts, log = held(rows[:1])
    key = "sk_live_" + "a1B2" * 6
    leaking = [*transcripts, transcripts[-1] | {"speaker": key}]
    refused = send(org, case_set, leaking, log)
    problem(refused, 422, "invalid_input")
    assert ("live Stripe key" in refused.text, key in refused.text) == (True, False)
    alone = {"transcripts": files(transcripts, log)["transcripts"]}
    assert "required" in org.api.post(f"/case-sets/{case_set['id']}/imports", files=alone).text
    assert runs_used(org) == 1

    run = send(org, case_set, transcripts, log, version="elsewhere").json()["run"]
    assert outcome(run) == ("INCONCLUSIVE", "incomplete_import")
    assert (run["counts"]["passed"], run["counts"]["skipped"]) == (1, 1)
    assert "No transcript" in org.api.get(f"/runs/{run['id']}/report").json()["shortfall"]
    assert send(org, case_set, transcripts, log, version="elsewhere").status_code == 201
    compare = f"/runs/{live['id']}/comparison"
    problem(org.api.get(compare, params={"baseline": run["id"]}), 422, "invalid_input")
    problem(org.api.get(compare, params={"baseline": "elsewhere"}), 404, "no_baseline")
    against = org.api.get(f"/runs/{run['id']}/comparison", params={"baseline": live["id"]}).json()
    assert "imported" in [it["code"] for it in against["notes"]]

    override(org, runs_per_month=3)
    problem(send(org, case_set, transcripts, log), 402, "run_limit_reached")
    free = new_org("free")
    asked = free.api.post("/case-sets", json={"agent_id": free.add_agent(samples_url)})
    problem(asked, 402, "feature_not_in_plan")
