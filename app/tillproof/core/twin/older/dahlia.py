"""Dahlia renamed Checkout's modes, and later told a refund whose it is."""

from tillproof.core.twin.older.change import Before, Change

MARCH = Change(
    version="2026-03-25.dahlia",
    shapes={"checkout.session": Before(had=lambda view, record, newer: {"ui_mode": "hosted"})},
)
JULY = Change(
    version="2026-07-29.dahlia",
    shapes={"refund": Before(lacked="customer customer_account payment_method")},
)
