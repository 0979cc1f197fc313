"""A schedule's phases: reading them from parameters, and putting one in force."""

from tillproof.core.periods import Interval
from tillproof.core.twin import params as p
from tillproof.core.twin.account import by_id
from tillproof.core.twin.billing.changes import (
    Change,
    apply_change,
    check_plan,
    new_item,
    recurring_price,
)
from tillproof.core.twin.billing.cycles import months_after, set_end
from tillproof.core.twin.errors import Gap, Refusal, missing_param, only_one_of
from tillproof.core.twin.plan_records import Choice, Item, Phase, Schedule, Subscription
from tillproof.core.twin.routes import Call, annotate

_SECONDS = {"day": 86_400, "week": 7 * 86_400}
_MAX_PHASES = 10
_MAX_SECONDS = 5 * 366 * 86_400


def replace_phases(call: Call, schedule: Schedule, given: list[p.Params], behavior: str) -> None:
    """Replace all but the past phases. The one that covers now takes hold at once."""
    held = by_id(call.account.subscriptions, schedule.subscription)
    if len(given) > _MAX_PHASES:
        raise Refusal(f"A schedule can have up to {_MAX_PHASES} phases.", param="phases")
    if "start_date" not in given[0]:
        raise Refusal(
            "The subscription schedule update is missing at least one phase with a `start_date` "
            "to anchor end dates to.",
            param="phases",
        )
    phases: list[Phase] = []
    for index, asked in enumerate(given):
        following = given[index + 1].get("start_date") if index + 1 < len(given) else None
        asked = {"end_date": following, **asked} if following and "duration" not in asked else asked
        phases.append(_phase(call, held, asked, f"phases[{index}]", phases[-1] if phases else None))
    starts = [phase.start for phase in phases]
    if (start := schedule.phases[schedule.current].start) not in starts:
        raise Refusal("You can not modify the start date of the current phase.", param="phases")
    phases = phases[starts.index(start) :]
    if phases[0].end < call.now or phases[-1].end <= call.now:
        raise Refusal("You can not update a phase to end in the past.", param="phases")
    schedule.phases[schedule.current :] = phases
    schedule.current += phases[0].end == call.now
    _check_later_phases(schedule)
    enter_phase(
        call, held, schedule.phases[schedule.current], behavior, begins=phases[0].end == call.now
    )


def _check_later_phases(schedule: Schedule) -> None:
    if any(phase.trial_end for phase in schedule.phases[schedule.current + 1 :]):
        raise Gap("a trial in a later phase of a schedule", param="phases")


def _phase(call: Call, held: Subscription, asked: p.Params, name: str, last: Phase | None) -> Phase:
    moments = {key: call.now if value == "now" else value for key, value in asked.items()}
    start = moments.get("start_date") or (last.end if last else call.now)
    if last and start != last.end:
        message = "Each phase must start when the one before it ends, with no gap or overlap."
        raise Refusal(message, param=f"{name}[start_date]")
    items = []
    for index, item in enumerate(asked["items"]):
        param = f"{name}[items][{index}]"
        if (price_id := recurring_price(call, item, param, held.items)) is None:
            raise missing_param(f"{param}[price]")
        items.append(Choice(price=price_id, quantity=item.get("quantity", 1)))
    check_plan(call, items, call.account.price_of(held).currency)
    if "duration" in asked and "end_date" in asked:
        raise only_one_of(f"{name}[duration]", f"{name}[end_date]")
    duration = asked.get("duration", {"interval": call.account.interval_of(items[0])})
    end = moments.get("end_date") or _after(min(start, call.now + _MAX_SECONDS), duration)
    if not start < end <= call.now + _MAX_SECONDS:
        message = "A phase must end after it starts, and at most five years from now."
        raise Refusal(message, param=f"{name}[end_date]")
    phase = Phase(
        start=start,
        end=end,
        items=items,
        proration_behavior=asked.get("proration_behavior", "create_prorations"),
        billing_cycle_anchor=asked.get("billing_cycle_anchor"),
        trial_end=end if asked.get("trial") else moments.get("trial_end"),
    )
    annotate(phase, asked)
    return phase


def _after(start: int, duration: p.Params) -> int:
    unit, count = duration["interval"], int(duration.get("interval_count", 1))
    if unit in _SECONDS:
        return start + _SECONDS[unit] * count
    return months_after(start, Interval(unit).months * count)


def items_for(call: Call, held: Subscription, phase: Phase) -> list[Item]:
    """The phase's items. One whose price the subscription has already keeps its id."""
    kept = {item.price: item for item in held.items}
    return [
        (kept.get(chosen.price) or new_item(call, held.id, chosen.price)).model_copy(
            update={"quantity": chosen.quantity}
        )
        for chosen in phase.items
    ]


def enter_phase(
    call: Call, held: Subscription, phase: Phase, behavior: str, *, begins: bool
) -> None:
    """Put a phase in force in the middle of a period. A trial that it leaves out is over."""
    change = Change(
        items=items_for(call, held, phase),
        proration_behavior=behavior,
        restart=begins and phase.billing_cycle_anchor == "phase_start",
        trial_end=max(phase.trial_end or 0, call.now),
    )
    apply_change(call, held, change)
    if phase.metadata:
        annotate(held, {"metadata": phase.metadata})


def follow_end_behavior(call: Call, schedule: Schedule, behavior: str) -> None:
    """The subscription shows its end only once the last phase is in force."""
    held = by_id(call.account.subscriptions, schedule.subscription)
    ending = schedule.end_behavior == "cancel" and schedule.current == len(schedule.phases) - 1
    end = schedule.phases[-1].end if ending else None
    if end != held.cancel_at:
        held.cancel_at_period_end = False
        set_end(call, held, end, behavior)


def release_schedule(call: Call, schedule: Schedule) -> None:
    schedule.status, schedule.closed_at = "released", call.now
    by_id(call.account.subscriptions, schedule.subscription).schedule = None
