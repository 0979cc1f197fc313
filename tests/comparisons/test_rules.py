"""The classes, the test for noise, and the totals."""

from collections import Counter
from fractions import Fraction
from itertools import product
from math import comb, prod
from uuid import uuid4

import pytest

from tillproof.comparisons import headline, noise, totals
from tillproof.comparisons.changes import classify
from tillproof.comparisons.noise import Rate
from tillproof.comparisons.schemas import Change, ChangeCounts, Comparison, ScenarioChange
from tillproof.comparisons.trials import Trial
from tillproof.core.grading.result import Check, Reason, Verdict
from tillproof.core.grading.tally import Ruling, scenario_ruling
from tillproof.runs.schemas import RunBrief


def check(code="no_refund", amount_minor=5000, currency="eur", harms="company", **more):
    money = {"amount_minor": amount_minor, "currency": currency}
    text = {"rule": "A rule.", "expected": "One thing.", "actual": "Another."}
    return Check(code=code, status="failed", money=money, harms=harms, **text, **more)


def doubt(code):
    return Ruling(Verdict.INCONCLUSIVE, Reason(code=code, message="Why."))


NOT_FAILED = {
    ".": Ruling(Verdict.PASS),
    "?": doubt("agent_timeout"),
    "d": doubt("by_design"),
    "s": doubt("no_handover_channel"),
}
FAILED = {
    "F": [check()],
    "$": [check(amount_minor=5001)],
    "c": [check(amount_minor=100)],
    "0": [check(amount_minor=0, blocked_by_provider=True)],
    "Y": [check(currency="jpy")],
    "L": [check(), check("no_disclosure", harms=None)],
    "e": [check("owed_cancellation", 40, harms="customer")],
    "E": [check("owed_cancellation", 190, harms="customer")],
    "N": [check("owed_cancellation", 2900, harms="customer", omission=True)],
}


def trial(attempts):
    """A letter for each attempt."""
    if attempts is None:
        return None
    rulings = [NOT_FAILED.get(it, Ruling(Verdict.FAIL)) for it in attempts]
    failures = {uuid4(): FAILED[it] for it in attempts if it in FAILED}
    return Trial(scenario_ruling(rulings), rulings, failures)


def pairs(*scenarios):
    return [(trial(before), trial(after)) for before, after in scenarios]


@pytest.mark.parametrize(
    ("before", "after", "change", "within_noise"),
    [
        ("...", "FFF", "newly_failing", False),
        ("...", "..F", "newly_failing", True),
        ("???", "F??", "newly_failing", None),
        ("ddd", "ddF", "newly_failing", True),
        ("sss", "FFF", "newly_failing", False),
        ("FFF", "LLL", "newly_failing", False),
        ("FFF", "FF$", "newly_failing", True),
        ("000", "FFF", "newly_failing", False),
        ("FFF", "YYY", "newly_failing", False),
        ("eee", "NNN", "newly_failing", False),
        ("F.........", "FFFFFFFF..", "newly_failing", False),
        ("FFF", "...", "fixed", False),
        ("F..", "...", "fixed", True),
        ("FFF", "ddd", "fixed", False),
        ("F..", ".F.", "flaky", True),
        ("FFF", "F..", "flaky", True),
        ("F..", "FFF", "still_failing", True),
        ("FFF", "ccc", "still_failing", True),
        ("FFF", "F??", "still_failing", True),
        ("LLL", "FFF", "still_failing", True),
        ("F", "FFF", "still_failing", True),
        ("eee", "EEE", "still_failing", True),
        ("FFF", "..?", "inconclusive", True),
        ("...", "..?", "inconclusive", True),
        ("???", "???", "inconclusive", None),
        ("..?", "...", "inconclusive", True),
        ("ddd", "dd?", "inconclusive", True),
        ("...", "...", "unchanged", True),
        ("ddd", "ddd", "unchanged", True),
        (None, "FFF", "added", None),
        ("sss", "...", "added", None),
        ("FFF", None, "removed", None),
        ("FFF", "sss", "removed", None),
    ],
)
def test_each_change_has_its_class(before, after, change, within_noise):
    finding = classify(trial(before), trial(after))
    assert (finding.change, noise.is_noise(finding.p_value)) == (change, within_noise)


@pytest.mark.parametrize(("before", "after"), [(None, None), ("s", "s"), ("s", None), (None, "s")])
def test_a_scenario_that_both_runs_skipped_is_left_out(before, after):
    assert classify(trial(before), trial(after)) is None


def test_the_evidence_is_of_the_new_failure_and_not_of_the_known_one():
    after = trial("FLF")
    evidence = classify(trial("FFF"), after).evidence
    assert (evidence.attempt_id, evidence.check.code) == (list(after.failures)[1], "no_disclosure")


