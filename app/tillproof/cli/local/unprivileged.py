"""Lets root run Postgres, which refuses to run as root, from under folders closed to others.

The server runs as `nobody` with no capabilities, and no permission of the user's is changed:

- Its data is reached as /proc/self/fd/N, through an inherited descriptor. The kernel jumps straight
  to that folder without checking its parents, and Postgres leaves links in a data path unresolved.
- It does resolve the path of its own program, so a bundled build that `nobody` cannot reach is
  copied to a temporary folder for as long as it runs.
"""

import os
import pwd
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from tillproof.cli.local.binaries import PostgresBuild, major_version
from tillproof.cli.local.errors import LaunchError
from tillproof.cli.local.supervisor import Supervisor

_USER = "nobody"
_DESCRIPTORS = Path("/proc/self/fd")
# Not TMPDIR, which may itself be private. The later ones are for hosts that mount /tmp noexec.
_SHARED_FOLDERS = ("/var/tmp", "/tmp", "/var/lib", "/run")  # noqa: S108
_COPY_PREFIX = "tillproof-postgres-"
_AVOID_ROOT = "Run Tillproof as an ordinary user."


@dataclass(frozen=True)
class Passage:
    """The name by which the server knows a folder, and the descriptors that the name needs."""

    path: Path
    descriptors: tuple[int, ...] = ()


def server_user() -> str | None:
    """Return the user that Postgres must run as, or None if the current one will do."""
    if os.geteuid() != 0:
        return None
    if not _DESCRIPTORS.is_dir():
        raise LaunchError(f"Running Postgres for root needs Linux's /proc. {_AVOID_ROOT}")
    try:
        return pwd.getpwnam(_USER).pw_name
    except KeyError:
        raise LaunchError(
            f"Postgres refuses to run as root, and there is no user '{_USER}'. {_AVOID_ROOT}"
        ) from None


def open_passage(supervisor: Supervisor, folder: Path, user: str | None) -> Passage:
    """Let `user` through to the entries that it owns in `folder`, one of the launcher's own."""
    if user is None:
        return Passage(folder)
    folder.chmod(0o711)
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    supervisor.on_exit(lambda: os.close(descriptor))
    return Passage(_DESCRIPTORS / str(descriptor), (descriptor,))


def hand_over(path: Path, user: str | None) -> None:
    """Make `user` the owner of `path` and of all under it, unless it already owns `path`."""
    if user is None:
        return
    account = pwd.getpwnam(user)
    if path.stat().st_uid == account.pw_uid:
        return
    try:
        for entry in (*path.rglob("*"), path):
            os.chown(entry, account.pw_uid, account.pw_gid, follow_symlinks=False)
    except OSError as error:
        raise LaunchError(
            f"Postgres refuses to run as root, and {path} cannot be given to '{user}' "
            f"({error.strerror}). Choose a --data-dir on a local disk, or run as an ordinary user."
        ) from error


def within_reach(
    supervisor: Supervisor, build: PostgresBuild, user: str | None, *, record: Path
) -> PostgresBuild:
    """Return `build`, or a copy that `user` can run and that goes when the supervisor does.

    `record` links to the copy, so that the next start can remove one that a kill left behind.
    """
    _remove_copy(record)
    if user is None or not build.bundled or major_version(build.bin_dir / "postgres", user=user):
        return build
    supervisor.on_exit(lambda: _remove_copy(record))
    for shared in _SHARED_FOLDERS:
        try:
            copy = Path(tempfile.mkdtemp(prefix=_COPY_PREFIX, dir=shared))
            record.symlink_to(copy)
            bin_dir = _copy_build(build.bin_dir, copy)
            if major_version(bin_dir / "postgres", user=user):
                return replace(build, bin_dir=bin_dir)
        except OSError:
            pass
        _remove_copy(record)
    raise LaunchError(
        f"Postgres refuses to run as root, and '{user}' can run neither {build.bin_dir} nor a copy "
        f"in {', '.join(_SHARED_FOLDERS)}. Install Postgres, or run as an ordinary user."
    )


def _copy_build(bin_dir: Path, target: Path) -> Path:
    # The programs find their libraries and data by relative paths, so the layout is kept.
    prefix = bin_dir.parent
    site_packages = prefix.parent.parent
    trees = [prefix / "lib", prefix / "share", site_packages / f"{prefix.parent.name}.libs"]
    files = [file for tree in trees for file in tree.rglob("*") if file.is_file()]
    for file in (bin_dir / "postgres", bin_dir / "initdb", *files):
        destination = target / file.relative_to(site_packages)
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, destination)
    for entry in (*target.rglob("*"), target):
        entry.chmod(0o755)
    return target / bin_dir.relative_to(site_packages)


def _remove_copy(record: Path) -> None:
    if not record.is_symlink():
        return
    copy = record.readlink()
    record.unlink()
    # After a reboot has emptied the shared folder, anyone may have taken the name.
    if copy.name.startswith(_COPY_PREFIX) and copy.exists() and copy.lstat().st_uid == 0:
        shutil.rmtree(copy, ignore_errors=True)
