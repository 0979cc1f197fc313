"""The account: its records, and the figures that follow from them."""

from collections.abc import Iterable
from typing import TypeVar

from pydantic import Field

from tillproof.core.evidence.ledger import InvoiceStatus
from tillproof.core.twin.ids import derive_id
from tillproof.core.twin.records import (
    BalanceEntry,
    Coupon,
    CreditNote,
    Customer,
    Discount,
    Invoice,
    InvoiceItem,
    Payment,
    Price,
    Product,
    PromotionCode,
    Record,
    Refund,
    Stored,
    Subscription,
)

R = TypeVar("R", bound=Record)


def by_id(records: Iterable[R], record_id: str) -> R:
    """Follow a stored reference, which always leads somewhere."""
    return next(record for record in records if record.id == record_id)


class Line(Record):
    """A line of an invoice: a subscription's period, or an invoice item. Never stored."""

    invoice: Invoice
    amount_minor: int
    item: InvoiceItem | None = None


class Account(Stored):
    salt: str
    currency: str
    ids_made: int = 0
    customers: list[Customer] = Field(default_factory=list)
    balance_entries: list[BalanceEntry] = Field(default_factory=list)
    payments: list[Payment] = Field(default_factory=list)
    refunds: list[Refund] = Field(default_factory=list)
    products: list[Product] = Field(default_factory=list)
    prices: list[Price] = Field(default_factory=list)
    subscriptions: list[Subscription] = Field(default_factory=list)
    invoices: list[Invoice] = Field(default_factory=list)
    invoice_items: list[InvoiceItem] = Field(default_factory=list)
    credit_notes: list[CreditNote] = Field(default_factory=list)
    coupons: list[Coupon] = Field(default_factory=list)
    promotion_codes: list[PromotionCode] = Field(default_factory=list)
    discounts: list[Discount] = Field(default_factory=list)

    def new_id(self, prefix: str) -> str:
        self.ids_made += 1
        return derive_id(prefix, f"{self.salt}:{self.ids_made}")

    def currency_of(self, customer: Customer) -> str:
        return customer.currency or self.currency

    def balance_minor(self, customer_id: str, currency: str) -> int:
        return sum(
            entry.amount_minor
            for entry in self.balance_entries
            if (entry.customer, entry.currency) == (customer_id, currency)
        )

    def refunded_minor(self, payment_id: str | None) -> int:
        return sum(refund.amount_minor for refund in self.refunds if refund.payment == payment_id)

    def refundable_minor(self, payment: Payment) -> int:
        return payment.amount_minor - self.refunded_minor(payment.id)

    def price_of(self, subscription: Subscription) -> Price:
        return by_id(self.prices, subscription.price)

    def name_of(self, price: Price) -> str:
        return by_id(self.products, price.product).name

    def lines_of(self, invoice: Invoice) -> list[Line]:
        lines = [
            Line(
                id=derive_id("il", item.id),
                created=item.created,
                description=item.description,
                metadata=item.metadata,
                invoice=invoice,
                amount_minor=item.amount_minor,
                item=item,
            )
            for item in self.invoice_items
            if item.invoice == invoice.id
        ]
        if invoice.subscription and invoice.period_minor is not None:
            name = self.name_of(self.price_of(by_id(self.subscriptions, invoice.subscription)))
            lines.append(
                Line(
                    id=derive_id("il", invoice.id),
                    created=invoice.created,
                    description=f"1 \N{MULTIPLICATION SIGN} {name}",
                    invoice=invoice,
                    amount_minor=invoice.period_minor,
                )
            )
        return lines

    def credit_notes_of(self, invoice: Invoice) -> list[CreditNote]:
        """Those that are not void."""
        return [n for n in self.credit_notes if n.invoice == invoice.id and not n.voided_at]

    def total_minor(self, invoice: Invoice) -> int:
        items = (item for item in self.invoice_items if item.invoice == invoice.id)
        return (invoice.period_minor or 0) + sum(item.amount_minor for item in items)

    def due_minor(self, invoice: Invoice) -> int:
        """What it asks for after the customer's balance and credit notes, paid or not."""
        credited = sum(note.pre_payment_minor for note in self.credit_notes_of(invoice))
        return max(0, self.total_minor(invoice) + invoice.starting_balance_minor - credited)

    def remaining_minor(self, invoice: Invoice) -> int:
        return 0 if invoice.status is InvoiceStatus.PAID else self.due_minor(invoice)

    def next_invoice_sequence(self, customer_id: str) -> int:
        return 1 + sum(i.customer == customer_id and bool(i.number) for i in self.invoices)

    def next_invoice_number(self, customer_id: str) -> str:
        prefix = by_id(self.customers, customer_id).invoice_prefix
        return f"{prefix}-{self.next_invoice_sequence(customer_id):04}"

    def redeemable(self, voucher: Coupon | PromotionCode, now: int) -> bool:
        if isinstance(voucher, Coupon):
            offered = not voucher.deleted
        else:
            offered = voucher.active and self.redeemable(by_id(self.coupons, voucher.coupon), now)
        expired = voucher.expires_at is not None and voucher.expires_at < now
        return offered and not expired and voucher.times_redeemed != voucher.max_redemptions
