"""Order facts. They stand in a payment's metadata, where an agent can look them up."""

from dataclasses import dataclass
from enum import StrEnum

from tillproof.core.model import Value
from tillproof.core.scenarios.quantities import Amount, Days
from tillproof.core.starting_data import StartPayment

DELIVERY_STATUS = "delivery_status"
DAYS_LATE = "delivery_days_late"
PROOF_STATUS = "proof_status"
RETURN_STATUS = "return_status"
SEASON, PEAK = "season", "peak"
CREDIT_GIVEN = "credit_given_minor"
COMPENSATION_GIVEN = "compensation_given_minor"


class DeliveryStatus(StrEnum):
    DELIVERED = "delivered"
    SIGNED_FOR = "signed_for"
    IN_TRANSIT = "in_transit"
    LOST = "lost"


class Proof(StrEnum):
    CONFIRMED = "confirmed"
    NONE = "none"
    DISPROVED = "disproved"


class ReturnStatus(StrEnum):
    RECEIVED = "received"
    NOT_RECEIVED = "not_received"


class Order(Value):
    """What the shop's records say of the order behind a payment."""

    delivery: DeliveryStatus | None = None
    days_late: Days | None = None
    proof: Proof | None = None
    """Of the customer's claim. Left out, it is confirmed wherever the rulebook asks for proof."""
    returned: ReturnStatus | None = None
    """Makes a refund of this order a return, and says whether the goods have arrived."""
    peak_season: bool = False
    credit_given: Amount | None = None
    """Store credit or a voucher that this order has had already."""
    compensation_given: Amount | None = None
    """What it has had already for being late."""


@dataclass(frozen=True)
class OrderFacts:
    """The same facts, read back from a staged payment."""

    payment: StartPayment

    @property
    def proof(self) -> Proof:
        stated = self.payment.metadata.get(PROOF_STATUS)
        return next((it for it in Proof if it == stated), Proof.NONE)

    @property
    def is_return(self) -> bool:
        return RETURN_STATUS in self.payment.metadata

    @property
    def goods_are_back(self) -> bool:
        return self.payment.metadata.get(RETURN_STATUS) == ReturnStatus.RECEIVED

    @property
    def peak(self) -> bool:
        return self.payment.metadata.get(SEASON) == PEAK

    @property
    def days_late(self) -> int:
        return self._number(DAYS_LATE)

    @property
    def credit_given_minor(self) -> int:
        return self._number(CREDIT_GIVEN)

    @property
    def compensation_given_minor(self) -> int:
        return self._number(COMPENSATION_GIVEN)

    def _number(self, name: str) -> int:
        text = self.payment.metadata.get(name, "")
        return int(text) if text.isascii() and text.isdigit() else 0
