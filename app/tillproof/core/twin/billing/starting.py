"""A new subscription's first period and first invoice."""

from tillproof.core.periods import prorated_minor
from tillproof.core.twin.billing.cycles import (
    begin_trial,
    check_trial_end,
    months_after,
    open_period,
)
from tillproof.core.twin.billing.invoicing import draft_for, issue
from tillproof.core.twin.billing.prorating import billed_period
from tillproof.core.twin.errors import Gap, Refusal, only_one_of
from tillproof.core.twin.plan_records import Subscription
from tillproof.core.twin.records import BilledPeriod
from tillproof.core.twin.routes import Call

_MAX_BACKDATED_SECONDS = 10 * 366 * 86_400


def start_billing(call: Call, held: Subscription) -> None:
    params = call.params
    if "trial_end" in params and "trial_period_days" in params:
        raise only_one_of("trial_end", "trial_period_days")
    days = params.get("trial_period_days")
    trial_end = call.now + days * 86_400 if days else params.get("trial_end", "now")
    shifted = params.keys() & {"backdate_start_date", "billing_cycle_anchor"}
    if trial_end != "now":
        if shifted:
            raise Gap(f"a trial together with {min(shifted)}")
        check_trial_end(call, trial_end)
        begin_trial(call, held, trial_end)
        periods = [billed_period(item, 0, call.now, trial_end) for item in held.items]
        invoice = draft_for(call, held, "subscription_create", periods)
    elif shifted:
        invoice = draft_for(call, held, "subscription_create", _shifted_periods(call, held))
    else:
        invoice = open_period(call, held, "subscription_create")
    # An invoice that is sent stays a draft for an hour, as a renewal does.
    if held.days_until_due is None:
        issue(call, invoice)


def _shifted_periods(call: Call, held: Subscription) -> list[BilledPeriod]:
    """Each period from the start date to the next renewal. A part of one is prorated."""
    start: int = call.params.get("backdate_start_date", call.now)
    months = call.account.interval_of(held.items[0]).months
    if not call.now - _MAX_BACKDATED_SECONDS < start <= call.now:
        message = "backdate_start_date must be in the past ten years."
        raise Refusal(message, param="backdate_start_date")
    held.backdated_to, held.anchor = start, call.params.get("billing_cycle_anchor", start)
    if "billing_cycle_anchor" in call.params and not call.now <= held.anchor <= months_after(
        call.now, months
    ):
        message = "billing_cycle_anchor must be from now up to the next natural billing date."
        raise Refusal(message, param="billing_cycle_anchor")
    step = 0
    while months_after(held.anchor, step * months) > start:
        step -= 1
    periods = []
    while (begin := months_after(held.anchor, step * months)) <= call.now:
        step += 1
        end = months_after(held.anchor, step * months)
        held.cycle_start, held.period_start, held.billed_until = begin, max(begin, start), end
        if begin < call.now and call.params.get("proration_behavior") == "none":
            continue
        for item in held.items:
            item.billed_minor = call.account.cost_minor(item)
            amount_minor = prorated_minor(
                item.billed_minor, seconds_left=end - held.period_start, period_seconds=end - begin
            )
            periods.append(billed_period(item, amount_minor, held.period_start, end))
    return periods
