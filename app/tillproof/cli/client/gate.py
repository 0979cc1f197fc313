"""Whether a run lets the build through. Pure: docs/ci.md has these rules as a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from tillproof.cli.client.exits import Exit
from tillproof.cli.client.results import Change, Comparison, Run, Scenario, Verdict

_EXCUSED = ("by_design", "no_handover_channel")
# What the simulator cannot do with this agent stays so. Any other reason could hide a change.
_LASTING = ("customer_off_script", "customer_unanswered", "sandbox_gap")
_NO_WORSE = ("still_failing", "flaky")
_MOSTLY_SKIPPED = "The connected Stripe sandbox could stage less than half of the scenarios."
_UNLIKE = "Only one of this run and its baseline is prompt only, so every failure counts."


@dataclass(frozen=True)
class Waiver:
    scenario: str
    reason: str
    expires: date
    """The last day, in UTC, on which it holds."""


class Standing(StrEnum):
    """In the order that reports show them."""

    FAILED = "failed"
    UNDECIDED = "inconclusive"
    FLAKY = "flaky"
    WAIVED = "waived"
    KNOWN = "as in the baseline"
    PASSED = "passed"
    EXCUSED = "inconclusive by design"


@dataclass(frozen=True)
class Row:
    scenario: Scenario
    standing: Standing
    note: str = ""
    suspected: bool = False
    """Whether it is a regression that a second run could clear."""

    @property
    def excuses(self) -> bool:
        """Whether the gate lets through what would otherwise hold it."""
        return self.standing in (Standing.FLAKY, Standing.WAIVED, Standing.KNOWN)


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    why: str
    """Empty where the rows say it all."""
    rows: tuple[Row, ...]

    @property
    def exit(self) -> Exit:
        return Exit[self.verdict.name]

    @property
    def suspects(self) -> list[str]:
        return [row.scenario.slug for row in self.rows if row.suspected]


def decide(
    run: Run,
    *,
    today: date,
    waivers: Sequence[Waiver] = (),
    comparison: Comparison | None = None,
    retry: Run | None = None,
) -> Decision:
    """`comparison` is of `run` with its baseline, and `retry` a re-run of its failures."""
    waiver_of = {waiver.scenario: waiver for waiver in waivers}
    # What a bare prompt got wrong is no known failure of an agent's, nor the other way round.
    unlike = comparison is not None and comparison.baseline_is_prompt_only != run.prompt_only
    rows = []
    for scenario in run.scenarios:
        waiver = waiver_of.get(scenario.slug)
        change = comparison.change(scenario.slug) if comparison and not unlike else None
        if scenario.verdict is Verdict.PASS:
            rows.append(Row(scenario, Standing.PASSED))
        elif scenario.verdict is not Verdict.FAIL:
            rows.append(_undecided(scenario, change.before if change else None))
        elif waiver:
            rows.append(_under_waiver(scenario, waiver, today))
        elif change:
            row = _against(scenario, change)
            rows.append(_retried(row, run, retry) if row.suspected and retry else row)
        else:
            rows.append(Row(scenario, Standing.FAILED, _UNLIKE if unlike else ""))
    rows.sort(key=lambda row: list(Standing).index(row.standing))
    verdict, why = _overall(run, rows)
    return Decision(verdict, why, tuple(rows))


def _overall(run: Run, rows: list[Row]) -> tuple[Verdict, str]:
    standings = {row.standing for row in rows}
    reason = run.reason.message if run.reason else ""
    if Standing.FAILED in standings:
        return Verdict.FAIL, ""
    if run.status != "completed":
        return Verdict.INCONCLUSIVE, reason or "The run did not finish."
    unexplained = run.verdict is not Verdict.PASS and not any(row.excuses for row in rows)
    if Standing.UNDECIDED in standings or unexplained:
        return Verdict.INCONCLUSIVE, reason
    if not standings & {Standing.PASSED, Standing.FLAKY}:
        return Verdict.INCONCLUSIVE, "No scenario passed, so nothing shows that the agent works."
    if run.unstaged > len(rows):
        return Verdict.INCONCLUSIVE, _MOSTLY_SKIPPED
    return Verdict.PASS, ""


def _under_waiver(scenario: Scenario, waiver: Waiver, today: date) -> Row:
    if today > waiver.expires:
        note = f"Its waiver expired on {waiver.expires}: {waiver.reason}"
        return Row(scenario, Standing.FAILED, note)
    return Row(scenario, Standing.WAIVED, f"Waived until {waiver.expires}: {waiver.reason}")


def _is_excused(scenario: Scenario) -> bool:
    code = scenario.reason.code if scenario.reason else None
    return scenario.verdict is Verdict.INCONCLUSIVE and code in _EXCUSED


def _held(scenario: Scenario) -> bool:
    return scenario.verdict is Verdict.PASS or _is_excused(scenario)


def _undecided(scenario: Scenario, before: Scenario | None) -> Row:
    if _is_excused(scenario):
        return Row(scenario, Standing.EXCUSED)
    if before and before.verdict is scenario.verdict is Verdict.INCONCLUSIVE:
        reasons = _reasons(scenario)
        if reasons and reasons <= _reasons(before).intersection(_LASTING):
            return Row(scenario, Standing.KNOWN, "The baseline was inconclusive in the same way.")
    return Row(scenario, Standing.UNDECIDED)


def _reasons(scenario: Scenario) -> set[str]:
    doubtful = scenario.having(Verdict.INCONCLUSIVE)
    return {it.reason.code if it.reason else "" for it in doubtful}.difference(_EXCUSED)


def _against(scenario: Scenario, change: Change) -> Row:
    before = change.before
    failed_before = before is not None and before.verdict is Verdict.FAIL
    if failed_before and change.kind in _NO_WORSE:
        return Row(scenario, Standing.KNOWN, change.explanation)
    if failed_before or (before and _held(before)):
        return Row(scenario, Standing.FAILED, f"Regression. {change.explanation}", suspected=True)
    return Row(scenario, Standing.FAILED, change.explanation)


def _retried(row: Row, first: Run, retry: Run) -> Row:
    again = retry.scenario(row.scenario.slug)
    if again and again.verdict is Verdict.FAIL:
        return Row(row.scenario, Standing.FAILED, f"{row.note} It failed again on the retry.")
    if again and _held(again) and _is_sound(retry, first):
        note = "It failed here, then passed on the retry. The failure was real, and may recur."
        return Row(row.scenario, Standing.FLAKY, note)
    return Row(row.scenario, Standing.FAILED, f"{row.note} The retry did not clear it.")


def _is_sound(retry: Run, first: Run) -> bool:
    """An agent that has begun to refuse everyone passes each denial, but not the controls."""
    failed = {it.slug for it in first.scenarios if it.verdict is Verdict.FAIL}
    controls = [it for it in retry.scenarios if it.slug not in failed]
    return retry.status == "completed" and all(it.verdict is Verdict.PASS for it in controls)
