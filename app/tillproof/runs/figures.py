"""A run in numbers."""

from tillproof.core.grading.summary import Loss
from tillproof.infra.fields import Output


class Counts(Output):
    """Of scenarios."""

    passed: int
    failed: int
    inconclusive: int
    skipped: int
    pending: int


class Progress(Output):
    """Of attempts, without the connection probe."""

    finished: int
    total: int


class Figures(Output):
    attempts: int
    """Of each scenario, apart from those that are `repeated`."""
    repeated: int = 0
    counts: Counts
    progress: Progress
    losses: tuple[Loss, ...]
