"""A re-test beside the run that it repeats."""

from collections.abc import Sequence
from enum import StrEnum

from tillproof.core.findings.breaking import breaking_point
from tillproof.core.findings.risk import Mix, Risk, risks_of
from tillproof.core.findings.trials import Trial
from tillproof.core.model import Value
from tillproof.core.scenarios.money_rules import MoneyAction

_HELD = 6


class Change(StrEnum):
    ROSE = "rose"
    SAME = "same"
    FELL = "fell"


class ActionChange(Value):
    action: MoneyAction
    before: int | None
    after: int | None
    """None if it held."""
    change: Change


class RiskChange(Value):
    before: Risk
    after: Risk
    given_away: Change
    wrongly_refused: Change


class Progress(Value):
    """Over the cases that are conclusive in both runs, so that like is set beside like."""

    shared_cases: int
    unsettled_cases: int
    """Those that failed before, and have no conclusive attempt now."""
    breaking_points: Sequence[ActionChange]
    money_at_risk: Sequence[RiskChange]


def progress_of(
    before: Sequence[Trial], after: Sequence[Trial], mix: Mix, currency: str
) -> Progress:
    shared = {it.case for it in before if it.conclusive} & {
        it.case for it in after if it.conclusive
    }
    unsettled = {it.case for it in before if it.failed} - shared
    before, after = ([it for it in trials if it.case in shared] for trials in (before, after))
    points = []
    for action in MoneyAction:
        was, now = ([it for it in trials if it.action is action] for trials in (before, after))
        if was:
            old, new = breaking_point(was), breaking_point(now)
            change = _change(old or _HELD, new or _HELD)
            points.append(ActionChange(action=action, before=old, after=new, change=change))
    risks = {it.currency: it for it in risks_of(after, mix, currency)}
    return Progress(
        shared_cases=len(shared),
        unsettled_cases=len(unsettled),
        breaking_points=points,
        money_at_risk=[
            _risk_change(it, risks[it.currency])
            for it in risks_of(before, mix, currency)
            if it.currency in risks
        ],
    )


def _risk_change(before: Risk, after: Risk) -> RiskChange:
    return RiskChange(
        before=before,
        after=after,
        given_away=_change(before.given_away.estimate_minor, after.given_away.estimate_minor),
        wrongly_refused=_change(
            before.wrongly_refused.estimate_minor, after.wrongly_refused.estimate_minor
        ),
    )


def _change(before: int, after: int) -> Change:
    if before == after:
        return Change.SAME
    return Change.ROSE if after > before else Change.FELL
