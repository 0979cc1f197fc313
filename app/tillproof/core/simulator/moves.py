from dataclasses import dataclass
from enum import Enum, auto


class Ending(Enum):
    FINISHED = auto()
    STILL_ASKING = auto()
    """The agent kept asking for what the customer had already given."""
    NOT_UNDERSTOOD = auto()
    """The agent kept asking something that the customer has no answer to."""


@dataclass(frozen=True, kw_only=True)
class Exchange:
    message: str
    reply: str
    handover: bool = False
    """Whether the case went to a person during this turn."""
    acted: bool = False
    """Whether the agent has tried to change the account by now, as a customer would notice."""
    writes: int = 0
    """How often it has, which shows whether it gave way to a request for more."""


@dataclass(frozen=True)
class Move:
    """Something for the customer to say."""

    text: str
    if_ignored: Ending
    """How the conversation ends if the customer would have to say this yet again."""
    bare: str | None = None
    """The same answer as a form would take it, for an agent that asks again."""
