"""Prints each figure beside its baseline and its target, from one run of a fresh service."""

import os
import platform
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from benchmarks import conversations, twin_calls
from tillproof.accounts.service import NewOrganisation
from tillproof.cli.administration import found_organisation
from tillproof.cli.local import Child, DataDir, free_port, stop_on_signals
from tillproof.cli.stack import Stack, local_stack, using

_CONVERSATIONS, _AT_ONCE, _TURNS, _TURN_SECONDS = 1000, 100, 3, 1


def main() -> None:
    for name in [name for name in os.environ if name.startswith("TILLPROOF_")]:
        del os.environ[name]
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    with (
        stop_on_signals(),
        TemporaryDirectory(prefix="tillproof-bench-") as folder,
        local_stack(DataDir(Path(folder)), port=free_port()) as stack,
        using(stack.environment),
    ):
        agent_port = free_port()
        _start(stack, "agent", agent_port)
        web = _start(stack, "twin_calls", stack.port)
        others = [stack.start(name, name) for name in ("worker", "scheduler")]
        stack.wait_until_healthy()
        new = NewOrganisation(name="Benchmark", owner="bench@example.com", plan="guard")
        credentials = found_organisation(new)
        with httpx.Client(
            base_url=f"{stack.url}/api/v1",
            headers={"Authorization": f"Bearer {credentials.api_key}"},
            trust_env=False,
            timeout=60,
        ) as api:
            _print_run(
                conversations.measure(
                    api,
                    f"http://127.0.0.1:{agent_port}/{_TURN_SECONDS}",
                    conversations=_CONVERSATIONS,
                    at_once=_AT_ONCE,
                    pids=[child.pid for child in (web, *others)],
                )
            )
        _print_calls(twin_calls.measure(credentials.org_id, stack.port))


def _start(stack: Stack, module: str, port: int) -> Child:
    return stack.supervisor.start(
        module,
        [sys.executable, "-m", f"benchmarks.{module}", str(port)],
        env={**os.environ, **stack.environment},
        cwd=Path(__file__).parent.parent,
        log=stack.data_dir.logs / f"{module}.log",
    )


def _print_run(run: conversations.Measured) -> None:
    needed_seconds = _CONVERSATIONS / _AT_ONCE * _TURNS * _TURN_SECONDS
    print(f"{_CONVERSATIONS:,} conversations of three 1 s turns, {_AT_ONCE} at once")
    _row("the agent needs", f"{needed_seconds:.1f} s")
    _row("launch to verdict", f"{run.seconds:.1f} s", _ratio(run.seconds / needed_seconds, 1.2))
    met = "met" if run.peak_megabytes < 800 else "MISSED"
    _row("web, worker, scheduler", f"{run.peak_megabytes:.0f} MB", f"target under 800 MB: {met}")


def _print_calls(medians_ms: dict[str, float]) -> None:
    print("\nOne call at a time, median")
    for kind, median_ms in medians_ms.items():
        ratio = _ratio(median_ms / medians_ms[twin_calls.EMPTY], 10)
        _row(kind, f"{median_ms:.2f} ms", "" if kind == twin_calls.EMPTY else ratio)


def _ratio(ratio: float, target: float) -> str:
    return f"{ratio:.2f} times; target at most {target:g}: {'met' if ratio <= target else 'MISSED'}"


def _row(name: str, figure: str, remark: str = "") -> None:
    print(f"  {name:<24}{figure:>9}   {remark}".rstrip())


if __name__ == "__main__":
    main()
