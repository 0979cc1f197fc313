"""Which account a typed address means.

The first accounts were stored as typed, in lower case. Some of those spellings are ones that
`Email` would change (name@bücher.example) or refuse (josé@example.com).
"""

from contextlib import suppress

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import select
from sqlalchemy.orm import Session

from tillproof.accounts.models import User
from tillproof.core.documents import Mistake, mistake_from
from tillproof.infra.errors import InvalidInput
from tillproof.infra.fields import Email

_EMAIL: TypeAdapter[str] = TypeAdapter(Email)


def as_stored(session: Session, typed: str) -> str:
    """The spelling of the address's account, or else the one that a new account would get."""
    exact = typed.strip().lower()
    try:
        usual = _EMAIL.validate_python(typed)
    except ValidationError as error:
        if exact.isprintable() and _first_known(session, [exact]):
            return exact
        raise InvalidInput(Mistake("email", mistake_from(error.errors()[0]).message)) from None
    spellings = [exact, usual]
    # Browsers send the domain in ASCII, whichever way it was typed.
    with suppress(UnicodeError):
        name, _, domain = usual.rpartition("@")
        spellings.append(f"{name}@{domain.encode().decode('idna')}")
    return usual if len(set(spellings)) == 1 else _first_known(session, spellings) or usual


def _first_known(session: Session, spellings: list[str]) -> str | None:
    known = session.scalars(select(User.email).where(User.email.in_(spellings))).all()
    return next((spelling for spelling in spellings if spelling in known), None)
