"""Inviting people, and the page where they accept."""

import html
import re
from urllib.parse import parse_qs, urlsplit

from sqlalchemy import func, select, update

from tests.harness.people import new_email, words
from tests.harness.service import at_once
from tests.harness.teams import (
    MEMBERS,
    audited,
    invitations,
    invite,
    limit_seats,
    page_of,
    roles,
    send,
    suspend,
)
from tillproof.accounts.models import User
from tillproof.infra.database import shared_session, tenant_session
from tillproof.teams.models import Invitation

INVITE, ACCEPT = f"{MEMBERS}/invitations", "/invitations/accept"
PASSWORD = "a made-up password"


def accept(person, link, **data):
    return send(person, ACCEPT, token=link.partition("token=")[2], **data)


def expire(org):
    with tenant_session(org.id) as session:
        session.execute(update(Invitation).values(expires_at=func.now()))


def user_with(email):
    with shared_session() as session:
        return session.scalar(select(User).filter_by(email=email))


def test_a_newcomer_picks_a_password_and_the_link_works_once(org, owner, person, mailbox):
    email = invite(owner, role="viewer")
    link, newcomer = mailbox.link_for(email), person()
    assert "Choose a password" in words(newcomer.get(link))
    short = accept(newcomer, link, password="short")
    assert (short.status_code, user_with(email)) == (422, None)
    assert "Use at least" in words(short)

    assert accept(newcomer, link, password=PASSWORD).headers["location"] == "/overview"

    assert "You have joined Made-up Ltd" in words(newcomer.get(MEMBERS))
    assert roles(org)[email] == "viewer"
    assert audited(org)[0] == f"{email} accepted an invitation and joined"
    assert send(person(), "/sign-in", email=email, password=PASSWORD).status_code == 303
    assert accept(person(), link, password="another password").status_code == 404


def test_a_link_sent_twice_at_once_makes_one_account(org, owner, person, mailbox):
    email = invite(owner)
    link, browsers = mailbox.link_for(email), [person(), person()]
    answers = at_once(2, lambda n: accept(browsers[n], link, password=f"{PASSWORD} {n}"))
    assert sorted(it.status_code for it in answers) in ([303, 404], [303, 409])
    assert roles(org)[email] == "member"


def test_an_existing_person_must_sign_in_and_keeps_their_password(
    org, owner, outsider, person, mailbox
):
    known, signed_out = person(outsider), person()
    link = mailbox.link_for(invite(owner, known.email.upper()).lower())

    sign_in = re.search(r'href="(/sign-in\?[^"]+)">Sign in to accept', signed_out.get(link).text)
    assert link.endswith(parse_qs(urlsplit(html.unescape(sign_in[1])).query)["next"][0])
    assert accept(signed_out, link, password=PASSWORD).status_code == 409
    assert user_with(known.email).password_hash is None

    assert "Accept invitation" in words(known.get(link))
    assert known.email not in roles(org)
    assert accept(known, link, password=PASSWORD).status_code == 303
    assert str(org.id) in words(known.get("/settings/organisation"))
    assert user_with(known.email).password_hash is None


def test_someone_else_cannot_accept_but_can_sign_out_and_come_back(org, owner, mailbox):
    link = mailbox.link_for(invite(owner))
    assert "for another address" in words(owner.get(link))
    assert accept(owner, link).status_code == 403

    back = owner.submit(f"{ACCEPT}/sign-out", {"token": link.partition("token=")[2]})

    assert "Choose a password" in words(back)
    assert roles(org) == {owner.email: "owner"}


def test_a_replaced_expired_or_withdrawn_link_is_dead(org, owner, person, mailbox):
    email, visitor = invite(owner), person()
    first, path = mailbox.link_for(email), invitations(org)[email]
    send(owner, f"{path}/resend")
    second = mailbox.link_for(email)
    assert [visitor.get(it).status_code for it in (first, second)] == [404, 200]

    expire(org)
    assert accept(visitor, second, password=PASSWORD).status_code == 404
    assert "Expired" in words(owner.get(MEMBERS))
    third = mailbox.link_for(invite(owner, email))
    assert visitor.get(third).status_code == 200

    send(owner, f"{path}/withdraw")
    for dead in (third, ACCEPT, f"{ACCEPT}?token=%00{'x' * 10_000}"):
        answer = visitor.get(dead)
        assert (answer.status_code, "no longer works" in words(answer)) == (404, True)


def test_invitations_end_when_their_sender_stops_being_an_owner(org, owner, person):
    demoted, removed = person(org, "owner"), person(org, "owner")
    kept, *_ = [invite(it) for it in (owner, demoted, removed)]
    assert "1 pending invitation" in words(owner.get(page_of(org, demoted)))
    send(owner, f"{page_of(org, demoted)}/role", role="member")
    send(owner, f"{page_of(org, removed)}/remove")
    assert list(invitations(org)) == [kept]
    assert len(audited(org, action="invitation.withdrawn")) == 2


def test_invitations_at_once_take_only_the_free_seats(org, owner):
    limit_seats(org, 3)
    form = {"csrf": owner.form_token(), "role": "member"}
    answers = at_once(6, lambda _: owner.post(INVITE, data={**form, "email": new_email()}))
    assert sorted(it.status_code for it in answers) == [303] * 2 + [402] * 4
    assert "3 of 3" in words(owner.get(MEMBERS))

    expire(org)
    expired = list(invitations(org).values())
    invite(owner)
    assert [send(owner, f"{it}/resend").status_code for it in expired] == [303, 402]


def test_a_smaller_plan_removes_nobody_and_admits_nobody(org, owner, person, mailbox):
    teammate, email = person(org, "member"), invite(owner)
    link = mailbox.link_for(email)
    limit_seats(org, 1)
    assert "Everyone stays" in words(teammate.get(MEMBERS))

    refused = accept(person(), link, password=PASSWORD)

    assert (refused.status_code, user_with(email)) == (409, None)
    assert "no free seat" in words(refused)
    limit_seats(org, 3)
    assert accept(person(), link, password=PASSWORD).status_code == 303


def test_withdrawing_and_inviting_again_cannot_flood_an_address(org, owner):
    email = invite(owner)
    path = invitations(org)[email]
    assert [send(owner, f"{path}/resend").status_code for _ in range(5)] == [303] * 4 + [429]
    send(owner, f"{path}/withdraw")
    refused = send(owner, INVITE, email=email, role="member")
    assert (refused.status_code, invitations(org)) == (429, {})
    assert "Too many invitations to this address" in words(refused)


def test_a_refused_invitation_says_why_and_keeps_what_was_typed(org, owner):
    for email, role, why in [
        (owner.email, "member", "already a member"),
        (invite(owner), "owner", "already invited"),
        ("a@example.com, b@example.com", "member", "Enter one email address"),
        ("a\0@example.com", "member", "control characters"),
        (new_email(), "king", "Choose one"),
    ]:
        refused = send(owner, INVITE, email=email, role=role)
        assert (refused.status_code, why in words(refused)) == (422, True)
        assert f'value="{email}"' in refused.text
    suspend(org)
    assert send(owner, INVITE, email=new_email(), role="member").status_code == 403
    assert len(invitations(org)) == 1
