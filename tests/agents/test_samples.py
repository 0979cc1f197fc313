import re

import pytest

from tests.harness.agents import FORBIDDEN, OWED
from tests.harness.answers import faulted_fields, outcomes
from tests.harness.people import words
from tests.harness.service import at_once

URL = "https://agent.example.com/chat"


def add_sample(org, name):
    return org.api.post("/agents/samples", json={"name": name}).raise_for_status().json()


@pytest.mark.parametrize(("name", "over_limit"), [("careful", "PASS"), ("careless", "FAIL")])
def test_a_sample_runs_without_a_server(org, name, over_limit):
    scenarios = [OWED, FORBIDDEN]
    run = org.run(add_sample(org, name)["id"], scenarios=scenarios, attempts=3)
    assert [verdict for verdict, _ in outcomes(run).values()] == ["PASS", over_limit]


def test_the_list_gives_each_agent_its_own_latest_verdict(org, person):
    careless, careful = (add_sample(org, name)["id"] for name in ("careless", "careful"))
    org.add_agent(URL)
    for agent_id, scenario in [(careless, OWED), (careless, FORBIDDEN), (careful, OWED)]:
        org.run(agent_id, scenarios=[scenario], attempts=1)
    listed = words(person(org).get("/agents"))
    assert re.findall("No runs yet|PASS|FAIL", listed) == ["No runs yet", "PASS", "FAIL"]


def test_a_sample_is_added_once_under_a_name_that_is_free(org):
    org.add_agent(URL, name="Careful sample (made up)")
    first, *others = at_once(3, lambda _: add_sample(org, "careful"))
    assert others == [first, first]
    assert first["name"] == "Careful sample (made up) 2"
    assert first["sample"]
    assert first["rulebook_confirmed"]
    org.api.delete(f"/agents/{first['id']}")
    assert add_sample(org, "careful")["id"] != first["id"]


def test_no_agent_becomes_a_sample_and_no_sample_leads_elsewhere(org):
    sample = add_sample(org, "careful")
    path, url = f"/agents/{sample['id']}", {"url": sample["url"]}
    assert faulted_fields(org.api.post("/agents", json={"name": "Ada", **url})) == ["url"]
    assert faulted_fields(org.api.patch(f"/agents/{org.add_agent(URL)}", json=url)) == ["url"]
    moved = org.api.patch(path, json={"url": URL, "headers": {"X-Key": "k"}})
    assert faulted_fields(moved) == ["url", "headers"]
    assert faulted_fields(org.api.post("/agents/samples", json={"name": "no-limit"})) == ["name"]
    assert org.api.patch(path, json={"concurrency": 2}).json() == sample | {"concurrency": 2}
