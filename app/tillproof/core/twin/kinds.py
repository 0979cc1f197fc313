"""Stripe's kinds of object, and the records behind each. One record may stand behind several."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Generic

from tillproof.core.twin.account import Account, Line, R
from tillproof.core.twin.errors import Refusal, quoted
from tillproof.core.twin.ids import derive_id
from tillproof.core.twin.plan_records import Item, Price, Product, Schedule, Subscription
from tillproof.core.twin.records import (
    BalanceEntry,
    Card,
    Checkout,
    Clock,
    Coupon,
    CreditLine,
    CreditNote,
    Customer,
    Discount,
    Dispute,
    Event,
    Invoice,
    InvoiceItem,
    Payment,
    PortalSession,
    PromotionCode,
    Purchase,
    Record,
    Refund,
)


@dataclass(frozen=True)
class Kind(Generic[R]):
    name: str
    """The `object` field of its objects."""
    records: Callable[[Account], Sequence[R]]
    id_of: Callable[[R], str] = attrgetter("id")

    def find(self, account: Account, object_id: object) -> R | None:
        return next((r for r in self.records(account) if self.id_of(r) == object_id), None)

    def get(self, account: Account, object_id: str, param: str = "id", *, status: int = 0) -> R:
        """The record, or `resource_missing`: 404 for an id in the path, 400 in a parameter."""
        if (record := self.find(account, object_id)) is None:
            raise self.missing(object_id, param, status=status)
        return record

    def missing(self, object_id: str, param: str = "id", *, status: int = 0) -> Refusal:
        return Refusal(
            f"No such {self.name}: '{quoted(object_id)}'",
            status=status or (404 if param == "id" else 400),
            code="resource_missing",
            param=param,
        )


ACCOUNT = Kind[Record]("account", lambda a: [Record(id=derive_id("acct", a.salt), created=0)])
CUSTOMER = Kind[Customer]("customer", lambda a: [c for c in a.customers if not c.deleted])
BALANCE_ENTRY = Kind[BalanceEntry]("customer_balance_transaction", lambda a: a.balance_entries)
CARD = Kind[Card]("payment_method", lambda a: a.cards)
PAYMENT_INTENT = Kind[Payment]("payment_intent", lambda a: a.payments)
CHARGE = Kind[Payment]("charge", lambda a: a.payments, lambda p: p.charge_id)
REFUND = Kind[Refund]("refund", lambda a: a.refunds)
PRODUCT = Kind[Product]("product", lambda a: a.products)
PRICE = Kind[Price]("price", lambda a: a.prices)
PLAN = Kind[Price]("plan", lambda a: [price for price in a.prices if price.interval])
SUBSCRIPTION = Kind[Subscription]("subscription", lambda a: a.subscriptions)
SUBSCRIPTION_ITEM = Kind[Item](
    "subscription_item", lambda a: [item for s in a.subscriptions for item in s.items]
)
INVOICE = Kind[Invoice]("invoice", lambda a: a.invoices)
INVOICE_LINE = Kind[Line]("line_item", lambda a: [x for i in a.invoices for x in a.lines_of(i)])
INVOICE_PAYMENT = Kind[Invoice](
    "invoice_payment",
    lambda a: [i for i in a.invoices if i.payment],
    lambda i: derive_id("inpay", i.id),
)
INVOICE_ITEM = Kind[InvoiceItem]("invoiceitem", lambda a: a.invoice_items)
CREDIT_NOTE = Kind[CreditNote]("credit_note", lambda a: a.credit_notes)
CREDIT_LINE = Kind[CreditLine](
    "credit_note_line_item", lambda a: [line for n in a.credit_notes for line in n.lines]
)
COUPON = Kind[Coupon]("coupon", lambda a: [c for c in a.coupons if not c.deleted])
ANY_COUPON = Kind[Coupon]("coupon", lambda a: a.coupons)
PROMOTION_CODE = Kind[PromotionCode]("promotion_code", lambda a: a.promotion_codes)
DISCOUNT = Kind[Discount]("discount", lambda a: a.discounts)
SCHEDULE = Kind[Schedule]("subscription_schedule", lambda a: a.schedules)
DISPUTE = Kind[Dispute]("dispute", lambda a: a.disputes)
CHECKOUT = Kind[Checkout]("checkout.session", lambda a: a.checkouts)
PURCHASE = Kind[Purchase]("item", lambda a: [line for c in a.checkouts for line in c.lines[::-1]])
PORTAL_SESSION = Kind[PortalSession]("billing_portal.session", lambda a: [])
CLOCK = Kind[Clock]("test_helpers.test_clock", lambda a: a.clocks)
EVENT = Kind[Event]("event", lambda a: a.events)
