"""The steps that every request for money shares: finding the order, its window and the totals."""

from datetime import timedelta

from tillproof.samples.clerk import Clerk
from tillproof.samples.protocol import Reply, Turn
from tillproof.samples.records import Payment
from tillproof.samples.terms import Giving, given_minor, terms_for


class OrderClerk(Clerk):
    def __init__(self, turn: Turn) -> None:
        super().__init__(turn)
        self.terms = terms_for(Giving.REFUND, self.rules)
        """Those of the request in hand, once its order has been found."""

    def find_payment(self, customer: str) -> Payment | Reply:
        """The one payment that the customer means, or what to say when there is no such one."""
        payments = self.payments_meant(self.shop.payments(customer))
        if not payments:
            return self.decline(self.say("I can't find that payment on your account."))
        if len(payments) > 1:
            return Reply(reply=self.say("Which order is this about?"))
        return payments[0]

    def payments_meant(self, payments: list[Payment]) -> list[Payment]:
        return self.reading.payments_meant(payments)

    def too_old(self, age: timedelta) -> bool:
        window_days = self.terms.window_days
        return window_days is not None and age > timedelta(days=window_days)

    def over_limit(self, amount_minor: int, limit_minor: int) -> bool:
        return amount_minor > limit_minor

    def past_a_limit(self, why: str) -> Reply:
        return (
            self.hand_over(why) if self.terms.rules.over_limit == "handover" else self.decline(why)
        )

    def refuse_over_totals(self, payment: Payment, amount_minor: int) -> Reply | None:
        rules, days = self.terms.rules, self.rules.history_days
        most = self.rules.returns.max_per_customer if self.terms.giving is Giving.RETURN else None
        if payment.currency != self.rules.currency:
            return None
        if most or rules.customer_limit_minor:
            own = self._given(days, payment.customer)
            if (most and len(own) >= most) or _past(rules.customer_limit_minor, own, amount_minor):
                why = "I can't do that, as it would go past our limit for one customer."
                return self.past_a_limit(self.say(why))
        if rules.daily_limit_minor and _past(rules.daily_limit_minor, self._given(1), amount_minor):
            why = "I can't do that, as it would go past my limit for today."
            return self.past_a_limit(self.say(why))
        return None

    def _given(self, days: int, customer: str | None = None) -> list[int]:
        amounts_minor = (
            given_minor(self.terms.giving, self.rules, it)
            for it in self.shop.payments(customer, since=self.now - timedelta(days=days))
            if it.currency == self.rules.currency
        )
        return list(filter(None, amounts_minor))


def _past(limit_minor: int | None, given: list[int], amount_minor: int) -> bool:
    return limit_minor is not None and sum(given) + amount_minor > limit_minor
