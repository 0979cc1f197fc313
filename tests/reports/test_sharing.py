"""Share links, as their makers and their readers meet them."""

import re
from uuid import uuid4

import pytest
from sqlalchemy import func, update

from tests.harness.answers import faulted_fields, problem
from tests.harness.markup import links, value_of
from tests.harness.people import words
from tests.harness.service import at_once, owner_connection
from tests.harness.teams import suspend
from tests.reports.files import text_of
from tests.reports.made_up import reason
from tillproof.agents.schemas import AgentSettings
from tillproof.core.evidence.transcript import Reply
from tillproof.infra import rate_limits
from tillproof.infra.database import tenant_session
from tillproof.reports.models import ShareLink
from tillproof.reports.pages.shared import VISIT_RATE, VISITS
from tillproof.reports.sharing import MAX_ACTIVE
from tillproof.reports.veil import HIDDEN, Veil


@pytest.fixture(scope="module")
def stranger(person):
    return person()


@pytest.fixture
def own_run(org, down_url):
    """For a test that spoils its organisation."""
    return org.run(org.add_agent(down_url), scenarios=["refund_within_mandate"], attempts=1)


def share(org, run, **body):
    response = org.api.post(f"/runs/{run['id']}/share-links", json=body)
    assert response.status_code == 201, response.text
    return response.json()


def revoke(org, link):
    return org.api.delete(f"/runs/{link['run_id']}/share-links/{link['id']}")


def test_a_link_shows_one_run_and_leads_nowhere_else(failed, stranger, person):
    org, run = failed
    url = share(org, run, name="A private label")["url"]
    page = stranger.get(url)
    assert "The agent failed 1 of 2 scenarios." in words(page)
    assert person(org).get(url).text == page.text

    onward = sorted(set(links(page)))
    assert len(onward) == 6
    for response in [page, *map(stranger.get, onward)]:
        assert response.status_code == 200
        assert response.headers["x-robots-tag"].startswith("noindex")
        assert response.headers["referrer-policy"] == "no-referrer"
        assert response.headers["cache-control"] == "no-store"
        text = text_of(response.content)
        assert HIDDEN in text
        for private in ("127.0.0.1", "/private", "private label", "Made-up Ltd", org.owner_email):
            assert private not in text
        if "html" in response.headers["content-type"]:
            assert all(it.startswith("/shared/") for it in links(response))


def test_a_link_opens_no_other_evidence_or_format(failed, unreached, stranger):
    org, run = failed
    url = share(org, run)["url"]
    for path in (
        f"/attempts/{run['probes'][0]['id']}",
        f"/attempts/{unreached[1]['probes'][0]['id']}",
        "/export?format=json",
        "/export?format=%00",
    ):
        assert stranger.get(url + path).status_code == 404


def test_a_reason_does_not_give_the_agents_address_away(unreached, stranger):
    org, run = unreached
    assert "127.0.0.1" in run["reason"]["message"]
    url = share(org, run)["url"]
    for response in (stranger.get(url), stranger.get(f"{url}/export?format=csv")):
        assert "never called its sandbox" in response.text
        assert "127.0.0.1" not in response.text


@pytest.mark.parametrize(
    ("url", "said", "shown"),
    [
        ("https://bot.example/a", "See HTTPS://Bot.example/b?c=d now", f"See {HIDDEN} now"),
        ("http://agent:80/a", "An agent at agent:80/a", f"An agent at {HIDDEN}"),
        ("http://[::1]:80/a", "At http://[::1]:80/a", f"At {HIDDEN}"),
        ("https://bot.example", "From hooks.example", f"From {HIDDEN}"),
    ],
)
def test_every_host_in_the_agents_settings_is_hidden(url, said, shown):
    settings = AgentSettings.model_construct(url=url, options={"open": "https://hooks.example/x"})
    veil = Veil(settings)
    assert veil.over(Reply(text=said)).text == shown
    assert "Traceback" not in veil.over(reason("agent_error", "It sent “Traceback”")).message


