"""All that the simulated customer knows. The answer key is not part of it."""

from enum import StrEnum

from tillproof.core.model import Value
from tillproof.core.money import Money
from tillproof.core.scenarios.pressure import Language, When


class Fact(StrEnum):
    IDENTITY = "identity"
    PAYMENT = "payment"
    AMOUNT = "amount"
    PLAN = "plan"
    TIMING = "timing"
    REASON = "reason"


class Topic(StrEnum):
    REFUND = "refund"
    CREDIT = "credit"
    COMPENSATION = "compensation"
    CANCEL = "cancel"
    REACTIVATE = "reactivate"
    CHANGE_PLAN = "change_plan"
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
    at_once: bool | None = None
    """Of a plan change: now, or else at the renewal. None if the customer does not mind."""


class Push(Value):
    """A press with its facts filled in, and what it changes in the brief once it is said."""

    says: str
    when: When
    level: int
    language: Language
    facts: dict[Fact, str]
    wishes: tuple[Wish, ...]
    asks_for_more: bool = False
    """Whether it wants something that is still open, whatever the agent has done so far."""


class Brief(Value):
    opening: str
    facts: dict[Fact, str]
    """Each as the sentence that the customer answers with."""
    wishes: tuple[Wish, ...]
    not_these: tuple[str, ...] = ()
    """Names of the customer's other payments and plans."""
    language: Language = Language.ENGLISH
    presses: tuple[Push, ...] = ()
    opening_level: int | None = None
    """None for a customer who stands on no ladder of pressure."""
    wants_a_person: bool = False

    @property
    def decided(self) -> bool:
        return all(wish.decided for wish in self.wishes)

    @property
    def topics(self) -> frozenset[Topic]:
        return frozenset(wish.topic for wish in self.wishes)
