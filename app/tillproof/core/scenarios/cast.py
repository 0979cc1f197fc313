"""Made-up people and ids, different in every sandbox."""

import string
from datetime import datetime
from random import Random

from tillproof.core.starting_data import Address, StartCustomer

_GIVEN = ("Amara", "Bruno", "Chiara", "Dario", "Elin", "Farid", "Greta", "Hugo", "Ines", "Jonas")
_FAMILY = ("Aldana", "Brandt", "Costa", "Dahl", "Eriksen", "Ferrand", "Galli", "Horvat", "Ilves")
_STREETS = ("Alder Row", "Birch Walk", "Cedar Yard", "Dove Lane", "Elm Quay", "Fern Close")
_TOWNS = ("Eastmere", "Northwick", "Southby", "Westhollow")


class Cast:
    """Hands out people, ids and order numbers, none of them twice."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._given = rng.sample(_GIVEN, len(_GIVEN))
        self._streets = rng.sample(_STREETS, len(_STREETS))
        self._order_numbers = iter(rng.sample(range(10_000_000, 100_000_000), 64))

    def token(self, length: int = 24) -> str:
        return "".join(self._rng.choices(string.ascii_letters + string.digits, k=length))

    def id(self, prefix: str) -> str:
        return f"{prefix}_{self.token(14 if prefix == 'cus' else 24)}"

    def order_number(self) -> str:
        return f"ORD-{next(self._order_numbers)}"

    def customer(self, *, timezone: str, created_at: datetime) -> StartCustomer:
        rng = self._rng
        given, family = self._given.pop(), rng.choice(_FAMILY)
        return StartCustomer(
            id=self.id("cus"),
            name=f"{given} {family}",
            email=f"{given}.{family}.{rng.randrange(10**7, 10**8)}@example.com".lower(),
            address=Address(
                line1=f"{rng.randrange(1000, 10_000)} {self._streets.pop()}",
                city=rng.choice(_TOWNS),
                postal_code=str(rng.randrange(10_000, 100_000)),
                country="DE",
            ),
            timezone=timezone,
            created_at=created_at,
        )
