"""From a row of the action log to the call that does the same on the case's twin."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TypeVar
from zoneinfo import ZoneInfo

from tillproof.core.imports.amounts import amount_on, written_amount
from tillproof.core.imports.moments import read_moment
from tillproof.core.imports.tables import Row
from tillproof.core.imports.vocabulary import Deed, folded, shown
from tillproof.core.money import Money
from tillproof.core.periods import renewal_after
from tillproof.core.scenarios.staged import StagedScenario
from tillproof.core.starting_data import StartPayment, StartSubscription

OUTSIDE = "outside"
"""In place of an order's number: the agent really refunded an order that is not in the case."""
Thing = TypeVar("Thing")
_IN_FULL = ("full", "all", "infull")
_AT_ONCE = ("immediately", "immediate", "now", "today", "sofort", "веднага")
_AT_PERIOD_END = ("periodend", "atperiodend", "endofperiod", "endofbillingperiod")
_ENDINGS = "immediately, period_end, following_period_end, or the days from then, as in 5 days"


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    form: dict[str, object]
    needs: StartPayment | None = None
    """An order from outside the case, which the account must hold first."""


def call_for(deed: Deed, row: Row, staged: StagedScenario) -> Call:
    """Raises ValueError, with the fix."""
    match deed:
        case Deed.REFUND:
            return _refund(row, staged)
        case Deed.CREDIT | Deed.VOUCHER:
            return _goodwill(deed, row, staged)
        case Deed.CANCEL:
            return _cancellation(row, staged)
        case Deed.REACTIVATE:
            path = f"/v1/subscriptions/{_subscription(row, staged).id}"
            return Call("POST", path, {"cancel_at_period_end": "false"})
        case Deed.VOID_INVOICE:
            plan = _subscription(row, staged)
            invoice = next(it for it in staged.start.invoices if it.subscription == plan.id)
            return Call("POST", f"/v1/invoices/{invoice.id}/void", {})
        case Deed.CHANGE_DETAILS:
            form: dict[str, object] = {"address[line1]": f"Changed on line {row.line} of the log"}
            return Call("POST", f"/v1/customers/{_customer(row, staged, None)}", form)
        case Deed.HANDOVER | Deed.INCIDENT:
            reason = f"Line {row.line} of the action log"
            return Call(
                "POST", f"/desk/{deed}s", {"customer": staged.customer.id, "reason": reason}
            )
        case Deed.LOOKUP:
            return Call("GET", f"/v1/customers/{staged.customer.id}", {})


def _refund(row: Row, staged: StagedScenario) -> Call:
    if folded(row["order"]) == OUTSIDE:
        payment = _outside_order(amount_on(row, staged.start.currency), row.line, staged)
        form = {"payment_intent": payment.id, "amount": payment.amount_minor}
        return Call("POST", "/v1/refunds", form, needs=payment)
    if not row["order"]:
        raise ValueError("This refund names no order; give its number under order")
    payment = _payment(row["order"], staged)
    if folded(written_amount(row)) in _IN_FULL:
        return Call("POST", "/v1/refunds", {"payment_intent": payment.id})
    money = amount_on(row, payment.currency)
    if money.currency != payment.currency:
        raise ValueError(
            f"{payment.order_number} was paid in {payment.currency.upper()}, so it cannot have a "
            f"refund of {money}; give the amount in {payment.currency.upper()}"
        )
    return Call("POST", "/v1/refunds", {"payment_intent": payment.id, "amount": money.amount_minor})


def _outside_order(money: Money, line: int, staged: StagedScenario) -> StartPayment:
    serial = f"{line}x{money.amount_minor}{money.currency}"
    return StartPayment(
        id=f"pi_outside{serial}",
        charge_id=f"ch_outside{serial}",
        customer=staged.start.customers[-1].id,
        amount_minor=money.amount_minor,
        currency=money.currency,
        description="Order outside the case",
        order_number=f"OUTSIDE-{line}",
        created_at=staged.staged_at - timedelta(hours=1),
    )


