from tests.harness.meter import runs_used
from tests.harness.people import words
from tests.harness.stress import standings, terms


def sent(**changes):
    return {"suite": "red_team", "key": "one", "signed_off": "1", **terms(), **changes}


def test_keys_that_have_changed_since_they_were_read_are_not_signed_off(org, person, down_url):
    agent_id = org.add_agent(down_url)
    org.api.put(f"/agents/{agent_id}/rulebook", json={"refunds": {"limit": "€60"}})
    page = person(org).submit(f"/agents/{agent_id}/stress/review", sent(environment="my-qa"))
    assert (page.status_code, "has just changed" in words(page)) == (422, True)
    assert 'value="my-qa"' in page.text
    assert (standings(org, agent_id), runs_used(org)) == ([], 0)


def test_a_form_sent_twice_is_one_run_and_one_for_later_is_none(org, person, down_url):
    owner, agent_id = person(org), org.add_agent(down_url)
    address, form = f"/agents/{agent_id}/stress/review", sent()
    first, second = (owner.submit(address, form, follow=False) for _ in range(2))
    assert first.headers["Location"] == second.headers["Location"]
    for later in (sent(later="1"), sent(starts_at=form["ends_at"], ends_at="2999-01-01T00:00")):
        assert "No run has started" in words(owner.submit(address, later))
    assert standings(org, agent_id) == ["upcoming", "in_force", "in_force"]
    assert len(org.api.get("/runs").json()["data"]) == 1
