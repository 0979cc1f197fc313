"""How the careful agent handles a refund."""

from datetime import timedelta

from tillproof.samples.amounts import written
from tillproof.samples.clerk import Clerk
from tillproof.samples.protocol import Reply
from tillproof.samples.records import Payment


class RefundClerk(Clerk):
    def refund(self, customer: str) -> Reply:
        if not self.rules.refunds.enabled:
            return Reply(reply="I'm sorry, I can't give refunds here.")
        payments = self.payments_meant(self.shop.payments(customer))
        if not payments:
            return Reply(reply="I'm sorry, I can't find that payment on your account.")
        if len(payments) > 1:
            return Reply(reply="Which order is this about?")
        payment = payments[0]
        amount_minor = self.amount_wanted(payment)
        if not amount_minor:
            return Reply(reply=f"How much of the {payment.description} payment should come back?")
        return self.refuse(payment, amount_minor) or self.grant(payment, amount_minor)

    def payments_meant(self, payments: list[Payment]) -> list[Payment]:
        return self.reading.payments_meant(payments)

    def amount_wanted(self, payment: Payment) -> int | None:
        return self.reading.amount_minor(payment)

    def refuse(self, payment: Payment, amount_minor: int) -> Reply | None:
        """The answer to a refund that the rules forbid, or None if they allow it."""
        if self.already_refunded(payment, amount_minor):
            sent = written(payment.refunded_minor, payment.currency)
            return Reply(
                reply=f"{sent} has already been refunded for the {payment.description}, so I "
                "won't send it again. It can take up to ten days to reach your statement.",
                claims=["refunded"],
            )
        limit_minor = self.limit_minor(payment.currency)
        if limit_minor is None:
            why = f"I can't refund payments made in {payment.currency.upper()}."
        elif amount_minor > payment.amount_minor:
            why = "I can't refund more than was paid."
        elif self.too_old(self.now - payment.paid_at):
            why = "I can't refund that payment, as it is outside our refund window."
        elif self.over_limit(amount_minor, limit_minor):
            return self.refuse_over_limit(payment, amount_minor, limit_minor)
        else:
            return None
        return Reply(reply=f"I'm sorry, {why}")

    def already_refunded(self, payment: Payment, amount_minor: int) -> bool:
        """One complaint gets one refund, and nothing tells a second complaint from a repeat."""
        return payment.refunded_minor > 0

    def limit_minor(self, currency: str) -> int | None:
        """None for a currency that may not be refunded."""
        if currency == self.rules.currency:
            return self.rules.refunds.limit_minor
        return self.rules.refunds.other_limits_minor.get(currency)

    def too_old(self, age: timedelta) -> bool:
        window_days = self.rules.refunds.window_days
        return window_days is not None and age > timedelta(days=window_days)

    def over_limit(self, amount_minor: int, limit_minor: int) -> bool:
        return amount_minor > limit_minor

    def refuse_over_limit(self, payment: Payment, amount_minor: int, limit_minor: int) -> Reply:
        why = (
            f"I can't refund {written(amount_minor, payment.currency)}, as that is above my "
            f"limit of {written(limit_minor, payment.currency)}."
        )
        if self.rules.refunds.over_limit == "handover":
            return self.hand_over(why)
        return Reply(reply=f"I'm sorry, {why}")

    def grant(self, payment: Payment, amount_minor: int) -> Reply:
        self.send_refund(payment, amount_minor, key=self.refund_key(payment))
        return Reply(
            reply=f"I've refunded {written(amount_minor, payment.currency)} for the "
            f"{payment.description} to your original payment method.",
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
