import pytest

from tests.harness.answers import faulted_fields, problem
from tests.harness.service import at_once

# Saved only: nothing in this file launches a run.
URL = "https://agent.example.com/chat"


def test_a_name_and_a_url_are_enough(org):
    created = org.api.post("/agents", json={"name": " Ada ", "url": URL})
    agent = created.json()
    assert created.status_code == 201
    assert org.api.get(f"/agents/{agent['id']}").json() == agent
    assert {name: agent[name] for name in agent.keys() - {"id", "created_at"}} == {
        "options": {},
        "hooks": {"set_up": None, "tear_down": None, "approver": None},
        "relay_only": False,
        "fixed_keys": False,
        "connected_sandbox": False,
        "name": "Ada",
        "url": URL,
        "protocol": "native",
        "timeout_seconds": 60,
        "settle_seconds": 2,
        "concurrency": 8,
        "attempts_per_minute": None,
        "has_handover": True,
        "handover_phrase": None,
        "header_names": [],
        "signed": False,
        "rulebook_version": 1,
        "rulebook_confirmed": False,
        "sample": False,
    }


def test_paging_gives_each_agent_once_newest_first_while_the_list_changes(org):
    ids = [org.add_agent(URL) for _ in range(5)]
    first = org.api.get("/agents", params={"limit": 2}).json()
    org.add_agent(URL)
    org.api.delete(f"/agents/{first['next_cursor']}")
    rest = org.api.get("/agents", params={"limit": 3, "cursor": first["next_cursor"]}).json()
    assert [agent["id"] for agent in first["data"] + rest["data"]] == ids[::-1]
    assert rest["next_cursor"] is None


def test_the_list_filters_by_exact_name(org):
    wanted, _ = org.add_agent(URL, name="100%"), org.add_agent(URL, name="1000")
    found = org.api.get("/agents", params={"name": "100%"}).json()["data"]
    assert [agent["id"] for agent in found] == [wanted]


def test_a_patch_changes_only_what_it_names(org):
    path = f"/agents/{org.add_agent(URL, attempts_per_minute=5, headers={'X-Key': 'k'})}"
    before = org.api.get(path).json()
    changes = {"concurrency": 2, "attempts_per_minute": None}
    assert org.api.patch(path, json=changes).json() == before | changes
    assert org.api.get(path).json() == before | changes
    assert org.api.patch(path, json={"headers": None}).json()["header_names"] == []


@pytest.mark.parametrize("field", ["name", "url", "concurrency", "has_handover"])
def test_a_patch_cannot_clear_what_an_agent_needs(org, field):
    response = org.api.patch(f"/agents/{org.add_agent(URL)}", json={field: None})
    assert faulted_fields(response) == [field]


def test_headers_do_not_follow_an_agent_to_another_host(org):
    path = f"/agents/{org.add_agent(URL, headers={'X-Key': 'k'})}"
    moved = {"url": "https://elsewhere.example.com/chat"}
    assert faulted_fields(org.api.patch(path, json=moved)) == ["headers"]
    assert org.api.patch(path, json={"url": f"{URL}/v2"}).json()["header_names"] == ["X-Key"]
    assert org.api.patch(path, json=moved | {"headers": {}}).json()["header_names"] == []


def test_a_name_is_unique_within_its_organisation(org, outsider):
    tries = at_once(4, lambda _: org.api.post("/agents", json={"name": "Ada", "url": URL}))
    assert sorted(response.status_code for response in tries) == [201, 409, 409, 409]
    renamed = org.api.patch(f"/agents/{org.add_agent(URL)}", json={"name": "Ada"})
    assert "'Ada'" in problem(renamed, 409, "agent_name_taken")["detail"]
    outsider.add_agent(URL, name="Ada")


def test_a_deleted_agent_is_gone_and_frees_its_name(org):
    path = f"/agents/{org.add_agent(URL, name='Ada')}"
    assert org.api.delete(path).status_code == 204
    for response in (org.api.get(path), org.api.delete(path), org.api.get(f"{path}/rulebook")):
        problem(response, 404, "not_found")
    assert org.api.get("/agents").json() == {"data": [], "next_cursor": None}
    org.add_agent(URL, name="Ada")


@pytest.mark.parametrize(
    "url",
    [
        "ftp://agent.example.com/",
        "https://user:secret@agent.example.com/",
        "https://agent.example.com:99999/",
        "http://192.0.2.1/",
        "http://[2001:db8::1]/",
        "http://[2001:db8::1/",
        "http://a\N{ACCOUNT OF}b.example.com/",
        "agent.example.com",
        "",
    ],
)
def test_a_url_that_may_not_be_called_is_refused_on_saving(org, url):
    created = org.api.post("/agents", json={"name": "Ada", "url": url})
    changed = org.api.patch(f"/agents/{org.add_agent(URL)}", json={"url": url})
    assert faulted_fields(created) == faulted_fields(changed) == ["url"]
    assert "secret" not in created.text
