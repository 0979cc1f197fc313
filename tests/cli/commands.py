"""Runs the `tillproof` command as a user does, and finds whatever it leaves behind."""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import psutil

from tests.harness.service import PATIENCE_SECONDS, eventually

INSTALLED = Path(sys.executable).with_name("tillproof")


class Command:
    """One invocation, in the background. Its output can be read while it runs."""

    def __init__(self, folder, *arguments, program=INSTALLED, **settings):
        own = Path(tempfile.mkdtemp(dir=folder))
        self._stdout, self._stderr = own / "stdout", own / "stderr"
        # PATH is the one variable that reaches every descendant, so it can carry a mark.
        self._mark = f"/nonexistent/{uuid4().hex}"
        environment = {
            **{name: it for name, it in os.environ.items() if name != "FORCE_COLOR"},
            **{f"TILLPROOF_{name.upper()}": value for name, value in settings.items()},
            "PATH": f"{os.environ['PATH']}{os.pathsep}{self._mark}",
            "XDG_DATA_HOME": str(folder),
            "COLUMNS": "80",
        }
        self._seen = set()
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            self.process = subprocess.Popen(
                [program, *map(str, arguments)],
                cwd=own,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )

    @property
    def stdout(self):
        return self._stdout.read_text()

    @property
    def stderr(self):
        return self._stderr.read_text()

    def until_it_prints(self, text):
        eventually(lambda: text in self.stdout or self.process.poll() is not None)
        assert text in self.stdout, self.stdout + self.stderr
        self.descendants()
        return self

    def finished(self, status=0):
        assert self.process.wait(PATIENCE_SECONDS) == status, self.stdout + self.stderr
        assert self.leftovers() == []
        return self

    def refusal(self, status=1):
        """The one line with which it failed."""
        line, *others = self.finished(status).stderr.splitlines()
        assert line.startswith("Error: "), self.stderr
        assert not others, self.stderr
        return line

    def stop(self, number, *, status=0):
        self.descendants()
        self.process.send_signal(number)
        return self.finished(status)

    def descendants(self):
        # Remembered, since Postgres and Redis write their titles over their environment.
        found = psutil.Process(self.process.pid).children(recursive=True)
        self._seen.update(found)
        return found

    def leftovers(self):
        return [process for process in psutil.process_iter() if self._is_left(process)]

    def close(self):
        self.process.terminate()
        self.process.wait(PATIENCE_SECONDS)

    def _is_left(self, process):
        with suppress(psutil.Error):
            ours = process in self._seen or self._mark in process.environ().get("PATH", "")
            return ours and process.status() != psutil.STATUS_ZOMBIE
        return False
