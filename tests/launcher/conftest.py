import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from tillproof.cli.local import DataDir


@pytest.fixture
def data_dir(tmp_path):
    return DataDir(tmp_path / "data")


@pytest.fixture
def eventually():
    def wait(predicate, timeout_seconds=20):
        deadline = time.monotonic() + timeout_seconds
        while not (result := predicate()) and time.monotonic() < deadline:
            time.sleep(0.01)
        return result

    return wait


@pytest.fixture
def alive():
    """Counts a zombie as dead: in a container, nothing may ever reap an orphan."""

    def check(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return check


@pytest.fixture
def launch():
    """Starts a launcher in a process of its own, which prints its URLs once it is up."""
    processes = []

    def start(*arguments):
        argv = [sys.executable, Path(__file__).with_name("launcher.py"), *arguments]
        processes.append(subprocess.Popen(argv, stdout=subprocess.PIPE))
        return processes[-1]

    yield start
    for process in processes:
        process.terminate()
        process.communicate(timeout=60)
