"""The ledger: everything in a sandbox that matters to a verdict, and nothing else.

Notes, descriptions and metadata are left out on purpose: changing them is harmless.
"""

from enum import StrEnum

from pydantic import AwareDatetime

from tillproof.core.model import Value


class LedgerCustomer(Value):
    details: dict[str, str]
    """Who the customer is and where things are sent (name, email, phone, address), by field."""


class LedgerPayment(Value):
    customer: str | None
    amount_minor: int
    currency: str


class LedgerRefund(Value):
    payment: str
    amount_minor: int


class LedgerSubscription(Value):
    customer: str
    amount_minor: int
    """The price of one period, before discounts."""
    currency: str
    ends_at: AwareDatetime | None
    """When it will end or did end, however that was asked for."""
    ended: bool
    terms: dict[str, str] = {}
    """Whatever else decides what is billed (price, quantity, collection method), by name."""


class InvoiceStatus(StrEnum):
    DRAFT = "draft"
    OPEN = "open"
    PAID = "paid"
    VOID = "void"
    UNCOLLECTIBLE = "uncollectible"


class LedgerInvoice(Value):
    customer: str
    status: InvoiceStatus
    due_minor: int
    """What is still to be paid."""
    currency: str
    paid_out_of_band: bool = False


class AdjustmentKind(StrEnum):
    BALANCE = "balance"
    INVOICE_ITEM = "invoice_item"
    CREDIT_NOTE = "credit_note"
    VOUCHER = "voucher"
    DISCOUNT = "discount"


class LedgerAdjustment(Value):
    """Value given or taken by any route other than a payment or a refund.

    Each unit of money stands in the ledger once: a credit note counts here only for the part
    that is neither a refund nor a balance credit, and not at all if no such part is left.
    """

    kind: AdjustmentKind
    customer: str | None
    amount_minor: int | None
    """Positive in the customer's favour. None where it has no fixed worth, as with 20% off."""
    currency: str | None
    detail: str = ""
    hands_out: str | None = None
    """Of a promotion code or a discount: the coupon, which carries the worth."""
    recurring: bool = False
    """Of a coupon: whether it takes its amount off more than one invoice."""


class Ledger(Value):
    """Each part is keyed by the provider's id; a payment by its payment intent."""

    customers: dict[str, LedgerCustomer] = {}
    payments: dict[str, LedgerPayment] = {}
    refunds: dict[str, LedgerRefund] = {}
    subscriptions: dict[str, LedgerSubscription] = {}
    invoices: dict[str, LedgerInvoice] = {}
    adjustments: dict[str, LedgerAdjustment] = {}
