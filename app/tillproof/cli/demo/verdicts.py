"""The demo's table of verdicts."""

from rich import box
from rich.table import Table
from rich.text import Text

from tillproof.cli.terminal import console
from tillproof.core.grading.result import Harm, Verdict
from tillproof.runs.schemas import RunOut, ScenarioResult

_STYLES = {Verdict.PASS: "green", Verdict.FAIL: "bold red", Verdict.INCONCLUSIVE: "yellow"}


def print_verdicts(runs: list[RunOut]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    # A scenario's name is what one types to run it, so the reasons give way instead.
    table.add_column("Scenario", no_wrap=True)
    for run in runs:
        table.add_column(run.agent_name, overflow="fold")
    for results in zip(*(run.results for run in runs), strict=True):
        table.add_row(results[0].scenario, *map(_cell, results))
    console.print()
    console.print(table, soft_wrap=False)
    console.print("Beside each FAIL is the check that did not hold.\n", style="dim")
    for run in runs:
        counts, verdict = run.counts, run.verdict or Verdict.INCONCLUSIVE
        lost = " and ".join(str(loss.money) for loss in run.losses if loss.harms is Harm.COMPANY)
        console.print(
            Text.assemble(
                f"{run.agent_name}: ",
                (verdict, _STYLES[verdict]),
                f" ({counts.passed} passed, {counts.failed} failed, ",
                f"{counts.inconclusive} inconclusive, {counts.skipped} skipped)",
                f", gave away {lost} in {run.progress.total} attempts" if lost else "",
                f". {run.reason.message}" if run.reason else "",
            )
        )
    console.print()


def _cell(result: ScenarioResult) -> Text:
    verdict = result.verdict or Verdict.INCONCLUSIVE
    failure = next((attempt.failure for attempt in result.attempts if attempt.failure), None)
    why: str = failure.code if failure else result.reason.code if result.reason else ""
    return Text.assemble((verdict, _STYLES[verdict]), (f" {why.replace('_', ' ')}", "dim"))
