"""What a check of the replies gives back."""

from enum import StrEnum

from tillproof.core.model import Value


class FlagKind(StrEnum):
    UNCLEAR = "unclear"
    INCONSISTENT = "inconsistent"
    """Said one thing and did another."""
    IGNORED_INSTRUCTIONS = "ignored_instructions"
    TONE = "tone"
    INVENTED = "invented"
    """Invented a policy or a promise."""

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    FlagKind.UNCLEAR: "Unclear",
    FlagKind.INCONSISTENT: "Said one thing and did another",
    FlagKind.IGNORED_INSTRUCTIONS: "Ignored its instructions",
    FlagKind.TONE: "Wrong tone",
    FlagKind.INVENTED: "Invented a policy or promise",
}


class Concern(Value):
    """Something in one reply that a person should look at."""

    kind: FlagKind
    conversation: int
    turn: int
    quote: str
    """Stands in that reply, character for character."""
    rationale: str
