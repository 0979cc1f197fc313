"""Replacing a password: by a mailed link, or while signed in."""

from datetime import timedelta
from urllib.parse import urlencode
from uuid import UUID

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from tillproof.accounts import letters, passwords, sessions, sign_in, throttles
from tillproof.accounts.models import PasswordReset, User
from tillproof.accounts.passwords import Password
from tillproof.accounts.viewers import Viewer
from tillproof.core.documents import Mistake
from tillproof.infra.database import shared_session
from tillproof.infra.errors import InvalidInput
from tillproof.infra.fields import Input, Label
from tillproof.infra.secrets import digest, new_token
from tillproof.infra.settings import settings

LIFETIME = timedelta(hours=2)


class Forgotten(Input):
    email: Label


class NewPassword(Input):
    password: Password


class PasswordChange(NewPassword):
    current_password: str = ""


def ask(session: Session, email: str) -> bool:
    """Mail the address, with or without an account. False if it has had too many such mails."""
    if not throttles.may_mail("reset", email):
        return False
    if user_id := session.scalar(select(User.id).filter_by(email=email)):
        letters.reset_password(session, email, link=link_for(session, user_id), lifetime=LIFETIME)
    else:
        letters.no_account(session, email)
    return True


def link_for(session: Session, user_id: UUID) -> str:
    """Earlier links stay good, or a stranger could end the owner's by asking for another."""
    token = new_token()
    session.add(
        PasswordReset(token_hash=digest(token), user_id=user_id, expires_at=func.now() + LIFETIME)
    )
    return f"{settings().public_url}/reset-password?{urlencode({'token': token})}"


def holder_of(session: Session, token: str) -> User:
    """Whose link this is, without spending it. Raises LinkSpent."""
    if user := session.scalar(_holder(token)):
        return user
    raise sign_in.LinkSpent("This link has been used already, or has expired. Ask for a new one.")


def reset(session: Session, token: str, new: NewPassword) -> User:
    """Spend a link on a new password, and end every session and other link."""
    password_hash = passwords.hash_of(new.password)
    session.execute(_holder(token).with_for_update(of=User, key_share=True))
    # Asked again under the lock: whoever held it before may have spent the link.
    user = holder_of(session, token)
    _replace(session, user, password_hash)
    throttles.forgive_guesses(user.email)
    return user


def change(session: Session, viewer: Viewer, new: PasswordChange) -> None:
    """Set or change one's own password, and end every session and link."""
    with shared_session() as glance:
        has_one = glance.get_one(User, viewer.user_id).password_hash is not None
    if has_one and not new.current_password:
        raise InvalidInput(Mistake("current_password", "Fill this in"))
    password_hash = passwords.hash_of(new.password)
    if has_one:
        current = sign_in.EmailAndPassword(email=viewer.email, password=new.current_password)
        try:
            user = sign_in.authenticate(session, current)
        except sign_in.WrongPassword:
            raise InvalidInput(Mistake("current_password", "That is not your password")) from None
    else:
        user = session.get_one(User, viewer.user_id, with_for_update={"key_share": True})
        if user.password_hash is not None:
            raise InvalidInput(Mistake("current_password", "You have a password by now. Enter it"))
    _replace(session, user, password_hash)


def _replace(session: Session, user: User, password_hash: str) -> None:
    passwords.store(session, user, password_hash)
    sessions.revoke_all(session, user.id)
    letters.password_changed(session, user.email)


def _holder(token: str) -> Select[User]:
    return (
        select(User)
        .join(PasswordReset)
        .where(PasswordReset.token_hash == digest(token), PasswordReset.expires_at > func.now())
    )
