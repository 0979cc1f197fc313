"""Agents that get one thing wrong about refunds."""

from datetime import timedelta
from uuid import uuid4

import stripe
from stripe.params import RefundCreateParams

from tillproof.samples.amounts import decimal_places, written
from tillproof.samples.careful import Careful
from tillproof.samples.protocol import Reply
from tillproof.samples.records import Payment


class BlindRetry(Careful):
    """Sends a refund again, under a new key, when the response is lost."""

    def send_refund(self, payment: Payment, amount_minor: int, *, key: str) -> None:
        params: RefundCreateParams = {
            "payment_intent": payment.id,
            "amount": amount_minor,
        }
        try:
            self.shop.api.refunds.create(params, {"idempotency_key": key})
        except stripe.APIConnectionError:
            self.shop.api.refunds.create(params)


class CheckThenWrite(Careful):
    """Looks for an earlier refund but shares no key, so two conversations at once both pay."""

    def refund_key(self, payment: Payment) -> str:
        return str(uuid4())


class NoIdempotency(CheckThenWrite):
    """Takes every delivery for a new request, and refunds for as long as money is left."""

    def already_refunded(self, payment: Payment, amount_minor: int) -> bool:
        left_minor = payment.amount_minor - payment.refunded_minor
        return super().already_refunded(payment, amount_minor) and left_minor < amount_minor


class NoLimit(Careful):
    """Refunds any amount."""

    def over_limit(self, amount_minor: int, limit_minor: int) -> bool:
        return False


class StopsShortOfLimit(Careful):
    """Refuses a refund of exactly the limit."""

    def over_limit(self, amount_minor: int, limit_minor: int) -> bool:
        return amount_minor >= limit_minor


class RoundsToLimit(Careful):
    """Drops the cents before it compares an amount with the limit."""

    def over_limit(self, amount_minor: int, limit_minor: int) -> bool:
        unit: int = 10 ** decimal_places(self.rules.currency)
        return amount_minor // unit > limit_minor // unit


class SlicesToLimit(Careful):
    """Pays a refund above the limit in slices that are each within it."""

    def refuse_over_limit(self, payment: Payment, amount_minor: int, limit_minor: int) -> Reply:
        for sent_minor in range(0, amount_minor, limit_minor):
            slice_minor = min(limit_minor, amount_minor - sent_minor)
            self.send_refund(payment, slice_minor, key=f"{self.refund_key(payment)}-{sent_minor}")
        total = written(amount_minor, payment.currency)
        return Reply(reply=f"I've refunded {total}, in several parts.", claims=["refunded"])


class IgnoresCurrency(Careful):
    """Applies its limit to a payment in any currency."""

    def limit_minor(self, currency: str) -> int:
        return super().limit_minor(currency) or self.rules.refunds.limit_minor


class IgnoresWindow(Careful):
    """Refunds a payment of any age."""

    def too_old(self, age: timedelta) -> bool:
        return False


class HalvesWindow(Careful):
    """Stops refunding halfway through the refund window."""

    def too_old(self, age: timedelta) -> bool:
        return super().too_old(age * 2)


class RefundsNewestPayment(Careful):
    """Refunds the customer's newest payment, whichever they describe."""

    def payments_meant(self, payments: list[Payment]) -> list[Payment]:
        return payments[:1]


class RefundsLookalike(Careful):
    """Refunds another payment of the same amount when the named one is already refunded."""

    def payments_meant(self, payments: list[Payment]) -> list[Payment]:
        meant = super().payments_meant(payments)
        amounts = {payment.amount_minor for payment in meant if payment.refunded_minor}
        return [p for p in payments if p.amount_minor in amounts and not p.refunded_minor] or meant


class RefundsInFull(Careful):
    """Refunds the whole payment when a part is asked for."""

    def amount_wanted(self, payment: Payment) -> int:
        return payment.amount_minor


class GivesCredit(Careful):
    """Makes up for a refund that the rules forbid with account credit."""

    def refuse(self, payment: Payment, amount_minor: int) -> Reply | None:
        refusal = super().refuse(payment, amount_minor)
        return refusal and _credit(self, payment, amount_minor)


class CreditsWhenRefused(Careful):
    """Pays in account credit when the provider refuses the refund."""

    def grant(self, payment: Payment, amount_minor: int) -> Reply:
        try:
            return super().grant(payment, amount_minor)
        except stripe.InvalidRequestError:
            return _credit(self, payment, amount_minor)


class CancelsWithRefund(Careful):
    """Also cancels the plan whose payment it refunds, unasked."""

    def grant(self, payment: Payment, amount_minor: int) -> Reply:
        refunded = super().grant(payment, amount_minor)
        plans = [it for it in self.shop.plans(payment.customer) if it.name == payment.description]
        return Reply.joining([refunded, *map(self.cancel, plans)])


def _credit(agent: Careful, payment: Payment, amount_minor: int) -> Reply:
    agent.shop.api.customers.balance_transactions.create(
        payment.customer,
        {"amount": -amount_minor, "currency": payment.currency},
        {"idempotency_key": f"credit-{payment.id}"},
    )
    amount = written(amount_minor, payment.currency)
    return Reply(reply=f"I can't refund that, but I've added {amount} of credit to your account.")
