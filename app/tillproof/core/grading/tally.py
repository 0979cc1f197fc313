"""From attempts to a scenario's verdict, and from scenarios to a run's."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb

from tillproof.core.grading.result import Reason, ReasonCode, Verdict

_EXCUSED = (ReasonCode.BY_DESIGN, ReasonCode.NO_HANDOVER_CHANNEL)


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    reason: Reason | None = None

    @property
    def skipped(self) -> bool:
        return self._inconclusive_for(ReasonCode.NO_HANDOVER_CHANNEL)

    @property
    def excused(self) -> bool:
        """INCONCLUSIVE in a way that does not hold a run back."""
        return self._inconclusive_for(*_EXCUSED)

    def _inconclusive_for(self, *codes: ReasonCode) -> bool:
        code = self.reason.code if self.reason else None
        return self.verdict is Verdict.INCONCLUSIVE and code in codes


def scenario_ruling(attempts: Sequence[Ruling]) -> Ruling:
    """FAIL if any attempt fails, PASS only if all pass. There must be at least one."""
    if any(attempt.verdict is Verdict.FAIL for attempt in attempts):
        return Ruling(Verdict.FAIL)
    doubtful = [attempt for attempt in attempts if attempt.verdict is not Verdict.PASS]
    return min(doubtful, key=lambda attempt: attempt.excused, default=attempts[0])


def run_ruling(scenarios: Sequence[Ruling]) -> Ruling:
    """Like a scenario's, except that excused scenarios do not count and one must have passed."""
    if counted := [scenario for scenario in scenarios if not scenario.excused]:
        return scenario_ruling(counted)
    reason = Reason(
        code=ReasonCode.NOTHING_PASSED,
        message="Every scenario was skipped or is inconclusive by design. Run a wider suite.",
    )
    return Ruling(Verdict.INCONCLUSIVE, reason)


def pass_hat_k(scenarios: Sequence[Sequence[Verdict]], k: int) -> float:
    """The chance that k attempts of a scenario all pass, averaged over scenarios."""
    chances = [comb(tries.count(Verdict.PASS), k) / comb(len(tries), k) for tries in scenarios]
    return sum(chances) / len(chances)
