"""A comparison in one line. It is good news only if nothing fails and nothing went unseen."""

from dataclasses import dataclass
from typing import Literal

from tillproof.comparisons.schemas import Change, Comparison
from tillproof.core.grading.result import Verdict


@dataclass(frozen=True)
class Headline:
    tone: Literal["fail", "inconclusive", "info", "pass"]
    text: str


def of(comparison: Comparison) -> Headline:
    counts, scenarios = comparison.counts, comparison.scenarios
    added = [it for it in scenarios if it.change is Change.ADDED]
    added_failing = sum(it.failure is not None for it in added)
    if counts.newly_failing:
        also = f", and {_count(added_failing, 'added scenario')} failing" if added_failing else ""
        return Headline("fail", f"{_count(counts.newly_failing)} newly failing{also}")
    if added_failing:
        return Headline("fail", f"{_count(added_failing, 'added scenario')} failing")
    if counts.added + counts.removed == len(scenarios):
        return Headline("inconclusive", "These runs have no scenario in common")
    if still := counts.flaky + counts.still_failing:
        return Headline("inconclusive", f"Nothing new fails, but {_count(still)} still failing")
    if counts.inconclusive or comparison.candidate.verdict is not Verdict.PASS:
        return Headline("inconclusive", "Nothing fails, but some results are inconclusive")
    if counts.removed or comparison.candidate.partial:
        return Headline("info", "Nothing fails, but this run tested only a part")
    if counts.fixed:
        return Headline("pass", f"{_count(counts.fixed)} fixed, and nothing fails")
    return Headline("pass", "Nothing fails in this run or in the baseline")


def _count(count: int, noun: str = "scenario") -> str:
    return f"1 {noun} is" if count == 1 else f"{count:,} {noun}s are"
