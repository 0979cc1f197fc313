"""Launches the demo's runs, and follows them to their end."""

import time
from contextlib import suppress
from typing import Any

import httpx
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from tillproof.accounts.service import Credentials, NewOrganisation
from tillproof.cli.administration import found_organisation
from tillproof.cli.demo import shop
from tillproof.cli.local import LaunchError
from tillproof.cli.stack import Stack
from tillproof.cli.terminal import console
from tillproof.core.grading.result import Verdict
from tillproof.runs.schemas import RunOut

OWNER_EMAIL = "demo@example.com"
EXPECTED = {"careful": Verdict.PASS, "careless": Verdict.FAIL}
_POLL_SECONDS = 1


def found_demo_organisation() -> Credentials:
    """A new one each time, so that no number of demos uses up its plan."""
    new = NewOrganisation(name="Demo (made-up data)", owner=OWNER_EMAIL, plan="guard")
    return found_organisation(new)


def run_samples(
    stack: Stack, samples_url: str, *, api_key: str, timeout_seconds: int
) -> list[RunOut]:
    """The templates against each of `EXPECTED`, and last the made-up shop's stress test."""
    runs: list[RunOut] = []
    with httpx.Client(
        base_url=f"{stack.url}/api/v1",
        headers={"Authorization": f"Bearer {api_key}"},
        trust_env=False,
        timeout=30,
    ) as api:
        try:
            for name in EXPECTED:
                agent = {"name": name, "url": f"{samples_url}/agents/{name}", "concurrency": 16}
                agent_id = _json(api.post("/agents", json=agent))["id"]
                launch = {"agent_id": agent_id, "suite": "templates"}
                runs.append(RunOut.model_validate(_json(api.post("/runs", json=launch))))
            runs.append(_start_stress_test(api, samples_url))
            return _follow(stack, api, runs, timeout_seconds)
        except httpx.HTTPError as error:
            stack.supervisor.check()
            raise LaunchError(
                f"The service failed the demo: {error}. See the logs in {stack.data_dir.logs}"
            ) from None
        except (KeyboardInterrupt, LaunchError):
            # Left open, they would resume at the next start, against agents that are gone.
            with suppress(httpx.HTTPError):
                for run in runs:
                    api.post(f"/runs/{run.id}/stop", timeout=3)
            raise


def _start_stress_test(api: httpx.Client, samples_url: str) -> RunOut:
    agent = {
        "name": shop.AGENT_NAME,
        "url": f"{samples_url}/agents/{shop.SAMPLE}",
        "rulebook": shop.RULEBOOK,
        "settle_seconds": 0,
    }
    agent_id = _json(api.post("/agents", json=agent))["id"]
    _json(api.post(f"/agents/{agent_id}/permissions", json=shop.permission(OWNER_EMAIL)))
    launch = {"agent_id": agent_id, "suite": "stress_check"}
    return RunOut.model_validate(_json(api.post("/runs", json=launch)))


def _follow(
    stack: Stack, api: httpx.Client, runs: list[RunOut], timeout_seconds: int
) -> list[RunOut]:
    first, deadline = runs[0], time.monotonic() + timeout_seconds
    console.print(
        f"Playing {len(first.results)} customers against two agents, three times each, "
        f"and a stress test of {runs[-1].progress.total} conversations against a third…"
    )
    columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn())
    shown = console.is_terminal
    with Progress(*columns, console=console, transient=True, disable=not shown) as progress:
        bars = [progress.add_task(run.agent_name, total=run.progress.total) for run in runs]
        while not all(run.finished_at for run in runs):
            if time.monotonic() > deadline:
                raise LaunchError(
                    f"The demo had no verdicts after {timeout_seconds} s. See the logs in "
                    f"{stack.data_dir.logs}, or allow more time with --timeout."
                )
            time.sleep(_POLL_SECONDS)
            stack.supervisor.check()
            runs = [run if run.finished_at else _read(api, run) for run in runs]
            for bar, run in zip(bars, runs, strict=True):
                progress.update(bar, completed=run.progress.finished)
    return runs


def _read(api: httpx.Client, run: RunOut) -> RunOut:
    return RunOut.model_validate(_json(api.get(f"/runs/{run.id}")))


def _json(response: httpx.Response) -> Any:
    if response.is_client_error:
        raise LaunchError(f"The service refused the demo: {response.json()['detail']}")
    if response.is_error:
        raise httpx.HTTPError(f"it answered {response.status_code}")
    return response.json()
