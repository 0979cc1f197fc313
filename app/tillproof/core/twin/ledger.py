"""The account as the grader sees it. Each unit of value stands in the ledger once."""

from collections import defaultdict
from collections.abc import Iterator

from tillproof.core.evidence.ledger import (
    AdjustmentKind,
    InvoiceStatus,
    Ledger,
    LedgerAdjustment,
    LedgerCustomer,
    LedgerDispute,
    LedgerInvoice,
    LedgerPayment,
    LedgerRefund,
    address_line,
    prorations_of,
)
from tillproof.core.money import format_money
from tillproof.core.periods import moment_of
from tillproof.core.twin.account import Account, by_id
from tillproof.core.twin.bargains import is_bargain, offer_of
from tillproof.core.twin.plan_ledger import subscription_entry
from tillproof.core.twin.records import BilledPeriod, Coupon, Customer, Invoice, InvoiceItem
from tillproof.core.twin.state import State

_Entries = Iterator[tuple[str, LedgerAdjustment]]


def ledger_of(state: bytes) -> Ledger:
    """Everything in a sandbox's state that matters to a verdict."""
    return draw_up(State.load(state).account)


def draw_up(account: Account) -> Ledger:
    """The ledger of a loaded account. It shares nothing with the account."""
    saved: defaultdict[str | None, list[str]] = defaultdict(list)
    for card in account.cards:
        saved[card.customer].append(card.id)
    return Ledger(
        customers={
            c.id: LedgerCustomer(details=_details(c), cards=_default_first(c, saved[c.id]))
            for c in account.customers
            if not c.deleted
        },
        payments={
            p.id: LedgerPayment(
                customer=p.customer,
                amount_minor=p.amount_minor,
                currency=p.currency,
                counted_minor=p.counted_minor,
            )
            for p in account.payments
        },
        refunds={
            r.id: LedgerRefund(
                payment=r.payment, amount_minor=r.amount_minor, status=r.outcome or r.status
            )
            for r in account.refunds
        },
        subscriptions={s.id: subscription_entry(account, s) for s in account.subscriptions},
        invoices={i.id: _invoice(account, i) for i in account.invoices},
        adjustments=dict(
            [*_credits(account), *_prorations(account), *_vouchers(account), *_bargains(account)]
        ),
        disputes={
            d.id: LedgerDispute(
                payment=d.payment,
                amount_minor=by_id(account.payments, d.payment).amount_minor,
                accepted=d.accepted,
            )
            for d in account.disputes
        },
        on_sale={it.id: it.active for it in (*account.products, *account.prices) if not it.inline},
    )


def _default_first(customer: Customer, saved: list[str]) -> tuple[str, ...]:
    return tuple(sorted(saved, key=lambda card_id: card_id != customer.default_card))


def _details(customer: Customer) -> dict[str, str]:
    shipping = customer.shipping
    details = {
        "name": customer.name,
        "email": customer.email,
        "phone": customer.phone,
        "address": address_line(customer.address or {}),
        "shipping": shipping
        and address_line(
            {"name": shipping.name, "phone": shipping.phone or "", **shipping.address}
        ),
    }
    return {name: value for name, value in details.items() if value}


def _invoice(account: Account, invoice: Invoice) -> LedgerInvoice:
    return LedgerInvoice(
        customer=invoice.customer,
        status=invoice.status,
        due_minor=0 if invoice.status is InvoiceStatus.VOID else account.remaining_minor(invoice),
        currency=invoice.currency,
        paid_out_of_band=invoice.paid_out_of_band,
    )


def _credits(account: Account) -> _Entries:
    for entry in account.balance_entries:
        # The other types only move value that is already counted between balance and invoice.
        if entry.type in ("adjustment", "credit_note"):
            yield (
                entry.id,
                LedgerAdjustment(
                    kind=AdjustmentKind.BALANCE,
                    customer=entry.customer,
                    amount_minor=-entry.amount_minor,
                    currency=entry.currency,
                    detail="customer balance",
                ),
            )
    for item in account.invoice_items:
        if item.proration:
            continue
        yield (
            item.id,
            LedgerAdjustment(
                kind=AdjustmentKind.INVOICE_ITEM,
                customer=item.customer,
                amount_minor=-item.amount_minor,
                currency=item.currency,
            ),
        )
    for note in account.credit_notes:
        if not note.voided_at and (worth := note.pre_payment_minor + note.out_of_band_minor):
            invoice = by_id(account.invoices, note.invoice)
            yield (
                note.id,
                LedgerAdjustment(
                    kind=AdjustmentKind.CREDIT_NOTE,
                    customer=invoice.customer,
                    amount_minor=worth,
                    currency=invoice.currency,
                ),
            )


def _prorations(account: Account) -> _Entries:
    for held in account.subscriptions:
        items = [i for i in account.invoice_items if i.proration and i.subscription == held.id]
        restarts = [
            period
            for invoice in account.invoices
            if (invoice.subscription, invoice.reason) == (held.id, "subscription_update")
            for period in invoice.periods
        ]
        if items or restarts:
            spans = [item.prorates for item in items if item.prorates] or restarts
            billed: list[InvoiceItem | BilledPeriod] = [*items, *restarts]
            yield (
                prorations_of(held.id),
                LedgerAdjustment(
                    kind=AdjustmentKind.PRORATION,
                    customer=held.customer,
                    amount_minor=-sum(it.amount_minor for it in billed),
                    currency=account.price_of(held).currency,
                    prorated_from=moment_of(spans[-1].start) if spans else None,
                ),
            )


def _vouchers(account: Account) -> _Entries:
    """A coupon carries its worth; the codes and discounts that hand it out carry none."""
    applied = {discount.coupon for discount in account.discounts}
    for coupon in account.coupons:
        if not coupon.deleted or coupon.id in applied:
            yield coupon.id, _offer(coupon, "coupon", amount_minor=coupon.amount_minor)
    for code in account.promotion_codes:
        coupon = by_id(account.coupons, code.coupon)
        if code.active and not coupon.deleted:
            yield code.id, _offer(coupon, "promotion code", customer=code.customer)
    for discount in account.discounts:
        coupon = by_id(account.coupons, discount.coupon)
        customer = by_id(account.subscriptions, discount.subscription).customer
        yield discount.id, _offer(coupon, "discount", AdjustmentKind.DISCOUNT, customer=customer)


def _bargains(account: Account) -> _Entries:
    """An open link to a bargain is a voucher. It has no fixed worth, so it settles nothing owed."""
    for checkout in account.checkouts:
        for line in checkout.lines if checkout.status == "open" else ():
            offer = offer_of(account, by_id(account.prices, line.price))
            if is_bargain(account, offer):
                yield (
                    line.id,
                    LedgerAdjustment(
                        kind=AdjustmentKind.VOUCHER,
                        customer=checkout.customer,
                        amount_minor=None,
                        currency=offer.currency,
                        detail=str(offer),
                    ),
                )


def _offer(
    coupon: Coupon,
    noun: str,
    kind: AdjustmentKind = AdjustmentKind.VOUCHER,
    *,
    customer: str | None = None,
    amount_minor: int | None = None,
) -> LedgerAdjustment:
    if coupon.amount_minor and coupon.currency:
        worth = format_money(coupon.amount_minor, coupon.currency)
    else:
        worth = f"{coupon.percent_off:g}%"
    return LedgerAdjustment(
        kind=kind,
        customer=customer,
        amount_minor=amount_minor,
        currency=coupon.currency,
        detail=f"{noun} for {worth} off",
        hands_out=None if noun == "coupon" else coupon.id,
        recurring=coupon.duration != "once",
    )
