"""`tillproof init`."""

import json
import re
from pathlib import Path

from tillproof.cli.client.config import DEFAULT_PATH
from tillproof.cli.client.exits import UsageError
from tillproof.cli.client.text import say
from tillproof.cli.relay import check_relay_url

WORKFLOW_PATH = Path(".github/workflows/tillproof.yml")
_UNKNOWN_ACTION = "OWNER/REPOSITORY@REF"
_ACTION = re.compile(r"[\w.-]+/[\w./-]+@[\w./-]+|\./[\w./-]*", re.ASCII)

_CONFIG = """\
# Settings for `tillproof run`. A flag beats the same setting here.
# The server and the key come from TILLPROOF_URL and TILLPROOF_API_KEY.

# The agent's name in Tillproof.
{agent}
suite = "standard"
attempts = 3
junit = "tillproof-junit.xml"

# For an agent that runs inside the job: where it listens, and how to start it.
{relay}
{start}
# For an agent with a fixed Stripe key: lease one, and start the agent with it.
# lease_key = true

# A known failure stays in every report, and fails the build again after its last day.
# [[waivers]]
# scenario = "refund_just_over_limit"
# reason = "Rounds to the limit; a fix is under way"
# expires = 2030-01-31
"""

_WORKFLOW = """\
name: Tillproof

on:
  pull_request:
  # These runs are the baselines of later pull requests.
  push:
    branches: [main, master]

permissions:
  contents: read

concurrency:
  group: tillproof-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

jobs:
  tillproof:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      # Install your agent's dependencies here. The settings are in tillproof.toml.
      - uses: %s
        with:
          url: ${{ vars.TILLPROOF_URL }}
          api-key: ${{ secrets.TILLPROOF_API_KEY }}
          # Fail only on regressions. Remove this line to fail on every failure.
          baseline: ${{ github.event.pull_request.base.sha || github.event.before }}
"""


def write(*, agent: str | None, relay: str | None, start: str | None, action: str | None) -> None:
    """Write whichever of the two files is missing."""
    if action and not _ACTION.fullmatch(action):
        raise UsageError(f"Write --action as {_UNKNOWN_ACTION}, or as a path such as ./tillproof")
    if start and not relay:
        raise UsageError("--start needs --relay URL, where the agent will listen.")
    try:
        if relay:
            check_relay_url(relay)
    except ValueError as error:
        raise UsageError(f"--relay: {error}") from None
    config = _CONFIG.format(
        agent=_setting("agent", agent, example="support"),
        relay=_setting("relay", relay, example="http://localhost:8080/chat"),
        start=_setting("start", start, example="npm start"),
    )
    steps = []
    if not _create(DEFAULT_PATH, config):
        given = {"agent": agent, "relay": relay, "start": start}
        steps += [
            f"In {DEFAULT_PATH}, check that {_setting(key, value, example='')}"
            for key, value in given.items()
            if value and value.strip()
        ]
    elif not agent:
        steps.append(f"In {DEFAULT_PATH}, set agent to your agent's name in Tillproof.")
    if not _create(WORKFLOW_PATH, _WORKFLOW % (action or _UNKNOWN_ACTION)):
        if action:
            steps.append(f"In {WORKFLOW_PATH}, check that the Tillproof step uses {action}")
    elif not action:
        steps.append(
            f"In {WORKFLOW_PATH}, replace {_UNKNOWN_ACTION} with the GitHub repository "
            "that holds your copy of Tillproof, and a commit of it."
        )
    steps += [
        "In the repository's settings, add the variable TILLPROOF_URL and the secret "
        "TILLPROOF_API_KEY (a key with the read and run scopes).",
        "With the same two in your environment, try it here: tillproof run",
    ]
    say("Next:")
    for number, step in enumerate(steps, start=1):
        say(f"  {number}. {step}")


def _setting(key: str, value: str | None, *, example: str) -> str:
    if not (value and value.strip()):
        return f'# {key} = "{example}"'
    if not value.isprintable():
        raise UsageError(f"--{key} must be one line of text.")
    # Printable JSON text is also a TOML string.
    return f"{key} = {json.dumps(value, ensure_ascii=False)}"


def _create(path: Path, text: str) -> bool:
    if path.exists() or path.is_symlink():
        say(f"Kept {path}, which is already there.")
        return False
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise UsageError(f"Could not write {path}: {error.strerror}") from None
    say(f"Wrote {path}")
    return True