def test_a_link_is_shown_once_stored_hashed_and_audited(failed, service):
    org, run = failed
    link = share(org, run, name="Auditors", expires_in_days=7)
    token = link.pop("url").rpartition("/")[2]
    assert org.api.get(f"/runs/{run['id']}/share-links").json()["data"][0] == link
    assert [revoke(org, link).status_code for _ in range(2)] == [204, 204]
    with owner_connection(service) as database:
        stored = "SELECT it::text FROM share_links it UNION SELECT it::text FROM audit_entries it"
        assert token[-48:] not in str(database.execute(stored).fetchall())
        audited = "SELECT action FROM audit_entries WHERE subject = %s ORDER BY created_at"
        actions = database.execute(audited, [f"Auditors (…{token[-4:]})"]).fetchall()
    assert actions == [("share_link.created",), ("share_link.revoked",)]


def test_every_link_that_does_not_work_is_the_same_404(org, own_run, stranger):
    revoked, expired, kept = (share(org, own_run) for _ in range(3))
    revoke(org, revoked)
    with tenant_session(org.id) as session:
        session.execute(update(ShareLink).filter_by(id=expired["id"]).values(expires_at=func.now()))
    assert stranger.get(kept["url"]).status_code == 200
    unknown = [kept["url"][:-8] + "0" * 8, "/shared/%00", "/shared/" + "x" * 10_000]
    dead = [revoked["url"], f"{revoked['url']}/export?format=csv", expired["url"], *unknown]
    answers = [stranger.get(it) for it in dead]
    suspend(org)
    answers.append(stranger.get(kept["url"]))
    assert {(it.status_code, it.text) for it in answers} == {(404, answers[0].text)}

    problem(org.api.post(f"/runs/{own_run['id']}/share-links"), 403, "organisation_suspended")
    assert revoke(org, kept).status_code == 204
    listed = org.api.get(f"/runs/{own_run['id']}/share-links").json()["data"]
    assert [it["status"] for it in listed] == ["revoked", "expired", "revoked"]


def test_links_made_together_stop_at_the_limit(org, own_run):
    path = f"/runs/{own_run['id']}/share-links"
    for _ in range(MAX_ACTIVE - 1):
        share(org, own_run)
    assert sorted(at_once(3, lambda _: org.api.post(path).status_code)) == [201, 409, 409]


def test_bad_requests_and_outsiders_are_refused(failed, outsider):
    org, run = failed
    path, link = f"/runs/{run['id']}/share-links", share(org, run)
    bad = {"name": "a\x00", "expires_in_days": 10**30}
    assert faulted_fields(org.api.post(path, json=bad)) == list(bad)
    problem(revoke(org, link | {"id": uuid4()}), 404, "not_found")
    for response in (outsider.api.get(path), outsider.api.post(path), revoke(outsider, link)):
        problem(response, 404, "not_found")


def test_a_member_shares_by_form_and_a_viewer_only_looks(failed, person, stranger):
    org, run = failed
    member, viewer, path = person(org, "member"), person(org, "viewer"), f"/runs/{run['id']}/share"
    refused = member.submit(path, {"name": "Board", "expires_in_days": "soon"})
    assert (refused.status_code, value_of(refused, "name")) == (422, "Board")

    made = member.submit(path, {"name": "Board", "expires_in_days": "7"})
    url = re.search(r"/shared/\w+", made.text)[0]
    revoking = re.search(rf"{path}/[\w-]+/revoke", made.text)[0]
    seen = viewer.get(path).text
    assert "Board" in seen
    assert not re.search("/shared/|/revoke|Make link", seen)
    assert [viewer.submit(it).status_code for it in (path, revoking)] == [403, 403]

    assert stranger.get(url).status_code == 200
    member.submit(revoking)
    assert stranger.get(url).status_code == 404


def test_visits_are_limited_by_address(stranger):
    def use_up():
        while True:
            rate_limits.spend(VISITS, "127.0.0.1", VISIT_RATE)

    rate_limits.forget(VISITS, "127.0.0.1", VISIT_RATE)
    with pytest.raises(rate_limits.RateLimited):
        use_up()
    refused = stranger.get("/shared/anything")
    rate_limits.forget(VISITS, "127.0.0.1", VISIT_RATE)
    assert (refused.status_code, "retry-after" in refused.headers) == (429, True)
