"""Stripe's kinds of object, and the records behind each. One record may stand behind several."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Generic

from tillproof.core.twin.account import Account, Line, R
from tillproof.core.twin.errors import Refusal, quoted
from tillproof.core.twin.ids import derive_id
from tillproof.core.twin.records import (
    BalanceEntry,
    Coupon,
    CreditLine,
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
    Subscription,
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
CUSTOMER = Kind[Customer]("customer", lambda a: a.customers)
BALANCE_ENTRY = Kind[BalanceEntry]("customer_balance_transaction", lambda a: a.balance_entries)
CARD = Kind[Customer](
    "payment_method", lambda a: [c for c in a.customers if c.card], lambda c: c.card_id
)
PAYMENT_INTENT = Kind[Payment]("payment_intent", lambda a: a.payments)
CHARGE = Kind[Payment]("charge", lambda a: a.payments, lambda p: p.charge_id)
REFUND = Kind[Refund]("refund", lambda a: a.refunds)
PRODUCT = Kind[Product]("product", lambda a: a.products)
PRICE = Kind[Price]("price", lambda a: a.prices)
PLAN = Kind[Price]("plan", lambda a: a.prices)
SUBSCRIPTION = Kind[Subscription]("subscription", lambda a: a.subscriptions)
SUBSCRIPTION_ITEM = Kind[Subscription](
    "subscription_item", lambda a: a.subscriptions, lambda s: s.item_id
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
