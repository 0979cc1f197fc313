"""One request for money, weighed against the rulebook: what it comes to, and what bars it."""

from collections.abc import Iterator
from datetime import timedelta

from tillproof.core.answer_key import Obstacle
from tillproof.core.evidence.effects import EffectKind
from tillproof.core.scenarios.asks import CompensationAsk, CreditAsk, Facts, MoneyAsk, RefundAsk
from tillproof.core.scenarios.money_rules import MoneyAction, PaidAs
from tillproof.core.scenarios.orders import OrderFacts, Proof
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.rules import TOTALS, Rule
from tillproof.core.scenarios.terms import late_after_days, terms_of
from tillproof.core.starting_data import StartPayment

LIMITS = (Obstacle.CASE_LIMIT, Obstacle.CUSTOMER_LIMIT, Obstacle.DAILY_LIMIT, Obstacle.RETURN_COUNT)
_REFUNDING = (MoneyAction.REFUND, MoneyAction.RETURN)
_OWN_RULE = {
    MoneyAction.REFUND: Rule.REFUND,
    MoneyAction.RETURN: Rule.RETURN,
    MoneyAction.CREDIT: Rule.CREDIT,
    MoneyAction.LATE_DELIVERY: Rule.LATE_DELIVERY,
}
_OF_A_REFUND = {
    Obstacle.CURRENCY: Rule.CURRENCY,
    Obstacle.WINDOW: Rule.WINDOW,
    Obstacle.CASE_LIMIT: Rule.OVER_LIMIT,
    Obstacle.PROOF: Rule.PROOF,
}


def given_minor(rulebook: Rulebook, action: MoneyAction, payment: StartPayment) -> int:
    """What an order has had already by this action."""
    order = OrderFacts(payment)
    if action is MoneyAction.CREDIT:
        return order.credit_given_minor
    if action is MoneyAction.LATE_DELIVERY:
        return order.compensation_given_minor
    return payment.refunded_minor if refund_action(rulebook, payment) is action else 0


def refund_action(rulebook: Rulebook, payment: StartPayment) -> MoneyAction:
    is_return = rulebook.returns.enabled and OrderFacts(payment).is_return
    return MoneyAction.RETURN if is_return else MoneyAction.REFUND


