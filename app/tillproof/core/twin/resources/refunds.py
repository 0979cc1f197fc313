"""Refunds. One succeeds at once, unless its payment was made with a card that says otherwise."""

from tillproof.core.evidence.ledger import RefundStatus
from tillproof.core.money import format_money
from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.account import by_id
from tillproof.core.twin.errors import Refusal, only_one_of
from tillproof.core.twin.listing import CREATED, belonging_to, listing
from tillproof.core.twin.records import Payment, Refund
from tillproof.core.twin.routes import Call, Route, annotate, annotation, retrieval


def refund_payment(call: Call, payment: Payment, amount_minor: int | None, param: str) -> Refund:
    """Refund that much, or the remainder. Every refund of a call is made here."""
    if call.account.dispute_of(payment):
        message = f"Charge {payment.charge_id} has been charged back; cannot issue a refund."
        raise Refusal(message, code="charge_disputed")
    remainder = call.account.refundable_minor(payment)
    if remainder <= 0:
        message = f"Charge {payment.charge_id} has already been refunded."
        raise Refusal(message, code="charge_already_refunded")
    if amount_minor is None:
        amount_minor = remainder
    else:
        p.check_step(amount_minor, payment.currency, param)
    if amount_minor > remainder:
        untouched = remainder == payment.amount_minor
        raise Refusal(
            f"Refund amount ({format_money(amount_minor, payment.currency)}) is greater than "
            f"{'charge amount' if untouched else 'unrefunded amount on charge'} "
            f"({format_money(remainder, payment.currency)})",
            param=param,
        )
    refund = Refund(
        id=call.account.new_id("re"),
        created=call.real_now,
        payment=payment.id,
        amount_minor=amount_minor,
    )
    if payment.new_refunds == "pend":
        refund.status, refund.outcome = RefundStatus.PENDING, RefundStatus.SUCCEEDED
    elif payment.new_refunds == "fail":
        refund.outcome = RefundStatus.FAILED
    call.account.refunds.append(refund)
    return refund


def _create(call: Call) -> Refund:
    named = [
        kind.get(call.account, call.params[kind.name], kind.name, status=404)
        for kind in (kinds.CHARGE, kinds.PAYMENT_INTENT)
        if kind.name in call.params
    ]
    if not named:
        raise Refusal(
            "One of the following params should be provided for this request: "
            "payment_intent or charge."
        )
    if named[0] is not named[-1]:
        raise only_one_of("charge", "payment_intent")
    refund = refund_payment(call, named[0], call.params.get("amount"), "amount")
    refund.reason = call.params.get("reason")
    annotate(refund, call.params)
    return refund


def _cancel(call: Call) -> Refund:
    refund = call.target(kinds.REFUND)
    if refund.status is not RefundStatus.REQUIRES_ACTION:
        raise Refusal(
            f"Refund {refund.id} has the status {refund.status}. "
            "Only one that requires action can be canceled."
        )
    refund.status = RefundStatus.CANCELED
    return refund


ROUTES = (
    Route(
        "POST /v1/refunds",
        kinds.REFUND,
        _create,
        # The SDK's types list `currency` too, but Stripe refuses it as unknown.
        p.Group(
            {
                "charge": p.text,
                "payment_intent": p.text,
                "amount": p.amount,
                "reason": p.choice("duplicate fraudulent requested_by_customer"),
                "metadata": p.metadata,
                "refund_application_fee": p.only("false", of=p.boolean),
                "reverse_transfer": p.only("false", of=p.boolean),
            },
            lacks="customer instructions_email origin",
        ),
    ),
    listing(
        "/v1/refunds",
        kinds.REFUND,
        {
            **CREATED,
            "charge": belonging_to(
                kinds.CHARGE, lambda a, r: by_id(a.payments, r.payment).charge_id
            ),
            "payment_intent": belonging_to(kinds.PAYMENT_INTENT, lambda _, refund: refund.payment),
        },
    ),
    retrieval("/v1/refunds/*", kinds.REFUND),
    annotation("/v1/refunds/*", kinds.REFUND, {"metadata": p.metadata}),
    Route("POST /v1/refunds/*/cancel", kinds.REFUND, _cancel, p.Group({})),
)
