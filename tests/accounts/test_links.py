import httpx
import pytest

from tests.harness.people import new_email
from tests.harness.service import at_once, owner_connection
from tillproof.accounts import sign_in
from tillproof.accounts.service import user_with
from tillproof.infra.database import shared_session


def change(service, org, statement):
    with owner_connection(service) as database:
        assert database.execute(statement, [org.id]).rowcount == 1


def test_a_link_works_once_however_many_open_it_together(org):
    opened = at_once(6, lambda _: httpx.get(org.login_url, trust_env=False, verify=False))
    assert sorted(response.status_code for response in opened) == [303] + [401] * 5
    (cookie,) = [it.headers["Set-Cookie"] for it in opened if "tillproof_session" in it.cookies]
    assert {"HttpOnly", "SameSite=lax"} <= set(cookie.split("; "))


def test_a_link_expires(service, org, visitor):
    change(
        service, org, "UPDATE sign_in_links SET expires_at = now() WHERE opens_organisation_id = %s"
    )
    assert visitor.get(org.login_url).status_code == 401
    assert visitor.get("/runs").status_code == 303


@pytest.mark.parametrize(
    "ending",
    [
        "UPDATE browser_sessions SET expires_at = now() WHERE opens_organisation_id = %s",
        "DELETE FROM memberships WHERE organisation_id = %s",
    ],
    ids=["expiry", "membership"],
)
def test_being_signed_in_ends_with(service, org, visitor, ending):
    visitor.get(org.login_url)
    assert visitor.get("/runs").status_code == 200
    change(service, org, ending)
    assert visitor.get("/runs").status_code == 303


def test_signing_out_makes_a_kept_cookie_useless(org, person):
    visitor = person()
    cookie = visitor.get(org.login_url).headers["Set-Cookie"].partition(";")[0]
    visitor.submit("/sign-out", follow=False)
    assert visitor.get("/runs", headers={"Cookie": cookie}).status_code == 303


def test_a_cookie_does_not_open_the_api(org, visitor):
    visitor.get(org.login_url)
    assert visitor.get("/api/v1/agents").status_code == 401


def test_someone_with_a_link_can_see_their_account(org, person):
    assert org.owner_email in person(org).get("/account").text


def test_a_spent_link_offers_the_form_but_lets_its_user_through(org, person):
    first, second = person(), person()
    assert first.get(org.login_url).headers["Location"] == "/runs"
    assert first.get(org.login_url).headers["Location"] == "/runs"
    refused = second.get(org.login_url)
    assert refused.status_code == 401
    assert "used already" in refused.text
    assert 'name="password"' in refused.text


def test_a_link_signs_in_someone_without_an_organisation(visitor):
    with shared_session() as session:
        link = sign_in.link_for(session, user_with(session, new_email()).id)
    assert visitor.open(link).url.path == "/organisations/new"
