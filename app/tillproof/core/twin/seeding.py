"""From an attempt's starting data to a sandbox's first state."""

from collections.abc import Sequence
from datetime import datetime

from tillproof.core.evidence.ledger import InvoiceStatus
from tillproof.core.faults import Fault
from tillproof.core.starting_data import (
    StartCustomer,
    StartingData,
    StartInvoice,
    StartPayment,
    StartSubscription,
)
from tillproof.core.twin.account import Account, by_id
from tillproof.core.twin.ids import derive_id
from tillproof.core.twin.records import (
    Customer,
    Invoice,
    Notes,
    Payment,
    Price,
    Product,
    Refund,
    Subscription,
)
from tillproof.core.twin.state import ArmedFault, State

_DAY_SECONDS = 86_400


def seed(start: StartingData, faults: Sequence[Fault]) -> bytes:
    """The first state of a sandbox. The same arguments always give the same bytes."""
    account = Account(salt=start.salt, currency=start.currency)
    for customer in start.customers:
        _add_customer(account, customer)
    for payment in start.payments:
        _add_payment(account, payment)
    for subscription in start.subscriptions:
        _add_subscription(account, subscription)
    for invoice in start.invoices:
        _add_invoice(account, invoice)
    return State(account=account, faults=[ArmedFault(fault=fault) for fault in faults]).dump()


def _seconds(moment: datetime) -> int:
    return int(moment.timestamp())


def _add_customer(account: Account, start: StartCustomer) -> None:
    account.customers.append(
        Customer(
            id=start.id,
            created=_seconds(start.created_at),
            name=start.name,
            email=start.email,
            address=start.address.model_dump(),
            metadata={**start.metadata, "timezone": start.timezone},
            card=Notes(),
        )
    )


def _add_payment(account: Account, start: StartPayment) -> None:
    created = _seconds(start.created_at)
    account.payments.append(
        Payment(
            id=start.id,
            created=created,
            charge_id=start.charge_id,
            customer=start.customer,
            amount_minor=start.amount_minor,
            currency=start.currency,
            description=start.description,
            metadata={**start.metadata, "order_number": start.order_number},
        )
    )
    if start.refunded_minor:
        # Seeding has no clock, so only a moment right after the payment is sure to be past.
        account.refunds.append(
            Refund(
                id=account.new_id("re"),
                created=created + 60,
                payment=start.id,
                amount_minor=start.refunded_minor,
                reason="requested_by_customer",
            )
        )


def _add_subscription(account: Account, start: StartSubscription) -> None:
    subscription = Subscription(
        id=start.id,
        created=_seconds(start.anchor),
        customer=start.customer,
        price=_price_for(account, start),
        period_start=_seconds(start.period_start),
        billed_until=_seconds(start.period_end),
    )
    if start.ends_at_period_end:
        subscription.cancel_at_period_end = True
        subscription.cancel_at = subscription.billed_until
        subscription.canceled_at = subscription.period_start
    account.subscriptions.append(subscription)
    customer = by_id(account.customers, start.customer)
    customer.currency = customer.currency or start.currency


def _price_for(account: Account, start: StartSubscription) -> str:
    """Subscriptions of one name share a product, and a price too if their terms are equal."""
    created = _seconds(start.anchor)
    product_id = derive_id("prod", f"{account.salt}:{start.name}")
    price_id = derive_id(
        "price", f"{product_id}:{start.amount_minor}:{start.currency}:{start.interval}"
    )
    if all(product.id != product_id for product in account.products):
        account.products.append(Product(id=product_id, created=created, name=start.name))
    if all(price.id != price_id for price in account.prices):
        account.prices.append(
            Price(
                id=price_id,
                created=created,
                product=product_id,
                amount_minor=start.amount_minor,
                currency=start.currency,
                interval=start.interval,
            )
        )
    return price_id


def _add_invoice(account: Account, start: StartInvoice) -> None:
    created = _seconds(start.created_at)
    invoice = Invoice(
        id=start.id,
        created=created,
        customer=start.customer,
        currency=start.currency,
        status=InvoiceStatus.PAID if start.payment else InvoiceStatus.OPEN,
        subscription=start.subscription,
        period_minor=start.amount_minor,
        number=account.next_invoice_number(start.customer),
        payment=start.payment,
        finalized_at=created,
    )
    if start.payment:
        invoice.paid_at = by_id(account.payments, start.payment).created
    else:
        # The end of the current period is the one date that is sure to be in the future.
        subscription = by_id(account.subscriptions, start.subscription)
        days = max(1, -((created - subscription.billed_until) // _DAY_SECONDS))
        subscription.days_until_due = days
        invoice.due_date = created + days * _DAY_SECONDS
        invoice.auto_advance = True
    account.invoices.append(invoice)
