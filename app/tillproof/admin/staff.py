"""Who is staff. Only a command on the server can change that, so no page can be a way in."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from tillproof.accounts import emails
from tillproof.accounts.models import User
from tillproof.accounts.service import user_with
from tillproof.admin import log
from tillproof.core.documents import Mistake
from tillproof.infra.errors import InvalidInput


def add(session: Session, email: str, *, actor: str) -> User:
    user = user_with(session, email)
    if not user.is_staff:
        user.is_staff = True
        log.record(session, actor, "staff.added", email)
    return user


def remove(session: Session, email: str, *, actor: str) -> None:
    email = emails.as_stored(session, email)
    if (user := session.scalar(select(User).filter_by(email=email, is_staff=True))) is None:
        raise InvalidInput(Mistake("", f"{email} is not staff"))
    user.is_staff = False
    log.record(session, actor, "staff.removed", email)
