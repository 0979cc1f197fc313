"""What one run found out about one scenario."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from uuid import UUID

from tillproof.comparisons.noise import Rate
from tillproof.core.grading.result import Check, Verdict
from tillproof.core.grading.tally import Ruling


@dataclass(frozen=True)
class Trial:
    ruling: Ruling
    attempts: Sequence[Ruling]
    failures: Mapping[UUID, Sequence[Check]] = field(default_factory=dict)
    """By the id of each attempt that failed, every check that it failed."""

    @property
    def failing(self) -> bool:
        return self.ruling.verdict is Verdict.FAIL

    @property
    def held(self) -> bool:
        """Whether every attempt did all that can be asked of it."""
        return _held(self.ruling) and not self.ruling.skipped

    @cached_property
    def rate(self) -> Rate:
        """Out of the attempts with a result. A timeout says nothing either way."""
        failed = sum(it.verdict is Verdict.FAIL for it in self.attempts)
        return Rate(failed, of=failed + sum(map(_held, self.attempts)))


def _held(ruling: Ruling) -> bool:
    return ruling.verdict is Verdict.PASS or ruling.excused
