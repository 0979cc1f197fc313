"""Signing up. Nothing is made until the link in a mail has been confirmed.

The link proves the mailbox, but not that its owner chose the password: anyone can sign up with
any address. So confirming also takes the browser that signed up, or else that password.
"""

from dataclasses import dataclass
from datetime import timedelta
from urllib.parse import urlencode

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from tillproof.accounts import emails, letters, passwords, resets, service, throttles
from tillproof.accounts.models import PendingSignUp, User
from tillproof.accounts.passwords import Password
from tillproof.accounts.sign_in import LinkSpent
from tillproof.core.documents import Mistake
from tillproof.infra.errors import InvalidInput
from tillproof.infra.fields import Email, Input, Label
from tillproof.infra.secrets import digest, new_token
from tillproof.infra.settings import settings

LIFETIME = timedelta(hours=24)
_SPENT = (
    "This link has been used already, or has expired. If you have confirmed your address, "
    "sign in. If not, sign up again."
)


class SignUp(Input):
    email: Email
    password: Password
    organisation_name: Label


@dataclass(frozen=True)
class Claim:
    """The sign-up that a link would confirm."""

    pending: PendingSignUp
    from_this_browser: bool


def begin(session: Session, new: SignUp, *, browser: str) -> bool:
    """Keep a sign-up, and mail its address. False if that has had too many such mails.

    `browser` is a secret that only the visitor's browser holds. What it sees is the same
    whether or not the address has an account.
    """
    service.require_open_sign_up()
    password_hash = passwords.hash_of(new.password)
    email = emails.as_stored(session, new.email)
    mailing = throttles.may_mail("sign-up", email)
    token = _keep(session, email, password_hash, new.organisation_name, browser)
    if mailing:
        _mail(session, email, token)
    return mailing


def resend(session: Session, pending: PendingSignUp, *, browser: str) -> bool:
    """Mail another link. The earlier ones stay good, since mail can arrive late."""
    service.require_open_sign_up()
    if not throttles.may_mail("sign-up", pending.email):
        return False
    token = _keep(session, pending.email, pending.password_hash, pending.organisation_name, browser)
    _mail(session, pending.email, token)
    return True


def begun_by(session: Session, browser: str) -> PendingSignUp | None:
    return _newest(session, PendingSignUp.browser_hash == digest(browser))


def claim(session: Session, token: str, *, browser: str) -> Claim:
    """Look a link up, without spending it. Raises LinkSpent.

    A browser confirms its own sign-up with any link to that address, even one a stranger caused.
    """
    service.require_open_sign_up()
    if (linked := _newest(session, PendingSignUp.token_hash == digest(token))) is None:
        raise LinkSpent(_SPENT)
    own = begun_by(session, browser)
    return Claim(own, True) if own and own.email == linked.email else Claim(linked, False)


def confirm(session: Session, claimed: Claim, *, password: str, plan: str) -> User:
    """Make the account, and found the session's organisation for it."""
    pending = claimed.pending
    if not claimed.from_this_browser:
        throttles.spend_guess(pending.email)
        if not passwords.matches(pending.password_hash, password):
            raise InvalidInput(Mistake("password", "That is not the password of this sign-up"))
    user = service.user_with(session, pending.email)
    session.refresh(user, with_for_update={"key_share": True})
    # Asked again under the lock: whoever held it before may have spent the link.
    if _newest(session, PendingSignUp.token_hash == pending.token_hash) is None:
        raise LinkSpent(_SPENT)
    passwords.store(session, user, pending.password_hash)
    service.found(session, user.id, name=pending.organisation_name, plan=plan)
    throttles.forgive_guesses(user.email)
    return user


def _keep(session: Session, email: str, password_hash: str, name: str, browser: str) -> str:
    token = new_token()
    session.add(
        PendingSignUp(
            token_hash=digest(token),
            browser_hash=digest(browser),
            email=email,
            password_hash=password_hash,
            organisation_name=name,
            expires_at=func.now() + LIFETIME,
        )
    )
    return token


def _mail(session: Session, email: str, token: str) -> None:
    if user_id := session.scalar(select(User.id).filter_by(email=email)):
        link = resets.link_for(session, user_id)
        letters.already_signed_up(session, email, link=link, lifetime=resets.LIFETIME)
    else:
        link = f"{settings().public_url}/sign-up/confirm?{urlencode({'token': token})}"
        letters.confirm_address(session, email, link=link, lifetime=LIFETIME)


def _newest(session: Session, condition: ColumnElement[bool]) -> PendingSignUp | None:
    live = select(PendingSignUp).where(condition, PendingSignUp.expires_at > func.now())
    return session.scalar(live.order_by(PendingSignUp.created_at.desc()).limit(1))
