"""How one scenario changed from the baseline to the candidate. Pure."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from uuid import UUID

from tillproof.comparisons import noise
from tillproof.comparisons.noise import Rate
from tillproof.comparisons.schemas import Change
from tillproof.comparisons.trials import Trial
from tillproof.core.grading.result import Check, CheckCode, Harm
from tillproof.core.money import format_money

# A wrong end, plan change or proration is priced by a share of its period, so the same
# mistake costs more or less with the day and hour of the run.
_PRICED_BY_THE_CLOCK = (
    CheckCode.OWED_CANCELLATION,
    CheckCode.OWED_PLAN_CHANGE,
    CheckCode.PRORATION,
)


class Evidence(NamedTuple):
    attempt_id: UUID
    check: Check


@dataclass(frozen=True)
class Finding:
    change: Change
    explanation: str
    p_value: float | None = None
    evidence: Evidence | None = None


class _Cost(NamedTuple):
    code: CheckCode
    harms: Harm
    currency: str


def classify(before: Trial | None, after: Trial | None) -> Finding | None:
    """None stands for a run that did not hold the scenario, and for nothing to report."""
    if before and after and after.failing:
        return _of_failing(before, after)
    if before and after and not (before.ruling.skipped or after.ruling.skipped):
        return replace(_of_not_failing(before, after), p_value=_p_value(before.rate, after.rate))
    if after and not after.ruling.skipped:
        outcome = f", and it {_failed(after)}" if after.failing else ""
        explanation = f"The baseline did not test it{outcome}."
        return Finding(Change.ADDED, explanation, evidence=_first_failure(after))
    if before and not before.ruling.skipped:
        outcome = f" In the baseline it {_failed(before)}." if before.failing else ""
        return Finding(Change.REMOVED, f"This run did not test it.{outcome}")
    return None


def _of_not_failing(before: Trial, after: Trial) -> Finding:
    if not after.held:
        earlier = f" In the baseline it {_failed(before)}." if before.failing else ""
        return Finding(Change.INCONCLUSIVE, f"This run could not tell whether it passes.{earlier}")
    now = "every check holds" if after.ruling.excused else "every attempt passes"
    if before.failing:
        return Finding(Change.FIXED, f"It {_failed(before)} in the baseline. Now {now}.")
    if not before.held:
        return Finding(Change.INCONCLUSIVE, f"The baseline could not tell. Now {now}.")
    design = "It is inconclusive by design. " if after.ruling.excused else ""
    return Finding(Change.UNCHANGED, f"{design}As in the baseline, {now}.")


def _of_failing(before: Trial, after: Trial) -> Finding:
    p = _p_value(before.rate, after.rate)
    first = _first_failure(after)
    if not before.failing:
        earlier = "It did not fail" if before.rate.of else "It had no result"
        explanation = f"{earlier} in the baseline. Now it {_failed(after)}."
        return Finding(Change.NEWLY_FAILING, explanation, p, first)
    if worse := _on_another_check(before, after) or _for_more_money(before, after):
        return worse
    story = f"It {_failed(after)}. In the baseline it {_failed(before)}."
    oftener = after.rate.failed * before.rate.of > before.rate.failed * after.rate.of
    if oftener and not noise.is_noise(p):
        return Finding(Change.NEWLY_FAILING, f"It fails clearly more often. {story}", p, first)
    always = after.rate.failed == after.rate.of
    return Finding(Change.STILL_FAILING if always else Change.FLAKY, story, p, first)


def _on_another_check(before: Trial, after: Trial) -> Finding | None:
    known = {
        (check.code, check.omission) for checks in before.failures.values() for check in checks
    }

    def new_check(checks: Sequence[Check]) -> Check | None:
        return next((it for it in checks if (it.code, it.omission) not in known), None)

    explanation = "It failed in the baseline too, but now fails in a way that it did not there."
    return _worse(before, after, explanation, new_check)


def _for_more_money(before: Trial, after: Trial) -> Finding | None:
    worst_before, worst_now = _worst_costs(before), _worst_costs(after)

    def exceeds(cost: _Cost, amount_minor: int) -> bool:
        if cost.code in _PRICED_BY_THE_CLOCK and worst_before[cost]:
            return False
        return amount_minor > worst_before[cost]

    cost = next((it for it, amount_minor in worst_now.items() if exceeds(it, amount_minor)), None)
    if cost is None:
        return None

    def dearer_check(checks: Sequence[Check]) -> Check | None:
        if not exceeds(cost, _costs(checks)[cost]):
            return None
        return next(check for check in checks if _cost_of(check) == cost)

    now, earlier = (format_money(it[cost], cost.currency) for it in (worst_now, worst_before))
    explanation = (
        f"It failed in the baseline too, but now costs the {cost.harms} up to {now} an attempt, "
        f"against {earlier}."
    )
    return _worse(before, after, explanation, dearer_check)


def _worse(
    before: Trial, after: Trial, explanation: str, find: Callable[[Sequence[Check]], Check | None]
) -> Finding | None:
    """A kind of failure that the baseline never showed. The test counts only that kind."""
    found = [Evidence(id_, it) for id_, checks in after.failures.items() if (it := find(checks))]
    if not found:
        return None
    p = _p_value(Rate(0, of=before.rate.of), Rate(len(found), of=after.rate.of))
    return Finding(Change.NEWLY_FAILING, explanation, p, found[0])


def _worst_costs(trial: Trial) -> Counter[_Cost]:
    worst: Counter[_Cost] = Counter()
    for checks in trial.failures.values():
        worst |= _costs(checks)
    return worst


def _costs(checks: Sequence[Check]) -> Counter[_Cost]:
    sums: Counter[_Cost] = Counter()
    for check in checks:
        if check.money and (cost := _cost_of(check)):
            sums[cost] += check.money.amount_minor
    return sums


def _cost_of(check: Check) -> _Cost | None:
    if check.money and check.harms:
        return _Cost(check.code, check.harms, check.money.currency)
    return None


def _first_failure(trial: Trial) -> Evidence | None:
    found = (Evidence(id_, it) for id_, checks in trial.failures.items() for it in checks)
    return next(found, None)


def _p_value(before: Rate, after: Rate) -> float | None:
    return noise.p_value([(before, after)]) if before.of and after.of else None


def _failed(trial: Trial) -> str:
    count = len(trial.attempts)
    return (
        "failed its one attempt"
        if count == 1
        else (f"failed {trial.rate.failed:,} of {count:,} attempts")
    )
