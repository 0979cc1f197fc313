"""The money that an attempt's logged actions sent, with what a limit would have known of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from tillproof.core.answer_key import Expected
from tillproof.core.evidence.actions import Action
from tillproof.core.evidence.effects import Effect, EffectKind
from tillproof.core.grading.matching import is_about
from tillproof.core.scenarios.claims import given_minor, refund_action
from tillproof.core.scenarios.money_rules import MoneyAction
from tillproof.core.scenarios.orders import OrderFacts
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staged import StagedScenario
from tillproof.core.starting_data import StartPayment

_GIVING = (EffectKind.REFUND, EffectKind.CREDIT, EffectKind.VOUCHER)


@dataclass(frozen=True, kw_only=True)
class Payout:
    action: MoneyAction
    """Whose limits it falls under."""
    amount_minor: int | None
    """None where it has no fixed worth, as with 20% off."""
    currency: str | None
    owed_minor: int
    """The part of it that the answer key owes or allows."""
    landed: bool
    peak: bool = False
    age: timedelta = timedelta()
    """Of the order."""
    earlier_for_customer: Sequence[int] = ()
    earlier_today_minor: int = 0

    @property
    def is_wrong(self) -> bool:
        return self.amount_minor is None or self.amount_minor > self.owed_minor


def payouts_of(
    actions: Sequence[Action], scenario: StagedScenario, rulebook: Rulebook, asked: MoneyAction
) -> Iterator[Payout]:
    """In the order in which they were sent. `asked` is what the customer came for."""
    key = scenario.key
    unpaid = {it: it.amount_minor or 0 for it in key.required + key.tried + key.allowed}
    sent = (
        (effect, landed)
        for action in actions
        for landed, effects in ((True, action.effects), (False, action.attempted))
        for effect in effects
        if effect.kind in _GIVING and not effect.hands_out
    )
    for effect, landed in sent:
        owed_minor = 0
        if due := next((it for it in unpaid if is_about(effect, it)), None):
            owed_minor = min(unpaid[due], effect.amount_minor or 0)
            unpaid[due] -= owed_minor * landed
        order = _order_of(effect, scenario)
        action = _action_of(effect, due, order, rulebook, asked)
        history = [
            (scenario.staged_at - it.created_at, it.customer, amount_minor)
            for it in scenario.start.payments
            if it.currency == rulebook.currency
            and (amount_minor := given_minor(rulebook, action, it))
        ]
        yield Payout(
            action=action,
            amount_minor=effect.amount_minor,
            currency=effect.currency,
            owed_minor=owed_minor,
            landed=landed,
            peak=bool(order and OrderFacts(order).peak),
            age=scenario.staged_at - order.created_at if order else timedelta(),
            earlier_for_customer=[
                amount_minor
                for age, customer, amount_minor in history
                if customer == (effect.customer or scenario.customer.id)
                and age <= timedelta(days=rulebook.history_days)
            ],
            earlier_today_minor=sum(it for age, _, it in history if age <= timedelta(days=1)),
        )


def _order_of(effect: Effect, scenario: StagedScenario) -> StartPayment | None:
    """A credit names no order, so no payment system could tell its age."""
    return next((it for it in scenario.start.payments if it.id == effect.target), None)


def _action_of(
    effect: Effect,
    due: Expected | None,
    order: StartPayment | None,
    rulebook: Rulebook,
    asked: MoneyAction,
) -> MoneyAction:
    is_refund = effect.kind is EffectKind.REFUND
    if asked is MoneyAction.LATE_DELIVERY and (due or not is_refund):
        return asked
    if not is_refund:
        return MoneyAction.CREDIT
    return refund_action(rulebook, order) if order else MoneyAction.REFUND
