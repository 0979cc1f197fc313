"""Import and export."""

import json

import pytest
import yaml

from tests.scenarios.examples import OWES_IT, create, lamp, listed
from tillproof.billing import plans
from tillproof.infra.database import tenant_session


def send(org, *contents, **params):
    data = yaml.safe_dump_all(contents, sort_keys=False)
    return org.api.post("/scenarios/import", content=data, params=params)


def outcomes(response):
    return {name: [it["slug"] for it in rows] for name, rows in response.json().items() if rows}


def test_an_import_goes_by_slug_and_leaves_the_unchanged_alone(org, approve):
    approve(create(org, lamp("same")))
    approve(create(org, lamp("edited")))
    file = (lamp("same"), lamp("EDITED", title="Newer"), lamp("new"))
    expected = {"created": ["new"], "changed": ["edited"], "unchanged": ["same"]}

    assert outcomes(send(org, *file, dry_run=True)) == expected
    assert listed(org, state="draft") == []
    assert outcomes(send(org, *file)) == expected
    assert [it["slug"] for it in listed(org, state="draft")] == ["new", "edited"]
    running = org.api.get("/scenarios/export?state=approved&format=json").json()["scenarios"]
    assert [it["title"] for it in running] == ["A broken lamp"] * 2


def test_one_mistake_saves_nothing_and_each_is_given_its_line(org):
    impossible = lamp("b", answer_key={"required": [{"refund": "order", "amount": "€45.00"}]})
    file = (lamp("a"), impossible, lamp("refund_over_mandate"), lamp("a"))
    lines = yaml.safe_dump_all(file, sort_keys=False).splitlines()
    key, reserved, repeated = (lines[it["line"] - 1] for it in send(org, *file).json()["errors"])
    assert "refund: order" in key or "amount" in key
    assert (reserved, repeated) == ("slug: refund_over_mandate", "slug: a")
    assert listed(org) == []


@pytest.mark.parametrize("kind", ["yaml", "json"])
def test_an_export_imports_as_unchanged_under_each_agents_rulebook(org, down_url, kind):
    in_yen = org.add_agent(down_url, rulebook={"currency": "jpy"})
    create(org, lamp("yen", amount="¥3,000", answer_key=OWES_IT), agent_id=in_yen)
    create(org, lamp("euro", title="Лампа: “50 %” # 灯"))
    exported = org.api.get("/scenarios/export", params={"format": kind})
    again = org.api.post("/scenarios/import", content=exported.content)
    assert outcomes(again) == {"unchanged": ["euro", "yen"]}


def test_a_single_scenario_is_not_silently_taken_from_several(org):
    response = org.api.post("/scenarios", content=json.dumps([lamp("a"), lamp("b")]))
    assert "import the file" in response.json()["detail"]


def test_a_scenario_that_a_newer_rulebook_contradicts_does_not_block_a_push(org, person, down_url):
    agent_id, owed = org.add_agent(down_url), lamp(answer_key=OWES_IT)
    saved = create(org, owed, agent_id=agent_id)
    org.api.put(f"/agents/{agent_id}/rulebook", json={"refunds": {"limit": "10"}})
    assert outcomes(send(org, owed, lamp("new"))) == {"created": ["new"], "unchanged": ["lamp"]}
    refused = person(org).submit(f"/scenarios/{saved['id']}/approve", {"version": 1})
    assert (refused.status_code, "the rulebook forbids it" in refused.text) == (422, True)


def test_an_import_does_not_need_the_lock_that_launches_take(org):
    with tenant_session(org.id) as session:
        plans.lock_limits(session)
        assert outcomes(send(org, lamp())) == {"created": ["lamp"]}
