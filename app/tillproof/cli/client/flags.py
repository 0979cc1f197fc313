"""The client commands' flags. One that stands for a key of the file is stored under that key."""

import os
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from collections.abc import Callable
from pathlib import Path

SUMMARIES = {
    "run": "Test an agent, and exit with the verdict.",
    "init": "Write tillproof.toml and a GitHub workflow. Nothing is overwritten.",
    "compare": "Show what changed since a baseline. Exits 1 on a regression.",
    "export": "Download a finished run's report.",
    "lease": "Lease a sandbox key, for a script that starts the agent itself.",
    "release": "Give back a leased sandbox key.",
    "scenarios": "Validate, push and pull your own scenarios, to keep them in git.",
}
_SCENARIO_ACTIONS = {
    "validate": "Check files and play their answer keys, with no server. Exits 1 on a mistake.",
    "push": "Save files as drafts. Exits 1 on a mistake, and then saves none.",
    "pull": "Write one file for each scenario. Exits 1 if it kept a local file that differs.",
}
_EPILOGUE = (
    "TILLPROOF_URL and TILLPROOF_API_KEY name the server and the key. Exits 0 pass, 1 fail, "
    "2 usage, 3 inconclusive, 4 Tillproof refused or could not be reached."
)
_FORMATS = ("json", "csv", "junit", "markdown", "html", "pdf")
_BASELINE = "RUN|VERSION"


def parser() -> ArgumentParser:
    root = ArgumentParser(prog="tillproof")
    commands = root.add_subparsers(dest="command", required=True)
    run, init, compare, export, lease, release, scenarios = (
        commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        for name, summary in SUMMARIES.items()
    )
    run.epilog, run.usage = _EPILOGUE, "tillproof run --agent NAME [options]"
    for it in (run, init, lease):
        it.add_argument("--agent", metavar="NAME", help="the agent's name in Tillproof")
    for it in (run, lease):
        it.add_argument("--config", type=Path, metavar="FILE", help="by default tillproof.toml")
    for it in (compare, export):
        it.add_argument("run", metavar="RUN", help="a run's id, or the address of its page")
    _what_to_test(run)
    _local_agent(run)
    _gate(run)
    _scenario_files(scenarios)

    init.add_argument("--action", metavar="OWNER/REPOSITORY@REF", help="your copy of Tillproof")
    init.add_argument("--relay", metavar="URL", help="where the agent listens inside the job")
    init.add_argument("--start", metavar="COMMAND", help="how to start it there")
    compare.add_argument("--baseline", metavar=_BASELINE, help="by default the previous run")
    compare.add_argument("--json", action="store_true", help="print the API's answer")
    export.add_argument("--format", choices=_FORMATS, help="by default from FILE's name, or json")
    export.add_argument("-o", "--output", type=Path, metavar="FILE", help="in place of printing")
    lease.add_argument("--shell", action="store_true", help="print lines for eval, not JSON")
    release.add_argument(
        "lease", nargs="?", metavar="ID", default=_own_lease(), help="or TILLPROOF_KEY_LEASE"
    )
    return root


def _what_to_test(run: ArgumentParser) -> None:
    add = run.add_argument_group("what to test").add_argument
    add("--suite", metavar="SLUG", help="by default standard")
    add("--scenario", dest="scenarios", action="append", metavar="SLUG", help="can be repeated")
    add("--attempts", type=_up_to(5000), metavar="N", help="of each scenario; by default 3")
    add("--version", metavar="LABEL", help="by default the git commit")
    seed = "of a stress test or a red team; by default 1"
    add("--seed", type=_up_to(2**53 - 1, least=0), metavar="N", help=seed)
    language = "of a stress test: en, bg or de; can be repeated"
    add("--language", dest="languages", action="append", metavar="CODE", help=language)
    add("--model-voice", action=BooleanOptionalAction, help="have your model reword the customer")


def _local_agent(run: ArgumentParser) -> None:
    add = run.add_argument_group("an agent on this machine").add_argument
    add("--relay", metavar="URL", help="carry the server's calls to the agent at this URL")
    add("--relay-header", action="append", metavar="'NAME: VALUE'", help="add to those calls")
    add("--relay-also", action="append", metavar="URL", help="another origin that hooks may call")
    add("--start", metavar="COMMAND", help="start the agent, and stop it afterwards")
    wait = "for the agent's port to open; by default 60"
    add("--wait", dest="wait_seconds", type=_up_to(3600), metavar="SECONDS", help=wait)
    add("--lease-key", action=BooleanOptionalAction, help="--start it with a leased sandbox key")
    add("--key-lease", metavar="ID", default=_own_lease(), help="one from `tillproof lease`")


def _gate(run: ArgumentParser) -> None:
    add = run.add_argument_group("the gate").add_argument
    add("--baseline", metavar=_BASELINE, help="fail only on regressions since then")
    add("--retry", action=BooleanOptionalAction, help="of a suspected regression; by default on")
    add("--junit", metavar="FILE", help="write a JUnit report")
    timeout = "for everything; by default 1800"
    add("--timeout", dest="timeout_seconds", type=_up_to(86400), metavar="SECONDS", help=timeout)


def _scenario_files(scenarios: ArgumentParser) -> None:
    actions = scenarios.add_subparsers(dest="action", required=True)
    validate, push, pull = (
        actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        for name, summary in _SCENARIO_ACTIONS.items()
    )
    for it in (validate, push):
        it.add_argument("files", nargs="+", type=Path, metavar="FILE", help="or a folder of them")
    validate.add_argument("--rulebook", type=Path, metavar="FILE", help="in place of the default")
    push.add_argument("--agent", metavar="NAME", help="tie them to this agent and its rulebook")
    push.add_argument("--dry-run", action="store_true", help="check them, and save nothing")
    pull.add_argument(
        "folder", nargs="?", type=Path, metavar="DIR", default="scenarios", help="or scenarios"
    )
    pull.add_argument("--agent", metavar="NAME", help="only those tied to this agent")
    pull.add_argument("--force", action="store_true", help="replace local changes and comments")


def _own_lease() -> str:
    return os.environ.get("TILLPROOF_KEY_LEASE", "")


def _up_to(most: int, *, least: int = 1) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise ArgumentTypeError(f"must be a whole number from {least} to {most}")
        return int(text)

    return number
