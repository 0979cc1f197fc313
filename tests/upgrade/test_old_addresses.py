"""Accounts from when an address was stored as typed, with almost no check."""

from uuid import uuid4

import pytest

from tests.harness.accounts import (
    ANOTHER_PASSWORD,
    PASSWORD,
    give_password,
    is_signed_in,
    sign_in,
    token_in,
)
from tests.harness.people import words
from tillproof.accounts.models import User
from tillproof.accounts.service import user_with
from tillproof.infra.database import shared_session


def stored_as(spelling):
    email = f"{uuid4().hex[:10]}{spelling}"
    with shared_session() as session:
        session.add(User(email=email))
    return email


@pytest.mark.parametrize("spelling", ["é@example.com", "@my_host", "@bücher.example"], ids=ascii)
def test_they_sign_in_change_their_password_and_found_an_organisation(person, spelling):
    browser, email = person(), give_password(stored_as(spelling))
    assert sign_in(browser, email.upper()).status_code == 303
    change = {"current_password": PASSWORD, "password": ANOTHER_PASSWORD}
    assert "Your new password is set" in words(browser.submit("/account/password", change))
    assert "Mine is ready" in words(browser.submit("/organisations/new", {"name": "Mine"}))
    assert email in words(browser.get("/settings/members"))


def test_a_domain_in_ascii_means_the_same_account(person, mailbox):
    browser, email = person(), stored_as("@bücher.example")
    in_ascii = email.replace("bücher", "xn--bcher-kva")
    browser.submit("/forgot-password", {"email": in_ascii})
    token = token_in(mailbox.link_for(in_ascii))
    browser.submit("/reset-password", {"token": token, "password": PASSWORD})
    assert is_signed_in(browser)
    with shared_session() as session:
        assert user_with(session, in_ascii).email == email


def test_a_reset_goes_to_one_mailbox_whatever_its_name_holds(person, mailbox):
    email = stored_as(",other@example.com")
    person().submit("/forgot-password", {"email": email})
    assert "/reset-password" in mailbox.link_for('"{}"@{}'.format(*email.split("@")))


def test_such_an_address_is_refused_without_an_account(person):
    page = person().submit("/forgot-password", {"email": "nobody,other@example.com"})
    assert (page.status_code, "Enter one email address" in words(page)) == (422, True)
