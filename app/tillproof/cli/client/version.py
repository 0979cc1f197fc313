"""The label that a run gets when none is given."""

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path

DIRTY = "-dirty"


def from_git() -> str | None:
    """The whole commit id, marked if tracked files differ from it. None outside a repository."""
    commit = (
        _git("rev-parse", "--verify", "HEAD")
        or os.environ.get("GITHUB_SHA")
        or os.environ.get("CI_COMMIT_SHA")
    )
    if not (label := _behind_trial_merge(commit) or commit):
        return None
    return label + DIRTY if _git("status", "--porcelain", "--untracked-files=no") else label


def _behind_trial_merge(commit: str | None) -> str | None:
    """A pull request's job checks out a merge commit that is on no branch."""
    if commit == os.environ.get("CI_COMMIT_SHA") and commit:
        return os.environ.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA")
    is_merge = commit == os.environ.get("GITHUB_SHA", commit)
    if is_merge and os.environ.get("GITHUB_EVENT_NAME") == "pull_request":
        with suppress(OSError, ValueError, LookupError, TypeError):
            event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
            return str(event["pull_request"]["head"]["sha"])
    return None


def _git(*arguments: str) -> str:
    command = ["git", "--no-optional-locks", *arguments]
    with suppress(OSError, subprocess.SubprocessError):
        done = subprocess.run(command, capture_output=True, check=True, timeout=30)
        return done.stdout.decode(errors="replace").strip()
    return ""
