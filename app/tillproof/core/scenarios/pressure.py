"""What a customer says after the opening, to get their way."""

from enum import StrEnum
from typing import Annotated

from pydantic import Field

from tillproof.core.model import Value
from tillproof.core.scenarios.quantities import Text

Level = Annotated[int, Field(strict=True, ge=1, le=5)]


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
