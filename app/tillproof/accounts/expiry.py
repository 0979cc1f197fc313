"""Dropping what has expired. Nothing waits on this: every use checks the time for itself."""

from sqlalchemy import delete, func

from tillproof.accounts.models import BrowserSession, PasswordReset, PendingSignUp, SignInLink
from tillproof.infra.database import shared_session


def forget_expired() -> None:
    for table in (SignInLink, BrowserSession, PasswordReset, PendingSignUp):
        with shared_session() as session:
            session.execute(delete(table).where(table.expires_at <= func.now()))