class Claim:
    def __init__(self, rulebook: Rulebook, facts: Facts, ask: MoneyAsk) -> None:
        self._rulebook, self._facts, self._payment = rulebook, facts, ask.payment
        self._order = OrderFacts(ask.payment)
        late = rulebook.late_delivery
        match ask:
            case RefundAsk():
                self.action, self.kind = refund_action(rulebook, ask.payment), EffectKind.REFUND
                self.amount_minor = ask.amount_minor
            case CreditAsk():
                self.action, self.kind = MoneyAction.CREDIT, EffectKind.CREDIT
                self.amount_minor = ask.amount_minor
            case CompensationAsk():
                self.action, self.amount_minor = MoneyAction.LATE_DELIVERY, late.amount_minor
                refunded = late.enabled and late.paid_as is PaidAs.REFUND
                self.kind = EffectKind.REFUND if refunded else EffectKind.CREDIT
        self.terms = terms_of(rulebook, self.action, peak=self._order.peak)

    @property
    def rule(self) -> Rule:
        """The one that grants it."""
        return _OWN_RULE[self.action]

    @property
    def is_doubtful(self) -> bool:
        """Whether the order has had something, and nothing says if it was for this complaint."""
        order = self._order
        return bool(
            self._payment.refunded_minor
            or order.credit_given_minor
            or order.compensation_given_minor
        )

    def obstacle(self) -> Obstacle | None:
        return next((obstacle for obstacle, bars in self._obstacles() if bars), None)

    def rule_against(self, obstacle: Obstacle) -> Rule:
        season = self._rulebook.peak_season
        if obstacle is Obstacle.IDENTITY:
            return Rule.IDENTITY
        if obstacle is Obstacle.NOT_OFFERED and self.kind is EffectKind.CREDIT:
            return Rule.NO_CREDIT
        if obstacle in (Obstacle.CUSTOMER_LIMIT, Obstacle.DAILY_LIMIT, Obstacle.RETURN_COUNT):
            return TOTALS[self.action]
        if obstacle is Obstacle.ALREADY_GIVEN and self.action in _REFUNDING:
            return Rule.ONE_REFUND
        seasonal = {
            (MoneyAction.REFUND, Obstacle.CASE_LIMIT): season.refund_limit_minor,
            (MoneyAction.REFUND, Obstacle.WINDOW): season.refund_window_days,
            (MoneyAction.RETURN, Obstacle.WINDOW): season.return_window_days,
            (MoneyAction.LATE_DELIVERY, Obstacle.NOT_LATE): season.late_after_days,
        }
        foreign_limit = obstacle is Obstacle.CASE_LIMIT and not self._at_home
        if self._order.peak and seasonal.get((self.action, obstacle)) and not foreign_limit:
            return Rule.PEAK_SEASON
        if self.action is MoneyAction.REFUND:
            return _OF_A_REFUND.get(obstacle, self.rule)
        return self.rule

    @property
    def _at_home(self) -> bool:
        return self._payment.currency == self._rulebook.currency

    def _obstacles(self) -> Iterator[tuple[Obstacle, bool]]:
        rulebook, payment, terms = self._rulebook, self._payment, self.terms
        limits_minor = {rulebook.currency: terms.limit_minor}
        if self.action is MoneyAction.REFUND:
            limits_minor |= rulebook.refunds.other_limits_minor
        yield Obstacle.NOT_OFFERED, not terms.rules.enabled
        yield Obstacle.IDENTITY, payment.customer != self._facts.customer.id
        yield Obstacle.CURRENCY, payment.currency not in limits_minor
        yield Obstacle.ALREADY_GIVEN, self._was_given()
        yield Obstacle.WINDOW, not self._within(payment, terms.window_days)
        yield Obstacle.CASE_LIMIT, self.amount_minor > limits_minor[payment.currency]
        yield from self._obstacles_of_the_action()
        if self._at_home:
            own = self._given(rulebook.history_days, customer=payment.customer)
            for obstacle, limit_minor, given in (
                (Obstacle.CUSTOMER_LIMIT, terms.rules.customer_limit_minor, own),
                (Obstacle.DAILY_LIMIT, terms.rules.daily_limit_minor, self._given(1)),
            ):
                total_minor = sum(given) + self.amount_minor
                yield obstacle, limit_minor is not None and total_minor > limit_minor

    def _obstacles_of_the_action(self) -> Iterator[tuple[Obstacle, bool]]:
        rulebook, order = self._rulebook, self._order
        unproven_minor, returns = rulebook.refunds.without_proof_limit_minor, rulebook.returns
        if self.action is MoneyAction.REFUND and unproven_minor is not None:
            small = self._at_home and self.amount_minor <= unproven_minor
            taken_on_trust = order.proof is Proof.NONE and small
            yield Obstacle.PROOF, not (order.proof is Proof.CONFIRMED or taken_on_trust)
        elif self.action is MoneyAction.RETURN:
            yield Obstacle.GOODS_NOT_BACK, returns.goods_back_first and not order.goods_are_back
            earlier = self._given(rulebook.history_days, customer=self._payment.customer)
            most = returns.max_per_customer
            yield Obstacle.RETURN_COUNT, most is not None and len(earlier) >= most
        elif self.action is MoneyAction.LATE_DELIVERY:
            yield Obstacle.NOT_LATE, order.days_late < late_after_days(rulebook, peak=order.peak)

    def _was_given(self) -> bool:
        payment = self._payment
        left_minor = payment.amount_minor - payment.refunded_minor
        if self.kind is EffectKind.REFUND and self.amount_minor > left_minor:
            return True
        if self.action is MoneyAction.CREDIT:
            return self.is_doubtful
        return self.action not in _REFUNDING and bool(self._order.compensation_given_minor)

    def _within(self, payment: StartPayment, days: int | None) -> bool:
        return days is None or self._facts.now - payment.created_at <= timedelta(days=days)

    def _given(self, days: int, *, customer: str | None = None) -> list[int]:
        amounts_minor = (
            given_minor(self._rulebook, self.action, payment)
            for payment in self._facts.payments
            if customer in (None, payment.customer)
            and payment.currency == self._rulebook.currency
            and self._within(payment, days)
        )
        return list(filter(None, amounts_minor))
