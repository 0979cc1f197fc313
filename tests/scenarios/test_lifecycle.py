"""Drafts, approvals and archives, and what each means for a run."""

import pytest

from tests.harness.agents import OWED, looks_and_refuses
from tests.harness.answers import faulted_fields, problem
from tests.harness.markup import elements, links
from tests.harness.service import at_once
from tests.scenarios.examples import OWES_IT, create, lamp, listed
from tillproof.accounts import keys
from tillproof.accounts.access import Forbidden
from tillproof.infra.database import tenant_session
from tillproof.scenarios import service as scenarios
from tillproof.scenarios.errors import ScenarioChanged
from tillproof.scenarios.slugs import free_slug
from tillproof.suites.models import Suite


def refusal(org, agent_id, **chosen):
    response = org.api.post("/runs", json={"agent_id": agent_id, **chosen})
    problem(response, 422, "invalid_input")
    return response.json()["detail"]


def test_only_the_approved_version_runs_and_a_run_keeps_it(org, person, approve, scripted):
    agent_id, saved = org.add_agent(scripted(looks_and_refuses).url), create(org)
    path = f"/scenarios/{saved['id']}"
    assert "'lamp' is a draft" in refusal(org, agent_id, scenarios=["lamp"])
    assert "has been approved yet" in refusal(org, agent_id, suite="own")

    approve(saved)
    edited = org.api.put(path, json=lamp(title="Newer")).json()
    assert (edited["state"], edited["has_draft"], edited["version"]) == ("approved", True, 2)
    run = org.run(agent_id, suite="own", attempts=1)
    approve(edited)

    (result,) = org.get_run(run["id"])["results"]
    assert (result["title"], result["scenario_version"]) == ("A broken lamp", 1)
    assert (result["verdict"], run["suite_name"]) == ("FAIL", "Own scenarios")
    versions = org.api.get(f"{path}/versions").json()["data"]
    assert [(it["version"], it["approved_by"]) for it in versions] == [
        (2, "Someone"),
        (1, "Someone"),
    ]

    kept = org.api.post(f"/attempts/{result['attempts'][0]['id']}/scenario").json()
    assert (kept["slug"], kept["state"], kept["agent_id"]) == ("lamp_2", "draft", agent_id)
    assert kept["definition"] == saved["definition"] | {"slug": "lamp_2"}
    assert "Expected: A refund of €20.00" in kept["note"]

    owner, attempt = person(org), f"/attempts/{result['attempts'][0]['id']}"
    page = owner.get(attempt)
    assert "/templates/lamp?version=1" in links(page)
    assert f"{attempt}/scenario" in [it["action"] for it in elements(page, "form")]
    assert "lamp_3" in owner.submit(f"{attempt}/scenario").text

    org.api.post(f"{path}/archive")
    assert "is archived" in org.api.post(f"/runs/{run['id']}/rerun", json={}).json()["detail"]


def test_a_suite_with_an_archived_scenario_is_refused_rather_than_shrunk(org, approve, down_url):
    agent_id, saved = org.add_agent(down_url), create(org)
    suite, path = {"name": "Release", "scenarios": [OWED, "lamp"]}, f"/scenarios/{saved['id']}"
    assert faulted_fields(org.api.post("/suites", json=suite)) == ["scenarios.1"]
    approve(saved)
    assert org.api.post("/suites", json=suite).status_code == 201

    org.api.post(f"{path}/archive")
    assert "suite: The scenario 'lamp' is archived" in refusal(org, agent_id, suite="release")
    problem(org.api.put(path, json=lamp(title="Newer")), 409, "scenario_archived")
    assert (listed(org), len(listed(org, state="archived"))) == ([], 1)
    assert org.api.post(f"{path}/restore").json()["state"] == "draft"
    assert "is a draft" in refusal(org, agent_id, suite="release")


def test_a_key_that_an_agents_rulebook_forbids_never_runs_against_it(org, approve, down_url):
    generous = org.add_agent(down_url, rulebook={"refunds": {"limit": "200"}})
    large = lamp(amount="€120.00", answer_key=OWES_IT)
    problem(org.api.post("/scenarios", json=large), 422, "invalid_input")
    approve(create(org, large, agent_id=generous))
    assert "'lamp' cannot run" in refusal(org, org.add_agent(down_url), suite="own")


def test_of_several_edits_of_one_version_one_is_saved_and_the_rest_are_told(org, approve):
    saved = create(org)
    path = f"/scenarios/{saved['id']}?replacing=1"
    answers = at_once(3, lambda n: org.api.put(path, json=lamp(title=f"Edit {n}")))
    assert sorted(it.status_code for it in answers) == [200, 409, 409]
    with pytest.raises(ScenarioChanged):
        approve(saved)
    assert [(it["state"], it["version"]) for it in listed(org)] == [("draft", 2)]


def test_an_api_key_cannot_approve(org):
    saved, key = create(org), keys.authenticate(org.api_key)
    with pytest.raises(Forbidden), key.session() as session:
        scenarios.approve(session, saved["id"], version=1, by=key)


def test_editing_back_to_the_approved_version_leaves_no_draft(org, approve):
    path = f"/scenarios/{approve(create(org))['id']}"
    edits = [lamp(), lamp(title="Newer"), lamp(), lamp(title="Newest")]
    answers = [org.api.put(path, json=it).json() for it in edits]
    assert [it["version"] for it in answers] == [1, 2, 1, 3]
    assert [it["has_draft"] for it in answers] == [False, True, False, True]
    assert faulted_fields(org.api.put(path, json=lamp("renamed"))) == ["slug"]


def test_a_slug_shadows_neither_a_template_nor_another_scenario(org):
    create(org)
    problem(org.api.post("/scenarios", json=lamp()), 409, "slug_taken")
    for slug in (OWED, "plan_change_immediate", "plan_downgrade_with_credit"):
        assert faulted_fields(org.api.post("/scenarios", json=lamp(slug))) == ["slug"]


@pytest.mark.parametrize(
    ("wanted", "taken", "free"),
    [
        ("lamp", [], "lamp"),
        ("lamp", ["lamp", "lamp_2"], "lamp_3"),
        (OWED, [], f"own_{OWED}"),
        ("plan_change", ["plan_change"], "own_plan_change_2"),
        ("a" * 80, ["a" * 80, "a" * 72], "a" * 72 + "_2"),
    ],
)
def test_a_free_slug_is_near_the_one_wanted(wanted, taken, free):
    assert free_slug(wanted, taken) == free


def test_a_suite_saved_as_own_keeps_its_meaning(org, approve):
    approve(create(org))
    with tenant_session(org.id) as session:
        session.add(Suite(organisation_id=org.id, slug="own", name="Own", scenarios=[OWED]))
    suites = org.api.get("/suites").json()["data"]
    assert [it["scenarios"] for it in suites if it["slug"] == "own"] == [[OWED]]
