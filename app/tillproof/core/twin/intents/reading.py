"""A write that did not run, read as tolerantly as possible."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tillproof.core.evidence.effects import Effect, EffectKind
from tillproof.core.money import DECIMALS
from tillproof.core.twin import kinds
from tillproof.core.twin.account import Account, R
from tillproof.core.twin.forms import Raw, RawParams
from tillproof.core.twin.kinds import Kind

_INTEGER = re.compile(r"-?[0-9]{1,15}")


def number(value: Raw | None) -> int | None:
    return int(value) if isinstance(value, str) and _INTEGER.fullmatch(value) else None


def amount(value: Raw | None) -> int | None:
    """An amount that cannot be negative, or None if it is unreadable."""
    given = number(value)
    return None if given is None or given < 0 else given


def entries(value: Raw | None) -> list[RawParams]:
    """The objects in a list parameter."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def owing(
    change_minor: int | None, *, customer: str | None, currency: str | None, target: str | None
) -> Iterator[Effect]:
    """A change to what a customer owes. One that cannot be read counts as a credit."""
    if change_minor != 0:
        yield Effect(
            kind=EffectKind.CHARGE if change_minor and change_minor > 0 else EffectKind.CREDIT,
            target=target,
            customer=customer,
            amount_minor=change_minor and abs(change_minor),
            currency=currency,
        )


@dataclass(frozen=True)
class Reading:
    account: Account
    ids: Sequence[str]
    params: RawParams
    now: int

    def find(self, kind: Kind[R], *preferred: str) -> R | None:
        """The object of this kind that the call names, in the path or in any parameter."""
        values = [*self.ids[::-1], *map(self.params.get, preferred), *self.params.values()]
        found = (kind.find(self.account, v.strip()) for v in values if isinstance(v, str))
        return next(filter(None, found), None)

    def flag(self, name: str) -> bool:
        value = self.params.get(name)
        return isinstance(value, str) and value.lower() == "true"

    def customer(self) -> str | None:
        customer = self.find(kinds.CUSTOMER, "customer")
        return customer.id if customer else None

    def currency(self) -> str | None:
        given = self.params.get("currency")
        return given.lower() if isinstance(given, str) and given.lower() in DECIMALS else None
