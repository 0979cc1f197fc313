"""A running service, and an organisation's view of it."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import psycopg
from psycopg.conninfo import make_conninfo

PATIENCE_SECONDS = 120
_OPEN_RUN = "SELECT FROM runs WHERE id = %s AND finished_at IS NULL"


def eventually(probe, *, seconds=PATIENCE_SECONDS, first_pause_seconds=0.1):
    """Poll until `probe` returns something true, and return that."""
    began = time.monotonic()
    while not (found := probe()):
        waited = time.monotonic() - began
        assert waited < seconds, f"still waiting after {seconds} s"
        # Less often as time goes on, since asking takes processor time from what is awaited.
        time.sleep(min(first_pause_seconds * (1 + waited * 1.25), 0.5))
    return found


def owner_connection(stack):
    """The owner's view, across every organisation."""
    url = stack.environment["TILLPROOF_MIGRATION_DATABASE_URL"]
    return psycopg.connect(url, autocommit=True, options="-c tillproof.cross_tenant=on")


def superuser_connection(stack, **options):
    """Into the Postgres that the stack itself started."""
    url = make_conninfo(
        stack.environment["TILLPROOF_DATABASE_URL"],
        user="postgres",
        password=stack.data_dir.secret("postgres-role-postgres"),
    )
    return psycopg.connect(url, autocommit=True, **options)


def at_once(count, call):
    """The results of `call(0)` to `call(count - 1)`, all started together."""
    start = threading.Barrier(count)

    def when_all_are_ready(number):
        start.wait(PATIENCE_SECONDS)
        return call(number)

    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(when_all_are_ready, range(count)))


def most_at_once(service, org):
    """The most attempts that the organisation has had running together."""
    with owner_connection(service) as database:
        (most,) = database.execute(
            """SELECT max((
                SELECT count(*) FROM attempts other WHERE other.organisation_id = it.organisation_id
                    AND other.started_at <= it.started_at AND it.started_at < other.finished_at
            )) FROM attempts it WHERE organisation_id = %s""",
            [org.id],
        ).fetchone()
    return most


class Org:
    def __init__(self, url, *, org_id, api_key, login_url, database=None):
        self.id, self.api_key, self.login_url = org_id, api_key, login_url
        self.api = httpx.Client(
            base_url=f"{url}/api/v1",
            headers={"Authorization": f"Bearer {api_key}"},
            trust_env=False,
            # Only ever plain HTTP, and loading certificates is most of what a client costs.
            verify=False,
            timeout=30,
        )
        self._database = database
        self._numbers = itertools.count(1)

    def add_agent(self, url, **settings):
        defaults = {"name": f"agent-{next(self._numbers)}", "settle_seconds": 0}
        response = self.api.post("/agents", json={"url": url, **defaults, **settings})
        assert response.status_code == 201, response.text
        return response.json()["id"]

    def try_agent(self, url, **settings):
        """Add an agent, and return the result of its connection test."""
        path = f"/agents/{self.add_agent(url, **settings)}/connection-test"
        return self.api.post(path).raise_for_status().json()

    def start_run(self, agent_id, **body):
        response = self.api.post("/runs", json={"agent_id": agent_id, **body})
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def get_run(self, run_id):
        return self.api.get(f"/runs/{run_id}").raise_for_status().json()

    def finished(self, run_id):
        def final():
            run = self.get_run(run_id)
            return run if run["status"] in ("completed", "stopped") else None

        def is_over():
            return not self._database.execute(_OPEN_RUN, [run_id]).rowcount

        if self._database:
            # Far cheaper to ask than the API, which still has the last word.
            eventually(is_over, first_pause_seconds=0.015)
        return eventually(final)

    def run(self, agent_id, **body):
        return self.finished(self.start_run(agent_id, **body))

    def attempt(self, attempt_id):
        return self.api.get(f"/attempts/{attempt_id}").raise_for_status().json()

    def attempts_of(self, run):
        return [self.attempt(it["id"]) for result in run["results"] for it in result["attempts"]]
