"""How one subscription has changed, as the fields that set each of its effects apart."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from tillproof.core.evidence.effect_kinds import EffectKind
from tillproof.core.evidence.free_time import pause_worth_minor, trial_worth_minor
from tillproof.core.evidence.ledger import LedgerSubscription, PlanItem, plan_minor
from tillproof.core.periods import renewal_after

PLAN_WITHDRAWN = "scheduled plan withdrawn"
_SAME_MOMENT = timedelta(seconds=60)

_Changes = Iterator[dict[str, object]]


def subscription_changes(old: LedgerSubscription | None, new: LedgerSubscription) -> _Changes:
    """A change that names no kind is a plain `SUBSCRIPTION_CHANGE`."""
    if old is None:
        yield {"detail": "created"}
        return
    if new.ends_at is None and old.ends_at is not None:
        yield {"kind": EffectKind.REACTIVATION}
    elif (old.ends_at, old.ended) != (new.ends_at, new.ended):
        yield {"kind": EffectKind.CANCELLATION, "ends_at": new.ends_at, "immediate": new.ended}
    if terms := [name for name, value in new.terms.items() if old.terms.get(name, value) != value]:
        yield {"detail": ", ".join(terms)}
    if old.plan:
        changes = [*_plans(old, new), *_trial(old, new), *_pause(old, new)]
        # Each of those may restart the cycle, which is then no change of its own.
        yield from changes or ([{"detail": "billing cycle"}] if old.anchor != new.anchor else [])
        if any(_moves_the_cycle(new, at) for at in new.restarts if at not in old.restarts):
            yield {"detail": "later billing cycle"}


def _moves_the_cycle(held: LedgerSubscription, restart: datetime) -> bool:
    """One at a renewal moves nothing, and one that comes with a new plan is judged with that."""
    if not held.anchor or any(later.starts_at == restart for later in held.scheduled):
        return False
    due = renewal_after(restart - _SAME_MOMENT, anchor=held.anchor, interval=held.plan[0].interval)
    return all(abs(renewal - restart) > _SAME_MOMENT for renewal in (held.anchor, due))


def _plan(plan: tuple[PlanItem, ...], **when: object) -> dict[str, object]:
    return {"kind": EffectKind.PLAN_CHANGE, "plan": plan, "amount_minor": plan_minor(plan), **when}


def _plans(old: LedgerSubscription, new: LedgerSubscription) -> _Changes:
    if new.plan != old.plan:
        yield _plan(new.plan, immediate=True)
    added = [later for later in new.scheduled if later not in old.scheduled]
    for later in added:
        yield _plan(later.plan, starts_at=later.starts_at)
    dropped = [it for it in old.scheduled if it not in new.scheduled and it.plan != new.plan]
    if dropped and not added and new.ends_at == old.ends_at:
        yield {"detail": PLAN_WITHDRAWN}


def _free(detail: str, worth_minor: int, until: datetime | None) -> dict[str, object]:
    free = {"kind": EffectKind.FREE_TIME, "detail": detail}
    return {**free, "amount_minor": worth_minor, "ends_at": until}


def _trial(old: LedgerSubscription, new: LedgerSubscription) -> _Changes:
    if new.trial_end == old.trial_end:
        return
    if new.trial_end and (old.trial_end is None or new.trial_end > old.trial_end):
        at_new_price = new.model_copy(update={"renews_at": old.renews_at})
        yield _free("trial", trial_worth_minor(at_new_price, new.trial_end), new.trial_end)
    else:
        yield {"detail": "trial cut short"}


def _pause(old: LedgerSubscription, new: LedgerSubscription) -> _Changes:
    if new.pause == old.pause:
        return
    gained = pause_worth_minor(new, new.pause) - pause_worth_minor(new, old.pause)
    if new.pause and (old.pause is None or gained > 0):
        yield _free("pause", gained, new.pause.resumes_at)
    else:
        yield {"detail": "pause" if new.pause else "resumed"}
