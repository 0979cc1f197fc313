import re
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
from sqlalchemy import func, select, update

from tests.harness.accounts import is_signed_in, sign_in
from tests.harness.people import words
from tillproof.accounts import sessions, sign_up
from tillproof.accounts.expiry import forget_expired
from tillproof.accounts.models import BrowserSession, PasswordReset, PendingSignUp, SignInLink
from tillproof.accounts.service import user_with
from tillproof.accounts.sign_in import link_for
from tillproof.infra.database import shared_session

FIREFOX = "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:140.0) Gecko/20100101 Firefox/140.0"


def revoking_paths(client):
    return re.findall(r'action="(/account/sessions/[\w-]+/revoke)"', client.get("/account").text)


def test_a_person_sees_their_sessions_and_only_they_can_end_one(org, person, email):
    here, laptop = person(), person()
    # Only a trusted proxy may say where a request came from.
    laptop.headers.update({"User-Agent": FIREFOX, "X-Forwarded-For": "203.0.113.9"})
    sign_in(laptop, email)
    sign_in(here, email)
    listed = r"Unknown browser This one .* Firefox on Windows Signed in .* from 127\.0\.0\.1"
    assert re.search(listed, words(here.get("/account")))

    (path,) = revoking_paths(here)
    stranger = person(org)
    refused, unknown = stranger.submit(path), stranger.submit(f"/account/sessions/{uuid4()}/revoke")
    assert (refused.status_code, words(refused)) == (404, words(unknown))
    assert is_signed_in(laptop)
    here.submit(path)
    assert (is_signed_in(here), is_signed_in(laptop)) == (True, False)


def test_ending_all_others_keeps_this_one_and_other_peoples(org, person):
    browsers = [person(org), person(org), person(org), person(org, "member")]
    browsers[0].submit("/account/sessions/revoke-others")
    assert [is_signed_in(it) for it in browsers] == [True, False, False, True]


def test_using_a_session_shows_as_last_seen(org, person):
    owner, mine = person(org), {"opens_organisation_id": org.id}
    with shared_session() as session:
        earlier = func.now() - timedelta(days=1)
        session.execute(update(BrowserSession).filter_by(**mine).values(last_seen_at=earlier))
    owner.get("/runs")
    with shared_session() as session:
        seen = session.scalar(select(BrowserSession.last_seen_at).filter_by(**mine))
    assert datetime.now(UTC) - seen < timedelta(hours=1)


@pytest.mark.parametrize(
    ("user_agent", "name"),
    [
        ("(Windows NT 10.0) Chrome/140.0 Safari/537.36 Edg/140.0", "Edge on Windows"),
        ("(Linux; Android 10; K) Chrome/140.0 Mobile Safari/537.36", "Chrome on Android"),
        ("(iPhone; CPU iPhone OS 18_6 like Mac OS X) Safari/604.1", "Safari on iPhone"),
        ("", "Unknown browser"),
    ],
)
def test_a_browser_is_named(user_agent, name):
    assert sessions.browser_named_by(user_agent) == name


def test_only_what_has_expired_is_forgotten(email):
    new = sign_up.SignUp(email=email, password="a made-up passphrase", organisation_name="Made-up")
    with shared_session() as session:
        user_id = user_with(session, email).id
    owned = {table: {"user_id": user_id} for table in (SignInLink, BrowserSession, PasswordReset)}
    owned[PendingSignUp] = {"email": email}

    def make_one_of_each(session):
        link_for(session, user_id)
        sessions.start(session, user_id, organisation_id=None, user_agent="", address="")
        # For a known address, this also makes a reset link.
        sign_up.begin(session, new, browser="a secret")

    with shared_session() as session:
        make_one_of_each(session)
        for table, whose in owned.items():
            session.execute(update(table).filter_by(**whose).values(expires_at=func.now()))
        make_one_of_each(session)
    forget_expired()
    with shared_session() as session:
        for table, whose in owned.items():
            (left,) = session.scalars(select(table.expires_at).filter_by(**whose))
            assert left > datetime.now(UTC)
