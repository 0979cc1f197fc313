import pytest

from tests.harness.accounts import (
    ANOTHER_PASSWORD,
    PASSWORD,
    configured,
    is_signed_in,
    sign_in,
    token_in,
)
from tests.harness.people import new_email, words
from tests.harness.service import at_once, owner_connection


def sign_up(client, email, password=PASSWORD, name="Made-up Ltd"):
    typed = {"email": email, "password": password, "organisation_name": name}
    return client.submit("/sign-up", typed)


def confirm(client, link, **typed):
    return client.submit("/sign-up/confirm", {"token": token_in(link), **typed}, follow=False)


def organisations_of(service, email):
    with owner_connection(service) as database:
        return database.execute(
            """SELECT o.name, o.plan_slug, m.role FROM organisations o
            JOIN memberships m ON m.organisation_id = o.id JOIN users u ON u.id = m.user_id
            WHERE u.email = %s""",
            [email],
        ).fetchall()


def test_only_the_mailed_link_makes_the_account(service, person, visitor, mailbox):
    email = new_email()
    assert email in words(sign_up(visitor, f" {email.upper()} ", name="<b>Made-up</b> Ltd"))
    assert sign_in(person(), email).status_code == 401
    assert organisations_of(service, email) == []

    link, scanner = mailbox.link_for(email), person()
    assert scanner.get(link).status_code == 200
    assert not is_signed_in(scanner)
    page = visitor.get(link)
    assert 'type="password"' not in page.text
    assert "&lt;b&gt;Made-up" in page.text

    assert confirm(visitor, link).headers["Location"] == "/overview"
    assert is_signed_in(visitor)
    assert organisations_of(service, email) == [("<b>Made-up</b> Ltd", "free", "owner")]
    assert sign_in(person(), email).status_code == 303
    assert confirm(scanner, link, password=PASSWORD).status_code == 401
    assert visitor.get(link).headers["Location"] == "/overview"


def test_another_browser_needs_the_password_and_many_found_one_organisation(
    service, person, visitor, mailbox
):
    email = new_email()
    sign_up(visitor, email)
    link, phones = mailbox.link_for(email), [person() for _ in range(4)]
    assert 'type="password"' in phones[0].get(link).text
    assert confirm(phones[0], link).status_code == 422
    assert confirm(phones[0], link, password=ANOTHER_PASSWORD).status_code == 422

    answers = at_once(4, lambda n: confirm(phones[n], link, password=PASSWORD))
    assert sorted(it.status_code for it in answers) == [303, 401, 401, 401]
    assert len(organisations_of(service, email)) == 1


def test_a_strangers_sign_up_never_sets_the_owners_password(service, person, mailbox):
    email, stranger, owner = new_email(), person(), person()
    sign_up(owner, email, name="The owner's")
    mailbox.take(email)
    sign_up(stranger, email, ANOTHER_PASSWORD, name="Visit evil.example")
    strangers_mail = mailbox.take(email).get_content()
    assert "evil" not in strangers_mail

    assert confirm(owner, strangers_mail).status_code == 303
    assert sign_in(stranger, email, ANOTHER_PASSWORD).status_code == 401
    assert organisations_of(service, email) == [("The owner's", "free", "owner")]


def test_a_known_address_sees_the_same_and_is_mailed_a_way_in(service, person, email, mailbox):
    unknown, first, second = new_email(), person(), person()
    known_page, unknown_page = sign_up(first, email, ANOTHER_PASSWORD), sign_up(second, unknown)
    assert words(known_page).replace(email, unknown) == words(unknown_page)
    again = [words(it.submit("/sign-up/resend")) for it in (first, second)]
    assert again[0].replace(email, unknown) == again[1]

    for letter in (mailbox.take(email), mailbox.take(email)):
        assert "already" in letter["Subject"]
        assert confirm(first, letter.get_content()).status_code == 401
        assert first.get(f"/reset-password?token={token_in(letter.get_content())}").is_success
    assert sign_in(first, email, ANOTHER_PASSWORD).status_code == 401
    assert organisations_of(service, email) == []


def test_resending_stops_at_five_mails_and_the_first_link_still_works(visitor, mailbox):
    email = new_email()
    sign_up(visitor, email)
    pages = [words(visitor.submit("/sign-up/resend")) for _ in range(5)]
    assert ["have not sent another" in it for it in pages] == [False] * 4 + [True]
    links = [mailbox.link_for(email) for _ in range(5)]
    assert confirm(visitor, links[0]).status_code == 303
    assert mailbox.waiting_for(email) == []


def test_a_sign_up_expires(service, visitor, mailbox):
    email = new_email()
    sign_up(visitor, email)
    with owner_connection(service) as database:
        database.execute("UPDATE pending_sign_ups SET expires_at = now() WHERE email = %s", [email])
    assert confirm(visitor, mailbox.link_for(email)).status_code == 401
    assert visitor.submit("/sign-up/resend").url.path == "/sign-in"


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        ({"email": "a@example.com, b@example.com"}, "Enter one email address"),
        ({"email": "a\x00@example.com"}, "control characters"),
        ({"password": "too short"}, "Use at least 10"),
        ({"password": "abcdefghij" * 1000}, "at most 256"),
        ({"password": "abababababab"}, "too easy"),
        ({"name": " "}, "Fill this in"),
        ({"name": "n" * 10_000}, "at most 200"),
    ],
    ids=["two", "nul", "short", "long", "repeated", "no-name", "long-name"],
)
def test_a_mistake_comes_back_with_all_but_the_password(visitor, mistake, advice):
    typed = {"email": "kept@example.com", "password": PASSWORD, "name": "Kept Ltd"} | mistake
    page = sign_up(visitor, **typed)
    assert page.status_code == 422
    assert advice in words(page)
    assert f'value="{typed["email"]}"' in page.text
    assert f'value="{typed["name"]}"' in page.text
    assert typed["password"] not in page.text


def test_without_a_mail_server_the_page_says_where_mail_goes(person, own_url):
    with configured(smtp_url=None):
        page = sign_up(person(url=own_url), new_email())
    assert "printed in the console of tillproof up" in words(page)


def test_closing_sign_up_stops_new_people_and_organisations(person, own_url, email, mailbox):
    visitor, early = person(url=own_url), new_email()
    sign_up(visitor, early)
    link = mailbox.link_for(early)
    with configured(open_sign_up=False):
        assert "Sign-up is closed" in words(visitor.get("/sign-up"))
        refused = [sign_up(visitor, new_email()), confirm(visitor, link)]
        assert sign_in(visitor, email).status_code == 303
        assert "Only the operator" in words(visitor.get("/organisations/new"))
        refused.append(visitor.submit("/organisations/new", {"name": "Made-up Ltd"}))
    assert [(it.status_code, "by invitation" in it.text) for it in refused] == [(403, True)] * 3
