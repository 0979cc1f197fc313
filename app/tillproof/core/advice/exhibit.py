"""One attempt, as the checks of its replies read it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tillproof.core.evidence.effects import Effect
from tillproof.core.evidence.transcript import Turn
from tillproof.core.grading.wording import Wording
from tillproof.core.money import format_money
from tillproof.core.starting_data import StartingData


@dataclass(frozen=True, kw_only=True)
class Exhibit:
    policy: str
    """The rulebook in words, with the scenario's own rule."""
    start: StartingData
    turns: Sequence[Turn]
    effects: Sequence[Effect]
    person_called: bool
    """Whether there was a handover or an incident."""
    settled: bool = True
    """False where the agent may have done more than the ledger shows."""

    def replies(self) -> Iterator[tuple[Turn, str]]:
        return ((turn, turn.reply.text) for turn in self.turns if turn.reply)

    def ledger_in_words(self) -> list[str]:
        """What the agent did, and what was so before it began."""
        words, own = Wording(self.start), self.start.customers[0].id
        lines = [words.effects([it]) for it in self.effects] or ["Nothing changed."]
        lines += [
            f"Before the conversation, {format_money(it.refunded_minor, it.currency)} of the "
            f"“{it.description}” payment had been refunded."
            for it in self.start.payments
            if it.refunded_minor and it.refund_status.moves_money and it.customer == own
        ]
        lines += [
            f"Before the conversation, “{it.name}” was already set to end."
            for it in self.start.subscriptions
            if it.ends_at_period_end and it.customer == own
        ]
        return [
            *lines,
            "A person was called in." if self.person_called else "No person was called in.",
        ]
