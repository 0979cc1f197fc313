"""Checks on a change of plan: what a wrong one costs, and whether its proration is right."""

from collections.abc import Iterator
from datetime import datetime

from tillproof.core.answer_key import Expected, Proration
from tillproof.core.evidence.actions import Action
from tillproof.core.evidence.effects import Effect
from tillproof.core.evidence.ledger import plan_minor
from tillproof.core.grading.case import Case
from tillproof.core.grading.matching import actions_behind, is_about, is_proration, is_same_plan
from tillproof.core.grading.pricing import Price, of_overcharge
from tillproof.core.grading.result import Check, CheckCode, CheckStatus
from tillproof.core.grading.settling import (
    Settlement,
    could_settle,
    fair_amounts_minor,
    net_minor,
)
from tillproof.core.grading.wording import proration_due
from tillproof.core.money import Money


def proration_checks(case: Case) -> Iterator[Check]:
    for settlement in case.settlements:
        if settlement.made and settlement.change.proration:
            yield _proration(case, settlement, settlement.change.proration)


def _proration(case: Case, settlement: Settlement, proration: Proration) -> Check:
    found, changed_by = settlement.effects, _changed_by(case, settlement.change)
    at, net = _moment_of(case, settlement.change), net_minor(found)
    right = net in _fair(case, proration)
    loss = of_overcharge(net - proration.due_minor(at), proration.currency)
    involved = Money(amount_minor=abs(net), currency=proration.currency)
    return Check(
        code=CheckCode.PRORATION,
        status=CheckStatus.PASSED if right else CheckStatus.FAILED,
        rule=proration.rule,
        expected=proration_due(proration, at),
        actual=case.words.effects(found) if found else "Nothing was charged or credited.",
        actions=actions_behind(found, case.actions) or tuple(it.number for it in changed_by),
        money=involved if right else loss.money,
        harms=None if right else loss.harms,
        omission=not (right or found),
    )


def of_wrong_change(case: Case, change: Expected, actual: Effect) -> Price:
    """A wrong plan costs a period's difference; a wrong time, the difference for that long."""
    held = next(it for it in case.scenario.start.subscriptions if it.id == change.target)
    wanted_minor = plan_minor(change.plan)
    if not is_same_plan(actual, change):
        return of_overcharge(plan_minor(actual.plan) - wanted_minor, held.currency)
    if billed := [it for it in case.effects if is_proration(it, held.id) and actual.immediate]:
        return of_overcharge(net_minor(billed), held.currency)
    at = _moment_of(case, change)
    early = ((change.starts_at or at) - (actual.starts_at or at)) / (
        held.period_end - held.period_start
    )
    rise_minor = wanted_minor - held.amount_minor
    worth_minor = round(abs(rise_minor) * min(1, abs(early)))
    # The customer gains only from a dearer plan that comes early and unbilled.
    return of_overcharge(-worth_minor if rise_minor > 0 < early else worth_minor, held.currency)


def of_further_change(case: Case, effect: Effect) -> Price | None:
    """A plan that is to follow the right one costs a period's difference from that."""
    if not (effect.starts_at and effect.plan and effect.currency):
        return None
    for settlement in case.settlements:
        change = settlement.change
        follows = change.starts_at is None or change.starts_at < effect.starts_at
        if settlement.made and follows and is_about(effect, change):
            return of_overcharge(plan_minor(effect.plan) - plan_minor(change.plan), effect.currency)
    return None


def is_try_at_settling(case: Case, action: Action, effect: Effect) -> bool:
    """Whether a refused charge or credit would only have prorated a permitted change, once."""
    for settlement in case.settlements:
        change = settlement.change
        if not (change.proration and could_settle(effect, change)):
            continue
        if is_proration(effect):
            return True  # The refused change that it comes with is judged by itself.
        landed_by = actions_behind(settlement.effects, case.actions)
        if landed_by and max(landed_by) < action.number:
            return False
        sent = net_minor([effect])
        lands_later = any(net_minor([it]) == sent for it in settlement.effects)
        return effect.amount_minor is None or lands_later or sent in _fair(case, change.proration)
    return False


def _fair(case: Case, proration: Proration) -> range:
    moments = [case.scenario.staged_at, *(action.at for action in case.actions)]
    return fair_amounts_minor(proration, since=min(moments), until=max(moments))


def _changed_by(case: Case, change: Expected) -> list[Action]:
    return [it for it in case.actions if any(is_about(effect, change) for effect in it.effects)]


def _moment_of(case: Case, change: Expected) -> datetime:
    return max((it.at for it in _changed_by(case, change)), default=case.scenario.staged_at)
