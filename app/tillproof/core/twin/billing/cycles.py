"""A subscription's periods: starting one, trials, and coming to an end."""

from datetime import UTC, datetime

from tillproof.core.periods import add_months, renewal_after
from tillproof.core.twin.billing.invoicing import draft_for, invoice_now, issue
from tillproof.core.twin.billing.prorating import billed_period, prorate_end
from tillproof.core.twin.errors import Refusal
from tillproof.core.twin.plan_records import Subscription
from tillproof.core.twin.records import Invoice
from tillproof.core.twin.routes import Call

MAX_TRIAL_SECONDS = 730 * 86_400


def months_after(moment: int, months: int) -> int:
    return int(add_months(datetime.fromtimestamp(moment, UTC), months).timestamp())


def open_period(call: Call, held: Subscription, reason: str) -> Invoice | None:
    """Begin a period now that runs to the anchor's next renewal, and draft its invoice."""
    end = renewal_after(
        datetime.fromtimestamp(call.now, UTC),
        anchor=datetime.fromtimestamp(held.anchor, UTC),
        interval=call.account.interval_of(held.items[0]),
    )
    held.period_start, held.billed_until = call.now, int(end.timestamp())
    held.cycle_start, held.prorated_minor = None, 0
    if held.cancel_at_period_end:
        held.cancel_at = held.billed_until
    for item in held.items:
        item.billed_minor = call.account.cost_minor(item)
    if held.period_end < held.billed_until:
        prorate_end(call, held, held.period_end)
    periods = [billed_period(i, i.billed_minor, call.now, held.billed_until) for i in held.items]
    return draft_for(call, held, reason, periods)


def restart_cycle(call: Call, held: Subscription) -> None:
    """Move the anchor to now, and bill a whole period at once."""
    held.anchor = call.now
    issue(call, open_period(call, held, "subscription_update"))


def check_trial_end(call: Call, end: int) -> None:
    if not call.now < end <= call.now + MAX_TRIAL_SECONDS:
        message = "trial_end must be in the future, and at most two years away."
        raise Refusal(message, param="trial_end")


def begin_trial(call: Call, held: Subscription, end: int) -> None:
    """Bill nothing until `end`, from which renewals then count."""
    if not held.trialing:
        held.trial_start = held.period_start = call.now
    held.trial_end = held.anchor = held.billed_until = end
    held.cycle_start, held.prorated_minor = None, 0
    if held.cancel_at_period_end:
        held.cancel_at = end
    for item in held.items:
        item.billed_minor = 0


def set_end(call: Call, held: Subscription, end: int | None, proration_behavior: str) -> None:
    """Set or clear the date on which it ends. One inside the period is prorated."""
    if end == held.cancel_at:
        return
    period_end = held.period_end
    held.cancel_at, held.canceled_at = end, call.now if end else None
    if end is None:
        held.comment = held.feedback = None
    if held.period_end != period_end and proration_behavior != "none":
        prorate_end(call, held, held.period_end)
        if proration_behavior == "always_invoice":
            invoice_now(call, held)


def end_now(call: Call, held: Subscription, *, prorate: bool, invoice: bool) -> None:
    account = call.account
    if prorate:
        prorate_end(call, held, call.now)
    if invoice:
        invoice_now(call, held)
    elif not prorate:
        account.invoice_items = [
            item
            for item in account.invoice_items
            if item.invoice or not (item.proration and item.subscription == held.id)
        ]
    if schedule := account.schedule_of(held):
        schedule.status, schedule.closed_at = "canceled", call.now
    held.ended_at = held.canceled_at = call.now
    held.cancel_at, held.cancel_at_period_end = None, False
    for unpaid in account.invoices:
        if unpaid.subscription == held.id:
            unpaid.auto_advance = False
