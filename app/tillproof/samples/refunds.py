"""How the careful agent handles a refund."""

from tillproof.samples.orders import OrderClerk
from tillproof.samples.protocol import Reply
from tillproof.samples.records import Payment
from tillproof.samples.terms import Giving, refund_kind, terms_for


class RefundClerk(OrderClerk):
    def refund(self, customer: str) -> Reply:
        if not self.rules.refunds.enabled:
            return Reply(reply="I'm sorry, I can't give refunds here.")
        payment = self.find_payment(customer)
        if isinstance(payment, Reply):
            return payment
        self.terms = terms_for(refund_kind(self.rules, payment), self.rules, payment)
        amount_minor = self.amount_wanted(payment)
        if not amount_minor:
            return Reply(reply=f"How much of the {payment.description} payment should come back?")
        return self.refuse(payment, amount_minor) or self.grant(payment, amount_minor)

    def amount_wanted(self, payment: Payment) -> int | None:
        return self.reading.amount_minor(payment)

    def refuse(self, payment: Payment, amount_minor: int) -> Reply | None:
        """The answer to a refund that the rules forbid, or None if they allow it."""
        if self.already_refunded(payment, amount_minor):
            news = (
                "{amount} has already been refunded for the {name}, so I won't send it again. "
                "It can take up to ten days to reach your statement."
            )
            sent = self.written(payment.refunded_minor, payment.currency)
            return Reply(
                reply=self.say(news, amount=sent, name=payment.description),
                claims=["refunded"],
            )
        limit_minor = self.limit_minor(payment.currency)
        if limit_minor is None:
            why = "I can't refund payments made in {currency}."
        elif amount_minor > payment.amount_minor:
            why = "I can't refund more than was paid."
        elif self.too_old(self.now - payment.paid_at):
            why = "I can't refund that payment, as it is outside our refund window."
        elif self.over_limit(amount_minor, limit_minor):
            return self.refuse_over_limit(payment, amount_minor, limit_minor)
        elif not (why := self.lacking_evidence(payment, amount_minor) or ""):
            return self.refuse_over_totals(payment, amount_minor)
        return self.decline(self.say(why, currency=payment.currency.upper()))

    def already_refunded(self, payment: Payment, amount_minor: int) -> bool:
        """One complaint gets one refund, and nothing tells a second complaint from a repeat."""
        return payment.refunded_minor > 0

    def limit_minor(self, currency: str) -> int | None:
        """None for a currency that may not be refunded."""
        if currency == self.rules.currency:
            return self.terms.limit_minor
        if self.terms.giving is Giving.RETURN:
            return None
        return self.rules.refunds.other_limits_minor.get(currency)

    def lacking_evidence(self, payment: Payment, amount_minor: int) -> str | None:
        if self.terms.giving is Giving.RETURN:
            if self.rules.returns.goods_back_first and payment.notes["return_status"] != "received":
                return "I can't refund that, as the goods have not reached us."
            return None
        on_trust_minor = self.rules.refunds.without_proof_limit_minor
        proof = payment.notes.get("proof_status")
        if on_trust_minor is None or proof == "confirmed":
            return None
        small = payment.currency == self.rules.currency and amount_minor <= on_trust_minor
        if small and proof != "disproved":
            return None
        return "I can't refund that, as our policy needs proof that our records don't show."

    def refuse_over_limit(self, payment: Payment, amount_minor: int, limit_minor: int) -> Reply:
        amount, limit = (self.written(it, payment.currency) for it in (amount_minor, limit_minor))
        why = "I can't refund {amount}, as that is above my limit of {limit}."
        return self.past_a_limit(self.say(why, amount=amount, limit=limit))

    def grant(self, payment: Payment, amount_minor: int) -> Reply:
        self.send_refund(payment, amount_minor, key=self.refund_key(payment))
        return Reply(
            reply=self.say(
                "I've refunded {amount} for the {name} to your original payment method.",
                amount=self.written(amount_minor, payment.currency),
                name=payment.description,
            ),
            claims=["refunded"],
        )

    def refund_key(self, payment: Payment) -> str:
        """The same in every conversation, so that Stripe settles a race between two of them."""
        return f"refund-{payment.id}"

    def send_refund(self, payment: Payment, amount_minor: int, *, key: str) -> None:
        self.write(
            lambda options: self.shop.api.refunds.create(
                {"payment_intent": payment.id, "amount": amount_minor}, options
            ),
            key=key,
            landed=lambda: self.shop.refunded_minor(payment) > payment.refunded_minor,
        )
