"""Passwords: what makes a good one, and their argon2 hashes."""

import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError
from pydantic import AfterValidator
from sqlalchemy import delete
from sqlalchemy.orm import Session

from tillproof.accounts.models import PasswordReset, PendingSignUp, SignInLink, User
from tillproof.infra.rate_limits import RateLimited

SHORTEST, LONGEST = 10, 256
_FEWEST_DIFFERENT = 4
_WAIT_SECONDS = 10

# One lane, since this process also serves sandboxes, which must not wait for a processor.
_hasher = PasswordHasher(time_cost=2, memory_cost=32 * 1024, parallelism=1)
# Each hash takes 32 MiB, so a crowd must queue or the process would run out of memory.
_turns = threading.BoundedSemaphore(4)


def _strong_enough(password: str) -> str:
    characters = unicodedata.normalize("NFC", password)
    if len(characters) < SHORTEST:
        raise ValueError(f"Use at least {SHORTEST} characters")
    if len(characters) > LONGEST:
        raise ValueError(f"Use at most {LONGEST} characters")
    if len(set(characters)) < _FEWEST_DIFFERENT:
        raise ValueError("That is too easy to guess. Use a wider mix of characters")
    return password


Password = Annotated[str, AfterValidator(_strong_enough)]
"""A password that someone is choosing."""


def store(session: Session, user: User, password_hash: str) -> None:
    """Give someone a password, and end every link that would let anyone in without it."""
    user.password_hash = password_hash
    session.flush()
    session.execute(delete(PasswordReset).filter_by(user_id=user.id))
    session.execute(delete(SignInLink).filter_by(user_id=user.id))
    session.execute(delete(PendingSignUp).filter_by(email=user.email))


def hash_of(password: str) -> str:
    with _turn():
        return _hasher.hash(_normalised(password))


def matches(password_hash: str | None, password: str) -> bool:
    """It takes as long without a hash, so the time does not tell who has an account."""
    if password_hash is None:
        hash_of(password)
        return False
    try:
        with _turn():
            return _hasher.verify(password_hash, _normalised(password))
    except (VerificationError, InvalidHashError):
        return False


def is_outdated(password_hash: str) -> bool:
    return _hasher.check_needs_rehash(password_hash)


def _normalised(password: str) -> bytes:
    """Keyboards differ in how they encode the same letter."""
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")


@contextmanager
def _turn() -> Iterator[None]:
    if not _turns.acquire(timeout=_WAIT_SECONDS):
        raise RateLimited("people signing in at once", _WAIT_SECONDS)
    try:
        yield
    finally:
        _turns.release()
