"""What falls due as time passes. Only a test clock, or a preview, lets it pass."""

from tillproof.core.evidence.ledger import InvoiceStatus
from tillproof.core.twin.billing.cycles import open_period
from tillproof.core.twin.billing.invoicing import draft_for, issue
from tillproof.core.twin.billing.phases import (
    enter_phase,
    follow_end_behavior,
    items_for,
    release_schedule,
)
from tillproof.core.twin.errors import Gap, Refusal
from tillproof.core.twin.plan_records import Schedule, Subscription
from tillproof.core.twin.records import Invoice
from tillproof.core.twin.routes import Call, annotate

_DRAFT_SECONDS = 3600


def run_until(call: Call, held: Subscription, until: int) -> None:
    """Play out, in order, all that is due to a subscription up to and including `until`."""
    while (moment := min(_moments(call, held), default=until + 1)) <= until:
        _play(call.at(moment), held)


def _drafts(call: Call, held: Subscription) -> list[Invoice]:
    return [
        invoice
        for invoice in call.account.invoices
        if (invoice.subscription, invoice.status) == (held.id, InvoiceStatus.DRAFT)
        and invoice.auto_advance
        and not call.previewing
    ]


def _moments(call: Call, held: Subscription) -> list[int]:
    moments = [draft.created + _DRAFT_SECONDS for draft in _drafts(call, held)]
    if held.ended_at:
        return moments
    schedule, paused = call.account.schedule_of(held), held.paused_collection
    due = (
        held.cancel_at,
        None if held.paused_at else held.billed_until,
        schedule.phases[schedule.current].end if schedule else None,
        paused.resumes_at if paused else None,
    )
    return moments + [moment for moment in due if moment]


def _play(call: Call, held: Subscription) -> None:
    for draft in _drafts(call, held):
        if draft.created + _DRAFT_SECONDS <= call.now:
            _issue_unattended(call, held, draft)
    if held.ended_at:
        return
    if held.paused_collection and held.paused_collection.resumes_at == call.now:
        held.paused_collection = None
    schedule = call.account.schedule_of(held)
    if held.cancel_at == call.now:
        held.ended_at = call.now
        if schedule:
            schedule.status, schedule.closed_at = "completed", call.now
        draft_for(call, held, "subscription_cycle")
        return
    if schedule and schedule.phases[schedule.current].end == call.now:
        _next_phase(call, held, schedule)
    if held.billed_until == call.now and not held.paused_at:
        renewal = open_period(call, held, "subscription_cycle")
        if held.paused_collection:
            issue(call, renewal)


def _issue_unattended(call: Call, held: Subscription, draft: Invoice) -> None:
    draft.auto_advance = held.paused_collection is None
    try:
        issue(call, draft)
    except Refusal as failure:
        raise Gap("a renewal that cannot be paid") from failure


def _next_phase(call: Call, held: Subscription, schedule: Schedule) -> None:
    if schedule.current == len(schedule.phases) - 1:
        release_schedule(call, schedule)
        return
    schedule.current += 1
    phase, account = schedule.phases[schedule.current], call.account
    if held.billed_until == call.now:
        # On a renewal there is nothing to prorate, and the new period is billed next.
        new_interval = account.interval_of(phase.items[0]) is not account.interval_of(held.items[0])
        if new_interval or phase.billing_cycle_anchor == "phase_start":
            held.anchor = call.now
        held.items = items_for(call, held, phase)
        if phase.metadata:
            annotate(held, {"metadata": phase.metadata})
    else:
        enter_phase(call, held, phase, phase.proration_behavior, begins=True)
    follow_end_behavior(call, schedule, phase.proration_behavior)
