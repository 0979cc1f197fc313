"""The entry point."""

import sys
from collections.abc import Sequence
from importlib.util import find_spec

from tillproof.cli.client import commands
from tillproof.cli.client.flags import SUMMARIES


def app(args: Sequence[str] | None = None, prog_name: str = "tillproof") -> None:
    """The client commands bypass typer, which loads pydantic to read even one flag."""
    arguments = list(sys.argv[1:] if args is None else args)
    # A CI job installs the client alone, without typer.
    if (arguments and arguments[0] in SUMMARIES) or not find_spec("typer"):
        sys.exit(commands.main(arguments))
    from tillproof.cli import service_commands

    service_commands.app(arguments, prog_name=prog_name)
