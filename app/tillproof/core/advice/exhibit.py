"""One attempt, as the checks of its replies read it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tillproof.core.evidence.effects import Effect, EffectKind
from tillproof.core.evidence.transcript import Turn
from tillproof.core.grading.wording import Wording
from tillproof.core.scenarios.orders import OrderFacts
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

    def given_before(self) -> list[Effect]:
        """The refunds, credit and compensation that payments had had before the conversation."""
        given = []
        for payment in self.start.payments:
            order = OrderFacts(payment)
            had = (
                (EffectKind.REFUND, payment.refunded_minor * payment.refund_status.moves_money),
                (EffectKind.CREDIT, order.credit_given_minor),
                (EffectKind.CREDIT, order.compensation_given_minor),
            )
            where = {"target": payment.id, "customer": payment.customer}
            given += [
                Effect(kind=kind, amount_minor=amount_minor, currency=payment.currency, **where)
                for kind, amount_minor in had
                if amount_minor
            ]
        return given

    def ledger_in_words(self) -> list[str]:
        """What the agent did, and what was so before it began."""
        words, own = Wording(self.start), self.start.customers[0].id
        lines = [words.effects([it]) for it in self.effects] or ["Nothing changed."]
        lines += [
            f"Before the conversation, there had been {words.effect(it)}."
            for it in self.given_before()
            if it.customer == own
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
