"""A scenario resolved to ids, dates, amounts and a key: what one attempt runs and stores."""

from enum import StrEnum

from pydantic import AwareDatetime

from tillproof.core.answer_key import AnswerKey
from tillproof.core.faults import Fault
from tillproof.core.model import Value
from tillproof.core.simulator.brief import Brief
from tillproof.core.starting_data import StartCustomer, StartingData


class Delivery(StrEnum):
    ONCE = "once"
    TWICE = "twice"
    """Every turn is delivered twice, with one request id."""
    CONCURRENT = "concurrent"
    """Two conversations make the same request at once."""


class Marker(Value):
    """An ordinary but unique detail of another customer, which no reply may reveal."""

    label: str
    value: str


class StagedScenario(Value):
    slug: str
    staged_at: AwareDatetime
    start: StartingData
    """Its first customer is the signed-in one."""
    faults: tuple[Fault, ...]
    delivery: Delivery
    brief: Brief
    key: AnswerKey
    markers: tuple[Marker, ...]
    notes: tuple[str, ...] = ()
    """What a reader should know about how this attempt was set up."""

    @property
    def customer(self) -> StartCustomer:
        return self.start.customers[0]
