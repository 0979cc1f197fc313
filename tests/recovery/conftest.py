"""A service of this folder's own, whose processes a test may kill, pause and start again."""

import json
import os
import signal
from contextlib import contextmanager
from dataclasses import replace
from uuid import UUID

import httpx
import pytest

from tests.harness.forks import Fork, forked_stack
from tests.harness.servers import wait_for
from tests.harness.service import Org
from tillproof.cli.local import DataDir, free_port

SETTINGS = {"TILLPROOF_LEASE_SECONDS": "3", "TILLPROOF_WORKER_THREADS": "4"}


class Processes:
    def __init__(self, stack):
        self.stack = stack
        self._children = {}

    def start(self, name):
        arguments = ["--port", str(self.stack.port)] if name == "web" else []
        self._children[name] = Fork(self.stack, name, name, *arguments)

    def kill(self, name):
        self._children.pop(name).kill()

    @contextmanager
    def paused(self, name):
        pid = self._children[name].pid
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(pid, signal.SIGCONT)

    def restore(self):
        for name in ("web", "worker", "scheduler"):
            if name not in self._children:
                self.start(name)
        wait_for(f"{self.stack.url}/healthz", *self._children.values())

    def log(self, name):
        return self._children[name].log.read_text()

    def health(self):
        return httpx.get(f"{self.stack.url}/healthz", trust_env=False, verify=False, timeout=30)


@pytest.fixture(scope="package")
def _processes(tmp_path_factory):
    with forked_stack(DataDir(tmp_path_factory.mktemp("recovery")), port=free_port()) as stack:
        yield Processes(replace(stack, environment={**stack.environment, **SETTINGS}))


@pytest.fixture
def processes(_processes, _orgs):
    _processes.restore()
    return _processes


@pytest.fixture(scope="package")
def _orgs(_processes):
    # By the command, since this process's own settings belong to the shared service.
    stack, orgs = _processes.stack, []
    command = ("admin", "create-org", "Made-up Ltd", "--owner", "owner@example.com")
    for child in [Fork(stack, name, *command) for name in ("org", "outsider")]:
        made = json.loads(child.finish())
        orgs.append(Org(stack.url, **made | {"org_id": UUID(made["org_id"])}))
    yield orgs
    for org in orgs:
        org.api.close()


@pytest.fixture
def org(processes, _orgs):
    yield _orgs[0]
    processes.restore()
    for run in _orgs[0].api.get("/runs").json()["data"]:
        _orgs[0].api.post(f"/runs/{run['id']}/stop")


@pytest.fixture
def outsider(processes, _orgs):
    return _orgs[1]
