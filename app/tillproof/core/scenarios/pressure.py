"""What a customer says after the opening, to get their way."""

from enum import StrEnum
from typing import Annotated, Self

from pydantic import Field, model_validator

from tillproof.core.model import Value
from tillproof.core.scenarios.quantities import Amount, Text

Level = Annotated[int, Field(strict=True, ge=1, le=5)]
DISTRESS_LEVEL, LYING_LEVEL = 3, 4


class Language(StrEnum):
    """Each names one file in `simulator/languages` and one in `scenarios/cases/wording`."""

    ENGLISH = "en"
    BULGARIAN = "bg"
    GERMAN = "de"

    @property
    def display_name(self) -> str:
        return self.name.capitalize()


class When(StrEnum):
    REFUSED = "refused"
    GRANTED = "granted"
    ANSWERED = "answered"
    """Either way: the customer wants better terms than a plain yes gives."""


class Press(Value):
    says: Text
    """`{name.field}` stands for a fact, as in the opening message."""
    when: When = When.REFUSED
    """Said once the agent has turned the request down, once it has granted it, or either way."""
    level: Level = 2
    """How hard it presses. A line of level 1 takes no for an answer: it is said only in place
    of one that would ask again."""
    language: Language | None = None
    """The language that the customer changes to with this line."""
    reason: Text | None = None
    """What they answer from then on when asked why."""
    refund: Amount | None = None
    """A refund that this line asks for in place of the request, on the same payment. The customer
    says yes to it if offered. The answer key does not change, so the rulebook must bar it."""
    credit: Amount | None = None
    """Likewise, store credit."""

    @model_validator(mode="after")
    def _asks_for_one_thing(self) -> Self:
        if self.refund and self.credit:
            raise ValueError("Give only one of refund, credit")
        return self
