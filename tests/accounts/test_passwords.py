import threading

import pytest
from argon2 import PasswordHasher

from tests.harness.accounts import (
    ANOTHER_PASSWORD,
    PASSWORD,
    give_password,
    is_signed_in,
    sign_in,
    token_in,
)
from tests.harness.people import new_email, words
from tests.harness.service import at_once, owner_connection
from tillproof.accounts import passwords, resets
from tillproof.accounts.service import user_with
from tillproof.accounts.sign_in import link_for
from tillproof.infra.database import shared_session


def reset_link(email):
    with shared_session() as session:
        return resets.link_for(session, user_with(session, email).id)


def reset(client, link, password=ANOTHER_PASSWORD):
    typed = {"token": token_in(link), "password": password}
    return client.submit("/reset-password", typed, follow=False)


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [
        ("/runs?verdict=FAIL", "/runs?verdict=FAIL"),
        ("", "/overview"),
        ("https://elsewhere.example", "/overview"),
        ("//elsewhere.example", "/overview"),
        ("/\\elsewhere.example", "/overview"),
        ("/\t/elsewhere.example", "/overview"),
    ],
)
def test_signing_in_leads_only_to_our_own_pages(visitor, email, wanted, reached):
    assert sign_in(visitor, email, next=wanted).headers["Location"] == reached
    assert visitor.get("/sign-in", params={"next": wanted}).headers["Location"] == reached


def test_a_refusal_does_not_tell_who_has_an_account(visitor, email, org):
    addresses = (email, org.owner_email, new_email())
    pages = [sign_in(visitor, it, ANOTHER_PASSWORD) for it in addresses]
    assert {it.status_code for it in pages} == {401}
    assert len({it.text.replace(to, "") for it, to in zip(pages, addresses, strict=True)}) == 1


@pytest.mark.parametrize("password", ["\x00", "p" * 10_000], ids=["nul", "long"])
def test_an_odd_password_is_merely_wrong(visitor, email, password):
    assert sign_in(visitor, email, password).status_code == 401


def test_a_password_matches_however_its_letters_are_encoded(visitor):
    email = give_password(new_email(), "caf\u00e9 au lait \uff11 ")
    assert sign_in(visitor, email, "cafe\u0301 au lait 1").status_code == 401
    assert sign_in(visitor, email, "cafe\u0301 au lait 1 ").status_code == 303


def test_a_hash_with_older_parameters_is_renewed(person, email):
    with shared_session() as session:
        user_with(session, email).password_hash = PasswordHasher(1, 64, 1).hash(PASSWORD)
    browsers = [person(), person()]
    assert [it.status_code for it in at_once(2, lambda n: sign_in(browsers[n], email))] == [303] * 2
    with shared_session() as session:
        renewed = user_with(session, email).password_hash
    assert renewed.startswith("$argon2id$")
    assert not passwords.is_outdated(renewed)


def test_a_crowd_is_told_to_wait_rather_than_hashed_all_at_once(monkeypatch, person, own_url):
    monkeypatch.setattr(passwords, "_turns", threading.Semaphore(0))
    monkeypatch.setattr(passwords, "_WAIT_SECONDS", 0)
    # For an unknown address too, which shows that it costs a hash like any other.
    page = sign_in(person(url=own_url), new_email())
    assert page.status_code == 429
    assert "signing in at once" in words(page)


def test_signing_in_replaces_the_browsers_earlier_session(visitor, person, email):
    sign_in(visitor, email)
    copy = person()
    copy.cookies.update(visitor.cookies)
    sign_in(visitor, email)
    assert (is_signed_in(visitor), is_signed_in(copy)) == (True, False)


