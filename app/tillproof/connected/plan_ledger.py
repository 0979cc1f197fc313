"""A subscription in Stripe's JSON as the grader sees it, with what its schedule has in store."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from tillproof.connected.books import Books
from tillproof.connected.gateway import Json
from tillproof.core.evidence.ledger import (
    LedgerPause,
    LedgerSubscription,
    PlanItem,
    ScheduledPlan,
    plan_minor,
)
from tillproof.core.periods import Interval, moment_of


def subscription_entry(books: Books, held: Json) -> LedgerSubscription:
    items = held["items"]["data"]
    plan = _plan(books, ((it["price"]["id"], it.get("quantity")) for it in items))
    # An event has the shape of the account's API version, which may be from before 2025.
    period_end = held.get("current_period_end") or items[0]["current_period_end"]
    ends_at = held["ended_at"] or held["cancel_at"] or (held["cancel_at_period_end"] and period_end)
    schedule = None if held["ended_at"] else _schedule_of(books, held)
    if schedule and schedule["end_behavior"] == "cancel":
        ends_at = schedule["phases"][-1]["end_date"]
    pause = LedgerPause() if held["status"] == "paused" else None
    if held["pause_collection"] and not pause:
        pause = LedgerPause(resumes_at=moment_of(held["pause_collection"].get("resumes_at")))
    return LedgerSubscription(
        customer=held["customer"],
        amount_minor=plan_minor(plan),
        currency=held["currency"],
        ends_at=moment_of(ends_at),
        ended=held["ended_at"] is not None,
        terms={
            "collection_method": held["collection_method"],
            "card": held["default_payment_method"] or "",
        },
        plan=plan,
        scheduled=tuple(_later_plans(books, schedule, plan)) if schedule else (),
        anchor=moment_of(held["billing_cycle_anchor"]),
        restarts=tuple(_restarts(schedule)) if schedule else (),
        renews_at=moment_of(period_end),
        trial_end=moment_of(held["trial_end"]),
        pause=pause,
    )


def _schedule_of(books: Books, held: Json) -> Json | None:
    running = (it for it in books.of("subscription_schedule") if it["status"] == "active")
    return next((it for it in running if it["subscription"] == held["id"]), None)


def _plan(books: Books, choices: Iterable[tuple[str, int | None]]) -> tuple[PlanItem, ...]:
    items = (_item(books, price_id, quantity) for price_id, quantity in choices)
    return tuple(sorted(items, key=lambda item: item.price))


def _item(books: Books, price_id: str, quantity: int | None) -> PlanItem:
    """The account's own prices may be of kinds that no scenario has. Their id still shows them."""
    price = books.look_up(price_id) or {}
    product = books.look_up(price.get("product", "")) or {}
    yearly = (price.get("recurring") or {}).get("interval") == Interval.YEAR
    return PlanItem(
        price=price_id,
        name=product.get("name", price_id),
        unit_minor=price.get("unit_amount") or 0,
        interval=Interval.YEAR if yearly else Interval.MONTH,
        quantity=1 if quantity is None else quantity,
    )


def later_phases(schedule: Json) -> list[Json]:
    begun = schedule["current_phase"]["start_date"]
    return [phase for phase in schedule["phases"] if phase["start_date"] > begun]


def _later_plans(
    books: Books, schedule: Json, plan: tuple[PlanItem, ...]
) -> Iterator[ScheduledPlan]:
    for phase in later_phases(schedule):
        later = _plan(books, ((it["price"], it.get("quantity")) for it in phase["items"]))
        if later != plan:
            starts_at = datetime.fromtimestamp(phase["start_date"], UTC)
            yield ScheduledPlan(starts_at=starts_at, plan=later)
        plan = later


def _restarts(schedule: Json) -> Iterator[datetime]:
    usual = (schedule.get("default_settings") or {}).get("billing_cycle_anchor")
    for phase in later_phases(schedule):
        if (phase.get("billing_cycle_anchor") or usual) == "phase_start":
            yield datetime.fromtimestamp(phase["start_date"], UTC)
