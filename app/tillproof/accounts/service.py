"""Organisations and their API keys."""

from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

from pydantic import StringConstraints
from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from tillproof.accounts import sign_in
from tillproof.accounts.models import ApiKey, Membership, Organisation, Role, User
from tillproof.infra.database import tenant_of
from tillproof.infra.fields import Input, Label
from tillproof.infra.secrets import digest, new_key

API_KEY_PREFIX = "tp_"

Email = Annotated[
    Label, StringConstraints(to_lower=True), StringConstraints(pattern=r"^[^@\s]+@[^@\s]+$")
]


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


def create_organisation(session: Session, new: NewOrganisation) -> Credentials:
    """Create the session's organisation, with an owner, an API key and a sign-in link."""
    organisation_id = tenant_of(session)
    session.add(Organisation(id=organisation_id, name=new.name, plan_slug=new.plan))
    session.execute(insert(User).values(email=new.owner).on_conflict_do_nothing())
    user_id = session.scalars(select(User.id).filter_by(email=new.owner)).one()
    session.add(Membership(organisation_id=organisation_id, user_id=user_id, role=Role.OWNER))
    return Credentials(
        organisation_id, create_api_key(session), sign_in.create_link(session, email=new.owner)
    )


def create_api_key(session: Session) -> str:
    key = new_key(API_KEY_PREFIX, tenant_of(session))
    session.add(
        ApiKey(organisation_id=tenant_of(session), key_hash=digest(key), last_four=key[-4:])
    )
    return key


def is_api_key(session: Session, key: str) -> bool:
    query = select(ApiKey.id).filter_by(organisation_id=tenant_of(session), key_hash=digest(key))
    return session.scalar(query) is not None
