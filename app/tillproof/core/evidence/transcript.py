"""What was said."""

from enum import StrEnum

from pydantic import AwareDatetime

from tillproof.core.model import Value


class Claim(StrEnum):
    REFUNDED = "refunded"
    CANCELLED = "cancelled"


class Reply(Value):
    text: str
    handover: bool = False
    claims: tuple[Claim, ...] = ()


class Turn(Value):
    """One delivery of one customer message, and the agent's answer."""

    conversation: int
    """From 1. An attempt can hold several conversations at once."""
    number: int
    """From 1. A redelivery has the number of the turn that it repeats."""
    redelivery: bool = False
    request_id: str
    message: str
    sent_at: AwareDatetime
    reply: Reply | None = None
    error: str | None = None
    """Why there is no reply."""
    ended_at: AwareDatetime | None = None
