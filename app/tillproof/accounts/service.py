"""Founding organisations."""

from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from tillproof.accounts import audit, keys, sign_in
from tillproof.accounts.models import Membership, Organisation, Role, Scope, User
from tillproof.infra.database import tenant_of
from tillproof.infra.fields import Email, Input, Label


class NewOrganisation(Input):
    name: Label
    owner: Email
    plan: Label


@dataclass(frozen=True)
class Credentials:
    """Shown once; only hashes are kept."""

    org_id: UUID
    api_key: str
    login_url: str


def user_with(session: Session, email: str) -> User:
    """The person with this address, who is added, without a password, if they are new."""
    session.execute(insert(User).values(email=email).on_conflict_do_nothing())
    return session.scalars(select(User).filter_by(email=email)).one()


def add_organisation(session: Session, new: NewOrganisation) -> None:
    """Create the session's organisation, with its owner."""
    organisation_id = tenant_of(session)
    session.add(Organisation(id=organisation_id, name=new.name, plan_slug=new.plan))
    owner = user_with(session, new.owner)
    session.add(Membership(organisation_id=organisation_id, user_id=owner.id, role=Role.OWNER))
    audit.record(session, "organisation.created", new.name, owner=new.owner, plan=new.plan)


def create_organisation(session: Session, new: NewOrganisation) -> Credentials:
    """Create the session's organisation, with an owner, an API key and a sign-in link."""
    add_organisation(session, new)
    _, key = keys.create(session, name="First key", scopes=list(Scope))
    return Credentials(tenant_of(session), key, sign_in.create_link(session, email=new.owner))
