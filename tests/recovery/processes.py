"""The processes of a stack, for a test to kill, pause, stop and start again."""

import os
import signal
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

import httpx

from tests.harness.forks import Fork
from tests.harness.servers import wait_for
from tests.harness.service import eventually, owner_connection
from tillproof.cli.local import Supervisor

_OURS = ("web", "worker", "scheduler")
# Postgres's "immediate" shutdown, after which it recovers as from a crash.
_CRASH = {"postgres": signal.SIGQUIT, "redis": signal.SIGKILL}


@contextmanager
def noting_servers():
    """Yields, by name, each child that a supervisor starts and a way to start it again."""
    noted, start = {}, Supervisor.start

    def noting(supervisor, name, *arguments, **options):
        def again():
            noted[name] = start(supervisor, name, *arguments, **options), again
            return noted[name][0]

        return again()

    with patch.object(Supervisor, "start", noting):
        yield noted


class Processes:
    def __init__(self, stack, servers):
        self.stack, self._servers = stack, servers
        self._children = {}

    def start(self, name):
        """A `name` such as "worker-2" is a further one of its kind."""
        arguments = ["--port", self.stack.port] if name == "web" else []
        self._children[name] = Fork(self.stack, name, name.partition("-")[0], *arguments)

    def kill(self, name):
        self._children.pop(name).kill()

    def terminate(self, name):
        """Send SIGTERM, and return the process, which may take its time."""
        child = self._children.pop(name)
        os.kill(child.pid, signal.SIGTERM)
        return child

    @contextmanager
    def paused(self, name):
        signal_it = partial(os.kill, self._children[name].pid)
        signal_it(signal.SIGSTOP)
        try:
            yield
        finally:
            signal_it(signal.SIGCONT)

    @contextmanager
    def crashed(self, server):
        """Postgres or Redis is down for the block, and then starts again on its port."""
        child, start_again = self._servers[server]
        os.kill(child.pid, _CRASH[server])
        eventually(lambda: not child.running)
        try:
            yield
        finally:
            start_again()
        self.restore()

    def restore(self):
        """One of each kind, and healthy. Fails if any has exited by itself."""
        for name in self._children.keys() - _OURS:
            self.terminate(name).finish()
        for name in _OURS:
            if name not in self._children:
                self.start(name)
        wait_for(f"{self.stack.url}/healthz", *self._children.values())

    def sql(self, statement, *values):
        with owner_connection(self.stack) as database:
            cursor = database.execute(statement, values or None)
            return cursor.fetchall() if cursor.description is not None else None

    def skip_the_leases(self):
        self.sql("UPDATE attempts SET lease_expires_at = now() WHERE status = 'running'")

    def log(self, name):
        return self._children[name].log.read_text()

    def health(self, path="healthz", method="GET"):
        url = f"{self.stack.url}/{path}"
        return httpx.request(method, url, trust_env=False, verify=False, timeout=30)
