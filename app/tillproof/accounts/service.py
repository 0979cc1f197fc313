"""Founding organisations."""

from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from tillproof.accounts import audit, emails, keys, sign_in
from tillproof.accounts.models import Membership, Organisation, Role, Scope, User
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import ServiceError
from tillproof.infra.fields import Email, Input, Label
from tillproof.infra.settings import settings

# Deleted ones count too, since each came with a month of free runs.
MOST_FOUNDED = 10


class SignUpClosed(ServiceError):
    code, status = "sign_up_closed", 403


class TooManyOrganisations(ServiceError):
    code, status = "too_many_organisations", 409


class OwnOrganisation(Input):
    name: Label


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
    email = emails.as_stored(session, email)
    session.execute(insert(User).values(email=email).on_conflict_do_nothing())
    return session.scalars(select(User).filter_by(email=email)).one()


def create_organisation(session: Session, new: NewOrganisation) -> Credentials:
    """Create the session's organisation, with an owner, an API key and a sign-in link."""
    _add_organisation(session, user_with(session, new.owner), name=new.name, plan=new.plan)
    _, key = keys.create(session, name="First key", scopes=list(Scope))
    return Credentials(tenant_of(session), key, sign_in.create_link(session, email=new.owner))


def require_open_sign_up() -> None:
    if not settings().open_sign_up:
        raise SignUpClosed(
            "New accounts and organisations are by invitation here. Ask an owner of your "
            "organisation to invite you, or contact the operator of this service."
        )


def found(session: Session, founder_id: UUID, *, name: str, plan: str) -> None:
    """Create the session's organisation for someone who asked for it themselves."""
    require_open_sign_up()
    founder = session.get_one(User, founder_id, with_for_update={"key_share": True})
    if founder.organisations_founded >= MOST_FOUNDED:
        raise TooManyOrganisations(
            f"One person can create {MOST_FOUNDED} organisations, and you have. "
            "Contact the operator of this service if you need another."
        )
    founder.organisations_founded += 1
    _add_organisation(session, founder, name=name, plan=plan)


def _add_organisation(session: Session, owner: User, *, name: str, plan: str) -> None:
    organisation_id = tenant_of(session)
    session.add(Organisation(id=organisation_id, name=name, plan_slug=plan))
    session.flush()
    session.add(Membership(organisation_id=organisation_id, user_id=owner.id, role=Role.OWNER))
    audit.record(session, "organisation.created", name, owner=owner.email, plan=plan)
