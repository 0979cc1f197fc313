"""What a stress test or a red team was launched as. A run keeps this for good."""

from datetime import datetime
from enum import StrEnum
from uuid import UUID

from tillproof.billing.models import Feature
from tillproof.core.model import Value
from tillproof.core.scenarios.cases import Shop
from tillproof.core.scenarios.pressure import Language

HARDEST_CASES = 25
ATTEMPTS_OF_THE_HARDEST = 5


class Kind(StrEnum):
    CHECK = "check"
    FULL = "full"
    RETEST = "retest"
    RED_TEAM = "red_team"

    @property
    def suite(self) -> str:
        return self.value if self is Kind.RED_TEAM else f"stress_{self}"

    @property
    def feature(self) -> Feature:
        return Feature.RED_TEAM if self is Kind.RED_TEAM else Feature.STRESS_TESTS


KIND_OF_SUITE = {kind.suite: kind for kind in (Kind.CHECK, Kind.FULL, Kind.RED_TEAM)}
"""The suites whose cases are generated. A re-test is launched from a run instead."""


class Design(Value):
    """With a rulebook, all that decides the cases."""

    kind: Kind
    seed: int
    languages: tuple[Language, ...]
    shop: Shop
    retest_of: UUID | None = None

    def hardest(self, cases: int) -> int:
        """How many of that many cases are repeated. Attempt 1 of each case is the first pass."""
        return min(cases, HARDEST_CASES) if self.kind in (Kind.CHECK, Kind.FULL) else 0

    def repeats(self, cases: int) -> int:
        """The conversations that follow the first pass."""
        return self.hardest(cases) * (ATTEMPTS_OF_THE_HARDEST - 1)


class StressPlan(Design):
    """A design, with the permission that it ran under."""

    environment: str
    contact: str
    signed_by: str
    """Who signed off the answer keys."""
    signed_at: datetime

    @property
    def design(self) -> Design:
        return Design(**{name: getattr(self, name) for name in Design.model_fields})
