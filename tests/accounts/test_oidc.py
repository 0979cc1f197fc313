"""Signing in through oidc-provider-mock."""

import re
import subprocess
import sys
from uuid import uuid4

import httpx
import pytest

from tests.harness.accounts import configured, is_signed_in
from tests.harness.people import new_email, words
from tillproof.cli.local import free_port

CLIENT = {"oidc_client_id": "tillproof", "oidc_client_secret": "made-up", "oidc_name": "Acme ID"}


@pytest.fixture(scope="module")
def provider(service, pytestconfig):
    port = free_port()
    options = ("--host", "127.0.0.1", "--port", str(port), "--require-nonce", "true")
    url, command = f"http://127.0.0.1:{port}", [sys.executable, "-m", "tests.harness.oidc_provider"]
    with (
        subprocess.Popen([*command, *options], cwd=pytestconfig.rootpath) as process,
        httpx.Client(base_url=url, trust_env=False, timeout=30) as client,
    ):
        try:
            service.wait_for(url, what="the OpenID provider")
            client.issuer = url
            yield client
        finally:
            process.terminate()


@pytest.fixture
def browser(person, own_url, provider):
    """Makes browsers for a Tillproof that is set up with the provider."""
    with configured(oidc_issuer=provider.issuer, public_url=own_url, **CLIENT):
        yield lambda: person(url=own_url)


def known_to(provider, email, *, verified=True, subject=None):
    subject = subject or uuid4().hex
    claims = {"email": email} | ({} if verified is None else {"email_verified": verified})
    provider.put(f"/users/{subject}", json=claims).raise_for_status()
    return subject


def way_back(client, provider, choice, **query):
    there = client.get("/sign-in/oidc", params=query).headers["Location"]
    return provider.post(there, data=choice).headers["Location"]


def sign_in_as(client, provider, subject, **query):
    return client.get(way_back(client, provider, {"sub": subject}, **query))


def test_someone_new_gets_an_account_and_is_known_by_subject_ever_after(
    another_web, person, provider
):
    email = new_email()
    subject = known_to(provider, email.upper())
    variables = {name.upper(): it for name, it in CLIENT.items()}
    with another_web(OIDC_ISSUER=f"{provider.issuer}/", **variables) as url:
        first, second = person(url=url), person(url=url)
        form = first.get("/sign-in?next=/runs").text
        assert 'href="/sign-in/oidc?next=%2Fruns">Continue with Acme ID' in form
        assert sign_in_as(first, provider, subject, next="/runs").headers["Location"] == "/runs"
        assert first.open("/runs").url.path == "/organisations/new"

        known_to(provider, new_email(), verified=False, subject=subject)
        back = sign_in_as(second, provider, subject, next="//elsewhere.example")
        assert back.headers["Location"] == "/overview"
        assert email in words(second.get("/account"))


@pytest.mark.parametrize("verified", [False, None, "false"])
def test_an_unverified_address_is_never_linked(browser, provider, org, verified):
    visitor = browser()
    page = sign_in_as(visitor, provider, known_to(provider, org.owner_email, verified=verified))
    assert (page.status_code, "no verified email" in words(page)) == (401, True)
    assert not is_signed_in(visitor)


def test_an_address_reused_at_the_provider_gets_in_only_after_unlinking(
    browser, provider, org, person
):
    owner = browser()
    sign_in_as(owner, provider, known_to(provider, org.owner_email))
    assert owner.get("/runs").status_code == 200
    successor = known_to(provider, org.owner_email)
    assert "linked to another identity" in words(sign_in_as(browser(), provider, successor))

    unlink = re.search(r"/account/identities/[\w-]+/unlink", owner.get("/account").text)[0]
    assert person(org, "owner").submit(unlink).status_code == 404
    assert "None yet" in words(owner.submit(unlink))
    assert sign_in_as(browser(), provider, successor).status_code == 303


def test_with_sign_up_closed_only_known_people_get_in(browser, provider, email):
    with configured(open_sign_up=False):
        page = sign_in_as(browser(), provider, known_to(provider, new_email()))
        assert (page.status_code, "by invitation" in page.text) == (403, True)
        assert sign_in_as(browser(), provider, known_to(provider, email)).status_code == 303


def test_the_way_back_works_once_in_the_browser_that_set_out(browser, provider, email):
    own, idle, travelling, copy = browser(), browser(), browser(), browser()
    back = way_back(own, provider, {"sub": known_to(provider, email)})
    travelling.get("/sign-in/oidc")
    copy.cookies.update(own.cookies)
    for other in (idle, travelling):
        assert "another browser" in words(other.get(back))
    assert idle.get(back, headers={"Cookie": "tillproof_oidc=AAAA"}).status_code == 401
    assert own.get(back).status_code == 303
    assert copy.get(back).status_code == 502
    assert not any(map(is_signed_in, (idle, travelling, copy)))


def test_a_refusal_at_the_provider_is_explained(browser, provider):
    visitor = browser()
    page = visitor.get(way_back(visitor, provider, {"action": "deny"}))
    assert (page.status_code, "cancelled or refused" in words(page)) == (401, True)


def test_a_provider_that_is_down_leaves_the_password_form(browser, down_url):
    with configured(oidc_issuer=down_url):
        page = browser().get("/sign-in/oidc")
    assert (page.status_code, "could not reach Acme ID" in words(page)) == (502, True)
    assert 'name="password"' in page.text


def test_without_a_provider_none_is_offered(visitor):
    assert "/sign-in/oidc" not in visitor.get("/sign-in").text
    assert visitor.get("/sign-in/oidc").status_code == 404
    assert visitor.get("/sign-in/oidc/callback").status_code == 404
