"""Telling an organisation's owners about its plan."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from tillproof.accounts.models import Membership, Organisation, Role, User
from tillproof.infra import mail
from tillproof.infra.database import tenant_of
from tillproof.infra.settings import settings

PLAN_PATH = "/settings/plan"


def plan_url() -> str:
    return settings().public_url + PLAN_PATH


def organisation_name(session: Session) -> str:
    return session.get_one(Organisation, tenant_of(session)).name


def tell(session: Session, *, subject: str, text: str) -> None:
    """Mail each owner, if the transaction commits."""
    name = organisation_name(session)
    body = f"{text}\n\nPlan and usage: {plan_url()}\n\nYou get this as an owner of {name}."
    owners = select(User.email).join(Membership)
    for email in session.scalars(
        owners.filter_by(organisation_id=tenant_of(session), role=Role.OWNER)
    ).all():
        mail.send(session, to=email, subject=f"{subject} ({name})", text=body)
