"""Figures over the scenarios that both runs tried. Pure."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import ceil

from tillproof.comparisons import noise
from tillproof.comparisons.schemas import LossChange, PassHatK
from tillproof.comparisons.trials import Trial
from tillproof.core.grading import tally
from tillproof.core.grading.result import Harm

Pairs = Sequence[tuple[Trial, Trial]]
"""The baseline's trial and the candidate's."""

_MAX_K = 10


def pass_hat_k(pairs: Pairs, *, attempts: tuple[int | None, int | None] = (None, None)) -> PassHatK:
    """Over the scenarios that both runs tried and could have passed.

    Only each run's first `attempts` count: a stress test repeats cases for having been hard.
    """
    fair = [pair for pair in pairs if all(it.attempts and not it.ruling.excused for it in pair)]
    fewest = min((len(it.attempts) for pair in fair for it in pair), default=0)
    most = min(_MAX_K, fewest, *filter(None, attempts))

    def curve(trials: Iterable[Trial], count: int | None) -> list[float]:
        tries = [[attempt.verdict for attempt in trial.attempts[:count]] for trial in trials]
        return [round(tally.pass_hat_k(tries, k), 4) for k in range(1, most + 1)]

    before, after = (curve((it[side] for it in fair), attempts[side]) for side in (0, 1))
    return PassHatK(baseline=before, candidate=after)


def p_value(pairs: Pairs) -> float | None:
    rates = [(before.rate, after.rate) for before, after in _with_results(pairs)]
    return noise.p_value(rates) if rates else None


def losses(pairs: Pairs) -> list[LossChange]:
    """One row for each party and currency. Currencies are never converted."""
    decided = _with_results(pairs)
    before, after = _in_a_round(it[0] for it in decided), _in_a_round(it[1] for it in decided)
    rows = []
    for key in sorted(before.keys() | after.keys()):
        # Upwards, so that a rare loss never shows as none.
        baseline_minor, candidate_minor = ceil(before[key]), ceil(after[key])
        if baseline_minor or candidate_minor:
            rows.append(
                LossChange(
                    harms=key[0],
                    currency=key[1],
                    baseline_minor=baseline_minor,
                    candidate_minor=candidate_minor,
                    change_minor=candidate_minor - baseline_minor,
                )
            )
    return rows


def _with_results(pairs: Pairs) -> Pairs:
    return [(before, after) for before, after in pairs if before.rate.of and after.rate.of]


def _in_a_round(trials: Iterable[Trial]) -> defaultdict[tuple[Harm, str], Fraction]:
    means: defaultdict[tuple[Harm, str], Fraction] = defaultdict(Fraction)
    for trial in trials:
        for check in (check for checks in trial.failures.values() for check in checks):
            if check.money and check.harms:
                share = Fraction(check.money.amount_minor, trial.rate.of)
                means[check.harms, check.money.currency] += share
    return means