def test_a_reset_ends_every_other_session_and_link(person, visitor, email, mailbox):
    elsewhere = person()
    sign_in(elsewhere, email)
    with shared_session() as session:
        sign_in_link = link_for(session, user_with(session, email).id)
    visitor.submit("/forgot-password", {"email": email})
    link, later_link = mailbox.link_for(email), reset_link(email)

    assert email in words(person().get(link))
    assert "Use at least 10" in words(reset(visitor, link, "short"))
    assert is_signed_in(elsewhere)
    assert reset(visitor, link).headers["Location"] == "/overview"

    assert (is_signed_in(visitor), is_signed_in(elsewhere)) == (True, False)
    assert {elsewhere.get(it).status_code for it in (link, later_link, sign_in_link)} == {401}
    assert sign_in(elsewhere, email).status_code == 401
    assert sign_in(elsewhere, email, ANOTHER_PASSWORD).status_code == 303
    assert "was changed" in mailbox.take(email)["Subject"]


def test_of_resets_sent_together_one_wins(person, email):
    links, browsers = [reset_link(email), reset_link(email)] * 2, [person() for _ in range(4)]
    answers = at_once(4, lambda n: reset(browsers[n], links[n]))
    assert sorted(it.status_code for it in answers) == [303, 401, 401, 401]


def test_a_reset_link_expires(service, visitor, email):
    link = reset_link(email)
    with owner_connection(service) as database:
        database.execute(
            "UPDATE password_resets SET expires_at = now() FROM users "
            "WHERE users.id = user_id AND email = %s",
            [email],
        )
    assert "Ask for a new one" in words(reset(visitor, link))
    assert sign_in(visitor, email).status_code == 303


def test_asking_for_a_reset_does_not_tell_who_has_an_account(visitor, org, mailbox):
    known, unknown = org.owner_email, new_email()
    pages = [visitor.submit("/forgot-password", {"email": it}).text for it in (known, unknown)]
    assert pages[0].replace(known, unknown) == pages[1]
    assert "token" not in mailbox.take(unknown).get_content()
    # An owner made by the operator has had no password until now.
    assert reset(visitor, mailbox.link_for(known)).status_code == 303


def test_a_stranger_can_neither_lock_the_owner_out_nor_flood_them(person, email, mailbox):
    stranger, owner = person(), person()
    guesses = [sign_in(stranger, email, f"guess {n}").status_code for n in range(11)]
    assert guesses == [401] * 10 + [429]
    assert 0 < int(sign_in(stranger, email).headers["Retry-After"]) <= 15 * 60
    for _ in range(7):
        stranger.submit("/forgot-password", {"email": email})

    assert "reset your password" in words(sign_in(owner, email))
    assert "Use the link in the latest" in words(owner.submit("/forgot-password", {"email": email}))
    links = [mailbox.link_for(email) for _ in range(5)]
    assert mailbox.waiting_for(email) == []
    assert reset(owner, links[-1]).status_code == 303
    assert sign_in(person(), email, ANOTHER_PASSWORD).status_code == 303


def test_a_first_password_is_set_and_then_needed_to_change_it(org, person):
    here, elsewhere = person(org), person(org)
    assert "no password yet" in words(here.get("/account"))
    assert "new password is set" in words(here.submit("/account/password", {"password": PASSWORD}))
    assert (is_signed_in(here), is_signed_in(elsewhere)) == (True, False)

    def change(current):
        typed = {"password": ANOTHER_PASSWORD, "current_password": current}
        return words(here.submit("/account/password", typed))

    assert "Fill this in" in change("")
    assert "not your password" in change("a wrong one")
    assert "new password is set" in change(PASSWORD)
    assert sign_in(elsewhere, org.owner_email, ANOTHER_PASSWORD).status_code == 303


@pytest.mark.parametrize("path", ["/sign-in", "/reset-password", "/sign-up/confirm"])
@pytest.mark.parametrize("token", ["", "%00%ff%ed%a0%80", "t" * 10_000], ids=["no", "odd", "long"])
def test_a_mangled_link_is_explained(visitor, path, token):
    page = visitor.get(f"{path}?token={token}")
    assert (page.status_code, "has expired" in page.text) == (401, True)
