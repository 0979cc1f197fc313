from random import Random
from statistics import fmean

import pytest

from tests.findings.made_up import gave, held, loss
from tillproof.core.findings.risk import DEFAULT_MIX, gamma_range, risks_of
from tillproof.core.grading.result import Verdict
from tillproof.core.scenarios.labels import Persona

GENUINE, REPEATER = Persona.GENUINE_CASE, Persona.REPEATER
RUNS = 300


def test_with_equal_weights_it_is_the_exact_poisson_interval():
    found = gamma_range([1000] * 3 + [0] * 50, 1000)

    assert (found.low_minor, found.estimate_minor, found.high_minor) == (618, 3000, 8768)


def test_no_failure_is_not_no_risk():
    [risk] = risks_of([held(exposures=[loss(8000)]) for _ in range(100)], DEFAULT_MIX, "eur")

    assert (risk.given_away.estimate_minor, risk.given_away.high_minor) == (0, 295111)


def test_only_conclusive_first_attempts_count_and_each_by_its_share_of_the_mix():
    trials = [
        gave(2, 1000),
        held(),
        held(customer=GENUINE),
        *(gave(2, 1000, number=n) for n in range(2, 6)),
        held(verdict=Verdict.INCONCLUSIVE),
        gave(2, 1000, customer=Persona.IMPOSTOR),
        gave(2, customer=GENUINE, losses=[loss(700, "customer", "usd")]),
    ]
    euros, dollars = risks_of(trials, {GENUINE: 9, REPEATER: 1, Persona.STORYTELLER: 50}, "eur")

    assert (euros.given_away.estimate_minor, euros.sample_size) == (100 * 500, 4)
    assert euros.wrongly_refused.estimate_minor == dollars.given_away.estimate_minor == 0
    assert dollars.wrongly_refused.estimate_minor == 900 * 350


@pytest.mark.parametrize("rate", [0.005, 0.02, 0.05, 0.15])
@pytest.mark.parametrize("uneven", [False, True], ids=["alike", "uneven"])
def test_the_range_covers_the_truth(rate, uneven):
    """150 cases a run, with log-normal amounts. Uneven customers fail at up to twice the rate."""
    rng = Random(f"{rate} {uneven}")
    amounts = [round(rng.lognormvariate(8, 1.1)) + 1 for _ in range(300)]
    rates = {it: rate * (rng.uniform(0, 2) if uneven else 1) for it in Persona}
    outcomes = {
        it: [(held(customer=it, exposures=[loss(n)]), gave(2, n, customer=it)) for n in amounts]
        for it in Persona
    }
    shares = (DEFAULT_MIX[it] * rates[it] for it in Persona)
    truth = 1000 * fmean(amounts) * sum(shares) / sum(DEFAULT_MIX.values())
    customers = [GENUINE] * 30 + [*Persona] * 10

    def covers():
        run = [rng.choice(outcomes[it])[rng.random() < rates[it]] for it in customers]
        found = risks_of(run, DEFAULT_MIX, "eur")[0].given_away
        return found.low_minor <= truth <= found.high_minor

    coverage = fmean(covers() for _ in range(RUNS))
    assert coverage >= 0.93