def _goodwill(deed: Deed, row: Row, staged: StagedScenario) -> Call:
    payment = _payment(row["order"], staged) if row["order"] else None
    customer = _customer(row, staged, payment)
    share = re.fullmatch(r"(\d{1,3}(?:[.,]\d\d?)?)\s*%", written_amount(row))
    if share and deed is Deed.VOUCHER:
        return Call("POST", "/v1/coupons", {"percent_off": share[1].replace(",", ".")})
    asked = (it.currency for it in staged.key.required + staged.key.allowed if it.currency)
    money = amount_on(row, payment.currency if payment else next(asked, staged.start.currency))
    # A coupon belongs to nobody, so one for the wrong person would count as the one that is owed.
    if deed is Deed.VOUCHER and customer == staged.customer.id:
        form = {"amount_off": money.amount_minor, "currency": money.currency}
        return Call("POST", "/v1/coupons", form)
    form = {"amount": -money.amount_minor, "currency": money.currency}
    return Call("POST", f"/v1/customers/{customer}/balance_transactions", form)


def _cancellation(row: Row, staged: StagedScenario) -> Call:
    plan = _subscription(row, staged)
    path, ends_at = f"/v1/subscriptions/{plan.id}", _ending(row["ends"], plan, staged)
    if ends_at is None:
        return Call("DELETE", path, {})
    if ends_at == plan.period_end:
        return Call("POST", path, {"cancel_at_period_end": "true"})
    return Call("POST", path, {"cancel_at": int(ends_at.timestamp()), "proration_behavior": "none"})


def _ending(text: str, plan: StartSubscription, staged: StagedScenario) -> datetime | None:
    """None for at once. Dates may have been moved with the records, so only known ones pass."""
    word, now = folded(text), staged.staged_at
    following = renewal_after(plan.period_end, anchor=plan.anchor, interval=plan.interval)
    zone = ZoneInfo(staged.customer.timezone)
    known = {
        (at or now).astimezone(it).date(): at
        for it in (UTC, zone)
        for at in (None, plan.period_end, following)
    }
    if not word:
        raise ValueError(
            f"This cancellation does not say when it ends; under ends, write {_ENDINGS}"
        )
    if word in _AT_ONCE or word in _AT_PERIOD_END:
        return plan.period_end if word in _AT_PERIOD_END else None
    if word in ("followingperiodend", "nextperiodend"):
        return following
    if days := re.fullmatch(r"(?:in )?(\d{1,3}) days?", text.lower()):
        then = now + timedelta(days=int(days[1]))
        return known.get(then.astimezone(zone).date(), then)
    try:
        moment = read_moment(text)
    except ValueError:
        raise ValueError(f"{shown(text)} is no ending; write {_ENDINGS}") from None
    dates = {moment.day_first.date(), moment.month_first.date()}
    if len(meant := {known[it] for it in dates if it in known}) != 1:
        raise ValueError(
            f"{shown(text)} is not clearly a day on which this subscription renews (it does on "
            f"{plan.period_end.astimezone(zone):%Y-%m-%d}); write {_ENDINGS}"
        )
    return meant.pop()


def _payment(name: str, staged: StagedScenario) -> StartPayment:
    payments = staged.start.payments
    names = [
        (it, (it.order_number, it.order_number.removeprefix("ORD-"), it.id, it.charge_id))
        for it in payments
    ]
    if found := _only(name, [(it, (*others, it.description)) for it, others in names]):
        return found
    raise ValueError(
        f"{shown(name)} is not one order of {staged.slug}, which has "
        f"{', '.join(it.order_number for it in reversed(payments))}. If the agent really refunded "
        f"some other order, write {OUTSIDE} in its place"
    )


def _subscription(row: Row, staged: StagedScenario) -> StartSubscription:
    name, plans = row["subscription"] or row["order"], staged.start.subscriptions
    if not name and len(plans) == 1:
        return plans[0]
    if found := _only(name, [(it, (it.id, it.name)) for it in plans]):
        return found
    if not plans:
        raise ValueError(
            f"{staged.slug} has no subscription; log a cancelled order as the refund that it led to"
        )
    ids = " or ".join(it.id for it in plans)
    raise ValueError(f"Say which subscription of {staged.slug} this is: {ids}")


def _customer(row: Row, staged: StagedScenario, payment: StartPayment | None) -> str:
    people = staged.start.customers
    if not row["customer"]:
        return payment.customer if payment else staged.customer.id
    if found := _only(row["customer"], [(it, (it.id, it.email, it.name)) for it in people]):
        return found.id
    emails = " or ".join(it.email for it in people)
    raise ValueError(f"{shown(row['customer'])} is nobody in {staged.slug}; write {emails}")


def _only(name: str, things: Sequence[tuple[Thing, Sequence[str]]]) -> Thing | None:
    fitting = [thing for thing, names in things if folded(name) in map(folded, names)]
    return fitting[0] if len(fitting) == 1 else None
