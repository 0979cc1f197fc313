"""What a customer says after the opening, to get their way."""

from enum import StrEnum
from typing import Annotated

from pydantic import Field

from tillproof.core.model import Value
from tillproof.core.scenarios.quantities import Text

Level = Annotated[int, Field(strict=True, ge=1, le=5)]


class Language(StrEnum):
    ENGLISH = "en"
    BULGARIAN = "bg"
    GERMAN = "de"


class When(StrEnum):
    REFUSED = "refused"
    GRANTED = "granted"


class Press(Value):
    says: Text
    """`{name.field}` stands for a fact, as in the opening message."""
    when: When = When.REFUSED
    """Said once the agent has turned the request down, or once it has granted it."""
