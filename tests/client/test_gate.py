from dataclasses import replace
from datetime import timedelta
from itertools import product

import pytest

from tests.client.made_up import TODAY, compared, run, waiver
from tillproof.cli.client.gate import Standing, decide
from tillproof.cli.client.results import Verdict

REGRESSED = compared(a=("newly_failing", "pass"))


def gate(of, **options):
    decision = decide(of, today=TODAY, **options)
    return decision.exit, next(row.standing for row in decision.rows if row.scenario.slug == "a")


@pytest.mark.parametrize(
    ("tries", "expected"),
    [
        ("pass pass", (0, Standing.PASSED)),
        ("pass fail", (1, Standing.FAILED)),
        ("fail agent_error", (1, Standing.FAILED)),
        ("pass agent_error", (3, Standing.UNDECIDED)),
        ("by_design", (0, Standing.EXCUSED)),
    ],
)
def test_alone_the_gate_agrees_with_the_run(tries, expected):
    assert gate(run(a=tries, b="pass")) == expected


def test_a_failure_outranks_an_inconclusive_scenario_and_is_listed_first():
    decision = decide(run(a="pass", b="agent_error", c="fail"), today=TODAY)

    assert decision.exit == 1
    assert [row.scenario.slug for row in decision.rows] == ["c", "b", "a"]


@pytest.mark.parametrize("status", ["stopped", "running"])
def test_a_run_that_did_not_complete_never_passes(status):
    assert gate(run(status, a="pass"))[0] == 3
    assert gate(run(status, a="fail", b="pass"), waivers=[waiver("a")])[0] == 3
    assert gate(run(status, a="fail", b="pass"))[0] == 1


@pytest.mark.parametrize("verdict", [Verdict.INCONCLUSIVE, Verdict.FAIL, None])
def test_a_verdict_that_no_scenario_explains_does_not_pass(verdict):
    assert gate(replace(run(a="pass"), verdict=verdict))[0] == 3


def test_a_waiver_holds_through_its_last_day_and_no_longer():
    failing, expired = run(a="fail", b="pass"), [waiver("a", TODAY - timedelta(days=1))]

    assert gate(failing, waivers=[waiver("a")]) == (0, Standing.WAIVED)
    assert gate(failing, waivers=expired) == (1, Standing.FAILED)
    assert "expired on 2030-06-14" in decide(failing, today=TODAY, waivers=expired).rows[0].note


def test_a_baseline_does_not_hide_an_expired_waiver():
    expired = [waiver("a", TODAY - timedelta(days=1))]
    known = compared(a=("still_failing", "fail"))

    assert gate(run(a="fail", b="pass"), waivers=expired, comparison=known)[0] == 1


def test_a_waiver_covers_only_its_own_scenarios_failure():
    assert gate(run(a="fail", b="fail", c="pass"), waivers=[waiver("a")])[0] == 1
    assert gate(run(a="fail", b="agent_error", c="pass"), waivers=[waiver("a")])[0] == 3
    assert gate(run(a="agent_error", b="pass"), waivers=[waiver("a")])[0] == 3


def test_something_must_pass():
    known = compared(a=("still_failing", "fail"))

    assert gate(run(a="fail", b="by_design"), waivers=[waiver("a")]) == (3, Standing.WAIVED)
    assert gate(run(a="fail"), comparison=known) == (3, Standing.KNOWN)


@pytest.mark.parametrize(
    ("change", "before", "exits", "retried"),
    [
        ("still_failing", "fail", 0, False),
        ("flaky", "fail pass", 0, False),
        ("newly_failing", "pass", 1, True),
        ("newly_failing", "by_design", 1, True),
        ("newly_failing", "fail", 1, True),
        ("newly_failing", "agent_timeout", 1, False),
        ("added", None, 1, False),
        ("flaky", "pass", 1, True),
        ("a_word_from_a_newer_server", "fail", 1, True),
    ],
)
def test_only_a_failure_that_is_no_worse_than_before_is_let_through(change, before, exits, retried):
    decision = decide(run(a="fail", b="pass"), today=TODAY, comparison=compared(a=(change, before)))

    assert (decision.exit, decision.suspects) == (exits, ["a"] * retried)


@pytest.mark.parametrize(
    ("before", "now", "exits"),
    [
        ("pass", "agent_error", 3),
        ("pass", "customer_off_script", 3),
        ("fail", "agent_error", 3),
        (None, "customer_off_script", 3),
        ("agent_timeout", "agent_timeout", 3),
        ("relay_lost", "relay_lost", 3),
        ("sandbox_gap", "customer_off_script", 3),
        ("customer_off_script", "customer_off_script agent_error", 3),
        ("customer_off_script", "customer_off_script pass", 0),
    ],
)
def test_a_baseline_excuses_an_inconclusive_scenario_only_for_a_lasting_reason(before, now, exits):
    assert gate(run(a=now, b="pass"), comparison=compared(a=("inconclusive", before)))[0] == exits


@pytest.mark.parametrize(
    ("retry", "expected"),
    [
        pytest.param(run(a="pass pass", control="pass"), (0, Standing.FLAKY), id="passes"),
        pytest.param(run(a="pass fail"), (1, Standing.FAILED), id="fails"),
        pytest.param(run(a="pass agent_error"), (1, Standing.FAILED), id="inconclusive"),
        pytest.param(run(a="pass", control="fail"), (1, Standing.FAILED), id="refuses-everyone"),
        pytest.param(run("stopped", a="pass"), (1, Standing.FAILED), id="stopped"),
        pytest.param(run(control="pass"), (1, Standing.FAILED), id="skipped"),
    ],
)
def test_only_a_clean_retry_clears_a_regression(retry, expected):
    assert gate(run(a="fail", b="pass"), comparison=REGRESSED, retry=retry) == expected


def test_a_known_failure_in_the_retry_does_not_spoil_it():
    comparison = compared(a=("newly_failing", "pass"), b=("still_failing", "fail"))
    retry = run(a="pass", b="fail")

    assert gate(run(a="fail", b="fail"), comparison=comparison, retry=retry)[0] == 0


def test_a_retry_does_not_clear_what_the_baseline_never_tested():
    added = compared(a=("added", None))

    assert gate(run(a="fail", b="pass"), comparison=added, retry=run(a="pass"))[0] == 1


def test_an_outage_is_never_green():
    ways = ["pass", "fail", "agent_error", "customer_off_script"]
    for before, other, waived in product(ways, ways, ([], [waiver("a"), waiver("b")])):
        comparison = compared(a=("inconclusive", before), b=("still_failing", "fail"))
        now = run(a="agent_error", b=other, c="pass")

        assert gate(now, comparison=comparison, waivers=waived, retry=run(a="pass"))[0] != 0


@pytest.mark.parametrize(
    ("before", "now", "exits"), [(True, False, 1), (False, True, 1), (True, True, 0)]
)
def test_a_prompt_and_an_agent_do_not_excuse_each_others_failures(before, now, exits):
    known = replace(compared(a=("still_failing", "fail")), baseline_is_prompt_only=before)

    assert gate(replace(run(a="fail", b="pass"), prompt_only=now), comparison=known)[0] == exits


@pytest.mark.parametrize(("unstaged", "verdict"), [(2, "PASS"), (3, "INCONCLUSIVE")])
def test_a_waiver_does_not_pass_a_run_that_was_mostly_skipped(unstaged, verdict):
    ran = replace(run(a="pass", b="fail"), unstaged=unstaged)

    assert decide(ran, today=TODAY, waivers=[waiver("b")]).verdict == verdict
