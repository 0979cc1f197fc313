"""A subscription as the grader sees it, with whatever its schedule has in store."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from tillproof.core.evidence.ledger import (
    LedgerPause,
    LedgerSubscription,
    PlanItem,
    ScheduledPlan,
    plan_minor,
)
from tillproof.core.periods import moment_of
from tillproof.core.twin.account import Account, by_id
from tillproof.core.twin.plan_records import Choice, Schedule, Subscription


def plan_of(account: Account, choices: Iterable[Choice]) -> tuple[PlanItem, ...]:
    return tuple(
        PlanItem(
            price=chosen.price,
            name=account.name_of(price := by_id(account.prices, chosen.price)),
            unit_minor=price.amount_minor,
            interval=account.interval_of(chosen),
            quantity=chosen.quantity,
        )
        for chosen in sorted(choices, key=lambda chosen: chosen.price)
    )


def subscription_entry(account: Account, held: Subscription) -> LedgerSubscription:
    plan, schedule = plan_of(account, held.items), account.schedule_of(held)
    ends_at = held.ends_at
    if schedule and schedule.end_behavior == "cancel":
        ends_at = schedule.phases[-1].end
    pause = LedgerPause() if held.paused_at else None
    if held.paused_collection and not pause:
        pause = LedgerPause(resumes_at=moment_of(held.paused_collection.resumes_at))
    return LedgerSubscription(
        customer=held.customer,
        amount_minor=plan_minor(plan),
        currency=account.price_of(held).currency,
        ends_at=moment_of(ends_at),
        ended=held.ended_at is not None,
        terms={"collection_method": held.collection_method, "card": held.card or ""},
        plan=plan,
        scheduled=tuple(_later_plans(account, schedule, plan)) if schedule else (),
        anchor=moment_of(held.anchor),
        restarts=tuple(
            datetime.fromtimestamp(phase.start, UTC)
            for phase in (schedule.phases[schedule.current + 1 :] if schedule else ())
            if phase.billing_cycle_anchor == "phase_start"
        ),
        renews_at=moment_of(held.billed_until),
        trial_end=moment_of(held.trial_end),
        pause=pause,
    )


def _later_plans(
    account: Account, schedule: Schedule, plan: tuple[PlanItem, ...]
) -> Iterator[ScheduledPlan]:
    for phase in schedule.phases[schedule.current + 1 :]:
        if (later := plan_of(account, phase.items)) != plan:
            yield ScheduledPlan(starts_at=datetime.fromtimestamp(phase.start, UTC), plan=later)
        plan = later
