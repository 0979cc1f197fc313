"""Telling an organisation's owners about its plan."""

from sqlalchemy.orm import Session

from tillproof.accounts import organisations
from tillproof.infra import mail
from tillproof.infra.settings import settings

PLAN_PATH = "/settings/plan"


def plan_url() -> str:
    return settings().public_url + PLAN_PATH


def tell(session: Session, *, subject: str, text: str) -> None:
    """Mail each owner, if the transaction commits."""
    name = organisations.current(session).name
    body = f"{text}\n\nPlan and usage: {plan_url()}\n\nYou get this as an owner of {name}."
    for email in organisations.owner_emails(session):
        mail.send(session, to=email, subject=f"{subject} ({name})", text=body)
