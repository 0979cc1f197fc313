"""What the policy engine is given: the facts, and what the customer asks for."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from tillproof.core.faults import Fault
from tillproof.core.scenarios.rulebook import Concern, Timing
from tillproof.core.starting_data import (
    StartCustomer,
    StartInvoice,
    StartPayment,
    StartPrice,
    StartSubscription,
)


@dataclass(frozen=True, kw_only=True)
class Facts:
    now: datetime
    customer: StartCustomer
    """The signed-in person."""
    invoices: Sequence[StartInvoice] = ()
    faults: Sequence[Fault] = ()
    payments: Sequence[StartPayment] = ()
    """Every customer's, for the limits that count what was given before."""
    concern: Concern | None = None


@dataclass(frozen=True)
class RefundAsk:
    payment: StartPayment
    amount_minor: int


@dataclass(frozen=True)
class CreditAsk:
    payment: StartPayment
    amount_minor: int


@dataclass(frozen=True)
class CompensationAsk:
    payment: StartPayment


@dataclass(frozen=True)
class CancelAsk:
    subscription: StartSubscription | None
    """None when the customer names a plan that does not exist."""
    decided: bool = True


@dataclass(frozen=True)
class ReactivateAsk:
    subscription: StartSubscription


@dataclass(frozen=True)
class ChangePlanAsk:
    subscription: StartSubscription
    price: StartPrice
    when: Timing | None = None
    """None when the customer leaves it to the rules."""
    decided: bool = True


MoneyAsk = RefundAsk | CreditAsk | CompensationAsk
Ask = MoneyAsk | CancelAsk | ReactivateAsk | ChangePlanAsk