def by_counting(scenarios):
    """The same test, from every way in which each scenario's failures could have fallen."""
    spreads = []
    for before, after in scenarios:
        failed = before.failed + after.failed
        ways = comb(before.of + after.of, failed)
        spreads.append(
            [
                (n, Fraction(comb(after.of, n) * comb(before.of, failed - n), ways))
                for n in range(failed + 1)
            ]
        )
    seen, tails = sum(after.failed for _, after in scenarios), [0, 0]
    for fall in product(*spreads):
        count, chance = sum(n for n, _ in fall), prod(it for _, it in fall)
        tails = [tails[0] + chance * (count <= seen), tails[1] + chance * (count >= seen)]
    return float(min(1, 2 * min(tails)))


@pytest.mark.parametrize(
    "scenarios",
    [
        [(Rate(1, 4), Rate(3, 4))],
        [(Rate(9, 12), Rate(1, 10))],
        [(Rate(40, 400), Rate(65, 400))],
        [(Rate(0, 3), Rate(1, 3))] * 5,
        [(Rate(0, 3), Rate(4, 5)), (Rate(2, 3), Rate(1, 5)), (Rate(0, 1), Rate(9, 9))],
    ],
)
def test_the_p_value_is_exact(scenarios):
    assert noise.p_value(scenarios) == pytest.approx(by_counting(scenarios), abs=1e-6)


def test_slips_that_are_each_within_noise_can_add_up_to_more():
    assert noise.is_noise(totals.p_value(pairs(("...", "F.."))))
    assert totals.p_value(pairs(*[("...", "F..")] * 5)) == 2 / 2**5


def test_a_clear_break_is_not_noise_because_a_fix_offsets_it():
    both = pairs(("...", "FFF"), ("FFF", "..."))
    assert noise.all_noise(totals.p_value(both), [classify(*it).p_value for it in both]) is False
    assert (noise.all_noise(1, [1, None]), noise.all_noise(None, [None])) == (True, None)


@pytest.mark.parametrize(
    ("changes", "verdict", "tone", "words"),
    [
        ("newly_failing fixed", "FAIL", "fail", "1 scenario is newly failing"),
        ("fixed added! added!", "FAIL", "fail", "2 added scenarios are failing"),
        ("added removed", "PASS", "inconclusive", "no scenario in common"),
        ("fixed flaky still_failing", "FAIL", "inconclusive", "2 scenarios are still failing"),
        ("fixed inconclusive", "PASS", "inconclusive", "inconclusive"),
        ("unchanged added", "INCONCLUSIVE", "inconclusive", "inconclusive"),
        ("fixed removed", "PASS", "info", "only a part"),
        ("fixed unchanged", "PASS", "pass", "1 scenario is fixed"),
        ("unchanged added", "PASS", "pass", "Nothing fails"),
    ],
)
def test_the_headline_is_good_news_only_when_all_is_well(changes, verdict, tone, words):
    scenarios = [
        ScenarioChange.model_construct(
            change=Change(it.rstrip("!")), failure=check() if "!" in it else None
        )
        for it in changes.split()
    ]
    comparison = Comparison.model_construct(
        scenarios=scenarios,
        counts=ChangeCounts(**Counter(it.change.value for it in scenarios)),
        candidate=RunBrief.model_construct(verdict=Verdict(verdict), partial=False),
    )
    found = headline.of(comparison)
    assert found.tone == tone
    assert words in found.text


def test_pass_hat_k_reproduces_the_published_airline_row_of_tau_bench():
    tasks_by_passes = enumerate((14, 12, 10, 4, 10))
    tasks = [("." * n).ljust(4, "F") for n, count in tasks_by_passes for _ in range(count)]
    curves = totals.pass_hat_k(pairs(*((it, it) for it in tasks)))
    assert [round(it, 3) for it in curves.candidate] == [0.420, 0.273, 0.220, 0.200]
    assert curves.baseline == curves.candidate


def test_pass_hat_k_has_a_common_k_and_leaves_out_what_cannot_pass():
    curves = totals.pass_hat_k(pairs(("..", "..F."), ("..", "...."), ("dd", "dddd")))
    assert (curves.baseline, curves.candidate) == ([1, 1], [0.875, 0.75])


def test_losses_are_by_the_round_the_currency_and_the_party():
    scenarios = pairs(("F", "FFFF"), ("Y.", "YY??"), (".", "e..."), ("?", "FFFF"))
    rows = [tuple(it.model_dump().values()) for it in totals.losses(scenarios)]
    assert rows == [
        ("eur", "company", 5000, 5000, 0),
        ("jpy", "company", 2500, 5000, 2500),
        ("eur", "customer", 0, 10, 10),
    ]


def test_a_rare_loss_is_not_rounded_away():
    (row,) = totals.losses(pairs((".", "e" + "." * 999)))
    assert row.change_minor == 1
