"""What a write meant to do to a subscription by way of its schedule."""

from collections.abc import Iterator

from tillproof.core.evidence.effects import Effect, EffectKind
from tillproof.core.twin import kinds
from tillproof.core.twin.forms import Raw
from tillproof.core.twin.intents import subscriptions
from tillproof.core.twin.intents.plans import (
    choice_given,
    date_given,
    on_subscription,
    plan_change,
    plan_given,
    subscription_named,
    trial,
)
from tillproof.core.twin.intents.reading import Reading, amount, entries
from tillproof.core.twin.plan_ledger import plan_of


def creation(call: Reading) -> Iterator[Effect]:
    if "from_subscription" in call.params:
        return update(call)
    return subscriptions.creation(call)


def update(call: Reading) -> Iterator[Effect]:
    held, phases = subscription_named(call), entries(call.params.get("phases"))
    plan = plan_of(call.account, held.items) if held else ()
    begins: Raw | None = None
    for index, phase in enumerate(phases):
        begins = phase.get("start_date", begins)
        starts_at = date_given(begins)
        # A lone phase that starts later is meant as the next one.
        now = begins == "now" or (starts_at.timestamp() <= call.now if starts_at else not index)
        later = plan_given(call, [choice_given(call, it) for it in entries(phase.get("items"))])
        if later != plan:
            yield plan_change(call, later, immediate=now, starts_at=None if now else starts_at)
        whole_phase = phase.get("end_date", "unknown") if phase.get("trial") == "true" else None
        yield from trial(call, phase.get("trial_end", whole_phase))
        given = Reading(call.account, call.ids, phase, call.now)
        yield from subscriptions.discounts(
            given, *((held.id, held.customer) if held else (None, None))
        )
        plan, begins = later, phase.get("end_date")
    if call.params.get("end_behavior") == "cancel":
        schedule = call.find(kinds.SCHEDULE)
        kept = schedule.phases[-1].end if schedule and not phases else None
        yield from subscriptions.cancellation(call, amount(begins) or kept)


def cancellation(call: Reading) -> Iterator[Effect]:
    return subscriptions.cancellation(call, call.now, immediate=True)


def release(call: Reading) -> Iterator[Effect]:
    schedule = call.find(kinds.SCHEDULE)
    ending = schedule and (schedule.status, schedule.end_behavior) == ("active", "cancel")
    if ending and not call.flag("preserve_cancel_date"):
        yield on_subscription(call, EffectKind.REACTIVATION)
