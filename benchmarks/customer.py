"""An organisation that uses the service through its API, and checks what it gets."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import httpx
from pydantic import TypeAdapter

from benchmarks.agent import TURNS
from benchmarks.service import Service
from tillproof.accounts.service import Credentials

SCENARIO = "refund_within_mandate"
_GIVE_UP_SECONDS = 600
_POLL_SECONDS = 0.02
_EVIDENCE = """
    SELECT count(*) FROM attempts a
    WHERE run_id = %(run)s AND position > 0 AND sandboxes_used = 1 AND staged IS NOT NULL
        AND grade::json->>'verdict' = 'PASS'
        AND (SELECT count(*) FROM actions WHERE sandbox_id = a.sandbox_id) = %(turns)s
        AND (SELECT count(turn::json->>'reply') FROM turns WHERE attempt_id = a.id) = %(turns)s
"""
_FINISHED = "SELECT FROM runs WHERE id = %s AND finished_at IS NOT NULL"
_EXAMINED = "SELECT FROM examinations WHERE run_id = %s AND finished_at IS NOT NULL"


@dataclass(frozen=True)
class Timed:
    seconds: float
    processor_seconds: dict[str, float]


@dataclass(frozen=True)
class Customer:
    service: Service
    credentials: Credentials
    api: httpx.Client

    def post(self, path: str, **body: Any) -> Any:
        return self.api.post(path, json=body).raise_for_status().json()

    def add_agent(self, *, turn_seconds: float, at_once: int) -> str:
        url = self.service.agent_url(turn_seconds=turn_seconds)
        agent = self.post(
            "/agents", name=uuid4().hex, url=url, concurrency=at_once, settle_seconds=0
        )
        return str(agent["id"])

    def launch(self, agent_id: str, conversations: int) -> str:
        run = self.post("/runs", agent_id=agent_id, scenarios=[SCENARIO], attempts=conversations)
        return str(run["id"])

    def time_run(self, agent_id: str, conversations: int) -> Timed:
        """From launch to verdict, with the probe. Each attempt must pass and have its evidence."""
        with self.service.counting_processor_time() as processor_seconds:
            started = time.monotonic()
            run_id = self.launch(agent_id, conversations)
            self._wait_for(_FINISHED, run_id)
            run = self.api.get("/runs", params={"limit": 1}).raise_for_status().json()["data"][0]
            seconds = time.monotonic() - started
        with self.service.as_owner() as database:
            ((whole,),) = database.execute(_EVIDENCE, {"run": run_id, "turns": TURNS})
        if (run["id"], run["verdict"], whole) != (run_id, "PASS", conversations):
            raise SystemExit(
                f"The run did not go as scripted: {run['verdict']}, {run['reason']}, with "
                f"{whole} of {conversations} attempts passed, whole and never restarted."
            )
        self.wait_until_examined(run_id)
        return Timed(seconds, processor_seconds)

    def wait_until_examined(self, run_id: str) -> None:
        """Replies are checked after the verdict, which would slow whatever is measured next."""
        self._wait_for(_EXAMINED, run_id)

    def _wait_for(self, query: str, run_id: str) -> None:
        # Not through the API, whose rate limit would not let us ask often enough to time a run.
        deadline = time.monotonic() + _GIVE_UP_SECONDS
        with self.service.as_owner() as database:
            while not database.execute(query, [run_id]).rowcount:
                self.service.stack.supervisor.check()
                if time.monotonic() > deadline:
                    raise SystemExit(f"A run was not done after {_GIVE_UP_SECONDS} s.")
                time.sleep(_POLL_SECONDS)


@contextmanager
def new_customer(service: Service) -> Iterator[Customer]:
    options = ("--owner", f"{uuid4().hex}@example.com", "--plan", "guard")
    made = service.command("admin", "create-org", "Benchmark", *options)
    credentials = TypeAdapter(Credentials).validate_json(made)
    with httpx.Client(
        base_url=f"{service.stack.url}/api/v1",
        headers={"Authorization": f"Bearer {credentials.api_key}"},
        trust_env=False,
        timeout=120,
    ) as api:
        yield Customer(service, credentials, api)
