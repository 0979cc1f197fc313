"""Conversations a second with an agent that answers at once, beside inspect-ai's."""

import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import table
from benchmarks.customer import new_customer
from benchmarks.service import ROOT, Service

_CONVERSATIONS, _AT_ONCE, _ROUNDS = 200, 50, 5
_LEAST_RATE = 60
_INSPECT_VERSION = "0.3.298"
_INSPECT = ROOT / ".tools" / f"inspect-ai-{_INSPECT_VERSION}"


def measure(service: Service) -> None:
    table.heading(
        f"{_CONVERSATIONS} conversations of three instant turns, {_AT_ONCE} at once; "
        f"median of {_ROUNDS}, after one to warm up"
    )
    inspect, runs = _Inspect(service.agent_url(turn_seconds=0)), []
    with new_customer(service) as customer:
        agent_id = customer.add_agent(turn_seconds=0, at_once=_AT_ONCE)
        # By turns, so that a machine whose speed drifts favours neither.
        for _ in range(_ROUNDS + 1):
            inspect.time_round()
            runs.append(customer.time_run(agent_id, _CONVERSATIONS))
    fastest, *_, slowest = runs = sorted(runs[1:], key=lambda it: it.seconds)
    run = runs[_ROUNDS // 2]
    fast = table.target(f"at least {_LEAST_RATE}", met=_CONVERSATIONS / run.seconds >= _LEAST_RATE)
    table.row("launch to verdict", _rate(run.seconds), fast)
    table.row("its slowest round", _rate(slowest.seconds), f"fastest {_rate(fastest.seconds)}")
    table.processor_row(run.processor_seconds, _CONVERSATIONS)
    inspect.print_rows()


class _Inspect:
    def __init__(self, agent_url: str) -> None:
        self._agent_url = agent_url
        self._rounds: list[tuple[float, float]] = []
        self._failure: str | None = None

    def time_round(self) -> None:
        try:
            if self._failure is None:
                self._rounds.append(_time_inspect(_inspect_python(), self._agent_url))
        except subprocess.CalledProcessError as error:
            self._failure = error.stderr.strip().rpartition("\n")[2]

    def print_rows(self) -> None:
        name = f"inspect-ai {_INSPECT_VERSION}"
        if self._failure is not None:
            table.row(name, "not measured", f"it could not be installed or run: {self._failure}")
            return
        whole, started = (median(seconds) for seconds in zip(*self._rounds[1:], strict=True))
        table.row(f"{name}, once started", _rate(started), "no sandbox, so the agent calls nothing")
        table.row(f"{name}, with its start-up", _rate(whole))


def _inspect_python() -> Path:
    """In an environment of its own, which is made on first use."""
    python, complete = _INSPECT / "bin" / "python", _INSPECT / "complete"
    if not complete.exists():
        print(f"  Installing inspect-ai in {_INSPECT.relative_to(ROOT)}", flush=True)
        shutil.rmtree(_INSPECT, ignore_errors=True)
        _run(sys.executable, "-m", "venv", _INSPECT)
        _run(python, "-m", "pip", "install", f"inspect-ai=={_INSPECT_VERSION}")
        complete.touch()
    return python


def _time_inspect(python: Path, agent_url: str) -> tuple[float, float]:
    """Seconds for the whole process, and from its first conversation to its result."""
    script = Path(__file__).with_name("with_inspect.py")
    with TemporaryDirectory(prefix="tillproof-inspect-") as logs:
        started = time.monotonic()
        printed = _run(python, "-I", script, agent_url, str(_CONVERSATIONS), str(_AT_ONCE), logs)
        return time.monotonic() - started, float(printed.split()[-1])


def _run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def _rate(seconds: float) -> str:
    return f"{_CONVERSATIONS / seconds:.0f} a second"
