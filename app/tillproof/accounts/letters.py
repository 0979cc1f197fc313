"""The mail about an account. A stranger can cause most of it, so none quotes what was typed."""

from datetime import timedelta

from sqlalchemy.orm import Session

from tillproof.infra import mail
from tillproof.infra.settings import settings


def confirm_address(session: Session, to: str, *, link: str, lifetime: timedelta) -> None:
    _send(
        session,
        to,
        "Confirm your address for Tillproof",
        "Welcome to Tillproof. Open this link to confirm your address and finish signing up:",
        link,
        f"{_lasts(lifetime)} If you did not sign up, ignore this mail and no account is made.",
    )


def already_signed_up(session: Session, to: str, *, link: str, lifetime: timedelta) -> None:
    _send(
        session,
        to,
        "You already have a Tillproof account",
        "Someone tried to sign up with this address, which already has an account. Nothing has "
        "changed. If you have no password or have forgotten it, choose one here:",
        link,
        f"{_lasts(lifetime)} If you know your password, sign in as usual:",
        f"{settings().public_url}/sign-in",
        "If it was not you, ignore this mail.",
    )


def reset_password(session: Session, to: str, *, link: str, lifetime: timedelta) -> None:
    _send(
        session,
        to,
        "Reset your Tillproof password",
        "Open this link to choose a new password:",
        link,
        f"{_lasts(lifetime)} If you did not ask for it, ignore this mail and nothing changes.",
    )


def no_account(session: Session, to: str) -> None:
    _send(
        session,
        to,
        "This address has no Tillproof account",
        "Someone asked to reset the password for this address, but it has no account. If it was "
        "you, you may have signed up with another address, or not yet confirmed this one.",
        "If it was not you, ignore this mail.",
    )


def password_changed(session: Session, to: str) -> None:
    _send(
        session,
        to,
        "Your Tillproof password was changed",
        "Your account has a new password, and every other browser has been signed out. If you "
        "did not do this, reset the password now:",
        f"{settings().public_url}/forgot-password",
    )


def _lasts(lifetime: timedelta) -> str:
    return f"The link works once, for {lifetime // timedelta(hours=1)} hours."


def _send(session: Session, to: str, subject: str, *paragraphs: str) -> None:
    mail.send(session, to=to, subject=subject, text="\n\n".join(paragraphs))
