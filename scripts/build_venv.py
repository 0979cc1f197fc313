"""Brings .venv up to date for the Makefile. It runs before anything is installed."""

import argparse
import fcntl
import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
CONSTRAINTS = ROOT / "constraints.txt"
# The tests run an agent on this SDK. It has a folder of its own, which is not on the path.
OLD_SDK, OLD_SDK_FOLDER = "stripe==11.6.0", VENV / "stripe-11"
PIP_INSTALL = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
# pip takes a half-written package for an installed one, so an interrupted install starts over.
UNFINISHED = VENV / "install-unfinished"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dev", action="store_true", help="add the development tools")
    dev = parser.parse_args().dev
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not _usable():
            _create()
        stamp = _stamp(dev=dev)
        if not stamp.exists() or stamp.read_text() != _fingerprint():
            _install(dev=dev)
        _compile(ROOT / "app", ROOT / "workers", ROOT / "migrations")


def _stamp(*, dev: bool) -> Path:
    return VENV / ("installed-dev" if dev else "installed-runtime")


def _fingerprint() -> str:
    inputs = (ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes() + OLD_SDK.encode()
    return hashlib.sha256(inputs).hexdigest()


def _usable() -> bool:
    # Its scripts name their interpreter by an absolute path, which a moved checkout breaks.
    activate = VENV / "bin" / "activate"
    return (
        not UNFINISHED.exists()
        and all(path.exists() for path in (PYTHON, activate, VENV / "bin" / "pip"))
        and str(VENV) in activate.read_text()
    )


def _create() -> None:
    if not all(map(importlib.util.find_spec, ("venv", "ensurepip"))):
        sys.exit(
            f"{sys.executable} cannot make virtual environments. "
            "On Debian or Ubuntu, run: sudo apt-get install python3-venv"
        )
    print("Creating .venv…", file=sys.stderr)
    if subprocess.call([sys.executable, "-m", "venv", "--clear", VENV]):
        sys.exit("Could not create .venv. Fix the error above, and run make again.")


def _install(*, dev: bool) -> None:
    what = "Tillproof and its development tools" if dev else "Tillproof"
    print(f"Installing {what} into .venv, which takes a minute or so…", file=sys.stderr)
    fingerprint = _fingerprint()
    UNFINISHED.touch()
    for stamp in VENV.glob("installed-*"):
        stamp.unlink()
    # Unlike the option, the variables also pin the build backend. pip splits them at spaces.
    pins = dict.fromkeys(("PIP_CONSTRAINT", "PIP_BUILD_CONSTRAINT"), CONSTRAINTS.as_uri())
    command = [*PIP_INSTALL, "--no-compile", "-e", ".[dev]" if dev else "."]
    status = subprocess.call(command, cwd=ROOT, env=os.environ | pins)
    if dev and not status:
        shutil.rmtree(OLD_SDK_FOLDER, ignore_errors=True)
        status = subprocess.call([*PIP_INSTALL, "--no-deps", "--target", OLD_SDK_FOLDER, OLD_SDK])
    if status:
        if status > 0:
            # A failure that pip reported itself, such as a lost network, leaves nothing half done.
            UNFINISHED.unlink()
        sys.exit("The install failed. Fix the error above, and run make again.")
    # pip would compile on one core.
    _compile(VENV / "lib", workers=0)
    for stamp in {_stamp(dev=False), _stamp(dev=dev)}:
        stamp.write_text(fingerprint)
    UNFINISHED.unlink()


def _compile(*folders: Path, workers: int = 1) -> None:
    """Under PYTHONDONTWRITEBYTECODE nothing else would, and imports take three times as long."""
    subprocess.call([PYTHON, "-m", "compileall", "-qq", "-j", str(workers), *folders])


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run make again to finish the install.")
