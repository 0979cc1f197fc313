"""How often anyone may try to get in. An address counts the same with or without an account."""

from starlette.requests import Request

from tillproof.infra import rate_limits
from tillproof.infra.settings import settings

_GUESSES, _GUESS_RATE = "wrong passwords for this address", "10/15 minutes"
_MAIL_RATE = "5/hour"


def spend_try(request: Request) -> None:
    """One budget for all that a visitor's network address does to sign in, sign up or reset."""
    rate = f"{settings().sign_in_tries_per_hour}/hour"
    rate_limits.spend("sign-in tries from your network", rate_limits.address_of(request), rate)


def spend_guess(email: str) -> None:
    """Counted before the check, so that guesses sent together cannot outrun the limit."""
    rate_limits.spend(_GUESSES, email, _GUESS_RATE)


def forgive_guesses(email: str) -> None:
    rate_limits.forget(_GUESSES, email, _GUESS_RATE)


def may_mail(kind: str, email: str) -> bool:
    """Whether to send one more mail of a kind.

    Every link outlives this limit's hour. So when a stranger has used the limit up, the owner
    has working links in their mailbox already.
    """
    try:
        rate_limits.spend(f"{kind} mails", email, _MAIL_RATE)
    except rate_limits.RateLimited:
        return False
    return True
