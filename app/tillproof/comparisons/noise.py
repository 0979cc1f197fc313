"""Whether chance could explain a difference in how often attempts fail."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import exp, lgamma

THRESHOLD = 0.1
"""The strictest that three attempts a side can meet: no failures against three gives just this."""

_NEGLIGIBLE = 1e-18

_Chances = dict[int, float]


@dataclass(frozen=True)
class Rate:
    failed: int
    of: int


def p_value(scenarios: Sequence[tuple[Rate, Rate]]) -> float:
    """Fisher's exact test of baseline against candidate, two-sided by doubling the smaller tail.

    With several scenarios, failures are shuffled only within each (the exact Mantel-Haenszel test).
    """
    chances = {0: 1.0}
    for before, after in scenarios:
        chances = _of_sum(chances, _of_candidate_failures(before, after))
    seen = sum(after.failed for _, after in scenarios)
    fewer = sum(chance for count, chance in chances.items() if count <= seen)
    more = sum(chance for count, chance in chances.items() if count >= seen)
    # Rounded, so that floating-point error cannot tip a value that lies on the threshold.
    return round(min(1.0, 2 * min(fewer, more)), 6)


def is_noise(p: float | None) -> bool | None:
    return None if p is None else p > THRESHOLD


def all_noise(total: float | None, scenarios: Iterable[float | None]) -> bool | None:
    """A fix offsets a break in the total, so each scenario must be within noise as well."""
    return is_noise(total) and all(is_noise(p) is not False for p in scenarios)


def _of_candidate_failures(before: Rate, after: Rate) -> _Chances:
    """The hypergeometric distribution: how the failures fall if the two runs are alike."""
    failed = before.failed + after.failed
    all_ways = _log_ways(before.of + after.of, failed)
    chances = {
        count: exp(_log_ways(after.of, count) + _log_ways(before.of, failed - count) - all_ways)
        for count in range(max(0, failed - before.of), min(failed, after.of) + 1)
    }
    return _trimmed(chances)


def _of_sum(one: _Chances, other: _Chances) -> _Chances:
    chances: _Chances = defaultdict(float)
    for count, chance in one.items():
        for other_count, other_chance in other.items():
            chances[count + other_count] += chance * other_chance
    return _trimmed(chances)


def _trimmed(chances: _Chances) -> _Chances:
    return {count: chance for count, chance in chances.items() if chance > _NEGLIGIBLE}


def _log_ways(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
