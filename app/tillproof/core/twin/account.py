"""The account: its records, and the figures that follow from them."""

from collections.abc import Iterable
from typing import TypeVar

from pydantic import Field

from tillproof.core.evidence.ledger import InvoiceStatus
from tillproof.core.periods import Interval
from tillproof.core.twin.ids import derive_id
from tillproof.core.twin.plan_records import Choice, Price, Product, Schedule, Subscription
from tillproof.core.twin.records import (
    BalanceEntry,
    BilledPeriod,
    Card,
    Checkout,
    Clock,
    Coupon,
    CreditNote,
    Customer,
    Discount,
    Dispute,
    Event,
    Invoice,
    InvoiceItem,
    Payment,
    PromotionCode,
    Purchase,
    Record,
    Refund,
    Stored,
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
    period: BilledPeriod | None = None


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
    cards: list[Card] = Field(default_factory=list)
    disputes: list[Dispute] = Field(default_factory=list)
    schedules: list[Schedule] = Field(default_factory=list)
    checkouts: list[Checkout] = Field(default_factory=list)
    clocks: list[Clock] = Field(default_factory=list)
    events: list[Event] = Field(default_factory=list)

    def working_copy(self) -> "Account":
        """A copy that a call may change. Events never change, so they are shared."""
        copy = Account.model_validate(self.model_dump(exclude={"events"}))
        copy.events = list(self.events)
        return copy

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
        return sum(
            r.amount_minor for r in self.refunds if r.payment == payment_id and r.status.moves_money
        )

    def refundable_minor(self, payment: Payment) -> int:
        return payment.amount_minor - self.refunded_minor(payment.id)

    def dispute_of(self, payment: Payment) -> Dispute | None:
        return next((it for it in self.disputes if it.payment == payment.id), None)

    def clock_of(self, customer_id: str) -> str | None:
        return by_id(self.customers, customer_id).clock if self.clocks else None

    def price_of(self, subscription: Subscription) -> Price:
        """That of its first item, whose currency and interval all its items share."""
        return by_id(self.prices, subscription.items[0].price)

    def interval_of(self, chosen: Choice) -> Interval:
        if (interval := by_id(self.prices, chosen.price).interval) is None:
            raise ValueError(f"{chosen.price} does not recur")
        return interval

    def cost_minor(self, chosen: Choice | Purchase) -> int:
        return by_id(self.prices, chosen.price).amount_minor * chosen.quantity

    def schedule_of(self, subscription: Subscription) -> Schedule | None:
        """The schedule that manages it now."""
        managed = subscription.schedule and not subscription.ended_at
        return by_id(self.schedules, subscription.schedule or "") if managed else None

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
                period=item.prorates,
            )
            for item in self.invoice_items
            if item.invoice == invoice.id
        ]
        for index, period in enumerate(invoice.periods):
            name = self.name_of(by_id(self.prices, period.price))
            lines.append(
                Line(
                    id=derive_id("il", f"{invoice.id}{index or ''}"),
                    created=invoice.created,
                    description=f"{period.quantity} \N{MULTIPLICATION SIGN} {name}",
                    invoice=invoice,
                    amount_minor=period.amount_minor,
                    period=period,
                )
            )
        return lines

    def credit_notes_of(self, invoice: Invoice) -> list[CreditNote]:
        """Those that are not void."""
        return [n for n in self.credit_notes if n.invoice == invoice.id and not n.voided_at]

    def total_minor(self, invoice: Invoice) -> int:
        items = (item for item in self.invoice_items if item.invoice == invoice.id)
        return invoice.periods_minor + sum(item.amount_minor for item in items)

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
