import httpx
import pytest

from tests.harness.service import at_once, owner_connection


def change(service, org, statement):
    with owner_connection(service) as database:
        assert database.execute(statement, [org.id]).rowcount == 1


def test_a_link_works_once_however_many_open_it_together(org):
    opened = at_once(6, lambda _: httpx.get(org.login_url, trust_env=False, verify=False))
    assert sorted(response.status_code for response in opened) == [303] + [401] * 5
    (cookie,) = [it.headers["Set-Cookie"] for it in opened if "Set-Cookie" in it.headers]
    assert {"HttpOnly", "SameSite=lax"} <= set(cookie.split("; "))


def test_a_link_expires(service, org, browser):
    change(
        service, org, "UPDATE sign_in_links SET expires_at = now() WHERE opens_organisation_id = %s"
    )
    assert browser.get(org.login_url).status_code == 401
    assert browser.get("/runs").status_code == 303


@pytest.mark.parametrize(
    "ending",
    [
        "UPDATE browser_sessions SET expires_at = now() WHERE opens_organisation_id = %s",
        "DELETE FROM memberships WHERE organisation_id = %s",
    ],
    ids=["expiry", "membership"],
)
def test_being_signed_in_ends_with(service, org, browser, ending):
    browser.get(org.login_url)
    assert browser.get("/runs").status_code == 200
    change(service, org, ending)
    assert browser.get("/runs").status_code == 303


def test_signing_out_makes_a_kept_cookie_useless(org, person):
    browser = person()
    cookie = browser.get(org.login_url).headers["Set-Cookie"].partition(";")[0]
    browser.submit("/sign-out", follow=False)
    assert browser.get("/runs", headers={"Cookie": cookie}).status_code == 303


def test_a_cookie_does_not_open_the_api(org, browser):
    browser.get(org.login_url)
    assert browser.get("/api/v1/agents").status_code == 401
