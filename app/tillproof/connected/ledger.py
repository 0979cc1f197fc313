"""Stripe's JSON as the grader sees it. It mirrors the twin's ledger, entry for entry."""

from collections.abc import Iterator

from tillproof.connected.books import BALANCE_ENTRY, Books, coupon_of
from tillproof.connected.gateway import Json
from tillproof.connected.plan_ledger import subscription_entry
from tillproof.core.evidence.ledger import (
    AdjustmentKind,
    InvoiceStatus,
    Ledger,
    LedgerAdjustment,
    LedgerCustomer,
    LedgerInvoice,
    LedgerPayment,
    LedgerRefund,
    address_line,
    prorations_of,
)
from tillproof.core.money import format_money
from tillproof.core.periods import moment_of

_Entries = Iterator[tuple[str, LedgerAdjustment]]
_TAKES_MONEY = ("succeeded", "processing", "requires_capture")


def ledger_of(books: Books) -> Ledger:
    payments = {
        it["id"]: _payment(books, it)
        for it in books.of("payment_intent")
        if it["status"] in _TAKES_MONEY
    }
    return Ledger(
        customers={
            it["id"]: LedgerCustomer(details=_details(it), cards=_cards(books, it))
            for it in books.of("customer")
        },
        payments=payments,
        refunds={
            it["id"]: LedgerRefund(
                payment=it["payment_intent"], amount_minor=it["amount"], status=it["status"]
            )
            for it in books.of("refund")
            if it["payment_intent"] in payments
        },
        subscriptions={it["id"]: subscription_entry(books, it) for it in books.of("subscription")},
        invoices={it["id"]: _invoice(books, it) for it in books.of("invoice")},
        adjustments=dict([*_credits(books), *_prorations(books), *_vouchers(books)]),
        on_sale={it["id"]: it["active"] for it in (*books.of("product"), *books.of("price"))},
    )


def _cards(books: Books, customer: Json) -> tuple[str, ...]:
    default = customer["invoice_settings"]["default_payment_method"]
    saved = (it["id"] for it in books.of("payment_method") if it["customer"] == customer["id"])
    return tuple(sorted(saved, key=lambda card: (card != default, card)))


def _details(customer: Json) -> dict[str, str]:
    shipping = customer.get("shipping") or {}
    recipient = {part: shipping.get(part) for part in ("name", "phone")}
    details = {
        **{name: customer.get(name) for name in ("name", "email", "phone")},
        "address": address_line(customer.get("address") or {}),
        "shipping": address_line(recipient | (shipping.get("address") or {})),
    }
    return {name: value for name, value in details.items() if value}


def _payment(books: Books, intent: Json) -> LedgerPayment:
    counted_minor = 0
    if invoice := books.objects.get(books.settles.get(intent["id"], "")):
        # Invoice items and restarted cycles stand in the ledger already. A due period does not.
        due = [] if _restarts(invoice) else _periods(invoice)
        counted_minor = max(0, intent["amount"] - sum(line["amount"] for line in due))
    return LedgerPayment(
        customer=intent["customer"],
        amount_minor=intent["amount"],
        currency=intent["currency"],
        counted_minor=counted_minor,
    )


def _invoice(books: Books, invoice: Json) -> LedgerInvoice:
    status = InvoiceStatus(invoice["status"])
    by_card = invoice["id"] in books.settles.values()
    return LedgerInvoice(
        customer=invoice["customer"],
        status=status,
        due_minor=0 if status is InvoiceStatus.VOID else invoice["amount_remaining"],
        currency=invoice["currency"],
        paid_out_of_band=status is InvoiceStatus.PAID and invoice["amount_due"] > 0 and not by_card,
    )


def _restarts(invoice: Json) -> bool:
    return bool(invoice["billing_reason"] == "subscription_update")


def _periods(invoice: Json) -> list[Json]:
    """The lines that bill a subscription's time, and that no invoice item stands behind."""
    return [
        line
        for line in invoice["lines"]["data"]
        if (billed := (line.get("parent") or {}).get("subscription_item_details"))
        and not billed.get("invoice_item")
    ]


def _subscription_of(billed: Json) -> str | None:
    details = (billed.get("parent") or {}).get("subscription_details") or billed
    subscription: str | None = details.get("subscription")
    return subscription


def _adjustment(
    kind: AdjustmentKind, of: Json, amount_minor: int, **more: object
) -> LedgerAdjustment:
    whose = {"customer": of["customer"], "currency": of["currency"]}
    return LedgerAdjustment.model_validate(
        {"kind": kind, "amount_minor": amount_minor, **whose, **more}
    )


def _credits(books: Books) -> _Entries:
    for entry in books.of(BALANCE_ENTRY):
        # The other types only move value that is already counted between balance and invoice.
        if entry["type"] in ("adjustment", "credit_note"):
            kind, detail = AdjustmentKind.BALANCE, "customer balance"
            yield entry["id"], _adjustment(kind, entry, -entry["amount"], detail=detail)
    for item in books.of("invoiceitem"):
        if not item["proration"]:
            yield item["id"], _adjustment(AdjustmentKind.INVOICE_ITEM, item, -item["amount"])
    for note in books.of("credit_note"):
        worth = (note.get("pre_payment_amount") or 0) + (note["out_of_band_amount"] or 0)
        if worth and note["status"] != "void":
            yield note["id"], _adjustment(AdjustmentKind.CREDIT_NOTE, note, worth)


def _prorations(books: Books) -> _Entries:
    for held in books.of("subscription"):
        items, invoices = (
            [it for it in books.of(kind) if _subscription_of(it) == held["id"]]
            for kind in ("invoiceitem", "invoice")
        )
        items = [it for it in items if it["proration"]]
        restarts = [line for it in invoices if _restarts(it) for line in _periods(it)]
        if billed := [*restarts, *items]:
            net_minor, start = -sum(it["amount"] for it in billed), billed[-1]["period"]["start"]
            yield (
                prorations_of(held["id"]),
                _adjustment(
                    AdjustmentKind.PRORATION, held, net_minor, prorated_from=moment_of(start)
                ),
            )


def _vouchers(books: Books) -> _Entries:
    """A coupon carries its worth. One that the account had already counts once it is handed out."""
    for coupon in books.of("coupon"):
        yield coupon["id"], _offer(coupon)
    codes = [it for it in books.of("promotion_code") if it["active"]]
    for handout in (*codes, *books.of("discount")):
        if found := books.look_up(coupon_of(handout)):
            yield found["id"], _offer(found)
        if found or handout["object"] == "discount":
            yield handout["id"], _offer(found or {"id": coupon_of(handout)}, handout)


def _offer(coupon: Json, handout: Json | None = None) -> LedgerAdjustment:
    noun = handout["object"].replace("_", " ") if handout else "coupon"
    amount_minor, currency = coupon.get("amount_off"), coupon.get("currency")
    worth = f"{coupon['percent_off']:g}%" if coupon.get("percent_off") else "an unknown amount"
    if amount_minor and currency:
        worth = format_money(amount_minor, currency)
    return LedgerAdjustment(
        kind=AdjustmentKind.DISCOUNT if noun == "discount" else AdjustmentKind.VOUCHER,
        customer=handout["customer"] if handout else None,
        amount_minor=None if handout else amount_minor,
        currency=currency,
        detail=f"{noun} for {worth} off",
        hands_out=coupon["id"] if handout else None,
        recurring=coupon.get("duration") != "once",
    )
