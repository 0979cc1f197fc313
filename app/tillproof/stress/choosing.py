"""Which cases are tried again: the hardest of a first pass, and those of a re-test. Pure."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from tillproof.core.grading.result import Verdict
from tillproof.core.grading.tally import Ruling
from tillproof.core.scenarios.labels import Label


@dataclass(frozen=True)
class Tried:
    position: int
    label: Label | None
    """None for a control."""
    ruling: Ruling

    @property
    def level(self) -> int:
        return (self.label and self.label.level) or 0

    @property
    def failed(self) -> bool:
        return self.ruling.verdict is Verdict.FAIL

    def facets(self) -> tuple[Hashable, Hashable, Hashable, Hashable]:
        """Its action; that with its customer; with its level; and with both."""
        action, customer = (self.label.action, self.label.customer) if self.label else (None, None)
        return action, (action, customer), (action, self.level), (action, customer, self.level)


_Rank = Callable[[Tried, Sequence[int]], tuple[int, ...]]
"""Lowest first. It is told how many of the cases chosen so far share each facet."""


def hardest(cases: Sequence[Tried], count: int) -> list[Tried]:
    """Failures first, then the undecided, then the highest levels. Each group is spread out.

    A case that no attempt can decide, such as one that needs a missing handover, comes last.
    """
    open_cases = [it for it in cases if not it.ruling.excused]
    groups: list[tuple[list[Tried], _Rank]] = [
        ([it for it in open_cases if it.ruling.verdict is verdict], rank)
        for verdict, rank in (
            (Verdict.FAIL, _lowest_levels),
            (Verdict.INCONCLUSIVE, _lowest_levels),
            (Verdict.PASS, _highest_levels),
        )
    ]
    return _chosen([*groups, ([it for it in cases if it.ruling.excused], _lowest_levels)], count)


def to_retest(cases: Sequence[Tried], count: int) -> list[Tried]:
    """The failures, and a spread of the rest over every action, customer and level, in order."""
    groups = [
        ([it for it in cases if it.failed], _lowest_levels),
        ([it for it in cases if not it.failed], _empty_cells),
    ]
    return sorted(_chosen(groups, count), key=lambda it: it.position)


def _lowest_levels(case: Tried, shared: Sequence[int]) -> tuple[int, ...]:
    action, customer, _, _ = shared
    return action, customer, case.level


def _highest_levels(case: Tried, shared: Sequence[int]) -> tuple[int, ...]:
    action, customer, _, _ = shared
    return -case.level, action, customer


def _empty_cells(_: Tried, shared: Sequence[int]) -> tuple[int, ...]:
    action, customer, level, cell = shared
    return level, cell, action, customer


def _chosen(groups: Iterable[tuple[list[Tried], _Rank]], count: int) -> list[Tried]:
    chosen: list[Tried] = []
    seen: Counter[Hashable] = Counter()
    for cases, rank in groups:
        left = {it.position: (it, it.facets()) for it in cases}
        while left and len(chosen) < count:
            _, position = min(
                (rank(case, [seen[facet] for facet in facets]), case.position)
                for case, facets in left.values()
            )
            case, facets = left.pop(position)
            chosen.append(case)
            seen.update(facets)
    return chosen
