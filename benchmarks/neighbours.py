"""A small run's time while another organisation has a great deal queued."""

import time

from benchmarks import table
from benchmarks.customer import Customer, new_customer
from benchmarks.service import Service

_QUEUED, _THEIRS_AT_ONCE = 5000, 100
_TO_SPARE = 1500
"""A second run, so that enough is still queued when the small one ends."""
_SMALL, _OURS_AT_ONCE = 16, 8
_WAITING = "SELECT count(*) FROM attempts WHERE run_id = ANY(%s::uuid[]) AND status = 'queued'"


def measure(service: Service) -> None:
    table.heading(
        f"{_SMALL} conversations, {_OURS_AT_ONCE} at once, beside another organisation's "
        f"{_QUEUED:,} queued, {_THEIRS_AT_ONCE} at once"
    )
    with new_customer(service) as ours, new_customer(service) as theirs:
        agent_id = ours.add_agent(turn_seconds=1, at_once=_OURS_AT_ONCE)
        idle = ours.time_run(agent_id, _SMALL).seconds
        table.row("on an idle service, 1 s turns", f"{idle:.1f} s")
        for name, turn_seconds in (
            ("takes 1 s a turn", 1),
            ("takes 10 s a turn", 10),
            ("is instant", 0),
        ):
            busy = _beside(theirs, turn_seconds, ours, agent_id)
            table.row(f"their agent {name}", f"{busy:.1f} s", table.times(busy / idle, at_most=2))


def _beside(theirs: Customer, turn_seconds: float, ours: Customer, agent_id: str) -> float:
    their_agent_id = theirs.add_agent(turn_seconds=turn_seconds, at_once=_THEIRS_AT_ONCE)
    run_ids = [theirs.launch(their_agent_id, size) for size in (_QUEUED, _TO_SPARE)]
    with theirs.service.as_owner() as database:

        def waiting() -> int:
            return int(database.execute(_WAITING, [run_ids]).fetchall()[0][0])

        def under_way() -> bool:
            time.sleep(0.2)
            return _QUEUED < waiting() <= _QUEUED + _TO_SPARE - _THEIRS_AT_ONCE // 2

        supervisor = theirs.service.stack.supervisor
        supervisor.wait_until(under_way, what="the large runs to begin", timeout_seconds=120)
        time.sleep(1)
        seconds = ours.time_run(agent_id, _SMALL).seconds
        if waiting() < _QUEUED:
            raise SystemExit(f"Fewer than {_QUEUED:,} attempts were left queued.")
    for run_id in run_ids:
        theirs.post(f"/runs/{run_id}/stop")
    for run_id in run_ids:
        theirs.wait_until_examined(run_id)
    return seconds
