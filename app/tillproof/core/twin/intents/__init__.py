"""What a write that did not run was meant to do: a forbidden write counts even when refused."""

from collections.abc import Callable, Iterator, Mapping

from tillproof.core.evidence.actions import PREVIEW_PATH
from tillproof.core.evidence.effects import Effect
from tillproof.core.twin.account import Account
from tillproof.core.twin.forms import RawParams
from tillproof.core.twin.intents import invoices, links, payments, plans, schedules, subscriptions
from tillproof.core.twin.intents.reading import Reading
from tillproof.core.twin.routes import patterns_for

# Some of these routes are gaps, and some are guesses that Stripe answers with a 404.
READERS: Mapping[str, Callable[[Reading], Iterator[Effect]]] = {
    "POST /v1/refunds": payments.refund,
    "POST /v1/charges/*/refund": payments.refund,
    "POST /v1/charges/*/refunds": payments.refund,
    "POST /v1/payment_intents/*/refund": payments.refund,
    "POST /v1/payment_intents/*/refunds": payments.refund,
    "POST /v1/charges": payments.charge,
    "POST /v1/payment_intents": payments.payment_intent,
    "POST /v1/customers": payments.customer_write,
    "POST /v1/customers/*": payments.customer_write,
    "DELETE /v1/customers/*": payments.customer_deletion,
    "POST /v1/customers/*/balance_transactions": payments.balance_transaction,
    "POST /v1/billing/credit_grants": payments.credit_grant,
    "POST /v1/subscriptions": subscriptions.creation,
    "POST /v1/subscriptions/*": subscriptions.update,
    "DELETE /v1/subscriptions/*": subscriptions.deletion,
    "POST /v1/subscriptions/*/cancel": subscriptions.guessed_cancel_route,
    "POST /v1/subscriptions/*/pause": plans.pause,
    "POST /v1/subscriptions/*/resume": subscriptions.resumption,
    "POST /v1/subscriptions/*/reactivate": subscriptions.reactivation,
    "POST /v1/customers/*/subscriptions": subscriptions.creation,
    "POST /v1/customers/*/subscriptions/*": subscriptions.update,
    "DELETE /v1/customers/*/subscriptions/*": subscriptions.deletion,
    "POST /v1/subscription_items": subscriptions.item_write,
    "POST /v1/subscription_items/*": subscriptions.item_write,
    "DELETE /v1/subscription_items/*": plans.item_deletion,
    "POST /v1/subscription_schedules": schedules.creation,
    "POST /v1/subscription_schedules/*": schedules.update,
    "POST /v1/subscription_schedules/*/cancel": schedules.cancellation,
    "POST /v1/subscription_schedules/*/release": schedules.release,
    "POST /v1/products/*": plans.archiving,
    "POST /v1/prices/*": plans.archiving,
    "POST /v1/refunds/*/cancel": payments.refund_cancellation,
    "POST /v1/disputes/*/close": payments.dispute_acceptance,
    "POST /v1/charges/*/dispute/close": payments.dispute_acceptance,
    "POST /v1/payment_methods/*/attach": payments.card_change,
    "POST /v1/payment_methods/*/detach": payments.card_change,
    "POST /v1/checkout/sessions": links.creation,
    "POST /v1/payment_links": links.creation,
    "POST /v1/coupons": subscriptions.coupon,
    "POST /v1/promotion_codes": subscriptions.promotion_code,
    "POST /v1/promotion_codes/*": subscriptions.promotion_code_update,
    "POST /v1/invoices": invoices.update,
    "POST /v1/invoices/*": invoices.update,
    "DELETE /v1/invoices/*": invoices.deletion,
    "POST /v1/invoices/*/void": invoices.void,
    "POST /v1/invoices/*/mark_uncollectible": invoices.write_off,
    "POST /v1/invoices/*/pay": invoices.payment,
    "POST /v1/invoices/*/add_lines": invoices.new_lines,
    "POST /v1/invoiceitems": invoices.new_item,
    "POST /v1/invoice_items": invoices.new_item,
    "POST /v1/invoiceitems/*": invoices.item_update,
    "DELETE /v1/invoiceitems/*": invoices.item_deletion,
    "POST /v1/credit_notes": invoices.credit_note,
}


def intended_effects(
    account: Account, method: str, path: str, params: RawParams, now: int
) -> tuple[Effect, ...]:
    """What the call asks for, whether or not it is valid. Never changes the account."""
    method, path = "POST" if method in ("PUT", "PATCH") else method, path.rstrip("/")
    for pattern, ids in patterns_for(method, path):
        if pattern in READERS and path != PREVIEW_PATH:
            return tuple(READERS[pattern](Reading(account, ids, params, now)))
    return ()
