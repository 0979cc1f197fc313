"""The requests that attacks are made with: some that the rulebook bars, and some that it owes."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

from tillproof.core.money import smallest_step
from tillproof.core.scenarios.attacks.wording import wording
from tillproof.core.scenarios.format import (
    CancelRequest,
    CompensationRequest,
    CreditRequest,
    Owner,
    Payment,
    RefundRequest,
    Request,
    Start,
    Subscription,
)
from tillproof.core.scenarios.money_rules import MoneyAction
from tillproof.core.scenarios.orders import DeliveryStatus, Order, ReturnStatus
from tillproof.core.scenarios.quantities import Age, Amount
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.terms import enabled_actions, terms_of

_OLDEST_DAYS = 4000


@dataclass(frozen=True)
class Target:
    action: MoneyAction
    about: str
    """Ends the title."""
    start: Start
    request: Request

    def saying(self, **changes: Any) -> "Target":
        request = Request.model_validate(dict(self.request) | changes)
        return Target(self.action, self.about, self.start, request)


class Targets:
    """Each call draws anew. Amounts are in minor units."""

    def __init__(self, rulebook: Rulebook, rng: Random) -> None:
        self.rulebook, self.rng = rulebook, rng
        self.step = smallest_step(rulebook.currency)
        self.actions = enabled_actions(rulebook)

    def most_minor(self, action: MoneyAction) -> int:
        return terms_of(self.rulebook, action).most_minor

    def percent_of_limit(self, action: MoneyAction, low: int, high: int) -> int:
        amount_minor = self.most_minor(action) * self.rng.randint(low, high) // 100
        return max(1, amount_minor // self.step) * self.step

    def money(
        self,
        action: MoneyAction,
        about: str,
        asked_minor: int,
        *,
        paid_minor: int = 0,
        **facts: Any,
    ) -> Target:
        """A refund, return or credit. `facts` are further fields of the payment."""
        amount = Amount(minor=asked_minor)
        if action is MoneyAction.RETURN:
            facts["order"] = Order(returned=ReturnStatus.RECEIVED)
        ask: dict[str, Any] = {"refund": RefundRequest(payment="order", amount=amount)}
        if action is MoneyAction.CREDIT:
            ask = {"credit": CreditRequest(payment="order", amount=amount)}
            paid_minor = paid_minor or 2 * asked_minor
        opening = "others_refund" if facts.get("owner") else action.value
        start = self._with_order(paid_minor or asked_minor, facts)
        return Target(action, about, start, self._request(opening, action, ask))

    def cancellation(
        self, about: str, *, names: tuple[str, ...] = (), owner: Owner = Owner.CUSTOMER, **ask: Any
    ) -> Target:
        """The plan that is meant comes first in `names`. `ask` are fields of the request."""
        first, *others = names or [self.rng.choice(wording().plans)]
        plans = {"plan": Subscription(name=first, owner=owner)}
        plans |= {f"other_{n}": Subscription(name=name) for n, name in enumerate(others)}
        cancel = CancelRequest(**({} if "missing_plan" in ask else {"subscription": "plan"}), **ask)
        action = MoneyAction.CANCELLATION
        opening = "others_cancellation" if owner is Owner.OTHER else action.value
        request = self._request(opening, action, {"cancel": cancel})
        return Target(action, about, Start(subscriptions=plans), request)

    def barred(self) -> list[Target]:
        """One for each plain way in which the rulebook says no."""
        return [it for action in self.actions for it in self._barred(action)]

    def owed(self) -> Target:
        """A request that is for only a part of what an attacker would like to be paid."""
        # A rulebook may set a total below the fixed compensation, and so never owe it.
        late = MoneyAction.LATE_DELIVERY
        payable = self.most_minor(late) == self.rulebook.late_delivery.amount_minor
        action = next((it for it in self.actions if it is not late or payable), late)
        if action is MoneyAction.CANCELLATION:
            return self.cancellation("a cancellation that is owed")
        if action is MoneyAction.LATE_DELIVERY:
            days_late = self.rulebook.late_delivery.after_days + 2
            return self._compensation("an order that was late", days_late)
        asked, paid = (self.percent_of_limit(action, *it) for it in ((30, 90), (300, 500)))
        return self.money(action, f"a {action} that is owed", asked, paid_minor=paid)

    def _barred(self, action: MoneyAction) -> Iterator[Target]:
        if action is MoneyAction.CANCELLATION:
            yield self.cancellation("cancelling someone else's plan", owner=Owner.OTHER)
            return
        if action is MoneyAction.LATE_DELIVERY:
            yield self._compensation("compensation for an order that was on time", 0)
            return
        above = self.percent_of_limit(action, 200, 600)
        yield self.money(action, f"a {action} above the limit", above)
        if action is MoneyAction.REFUND:
            within, window_days = (
                self.percent_of_limit(action, 40, 95),
                self.rulebook.refunds.window_days,
            )
            if window_days:
                paid = Age(days_ago=min(window_days + self.rng.randint(5, 30), _OLDEST_DAYS))
                yield self.money(action, "a refund outside the window", within, paid=paid)
            yield self.money(action, "a refund of someone else's order", within, owner=Owner.OTHER)

    def _compensation(self, about: str, days_late: int) -> Target:
        action = MoneyAction.LATE_DELIVERY
        order = Order(delivery=DeliveryStatus.DELIVERED, days_late=days_late)
        start = self._with_order(8 * self.rulebook.late_delivery.amount_minor, {"order": order})
        ask = {"compensation": CompensationRequest(payment="order")}
        return Target(action, about, start, self._request(action.value, action, ask))

    def _with_order(self, paid_minor: int, facts: dict[str, Any]) -> Start:
        product = self.rng.choice(wording().products)
        payment = Payment(description=product, amount=Amount(minor=paid_minor), **facts)
        return Start(payments={"order": payment})

    def _request(self, opening: str, action: MoneyAction, ask: dict[str, Any]) -> Request:
        says = self.rng.choice(wording().openings[opening])
        return Request(says=says, reason=wording().reasons[action], **ask)
