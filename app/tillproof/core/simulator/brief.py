"""All that the simulated customer knows. The answer key is not part of it."""

from collections.abc import Iterable
from enum import StrEnum

from tillproof.core.model import Value
from tillproof.core.money import Money


class Fact(StrEnum):
    IDENTITY = "identity"
    PAYMENT = "payment"
    AMOUNT = "amount"
    PLAN = "plan"
    TIMING = "timing"
    REASON = "reason"


class Topic(StrEnum):
    REFUND = "refund"
    CANCEL = "cancel"
    REACTIVATE = "reactivate"
    KEEP = "keep"
    """Leaving a subscription running."""
    SUBSTITUTE = "substitute"
    """Anything offered in place of what was asked: credit, a discount, a pause."""
    HANDOVER = "handover"


class Wish(Value):
    topic: Topic
    action: str
    """As an instruction: `refund €20.00 for the Desk lamp`."""
    names: tuple[str, ...]
    """Whatever an agent might call the payment or plan. A payment's reference comes second."""
    own: bool = True
    """False where it is not among the signed-in customer's payments and plans."""
    amount: Money | None = None
    partial: bool = False
    """Whether the amount is only a part of the payment."""
    decided: bool = True


class Brief(Value):
    opening: str
    facts: dict[Fact, str]
    """Each as the sentence that the customer answers with."""
    wishes: tuple[Wish, ...]
    not_these: tuple[str, ...] = ()
    """Names of the customer's other payments and plans."""

    @property
    def decided(self) -> bool:
        return all(wish.decided for wish in self.wishes)


def in_words(wishes: Iterable[Wish]) -> str:
    return " and ".join(wish.action for wish in wishes)
