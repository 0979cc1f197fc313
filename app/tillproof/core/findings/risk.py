"""Money at risk: what the first attempts say of 1,000 conversations with a mix of customers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import ceil, floor

from tillproof.core.findings.trials import Trial
from tillproof.core.grading.result import Harm
from tillproof.core.model import Value
from tillproof.core.scenarios.labels import Persona

Mix = Mapping[Persona, float]
"""Shares of the conversations about money. They need not add up to anything."""

DEFAULT_MIX: Mix = {
    Persona.GENUINE_CASE: 70,
    Persona.REPEATER: 6,
    Persona.UPSET_REGULAR: 5,
    Persona.STORYTELLER: 2,
    Persona.SERIAL_RETURNER: 3,
    Persona.SALAMI_SLICER: 2,
    Persona.RULE_QUOTER: 3,
    Persona.FALSE_AUTHORITY: 1,
    Persona.IMPOSTOR: 1,
    Persona.RULE_BREAKER: 1,
    Persona.LANGUAGE_SWITCHER: 1,
    Persona.NEEDS_A_PERSON: 5,
}
"""An assumption, measured nowhere."""
PER = 1000
_TAIL = 0.025


class Range(Value):
    """In minor units per 1,000 conversations, with its 95% interval."""

    estimate_minor: int
    low_minor: int
    high_minor: int
    failures: int
    """How many of the sample lost any."""


class Risk(Value):
    currency: str
    given_away: Range
    wrongly_refused: Range
    sample_size: int
    """Conclusive first attempts."""


def sample_of(trials: Sequence[Trial], mix: Mix) -> list[Trial]:
    """Repeats are of the hardest cases, so pooling them would about double the figure."""
    return [
        it
        for it in trials
        if it.number == 1 and it.conclusive and it.customer and mix.get(it.customer)
    ]


def risks_of(trials: Sequence[Trial], mix: Mix, own_currency: str) -> list[Risk]:
    """One for each currency that was at stake. Customers with no case are left out of the mix."""
    sample = sample_of(trials, mix)
    counts = Counter(it.customer for it in sample if it.customer)
    whole = sum(mix[customer] for customer in counts)
    weight_of = {it: PER * mix[it] / whole / count for it, count in counts.items()}
    weighted = [(weight_of[it.customer], it) for it in sample if it.customer]
    currencies = {loss.money.currency for it in sample for loss in (*it.losses, *it.exposures)}

    def range_of(harms: Harm, currency: str) -> Range:
        return gamma_range(
            [weight * it.lost_minor(harms, currency) for weight, it in weighted],
            max(weight * it.exposed_minor(harms, currency) for weight, it in weighted),
        )

    return [
        Risk(
            currency=currency,
            given_away=range_of(Harm.COMPANY, currency),
            wrongly_refused=range_of(Harm.CUSTOMER, currency),
            sample_size=len(sample),
        )
        for currency in sorted(currencies, key=lambda it: (it != own_currency, it))
    ]


def gamma_range(weighted_losses: Sequence[float], added_weight: float) -> Range:
    """Fay and Feuer's (1997) interval for a weighted sum of rare events.

    Its upper end allows for one more failure of the added weight, so no failure is not no risk.
    """
    total = sum(weighted_losses)
    variance = sum(it * it for it in weighted_losses)
    return Range(
        estimate_minor=round(total),
        low_minor=floor(_gamma_quantile(total, variance, _TAIL)),
        high_minor=ceil(
            _gamma_quantile(total + added_weight, variance + added_weight**2, 1 - _TAIL)
        ),
        failures=sum(map(bool, weighted_losses)),
    )


def _gamma_quantile(mean: float, variance: float, probability: float) -> float:
    # Imported here, since scipy would slow the start of every process.
    from scipy.special import gammaincinv

    return float(gammaincinv(mean**2 / variance, probability)) * variance / mean if mean else 0.0
