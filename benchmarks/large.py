"""How much longer a large run takes than the agent itself needs, and in how much memory."""

from benchmarks import table
from benchmarks.agent import TURNS
from benchmarks.customer import new_customer
from benchmarks.service import Service

_CONVERSATIONS, _AT_ONCE, _TURN_SECONDS = 1000, 100, 1
_MOST_MEGABYTES = 800


def measure(service: Service) -> None:
    table.heading(f"{_CONVERSATIONS:,} conversations of three 1 s turns, {_AT_ONCE} at once")
    with (
        new_customer(service) as customer,
        service.watching_memory(("web", "worker", "scheduler")) as peak,
    ):
        agent_id = customer.add_agent(turn_seconds=_TURN_SECONDS, at_once=_AT_ONCE)
        run = customer.time_run(agent_id, _CONVERSATIONS)
    needed_seconds = _CONVERSATIONS / _AT_ONCE * TURNS * _TURN_SECONDS
    table.row("the agent needs", f"{needed_seconds:.1f} s")
    ratio = table.times(run.seconds / needed_seconds, at_most=1.2)
    table.row("launch to verdict", f"{run.seconds:.1f} s", ratio)
    small = table.target(f"under {_MOST_MEGABYTES} MB", met=peak.megabytes < _MOST_MEGABYTES)
    table.row("peak memory of web, worker, scheduler", f"{peak.megabytes:.0f} MB", small)
    table.processor_row(run.processor_seconds, _CONVERSATIONS)
