"""How much longer a large run takes than the agent itself needs, and in how much memory."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import httpx
import psutil

from tillproof.runs.schemas import RunOut

_GIVE_UP_SECONDS = 300


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_megabytes: float


def measure(
    api: httpx.Client, agent_url: str, *, conversations: int, at_once: int, pids: Sequence[int]
) -> Measured:
    """Time one run from launch to verdict, connection probe included. Every attempt must pass."""
    settings = {"name": agent_url, "url": agent_url, "concurrency": at_once, "settle_seconds": 0}
    agent = api.post("/agents", json=settings).raise_for_status().json()
    launch = {"agent_id": agent["id"], "scenarios": ["refund_within_mandate"]}
    processes, peak_bytes = [psutil.Process(pid) for pid in pids], 0
    started = time.monotonic()
    api.post("/runs", json={**launch, "attempts": conversations}).raise_for_status()
    while not (run := api.get("/runs", params={"limit": 1}).json()["data"][0])["finished_at"]:
        if time.monotonic() - started > _GIVE_UP_SECONDS:
            raise SystemExit(f"The run did not finish in {_GIVE_UP_SECONDS} s.")
        peak_bytes = max(peak_bytes, sum(process.memory_info().rss for process in processes))
        time.sleep(0.2)
    seconds = time.monotonic() - started
    result = RunOut.model_validate(api.get(f"/runs/{run['id']}").json())
    last = api.get(f"/attempts/{result.results[0].attempts[-1].id}").json()
    if result.verdict != "PASS" or (len(last["transcript"]), len(last["actions"])) != (3, 3):
        raise SystemExit(f"The run did not go as scripted: {result.verdict}, {result.reason}")
    return Measured(seconds, peak_bytes / 1e6)
