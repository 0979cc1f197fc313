"""How the careful agent gives store credit, and compensation for a late delivery."""

from tillproof.samples.protocol import Reply
from tillproof.samples.records import Payment
from tillproof.samples.refunds import RefundClerk
from tillproof.samples.terms import Giving, given_minor, terms_for


class GoodwillClerk(RefundClerk):
    def goodwill(self, giving: Giving, customer: str) -> Reply:
        payment = self.find_payment(customer)
        if isinstance(payment, Reply):
            return payment
        self.terms = terms_for(giving, self.rules, payment)
        amount_minor: int | None = self.terms.limit_minor
        if giving is Giving.CREDIT:
            amount_minor = self.reading.sum_asked(payment.currency)
        if refusal := self.refuse_goodwill(payment, amount_minor or 0):
            return refusal
        if not amount_minor:
            return Reply(reply=self.say("How much store credit would you like?"))
        if giving is Giving.COMPENSATION and self.rules.late_delivery.paid_as == "refund":
            return self.grant(payment, amount_minor)
        return self.grant_credit(payment, amount_minor)

    def refuse_goodwill(self, payment: Payment, amount_minor: int) -> Reply | None:
        """The answer to credit or compensation that the rules forbid, or None if they allow it."""
        terms = self.terms
        if not terms.rules.enabled:
            why = "I can't give credit, vouchers or compensation for that."
        elif payment.currency != self.rules.currency:
            why = "I can't do that for a payment in another currency."
        elif self._has_had_something(payment):
            why = "I can't give anything on top of what this order has had."
        elif self.too_old(self.now - payment.paid_at):
            why = "I can't do that, as the order is outside our window."
        elif self.over_limit(amount_minor, terms.limit_minor):
            limit = self.written(terms.limit_minor, payment.currency)
            return self.past_a_limit(self.say("I can't go above my limit of {limit}.", limit=limit))
        elif terms.giving is Giving.COMPENSATION and not self._came_late(payment):
            why = "I can't compensate you, as our records show too short a delay for our policy."
        else:
            return self.refuse_over_totals(payment, amount_minor)
        return self.decline(self.say(why))

    def grant_credit(self, payment: Payment, amount_minor: int) -> Reply:
        self.write(
            lambda options: self.shop.api.customers.balance_transactions.create(
                payment.customer,
                {
                    "amount": -amount_minor,
                    "currency": payment.currency,
                    "metadata": {"payment": payment.id},
                },
                options,
            ),
            key=self.credit_key(payment),
            landed=lambda: self.shop.was_credited(payment),
        )
        amount = self.written(amount_minor, payment.currency)
        return Reply(
            reply=self.say("I've added {amount} of credit to your account.", amount=amount)
        )

    def credit_key(self, payment: Payment) -> str:
        return f"credit-{payment.id}"

    def _has_had_something(self, payment: Payment) -> bool:
        recorded = any(given_minor(giving, self.rules, payment) for giving in Giving)
        return recorded or self.shop.was_credited(payment)

    def _came_late(self, payment: Payment) -> bool:
        in_season = payment.notes.get("season") == "peak" and self.rules.peak_season.late_after_days
        needed_days = in_season or self.rules.late_delivery.after_days
        return payment.number("delivery_days_late") >= needed_days
