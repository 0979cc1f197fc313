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
    StartPrice,
    StartSubscription,
)
from tillproof.core.twin.account import Account, by_id
from tillproof.core.twin.ids import derive_id
from tillproof.core.twin.plan_records import Item, Price, Product, Subscription
from tillproof.core.twin.records import (
    BilledPeriod,
    Card,
    Checkout,
    Customer,
    Dispute,
    Invoice,
    Payment,
    Purchase,
    Refund,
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
    opened = min((_seconds(it.created_at) for it in start.customers), default=0)
    for price in start.prices:
        _add_price(account, price, opened)
    for subscription in start.subscriptions:
        _add_subscription(account, subscription)
    for invoice in start.invoices:
        _add_invoice(account, invoice)
    return State(account=account, faults=[ArmedFault(fault=fault) for fault in faults]).dump()


def _seconds(moment: datetime) -> int:
    return int(moment.timestamp())


def _add_customer(account: Account, start: StartCustomer) -> None:
    card_id = derive_id("pm", start.id)
    account.customers.append(
        Customer(
            id=start.id,
            created=_seconds(start.created_at),
            name=start.name,
            email=start.email,
            address=start.address.model_dump(),
            metadata={**start.metadata, "timezone": start.timezone},
            default_card=card_id,
        )
    )
    account.cards.append(Card(id=card_id, created=_seconds(start.created_at), customer=start.id))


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
            card=derive_id("pm", start.customer),
            new_refunds=start.new_refunds,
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
                status=start.refund_status,
            )
        )
    if dispute := start.dispute:
        opened = _seconds(dispute.created_at)
        account.disputes.append(
            Dispute(id=dispute.id, created=opened, payment=start.id, reason=dispute.reason)
        )
    if start.line_items:
        _add_checkout(account, start)


def _add_checkout(account: Account, start: StartPayment) -> None:
    created = _seconds(start.created_at)
    lines = []
    for bought in start.line_items:
        product = Product(id=account.new_id("prod"), created=created, name=bought.name)
        price = Price(
            id=account.new_id("price"),
            created=created,
            product=product.id,
            amount_minor=bought.unit_minor,
            currency=start.currency,
        )
        for sold in (product, price):
            sold.active, sold.inline = False, True
        account.products.append(product)
        account.prices.append(price)
        line_id = account.new_id("li")
        lines.append(
            Purchase(id=line_id, created=created, price=price.id, quantity=bought.quantity)
        )
    account.checkouts.append(
        Checkout(
            id=account.new_id("cs_test"),
            created=created,
            lines=lines,
            status="complete",
            customer=start.customer,
            payment=start.id,
            metadata={"order_number": start.order_number},
        )
    )


def _add_subscription(account: Account, start: StartSubscription) -> None:
    created = _seconds(start.anchor)
    item = Item(
        id=derive_id("si", start.id),
        created=created,
        subscription=start.id,
        price=_price_for(account, start),
        billed_minor=0 if start.trialing else start.amount_minor,
    )
    subscription = Subscription(
        id=start.id,
        created=created,
        customer=start.customer,
        items=[item],
        anchor=created,
        period_start=_seconds(start.period_start),
        billed_until=_seconds(start.period_end),
        card=derive_id("pm", start.customer),
    )
    if start.trialing:
        subscription.trial_start = subscription.period_start
        subscription.trial_end = subscription.anchor = subscription.billed_until
    if start.ends_at_period_end:
        subscription.cancel_at_period_end = True
        subscription.cancel_at = subscription.billed_until
        subscription.canceled_at = subscription.period_start
    account.subscriptions.append(subscription)
    customer = by_id(account.customers, start.customer)
    customer.currency = customer.currency or start.currency


def _price_for(account: Account, start: StartSubscription) -> str:
    """Subscriptions of one name share a product, and a price too if their terms are equal."""
    terms = (_product_id(account, start.name), start.amount_minor, start.currency, start.interval)
    for price in account.prices:
        if (price.product, price.amount_minor, price.currency, price.interval) == terms:
            return price.id
    price_id = derive_id("price", ":".join(map(str, terms)))
    plan = start.model_dump(include={"name", "amount_minor", "currency", "interval"})
    _add_price(account, StartPrice(id=price_id, **plan), _seconds(start.anchor))
    return price_id


def _product_id(account: Account, name: str) -> str:
    return derive_id("prod", f"{account.salt}:{name}")


def _add_price(account: Account, start: StartPrice, created: int) -> None:
    product_id = _product_id(account, start.name)
    if all(product.id != product_id for product in account.products):
        account.products.append(Product(id=product_id, created=created, name=start.name))
    terms = start.model_dump(exclude={"name"})
    account.prices.append(Price(created=created, product=product_id, **terms))


def _add_invoice(account: Account, start: StartInvoice) -> None:
    created = _seconds(start.created_at)
    subscription = by_id(account.subscriptions, start.subscription)
    period = BilledPeriod(
        item=subscription.items[0].id,
        price=subscription.items[0].price,
        amount_minor=start.amount_minor,
        start=subscription.period_start,
        end=subscription.billed_until,
    )
    first = subscription.period_start == subscription.created
    invoice = Invoice(
        id=start.id,
        created=created,
        customer=start.customer,
        currency=start.currency,
        status=InvoiceStatus.PAID if start.payment else InvoiceStatus.OPEN,
        subscription=start.subscription,
        periods=[period],
        reason="subscription_create" if first else "subscription_cycle",
        number=account.next_invoice_number(start.customer),
        payment=start.payment,
        finalized_at=created,
    )
    if start.payment:
        invoice.paid_at = by_id(account.payments, start.payment).created
    else:
        # The end of the current period is the one date that is sure to be in the future.
        days = max(1, -((created - subscription.billed_until) // _DAY_SECONDS))
        subscription.days_until_due = days
        invoice.due_date = created + days * _DAY_SECONDS
        invoice.auto_advance = True
    account.invoices.append(invoice)
