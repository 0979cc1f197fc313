"""One service for this folder, with short leases and small pools."""

import json
from contextlib import ExitStack
from dataclasses import replace
from uuid import UUID

import pytest

from tests.harness.forks import Fork, forked_stack
from tests.harness.people import Person, new_email
from tests.harness.receivers import Endpoint
from tests.harness.servers import serving
from tests.harness.service import Org
from tests.recovery.flights import Flight
from tests.recovery.processes import Processes, noting_servers
from tillproof.cli.local import DataDir, free_port

SETTINGS = {"LEASE_SECONDS": 3, "WORKER_THREADS": Flight.ATTEMPTS, "WEBHOOK_THREADS": 4}


@pytest.fixture(scope="package")
def _processes(tmp_path_factory, mailbox):
    data_dir = DataDir(tmp_path_factory.mktemp("recovery"))
    settings = SETTINGS | {"SMTP_URL": mailbox.url}
    changed = {f"TILLPROOF_{name}": str(it) for name, it in settings.items()}
    with ExitStack() as cleanup:
        with noting_servers() as servers:
            stack = cleanup.enter_context(forked_stack(data_dir, port=free_port()))
        yield Processes(replace(stack, environment=stack.environment | changed), servers)


@pytest.fixture(scope="package")
def _orgs(_processes):
    """Each with a `receiver` of its webhooks, and its `owner` signed in."""
    # By the command, since this process's own settings belong to the shared service.
    stack, orgs = _processes.stack, []
    command = ("admin", "create-org", "Made-up Ltd", "--plan", "guard", "--owner")
    children = [Fork(stack, f"org-{n}", *command, new_email()) for n in range(4)]
    _processes.restore()
    with ExitStack() as cleanup:
        for child in children:
            made = json.loads(child.finish())
            orgs.append(org := Org(stack.url, **made | {"org_id": UUID(made["org_id"])}))
            cleanup.callback(org.api.close)
            org.receiver = Endpoint(org, lambda app: cleanup.enter_context(serving(app)))
            org.owner = cleanup.enter_context(Person(stack.url))
            assert org.owner.get(org.login_url).status_code == 303
        yield orgs


@pytest.fixture
def processes(_processes, _orgs):
    yield _processes
    _processes.restore()
    for org in _orgs:
        open_runs = "SELECT id FROM runs WHERE organisation_id = %s AND finished_at IS NULL"
        for (run_id,) in _processes.sql(open_runs, org.id):
            org.api.post(f"/runs/{run_id}/stop")
            org.finished(run_id)


@pytest.fixture
def org(processes, _orgs):
    return _orgs[0]


@pytest.fixture
def outsider(processes, _orgs):
    return _orgs[1]


@pytest.fixture
def others(processes, _orgs):
    return _orgs[2:]


@pytest.fixture
def flight(org, scripted):
    flight = Flight(org, scripted)
    yield flight
    flight.resume()
