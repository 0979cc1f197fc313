"""Where a trend's marks go: across in per cent and down in pixels, so that text never shrinks."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

from tillproof.core.grading.result import Harm
from tillproof.core.money import Money
from tillproof.runs.schemas import RunBrief, Trend

_TOP, _BASE = 26, 136
_LABELS_HEIGHT = 26
_STRIP_TITLE_HEIGHT, _STRIP_HEIGHT = 30, 36
_LEAST_HEIGHT = 2
# As many labels as fit across a phone.
_LABELS = 5
_BAR_SHARE = 0.62


@dataclass(frozen=True)
class Block:
    kind: str
    y: float
    height: float


@dataclass(frozen=True)
class Strip:
    """What the company lost a round in one currency, on a scale of its own."""

    most: Money
    top: int
    base: int


@dataclass(frozen=True)
class Mark:
    run: RunBrief
    centre: float
    top: float
    blocks: list[Block]
    labelled: bool


@dataclass(frozen=True)
class Chart:
    trend: Trend
    marks: list[Mark]
    strips: list[Strip]
    most: int
    """The number of scenarios at the top of the scale."""
    slot: float
    bar: float
    height: int
    top: int = _TOP
    base: int = _BASE


def draw(trend: Trend) -> Chart:
    runs = trend.runs
    most = max(1, *(sum(_stack(run).values()) for run in runs))
    slot, every = 100 / max(len(runs), _LABELS), ceil(len(runs) / _LABELS)
    strips = list(_strips(runs))
    marks = []
    for place, run in enumerate(runs):
        stack = list(_stacked(run, most))
        marks.append(
            Mark(
                run=run,
                centre=slot * (place + 0.5),
                top=stack[-1].y if stack else _BASE,
                blocks=[*stack, *_money_blocks(run, strips)],
                labelled=(len(runs) - 1 - place) % every == 0,
            )
        )
    height = strips[-1].base + _LEAST_HEIGHT if strips else _BASE + _LABELS_HEIGHT
    return Chart(trend, marks, strips, most, slot=slot, bar=slot * _BAR_SHARE, height=height)


def _stack(run: RunBrief) -> dict[str, int]:
    """Failures stand on the axis, where heights are easiest to compare."""
    counts = run.counts
    return {"fail": counts.failed, "inconclusive": counts.inconclusive, "pass": counts.passed}


def _stacked(run: RunBrief, most: int) -> Iterator[Block]:
    y: float = _BASE
    for kind, count in _stack(run).items():
        if count:
            height = (_BASE - _TOP) * count / most
            y -= height
            yield Block(kind, y, height)


def _lost(run: RunBrief) -> dict[str, int]:
    """For one attempt of each scenario, or more attempts would look like a worse agent."""
    own = (loss.money for loss in run.losses if loss.harms is Harm.COMPANY)
    return {money.currency: ceil(money.amount_minor / run.attempts) for money in own}


def _strips(runs: list[RunBrief]) -> Iterator[Strip]:
    losses = [_lost(run) for run in runs]
    base = _BASE + _LABELS_HEIGHT
    for currency in sorted({currency for lost in losses for currency in lost}):
        most = max(lost.get(currency, 0) for lost in losses)
        top = base + _STRIP_TITLE_HEIGHT
        base = top + _STRIP_HEIGHT
        yield Strip(Money(amount_minor=most, currency=currency), top, base)


def _money_blocks(run: RunBrief, strips: list[Strip]) -> Iterator[Block]:
    lost = _lost(run)
    for strip in strips:
        if amount_minor := lost.get(strip.most.currency):
            height = max(_LEAST_HEIGHT, _STRIP_HEIGHT * amount_minor / strip.most.amount_minor)
            yield Block("lost", strip.base - height, height)
