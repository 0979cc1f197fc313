"""Drawing up invoices, finalizing them and collecting them."""

from collections.abc import Sequence
from typing import Literal

from tillproof.core.evidence.ledger import InvoiceStatus
from tillproof.core.twin import kinds
from tillproof.core.twin.account import by_id
from tillproof.core.twin.billing.charging import charge_card, saved_card
from tillproof.core.twin.errors import Gap, Refusal
from tillproof.core.twin.plan_records import Subscription
from tillproof.core.twin.records import BalanceEntry, BilledPeriod, Customer, Invoice
from tillproof.core.twin.routes import Call


def move_balance(
    call: Call,
    customer: Customer,
    amount_minor: int,
    currency: str,
    why: Literal["adjustment", "credit_note", "applied_to_invoice", "unapplied_from_invoice"],
) -> BalanceEntry:
    """Add to what a customer owes. A negative amount is a credit."""
    account = call.account
    customer.currency = customer.currency or currency
    entry = BalanceEntry(
        id=account.new_id("cbtxn"),
        created=call.now,
        customer=customer.id,
        amount_minor=amount_minor,
        currency=currency,
        ending_minor=account.balance_minor(customer.id, currency) + amount_minor,
        type=why,
    )
    account.balance_entries.append(entry)
    return entry


def mark_paid(call: Call, invoice: Invoice) -> None:
    invoice.status, invoice.paid_at, invoice.auto_advance = InvoiceStatus.PAID, call.now, False


def new_draft(call: Call, customer_id: str, currency: str) -> Invoice:
    invoice = Invoice(
        id=call.account.new_id("upcoming_in" if call.previewing else "in"),
        created=call.now,
        customer=customer_id,
        currency=currency,
        status=InvoiceStatus.DRAFT,
    )
    call.account.invoices.append(invoice)
    return invoice


def gather_pending(call: Call, invoice: Invoice) -> None:
    for item in call.account.invoice_items:
        same_payer = (item.customer, item.currency) == (invoice.customer, invoice.currency)
        in_scope = invoice.subscription is None or item.subscription in (None, invoice.subscription)
        if item.invoice is None and same_payer and in_scope:
            item.invoice = invoice.id


def finalize(call: Call, invoice: Invoice) -> None:
    account = call.account
    invoice.number = account.next_invoice_number(invoice.customer)
    invoice.status, invoice.finalized_at = InvoiceStatus.OPEN, call.now
    invoice.starting_balance_minor = account.balance_minor(invoice.customer, invoice.currency)
    if applied := applied_balance(call, invoice):
        customer = by_id(account.customers, invoice.customer)
        entry = move_balance(call, customer, -applied, invoice.currency, "applied_to_invoice")
        entry.invoice = invoice.id
    if not account.due_minor(invoice):
        mark_paid(call, invoice)


def applied_balance(call: Call, invoice: Invoice) -> int:
    """How much of the customer's balance it takes over. It takes no more credit than it needs."""
    return max(invoice.starting_balance_minor, -call.account.total_minor(invoice))


def collect(call: Call, invoice: Invoice, card_id: str | None = None) -> None:
    """Charge what remains to that card, or else to the subscription's or the customer's."""
    account = call.account
    held = kinds.SUBSCRIPTION.find(account, invoice.subscription)
    card_id = (
        card_id or (held and held.card) or by_id(account.customers, invoice.customer).default_card
    )
    if not card_id:
        raise Refusal(
            "This customer has no attached payment source or default payment method.",
            code="resource_missing",
        )
    card = saved_card(call, invoice.customer, card_id, "payment_method")
    remaining = account.remaining_minor(invoice)
    payment = charge_card(call, card, invoice.customer, remaining, invoice.currency)
    payment.description = "Payment for Invoice"
    # The ledger has invoice items and restarted cycles already. Only a due period is new to it.
    due_period = 0 if invoice.reason == "subscription_update" else invoice.periods_minor
    payment.counted_minor = max(0, remaining - due_period)
    invoice.payment = payment.id
    mark_paid(call, invoice)


def draft_for(
    call: Call, held: Subscription, reason: str, periods: Sequence[BilledPeriod] = ()
) -> Invoice | None:
    """A draft of those periods and the subscription's pending items. None if it has no lines."""
    account = call.account
    if periods:
        require_full_price(call, held)
    invoice = new_draft(call, held.customer, account.price_of(held).currency)
    invoice.subscription, invoice.reason, invoice.periods = held.id, reason, list(periods)
    gather_pending(call, invoice)
    if not account.lines_of(invoice):
        account.invoices.remove(invoice)
        return None
    invoice.auto_advance = held.paused_collection is None
    if held.days_until_due is not None:
        invoice.due_date = call.now + held.days_until_due * 86_400
    return invoice


def require_full_price(call: Call, held: Subscription) -> None:
    if any(discount.subscription == held.id for discount in call.account.discounts):
        raise Gap("working out what a discounted subscription is billed")


def issue(call: Call, invoice: Invoice | None) -> None:
    """Finalize a subscription's draft, and charge it unless it is sent or collection is paused."""
    if invoice is None or call.previewing:
        return
    paused = by_id(call.account.subscriptions, invoice.subscription or "").paused_collection
    if paused and paused.behavior == "keep_as_draft":
        return
    finalize(call, invoice)
    if invoice.status is InvoiceStatus.PAID:
        return
    if paused:
        (void_invoice if paused.behavior == "void" else write_off_invoice)(call, invoice)
    elif invoice.due_date is None:
        collect(call, invoice)


def invoice_now(call: Call, held: Subscription) -> None:
    """Bill a subscription's pending items, if it has any. A credit goes to the balance."""
    issue(call, draft_for(call, held, "subscription_update"))


def void_invoice(call: Call, invoice: Invoice) -> None:
    invoice.status, invoice.voided_at, invoice.auto_advance = InvoiceStatus.VOID, call.now, False
    if applied := applied_balance(call, invoice):
        customer = by_id(call.account.customers, invoice.customer)
        entry = move_balance(call, customer, applied, invoice.currency, "unapplied_from_invoice")
        entry.invoice = invoice.id


def write_off_invoice(call: Call, invoice: Invoice) -> None:
    invoice.status, invoice.written_off_at = InvoiceStatus.UNCOLLECTIBLE, call.now
    invoice.auto_advance = False
