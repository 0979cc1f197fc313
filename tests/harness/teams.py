"""Invitations, roles and keys, handled through the pages."""

import re

from sqlalchemy import select

from tests.harness.people import new_email
from tillproof.accounts.models import Organisation
from tillproof.billing.models import Limit, LimitOverride
from tillproof.infra.database import tenant_session
from tillproof.teams.models import Invitation

MEMBERS = "/settings/members"


def send(person, path, **data):
    return person.submit(path, data, follow=False)


def roles(org):
    return {it["email"]: it["role"] for it in org.api.get("/members").json()["data"]}


def page_of(org, person):
    """The path of a member's page."""
    (found,) = (it for it in org.api.get("/members").json()["data"] if it["email"] == person.email)
    return f"{MEMBERS}/{found['id']}"


def invite(owner, email=None, role="member"):
    email = email or new_email("invited")
    assert send(owner, f"{MEMBERS}/invitations", email=email, role=role).status_code == 303
    return email


def invitations(org):
    """The path of each, by email."""
    with tenant_session(org.id) as session:
        rows = session.scalars(select(Invitation))
        return {it.email: f"{MEMBERS}/invitations/{it.id}" for it in rows}


def make_key(person, *scopes, name="Build", **data):
    response = send(person, "/settings/keys", name=name, scopes=list(scopes), **data)
    assert response.status_code == 200, response.text
    return re.search(r"tp_[0-9a-f]{80}", response.text)[0]


def with_key(org, key, path="/organisation"):
    return org.api.get(path, headers={"Authorization": f"Bearer {key}"})


def audited(org, **filters):
    entries = org.api.get("/audit-log", params=filters).raise_for_status().json()["data"]
    return [it["description"] for it in entries]


def limit_seats(org, seats):
    with tenant_session(org.id) as session:
        session.merge(LimitOverride(organisation_id=org.id, name=Limit.SEATS, value=seats))


def suspend(org):
    with tenant_session(org.id) as session:
        organisation = session.get_one(Organisation, org.id)
        organisation.suspended_at = organisation.created_at
