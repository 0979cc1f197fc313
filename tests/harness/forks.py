"""`tillproof` commands in real processes, forked from one that has done the imports already.

A cold start costs seconds. The tests of `tests/cli` pay that, and so cover it.
"""

import multiprocessing
import os
import signal
import threading
from contextlib import contextmanager
from functools import cache
from multiprocessing import forkserver
from pathlib import Path
from unittest.mock import patch

from tillproof.cli.main import app
from tillproof.cli.stack import empty_stack

_PATIENCE_SECONDS = 120
_STOP_SECONDS = 10


class Fork:
    """`tillproof ARGUMENTS` against a stack, with its output appended to the stack's `name`.log."""

    def __init__(self, stack, name, *arguments, **settings):
        self.log = stack.data_dir.logs / f"{name}.log"
        changed = {f"TILLPROOF_{setting}": it for setting, it in settings.items()}
        environment = os.environ | stack.environment | changed
        self._process = warm_up().Process(target=_run, args=(arguments, environment, self.log))
        self.log.touch()
        self._process.start()
        self.pid = self._process.pid
        stack.supervisor.on_exit(self.kill)

    def check(self):
        assert self._process.is_alive(), self.log.read_text()

    def finish(self, status=0):
        """Wait for it to exit with `status`, and return its output."""
        self._process.join(_PATIENCE_SECONDS)
        assert self._process.exitcode == status, self.log.read_text()
        return self.log.read_text()

    def stop(self):
        self._process.terminate()
        self._process.join(_STOP_SECONDS)
        self.kill()

    def kill(self):
        self._process.kill()
        self._process.join()


@cache
def warm_up():
    """Start the parent, which imports in the background."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.harness.preloaded"])
    paths = filter(None, [os.environ.get("PYTHONPATH"), str(Path(__file__).parents[2])])
    with patch.dict(os.environ, PYTHONPATH=os.pathsep.join(paths)):
        forkserver.ensure_running()
    return context


@contextmanager
def forked_stack(data_dir, *, port):
    """As `local_stack`, with the migration in a fork."""
    warm_up()
    with empty_stack(data_dir, port=port) as stack:
        stack.start_servers()
        Fork(stack, "migrate", "migrate").finish()
        stack.publish()
        yield stack


def _run(arguments, environment, log):
    os.setsid()
    with log.open("ab") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    os.environ.clear()
    os.environ.update(environment)
    threading.Thread(target=_end_with_the_tests, daemon=True).start()
    app([str(it) for it in arguments])


def _end_with_the_tests():
    multiprocessing.parent_process().join()
    os.kill(os.getpid(), signal.SIGKILL)
