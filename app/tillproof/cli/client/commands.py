"""From a command line to an exit status. Each command imports what it needs when it runs."""

import sys
import traceback
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields

from tillproof.cli.client import scenarios
from tillproof.cli.client.exits import CommandError, Exit, UsageError
from tillproof.cli.client.flags import parser
from tillproof.cli.client.text import tell

_ERRAND_SECONDS = 300


def main(arguments: Sequence[str]) -> Exit:
    """Python exits 1 on a crash, which a pipeline would read as the agent's failure."""
    # httpx imports its own command line, with rich and pygments, unless that import fails. It is
    # over half of the time that httpx takes to load.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    try:
        flags = parser().parse_args(arguments)
        own = {"run": _run, "init": _init, "scenarios": scenarios.main}
        return own.get(flags.command, _errand)(flags)
    except CommandError as error:
        _complain(f"Error: {error}")
        return error.exit
    except (KeyboardInterrupt, BrokenPipeError):
        return Exit.INCONCLUSIVE
    except Exception:  # noqa: BLE001
        _complain(
            *traceback.format_exc().splitlines(),
            "Error: The tillproof command itself failed. This says nothing about the agent.",
        )
        return Exit.INCONCLUSIVE


def _run(flags: Namespace) -> Exit:
    from tillproof.cli.client import plan
    from tillproof.cli.client.config import Config, load
    from tillproof.cli.client.run import carry_out, reporting_errors

    given = {field.name: getattr(flags, field.name, None) for field in fields(Config)}
    with reporting_errors(flags.junit or ""):
        config = plan.overridden(load(flags.config), **given)
    with reporting_errors(config.junit):
        headers = flags.relay_header or ()
        return carry_out(
            plan.make(config, version=flags.version, headers=headers, key_lease=flags.key_lease)
        )


def _init(flags: Namespace) -> Exit:
    from tillproof.cli.client import scaffold

    scaffold.write(agent=flags.agent, relay=flags.relay, start=flags.start, action=flags.action)
    return Exit.PASS


def _errand(flags: Namespace) -> Exit:
    from tillproof.cli.client import compare, export, leases
    from tillproof.cli.client.config import load
    from tillproof.cli.client.lookups import run_id
    from tillproof.cli.client.patience import Patience
    from tillproof.cli.client.server import connected

    with connected(Patience(_ERRAND_SECONDS)) as server:
        match flags.command:
            case "compare":
                run = run_id(flags.run)
                return compare.show(server, run, baseline=flags.baseline, as_json=flags.json)
            case "export":
                export.download(server, run_id(flags.run), kind=flags.format, output=flags.output)
            case "lease":
                if not (name := flags.agent or load(flags.config).agent):
                    raise UsageError("Name the agent with --agent.")
                sys.stdout.write(f"{leases.describe_new(server, name, shell=flags.shell)}\n")
            case "release":
                leases.release(server, flags.lease)
    return Exit.PASS


def _complain(*lines: str) -> None:
    with suppress(OSError):
        for line in lines:
            tell(line)
