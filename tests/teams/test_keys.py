"""API keys, and how they follow the rights of whoever made them."""

from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import func, select, update

from tests.harness.answers import problem
from tests.harness.people import words
from tests.harness.teams import MEMBERS, audited, make_key, page_of, send, suspend, with_key
from tillproof.accounts.models import ApiKey
from tillproof.infra.database import tenant_session

KEYS = "/settings/keys"


def row_of(org, name):
    with tenant_session(org.id) as session:
        return session.scalars(select(ApiKey).filter_by(name=name)).one()


def revoke(person, org, name):
    return send(person, f"{KEYS}/{row_of(org, name).id}/revoke").status_code


def test_a_key_is_shown_once_does_what_it_was_given_and_stops_when_revoked(org, owner):
    key = make_key(owner, "run")
    assert "Never used" in words(owner.get(KEYS)).partition("First key")[0]
    assert with_key(org, key).json() == {
        "id": str(org.id),
        "name": "Made-up Ltd",
        "plan": "guard",
        "suspended": False,
        "scopes": ["read", "run"],
    }
    for path in ("/members", "/audit-log", "/organisation/export"):
        problem(with_key(org, key, path), 403, "forbidden")
    listed = owner.get(KEYS)
    assert key not in listed.text
    assert f"Made by {owner.email}" in words(listed)
    assert "Last used" in words(listed).partition("First key")[0]

    assert [revoke(owner, org, "Build") for _ in range(2)] == [303, 303]

    problem(with_key(org, key), 401, "invalid_api_key")
    assert audited(org, action="api_key.revoked") == [
        f"{owner.email} revoked the API key “Build (…{key[-4:]})”"
    ]


def test_a_key_expires(org, owner):
    key = make_key(owner, expires_in_days="7")
    left = row_of(org, "Build").expires_at - datetime.now(UTC)
    assert timedelta(days=6, hours=23) < left <= timedelta(days=7)
    with tenant_session(org.id) as session:
        session.execute(update(ApiKey).filter_by(name="Build").values(expires_at=func.now()))
    assert "expired" in problem(with_key(org, key), 401, "invalid_api_key")["detail"]
    assert "Build" in words(owner.get(KEYS)).partition("Recently revoked or expired")[2]


def test_members_stay_within_their_scopes_and_revoke_only_their_own(org, owner, outsider, person):
    member, viewer = person(org, "member"), person(org, "viewer")
    assert send(member, KEYS, name="Too much", scopes="administer").status_code == 422
    make_key(member, name="Mine")
    make_key(member, name="Also mine")

    assert viewer.get(KEYS).status_code == send(viewer, KEYS, name="Any").status_code == 403
    assert revoke(viewer, org, "Mine") == revoke(member, org, "First key") == 403
    assert revoke(person(outsider), org, "Mine") == 404
    assert revoke(member, org, "Mine") == revoke(owner, org, "Also mine") == 303


def test_demotion_cuts_a_key_down_for_good(org, owner, person):
    maker = person(org, "owner")
    key, page = make_key(maker, "run", "administer"), page_of(org, maker)
    assert "made 1 working API key: Build" in words(owner.get(page))
    for role in ("member", "owner"):
        send(owner, f"{page}/role", role=role)
        assert with_key(org, key).json()["scopes"] == ["read", "run"]
    for role in ("viewer", "owner"):
        send(owner, f"{page}/role", role=role)
        problem(with_key(org, key), 401, "invalid_api_key")


@pytest.mark.parametrize("how", ["removed", "left"])
def test_a_key_goes_with_its_maker(org, owner, person, how):
    maker = person(org, "member")
    key, owners_key = make_key(maker), make_key(owner)
    if how == "removed":
        send(owner, f"{page_of(org, maker)}/remove")
    else:
        send(maker, f"{MEMBERS}/leave")
    assert [with_key(org, it).status_code for it in (key, owners_key)] == [401, 200]


def test_a_suspended_organisation_can_revoke_keys_but_not_make_them(org, person):
    member = person(org, "member")
    key = make_key(member)
    suspend(org)
    assert "Revoke" in words(member.get(KEYS))
    assert send(member, KEYS, name="Another").status_code == 403
    assert revoke(member, org, "Build") == 303
    problem(with_key(org, key), 401, "invalid_api_key")


def test_a_bad_or_repeated_form_makes_no_key(org, owner):
    make_key(owner)
    for form, why in [
        ({"name": "Build"}, "already have a key of this name"),
        ({"name": " "}, "Fill this in"),
        ({"name": "x" * 101}, "at most 100 characters"),
        ({"name": "a\0b"}, "control characters"),
        ({"name": "New", "scopes": "everything"}, "Choose one"),
        ({"name": "New", "expires_in_days": "9" * 30}, "3650"),
    ]:
        refused = owner.submit(KEYS, form)
        assert (refused.status_code, why in words(refused)) == (422, True), why
    assert len(audited(org, action="api_key")) == 2
