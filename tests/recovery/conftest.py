"""A service of this folder's own, whose processes a test may kill, pause and start again."""

import json
import os
import signal
from contextlib import contextmanager, suppress
from dataclasses import replace
from uuid import UUID

import httpx
import pytest

from tests.harness.service import Org
from tillproof.cli.local import DataDir, LaunchError, free_port
from tillproof.cli.stack import local_stack

SETTINGS = {"TILLPROOF_LEASE_SECONDS": "3", "TILLPROOF_WORKER_THREADS": "4"}


class Processes:
    def __init__(self, stack):
        self.stack = stack
        self._children = {}

    def start(self, name):
        arguments = ["--port", str(self.stack.port)] if name == "web" else []
        self._children[name] = self.stack.start(name, name, *arguments)

    def kill(self, name):
        child = self._children.pop(name)
        child.kill()
        with suppress(LaunchError):
            self.stack.supervisor.finish(child, timeout_seconds=10)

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
        self.stack.wait_until_healthy()

    def log(self, name):
        return self._children[name].log.read_text()

    def health(self):
        return httpx.get(f"{self.stack.url}/healthz", trust_env=False, verify=False, timeout=30)


@pytest.fixture(scope="package")
def _processes(tmp_path_factory):
    with local_stack(DataDir(tmp_path_factory.mktemp("recovery")), port=free_port()) as stack:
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
    for child in [stack.start(name, *command) for name in ("org", "outsider")]:
        stack.supervisor.finish(child, timeout_seconds=90)
        made = json.loads(child.log.read_text())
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
