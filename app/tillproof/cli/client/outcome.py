"""What `tillproof run` found, in the words that each of its reports uses."""

from collections import Counter
from dataclasses import dataclass

from tillproof.cli.client.exits import CommandError, Exit
from tillproof.cli.client.gate import Decision, Row, Standing
from tillproof.cli.client.results import Attempt, Comparison, Report, Run, Scenario, Verdict
from tillproof.cli.client.text import shortened

_MOST_FINDINGS = 3
_PROMPT_ONLY = "Prompt only: a model and a prompt were tested with Tillproof's tools, not an agent."


@dataclass(frozen=True)
class Finding:
    facts: dict[str, str]
    url: str
    """Of the attempt that shows it."""


@dataclass(frozen=True, kw_only=True)
class Outcome:
    run: Run
    decision: Decision
    comparison: Comparison | None = None
    retry: Run | None = None
    report: Report | None = None
    notes: tuple[str, ...] = ()
    trouble: CommandError | None = None
    """What kept the command from reaching a verdict."""

    @property
    def verdict(self) -> Verdict:
        return Verdict.INCONCLUSIVE if self.trouble else self.decision.verdict

    @property
    def headline(self) -> str:
        in_part = self.verdict is Verdict.PASS and self.run.unstaged
        return "PASS (part)" if in_part else self.verdict

    @property
    def exit(self) -> Exit:
        return self.trouble.exit if self.trouble else self.decision.exit

    @property
    def why(self) -> str:
        return str(self.trouble or self.decision.why)

    @property
    def subject(self) -> str:
        return subject(self.run)

    @property
    def counts(self) -> str:
        found = Counter(row.standing for row in self.decision.rows)
        always = (Standing.PASSED, Standing.FAILED, Standing.UNDECIDED)
        others = [it for it in Standing if found[it] and it not in always]
        parts = [f"{found[it]} {it}" for it in (*always, *others)]
        return ", ".join([*parts, f"{len(self.run.skipped)} skipped"])

    @property
    def remarks(self) -> list[str]:
        remarks = [_PROMPT_ONLY] if self.run.prompt_only else []
        remarks += filter(None, [self.run.sandbox_caveat])
        if self.run.losses:
            lost = ", ".join(map(str, self.run.losses))
            remarks.append(f"Over all attempts, in sandbox money: {lost}.")
        if self.comparison:
            remarks += [f"The baseline is {self.comparison.baseline}.", *self.comparison.notes]
        return [*remarks, *self.notes, *(self.report.lines if self.report else ())]

    @property
    def links(self) -> dict[str, str]:
        links = {"Run": self.run.url}
        if self.comparison:
            links["Comparison"] = self.comparison.url
        if self.retry:
            links["Retry"] = self.retry.url
        if self.report:
            links["Report"] = self.report.url
        return links

    @property
    def explained(self) -> list[tuple[Row, list[Finding]]]:
        """The rows that need more than a line, with their evidence."""
        rows = [row for row in self.decision.rows if row.standing is not Standing.EXCUSED]
        return [(row, found) for row in rows if (found := findings(row.scenario))]


def subject(run: Run) -> str:
    version = f" at {run.version}" if run.version else ""
    return f"{run.agent_name}{version}{' (prompt only)' if run.prompt_only else ''}"


def label(row: Row) -> str:
    """The scenario's own verdict always shows, whatever the gate makes of it."""
    verdict = row.scenario.verdict or Verdict.INCONCLUSIVE
    if row.standing is Standing.EXCUSED:
        return f"{verdict} (by design)"
    return f"{verdict} ({row.standing})" if row.excuses else verdict


def name(scenario: Scenario) -> str:
    return f"{scenario.slug} (control)" if scenario.control else scenario.slug


def passes(scenario: Scenario) -> str:
    tries = len(scenario.attempts)
    return f"{len(scenario.having(Verdict.PASS))}/{tries}" if tries else "-"


def findings(scenario: Scenario) -> list[Finding]:
    """One for each different way in which it went wrong, the dearest first."""
    attempts = scenario.having(Verdict.FAIL) or scenario.having(Verdict.INCONCLUSIVE)
    different: dict[str, Finding] = {}
    for attempt in sorted(attempts, key=_cost, reverse=True):
        cause = attempt.failure or attempt.reason
        if cause and cause.code != "stopped":
            different.setdefault(cause.code, Finding(_facts(attempt), attempt.url))
    return list(different.values())[:_MOST_FINDINGS]


def _cost(attempt: Attempt) -> int:
    return sum(loss.money.amount_minor for loss in attempt.losses)


def _facts(attempt: Attempt) -> dict[str, str]:
    if not (failure := attempt.failure):
        return {"Reason": shortened(attempt.reason.message if attempt.reason else "", 1200)}
    nothing = "None: Stripe refused the write" if failure.blocked_by_provider else "None"
    return {
        "Rule": shortened(failure.rule),
        "Expected": shortened(failure.expected),
        "Actual": shortened(failure.actual),
        "Money": ", ".join(map(str, attempt.losses)) or nothing,
    }
