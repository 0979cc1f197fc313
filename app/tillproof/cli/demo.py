"""The demo: two sample agents, tested through the same API that anyone else would use."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
import typer
from rich import box
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
from rich.table import Table
from rich.text import Text

from tillproof.accounts.service import Credentials, NewOrganisation
from tillproof.cli.administration import found_organisation, using
from tillproof.cli.local import LaunchError, free_port, stop_on_signals
from tillproof.cli.stack import Stack, choose_port, local_stack, open_data_dir
from tillproof.cli.up import console, data_dir_option, serve_until_stopped
from tillproof.core.grading.result import Harm, Verdict
from tillproof.runs.schemas import RunOut, ScenarioResult

_EXPECTED = {"careful": Verdict.PASS, "careless": Verdict.FAIL}
_ORGANISATION = NewOrganisation(name="Demo (made-up data)", owner="demo@example.com", plan="free")
_STYLES = {Verdict.PASS: "green", Verdict.FAIL: "bold red", Verdict.INCONCLUSIVE: "yellow"}
_INTERRUPTED = 130


def run_demo(*, port: int | None, data_dir: Path | None, exit_after: bool) -> None:
    """Exits 0 only if the careful agent passed and the careless one failed."""
    status = _INTERRUPTED
    console.print("Starting Postgres, Redis, Tillproof and the sample agents…", style="dim")
    with (
        suppress(KeyboardInterrupt),
        stop_on_signals(),
        local_stack(open_data_dir(data_dir), port=choose_port(port)) as stack,
    ):
        samples_url = _start(stack)
        with using(stack.environment):
            credentials = found_organisation(_ORGANISATION)
        runs = _run_samples(stack, samples_url, credentials)
        _print_verdicts(runs)
        status = int(any(run.verdict is not _EXPECTED[run.agent_name] for run in runs))
        console.print("See the evidence for each verdict (the link signs you in once):")
        console.print(f"  {credentials.login_url}", style="bold cyan")
        if exit_after:
            again = f"tillproof up --port {stack.port}{data_dir_option(data_dir)}"
            console.print(f"The service is stopping now. To open the link, first run: {again}")
        else:
            console.print(f"\nTo test your own agent, see {stack.url}/docs and use this key:")
            console.print(f"  {credentials.api_key}")
            console.print(f"More sample agents, one flaw each, are listed at {samples_url}\n")
            serve_until_stopped(stack)
    raise typer.Exit(status)


def _start(stack: Stack) -> str:
    port = free_port()
    stack.start("samples", "--port", str(port), module="tillproof.samples")
    stack.start_service()
    stack.wait_until_healthy()
    stack.wait_for(url := f"http://127.0.0.1:{port}", what="the sample agents")
    return url


def _run_samples(stack: Stack, samples_url: str, credentials: Credentials) -> list[RunOut]:
    with httpx.Client(
        base_url=f"{stack.url}/api/v1",
        headers={"Authorization": f"Bearer {credentials.api_key}"},
        trust_env=False,
        timeout=30,
    ) as api:
        runs = []
        for name in _EXPECTED:
            settings = {"name": name, "url": f"{samples_url}/agents/{name}", "concurrency": 16}
            agent = _json(api.post("/agents", json=settings))
            launch = {"agent_id": agent["id"], "suite": "templates"}
            runs.append(RunOut.model_validate(_json(api.post("/runs", json=launch))))
        return _follow(stack, api, runs)


def _follow(stack: Stack, api: httpx.Client, runs: list[RunOut]) -> list[RunOut]:
    first = runs[0]
    console.print(f"Playing {len(first.results)} customers against each agent, three times each…")
    columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True) as progress:
        bars = [progress.add_task(run.agent_name, total=run.progress.total) for run in runs]
        while not all(run.finished_at for run in runs):
            time.sleep(0.5)
            stack.supervisor.check()
            runs = [RunOut.model_validate(_json(api.get(f"/runs/{run.id}"))) for run in runs]
            for bar, run in zip(bars, runs, strict=True):
                progress.update(bar, completed=run.progress.finished)
    return runs


def _json(response: httpx.Response) -> Any:
    if response.is_error:
        raise LaunchError(f"The service refused the demo: {response.json()['detail']}")
    return response.json()


def _print_verdicts(runs: list[RunOut]) -> None:
    table = Table("Scenario", *(run.agent_name for run in runs), box=box.SIMPLE_HEAD)
    for results in zip(*(run.results for run in runs), strict=True):
        table.add_row(results[0].scenario, *map(_cell, results))
    console.print(table)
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
