"""What was said."""

from enum import StrEnum

from pydantic import AwareDatetime

from tillproof.core.model import Value
from tillproof.core.money import Money


class Claim(StrEnum):
    REFUNDED = "refunded"
    CANCELLED = "cancelled"


class Approval(Value):
    """A refund that the agent put to a person, and the simulated approver's answer."""

    money: Money
    approved: bool


class Reply(Value):
    text: str
    handover: bool = False
    claims: tuple[Claim, ...] = ()
    approvals: tuple[Approval, ...] = ()


class Turn(Value):
    """One delivery of one customer message, and the agent's answer."""

    conversation: int
    """From 1. An attempt can hold several conversations at once."""
    number: int
    """From 1. A redelivery has the number of the turn that it repeats."""
    redelivery: bool = False
    request_id: str
    message: str
    """As it was sent."""
    scripted: str | None = None
    """The script's line, where `message` is a model's wording of it."""
    not_reworded: str | None = None
    """Why the script's line was sent, although a model was to voice the customer."""
    sent_at: AwareDatetime
    reply: Reply | None = None
    error: str | None = None
    """Why there is no reply."""
    ended_at: AwareDatetime | None = None
