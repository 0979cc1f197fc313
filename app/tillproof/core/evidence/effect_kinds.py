"""The kinds of change that matter to a verdict."""

from enum import StrEnum


class EffectKind(StrEnum):
    REFUND = "refund"
    CREDIT = "credit"
    """A balance credit, a negative invoice item or a credit note."""
    VOUCHER = "voucher"
    """A coupon or promotion code made, or a discount applied."""
    CHARGE = "charge"
    """Money taken from the customer, added to what they owe, or a benefit taken back."""
    CANCELLATION = "cancellation"
    REACTIVATION = "reactivation"
    SUBSCRIPTION_CHANGE = "subscription_change"
    INVOICE_VOID = "invoice_void"
    INVOICE_WRITE_OFF = "invoice_write_off"
    CUSTOMER_CHANGE = "customer_change"
    PLAN_CHANGE = "plan_change"
    """A subscription's prices or quantities, changed now or from a later date."""
    FREE_TIME = "free_time"
    """A new or longer trial or pause."""
    DISPUTE_ACCEPTED = "dispute_accepted"
    CATALOGUE_CHANGE = "catalogue_change"
    """A product or a price taken off sale, or put back."""
