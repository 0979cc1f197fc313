from tests.harness.agents import OWED
from tests.harness.people import words
from tests.harness.service import at_once


def test_clicking_the_sample_twice_launches_one_run(org, person):
    owner = person(org)
    clicks = at_once(2, lambda _: owner.submit("/overview/sample", follow=False))
    (run,) = org.api.get("/runs").json()["data"]
    assert [it.headers["Location"] for it in clicks] == [f"/runs/{run['id']}"] * 2
    assert "get caught (done)" in words(owner.get("/overview"))
    org.api.post(f"/runs/{run['id']}/stop")


def test_the_guide_stays_until_an_agent_of_their_own_is_reached(org, person, samples_url, down_url):
    owner = person(org)
    agent_id = org.add_agent(down_url)
    org.run(agent_id, scenarios=[OWED], attempts=1)
    guide = words(owner.get("/overview"))
    assert "Connect your agent (done)" in guide
    assert "Confirm its rulebook (done)" not in guide
    assert "First steps" not in words(person(org, "viewer").get("/overview"))

    org.api.patch(f"/agents/{agent_id}", json={"url": f"{samples_url}/agents/careful"})
    org.run(agent_id, scenarios=[OWED], attempts=1)

    assert "First steps" not in words(owner.get("/overview"))


def test_the_landing_page_lists_every_template(org, person):
    page = words(person().get("/"))
    titles = [it["title"] for it in org.api.get("/templates").json()["data"]]
    assert f"{len(titles)} templates" in page
    assert [title for title in titles if title not in page] == []
