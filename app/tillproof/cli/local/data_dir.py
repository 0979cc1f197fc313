"""The folder that holds a local stack's database, secrets and logs."""

import json
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tillproof.cli.local.errors import DataDirBusy, LaunchError
from tillproof.cli.local.files import try_lock, write_private

# Found in the root of a new volume, or in a folder that Finder has shown.
_CLUTTER = {"lost+found", ".DS_Store"}
_CHOOSE_ANOTHER = "Choose another with --data-dir."


def default_data_dir() -> Path:
    """Return `tillproof` under the XDG data home, where a relative setting counts as unset."""
    home = Path(os.environ.get("XDG_DATA_HOME", ""))
    return (home if home.is_absolute() else Path.home() / ".local" / "share") / "tillproof"


class DataDir:
    """A data folder, created if it is missing. An existing folder keeps its permissions.

    Raises `LaunchError` for a file, an unwritable folder, a folder that holds other things, or
    a data folder that another user made.
    """

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().absolute()
        self.logs = self.path / "logs"
        self.run = self.path / "run"
        self._secrets = self.path / "secrets"
        self.environment_file = self.run / "environment.json"
        self._port = self.run / "port"
        # Marks the folder as ours, carries the owner's lock and names the owner's process.
        self._marker = self.path / "tillproof.lock"
        try:
            self._claim()
        except OSError as error:
            raise LaunchError(
                f"Cannot write to the data folder {self.path} ({error.strerror}). {_CHOOSE_ANOTHER}"
            ) from error

    def _claim(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise LaunchError(f"{self.path} is a file, not a folder. {_CHOOSE_ANOTHER}")
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        names = {entry.name for entry in self.path.iterdir()} - _CLUTTER
        if self._marker.name in names:
            if (maker := self._marker.stat().st_uid) != os.geteuid():
                raise LaunchError(
                    f"The data folder {self.path} belongs to another user (uid {maker}). "
                    "Run as that user, or choose another with --data-dir."
                )
        elif names:
            raise LaunchError(
                f"{self.path} is not empty and is not a Tillproof data folder. "
                "Give --data-dir a new or empty folder."
            )
        self._marker.touch(mode=0o600)
        for folder in (self.logs, self.run, self._secrets):
            folder.mkdir(mode=0o700, exist_ok=True)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Own the folder until the block or this process ends, or raise `DataDirBusy`."""
        with self._marker.open("r+") as marker:
            # The wait outlasts the moment for which `read_environment` holds the lock.
            if not try_lock(marker.fileno(), wait_seconds=0.1):
                owner = marker.read().strip() or "unknown"
                raise DataDirBusy(
                    f"Another Tillproof (process {owner}) is using the data folder {self.path}. "
                    "Stop it, or choose another with --data-dir."
                )
            self.environment_file.unlink(missing_ok=True)
            marker.truncate()
            marker.write(f"{os.getpid()}\n")
            marker.flush()
            try:
                yield
            finally:
                self.environment_file.unlink(missing_ok=True)

    def secret(self, name: str) -> str:
        """Return this folder's secret of that name: 32 random bytes as unpadded URL-safe base64."""
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise ValueError(f"{name!r} cannot name a secret")
        path = self._secrets / name
        if not path.exists():
            write_private(path, secrets.token_urlsafe(32), replace=False)
        return path.read_text(encoding="utf-8").strip()

    @property
    def last_port(self) -> int | None:
        """The port on which this folder's service last started, which its links name."""
        try:
            return int(self._port.read_text(encoding="utf-8"))
        except (FileNotFoundError, ValueError):
            return None

    def remember_port(self, port: int) -> None:
        write_private(self._port, f"{port}\n")

    def write_environment(self, env: dict[str, str]) -> None:
        """Publish the running stack's settings for as long as `lock` is held."""
        write_private(self.environment_file, json.dumps(env, indent=2))

    def read_environment(self) -> dict[str, str] | None:
        """Return the running stack's settings, or None if no live owner has published any."""
        try:
            with self._marker.open() as marker:
                if try_lock(marker.fileno(), shared=True):
                    return None
            env: dict[str, str] = json.loads(self.environment_file.read_text(encoding="utf-8"))
        except FileNotFoundError:
            return None
        return env
