"""Lists, run pages and exports with the usual data, and with ten times as much."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import median
from uuid import UUID

import httpx

from benchmarks import table
from benchmarks.copies import copy_run
from benchmarks.customer import Customer, new_customer
from benchmarks.service import Service
from tillproof.reports.schemas import Format

_USUAL_ATTEMPTS, _USUAL_RUN, _GROWTH = 10_000, 500, 10
_SCENARIOS, _ATTEMPTS_EACH = 20, 5
_LOOKS = 15
_FLAT = 1.1
_FAILED_ATTEMPT = """
    SELECT a.id, s.slug FROM attempts a JOIN run_scenarios s USING (run_id, position)
    WHERE run_id = %s AND summary::json->>'verdict' = 'FAIL' ORDER BY position, number LIMIT 1
"""
_READ = {
    "overview": "/overview",
    "list of runs": "/runs",
    "list of runs, failed only": "/runs?verdict=FAIL",
    "list of agents": "/agents",
    "an agent's page": "/agents/{agent}",
    "review queue": "/reviews",
    "run page, few scenarios": "/runs/{deep}",
    "run page, many scenarios": "/runs/{wide}",
    "one scenario's attempts": "/runs/{deep}/attempts?scenario={scenario}",
    "an attempt's page": "/attempts/{attempt}",
    "API: runs": "/api/v1/runs?limit=25",
    "API: trends": "/api/v1/runs/trends",
    "API: agents": "/api/v1/agents",
    "API: an attempt": "/api/v1/attempts/{attempt}",
}
_WHOLE_RUN = "API: a run, with every attempt"
_EXPORTS = {
    **{f"a run as {kind}": f"/api/v1/runs/{{deep}}/export?format={kind}" for kind in Format},
    "the whole organisation": "/api/v1/organisation/export",
}


@dataclass(frozen=True)
class _Download:
    megabytes: float
    peak_megabytes: float


@dataclass(frozen=True)
class _Filled:
    customer: Customer
    browser: httpx.Client
    ids: dict[str, object]
    """What the paths name."""

    def look_ms(self, path: str) -> float:
        started = time.perf_counter()
        self.browser.get(path.format(**self.ids)).raise_for_status()
        return (time.perf_counter() - started) * 1000


def measure(service: Service) -> None:
    table.heading(
        f"{_USUAL_ATTEMPTS:,} attempts and a run of {_USUAL_RUN}, then {_GROWTH} times both; "
        f"median of {_LOOKS}"
    )
    with (
        service.another() as smaller,
        _filled(smaller, 1) as usual,
        _filled(service, _GROWTH) as grown,
    ):
        for name, path in {**_READ, _WHOLE_RUN: "/api/v1/runs/{deep}"}.items():
            # By turns, so that a machine whose speed drifts favours neither.
            _, *looks = [(usual.look_ms(path), grown.look_ms(path)) for _ in range(_LOOKS + 1)]
            _print_time(name, *map(median, zip(*looks, strict=True)))
        _print_downloads(*(_download_all(it.customer, it.ids) for it in (usual, grown)))


@contextmanager
def _filled(service: Service, scale: int) -> Iterator[_Filled]:
    with (
        new_customer(service) as customer,
        httpx.Client(base_url=service.stack.url, trust_env=False, timeout=120) as browser,
    ):
        browser.get(customer.credentials.login_url, follow_redirects=True).raise_for_status()
        browser.headers["Authorization"] = customer.api.headers["Authorization"]
        agent = customer.post("/agents/samples", name="careless")
        original = customer.post("/runs", agent_id=agent["id"], attempts=1)["id"]
        customer.wait_until_examined(original)
        yield _Filled(customer, browser, {"agent": agent["id"], **_grow(customer, original, scale)})


def _grow(customer: Customer, original: str, scale: int) -> dict[str, object]:
    """Fill the organisation up to that many times the usual."""
    with customer.service.as_owner() as database:

        def copy(scenarios: int, attempts: int, *, with_transcripts: bool = False) -> UUID:
            return copy_run(
                database,
                original,
                scenarios=scenarios,
                attempts=attempts,
                with_transcripts=with_transcripts,
            )

        size = _USUAL_RUN * scale
        count = "SELECT count(*) FROM attempts WHERE organisation_id = %s"
        ((stored,),) = database.execute(count, [customer.credentials.org_id])
        for _ in range(stored + 2 * size, _USUAL_ATTEMPTS * scale, _SCENARIOS * _ATTEMPTS_EACH):
            copy(_SCENARIOS, _ATTEMPTS_EACH)
        wide = copy(size // _ATTEMPTS_EACH, _ATTEMPTS_EACH)
        deep = copy(_SCENARIOS, size // _SCENARIOS, with_transcripts=True)
        # What autovacuum would have done in the months that this much data takes to gather.
        database.execute("VACUUM ANALYZE runs, run_scenarios, attempts, turns, sandboxes, actions")
        ((attempt, scenario),) = database.execute(_FAILED_ATTEMPT, [deep])
    return {"wide": wide, "deep": deep, "attempt": attempt, "scenario": scenario}


def _download_all(customer: Customer, ids: dict[str, object]) -> dict[str, _Download]:
    """From a new web process, since one that has served pages has memory to spare."""
    downloads = {}
    with customer.service.another_web("exporter") as url:
        for name, path in _EXPORTS.items():
            with (
                customer.service.watching_memory(["exporter"]) as peak,
                customer.api.stream("GET", url + path.format(**ids)) as response,
            ):
                size = sum(map(len, response.raise_for_status().iter_bytes()))
            downloads[name] = _Download(size / 1e6, peak.megabytes)
    return downloads


def _print_time(name: str, usual_ms: float, grown_ms: float) -> None:
    ratio = grown_ms / usual_ms
    no_target = f"{ratio:.2f} times; no target, since the answer itself grows"
    remark = no_target if name == _WHOLE_RUN else table.times(ratio, at_most=2)
    table.row(name, f"{usual_ms:.0f}, then {grown_ms:.0f} ms", remark)


def _print_downloads(usual: dict[str, _Download], grown: dict[str, _Download]) -> None:
    table.heading("Peak memory of the web process during an export of that data")
    for name, before in usual.items():
        after = grown[name]
        table.row(
            f"{name} ({after.megabytes:.1f} MB)",
            f"{before.peak_megabytes:.0f}, then {after.peak_megabytes:.0f} MB",
            table.times(after.peak_megabytes / before.peak_megabytes, at_most=_FLAT),
        )
